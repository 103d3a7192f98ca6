//! The folder of a run: locked, tied to one plan and one binary, and only ever appended to.

use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use eddylab_lab::fingerprint;
use eddylab_lab::plan::{Batch, Plan};
use eddylab_lab::record::{Code, Measurement, Outline, Record};
use serde::{Deserialize, Serialize};

use super::watchdog;
use crate::failure::{Failure, Result};
use crate::files::output::{self, Destination, Folder};
use crate::files::records;
use crate::invocation::Invocation;
use crate::{console, report};

pub const MANIFEST: &str = "run.json";

/// What the folder's records are of.
#[derive(PartialEq, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    plan: String,
    binary: String,
}

pub struct Journal {
    folder: Folder,
    /// The lock on it lasts as long as the process, however that ends.
    _manifest: File,
    log: File,
    /// For each machine and place, the core and the code of each record.
    held: HashMap<String, HashMap<usize, Vec<Variant>>>,
    /// What to attach to new records.
    pub outline: Option<Outline>,
    has_grown: bool,
}

type Variant = (Option<String>, Option<Code>);

/// Tells this binary from any other.
pub fn own_fingerprint() -> String {
    let Invocation { binary, host, .. } = Invocation::current();
    fingerprint(&std::fs::read(binary).unwrap_or_default())
        + &host.map(|host| host.identity()).unwrap_or_default()
}

/// The locked manifest of a folder, or `None` if another run holds it.
fn lock(folder: &Folder) -> Result<Option<File>> {
    let path = folder.path(MANIFEST);
    let opened = File::options().read(true).append(true).create(true).open(&path);
    let file = opened.map_err(|cause| Failure::writing(&path, cause))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => {
            console::warn(format!(
                "{} cannot be locked ({cause}): let no other run write there",
                path.display()
            ));
            Ok(Some(file))
        }
    }
}

fn read_manifest(folder: &Path) -> Option<Manifest> {
    serde_json::from_slice(&std::fs::read(folder.join(MANIFEST)).ok()?).ok()
}

/// Cuts off a last line that an interruption left without its end.
fn mend(log: &mut File) -> std::io::Result<()> {
    let (mut end, mut piece) = (log.metadata()?.len(), vec![0; 1 << 16]);
    while end > 0 {
        let start = log.seek(SeekFrom::Start(end.saturating_sub(piece.len() as u64)))?;
        let piece = &mut piece[..(end - start) as usize];
        log.read_exact(piece)?;
        match piece.iter().rposition(|&byte| byte == b'\n') {
            Some(at) => return log.set_len(start + at as u64 + 1),
            None => end = start,
        }
    }
    log.set_len(0)
}

impl Journal {
    /// Takes the destination, and resumes what is there if it is the same `work` by the same
    /// `binary`. With no destination, it is an unfinished run of that in `runs/`, or a new folder.
    pub fn open(destination: &Destination, name: &str, work: &str, binary: &str) -> Result<Self> {
        let own =
            Manifest { version: 1, plan: fingerprint(work.as_bytes()), binary: binary.to_owned() };
        let (given, force) = match watchdog::resumed_folder() {
            Some(path) => (Some(path), false),
            None => (destination.out.clone(), destination.force),
        };
        let is_open = |path: &Path| {
            !path.exists()
                || !force
                    && read_manifest(path).as_ref() == Some(&own)
                    && !path.join(report::PAGE).exists()
        };
        let mut candidates =
            given.clone().into_iter().chain(output::numbered(name).filter(|path| is_open(path)));
        let (folder, mut manifest) = loop {
            let folder = Folder::existing(&candidates.next().expect("the numbers never end"))?;
            match (lock(&folder)?, &given) {
                (Some(manifest), _) => break (folder, manifest),
                (None, Some(path)) => {
                    return Err(Failure::file(
                        path,
                        "another run is writing there: wait for it, or choose another --out",
                    ));
                }
                (None, None) => {}
            }
        };
        let (path, earlier) = (folder.path(records::NAME), read_manifest(&folder.path("")));
        if force || earlier.as_ref() != Some(&own) {
            if !force && path.metadata().is_ok_and(|about| about.len() > 0) {
                let what = match earlier {
                    Some(earlier) if earlier.plan == own.plan => {
                        "another build of the program or the probe"
                    }
                    Some(_) => "another experiment, or of this one before it or its files changed",
                    None => "another run",
                };
                let fix = "pass --force to replace them, or choose another --out";
                return Err(Failure::file(&path, format!("it holds the records of {what}: {fix}")));
            }
            report::clear(&folder, force)?;
            super::slurm::clear(&folder)?;
            File::create(&path).map_err(|cause| Failure::writing(&path, cause))?;
            let written = manifest.set_len(0).and_then(|()| {
                manifest.write_all(format!("{}\n", serde_json::json!(own)).as_bytes())
            });
            written.map_err(|cause| Failure::writing(&folder.path(MANIFEST), cause))?;
        }
        let opened =
            File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let log =
            opened.and_then(|mut log| mend(&mut log).and(log.seek(SeekFrom::End(0))).map(|_| log));
        let log = log.map_err(|cause| Failure::writing(&path, cause))?;
        let mut journal = Self {
            folder,
            _manifest: manifest,
            log,
            held: HashMap::new(),
            outline: None,
            has_grown: false,
        };
        let mut count = 0;
        journal.for_each(|journal, record| count += usize::from(journal.note(&record)))?;
        if count > 0 && !journal.folder.path(report::PAGE).exists() {
            console::note(format!(
                "Resuming {}, which holds {count} records.",
                journal.folder.path("").display()
            ));
        }
        Ok(journal)
    }

