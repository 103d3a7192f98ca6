//! `eddylab sweep`.

use clap::{ArgMatches, Args};
use eddylab_lab::harness::{Batch, Kind, Timing};
use eddylab_lab::record::{Case, Code, Precision, Protocol};
use eddylab_lab::scene::Props;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::registry::{split_backend, split_list};

use super::flags::{self, Destination, Staging, choice, count};
use super::{Context, measure};
use crate::failure::{Failure, Result};
use crate::report::{SWEEP, TRANSFER_SWEEP};

/// The cells × iterations after which a solve to a tolerance is stopped and marked.
const WORK: usize = 200_000_000;
const MAX_CASES: usize = 100_000;

/// Every flag that takes a list is an axis, and every combination is measured.
#[derive(Args)]
pub struct Sweep {
    /// The methods. One with a +guess of its own keeps that
    #[arg(long, aliases = ["method", "solver", "solvers"], value_name = "LIST", default_value = "jacobi,gauss-seidel,mgpcg")]
    methods: Vec<String>,
    /// The initial guesses
    #[arg(long, alias = "guess", value_name = "LIST", default_value = "zero,advected")]
    guesses: Vec<String>,
    /// The grids, such as 32,64x48,16x16x16
    #[arg(long, alias = "grid", value_name = "LIST", value_delimiter = ',', default_value = "64")]
    grids: Vec<Shape>,
    /// Iterations a frame. With --tol too, they are the most
    #[arg(long, aliases = ["cap", "max-iters"], value_name = "LIST", value_delimiter = ',', value_parser = count(1..=1_000_000_000))]
    caps: Vec<usize>,
    /// Relative residuals to solve to [default: 0.01, unless there are --caps]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = flags::tolerance)]
    tol: Vec<f64>,
    /// The scenes
    #[arg(
        long,
        alias = "scene",
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "smoke"
    )]
    scenes: Vec<String>,
    /// Whether each backend drives its own simulation, or solves the systems of an exact one
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "closed-loop",
        value_parser = choice(&[("closed-loop", Protocol::ClosedLoop), ("replay", Protocol::Replay)]))]
    protocol: Vec<Protocol>,
    /// Time these particle transfers, instead of pressure solvers
    #[arg(long, value_name = "LIST", conflicts_with_all = ["methods", "guesses", "caps", "tol", "scenes", "protocol", "implementation", "frames"])]
    transfers: Vec<String>,
    /// How many particles to time them on [default: as many as the grid has cells]
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "transfers", value_parser = flags::within(1.0..=2.5e8))]
    particles: Vec<f64>,
    /// The scalar types
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "f64", value_parser = flags::precision())]
    precision: Vec<Precision>,
    /// The code to time
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "tuned",
        value_parser = choice(&[("plain", Code::Plain), ("tuned", Code::Tuned)]))]
    implementation: Vec<Code>,
    /// The most threads that a solver may use
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "1", value_parser = count(1..=1024))]
    threads: Vec<usize>,
    /// Frames to measure, after one that is solved exactly
    #[arg(long, value_name = "N", default_value = "60", value_parser = count(1..=1_000_000))]
    frames: usize,
    /// Variations of each scene, over which intervals are taken
    #[arg(long, value_name = "N", default_value = "5", value_parser = count(1..=1000))]
    seeds: usize,
    /// Lift the caps on work: solve every frame to the end, and time whole frames
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    staging: Staging,
}

/// The values in order, each once.
fn distinct<V: PartialEq>(values: impl IntoIterator<Item = V>) -> Vec<V> {
    let mut kept = Vec::new();
    values.into_iter().for_each(|value| {
        if !kept.contains(&value) {
            kept.push(value)
        }
    });
    kept
}

/// Each case once for each value.
fn cross<V: PartialEq>(
    cases: &mut Vec<Case>,
    values: &[V],
    set: impl Fn(&mut Case, &V),
) -> Result<()> {
    let values = distinct(values);
    if cases.len() * values.len() > MAX_CASES {
        return Err(Failure::Input(format!(
            "the sweep is too large: the limit is {MAX_CASES} cases, seeds included"
        )));
    } else if !values.is_empty() {
        *cases = cases.iter().flat_map(|case| vec![case.clone(); values.len()]).collect();
        cases.iter_mut().zip(values.iter().cycle()).for_each(|(case, value)| set(case, value));
    }
    Ok(())
}

