//! What the particles are made of: the [`MaterialModel`] trait, and one file for each built-in
//! material. `plain` and `tuned` find the principal stretches that a model works on.

pub(crate) mod elastic;
mod functions;
mod hencky;
mod lame;
pub(crate) mod metal;
pub(super) mod plain;
pub(crate) mod sand;
pub(crate) mod snow;
pub(super) mod tuned;
pub(crate) mod water;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::dispatch;
pub use functions::{exp, ln, product};
pub use lame::Lame;

use super::forms::{Forms, forms};
use super::gpu_form::GpuMaterial;
use crate::entry::Options;
use crate::{Cpu, Error, Real};

/// The maths of an isotropic material, for one particle. Add one with
/// [`Registry::add_material`](crate::Registry::add_material).
///
/// `stretches` are the singular values of the elastic deformation gradient F_E, in any order. The
/// smallest is negative if the particle is inverted. 2D is plane strain. Code that uses [`exp`]
/// and [`ln`] from this module, and is inlined, runs on vectors of particles.
pub trait MaterialModel: Send + Sync + 'static {
    /// In kg / m³, unless the option `density` is given.
    fn density(&self) -> f64;

    /// The return mapping: the stretches that stay elastic. The change in their product then moves
    /// to [`State::compaction`]. By default there is no plasticity.
    #[inline(always)]
    fn flow<T: Real, const D: usize>(&self, stretches: [T; D], _state: &mut State<T>) -> [T; D] {
        stretches
    }

    /// The principal Kirchhoff stresses σ_a ∂Ψ/∂σ_a, in pascals.
    fn stress<T: Real, const D: usize>(&self, stretches: [T; D], state: State<T>) -> [T; D];

    /// The elastic energy Ψ for each unit of undeformed volume, in pascals.
    fn energy<const D: usize>(&self, stretches: [f64; D], state: State<f64>) -> f64;

    /// The P-wave modulus, λ + 2μ for most, in pascals. It sets the time step.
    fn modulus<T: Real>(&self, state: State<T>) -> T;

    /// Its constants for the GPU's kernels, if they can run it.
    #[doc(hidden)]
    fn on_gpu(&self) -> Option<GpuMaterial> {
        None
    }
}

/// What a particle remembers of its plastic flow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct State<T> {
    /// J_P, the determinant of the plastic deformation: below 1 where packed. It starts at 1.
    pub compaction: T,
    /// One number for the material's own use. It starts at 0.
    pub history: T,
}

/// A material with its options. [`Registry::material`](crate::Registry::material) makes one from a
/// name such as `sand:friction_angle=30`.
#[derive(Clone)]
pub struct Material {
    name: &'static str,
    density: f64,
    forms: Forms,
    pub(super) on_gpu: Option<GpuMaterial>,
}

impl fmt::Debug for Material {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl Default for Material {
    /// `snow`, with no options.
    fn default() -> Self {
        Self::of(snow::Snow::ENTRY.name, snow::Snow::USUAL)
    }
}

impl Material {
    /// The options that every material takes.
    pub(crate) const OPTIONS: &[(&str, &str)] = &[("density", "in kg/m³")];

    pub(crate) fn of(name: &'static str, model: impl MaterialModel) -> Self {
        let (density, on_gpu, shared) = (model.density(), model.on_gpu(), Arc::new(model));
        Self { name, density, forms: forms!(shared, BatchedModel), on_gpu }
    }

    pub(crate) fn with_options(self, options: &Options) -> Result<Self, Error> {
        let range = 1e-3..=1e6;
        match options.number("density", self.density, range.clone())? {
            density if range.contains(&density) => Ok(Self { density, ..self }),
            density => Err(Error::value(
                format!("the density of `{}`", self.name),
                density,
                "from 0.001 to 1e6",
            )),
        }
    }

    /// Its name in the registry.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// In kg / m³.
    pub fn density(&self) -> f64 {
        self.density
    }

    pub(crate) fn model<T: Real, const D: usize>(&self) -> Model<T, D> {
        self.forms.get()
    }
}

/// Particles that a model takes at once: a multiple of every vector's length.
pub(super) const GROUP: usize = 64;

/// The principal values of a group of particles, with the particles along the last axis.
pub(crate) struct Principal<T, const D: usize> {
    pub stretches: [[T; GROUP]; D],
    pub stresses: [[T; GROUP]; D],
    pub moduli: [T; GROUP],
    pub compactions: [T; GROUP],
    pub histories: [T; GROUP],
}

impl<T: Real, const D: usize> Principal<T, D> {
    pub fn new() -> Self {
        let [zeros, ones] = [[T::zero(); GROUP], [T::one(); GROUP]];
        Self {
            stretches: [ones; D],
            stresses: [zeros; D],
            moduli: zeros,
            compactions: ones,
            histories: zeros,
        }
    }
}

/// One particle after its plastic flow.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Response<T, const D: usize> {
    pub stretches: [T; D],
    pub state: State<T>,
    pub stresses: [T; D],
    pub modulus: T,
}

pub(crate) type Model<T, const D: usize> = Arc<dyn BatchedModel<T, D>>;

/// The calls that inline a model's maths.
pub(crate) trait BatchedModel<T: Real, const D: usize>: Send + Sync {
    fn respond(&self, stretches: [T; D], state: State<T>) -> Response<T, D>;

    /// [`respond`](Self::respond) for some of a group, in place.
    fn respond_all(&self, cpu: &Cpu, group: &mut Principal<T, D>, members: Range<usize>);

    fn energy(&self, stretches: [f64; D], state: State<f64>) -> f64;
}

impl<M: MaterialModel, T: Real, const D: usize> BatchedModel<T, D> for M {
    #[inline(always)]
    fn respond(&self, trial: [T; D], mut state: State<T>) -> Response<T, D> {
        let stretches = self.flow(trial, &mut state);
        state.compaction *= product(trial) / product(stretches);
        Response {
            stretches,
            state,
            stresses: self.stress(stretches, state),
            modulus: self.modulus(state),
        }
    }

    fn respond_all(&self, cpu: &Cpu, group: &mut Principal<T, D>, members: Range<usize>) {
        dispatch!(cpu.level, _ => respond_all(self, group, members));
    }

    fn energy(&self, stretches: [f64; D], state: State<f64>) -> f64 {
        MaterialModel::energy(self, stretches, state)
    }
}

#[inline(always)]
fn respond_all<T: Real, const D: usize>(
    model: &impl MaterialModel,
    group: &mut Principal<T, D>,
    members: Range<usize>,
) {
    for n in members.start.min(GROUP)..members.end.min(GROUP) {
        let state = State { compaction: group.compactions[n], history: group.histories[n] };
        let mut trial = [T::one(); D];
        for (trial, stretches) in trial.iter_mut().zip(&group.stretches) {
            *trial = stretches[n];
        }
        let new: Response<T, D> = model.respond(trial, state);
        for a in 0..D {
            (group.stretches[a][n], group.stresses[a][n]) = (new.stretches[a], new.stresses[a]);
        }
        (group.compactions[n], group.histories[n]) = (new.state.compaction, new.state.history);
        group.moduli[n] = new.modulus;
    }
}
