//! The reproduction of Kim, Song and Ko, "Interactive Fluid Simulation Method for Mobile Device":
//! the rules (`verdict`), and each claim as a function of the records (`claims`, `rendering`). Its
//! experiments are among the [built-in](crate::experiment::BUILT_IN) files.

mod claims;
mod rendering;
mod verdict;

pub use claims::{CLAIMS, Claim, judge, summary};
pub use verdict::{RULES, Verdict};

/// The paper's method.
pub const METHOD: &str = "gauss-seidel+advected";
/// Its form on a GPU.
pub const GPU_METHOD: &str = "red-black+advected";
/// Jacobi as it is often used, to damp the checkerboard mode.
pub const DAMPED_JACOBI: &str = "jacobi:omega=2/3";
/// The relative residuals at which each claim is judged.
pub const TOLERANCES: [f64; 4] = [1e-1, 1e-2, 1e-3, 1e-4];
/// The tolerance that the summary shows.
pub const HEADLINE: f64 = 1e-2;
/// "Stopped early" means after the time of this many Gauss-Seidel sweeps.
pub const EARLY_SWEEPS: usize = 16;

/// The names of the paper's experiments.
pub mod experiment {
    pub const CLAIMS: &str = "claims";
    pub const EARLY: &str = "stopped-early";
    pub const PROTOCOLS: &str = "protocols";
    pub const CAPS: &str = "caps";
    pub const GRIDS: &str = "grids";
    pub const FRAMES: &str = "frames";
    pub const CURVES: &str = "curves";
    pub const INSTEAD: &str = "instead";
    pub const GPU: &str = "gpu";
    pub const PICTURES: &str = "pictures";
    pub const RENDERING: &str = "rendering";
}