impl Sweep {
    pub(super) fn run(self, context: &Context, matches: &ArgMatches) -> Result<()> {
        if !self.transfers.is_empty() {
            flags::refuse::<Staging>(matches, "it does not apply to transfers")?;
            let plan =
                Batch::of(TRANSFER_SWEEP, Kind::Pass, &Timing::default(), self.transfer_cases()?);
            return measure::run(context, &plan, &Props::default(), (&self.destination, "sweep"));
        }
        let mut timing = Timing::default();
        timing.implementations = distinct(self.implementation.iter().copied());
        timing.work = timing.work.filter(|_| !self.full);
        let plan = Batch::of(SWEEP, Kind::Run, &timing, self.cases()?);
        let props =
            self.staging.props(self.grids.iter().map(Shape::dimensions).fold(2, usize::max))?;
        measure::run(context, &plan, &props, (&self.destination, "sweep"))
    }

    fn transfer_cases(&self) -> Result<Vec<Case>> {
        let (mut base, transfers) = (Case::default(), split_list(&self.transfers.join(",")));
        (base.scene, base.backend, base.tolerance, base.lead_in, base.frames) =
            ("cloud".to_owned(), String::new(), None, 0, 1);
        let mut cases = vec![base];
        cross(&mut cases, &self.grids, |case, grid| {
            (case.grid, case.particles) = (grid.extents().to_vec(), Some(grid.cells()))
        })?;
        cross(&mut cases, &self.particles, |case, &count| case.particles = Some(count as usize))?;
        cross(&mut cases, &self.precision, |case, &precision| case.precision = precision)?;
        cross(&mut cases, &self.threads, |case, &threads| case.threads = threads)?;
        cross(&mut cases, &transfers, |case, transfer| case.backend.clone_from(transfer))?;
        cross(&mut cases, &Vec::from_iter(0..self.seeds as u64), |case, &seed| case.seed = seed)?;
        Ok(cases)
    }

    fn backends(&self) -> Result<Vec<String>> {
        let [methods, guesses] =
            [&self.methods, &self.guesses].map(|lists| split_list(&lists.join(",")));
        if methods.is_empty() || guesses.is_empty() {
            return Err(Failure::Input(
                "--methods and --guesses each need at least one name".to_owned(),
            ));
        }
        let name = |method: &str, guess: &str| {
            let (method, own) = split_backend(method);
            match own.unwrap_or(guess) {
                "zero" => method.to_owned(),
                guess => format!("{method}+{guess}"),
            }
        };
        Ok(methods
            .iter()
            .flat_map(|method| guesses.iter().map(|guess| name(method, guess)))
            .collect())
    }

    fn cases(&self) -> Result<Vec<Case>> {
        let mut base = Case::default();
        (base.frames, base.tolerance) =
            (self.frames, base.tolerance.filter(|_| self.caps.is_empty()));
        let mut cases = vec![base];
        cross(&mut cases, &self.scenes, |case, scene| case.scene.clone_from(scene))?;
        cross(&mut cases, &self.grids, |case, grid| case.grid = grid.extents().to_vec())?;
        cross(&mut cases, &self.precision, |case, &precision| case.precision = precision)?;
        cross(&mut cases, &self.protocol, |case, &protocol| case.protocol = protocol)?;
        cross(&mut cases, &self.threads, |case, &threads| case.threads = threads)?;
        cross(&mut cases, &self.tol, |case, &tolerance| case.tolerance = Some(tolerance))?;
        cross(&mut cases, &self.caps, |case, &cap| case.cap = Some(cap))?;
        cross(&mut cases, &self.backends()?, |case, backend| case.backend.clone_from(backend))?;
        cross(&mut cases, &Vec::from_iter(0..self.seeds as u64), |case, &seed| case.seed = seed)?;
        if !self.full && self.caps.is_empty() {
            cases.iter_mut().for_each(|case| case.cap = Some((WORK / case.cells()).max(64)));
        }
        Ok(cases)
    }
}
