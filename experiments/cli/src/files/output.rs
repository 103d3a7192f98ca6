//! Where results go. An earlier run's output is replaced only when the user asks.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

/// Refuses a file that holds something, unless `force`, and makes its folder.
pub fn claim_file(path: &Path, force: bool) -> Result<()> {
    match fs::metadata(path) {
        Ok(about) if about.is_dir() => Err(Failure::file(path, "it is a folder, not a file")),
        Ok(about) if about.is_file() && about.len() > 0 && !force => Err(taken(path)),
        _ => path.parent().map_or(Ok(()), make_folder),
    }
}

fn taken(path: &Path) -> Failure {
    Failure::file(path, "it already exists: pass --force to replace it, or choose another --out")
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path)
        .map_err(|cause| Failure::file(path, format!("cannot make this folder: {cause}")))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // Renaming would replace a device, a pipe or a link instead of writing through it.
    let is_special = fs::symlink_metadata(path).is_ok_and(|about| !about.is_file());
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let written = File::create(if is_special { path } else { &draft }).and_then(|file| {
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        out.flush()?;
        if is_special { Ok(()) } else { fs::rename(&draft, path) }
    });
    written.map_err(|cause| {
        let _ = fs::remove_file(&draft);
        Failure::writing(path, cause)
    })
}

/// The folder that a command fills.
#[derive(clap::Args)]
pub struct Destination {
    /// The folder to write to [default: a new one in runs/]
    #[arg(long, value_name = "DIR", overrides_with = "out")]
    pub out: Option<PathBuf>,
    /// Replace an earlier run's output there
    #[arg(long)]
    pub force: bool,
}

/// `runs/<name>-1` and so on.
pub fn numbered(name: &str) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |number| Path::new("runs").join(format!("{name}-{number}")))
}

impl Destination {
    /// The folder that was given, or else the first of the [`numbered`] that is free.
    pub fn path(&self, name: &str) -> PathBuf {
        self.out
            .clone()
            .or_else(|| numbered(name).find(|path| !path.exists()))
            .expect("the numbers never end")
    }

    /// Takes that folder, and clears it. Call it once the input has been checked.
    pub fn claim(&self, name: &str, is_output: fn(&str) -> bool) -> Result<Folder> {
        let folder = Folder::existing(&self.path(name))?;
        folder.clear(self.force, is_output).map(|()| folder)
    }
}

/// A folder that a command may fill.
#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    /// Refuses a folder that holds files for which `is_output`, unless `force`, which removes them.
    pub fn clear(&self, force: bool, is_output: impl Fn(&str) -> bool) -> Result<()> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut earlier: Vec<PathBuf> = entries
            .filter(|own| is_output(&own.file_name().to_string_lossy()))
            .map(|own| own.path())
            .collect();
        earlier.sort();
        earlier.iter().try_for_each(|path| match force {
            true => fs::remove_file(path).map_err(|cause| Failure::writing(path, cause)),
            false => Err(taken(path)),
        })
    }

    /// A folder in it, which need not exist yet.
    pub fn within(&self, name: &str) -> Self {
        Self(self.path(name))
    }

    /// Takes a folder as it is.
    pub fn existing(path: &Path) -> Result<Self> {
        make_folder(path).map(|()| Self(path.to_owned()))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path(name);
        path.parent().map_or(Ok(()), make_folder)?;
        write(&path, |out| out.write_all(bytes))
    }
}