    /// Visits the records so far.
    pub fn for_each(&mut self, mut visit: impl FnMut(&mut Self, Record)) -> Result<()> {
        records::for_each(&self.folder.path(records::NAME), &mut |record| {
            visit(self, record);
            Ok(())
        })
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Whether a record is new.
    fn note(&mut self, record: &Record) -> bool {
        let code = match &record.measurement {
            Measurement::Curve(curve) => Some(curve.implementation),
            _ => None,
        };
        let variant = (record.core.as_ref().map(|core| core.name.clone()), code);
        let held = self
            .held
            .entry(record.provenance.machine.clone())
            .or_default()
            .entry(record.place)
            .or_default();
        let is_new = !held.contains(&variant);
        held.extend(is_new.then_some(variant));
        is_new
    }

    /// Appends a record, unless it has one of that case from that core.
    pub fn add(&mut self, mut record: Record) -> Result<()> {
        if !self.note(&record) {
            return Ok(());
        }
        (record.outline, self.has_grown) = (self.outline.clone().or(record.outline), true);
        self.log.write_all(record.line().as_bytes()).map_err(|cause| {
            let _ = mend(&mut self.log);
            let advice = "the records before it are kept, and the same command resumes";
            Failure::writing(&self.folder.path(records::NAME), format!("{cause}; {advice}"))
        })
    }

    /// What is left to measure on a `machine` with so many kinds of core. What another machine has
    /// begun of a contest does not count, because its times cannot be pooled with this one's.
    pub fn pending(&self, plan: &Plan, machine: &str, cores: usize) -> Plan {
        let has = |machine: &str, batch: &Batch, place: usize| {
            let held = self.held.get(machine).and_then(|places| places.get(&place));
            // A case that hung has one record, for no core and no code.
            held.is_some_and(|held| {
                held.len() >= batch.records_each(cores) || held.contains(&(None, None))
            })
        };
        let is_whole = |contest: &Vec<&Batch>| {
            self.held.keys().any(|any| {
                contest.iter().all(|batch| batch.places().all(|place| has(any, batch, place)))
            })
        };
        let settled: HashSet<usize> = plan
            .contests()
            .into_iter()
            .filter(is_whole)
            .flatten()
            .flat_map(Batch::places)
            .collect();
        plan.filtered(|batch, place| !settled.contains(&place) && !has(machine, batch, place))
    }

    /// Draws the report, unless the run was over before this command began.
    pub fn publish(&self, json: bool) -> Result<()> {
        let page = self.folder.path(report::PAGE);
        if !self.has_grown && page.exists() {
            let fix = "pass --force to measure it again, or choose another --out; `eddylab report` redraws it";
            return Err(Failure::file(&page, format!("this run is already complete: {fix}")));
        }
        let evidence = report::Evidence::read(&[self.folder.path(records::NAME)])?;
        report::publish(&evidence, &report::Restyle::default(), &self.folder, json)
    }
}
