//! The folder of a run: locked, tied to one plan and one binary, and only ever appended to.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use eddylab_lab::plan::{Batch, Plan};
use eddylab_lab::record::{Code, Measurement, PlanId, Record, ReportSpec};

use super::manifest::{self, Manifest};
use super::{StoredRun, UserMethods, slurm, stored, watchdog, without_paths};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{Destination, Folder, OutputKind};
use eddylab_formats::{attachments, records};
use eddylab_report::{Publication, RecordSet, Restyle};

/// The flags that choose a run's folder, and what it holds.
#[derive(clap::Args)]
pub struct RunFolder {
    #[command(flatten)]
    pub destination: Destination,
    /// Keep photos and masks among the run's inputs, so that `rerun` needs nothing else
    #[arg(long)]
    pub keep_images: bool,
}

/// The run that a journal is opened for.
pub struct Job<'a> {
    /// The name of the run's folder, if a new one is made.
    pub name: &'a str,
    pub manifest: Manifest,
    pub plan: PlanId,
    pub methods: UserMethods,
    /// The files that the job writes beside the records and the report.
    pub extra_files: &'a [&'a str],
    /// Fails if the job cannot start. Called before earlier records are removed.
    pub can_start: &'a dyn Fn() -> Result<()>,
}

pub struct Journal {
    folder: Folder,
    log: File,
    plan: PlanId,
    methods: UserMethods,
    /// For each machine and case index, the core and the implementation of each record.
    held: HashMap<String, HashMap<usize, Vec<Variant>>>,
    /// Why the first record failed, as long as every record so far has failed.
    only_failures: Option<String>,
    has_grown: bool,
    pub manifest: Manifest,
    /// The journal continues a run that an earlier command began.
    pub is_resumed: bool,
    /// What to attach to new records.
    pub outline: Option<ReportSpec>,
}

type Variant = (Option<String>, Option<Code>);

fn holds_other(folder: &Folder, what: &str) -> Failure {
    let fix = "pass --force to replace them, or choose another --out";
    Failure::file(&folder.path(records::NAME), format!("it holds the records of {what}: {fix}"))
}

/// Clears a folder for a new run. Without `force`, it fails if that would lose earlier results.
fn start(folder: &Folder, job: &Job, force: bool) -> Result<()> {
    let (root, reports) = (folder.path(""), folder.part(OutputKind::Report));
    let has_records = folder.path(records::NAME).metadata().is_ok_and(|about| about.len() > 0);
    match job.manifest.difference(&root) {
        Some(what) if has_records && !force => return Err(holds_other(folder, what)),
        _ => {}
    }
    let shards = slurm::shard_records(folder);
    // A run that failed before it wrote any result can be replaced without `--force`.
    if has_records
        || !shards.is_empty()
        || folder.lists(slurm::JOB)
        || !folder.lists(manifest::NAME)
    {
        let own = [records::NAME, manifest::NAME]
            .iter()
            .chain(&stored::FILES)
            .chain(job.extra_files)
            .map(|name| name.to_string());
        folder.check(own.chain(shards)).and_then(|()| attachments::check(folder))?;
    }
    eddylab_report::check(&reports)?;
    if has_records {
        let kept = |cause| Failure::Work(format!("{cause}. The earlier results are kept"));
        (job.can_start)().map_err(kept)?;
    }
    reports.begin().and_then(|()| folder.begin())?;
    folder.create(records::NAME)?;
    folder.write(manifest::NAME, format!("{}\n", serde_json::json!(job.manifest)).as_bytes())
}

