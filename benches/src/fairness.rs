//! How often the harness finds a difference between a method and itself.

use eddylab_lab::experiment::Block;
use eddylab_lab::harness::Harness;
use eddylab_lab::plan::{Batch, Kind};
use eddylab_lab::record::{Case, Code, Records, Run, Stage};
use eddylab_lab::statistics::{Estimate, median};
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Platform;
use eddylab_simulation::library::SceneLibrary;
use eddylab_solvers::Registry;

use crate::Result;
use crate::race::{heading, row};

const TRIALS: usize = 400;

/// Each trial is a sweep of one method under two spellings, over five seeds, timed as `sweep` times.
pub fn run() -> Result {
    heading(
        "A method against itself",
        &["Method", "Trials", "Found a difference", "Median interval"],
    );
    let (registry, library, mut timing) =
        (Registry::standard(), SceneLibrary::default(), Block::default().timing);
    timing.seconds = 0.01;
    for (names, cap) in
        [(["jacobi", "jacobi:omega=1"], 40), (["mgpcg+previous", "MGPCG+previous"], 2)]
    {
        let case = |seed, name: &str| {
            let mut case = Case::default();
            (case.backend, case.seed, case.frames, case.tolerance, case.cap) =
                (name.to_owned(), seed, 6, None, Some(cap));
            case
        };
        let batches = Batch::of(
            "self",
            Kind::Run,
            &timing,
            (0..5).flat_map(|seed| names.map(|name| case(seed, name))),
        );
        let trial = |_| -> Result<[f64; 2]> {
            let records =
                block_on(Harness::new(Platform::cpu(&registry), &library).records(&batches))?;
            let (records, seconds) =
                (Vec::from_iter(&records), |run: &Run| run.seconds(Code::Tuned, Stage::SOLVE));
            let runs = Records(&records).runs("self");
            let estimate =
                Estimate::geometric(runs.chunks(2).map(|pair| seconds(pair[0]) / seconds(pair[1])));
            Ok(estimate.and_then(|estimate| estimate.interval).ok_or("no timings")?)
        };
        let intervals = (0..TRIALS).map(trial).collect::<Result<Vec<_>>>()?;
        let found = intervals.iter().filter(|[low, high]| !(low..=high).contains(&&1.0)).count();
        let width = format!(
            "±{:.1}%",
            100.0 * median(intervals.iter().map(|[low, high]| (high / low).sqrt() - 1.0))
        );
        row(&[
            &format!("`{}`", names[0]),
            &TRIALS.to_string(),
            &format!("{:.1}%", 100.0 * found as f64 / TRIALS as f64),
            &width,
        ]);
    }
    Ok(())
}
