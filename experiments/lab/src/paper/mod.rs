//! The reproduction of Kim, Song and Ko, "Interactive Fluid Simulation Method for Mobile Device":
//! the experiments (`plan`), the rules (`verdict`), and each claim as a function of the records
//! (`claims`).

mod claims;
mod plan;
mod verdict;

pub use claims::{CLAIMS, Claim, judge, summary};
pub use plan::{Effort, plan};
pub use verdict::{RULES, Verdict};

/// The paper's method.
pub const METHOD: &str = "gauss-seidel+advected";
/// The relative residuals at which each claim is judged.
pub const TOLERANCES: [f64; 4] = [1e-1, 1e-2, 1e-3, 1e-4];
/// The one that the summary shows.
pub const HEADLINE: f64 = 1e-2;
/// "Stopped early" means after the time of this many Gauss-Seidel sweeps.
pub const EARLY_SWEEPS: usize = 16;

/// The names under which the plan files its records.
#[allow(missing_docs, reason = "`plan` describes each where it makes it")]
pub mod experiment {
    pub const CLAIMS: &str = "claims";
    pub const EARLY: &str = "stopped-early";
    pub const PROTOCOLS: &str = "protocols";
    pub const CAPS: &str = "caps";
    pub const GRIDS: &str = "grids";
    pub const FRAMES: &str = "frames";
    pub const CURVES: &str = "curves";
    pub const INSTEAD: &str = "instead";
    pub const PICTURES: &str = "pictures";
}

const DAMPED_JACOBI: &str = "jacobi:omega=2/3";
