//! The built-in methods and guesses as data, for an executor that has kernels of its own.
//!
//! The options, the defaults and the levels of multigrid come from the same code as on the CPU, so
//! a name means the same iteration on every device.

pub use super::chebyshev::Weights;
pub use super::correction::Correction;
pub use super::guess::DEEPEST;
pub use super::hierarchy::{CoarseLevel, CoarseLink, CoarseRow, CycleStep, SparseCycle};
pub use super::pcg::Step;
pub use super::trend::Trend;

/// A method that has been set up for one grid.
pub enum GpuMethod {
    Jacobi {
        omega: f64,
        /// The diagonal of a cell with no wall, if that is used in place of the true one.
        uniform_diagonal: Option<f64>,
    },
    Chebyshev(Weights),
    RedBlack {
        omega: f64,
    },
    Krylov {
        step: Step,
        preconditioner: Option<SparseCycle>,
    },
    /// Another method, by its name.
    Delegated(&'static str, Box<GpuMethod>),
}

/// A method on a GPU, or else the name of the most similar one that has a GPU form.
pub type GpuForm = Result<GpuMethod, &'static str>;

/// The vector c₀ p₀ + Σ cₖ (pₖ − p₀) over k ≥ 1, where p₀ is the newest pressure. Differences keep
/// the digits in which the pressures differ.
pub type Combination = [f64; DEEPEST];

/// A guess. Each list has an entry for one remembered pressure, for two, and so on.
#[derive(Clone)]
pub enum GpuGuess {
    Zero,
    Advected,
    Fixed(Vec<Combination>),
    /// The vector in the span of a basis that is nearest to the answer in the energy norm.
    Projected(Vec<Vec<Combination>>),
}

impl GpuGuess {
    /// How many pressures it keeps.
    pub fn depth(&self) -> usize {
        match self {
            Self::Zero => 0,
            Self::Advected => 1,
            Self::Fixed(each) => each.len(),
            Self::Projected(each) => each.len(),
        }
    }
}

/// A combination whose later coefficients are zero.
pub(super) fn combination(first: &[f64]) -> Combination {
    std::array::from_fn(|age| first.get(age).copied().unwrap_or(0.0))
}
