//! The experiments of the reproduction.

use eddylab_solvers::{Error, Registry};

use super::{DAMPED_JACOBI, EARLY_SWEEPS, HEADLINE, METHOD, TOLERANCES, experiment};
use crate::harness::{Batch, Kind, Timing};
use crate::record::{Case, Code, Precision, Protocol};
use crate::scene::Picture;

/// How much work the reproduction does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// A few frames of small grids: enough to see that everything runs, and no more.
    Trial,
    /// A minute or two.
    Standard,
    /// Longer runs, more seeds, and no caps on the work.
    Full,
}

struct Planner {
    effort: Effort,
    base: Case,
    seeds: u64,
    timing: Timing,
    batches: Vec<Batch>,
}

/// The experiments, on the user's picture if there is one. Every method in the registry appears
/// in the curves.
pub fn plan(
    effort: Effort,
    registry: &Registry,
    picture: Option<&Picture>,
) -> Result<Vec<Batch>, Error> {
    let (frames, seeds, timed_frames, rounds, work) = match effort {
        Effort::Trial => (4, 2, 1, 1, Some(50_000)),
        Effort::Standard => (60, 5, 4, 5, Some(250_000)),
        Effort::Full => (150, 8, 10, 5, None),
    };
    let grid = vec![if effort == Effort::Trial { 16 } else { 64 }; 2];
    let mut planner = Planner {
        effort,
        base: Case { frames, grid, tolerance: Some(HEADLINE), ..Case::default() },
        seeds,
        timing: Timing { frames: timed_frames, rounds, work, ..Timing::default() },
        batches: Vec::new(),
    };
    planner.pictures(picture)?;
    planner.claims();
    planner.stopped_early();
    planner.protocols();
    planner.caps();
    planner.grids();
    planner.frames();
    planner.curves(registry);
    planner.instead();
    Ok(planner.batches)
}

fn each_backend<'a>(backends: &'a [&str], base: Case) -> impl Iterator<Item = Case> + use<'a> {
    backends.iter().map(move |&backend| Case { backend: backend.to_owned(), ..base.clone() })
}

impl Planner {
    fn add(&mut self, name: &str, kind: Kind, codes: &[Code], cases: Vec<Case>) {
        let timing = Timing { implementations: codes.to_vec(), ..self.timing.clone() };
        self.batches.extend(Batch::of(name, kind, &timing, cases));
    }

    /// A grid of a standard `side`, which a trial shrinks.
    fn side(&self, side: usize) -> usize {
        if self.effort == Effort::Trial { side / 4 } else { side }
    }

    /// Caps each solve of a case at `work` cells × iterations, unless the effort is full.
    fn capped(&self, case: Case, work: usize) -> Case {
        let work = if self.effort == Effort::Trial { work / 64 } else { work };
        Case { cap: (self.effort != Effort::Full).then(|| work / case.cells()), ..case }
    }

    fn each_seed(&self, cases: impl Iterator<Item = Case>) -> Vec<Case> {
        let seeds = |case: Case| (0..self.seeds).map(move |seed| Case { seed, ..case.clone() });
        cases.flat_map(seeds).collect()
    }

    /// The counterparts of the paper's three pictures, converged and on finer grids.
    fn pictures(&mut self, picture: Option<&Picture>) -> Result<(), Error> {
        let square = |side| vec![self.side(side); 2];
        let framed = picture.map(|picture| picture.grid(self.side(160))).transpose()?;
        let framed = framed.map_or(square(160), |shape| shape.extents().to_vec());
        let scenes = [
            ("vortices", square(256), &[120][..]),
            ("dissolve", framed, &[0, 20, 40, 60, 90, 150]),
            ("touch", square(128), &[10, 35, 60, 90]),
        ];
        let (backend, precision) = ("auto+previous".to_owned(), Precision::F32);
        let base = Case { backend, precision, tolerance: None, cap: Some(8), ..self.base.clone() };
        let mut cases = Vec::new();
        for (scene, grid, moments) in scenes {
            let base = Case { scene: scene.to_owned(), grid, lead_in: 0, ..base.clone() };
            cases.extend(moments.iter().map(|&frames| Case { frames, ..base.clone() }));
        }
        self.add(experiment::PICTURES, Kind::Still, &[], cases);
        Ok(())
    }

    /// The runs that decide the verdicts.
    fn claims(&mut self) {
        let backends = [
            DAMPED_JACOBI,
            "jacobi",
            "jacobi+previous",
            "gauss-seidel",
            "gauss-seidel+previous",
            METHOD,
            "pcg",
            "pcg+advected",
        ];
        let at = |tolerance| {
            let base = Case { tolerance: Some(tolerance), ..self.base.clone() };
            each_backend(&backends, self.capped(base, 200_000_000))
        };
        let cases = self.each_seed(TOLERANCES.into_iter().rev().flat_map(at));
        self.add(experiment::CLAIMS, Kind::Run, &[Code::Plain, Code::Tuned], cases);
    }

    /// One system, a second into the scene.
    fn one_system(&self) -> Case {
        let (lead_in, protocol) = (self.base.frames.min(30), Protocol::Replay);
        Case { lead_in, frames: 1, protocol, tolerance: None, ..self.base.clone() }
    }

