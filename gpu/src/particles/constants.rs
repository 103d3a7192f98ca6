//! What the kernels of particles know of the grid, the scheme, the materials and the colliders.

use std::array::from_fn;
use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::Error;
use eddylab_solvers::mpm::Lame;
use eddylab_solvers::mpm::gpu_form::{GpuCloud, GpuCollider, GpuMaterial, GpuSolid, GpuSurface};

use super::Control;

const MOST_COLLIDERS: usize = 32;
/// Beyond this, two words of fixed point would lose a light particle beside a heavy one.
const MOST_MASS_RATIO: f32 = 1e8;
/// The words of `counters` for each block.
const BLOCK_WORDS: usize = 6;
const MOST_WORDS: usize = 1 << 28;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Material {
    kind: u32,
    moduli: [f32; 2],
    hardening: f32,
    limits: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Collider {
    centre: [f32; 3],
    kind: u32,
    size: [f32; 3],
    friction: f32,
    velocity: [f32; 3],
    frequency: f32,
    swing: [f32; 3],
    angle: f32,
    spin: [f32; 3],
    spacing: f32,
    counts: [u32; 3],
    offset: u32,
    first: [i32; 3],
    thin_axis: i32,
}

/// As in `common.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Constants {
    counts: [u32; 3],
    pub particles: u32,
    pub blocks: [u32; 3],
    pub all_blocks: u32,
    spacing: [f32; 3],
    mass_ratio: f32,
    gravity: [f32; 3],
    wall_friction: f32,
    scheme: [f32; 4],
    rule: [f32; 4],
    collider_count: u32,
    /// The words of `counters` that hold the sides of thin walls.
    sides: [u32; 2],
    spare: u32,
    colliders: [Collider; MOST_COLLIDERS],
    materials: [Material; 256],
}

fn narrow<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|own| own as f32)
}

/// Sticky is negative, as WGSL has no infinity.
fn friction(own: f64) -> f32 {
    if own.is_finite() { own.min(1e18) as f32 } else { -1.0 }
}

impl Material {
    fn new(material: GpuMaterial, dimensions: usize) -> Self {
        let (kind, lame, hardening, limits) = match material {
            GpuMaterial::Elastic(lame) => (0, lame, 0.0, [0.0; 4]),
            GpuMaterial::Snow { lame, stretches: [a, b], hardening, exponents: [c, d] } => {
                (1, lame, hardening, [a, b, c, d])
            }
            GpuMaterial::Sand { lame, cones } => {
                let cone = cones[dimensions - 2];
                (2, lame, 0.0, [cone.radius, cone.slope, cone.tip, 0.0])
            }
            GpuMaterial::Metal { lame, limits: [first, rise] } => {
                (3, lame, rise, [first, 0.0, 0.0, 0.0])
            }
            GpuMaterial::Water { bulk } => (4, Lame { mu: 0.0, lambda: bulk }, 0.0, [0.0; 4]),
        };
        Self {
            kind,
            moduli: narrow([lame.mu, lame.lambda]),
            hardening: hardening as f32,
            limits: narrow(limits),
        }
    }
}

