//! Particles and their constants as plain data, for the GPU's kernels. All of it is 3D: a 2D problem
//! has zeros along z, and a stretch of 1.
#![allow(missing_docs, reason = "the fields mirror those that they are copied from")]

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

pub use super::material::sand::Cone;
use super::matrix::{Matrix, padded};
pub use super::solid::{StepRule, WallLines};
use super::{
    Grid, Lame, Particles, Properties, RigidMotion, Solid, Spline, Stencil, Surface,
    TransferSettings,
};
use crate::{Error, Real};

/// Every built-in scheme is ASFLIP with some constants.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GpuScheme {
    pub blend: f64,
    pub betas: [f64; 2],
    pub critical_ratio: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GpuMaterial {
    Elastic(Lame),
    Snow { lame: Lame, stretches: [f64; 2], hardening: f64, exponents: [f64; 2] },
    Sand { lame: Lame, cones: [Cone; 2] },
    Metal { lame: Lame, limits: [f64; 2] },
    Water { bulk: f64 },
}

/// What a scatter reads of a particle. Matrices are by rows.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuMotion {
    pub position: [f32; 3],
    pub mass: f32,
    pub velocity: [f32; 3],
    pub material: u32,
    pub affine: [[f32; 3]; 3],
    /// The kernels' own: V τ, which is symmetric, and a spare.
    pub stress: [f32; 7],
}

/// The rest of a particle.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuStrain {
    pub deformation: [[f32; 3]; 3],
    pub volume: f32,
    pub compaction: f32,
    pub history: f32,
}

/// Particles with their transfer.
pub struct GpuCloud {
    pub dimensions: usize,
    pub counts: [usize; 3],
    pub spacing: [f64; 3],
    pub spline: Spline,
    pub properties: Properties,
    pub scheme: GpuScheme,
    pub motions: Vec<GpuMotion>,
    pub strains: Vec<GpuStrain>,
}

#[derive(Debug, Clone)]
pub enum GpuSurface {
    Plane {
        normal: [f64; 3],
    },
    Sphere {
        radius: f64,
    },
    Cylinder {
        radius: f64,
    },
    Box {
        size: [f64; 3],
    },
    /// `first` is from the centre.
    Sampled {
        first: [f64; 3],
        spacing: f64,
        counts: [usize; 3],
        values: Vec<f32>,
    },
}

pub struct GpuCollider {
    pub surface: GpuSurface,
    /// From the grid's origin.
    pub centre: [f64; 3],
    pub friction: f64,
    pub motion: RigidMotion,
    pub thin: Option<WallLines>,
}

/// The constants of a solid.
pub struct GpuSolid {
    pub materials: Vec<GpuMaterial>,
    pub colliders: Vec<GpuCollider>,
    pub gravity: [f64; 3],
    pub wall_friction: f64,
    pub rule: StepRule,
}

fn narrow<T: Real, const D: usize>(vector: [T; D]) -> [f32; 3] {
    padded(vector.map(T::wide)).map(|own| own as f32)
}

fn embed<T: Real, const D: usize>(matrix: &Matrix<T, D>, rest: f32) -> [[f32; 3]; 3] {
    from_fn(|a| matrix.get(a).map_or([0.0, 0.0, rest], |&row| narrow(row)))
}

impl GpuCloud {
    pub fn new<T: Real, const D: usize>(
        grid: &Grid<D>,
        settings: &TransferSettings,
        particles: &Particles<T, D>,
    ) -> Result<Self, Error> {
        let refuse = |reason| Error::not_applicable(settings.name, reason);
        let scheme = settings
            .on_gpu
            .ok_or_else(|| refuse("it has no GPU form: an added transfer runs on the CPU"))?;
        if settings.stencil != Stencil::Tuned {
            return Err(refuse("the plain stencils are the CPU's"));
        }
        let single = |value: T| value.wide() as f32;
        let motion = |p: usize| GpuMotion {
            position: narrow(particles.positions[p]),
            mass: single(particles.masses[p]),
            velocity: narrow(particles.velocities[p]),
            material: particles.materials[p].into(),
            affine: embed(&particles.affines[p], 0.0),
            stress: [0.0; 7],
        };
        let strain = |p: usize| GpuStrain {
            deformation: embed(&particles.deformations[p], 1.0),
            volume: single(particles.volumes[p]),
            compaction: single(particles.compactions[p]),
            history: single(particles.histories[p]),
        };
        Ok(Self {
            dimensions: D,
            counts: from_fn(|a| grid.counts().get(a).copied().unwrap_or(0)),
            spacing: from_fn(|a| grid.spacing()[a.min(D - 1)]),
            spline: settings.spline,
            properties: settings.properties(),
            scheme,
            motions: (0..particles.len()).map(motion).collect(),
            strains: (0..particles.len()).map(strain).collect(),
        })
    }
}

impl<T: Real, const D: usize> Particles<T, D> {
    /// Takes in what a GPU has made of these particles, in the same order.
    #[doc(hidden)]
    pub fn read_gpu_form(&mut self, motions: &[GpuMotion], strains: &[GpuStrain]) {
        let vector = |own: [f32; 3]| -> [T; D] { from_fn(|a| T::of(own[a].into())) };
        for (p, (motion, strain)) in motions.iter().zip(strains).enumerate() {
            (self.positions[p], self.velocities[p]) =
                (vector(motion.position), vector(motion.velocity));
            self.affines[p] = from_fn(|a| vector(motion.affine[a]));
            self.deformations[p] = from_fn(|a| vector(strain.deformation[a]));
            [self.volumes[p], self.compactions[p], self.histories[p]] =
                [strain.volume, strain.compaction, strain.history].map(|own| T::of(own.into()));
        }
    }
}

impl<T: Real, const D: usize> Solid<T, D> {
    /// Its particles and its constants, unless a GPU cannot run it.
    #[doc(hidden)]
    pub fn gpu_form(&self) -> Result<(GpuCloud, GpuSolid), Error> {
        let (grid, settings) = (self.grid(), self.settings());
        if settings.semi_implicit {
            return Err(Error::not_applicable("semi-implicit", "a GPU takes explicit steps"));
        }
        let reason = "it has no GPU form: an added material runs on the CPU";
        let materials = settings
            .materials
            .iter()
            .map(|own| own.on_gpu.ok_or_else(|| Error::not_applicable(own.name(), reason)));
        let colliders = settings.colliders.iter().map(|own| GpuCollider {
            surface: match &own.surface {
                Surface::Plane { normal, .. } => GpuSurface::Plane { normal: padded(*normal) },
                &Surface::Sphere { radius, .. } => GpuSurface::Sphere { radius },
                &Surface::Cylinder { radius, .. } => GpuSurface::Cylinder { radius },
                Surface::Box { size, .. } => GpuSurface::Box { size: padded(*size) },
                Surface::Sampled { field, .. } => GpuSurface::Sampled {
                    first: padded(field.first),
                    spacing: field.spacing,
                    counts: from_fn(|a| field.counts.get(a).copied().unwrap_or(1)),
                    values: field.values.clone(),
                },
            },
            centre: padded::<D>(from_fn(|a| own.surface.centre()[a] - grid.origin()[a])),
            friction: own.friction,
            motion: own.motion,
            thin: WallLines::new(own, grid),
        });
        let solid = GpuSolid {
            materials: materials.collect::<Result<_, _>>()?,
            colliders: colliders.collect(),
            gravity: padded(settings.gravity),
            wall_friction: settings.wall_friction,
            rule: self.step_rule(),
        };
        Ok((GpuCloud::new(grid, self.transfer(), self.particles())?, solid))
    }
}