    /// The first iterations from zero, for the roughness of the error, and their pressures.
    fn stopped_early(&mut self) {
        let backends = ["jacobi", "gauss-seidel", "pcg"];
        let base = Case { cap: Some(8 * EARLY_SWEEPS), tolerance: Some(1e-9), ..self.one_system() };
        let cases = self.each_seed(each_backend(&backends, base));
        self.add(experiment::EARLY, Kind::Curve, &[Code::Plain, Code::Tuned], cases);
        let truncated = |cap| each_backend(&backends, Case { cap: Some(cap), ..self.one_system() });
        let exact = each_backend(&["auto"], self.one_system());
        let cases = [2, EARLY_SWEEPS].into_iter().flat_map(truncated).chain(exact).collect();
        self.add(experiment::EARLY, Kind::Pressure, &[], cases);
    }

    /// Every guess under both protocols.
    fn protocols(&mut self) {
        let backends = [
            "gauss-seidel",
            "gauss-seidel+previous",
            METHOD,
            "gauss-seidel+extrapolated",
            "gauss-seidel+projected",
        ];
        let under = |protocol| {
            each_backend(
                &backends,
                self.capped(Case { protocol, ..self.base.clone() }, 200_000_000),
            )
        };
        let protocols = [Protocol::Replay, Protocol::ClosedLoop];
        let cases = self.each_seed(protocols.into_iter().flat_map(under));
        self.add(experiment::PROTOCOLS, Kind::Run, &[], cases);
    }

    /// A fixed number of iterations a frame, for five seconds so that slow blow-ups show.
    fn caps(&mut self) {
        let backends = [
            "jacobi",
            "jacobi+previous",
            "gauss-seidel",
            "gauss-seidel+previous",
            METHOD,
            "gauss-seidel+extrapolated",
            "pcg",
        ];
        let frames = if self.effort == Effort::Trial { self.base.frames } else { 150 };
        let base = Case { frames, tolerance: None, ..self.base.clone() };
        let at =
            |power: u32| each_backend(&backends, Case { cap: Some(1 << power), ..base.clone() });
        self.add(experiment::CAPS, Kind::Run, &[], (0..=8).flat_map(at).collect());
    }

    /// A few frames on ever finer grids.
    fn grids(&mut self) {
        let backends = ["jacobi", "gauss-seidel", METHOD, "sor", "cg", "pcg", "mgpcg", "spectral"];
        let (lead_in, frames) = (self.base.frames.min(10), self.base.frames.div_ceil(15));
        let at = |side| {
            let base =
                Case { grid: vec![self.side(side); 2], lead_in, frames, ..self.base.clone() };
            each_backend(&backends, self.capped(base, 200_000_000))
        };
        let cases = [32, 64, 128, 256, 512].into_iter().flat_map(at).collect::<Vec<_>>();
        let timing = Timing { frames: self.timing.frames.div_ceil(2), ..self.timing.clone() };
        self.batches.extend(Batch::of(experiment::GRIDS, Kind::Run, &timing, cases));
    }

    /// One seed, with every frame timed in full.
    fn frames(&mut self) {
        let backends = ["jacobi", "gauss-seidel", METHOD, "pcg", "pcg+advected"];
        let cases = each_backend(&backends, self.capped(self.base.clone(), 200_000_000));
        let timing = Timing { frames: self.base.frames, work: None, ..self.timing.clone() };
        self.batches.extend(Batch::of(experiment::FRAMES, Kind::Run, &timing, cases));
    }

    /// Every method on one system, in the empty box and among obstacles.
    fn curves(&mut self, registry: &Registry) {
        let methods = registry.methods().map(|entry| entry.name).filter(|&name| name != "auto");
        let backends: Vec<&str> = methods.chain([METHOD]).collect();
        let on = |(scene, side): (&str, usize)| {
            let (scene, grid) = (scene.to_owned(), vec![self.side(side); 2]);
            let base = Case { scene, grid, tolerance: Some(1e-8), ..self.one_system() };
            each_backend(&backends, self.capped(base, 67_108_864))
        };
        let cases = [("smoke", 64), ("obstacles", 128)].into_iter().flat_map(on).collect();
        self.add(experiment::CURVES, Kind::Curve, &[Code::Tuned], cases);
    }

    /// The paper's shortcut beside converged solves, in f32 as on a phone.
    fn instead(&mut self) {
        let mut cases = Vec::new();
        for (scene, rivals) in [
            ("smoke", &["spectral", "mgpcg+previous", "pcg+previous", "sor+previous"]),
            ("obstacles", &["cholesky", "mgpcg+previous", "pcg+previous", "sor+previous"]),
        ] {
            let (scene, precision) = (scene.to_owned(), Precision::F32);
            let base = Case { scene, precision, tolerance: None, ..self.base.clone() };
            cases.push(Case { cap: Some(20), ..base.clone() });
            let converged = Case { tolerance: Some(1e-4), ..base };
            cases.extend(each_backend(rivals, self.capped(converged, 20_000_000)));
        }
        let cases = self.each_seed(cases.into_iter());
        self.add(experiment::INSTEAD, Kind::Run, &[Code::Plain, Code::Tuned], cases);
    }
}
