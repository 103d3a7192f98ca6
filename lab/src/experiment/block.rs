//! One crossing of axes.

use std::collections::BTreeMap;

use eddylab_solvers::Error;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::registry::split_backend;

use crate::plan::{Kind, Timing};
use crate::record::Technique;
use crate::record::{Case, Precision, Protocol};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::{GridSize, Scene};

/// Every combination of some axes, with how each is measured. An empty axis takes its default.
#[derive(Debug, Clone)]
pub struct Block {
    /// What to measure. By default it follows from which backends there are.
    pub measure: Option<Kind>,
    /// One with a `+guess` of its own keeps that.
    pub methods: Vec<String>,
    /// Initial guesses.
    pub guesses: Vec<String>,
    /// Particle transfers: those of liquids, or with no methods, the backends themselves.
    pub transfers: Vec<String>,
    /// Schemes that carry smoke and fire.
    pub advections: Vec<String>,
    /// Δt in seconds, for flows. Their touches keep their times.
    pub time_steps: Vec<f64>,
    /// Ways to draw, in place of methods.
    pub techniques: Vec<Technique>,
    /// Names that the [`SceneLibrary`] knows.
    pub scenes: Vec<String>,
    /// A trace has its own.
    pub grids: Vec<GridSize>,
    /// Iterations a frame, or the most under a tolerance.
    pub caps: Vec<usize>,
    /// Relative residuals. The default is 0.01, unless there are caps.
    pub tolerances: Vec<f64>,
    /// Scalar types.
    pub precisions: Vec<Precision>,
    /// The most that a kernel may use.
    pub threads: Vec<usize>,
    /// Variations of each scene.
    pub seeds: Vec<u64>,
    /// The sizes of a cloud. The default is as many as the grid has cells.
    pub particles: Vec<usize>,
    /// The pixels that a render pass fills.
    pub screens: Vec<[usize; 2]>,
    /// Who drives the simulation.
    pub protocols: Vec<Protocol>,
    /// Frames to measure. The default is 60, or all of a trace.
    pub frames: Vec<usize>,
    /// Frames before those.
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
            methods: Vec::new(),
            guesses: Vec::new(),
            transfers: Vec::new(),
            advections: Vec::new(),
            time_steps: Vec::new(),
            techniques: Vec::new(),
            scenes: Vec::new(),
            grids: Vec::new(),
            caps: Vec::new(),
            tolerances: Vec::new(),
            precisions: Vec::new(),
            threads: Vec::new(),
            seeds: (0..5).collect(),
            particles: Vec::new(),
            screens: Vec::new(),
            protocols: Vec::new(),
            frames: Vec::new(),
            lead_in: 1,
            work: Some(200_000_000),
            timing: Timing { seconds: 0.5, checkpoint: 2.0, ..Timing::default() },
        }
    }
}

/// Each case once for each value, if there are any.
fn cross<V>(cases: &mut Vec<Case>, values: &[V], set: impl Fn(&mut Case, &V)) {
    if !values.is_empty() {
        *cases = cases.iter().flat_map(|case| vec![case.clone(); values.len()]).collect();
        cases.iter_mut().zip(values.iter().cycle()).for_each(|(case, value)| set(case, value));
    }
}

impl Block {
    /// What is measured of each case.
    pub fn kind(&self) -> Kind {
        self.measure.unwrap_or(
            match (self.timed_transfers().is_empty(), self.techniques.is_empty()) {
                (false, _) => Kind::Pass,
                (_, false) => Kind::Draw,
                _ => Kind::Run,
            },
        )
    }

    /// Those that are backends.
    fn timed_transfers(&self) -> &[String] {
        if self.methods.is_empty() { &self.transfers } else { &[] }
    }

    /// Lifts the caps on work.
    pub fn lift_caps(&mut self) {
        (self.work, self.timing.work) = (None, None);
    }

    /// Shrinks it to a trial.
    pub fn shrink(&mut self) {
        self.grids.iter_mut().for_each(|grid| *grid = grid.quartered());
        self.timing.trial = true;
        self.screens.iter_mut().flatten().for_each(|pixels| *pixels = pixels.div_ceil(8));
        self.particles.iter_mut().for_each(|count| *count = count.div_ceil(64));
        if self.kind() != Kind::Still {
            self.frames = vec![self.frames.first().map_or(4, |&frames| frames.min(4))];
        }
        self.seeds.truncate(2);
        (self.lead_in, self.work) = (self.lead_in.min(4), self.work.map(|work| work / 64));
        let timing = &mut self.timing;
        (timing.frames, timing.rounds, timing.seconds, timing.work) = (1, 1, 0.0, Some(50_000));
    }

    /// The product of the lengths of its axes.
    pub(super) fn most_cases(&self) -> f64 {
        let lengths = [
            self.methods.len().max(self.techniques.len()),
            self.transfers.len(),
            self.advections.len(),
            self.time_steps.len(),
            self.guesses.len(),
            self.scenes.len(),
            self.grids.len(),
            self.caps.len(),
            self.tolerances.len(),
            self.precisions.len(),
            self.threads.len(),
            self.seeds.len(),
            self.particles.len(),
            self.screens.len(),
            self.protocols.len(),
            self.frames.len(),
        ];
        lengths.into_iter().map(|length| length.max(1) as f64).product()
    }

