//! Runs plans: here, on a probe, or on a cluster. Whatever runs them, records go through a
//! `journal`, so that the same command resumes.

mod command_line;
mod here;
mod journal;
mod manifest;
mod paths;
mod probe;
pub mod slurm;
mod stored;
mod user_methods;
mod watchdog;

use eddylab_lab::plan::Plan;
use eddylab_lab::record::PlanId;
use eddylab_probe::Description;
use eddylab_simulation::executor::Platform;
use eddylab_simulation::fingerprint;
pub use journal::{Job, Journal, RunFolder};
use manifest::Manifest;
use paths::without_paths;
pub use stored::StoredRun;
pub use user_methods::UserMethods;

use crate::phone::Probe;
use eddylab_formats::console::Progress;
use eddylab_formats::failure::Result;
use eddylab_formats::invocation::Invocation;

/// Where a plan is measured.
pub enum Runner<'a> {
    /// In this process, running up to the given number of untimed cases at once.
    Here(Platform<'a>, usize, UserMethods),
    Probe(&'a Probe),
}

impl Runner<'_> {
    /// The runner's machine and the methods that it has.
    pub fn description(&self) -> Description {
        match self {
            Self::Here(platform, ..) => Description::new(platform.registry, Vec::new()),
            Self::Probe(probe) => probe.description.clone(),
        }
    }

    /// Refuses a plan that cannot run, before any work.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        plan.check_options()?;
        match self {
            Self::Here(platform, ..) => here::check(*platform, plan),
            Self::Probe(probe) => probe::check(probe, plan),
        }
    }

    /// Refuses a device that is not here. A plan that only passes through this machine may name any.
    pub fn check_devices(&self, plan: &Plan) -> Result<()> {
        let mut cases = plan.batches.iter().map(|batch| batch.first());
        match self {
            Self::Here(platform, ..) => {
                Ok(cases.try_for_each(|case| case.platform(*platform).map(drop))?)
            }
            // It checks its own, before any work.
            Self::Probe(_) => Ok(()),
        }
    }

    /// The job for a journal. `work` is text that identifies the plan, and is fingerprinted.
    pub fn job<'b>(&self, name: &'b str, work: &str, cases: Option<usize>) -> Job<'b> {
        let (binary, methods) = match self {
            Self::Here(_, _, methods) => {
                let bytes = std::fs::read(Invocation::current().binary).unwrap_or_default();
                (fingerprint(&bytes), methods.clone())
            }
            Self::Probe(probe) => (probe.fingerprint.clone(), UserMethods::default()),
        };
        let fingerprint = fingerprint(format!("{work}{}", methods.fingerprint()).as_bytes());
        Job {
            name,
            manifest: Manifest::new(work, binary, methods.fingerprint()),
            plan: PlanId { fingerprint, cases, shard: None },
            methods,
            extra_files: &[],
            can_start: &|| Ok(()),
        }
    }

    /// Measures a plan in a folder, and writes its report.
    pub fn run(&self, plan: &Plan, folder: &RunFolder, name: &str, json: bool) -> Result<()> {
        self.check_devices(plan)?;
        let job = self.job(name, &plan.to_json(), Some(plan.cases()));
        let mut journal = Journal::open(&folder.destination, job)?;
        journal.store(plan, folder)?;
        self.complete(plan, &mut journal)?;
        journal.publish(json).map(drop)
    }

    /// Measures the cases that are not yet in the journal, on one kind of `core` or on all.
    pub fn measure(
        &self,
        plan: &Plan,
        core: Option<&str>,
        journal: &mut Journal,
        progress: &Progress,
    ) -> Result<()> {
        let Description { provenance, cores, .. } = self.description();
        let pending =
            journal.pending(plan, &provenance.machine, core.map_or(cores.len().max(1), |_| 1));
        progress.advance(plan.cases() - pending.cases());
        match self {
            _ if pending.batches.is_empty() => Ok(()),
            Self::Here(platform, jobs, _) => {
                here::measure(*platform, *jobs, &pending, journal, progress)
            }
            Self::Probe(probe) => probe::measure(probe, &pending, core, journal, progress),
        }
    }

    /// Measures every case that is not yet in the journal, with a progress bar.
    pub fn complete(&self, plan: &Plan, journal: &mut Journal) -> Result<()> {
        self.description().provenance.caveat().into_iter().for_each(eddylab_formats::console::warn);
        self.measure(plan, None, journal, &Progress::new(Some(plan.cases())))
    }
}
