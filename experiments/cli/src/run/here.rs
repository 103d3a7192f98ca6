//! Measures in this process.

use std::cell::OnceCell;

use eddylab_lab::harness::{DrawTimer, Harness};
use eddylab_lab::plan::{Batch, Kind, Plan};
use eddylab_lab::record::{Case, Provenance};
use eddylab_render::Screen;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Platform;
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::Scene;
use eddylab_simulation::solids::unit_grid;
use eddylab_solvers::Error;
use eddylab_solvers::mpm::Stencil;

use super::Journal;
use super::watchdog::{self, Watchdog};
use eddylab_formats::console::Progress;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::particles::BYTES_EACH;
use eddylab_formats::{format, memory};

/// A case's memory per cell: its simulation, its reference run, snapshots and solvers.
const BYTES_PER_CELL: u64 = 1000;
const BYTES_PER_ENTRY: usize = 80;
/// A transfer's memory in f64, per particle and per node of a dense grid.
const BYTES_PER_PARTICLE: u64 = 250;
const BYTES_PER_NODE: u64 = 64;

/// The memory per cell for the particles of a liquid or a solid, or for a matrix, in a case and its
/// reference run.
fn extra_bytes(plan: &Plan, case: &Case) -> Result<u64> {
    let each = 2 * BYTES_EACH as usize;
    let bytes = match plan.library.source(&case.scene)? {
        SceneSource::Flow(base, options) if Scene::options(&base, &options)?.is_liquid() => {
            each << case.grid.len()
        }
        SceneSource::Solid(scene) if case.grid.len() == 2 => {
            each * scene.most_particles(&unit_grid::<2>(case.shape()?)?) / case.cells()
        }
        SceneSource::Solid(scene) => {
            each * scene.most_particles(&unit_grid::<3>(case.shape()?)?) / case.cells()
        }
        SceneSource::Trace(trace) => BYTES_PER_ENTRY * trace.header().entries / case.cells(),
        _ => 0,
    };
    Ok(bytes as u64)
}

/// What a batch of pressure solves or of a solid needs.
pub fn bytes_per_cell(plan: &Plan, batch: &Batch) -> Result<u64> {
    let solver = batch.cases().map(|case| memory::solver_bytes(&case.backend, &case.grid)).max();
    // A study also runs on a grid that is twice as fine.
    let copies = if batch.kind == Kind::Study { 1 + (1 << batch.first().grid.len()) } else { 1 };
    Ok(BYTES_PER_CELL + copies * extra_bytes(plan, batch.first())? + solver.unwrap_or(0))
}

pub fn check(platform: Platform, plan: &Plan) -> Result<()> {
    let harness = Harness::new(platform, &plan.library);
    for batch in &plan.batches {
        harness.check(batch)?;
        let (first, count) = (batch.first(), batch.cases().len() as u64);
        let is_dense = |case: &&Case| {
            platform.registry.transfer(&case.backend).is_ok_and(|own| own.stencil != Stencil::Tuned)
        };
        let room = match first.particles {
            Some(particles) => {
                let dense = batch.cases().filter(is_dense).count() as u64;
                let (particles, nodes) = (particles as u64, first.cells() as u64);
                let grids = dense * nodes * BYTES_PER_NODE
                    + (count - dense) * memory::tile_bytes(particles, nodes);
                let each = (count + 1) * BYTES_PER_PARTICLE + grids / particles.max(1);
                memory::require(particles, each, "particles on this grid")
            }
            None => memory::require(first.cells() as u64, bytes_per_cell(plan, batch)?, "cells"),
        };
        room.map_err(Failure::Input)?;
    }
    Ok(())
}

pub fn measure(
    platform: Platform,
    jobs: usize,
    plan: &Plan,
    journal: &mut Journal,
    progress: &Progress,
) -> Result<()> {
    let (screen, watchdog) = (OnceCell::new(), Watchdog::start(journal.folder(), progress));
    let mut harness = Harness::new(platform, &plan.library);
    (harness.jobs, harness.observer) = (jobs, &watchdog);
    harness.provenance = Provenance::here();
    harness.snapshot_cells = harness.snapshot_cells.min(memory::max_items(BYTES_PER_CELL / 2));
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
            let opened = screen.get_or_init(|| Screen::headless(plan.gpu_clock)).as_ref();
            harness.draw_timer =
                opened.map(|screen| screen as &dyn DrawTimer).map_err(String::clone);
        }
        block_on(harness.measure(batch, &mut |record| {
            journal.add(record).map_err(|cause| Error::Failed { reason: cause.to_string() })
        }))?;
    }
    Ok(())
}