    fn backends(&self) -> Result<Vec<String>, Error> {
        let name = |method: &str, guess: &str| {
            let (method, own) = split_backend(method);
            match own.unwrap_or(guess) {
                "zero" => method.to_owned(),
                guess => format!("{method}+{guess}"),
            }
        };
        let guesses =
            if self.guesses.is_empty() { &["zero".to_owned()] } else { &self.guesses[..] };
        let solvers =
            self.methods.iter().flat_map(|method| guesses.iter().map(|guess| name(method, guess)));
        let techniques = self.techniques.iter().map(|own| own.name().to_owned());
        let mut given =
            [solvers.collect(), self.timed_transfers().to_vec(), techniques.collect()].into_iter();
        match (given.find(|names| !names.is_empty()), given.all(|names| names.is_empty())) {
            (Some(names), true) => Ok(names),
            (names, _) => Err(Error::value(
                "the axis of backends",
                if names.is_none() { "missing" } else { "given twice" },
                "one of `method`, `transfer` and `technique`",
            )),
        }
    }

    /// Crosses the axes that only some flows have.
    fn cross_flows(&self, cases: &mut Vec<Case>, flows: &BTreeMap<String, bool>) {
        let transfers = if self.methods.is_empty() { &[] } else { &self.transfers[..] };
        let is_liquid = |case: &Case| flows.get(&case.scene).copied();
        cross(cases, &self.advections, |case, name| {
            case.advection = (is_liquid(case) == Some(false)).then(|| name.clone())
        });
        cross(cases, transfers, |case, name| {
            case.transfer = (is_liquid(case) == Some(true)).then(|| name.clone())
        });
        cross(cases, &self.time_steps, |case, &seconds| {
            case.time_step = is_liquid(case).map(|_| seconds)
        });
    }

    pub(super) fn cases(&self, library: &SceneLibrary) -> Result<Vec<Case>, Error> {
        let (kind, mut base) = (self.kind(), Case { lead_in: self.lead_in, ..Case::default() });
        let solves = !self.methods.is_empty();
        base.tolerance =
            base.tolerance.filter(|_| solves && self.caps.is_empty() && kind != Kind::Pressure);
        match kind {
            Kind::Pass => (base.scene, base.lead_in, base.frames) = ("cloud".to_owned(), 0, 1),
            Kind::Curve | Kind::Pressure => (base.protocol, base.frames) = (Protocol::Replay, 1),
            Kind::Draw => (base.screen, base.frames) = (Some([1080, 1920]), 1),
            _ => {}
        }
        let mut cases = vec![base];
        cross(&mut cases, &self.scenes, |case, scene| case.scene.clone_from(scene));
        // Each scene of a flow, and whether that is a liquid.
        let mut flows = BTreeMap::new();
        for case in &mut cases {
            match library.source(&case.scene) {
                Ok(SceneSource::Solid(scene)) => case.grid = scene.grid,
                Ok(SceneSource::Flow(base, options)) => {
                    let options = Scene::options(&base, &options)?;
                    flows.insert(case.scene.clone(), options.is_liquid());
                    case.grid = options.grid.unwrap_or(Case::default().grid);
                }
                _ => {}
            }
        }
        self.cross_flows(&mut cases, &flows);
        let mut on_grids = Vec::new();
        for case in cases {
            let own = GridSize::Exact(Shape::new(&case.grid)?);
            let own = [if self.timing.trial { own.quartered() } else { own }];
            for grid in if self.grids.is_empty() { &own[..] } else { &self.grids } {
                let grid = grid.shape(case.grid.len())?.extents().to_vec();
                on_grids.push(Case { grid, ..case.clone() });
            }
        }
        let mut cases = on_grids;
        cases
            .iter_mut()
            .filter(|case| case.scene == "cloud")
            .for_each(|case| case.particles = Some(case.cells()));
        cross(&mut cases, &self.particles, |case, &count| {
            case.particles = case.particles.and(Some(count))
        });
        cross(&mut cases, &self.screens, |case, &screen| {
            case.screen = case.screen.and(Some(screen))
        });
        cross(&mut cases, &self.frames, |case, &frames| case.frames = frames);
        cross(&mut cases, &self.precisions, |case, &precision| case.precision = precision);
        cross(&mut cases, &self.protocols, |case, &protocol| case.protocol = protocol);
        cross(&mut cases, &self.threads, |case, &threads| case.threads = threads);
        cross(&mut cases, &self.tolerances, |case, &tolerance| case.tolerance = Some(tolerance));
        cross(&mut cases, &self.caps, |case, &cap| case.cap = Some(cap));
        cross(&mut cases, &self.backends()?, |case, backend| case.backend.clone_from(backend));
        cross(&mut cases, &self.seeds, |case, &seed| case.seed = seed);
        for case in &mut cases {
            // No seed varies a trace, so its seeds are repetitions.
            if let Some(SceneSource::Trace(trace)) = library.named.get(&case.scene) {
                (case.grid, case.protocol) = (trace.shape().extents().to_vec(), Protocol::Replay);
                case.lead_in = case.lead_in.min(trace.frames() - 1);
                let left = trace.frames() - case.lead_in;
                case.frames = if self.frames.is_empty() { left } else { case.frames.min(left) };
            }
            if let (Some(_), None, Some(work)) = (case.tolerance, case.cap, self.work) {
                case.cap = Some((work / case.cells()).max(64));
            }
        }
        Ok(cases)
    }
}
