//! What `reproduce` and `sweep` share: check a plan, measure it, and report.

use eddylab_lab::harness::{Batch, Harness};
use eddylab_lab::record::{Case, Provenance};
use eddylab_lab::scene::Props;
use eddylab_solvers::mpm::Stencil;

use super::Context;
use super::flags::Destination;
use crate::console::{self, Progress};
use crate::failure::{Failure, Result};
use crate::files::records::Log;
use crate::{format, memory, report};

/// What a case holds for each cell: its simulation, its twin, snapshots, and solvers.
const BYTES_PER_CELL: u64 = 1000;
/// What each transfer holds in f64, for a particle and for a node of a dense grid.
const BYTES_PER_PARTICLE: u64 = 250;
const BYTES_PER_NODE: u64 = 64;

pub fn run(
    context: &Context,
    plan: &[Batch],
    props: &Props,
    (destination, name): (&Destination, &str),
) -> Result<()> {
    let harness = Harness::new(&context.registry, props);
    for batch in plan {
        harness.check(batch)?;
        let (first, count) = (&batch.cases()[0], batch.cases().len() as u64);
        let is_dense = |case: &&Case| {
            context.registry.transfer(&case.backend).is_ok_and(|own| own.stencil != Stencil::Tuned)
        };
        let room = match first.particles {
            Some(particles) => {
                memory::require(particles as u64, (count + 1) * BYTES_PER_PARTICLE, "particles")
                    .and(memory::require(
                        first.cells() as u64,
                        batch.cases().iter().filter(is_dense).count() as u64 * BYTES_PER_NODE,
                        "cells",
                    ))
            }
            None => memory::require(first.cells() as u64, BYTES_PER_CELL, "cells"),
        };
        room.map_err(Failure::Input)?;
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
