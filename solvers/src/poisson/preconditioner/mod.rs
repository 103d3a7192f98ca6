//! Approximate inverses of A, for conjugate gradients. Multigrid's is in `hierarchy`.

mod added;
mod diagonal;
mod incomplete_cholesky;

pub(crate) use added::Preconditioned;
pub use added::{Precondition, PreconditionerMethod};
pub(super) use diagonal::{Diagonal, TunedDiagonal};
pub(super) use incomplete_cholesky::{IncompleteCholesky, TunedIncompleteCholesky};

use crate::Real;

/// z = M⁻¹ r, in the layout of the space that it is paired with.
pub(crate) trait Preconditioner<T: Real>: Send + 'static {
    /// The precision of z.
    type Output: Real;

    /// Whether the residual falls in every step, until rounding takes over.
    const IS_STEADY: bool = false;

    /// Whether z is a fixed symmetric matrix times r. If not, conjugate gradients take their flexible
    /// form (Notay 2000), in a space that has a [`last_product`](super::space::Space::last_product).
    const IS_LINEAR: bool = true;

    /// Changes to a stronger and slower form, or back, if it has one. Returns whether M changed.
    fn set_strong(&mut self, _is_strong: bool) -> bool {
        false
    }

    /// Returns z, up to a positive factor, and r · z. `squared_norm` is ‖r‖².
    fn apply<'a>(&'a mut self, r: &'a [T], squared_norm: f64) -> (&'a [Self::Output], f64);
}

/// M = I.
pub(super) struct Identity;

impl<T: Real> Preconditioner<T> for Identity {
    type Output = T;

    fn apply<'a>(&'a mut self, r: &'a [T], squared_norm: f64) -> (&'a [T], f64) {
        (r, squared_norm)
    }
}
