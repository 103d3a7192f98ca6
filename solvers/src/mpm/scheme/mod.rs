//! What a particle gives the grid and takes back: the [`Scheme`] trait, and one file for each
//! built-in scheme. `batched` runs a scheme over many particles.

pub(crate) mod aflip;
pub(crate) mod apic;
pub(crate) mod asflip;
pub(super) mod batched;
pub(crate) mod flip;
pub(crate) mod mls;
pub(crate) mod pic;

use super::gpu_form::GpuScheme;
use crate::Real;

/// The maths of a transfer, for one particle. Add one with
/// [`Registry::add_transfer`](crate::Registry::add_transfer).
pub trait Scheme: Send + Sync + 'static {
    /// What it needs of the grid, and what it claims.
    fn properties(&self) -> Properties;

    /// What a particle gives the grid: node i gets the mass w m, and the momentum
    /// w m (v + C (x_i − x_p)). By default that is what the particle carries.
    #[inline(always)]
    fn to_grid<T: Real, const D: usize>(&self, particle: Particle<T, D>) -> Particle<T, D> {
        particle
    }

    /// What a particle takes from the grid. [`Gathered::update`] is the usual start.
    fn to_particle<T: Real, const D: usize>(
        &self,
        particle: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D>;

    /// Its constants for the GPU's kernels, if they can run it.
    #[doc(hidden)]
    fn on_gpu(&self) -> Option<GpuScheme> {
        None
    }
}

/// What a [`Scheme`] needs and claims. Start from [`Properties::PIC`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// Particles carry the matrix C. Otherwise it is zero.
    pub is_affine: bool,
    /// It reads [`Gathered::old_velocity`], which costs a second gather.
    pub has_old_velocity: bool,
    /// The grid's affine fit also serves as ∇v, and its weights spread the stress. This holds only
    /// on the quadratic and the cubic spline.
    pub is_least_squares: bool,
    /// It claims to conserve angular momentum, which `check` then tests.
    pub keeps_angular_momentum: bool,
}

impl Properties {
    /// None of them.
    pub const PIC: Self = Self {
        is_affine: false,
        has_old_velocity: false,
        is_least_squares: false,
        keeps_angular_momentum: false,
    };

    /// Sets [`is_affine`](Self::is_affine).
    pub const fn affine(self) -> Self {
        Self { is_affine: true, ..self }
    }

    /// Sets [`has_old_velocity`](Self::has_old_velocity).
    pub const fn with_old_velocity(self) -> Self {
        Self { has_old_velocity: true, ..self }
    }

    /// Sets [`is_least_squares`](Self::is_least_squares), and [`is_affine`](Self::is_affine).
    pub const fn least_squares(self) -> Self {
        Self { is_least_squares: true, ..self.affine() }
    }

    /// Sets [`keeps_angular_momentum`](Self::keeps_angular_momentum).
    pub const fn keeping_angular_momentum(self) -> Self {
        Self { keeps_angular_momentum: true, ..self }
    }
}

/// What a particle carries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Particle<T, const D: usize> {
    /// m.
    pub mass: T,
    /// v.
    pub velocity: [T; D],
    /// C, by rows.
    pub affine: [[T; D]; D],
}

/// The grid at a particle.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Gathered<T, const D: usize> {
    /// Σ w v_i, after the forces.
    pub velocity: [T; D],
    /// The same before the forces. It is NaN without [`Properties::with_old_velocity`].
    pub old_velocity: [T; D],
    /// The gradient of the affine fit to the nodes' velocities, by rows: APIC's B D⁻¹. It is NaN
    /// without [`Properties::affine`].
    pub affine: [[T; D]; D],
    /// The particle's volume over its first, at the end of the step. In a liquid it is 1, and more
    /// in spray.
    pub volume_ratio: T,
    /// In seconds. It is zero on a round trip, in which nothing moves.
    pub time_step: T,
}

/// A particle after a step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Update<T, const D: usize> {
    /// Its new v.
    pub velocity: [T; D],
    /// Its new C.
    pub affine: [[T; D]; D],
    /// The velocity with which it moves during the step.
    pub transport: [T; D],
}

impl<T: Real, const D: usize> Gathered<T, D> {
    /// The particle takes the grid's velocity and its affine fit, and moves with the grid.
    #[inline(always)]
    pub fn update(&self) -> Update<T, D> {
        Update { velocity: self.velocity, affine: self.affine, transport: self.velocity }
    }

    /// The grid's velocity, plus a share of what the grid missed of the particle's. A share of 1
    /// is FLIP's velocity.
    #[inline(always)]
    pub fn blended(&self, particle: &Particle<T, D>, share: T) -> [T; D] {
        std::array::from_fn(|a| {
            self.velocity[a] + share * (particle.velocity[a] - self.old_velocity[a])
        })
    }
}
