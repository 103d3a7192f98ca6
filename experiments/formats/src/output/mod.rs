//! Where results go. No input is ever replaced, and an earlier output only when the user asks.

mod folder;
mod listing;

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub use folder::{Destination, Folder, OutputKind};

use crate::failure::{Failure, Result};
use crate::invocation::HISTORY;

/// A callback that writes a file's contents.
pub type Fill<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// Whether the running command has read this file, under any name.
pub(crate) fn is_input(path: &Path) -> bool {
    let is_read = |path: PathBuf| HISTORY.with_borrow(|history| history.inputs.contains(&path));
    path.is_file() && path.canonicalize().is_ok_and(is_read)
}

/// Whether `path` is a non-empty file. Fails if it is a folder or an input of this command.
fn is_taken(path: &Path) -> Result<bool> {
    match fs::metadata(path) {
        Ok(about) if about.is_dir() => Err(Failure::file(path, "it is a folder, not a file")),
        Ok(_) if is_input(path) => Err(Failure::file(
            path,
            "it is an input of this command, and would be replaced: write the output elsewhere",
        )),
        about => Ok(about.is_ok_and(|about| about.is_file() && about.len() > 0)),
    }
}

fn taken(path: &Path) -> Failure {
    Failure::file(path, "it already exists: pass --force to replace it, or choose another name")
}

/// Fails if `path` is a non-empty file, unless `force`. Call it once the inputs have been read.
pub fn claim_file(path: &Path, force: bool) -> Result<()> {
    if is_taken(path)? && !force { Err(taken(path)) } else { make_parent(path) }
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path)
        .map_err(|cause| Failure::file(path, format!("cannot make this folder: {cause}")))
}

fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), make_folder)
}

/// Hashes what passes through it.
struct Hashing<W>(W, fnv::FnvHasher);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1.write(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<W> Hashing<W> {
    fn digits(&self) -> String {
        format!("{:016x}", self.1.finish())
    }
}

fn hash_of(path: &Path) -> io::Result<String> {
    let mut sink = Hashing(io::sink(), Default::default());
    io::copy(&mut File::open(path)?, &mut sink).map(|_| sink.digits())
}

/// Writes a file atomically, by renaming a temporary file.
pub fn write(path: &Path, fill: Fill) -> Result<()> {
    write_noting(path, fill, |_| Ok(()))
}

/// Like [`write()`], but passes the hash of the contents to `note` before the rename.
fn write_noting(
    path: &Path,
    fill: Fill,
    note: impl FnOnce(String) -> io::Result<()>,
) -> Result<()> {
    // Renaming would replace a device, a pipe or a link instead of writing through it.
    let is_special = fs::symlink_metadata(path).is_ok_and(|about| !about.is_file());
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let written = File::create(if is_special { path } else { &draft }).and_then(|file| {
        let mut out = BufWriter::new(Hashing(file, Default::default()));
        fill(&mut out)?;
        note(out.into_inner()?.digits())?;
        if is_special { Ok(()) } else { fs::rename(&draft, path) }
    });
    written.map_err(|cause| {
        let _ = fs::remove_file(&draft);
        Failure::writing(path, cause)
    })
}
