//! Runs plans: here, on a probe, or on a cluster. Whatever runs them, records go through a
//! `journal`, so that the same command resumes.

mod here;
mod journal;
pub mod slurm;
mod watchdog;

use eddylab_lab::plan::Plan;
use eddylab_probe::Description;
use eddylab_solvers::Registry;
pub use journal::Journal;

use crate::console::Progress;
use crate::failure::Result;
use crate::files::output::Destination;
use crate::phone::Probe;

/// What measures.
pub enum Runner<'a> {
    /// This process, with so many untimed cases at once.
    Here(&'a Registry, usize),
    Probe(&'a Probe),
}

impl Runner<'_> {
    /// Its machine and its methods.
    pub fn description(&self) -> Description {
        match self {
            Self::Here(registry, _) => Description::new(registry, Vec::new()),
            Self::Probe(probe) => probe.description.clone(),
        }
    }

    /// Refuses a plan that cannot run, before any work.
    pub fn check(&self, plan: &Plan) -> Result<()> {
        plan.check_props()?;
        match self {
            Self::Here(registry, _) => here::check(registry, plan),
            Self::Probe(probe) => probe.check(plan),
        }
    }

    /// The journal of the work that some text identifies.
    pub fn journal(&self, destination: &Destination, name: &str, work: &str) -> Result<Journal> {
        let binary = match self {
            Self::Here(..) => journal::own_fingerprint(),
            Self::Probe(probe) => probe.fingerprint.clone(),
        };
        Journal::open(destination, name, work, &binary)
    }

    /// Measures what the journal lacks of a plan, on one kind of `core` or on all.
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
            Self::Here(registry, jobs) => {
                here::measure(registry, *jobs, &pending, journal, progress)
            }
            Self::Probe(probe) => probe.measure(&pending, core, journal, progress),
        }
    }

    /// Measures all that the journal lacks of a plan.
    pub fn complete(&self, plan: &Plan, journal: &mut Journal) -> Result<()> {
        self.description().provenance.caveat().into_iter().for_each(crate::console::warn);
        self.measure(plan, None, journal, &Progress::new(Some(plan.cases())))
    }
}
