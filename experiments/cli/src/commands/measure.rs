//! What `reproduce` and `sweep` share: check a plan, measure it, and report.

use eddylab_lab::harness::{Batch, Harness};
use eddylab_lab::record::Provenance;
use eddylab_lab::scene::Props;

use super::Context;
use super::flags::Destination;
use crate::console::{self, Progress};
use crate::failure::{Failure, Result};
use crate::files::records::Log;
use crate::{format, memory, report};

/// What a case holds for each cell: its simulation, its twin, snapshots, and solvers.
const BYTES_PER_CELL: u64 = 1000;

pub fn run(
    context: &Context,
    plan: &[Batch],
    props: &Props,
    (destination, name): (&Destination, &str),
) -> Result<()> {
    let harness = Harness::new(&context.registry, props);
    for batch in plan {
        harness.check(batch)?;
        memory::require(batch.cases()[0].cells() as u64, BYTES_PER_CELL, "cells")
            .map_err(Failure::Input)?;
    }
    let folder = destination.claim(name, report::is_output)?;
    Provenance::here().caveat().into_iter().for_each(console::warn);
    let (mut log, mut records) = (Log::create(&folder)?, Vec::new());
    let progress = Progress::new(Some(plan.iter().map(|batch| batch.cases().len()).sum()));
    for batch in plan {
        let case = &batch.cases()[0];
        progress.say(format!(
            "{}: {} at {}, seed {}",
            batch.experiment,
            case.scene,
            format::grid(&case.grid),
            case.seed
        ));
        for record in harness.measure(batch, &|| progress.tick())? {
            log.add(&record)?;
            records.push(record);
        }
    }
    drop(progress);
    report::publish(&records, &folder, context.json)
}
