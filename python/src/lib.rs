//! The compiled half of the Python package. It takes flat, contiguous arrays of the right type: the
//! Python half in `eddylab/` makes them so, and holds the documentation.

mod carrier;
mod commands;
mod fault;
mod plugins;
mod replay;
mod running;
mod simulation;
mod solver;
mod system;
mod transfers;

use std::sync::LazyLock;

use eddylab_solvers::Registry;

/// The package's one registry. A sweep adds the user's methods and guesses to a copy.
static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);

/// The compiled half of eddylab.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::commands::{main, read_system, records, sweep};
    #[pymodule_export]
    use super::replay::Replay;
    #[pymodule_export]
    use super::simulation::Simulation;
    #[pymodule_export]
    use super::solver::Solver;
    #[pymodule_export]
    use super::system::System;
    #[pymodule_export]
    use super::transfers::{rasterise, round_trip};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
