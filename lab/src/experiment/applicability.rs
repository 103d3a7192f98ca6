//! Refuses an axis or a key that would change none of an experiment's cases.

use eddylab_solvers::Error;

use super::{Block, Experiment};
use crate::plan::Kind;
use crate::record::{Case, Protocol};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::Scene;

/// What a case runs on.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Gas,
    Liquid,
    Solid,
    Cloud,
    /// Whether the block's grids are all its own.
    Trace(bool),
}

impl Block {
    fn subjects(&self, library: &SceneLibrary) -> Result<Vec<Subject>, Error> {
        let usual =
            [if self.kind() == Kind::Pass { "cloud".to_owned() } else { Case::default().scene }];
        let subject = |name: &String| {
            Ok(match (name != "cloud").then(|| library.source(name)).transpose()? {
                None => Subject::Cloud,
                Some(SceneSource::Solid(_)) => Subject::Solid,
                Some(SceneSource::Flow(base, options))
                    if Scene::options(&base, &options)?.is_liquid() =>
                {
                    Subject::Liquid
                }
                Some(SceneSource::Flow(..)) => Subject::Gas,
                Some(SceneSource::Trace(trace)) => {
                    let (own, grids) = (trace.shape(), self.grids.iter());
                    Subject::Trace(
                        grids.map(|grid| grid.shape(own.dimensions())).all(|grid| grid == Ok(own)),
                    )
                }
            })
        };
        if self.scenes.is_empty() { &usual[..] } else { &self.scenes }.iter().map(subject).collect()
    }

    /// For each key: its name, whether it is given, whether it applies here, and what it needs.
    fn keys(&self, subject: Subject) -> [(&'static str, bool, bool, &'static str); 14] {
        use Subject::{Cloud, Gas, Liquid, Trace};
        let (kind, solves) = (self.kind(), !self.methods.is_empty());
        let (is_flow, has) = (matches!(subject, Gas | Liquid), |own| self.protocols.contains(&own));
        let is_one_system = matches!(kind, Kind::Curve | Kind::Pressure);
        let has_frames = !is_one_system && !matches!(kind, Kind::Pass | Kind::Draw);
        let methods = "pressure solvers as the backends";
        [
            ("`guess` (--guesses)", !self.guesses.is_empty(), solves, methods),
            ("`cap` (--caps)", !self.caps.is_empty(), solves, methods),
            (
                "`tolerance` (--tol)",
                !self.tolerances.is_empty(),
                solves && kind != Kind::Pressure,
                "pressure solvers, and any measure but `pressure`",
            ),
            (
                "`grid` (--grids)",
                !self.grids.is_empty(),
                subject != Trace(false),
                "a scene: a trace has its own grid",
            ),
            (
                "`advection` (--advection)",
                !self.advections.is_empty(),
                subject == Gas,
                "a scene of smoke or fire",
            ),
            (
                "`transfer` (--transfers) beside `method`",
                solves && !self.transfers.is_empty(),
                subject == Liquid,
                "a scene of a liquid",
            ),
            ("`time_step` (--dt)", !self.time_steps.is_empty(), is_flow, "a scene of a flow"),
            (
                "`particles` (--particles)",
                !self.particles.is_empty(),
                subject == Cloud,
                "transfers that are timed on a cloud",
            ),
            ("`screen`", !self.screens.is_empty(), kind == Kind::Draw, "a `technique`"),
            (
                "the protocol `closed-loop`",
                has(Protocol::ClosedLoop),
                solves && is_flow && !is_one_system,
                "a flow that a solver drives: a trace or a single system can only be a replay",
            ),
            (
                "the protocol `replay`",
                has(Protocol::Replay),
                kind == Kind::Run || is_one_system,
                "the measure `run`, `curve` or `pressure`",
            ),
            (
                "`frames` (--frames)",
                self.frames.iter().any(|&frames| frames != 1),
                has_frames || self.timing.trial,
                "a measure that runs over frames",
            ),
            ("`lead_in`", self.lead_in > 1, kind != Kind::Pass, "a measure that runs a scene"),
            ("`rate`", self.timing.rate.is_some(), kind == Kind::Live, "the measure `live`"),
        ]
    }
}

impl Experiment {
    /// Variants share their axes, so it is enough that each applies to some case.
    pub(super) fn check_applicable(&self, library: &SceneLibrary) -> Result<(), Error> {
        let mut keys = Vec::new();
        for block in &self.blocks {
            keys.extend(block.subjects(library)?.into_iter().map(|subject| block.keys(subject)));
        }
        for (n, &(name, .., needs)) in keys.first().into_iter().flatten().enumerate() {
            let mut given = keys.iter().map(|own| own[n]).filter(|key| key.1).peekable();
            if given.peek().is_some() && !given.any(|key| key.2) {
                return Err(Error::value(
                    name,
                    "without effect here",
                    format!("used with {needs}"),
                ));
            }
        }
        let has_rows = |block: &Block| {
            matches!(block.kind(), Kind::Run | Kind::Pass | Kind::Live | Kind::Draw)
        };
        if !self.outline.figures.is_empty() && !self.blocks.iter().any(has_rows) {
            let expected = "used with the measure `run`, `live`, `pass` or `draw`: the others draw their own figures";
            return Err(Error::value("`[[figure]]`", "without effect here", expected));
        }
        Ok(())
    }
}
