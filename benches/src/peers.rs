//! The outside solvers, and the settings that each is tried with.

use std::time::Duration;

use eddylab::outside;
use eddylab_solvers::poisson::{Backend, Poisson, StopRule};
use eddylab_solvers::{Cpu, Real, Registry};

use crate::Result;
use crate::race::{self, TOLERANCE, heading, problem, row};

/// A program with its arguments.
#[derive(Clone)]
pub struct Peer(Vec<String>);

const TIMEOUT: Duration = Duration::from_secs(600);
/// A setting that needs more iterations than this is not in the running.
pub const MOST_ITERATIONS: usize = 2000;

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

/// Red-black smoothing needs non-Galerkin operators.
pub fn hypre_settings() -> Vec<Peer> {
    let settings = ["0 1 1 0", "0 1 1 1", "0 1 2 1", "1 2 1 0", "1 2 1 1", "1 2 2 1", "1 1 1 1"];
    settings.map(|settings| peer(&format!("target/peers/bin/hypre {settings}"))).into()
}

pub fn pyamg_settings() -> Vec<Peer> {
    ["classical-light", "aggregation", "classical"].map(pyamg).into()
}

impl Peer {
    pub fn backend<T: Real>(&self) -> Result<Backend<T>> {
        let mut registry = Registry::standard();
        outside::add(&mut registry, "peer", &self.0, TIMEOUT)?;
        Ok(registry.backend("peer", &Cpu::new())?)
    }

    /// Its version and settings, in its own words.
    pub fn describe(&self) -> String {
        let program = outside::add(&mut Registry::standard(), "peer", &self.0, TIMEOUT);
        let greeting = program.map_err(|cause| cause.to_string()).and_then(|own| own.greeting());
        greeting.unwrap_or_else(|cause| format!("{}: {cause}", self.0[0]))
    }
}

/// The setting that sets up and solves a problem soonest, or the first if none does.
pub fn fastest(settings: Vec<Peer>, problem: &Poisson<f64>) -> Result<Peer> {
    let (mut best, mut most) = ((f64::INFINITY, settings[0].clone()), MOST_ITERATIONS);
    for peer in settings {
        let mut turn = race::from_scratch(peer.backend()?, problem, most);
        let Ok(mut lap) = turn() else { continue };
        // A short turn is noisy, and the first one pays for a cold start.
        for _ in 0..((1.0 / lap.total()) as usize).min(3) {
            lap = turn().into_iter().fold(lap, |a, b| if b.total() < a.total() { b } else { a });
        }
        if lap.total() < best.0 {
            // No setting's iterations are five times as cheap as another's.
            (best, most) = ((lap.total(), peer), 5 * lap.iterations);
        }
    }
    Ok(best.1)
}

/// Fails unless every peer solves small problems in 2D and 3D, by the harness's own residual.
pub fn check() -> Result {
    heading("Peers", &["Peer", "Iterations in 2D, 3D"]);
    let general =
        [hypre_settings(), pyamg_settings(), vec![scipy("cg"), pyamg("gauss-seidel")]].concat();
    let general = general.into_iter().map(|peer| (peer, "bodies"));
    for (peer, geometry) in general.chain([(fftw(), "box"), (scipy("dct"), "box")]) {
        let (mut backend, mut counts) = (peer.backend::<f64>()?, Vec::new());
        for grid in ["24x17", "12x9x7"] {
            let rule = StopRule::tolerance(TOLERANCE).capped(10 * MOST_ITERATIONS);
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
