//! Measures on a probe.

use eddylab_formats::console::Progress;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::format;
use eddylab_lab::plan::Plan;

use super::{Journal, here};
use crate::phone::Probe;

/// Refuses a plan that is too long for a probe, or a system that its machine has no memory for.
pub fn check(probe: &Probe, plan: &Plan) -> Result<()> {
    for part in plan.by_trace() {
        // The probe holds the plan as text, as a tree and as arrays.
        let held = 3 * part.portable()?.len() as u64;
        for batch in
            part.batches.iter().filter(|own| plan.library.trace(&own.first().scene).is_some())
        {
            let needed = held + batch.first().cells() as u64 * here::bytes_per_cell(plan, batch)?;
            if let Some(room) = probe.description.memory.filter(|&room| needed > room) {
                let [needed, room] = [needed, room].map(|own| format::bytes(own as f64));
                return Err(Failure::Input(format!(
                    "`{}` needs about {needed} of memory, but the device has {room} free",
                    batch.first().scene
                )));
            }
        }
    }
    Ok(())
}

pub fn measure(
    probe: &Probe,
    plan: &Plan,
    core: Option<&str>,
    journal: &mut Journal,
    progress: &Progress,
) -> Result<()> {
    let ran = plan.by_trace().try_for_each(|part| {
        probe.measure(&part, core, progress, &mut |record| journal.add(record))
    });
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
