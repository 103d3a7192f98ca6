//! Experiments: axes to cross, a protocol, and figures to draw. `docs/experiment-files.md` gives
//! the format of their files.

mod applicability;
mod axes;
mod axis;
mod block;
mod catalogue;
mod figure;
mod file;

pub use axes::{AXES, axis, columns, labels};
pub use axis::{Axis, Value, Values};
pub use block::Block;
pub use catalogue::Catalogue;
use eddylab_solvers::Error;

use crate::plan::{Batch, Kind};
use crate::record::{Plot, ReportSpec};
use eddylab_simulation::library::SceneLibrary;

/// The most cases in one plan, seeds included.
const MAX_CASES: usize = 100_000;

fn check_count(cases: f64) -> Result<(), Error> {
    if cases > MAX_CASES as f64 {
        let what = format!("a sweep of {cases} cases");
        return Err(Error::TooLarge { what, limit: format!("{MAX_CASES} cases, seeds included") });
    }
    Ok(())
}

macro_rules! built_in {
    ($($section:literal: $($name:literal),*;)*) => {
        &[$($(($section, $name, include_str!(concat!("built-in/", $name, ".toml")))),*),*]
    };
}

/// The section, the name and the text of each experiment in the binary. `reproduce` runs the
/// sections `paper`, `gpu` and `mpm`, and `phone` adds `device`.
pub const BUILT_IN: &[(&str, &str, &str)] = built_in! {
    "example": "example", "ranking";
    "device": "budget", "budget-rendering";
    "paper": "pictures", "claims", "stopped-early", "protocols", "caps", "grids", "frames", "curves", "instead", "rendering";
    "gpu": "gpu";
    "mpm": "particle-counts", "particle-grids", "window", "conservation";
};

/// The experiment that times the real-time loops of the frame budget.
pub const BUDGET: &str = "budget";
/// The experiment that times the render passes of the frame budget.
pub const BUDGET_RENDERING: &str = "budget-rendering";
/// The experiment whose loops run at a fixed frame rate for minutes.
pub const SUSTAINED: &str = "sustained";

/// The names of the built-in experiments on transfers.
pub mod transfers {
    pub const COUNTS: &str = "particle-counts";
    pub const GRIDS: &str = "particle-grids";
    pub const WINDOW: &str = "window";
    pub const MOTION: &str = "conservation";
}

/// How much work an experiment does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// A few frames of small grids: enough to see that everything runs, and no more.
    Trial,
    /// As it is written.
    Standard,
    /// No caps on the work, and whatever its `[full]` table adds.
    Full,
}

/// A named set of cases to measure, with the figures to draw from them.
#[derive(Debug, Clone)]
pub struct Experiment {
    /// The name that its records carry.
    pub name: String,
    /// What its report draws.
    pub outline: ReportSpec,
    /// The experiment's cases are the union of these blocks' cases.
    pub blocks: Vec<Block>,
}

impl Experiment {
    /// One block with the default axes.
    pub fn new(name: &str) -> Self {
        let outline = ReportSpec { title: "Sweep".to_owned(), ..ReportSpec::default() };
        Self { name: name.to_owned(), outline, blocks: vec![Block::default()] }
    }

    /// One of the [`BUILT_IN`] experiments.
    pub fn built_in(
        name: &str,
        effort: Effort,
        catalogue: &mut dyn Catalogue,
    ) -> Result<Self, Error> {
        let found = BUILT_IN.iter().find(|own| own.1 == name);
        let unknown = || Error::unknown("experiment", name, BUILT_IN.iter().map(|own| own.1));
        Self::parse(name, found.ok_or_else(unknown)?.2, effort, catalogue)
            .map_err(|reason| Error::Failed { reason })
    }

    /// Measures convergence curves where a figure needs them. A block that names no measure gives
    /// them in place of its runs, or beside those if another figure needs them.
    pub fn add_curves(&mut self) {
        let figures = &self.outline.figures;
        if !figures.iter().any(Plot::is_curve)
            || self.blocks.iter().any(|own| own.kind() == Kind::Curve)
        {
            return;
        }
        let gives_runs = |own: &Block| own.measure.is_none() && own.has("method");
        let mut curves = Vec::from_iter(self.blocks.iter().filter(|own| gives_runs(own)).cloned());
        let keeps_runs = !figures.iter().all(Plot::is_curve);
        for block in &mut curves {
            block.measure = Some(Kind::Curve);
            block.get_mut("protocol").retain(|_| !keeps_runs);
        }
        self.blocks.retain(|own| keeps_runs || !gives_runs(own));
        self.blocks.extend(curves);
    }

    /// Every case, in batches. Too many are refused before any is made.
    pub fn batches(&self, library: &SceneLibrary) -> Result<Vec<Batch>, Error> {
        check_count(self.blocks.iter().map(Block::most_cases).sum())?;
        self.check_applicable(library)?;
        // Blocks that are measured alike share batches, so that their timings are interleaved.
        let (mut batches, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for alike in self.blocks.chunk_by(|a, b| (a.kind(), &a.timing) == (b.kind(), &b.timing)) {
            let cases =
                alike.iter().map(|block| block.cases(library)).collect::<Result<Vec<_>, _>>()?;
            let kind = alike[0].kind();
            let new =
                cases.into_iter().flatten().filter(|case| seen.insert(format!("{kind:?}{case:?}")));
            batches.extend(Batch::of(&self.name, kind, &alike[0].timing, new));
        }
        Ok(batches)
    }
}
