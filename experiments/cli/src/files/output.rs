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

/// A folder that a command may fill.
pub struct Folder(PathBuf);

impl Folder {
    /// Takes `path`, or else the first free `runs/<name>-<number>`. A folder that holds entries for
    /// which `is_output` is refused, unless `force`, which removes them. Call it once the input
    /// has been checked.
    pub fn claim(
        path: Option<&Path>,
        name: &str,
        force: bool,
        is_output: fn(&str) -> bool,
    ) -> Result<Self> {
        let numbered = (1..).map(|number| Path::new("runs").join(format!("{name}-{number}")));
        let mut candidates =
            path.map(Path::to_owned).into_iter().chain(numbered.filter(|path| !path.exists()));
        let folder = Self::existing(&candidates.next().expect("the numbers never end"))?;
        let mut earlier = Vec::new();
        for within in ["", "figures/"] {
            for entry in fs::read_dir(folder.path(within)).into_iter().flatten().flatten() {
                if is_output(&format!("{within}{}", entry.file_name().to_string_lossy())) {
                    earlier.push(entry.path());
                }
            }
        }
        earlier.sort();
        for path in earlier {
            if !force {
                return Err(taken(&path));
            }
            fs::remove_file(&path).map_err(|cause| Failure::writing(&path, cause))?;
        }
        Ok(folder)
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
