//! A block of an experiment: the Cartesian product of its axes.

use std::collections::BTreeMap;

use eddylab_simulation::executor::is_cpu;
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::{GridSize, Scene};
use eddylab_solvers::Error;
use eddylab_solvers::registry::split_backend;

use super::axes::{AXES, axis};
use super::axis::{Scope, Subject, Value};
use crate::plan::{Kind, Timing};
use crate::record::{Case, Precision, Protocol};

/// Where a convergence curve ends, unless it has a cap or a tolerance.
const CURVE_TOLERANCE: f64 = 1e-6;

/// Every combination of some axes, with how each is measured.
#[derive(Debug, Clone)]
pub struct Block {
    /// What to measure. By default it follows from which backends there are.
    pub measure: Option<Kind>,
    /// The values along each of the [`AXES`]. One with none takes its default.
    axes: BTreeMap<&'static str, Vec<Value>>,
    /// Frames before those that are measured.
    pub lead_in: usize,
    /// The cells × iterations after which a solve to a tolerance is stopped and marked.
    pub work: Option<usize>,
    /// How the cases are timed.
    pub timing: Timing,
}

impl Default for Block {
    fn default() -> Self {
        Self {
            measure: None,
            axes: [("seed", (0..5).map(Value::from).collect())].into(),
            lead_in: 1,
            work: Some(200_000_000),
            timing: Timing { seconds: 0.5, checkpoint: 2.0, ..Timing::default() },
        }
    }
}

/// Replaces each case by one copy for each value. With no values, the cases stay as they are.
fn cross<V>(
    cases: &mut Vec<Case>,
    values: &[V],
    set: impl Fn(&mut Case, &V) -> Result<(), Error>,
) -> Result<(), Error> {
    if !values.is_empty() {
        *cases = cases.iter().flat_map(|case| vec![case.clone(); values.len()]).collect();
    }
    cases.iter_mut().zip(values.iter().cycle()).try_for_each(|(case, value)| set(case, value))
}

impl Block {
    /// The values along the axis of a name.
    pub fn get(&self, name: &str) -> &[Value] {
        assert!(axis(name).is_some(), "there is no axis `{name}`");
        self.axes.get(name).map_or(&[], Vec::as_slice)
    }

    /// Like [`get`](Self::get), but mutable.
    pub fn get_mut(&mut self, name: &str) -> &mut Vec<Value> {
        self.axes.entry(axis(name).expect("it is an axis").name).or_default()
    }

    /// Replaces the values along an axis.
    pub fn set(&mut self, name: &str, values: impl IntoIterator<Item: Into<Value>>) {
        *self.get_mut(name) = values.into_iter().map(Into::into).collect();
    }

    /// Whether an axis has any values.
    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// Whether any of its devices is not the CPU.
    pub fn has_gpu(&self) -> bool {
        self.get("device").iter().any(|own| !is_cpu(own.name()))
    }

    /// Whether its transfers are the backends themselves, and not those of liquids.
    pub(super) fn times_transfers(&self) -> bool {
        self.has("transfer") && !self.has("method")
    }

    /// What is measured of each case.
    pub fn kind(&self) -> Kind {
        self.measure.unwrap_or(match (self.times_transfers(), self.has("technique")) {
            (true, _) => Kind::Pass,
            (_, true) => Kind::Draw,
            _ => Kind::Run,
        })
    }

    /// Removes the limits on cells × iterations.
    pub fn lift_caps(&mut self) {
        (self.work, self.timing.work) = (None, None);
    }

    /// Shrinks it to a trial.
    pub fn shrink(&mut self) {
        for axis in AXES {
            self.get_mut(axis.name).iter_mut().for_each(|value| *value = (axis.shrink)(value));
        }
        if self.kind() != Kind::Still && (self.kind() != Kind::Curve || self.has("frames")) {
            self.set("frames", [self.get("frames").first().map_or(4, |own| own.whole().min(4))]);
        }
        self.get_mut("seed").truncate(2);
        (self.lead_in, self.work) = (self.lead_in.min(4), self.work.map(|work| work / 64));
        let timing = &mut self.timing;
        timing.trial = true;
        (timing.frames, timing.rounds, timing.seconds, timing.work) = (1, 1, 0.0, Some(50_000));
    }

    /// The product of the lengths of its axes, and of the systems that a curve is measured on.
    pub(super) fn most_cases(&self) -> f64 {
        let systems =
            if self.kind() == Kind::Curve && self.has("frames") { self.timing.frames } else { 1 };
        self.axes.values().map(|values| values.len().max(1) as f64).product::<f64>()
            * systems as f64
    }

    fn backends(&self) -> Result<Vec<String>, Error> {
        let name = |method: &Value, guess: &Value| {
            let (method, own) = split_backend(method.name());
            match own.unwrap_or(guess.name()) {
                "zero" => method.to_owned(),
                guess => format!("{method}+{guess}"),
            }
        };
        let guesses = if self.has("guess") { self.get("guess") } else { &["zero".into()] };
        let solvers = self
            .get("method")
            .iter()
            .flat_map(|method| guesses.iter().map(|guess| name(method, guess)));
        let names = |axis| Vec::from_iter(self.get(axis).iter().map(|own| own.name().to_owned()));
        let transfers = if self.times_transfers() { names("transfer") } else { Vec::new() };
        let mut given = [solvers.collect(), transfers, names("technique")].into_iter();
        match (given.find(|names| !names.is_empty()), given.all(|names| names.is_empty())) {
            (Some(names), true) => Ok(names),
            (names, _) => Err(Error::value(
                "the axis of backends",
                if names.is_none() { "missing" } else { "given twice" },
                "one of `method`, `transfer` and `technique`",
            )),
        }
    }

