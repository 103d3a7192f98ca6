//! A command's output folder. Only files that are in its listing, and unchanged since they were
//! written, are ever removed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::listing::{self, Entry, Listing};
use super::{Fill, hash_of, is_input, is_taken, make_folder, make_parent, taken, write_noting};
use crate::failure::{Failure, Result};
use crate::invocation::Invocation;

/// The files of one kind of output. Several kinds may share a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputKind {
    Records,
    Report,
    Simulation,
    Transfer,
    Export,
}

/// The flags that choose a command's output folder.
#[derive(clap::Args)]
pub struct Destination {
    /// The folder to write to [default: a new one in runs/]
    #[arg(long, value_name = "DIR", overrides_with = "out")]
    pub out: Option<PathBuf>,
    /// Overwrite an earlier run's output in that folder
    #[arg(long)]
    pub force: bool,
}

impl Destination {
    /// Locks the folder that was given, or else a new `runs/<name>-N`.
    pub fn open(&self, name: &str, part: OutputKind) -> Result<Folder> {
        self.open_or_resume(name, part, |_| false)
    }

    /// Like [`open`](Self::open), but reuses an unlocked `runs/<name>-N` that `is_resumable`.
    pub fn open_or_resume(
        &self,
        name: &str,
        part: OutputKind,
        is_resumable: impl Fn(&Path) -> bool,
    ) -> Result<Folder> {
        if let Some(path) = &self.out {
            return Folder::open(path, part, self.force);
        }
        make_folder(Path::new("runs"))?;
        for path in (1..).map(|number| Path::new("runs").join(format!("{name}-{number}"))) {
            // Of several commands that start together, only one can make the folder.
            let is_ours = match fs::create_dir(&path) {
                Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {
                    is_resumable(&path)
                }
                made => made.map(|()| true).map_err(|cause| Failure::writing(&path, cause))?,
            };
            if let Some(folder) =
                is_ours.then(|| Folder::try_open(&path, part, self.force)).transpose()?.flatten()
            {
                return Ok(folder);
            }
        }
        unreachable!("the numbers never end")
    }
}

/// Writes one [`OutputKind`] of a locked output folder, or of one of its subfolders.
#[derive(Clone)]
pub struct Folder {
    root: PathBuf,
    /// The subfolder with a trailing slash, or empty for the root.
    prefix: String,
    part: OutputKind,
    force: bool,
    listing: Arc<Mutex<Listing>>,
}

/// A hash of the running command's arguments.
fn command() -> String {
    eddylab_lab::salt::hash(&format!("{:?}", Invocation::current().arguments))
}

impl Folder {
    fn try_open(path: &Path, part: OutputKind, force: bool) -> Result<Option<Self>> {
        make_folder(path)?;
        let listing = Listing::open(path)
            .map_err(|cause| Failure::writing(&path.join(listing::NAME), cause))?;
        Ok(listing.map(|listing| Self {
            root: path.to_owned(),
            prefix: String::new(),
            part,
            force,
            listing: Arc::new(Mutex::new(listing)),
        }))
    }

    /// Locks a folder, and changes nothing in it.
    pub fn open(path: &Path, part: OutputKind, force: bool) -> Result<Self> {
        let busy = "another run is writing there: wait for it, or choose another --out";
        Self::try_open(path, part, force)?.ok_or_else(|| Failure::file(path, busy))
    }

