//! The paper's 64² frames, through the harness of `reproduce`.

use eddylab_lab::harness::Harness;
use eddylab_lab::plan::{Batch, Kind, Timing};
use eddylab_lab::record::{Case, Code, Precision, Records, Run, Stage};
use eddylab_lab::statistics::{Estimate, mean};
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Platform;
use eddylab_simulation::library::SceneLibrary;
use eddylab_solvers::Registry;

use crate::Result;
use crate::race::{digits, heading, ratio, row, time};

/// The paper's method with 20 sweeps, taking turns with some
/// backends that solve to 1e-4.
fn measure(scene: &str, precision: Precision, converged: &[&str]) -> Result<Vec<Run>> {
    let (registry, mut timing, mut cases) = (Registry::standard(), Timing::default(), Vec::new());
    (timing.implementations, timing.frames, timing.rounds) =
        (vec![Code::Plain, Code::Tuned], 12, 9);
    for seed in 0..5 {
        let mut case = Case::default();
        (case.scene, case.seed, case.precision) = (scene.to_owned(), seed, precision);
        (case.tolerance, case.cap) = (None, Some(20));
        cases.push(case.clone());
        for &backend in converged {
            (case.backend, case.tolerance, case.cap) = (backend.to_owned(), Some(1e-4), None);
            cases.push(case.clone());
        }
    }
    let (library, batches) =
        (SceneLibrary::default(), Batch::of("frames", Kind::Run, &timing, cases));
    let records = block_on(Harness::new(Platform::cpu(&registry), &library).records(&batches))?;
    let runs: Vec<Run> =
        Records(&Vec::from_iter(&records)).runs("frames").into_iter().cloned().collect();
    match runs.iter().find_map(Run::flaw) {
        Some(flaw) => Err(format!("{scene}: {flaw}").into()),
        None => Ok(runs),
    }
}

pub fn run() -> Result {
    heading("A whole 64x64 frame with 20 sweeps", &["Precision", "Tuned", "Plain", "Speed-up"]);
    for precision in [Precision::F32, Precision::F64] {
        let runs = measure("smoke", precision, &[])?;
        let whole = |run: &Run, code| run.seconds(code, &[Stage::SOLVE, Stage::FLOW].concat());
        let [tuned, plain] = [Code::Tuned, Code::Plain]
            .map(|code| time(mean(runs.iter().map(|run| whole(run, code)))));
        let speed = Estimate::geometric(
            runs.iter().map(|run| whole(run, Code::Plain) / whole(run, Code::Tuned)),
        );
        row(&[precision.name(), &tuned, &plain, &ratio(speed)]);
    }
    heading(
        "The paper's 64x64 frames in f32, to 1e-4",
        &["Scene", "`auto+previous`", "Plain sweep", "In plain sweeps"],
    );
    for scene in ["smoke", "obstacles", "paddle"] {
        let runs = measure(scene, Precision::F32, &["auto+previous"])?;
        let pair = |pair: &[Run]| {
            (pair[1].seconds(Code::Tuned, Stage::SOLVE), pair[0].seconds_per_iteration(Code::Plain))
        };
        let (solves, sweeps): (Vec<f64>, Vec<f64>) = runs.chunks(2).map(pair).unzip();
        let cost =
            Estimate::geometric(solves.iter().zip(&sweeps).map(|(solve, sweep)| solve / sweep))
                .ok_or("no timings")?;
        let cost = ratio(Some(cost)).replace('×', "");
        let own = format!(
            "{} ({}, {})",
            time(mean(solves)),
            runs[1].delegate.as_deref().unwrap_or(""),
            digits(runs[1].iterations())
        );
        row(&[scene, &own, &time(mean(sweeps)), &cost]);
    }
    Ok(())
}