/// Cuts off a last line that an interruption left without its end.
fn truncate_partial_line(log: &mut File) -> std::io::Result<()> {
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
    /// Locks the destination, and resumes the run there if it is the same job. With no `--out`, it
    /// uses an unfinished run of this job in `runs/`, or a new folder.
    pub fn open(destination: &Destination, job: Job) -> Result<Self> {
        let force = destination.force && destination.out.is_some();
        let destination =
            Destination { out: watchdog::resumed_folder().or(destination.out.clone()), force };
        let is_same = |path: &Path| job.manifest.difference(path).is_none();
        let folder = destination.open_or_resume(job.name, OutputKind::Records, |path| {
            is_same(path) && !path.join(eddylab_report::PAGE).exists()
        })?;
        // The command that was interrupted may have had `--force` in it.
        let mut is_resumed = is_same(&folder.path("")) && (!force || folder.is_unfinished());
        if is_resumed && let Some(name) = job.methods.changed_since(&folder.path(records::NAME))? {
            if !force {
                let what = format!("another build of `{name}`, whose greeting has changed");
                return Err(holds_other(&folder, &what));
            }
            is_resumed = false;
        }
        if !is_resumed {
            start(&folder, &job, force)?;
        }
        let path = folder.path(records::NAME);
        let opened =
            File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let log = opened.and_then(|mut log| {
            truncate_partial_line(&mut log).and(log.seek(SeekFrom::End(0))).map(|_| log)
        });
        let mut journal = Self {
            log: log.map_err(|cause| Failure::writing(&path, cause))?,
            folder,
            plan: job.plan,
            methods: job.methods,
            held: HashMap::new(),
            only_failures: None,
            has_grown: false,
            manifest: job.manifest,
            is_resumed,
            outline: None,
        };
        let mut count = 0;
        journal.for_each(|journal, mut record| count += usize::from(journal.note(&mut record)))?;
        if count > 0 && !journal.folder.path(eddylab_report::PAGE).exists() {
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

    /// Stores what `rerun` needs, unless the run is already complete.
    pub fn store(&self, plan: &Plan, flags: &RunFolder) -> Result<()> {
        match self.is_resumed && self.folder.path(eddylab_report::PAGE).exists() {
            true => Ok(()),
            false => StoredRun::write(&self.folder, plan, self.outline.clone(), flags.keep_images),
        }
    }

    /// Registers a record, and returns whether it is new.
    fn note(&mut self, record: &mut Record) -> bool {
        match record.measurement.failure_mut() {
            Some(reason) if self.held.is_empty() => self.only_failures = Some(reason.clone()),
            Some(_) => {}
            None => self.only_failures = None,
        }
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

    /// Appends a record, unless the journal already has that case from that core.
    pub fn add(&mut self, mut record: Record) -> Result<()> {
        if !self.note(&mut record) {
            return Ok(());
        }
        if record.origins.is_empty() {
            let backend = &record.measurement.case().backend;
            record.origins.extend(self.methods.origins().filter(|own| own.is_part_of(backend)));
        }
        let greetings = record.origins.iter_mut().flat_map(|own| &mut own.greeting);
        greetings
            .chain(record.measurement.failure_mut())
            .for_each(|text| *text = without_paths(text));
        attachments::detach(&mut record, &self.folder)?;
        record.plan = Some(self.plan.clone());
        (record.outline, self.has_grown) = (self.outline.clone().or(record.outline), true);
        self.log.write_all(record.line().as_bytes()).map_err(|cause| {
            let _ = truncate_partial_line(&mut self.log);
            let advice = "the records before it are kept, and the same command resumes";
            Failure::writing(&self.folder.path(records::NAME), format!("{cause}; {advice}"))
        })
    }

    /// What is left to measure on a `machine` with `cores` kinds of core. A comparison group that
    /// another machine left incomplete is measured again, because their times cannot be pooled.
    pub fn pending(&self, plan: &Plan, machine: &str, cores: usize) -> Plan {
        let has = |machine: &str, batch: &Batch, place: usize| {
            let held = self.held.get(machine).and_then(|places| places.get(&place));
            // A case that hung has a single record, with no core and no implementation.
            held.is_some_and(|held| {
                held.len() >= batch.records_each(cores) || held.contains(&(None, None))
            })
        };
        let is_whole = |group: &Vec<&Batch>| {
            self.held.keys().any(|any| {
                group.iter().all(|batch| batch.places().all(|place| has(any, batch, place)))
            })
        };
        let settled: HashSet<usize> = plan
            .comparison_groups()
            .into_iter()
            .filter(is_whole)
            .flatten()
            .flat_map(Batch::places)
            .collect();
        plan.filtered(|batch, place| !settled.contains(&place) && !has(machine, batch, place))
    }

    /// Marks the run as over. It fails if every case did.
    pub fn finish(&self) -> Result<()> {
        self.folder.finish()?;
        let failed =
            |reason| Failure::Work(format!("every case failed, the first because: {reason}"));
        self.only_failures.as_ref().map_or(Ok(()), |reason| Err(failed(reason)))
    }

    /// Writes the report and [finishes](Self::finish). Fails if the run was already complete.
    pub fn publish(&self, json: bool) -> Result<RecordSet> {
        self.publish_with(|record_set| {
            eddylab_report::compose(record_set, &Restyle::default(), json)
        })
    }

    pub fn publish_with(
        &self,
        compose: impl FnOnce(&RecordSet) -> Result<Publication<'_>>,
    ) -> Result<RecordSet> {
        let folder = self.folder.part(OutputKind::Report);
        if self.is_resumed && !self.has_grown && folder.path(eddylab_report::PAGE).exists() {
            let fix = "pass --force to measure it again, or choose another --out; `eddylab report` redraws it";
            self.folder.finish()?;
            return Err(Failure::file(
                &folder.path(eddylab_report::PAGE),
                format!("this run is already complete: {fix}"),
            ));
        }
        let record_set = RecordSet::read(&[self.folder.path(records::NAME)], &[])?;
        compose(&record_set)?.write(&folder)?;
        self.finish().map(|()| record_set)
    }
}