    fn listing(&self) -> MutexGuard<'_, Listing> {
        self.listing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, entry: Entry) -> Result<()> {
        self.listing()
            .add(entry)
            .map_err(|cause| Failure::writing(&self.root.join(listing::NAME), cause))
    }

    /// Another part of the same folder.
    pub fn part(&self, part: OutputKind) -> Self {
        Self { part, ..self.clone() }
    }

    /// A subfolder, which need not exist yet.
    pub fn within(&self, name: &str) -> Self {
        Self {
            prefix: format!("{}{name}/", self.prefix).trim_start_matches('/').to_owned(),
            ..self.clone()
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(format!("{}{name}", self.prefix))
    }

    /// Whether a command with the same arguments began this part and was interrupted.
    pub fn is_unfinished(&self) -> bool {
        self.listing().unfinished.get(&self.part) == Some(&command())
    }

    /// Whether the listing has this file in this part.
    pub fn lists(&self, name: &str) -> bool {
        self.listing()
            .files
            .get(&format!("{}{name}", self.prefix))
            .is_some_and(|own| own.0 == self.part)
    }

    /// The part's files that may be removed: unchanged, inside the folder, and not inputs.
    fn earlier(&self) -> Vec<PathBuf> {
        let (listing, root) = (self.listing(), self.root.canonicalize().unwrap_or_default());
        let is_own = |path: &PathBuf, hash: &Option<String>| {
            path.is_file()
                && path.canonicalize().is_ok_and(|path| path.starts_with(&root))
                && !is_input(path)
                && hash.as_ref().is_none_or(|hash| hash_of(path).is_ok_and(|now| now == *hash))
        };
        let own = listing.files.iter().filter(|own| own.1.0 == self.part);
        own.filter_map(|(name, (_, hash))| {
            Some(self.root.join(name)).filter(|path| is_own(path, hash))
        })
        .collect()
    }

    /// Fails if one of the `names` that the command will write is an input. Without `--force`, it
    /// also fails if one of them exists, or any earlier file of the part. Files left by an
    /// interrupted run of the same command do not count.
    pub fn check(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let mut found = IndexSet::new();
        for path in names.into_iter().map(|name| self.path(name.as_ref())) {
            found.extend(is_taken(&path)?.then_some(path));
        }
        if self.force {
            return Ok(());
        }
        let earlier = IndexSet::<PathBuf>::from_iter(self.earlier());
        found.retain(|path| !earlier.contains(path));
        let foreign = Vec::from_iter(found.iter().take(10).map(|path| path.display().to_string()));
        found.extend(earlier.into_iter().filter(|_| !self.is_unfinished()));
        match found.len() {
            0 => Ok(()),
            1 => Err(taken(&found[0])),
            count => {
                let mut cause = format!("it already exists, as do {} more files", count - 1);
                if !foreign.is_empty() {
                    cause +=
                        &format!(", and no run is known to have written {}", foreign.join(", "));
                }
                Err(Failure::file(
                    &found[0],
                    cause + ": pass --force to replace them all, or choose another --out",
                ))
            }
        }
    }

    /// [`check`](Self::check) for outputs whose names are not yet known: without `--force`, it
    /// checks every file in the subfolder `within` whose name `could_be` one of them.
    pub fn check_like(&self, within: &str, could_be: impl Fn(&str) -> bool) -> Result<()> {
        let names = self.names_in(within).filter(|name| !self.force && could_be(name));
        self.check(names.map(|name| format!("{within}/{name}")))
    }

    /// The names of the entries now in the subfolder `within`.
    pub fn names_in(&self, within: &str) -> impl Iterator<Item = String> + use<> {
        let entries = fs::read_dir(self.path(within)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().display().to_string())
    }

    /// Removes the earlier files of the part. Call it once the new run is sure to start.
    pub fn begin(&self) -> Result<()> {
        for path in self.earlier() {
            fs::remove_file(&path).map_err(|cause| Failure::writing(&path, cause))?;
        }
        self.note(Entry::Begun { part: self.part, command: command() })
    }

    /// Marks the part as complete.
    pub fn finish(&self) -> Result<()> {
        self.note(Entry::Finished(self.part))
    }

    /// The path for `name`, with its parent folder made. Fails if it may not be overwritten.
    fn writable_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        match is_taken(&path)? && !self.force && !self.lists(name) {
            true => Err(taken(&path)),
            false => make_parent(&path).map(|()| path),
        }
    }

    fn entry(&self, name: &str, fnv1a: Option<String>) -> Entry {
        Entry::File { part: self.part, name: format!("{}{name}", self.prefix), fnv1a }
    }

    /// Writes a file atomically, and adds it to the listing.
    pub fn fill(&self, name: &str, fill: Fill) -> Result<()> {
        write_noting(&self.writable_path(name)?, fill, |hash| {
            self.listing().add(self.entry(name, Some(hash)))
        })
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.fill(name, &mut |out| out.write_all(bytes))
    }

    /// Creates an empty file, to be written incrementally.
    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.writable_path(name)?;
        self.note(self.entry(name, None))?;
        File::create(&path).map_err(|cause| Failure::writing(&path, cause))
    }

    /// Records the final hash of a file from [`create`](Self::create).
    pub fn close(&self, name: &str) -> Result<()> {
        self.note(self.entry(name, hash_of(&self.path(name)).ok()))
    }
}