    /// For each scene, its case with the defaults along every other axis, and what that runs on.
    pub(super) fn scenes(&self, library: &SceneLibrary) -> Result<Vec<(Case, Scope)>, Error> {
        let (kind, solves) = (self.kind(), self.has("method"));
        let precision = Precision::usual(self.has_gpu() && kind != Kind::Draw);
        let mut base = Case { lead_in: self.lead_in, precision, ..Case::default() };
        base.tolerance =
            base.tolerance.filter(|_| solves && !self.has("cap") && kind != Kind::Pressure);
        if kind == Kind::Curve {
            base.tolerance = base.tolerance.map(|_| CURVE_TOLERANCE);
        }
        match kind {
            Kind::Pass => (base.scene, base.lead_in, base.frames) = ("cloud".to_owned(), 0, 1),
            Kind::Curve | Kind::Pressure => (base.protocol, base.frames) = (Protocol::Replay, 1),
            Kind::Draw => (base.screen, base.frames) = (Some([1080, 1920]), 1),
            _ => {}
        }
        let scene = |name: &Value| {
            let mut case = Case { scene: name.name().to_owned(), ..base.clone() };
            let source = (case.scene != "cloud").then(|| library.source(&case.scene));
            let subject = match source.transpose()? {
                None => Subject::Cloud,
                Some(SceneSource::Solid(scene)) => {
                    case.grid = scene.grid;
                    Subject::Solid
                }
                Some(SceneSource::Flow(name, options)) => {
                    let options = Scene::options(&name, &options)?;
                    case.grid = options.grid.clone().unwrap_or(case.grid);
                    match (options.is_liquid(), options.bubbles.is_empty()) {
                        (true, _) => Subject::Liquid,
                        (_, true) => Subject::Gas,
                        _ => Subject::TwoFluids,
                    }
                }
                Some(SceneSource::Trace(trace)) => {
                    let header = trace.header();
                    let is_own = |own: &Value| {
                        own.grid()
                            .shape(header.grid.len())
                            .is_ok_and(|own| own.extents() == header.grid)
                    };
                    Subject::Trace {
                        has_own_grid: self.get("grid").iter().all(is_own),
                        is_single: header.is_single(),
                        has_initial: trace.initial().is_some(),
                    }
                }
            };
            if self.timing.trial {
                case.grid = GridSize::Exact(case.shape()?).quartered().shape(2)?.extents().to_vec();
            }
            Ok((case, Scope { kind, solves, subject }))
        };
        let usual = [base.scene.as_str().into()];
        if self.has("scene") { self.get("scene") } else { &usual }.iter().map(scene).collect()
    }

    #[allow(clippy::unit_arg, reason = "`Ok(field = value)` keeps each setter on one line")]
    pub(super) fn cases(&self, library: &SceneLibrary) -> Result<Vec<Case>, Error> {
        // Axes with no column make up the backend and the seed. `scenes` handles the scene axis.
        let mut axes =
            Vec::from_iter(AXES.iter().filter(|own| own.label.is_some() && own.name != "scene"));
        axes.sort_by_key(|axis| !axis.varies_scene);
        let mut all = Vec::new();
        for (base, scope) in self.scenes(library)? {
            let mut cases = vec![base];
            for axis in axes.iter().filter(|axis| (axis.applies)(scope)) {
                cross(&mut cases, self.get(axis.name), axis.set)?;
            }
            cross(&mut cases, &self.backends()?, |case, name| Ok(case.backend.clone_from(name)))?;
            cross(&mut cases, self.get("seed"), |case, seed| Ok(case.seed = seed.whole() as u64))?;
            cases.iter_mut().for_each(|case| self.complete(case, scope, library));
            all.extend(cases);
        }
        Ok(if self.kind() == Kind::Curve {
            all.iter().flat_map(|case| self.systems(case)).collect()
        } else {
            all
        })
    }

    /// A curve is of one system, so a case of several frames becomes one for each frame that is timed.
    fn systems(&self, case: &Case) -> impl Iterator<Item = Case> {
        let count = self.timing.frames.min(case.frames).max(1);
        let frame = move |n: usize| n * case.frames.saturating_sub(1) / (count - 1).max(1);
        (0..count).map(move |n| Case {
            lead_in: case.lead_in + frame(n),
            frames: 1,
            ..case.clone()
        })
    }

    /// Fills in what depends on several axes.
    fn complete(&self, case: &mut Case, scope: Scope, library: &SceneLibrary) {
        if scope.subject == Subject::Cloud {
            case.particles = case.particles.or(Some(case.cells()));
        }
        // No seed varies a trace, so its seeds are repetitions.
        if let Some(header) = library.trace(&case.scene).map(|own| own.header()) {
            (case.grid, case.protocol) = (header.grid.clone(), Protocol::Replay);
            case.lead_in = case.lead_in.min(header.frames - 1);
            let left = header.frames - case.lead_in;
            case.frames = match scope.kind {
                Kind::Live => case.frames,
                _ if self.has("frames") || scope.is_one_system() => case.frames.min(left),
                _ => left,
            };
            if header.is_single() && !self.has("tolerance") {
                case.tolerance = case.tolerance.map(|_| case.precision.usual_tolerance());
            }
        }
        if case.is_absolute() && !self.has("tolerance") {
            case.tolerance = Some(0.0);
        }
        if let (Some(_), None, Some(work)) = (case.tolerance, case.cap, self.work) {
            case.cap = Some((work / case.cells()).max(64));
        }
    }
}
