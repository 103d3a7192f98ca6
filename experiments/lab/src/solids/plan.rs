//! The experiments on transfers that `reproduce` runs.

use crate::harness::{Batch, Kind, Timing};
use crate::paper::Effort;
use crate::record::{Case, Precision};

/// The names under which the plan files its records.
pub mod experiment {
    /// Ever more particles, eight to a cell.
    pub const COUNTS: &str = "particle-counts";
    /// The same particles on ever finer grids.
    pub const GRIDS: &str = "particle-grids";
    /// Every spline on every stencil.
    pub const WINDOW: &str = "window";
    /// A spinning disc under every scheme.
    pub const MOTION: &str = "conservation";
}

const STENCILS: [&str; 3] = ["window", "support", "tuned"];

/// The experiments, all on one thread.
pub fn plan(effort: Effort) -> Vec<Batch> {
    let (sides, grids, seeds, rounds, frames): (&[usize], &[usize], _, _, _) = match effort {
        Effort::Trial => (&[4, 8], &[8, 16], 2, 1, 3),
        Effort::Standard => (&[12, 24, 48, 100], &[16, 32, 64, 128, 256], 5, 2, 120),
        Effort::Full => (&[12, 24, 48, 100, 216], &[16, 32, 64, 128, 256, 512], 8, 5, 240),
    };
    let base = Case {
        scene: "cloud".to_owned(),
        precision: Precision::F32,
        lead_in: 0,
        frames: 1,
        tolerance: None,
        ..Case::default()
    };
    let case = |backend: String, grid: usize, side: usize| Case {
        backend,
        grid: vec![grid; 3],
        particles: Some(side.pow(3)),
        ..base.clone()
    };
    let each_stencil =
        |grid, side| STENCILS.map(|stencil| case(format!("pic:stencil={stencil}"), grid, side));
    let middle = sides[sides.len() / 2];
    let window = (0..seeds).flat_map(|seed| {
        let names = ["linear", "quadratic", "cubic"]
            .map(|spline| STENCILS.map(|stencil| format!("pic:spline={spline},stencil={stencil}")));
        names.into_iter().flatten().map(move |name| Case { seed, ..case(name, sides[1], sides[1]) })
    });
    let disc = Case {
        scene: "disc".to_owned(),
        grid: vec![32; 2],
        precision: Precision::F64,
        frames,
        ..base.clone()
    };
    let motion = ["pic", "flip", "apic", "mls"]
        .map(|scheme| Case { backend: scheme.to_owned(), ..disc.clone() });
    let timing = Timing { rounds, ..Timing::default() };
    [
        Batch::of(
            experiment::COUNTS,
            Kind::Pass,
            &timing,
            sides.iter().flat_map(|&side| each_stencil(side, side)),
        ),
        Batch::of(
            experiment::GRIDS,
            Kind::Pass,
            &timing,
            grids.iter().flat_map(|&grid| each_stencil(grid, middle)),
        ),
        Batch::of(experiment::WINDOW, Kind::Pass, &timing, window),
        Batch::of(experiment::MOTION, Kind::Motion, &timing, motion),
    ]
    .concat()
}
