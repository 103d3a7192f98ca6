//! The outside solvers, and the settings that each is tried with.

use std::time::Duration;

use eddylab::outside;
use eddylab_solvers::poisson::{Backend, Poisson, StopRule};
use eddylab_solvers::{Cpu, Real, Registry};

use crate::Result;
use crate::race::{self, heading, problem, row};

/// A program with its arguments.
#[derive(Clone)]
pub struct Peer(Vec<String>);

const TIMEOUT: Duration = Duration::from_secs(600);
/// A setting that needs more iterations than this is not in the running.
const MOST_ITERATIONS: usize = 2000;

fn peer(command: &str) -> Peer {
    Peer(command.split(' ').map(str::to_owned).collect())
}

pub fn pyamg(method: &str) -> Peer {
    peer(&format!("target/peers/bin/python benches/peers/pyamg_peer.py {method}"))
}

pub fn scipy(method: &str) -> Peer {
    peer(&format!("target/peers/bin/python benches/peers/scipy_peer.py {method}"))
}

pub fn fftw() -> Peer {
    peer("target/peers/bin/fftw")
}

/// The multigrid libraries, each with its settings.
fn libraries() -> [Vec<Peer>; 4] {
    let each = |program: &str, settings: &[&str]| {
        Vec::from_iter(
            settings.iter().map(|own| peer(&format!("target/peers/bin/{program} {own}"))),
        )
    };
    [
        each("boomeramg", &["0.25 1 4", "0.5 1 4", "0.25 0 4", "0.5 0 4", "0.25 1 7"]),
        each(
            "amgcl",
            &[
                "smoothed-gauss-seidel-f64",
                "smoothed-spai0-f32",
                "smoothed-spai0-f64",
                "smoothed-ilu0-f64",
                "classical-spai0-f64",
            ],
        ),
        ["classical-light", "aggregation", "classical"].map(pyamg).into(),
        // PFMG's red-black smoothing needs non-Galerkin operators.
        each(
            "hypre",
            &["0 1 1 0", "0 1 1 1", "0 1 2 1", "1 2 1 0", "1 2 1 1", "1 2 2 1", "1 1 1 1"],
        ),
    ]
}

/// How far the libraries and their rivals solve.
pub fn tight() -> StopRule {
    StopRule::tolerance(1e-8).capped(MOST_ITERATIONS)
}

impl Peer {
    pub fn backend<T: Real>(&self) -> Result<Backend<T>> {
        let mut registry = Registry::standard();
        outside::add(&mut registry, "peer", &self.0, TIMEOUT)?;
        Ok(registry.backend("peer", &Cpu::new())?)
    }

    /// The same, run with some variables of the environment.
    pub fn with(&self, variables: &str) -> Self {
        Self([peer(&format!("env {variables}")).0, self.0.clone()].concat())
    }

    /// Its version and settings, in its own words.
    pub fn describe(&self) -> String {
        let program = outside::add(&mut Registry::standard(), "peer", &self.0, TIMEOUT);
        let greeting = program.map_err(|cause| cause.to_string()).and_then(|own| own.greeting());
        greeting.unwrap_or_else(|cause| format!("{}: {cause}", self.0[0]))
    }
}

/// The library that sets up and solves a problem soonest, in the setting that does best on a `smaller`
/// problem of the same kind.
pub fn best(smaller: &Poisson<f64>, problem: &Poisson<f64>) -> Result<Peer> {
    let mut finalists = Vec::new();
    for settings in libraries() {
        finalists.extend(fastest(settings, smaller)?);
    }
    Ok(fastest(finalists, problem)?.ok_or("no peer solves it")?)
}

fn fastest(settings: Vec<Peer>, problem: &Poisson<f64>) -> Result<Option<Peer>> {
    let (mut best, mut rule) = ((f64::INFINITY, None), tight());
    for peer in settings {
        let mut turn = race::from_scratch(peer.backend()?, problem, rule);
        let Ok(mut lap) = turn() else { continue };
        // A short turn is noisy, and the first one pays for a cold start.
        for _ in 0..((0.3 / lap.total()) as usize).min(3) {
            lap = turn().into_iter().fold(lap, |a, b| if b.total() < a.total() { b } else { a });
        }
        if lap.total() < best.0 {
            // No setting's iterations are five times as cheap as another's.
            (best, rule) = ((lap.total(), Some(peer)), rule.capped(5 * lap.iterations));
        }
    }
    Ok(best.1)
}

/// Fails unless every peer solves small problems in 2D and 3D, by the harness's own residual.
pub fn check() -> Result {
    heading("Peers", &["Peer", "Iterations in 2D, 3D"]);
    let general = [libraries().concat(), vec![scipy("cg"), pyamg("gauss-seidel")]].concat();
    let general = general.into_iter().map(|peer| (peer, "bodies"));
    for (peer, geometry) in general.chain([(fftw(), "box"), (scipy("dct"), "box")]) {
        let (mut backend, mut counts) = (peer.backend::<f64>()?, Vec::new());
        for grid in ["24x17", "12x9x7"] {
            let rule = StopRule::tolerance(race::TOLERANCE).capped(10 * MOST_ITERATIONS);
            let lap = race::solve(&mut backend, &mut problem(geometry, grid)?, rule);
            counts.push(
                lap.map_err(|cause| format!("{} at {grid}: {cause}", peer.describe()))?
                    .iterations
                    .to_string(),
            );
        }
        row(&[&peer.describe(), &counts.join(", ")]);
    }
    Ok(())
}
