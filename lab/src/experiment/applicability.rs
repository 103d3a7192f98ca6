//! Refuses an axis or a key that would change none of an experiment's cases.

use eddylab_simulation::library::SceneLibrary;
use eddylab_solvers::Error;

use super::axes::AXES;
use super::axis::{Axis, Scope, Subject};
use super::{Block, Experiment};
use crate::plan::Kind;
use crate::record::Plot;

/// A key's name in messages, whether it is given, whether it applies, and what it needs.
type Key = (String, bool, bool, &'static str);

impl Block {
    /// The keys to check. Every block and scope gives the same keys, in the same order.
    fn keys(&self, scope: Scope) -> Vec<Key> {
        let of_axis = |axis: &Axis| {
            let flag = axis.flag.as_ref().map(|flag| format!(" (--{})", flag.names[0]));
            let is_given =
                self.has(axis.name) && !(axis.name == "transfer" && self.times_transfers());
            (
                format!("`{}`{}", axis.name, flag.unwrap_or_default()),
                is_given,
                (axis.applies)(scope),
                axis.needs,
            )
        };
        let (kind, has_protocol) =
            (scope.kind, |name: &str| self.get("protocol").contains(&name.into()));
        let (is_single, has_history) = match scope.subject {
            Subject::Trace { is_single, has_initial, .. } => (is_single, !is_single || has_initial),
            _ => (false, true),
        };
        let others = [
            (
                "a guess other than `zero`",
                self.get("guess").iter().any(|own| own.name() != "zero"),
                has_history,
                "a sequence of systems, or with --x0",
            ),
            (
                "the protocol `closed-loop`",
                has_protocol("closed-loop"),
                scope.solves && scope.is_flow() && !scope.is_one_system(),
                "a flow that a solver drives: a trace or a single system can only be a replay",
            ),
            (
                "the protocol `replay`",
                has_protocol("replay"),
                kind == Kind::Run || scope.is_one_system(),
                "the measure `run`, `curve` or `pressure`",
            ),
            (
                "`frames` (--frames)",
                self.get("frames").iter().any(|frames| frames.whole() != 1),
                self.timing.trial
                    || kind == Kind::Live
                    || !is_single && !matches!(kind, Kind::Pressure | Kind::Pass | Kind::Draw),
                "a scene and a measure that run over frames",
            ),
            ("`lead_in`", self.lead_in > 1, kind != Kind::Pass, "a measure that runs a scene"),
            ("`rate`", self.timing.rate.is_some(), kind == Kind::Live, "the measure `live`"),
        ];
        AXES.iter()
            .map(of_axis)
            .chain(others.map(|own| (own.0.to_owned(), own.1, own.2, own.3)))
            .collect()
    }
}

impl Experiment {
    /// Variants share their axes, so it is enough that each applies to some case.
    pub(super) fn check_applicable(&self, library: &SceneLibrary) -> Result<(), Error> {
        let mut keys = Vec::new();
        for block in &self.blocks {
            keys.extend(block.scenes(library)?.into_iter().map(|(_, scope)| block.keys(scope)));
        }
        for (n, (name, .., needs)) in keys.first().into_iter().flatten().enumerate() {
            let mut given = keys.iter().map(|own| &own[n]).filter(|key| key.1).peekable();
            if given.peek().is_some() && !given.any(|key| key.2) {
                return Err(Error::value(
                    name,
                    "without effect here",
                    format!("used with {needs}"),
                ));
            }
        }
        let gives = |block: &Block, plot: &Plot| match block.kind() {
            Kind::Run | Kind::Pass | Kind::Live | Kind::Draw => !plot.is_curve(),
            kind => kind == Kind::Curve && plot.is_curve(),
        };
        match self
            .outline
            .figures
            .iter()
            .find(|plot| !self.blocks.iter().any(|own| gives(own, plot)))
        {
            None => Ok(()),
            Some(plot) => {
                let expected = match plot.is_curve() {
                    true => "used with pressure solvers, and the measure `curve` or none",
                    false => "used with the measure `run`, `live`, `pass` or `draw`",
                };
                Err(Error::value(
                    format!("a `[[figure]]` of `{}`", plot.y),
                    "without effect here",
                    expected,
                ))
            }
        }
    }
}
