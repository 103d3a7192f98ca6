//! Measures on a probe.

use eddylab_formats::console::Progress;
use eddylab_formats::failure::{Failure, Result};
use eddylab_lab::plan::Plan;

use super::Journal;
use crate::phone::Probe;

pub fn measure(
    probe: &Probe,
    plan: &Plan,
    core: Option<&str>,
    journal: &mut Journal,
    progress: &Progress,
) -> Result<()> {
    let ran = probe.measure(plan, core, progress, &mut |record| journal.add(record));
    let cores = core.map_or(probe.description.cores.len(), |_| 1);
    let left = journal.pending(plan, &probe.description.provenance.machine, cores).cases();
    let kept = format!(
        "What was measured is kept in {}, and the same command resumes",
        journal.folder().path("").display()
    );
    match ran {
        Err(Failure::Work(cause)) => Err(Failure::Work(format!("{cause}. {kept}"))),
        Ok(()) if left > 0 => {
            Err(Failure::Work(format!("the records of {left} cases did not arrive. {kept}")))
        }
        other => other,
    }
}