impl Collider {
    /// Takes room at the end of the `distances` or of the counters' `words`, if it needs any.
    fn new(
        own: &GpuCollider,
        dimensions: usize,
        distances: &mut Vec<f32>,
        words: &mut usize,
    ) -> Self {
        let flat =
            |vector: [f64; 3]| narrow(from_fn(|a| if a < dimensions { vector[a] } else { 0.0 }));
        let (motion, mut new) = (own.motion, Self { thin_axis: -1, ..Self::zeroed() });
        (new.centre, new.velocity, new.swing) =
            (flat(own.centre), flat(motion.velocity), flat(motion.swing));
        new.spin = narrow(if dimensions == 2 { [0.0, 0.0, motion.spin[2]] } else { motion.spin });
        (new.frequency, new.angle, new.friction) =
            ((TAU / motion.period) as f32, motion.angle as f32, friction(own.friction));
        (new.kind, new.size) = match &own.surface {
            GpuSurface::Plane { normal } => (0, narrow(*normal)),
            GpuSurface::Sphere { radius } => (1, [*radius as f32; 3]),
            GpuSurface::Cylinder { radius } => (2, [*radius as f32; 3]),
            GpuSurface::Box { size } => {
                (3, narrow(from_fn(|a| if a < dimensions { size[a] / 2.0 } else { 1e9 })))
            }
            GpuSurface::Sampled { first, spacing, counts, values } => {
                (new.spacing, new.counts, new.offset) =
                    (*spacing as f32, counts.map(|n| n as u32), distances.len() as u32);
                distances.extend(values);
                (4, narrow(*first))
            }
        };
        if let Some(lines) = own.thin {
            (new.thin_axis, new.first) = (lines.axis as i32, lines.first.map(|n| n as i32));
            (new.counts, new.offset) = (lines.counts.map(|n| n as u32), *words as u32);
            *words += lines.counts.iter().product::<usize>();
        }
        new
    }
}

impl Constants {
    /// With the values of the sampled colliders, and the length of `counters`.
    pub fn new(
        cloud: &GpuCloud,
        solid: Option<&GpuSolid>,
    ) -> Result<(Box<Self>, Vec<f32>, usize), Error> {
        let too_large = |what: &str, limit: String| {
            Err(Error::TooLarge { what: what.to_owned(), limit: limit + " on a GPU" })
        };
        let (mut own, mut distances): (Box<Self>, _) = (bytemuck::zeroed_box(), Vec::new());
        own.counts = cloud.counts.map(|n| n as u32);
        own.blocks = own.counts.map(|n| n / own.block_side() as u32 + 1);
        let mut words = size_of::<Control>() / 4
            + own.blocks.iter().fold(BLOCK_WORDS, |all, &n| all.saturating_mul(n as usize));
        let masses = || cloud.motions.iter().map(|own| own.mass);
        own.mass_ratio = masses().fold(0.0, f32::max) / masses().fold(f32::MAX, f32::min);
        if words > MOST_WORDS {
            return too_large("the grid", "1400 cells along each side in 3D".to_owned());
        } else if own.mass_ratio > MOST_MASS_RATIO {
            return too_large(
                "the heaviest particle's mass over the lightest's",
                format!("{MOST_MASS_RATIO:e}"),
            );
        }
        (own.particles, own.all_blocks) = (cloud.motions.len() as u32, own.blocks.iter().product());
        let scheme = cloud.scheme;
        own.spacing = narrow(cloud.spacing);
        own.scheme =
            narrow([scheme.blend, scheme.betas[0], scheme.betas[1], scheme.critical_ratio]);
        own.sides[0] = words as u32;
        if let Some(GpuSolid { materials, colliders, gravity, wall_friction, rule }) = solid {
            if colliders.len() > MOST_COLLIDERS {
                return too_large("the set of colliders", MOST_COLLIDERS.to_string());
            }
            (own.gravity, own.wall_friction) = (narrow(*gravity), friction(*wall_friction));
            own.rule =
                narrow([rule.distance, rule.falling, rule.colliders, rule.forced.unwrap_or(0.0)]);
            own.collider_count = colliders.len() as u32;
            for (slot, collider) in own.colliders.iter_mut().zip(colliders) {
                *slot = Collider::new(collider, cloud.dimensions, &mut distances, &mut words);
            }
            for (slot, &material) in own.materials.iter_mut().zip(materials) {
                *slot = Material::new(material, cloud.dimensions);
            }
        }
        own.sides[1] = words as u32;
        Ok((own, distances, words))
    }

    pub fn dimensions(&self) -> usize {
        if self.counts[2] == 0 { 2 } else { 3 }
    }

    /// The cells along each axis of a block.
    pub fn block_side(&self) -> usize {
        if self.dimensions() == 2 { 16 } else { 4 }
    }
}
