//! One crossing of axes.

use eddylab_solvers::Error;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::registry::split_backend;

use crate::harness::Technique;
use crate::plan::{Kind, Scenery, Setting, Timing};
use crate::record::{Case, Precision, Protocol};
use crate::scene::Props;

/// Every combination of some axes, with how each is measured. An empty axis takes its default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Block {
    /// What to measure. By default it follows from which backends there are.
    pub measure: Option<Kind>,
    /// One with a `+guess` of its own keeps that.
    pub methods: Vec<String>,
    /// Initial guesses.
    pub guesses: Vec<String>,
    /// Particle transfers, in place of methods.
    pub transfers: Vec<String>,
    /// Ways to draw, in place of methods.
    pub techniques: Vec<Technique>,
    /// Names that the [`Scenery`] knows.
    pub scenes: Vec<String>,
    /// A trace has its own.
    pub grids: Vec<Shape>,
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
        self.measure.unwrap_or(match (self.transfers.is_empty(), self.techniques.is_empty()) {
            (false, _) => Kind::Pass,
            (_, false) => Kind::Draw,
            _ => Kind::Run,
        })
    }

    /// Lifts the caps on work.
    pub fn lift_caps(&mut self) {
        (self.work, self.timing.work) = (None, None);
    }

    /// Shrinks it to a trial.
    pub fn shrink(&mut self) {
        if self.grids.is_empty() {
            self.grids.extend(Shape::new(&Case::default().grid));
        }
        let quarter =
            |grid: &Shape| Vec::from_iter(grid.extents().iter().map(|&n| (n / 4).max(n.min(4))));
        self.grids = self.grids.iter().flat_map(|grid| Shape::new(&quarter(grid))).collect();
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
            self.methods.len().max(self.transfers.len()).max(self.techniques.len()),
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
            [solvers.collect(), self.transfers.clone(), techniques.collect()].into_iter();
        match (given.find(|names| !names.is_empty()), given.all(|names| names.is_empty())) {
            (Some(names), true) => Ok(names),
            (names, _) => Err(Error::value(
                "the axis of backends",
                if names.is_none() { "missing" } else { "given twice" },
                "one of `method`, `transfer` and `technique`",
            )),
        }
    }

    pub(super) fn cases(&self, scenery: &Scenery) -> Result<Vec<Case>, Error> {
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
        for case in &mut cases {
            match scenery.setting(&case.scene) {
                Ok(Setting::Solid(scene)) => case.grid = scene.grid,
                Ok(Setting::Smoke(_, Props { grid: Some(grid), .. })) => case.grid = grid,
                _ => {}
            }
        }
        cross(&mut cases, &self.grids, |case, grid| case.grid = grid.extents().to_vec());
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
            if let Some(Setting::Trace(trace)) = scenery.named.get(&case.scene) {
                if self.protocols == [Protocol::ClosedLoop] {
                    let what = format!("the protocol of the trace `{}`", case.scene);
                    return Err(Error::value(
                        what,
                        "closed-loop",
                        "replay: its flow cannot answer a solver",
                    ));
                }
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
