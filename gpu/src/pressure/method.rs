//! What every method does, and the scalars that they share.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::{Error, Pace};

use super::OPERATOR;
use crate::device::{Shader, Stream};
use crate::grid::{GRID, Grid, SUMS};

static NORMS: Shader = Shader(&[GRID, SUMS, OPERATOR, include_str!("norms.wgsl")]);

/// For the kernels that write the status.
pub(super) const NEW_STATUS: [(&str, &str); 1] = [("new_status", "status")];

/// An iteration on `x` and `b`. Its calls only add dispatches to the stream.
pub(super) trait Method: Send {
    /// Begins from x. A method that checks itself stops at this relative residual.
    fn start(&mut self, _stream: &mut Stream, _target: f64) {}

    fn iterate(&mut self, stream: &mut Stream, count: usize);

    /// Puts the iterate into x. Iterating may go on afterwards.
    fn finish(&mut self, _stream: &mut Stream) {}

    /// With [`Pace::SelfChecked`], the status counts the iterations and says when they are done.
    fn pace(&self) -> Pace;

    /// About how many dispatches an iteration takes.
    fn dispatches(&self) -> usize {
        1
    }
}

/// The start of `Status` in WGSL.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Status {
    is_done: u32,
    pub iterations: u32,
    gain: f32,
    rhs: f32,
    checked: f32,
    residual: f32,
}

impl Status {
    pub(super) fn reset(stream: &mut Stream) -> Result<(), Error> {
        stream.upload("status", &[0_u32; 8])
    }

    pub async fn read(stream: &mut Stream) -> Result<Self, Error> {
        Ok(stream.read("status", 1).await?[0])
    }

    pub fn is_done(self) -> bool {
        self.is_done != 0
    }

    pub(super) fn has_zero_rhs(self) -> bool {
        self.rhs == 0.0
    }

    /// Whether a method that checks itself has met a relative residual, by its own estimate.
    pub(super) fn has_met(self, target: f64) -> bool {
        f64::from(self.residual) <= target * target * f64::from(self.rhs)
    }

    /// At the last [`check`].
    pub(super) fn relative_residual(self) -> f64 {
        (f64::from(self.checked) / f64::from(self.rhs)).sqrt()
    }
}

/// Resets the status, and finds the gain for sums. It must come before any of them in a solve.
pub fn measure_rhs(stream: &mut Stream, grid: Grid) {
    grid.sum(stream.launch(&NORMS, "sum_sizes"));
    stream.launch(&NORMS, "set_gain").binding(&NEW_STATUS).run(1);
}

/// Computes the true residual of x.
pub(super) fn check(stream: &mut Stream, grid: Grid) {
    grid.sum(stream.launch(&NORMS, "sum_residuals"));
    stream.launch(&NORMS, "keep_residual").binding(&NEW_STATUS).run(1);
}
