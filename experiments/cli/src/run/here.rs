//! Measures in this process.

use std::cell::OnceCell;

use eddylab_lab::harness::{Harness, Painter};
use eddylab_lab::plan::{Kind, Plan};
use eddylab_lab::record::Case;
use eddylab_render::Screen;
use eddylab_solvers::mpm::Stencil;
use eddylab_solvers::{Error, Registry};

use super::Journal;
use super::watchdog::{self, Watchdog};
use crate::console::Progress;
use crate::failure::{Failure, Result};
use crate::{format, memory};

/// What a case holds for each cell: its simulation, its twin, snapshots, and solvers.
const BYTES_PER_CELL: u64 = 1000;
/// What each transfer holds in f64, for a particle and for a node of a dense grid.
const BYTES_PER_PARTICLE: u64 = 250;
const BYTES_PER_NODE: u64 = 64;

pub fn check(registry: &Registry, plan: &Plan) -> Result<()> {
    let harness = Harness::new(registry, &plan.scenery);
    for batch in &plan.batches {
        harness.check(batch)?;
        let (first, count) = (batch.first(), batch.cases().len() as u64);
        let is_dense = |case: &&Case| {
            registry.transfer(&case.backend).is_ok_and(|own| own.stencil != Stencil::Tuned)
        };
        let room = match first.particles {
            Some(particles) => {
                let dense = batch.cases().filter(is_dense).count() as u64;
                memory::require(particles as u64, (count + 1) * BYTES_PER_PARTICLE, "particles")
                    .and(memory::require(first.cells() as u64, dense * BYTES_PER_NODE, "cells"))
            }
            None => memory::require(first.cells() as u64, BYTES_PER_CELL, "cells"),
        };
        room.map_err(Failure::Input)?;
    }
    Ok(())
}

pub fn measure(
    registry: &Registry,
    jobs: usize,
    plan: &Plan,
    journal: &mut Journal,
    progress: &Progress,
) -> Result<()> {
    let (screen, watchdog) = (OnceCell::new(), Watchdog::start(journal.folder(), progress));
    let mut harness = Harness::new(registry, &plan.scenery);
    (harness.jobs, harness.observer) = (jobs, &watchdog);
    let hung = watchdog::hung_place();
    for batch in &plan.batches {
        let reason = format!("timed out after {} s", batch.timing.timeout.unwrap_or(0.0));
        if let Some(record) = hung.and_then(|place| harness.failure(batch, place, &reason)) {
            journal.add(record)?;
        }
    }
    for batch in &plan.filtered(|_, place| Some(place) != hung).batches {
        let case = batch.first();
        progress.say(format!(
            "{}: {} at {}, seed {}",
            batch.experiment,
            case.scene,
            format::grid(&case.grid),
            case.seed
        ));
        if batch.kind == Kind::Draw {
            let opened = screen.get_or_init(Screen::headless).as_ref();
            harness.painter = opened.map(|screen| screen as &dyn Painter).map_err(String::clone);
        }
        harness.measure(batch, &mut |record| {
            journal.add(record).map_err(|cause| Error::Failed { reason: cause.to_string() })
        })?;
    }
    Ok(())
}
