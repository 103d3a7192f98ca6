//! Scenes for the material point method. The longest side of a scene's box is one
//! metre, from the origin, and y is up.

mod body;
mod catalogue;
mod collider;

use std::array::from_fn;

pub use body::Body;
pub use catalogue::SCENES;
pub use collider::ColliderShape;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Material, Particles, SolidSettings};
use eddylab_solvers::{Error, Real, Registry};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::geometry::Shapes;
use crate::syntax::Parsed;

/// The transfer of a solid, unless the user names one.
pub const USUAL_TRANSFER: &str = "mls:spline=quadratic";

/// The seconds between frames. At 30 frames a second, a scene plays at a quarter of real speed.
pub const FRAME_TIME: f64 = 1.0 / 120.0;

/// A scene, on any grid.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SolidScene {
    /// Filled with particles, two to a cell along each axis.
    pub bodies: Vec<Parsed<Body>>,
    /// More particles, each as x, y, z, mass, vx, vy and vz.
    pub particles: Vec<[f64; 7]>,
    /// The colliders, apart from the walls of the box.
    pub barriers: Vec<Parsed<ColliderShape>>,
    /// The material of the particles, and of the bodies that name none.
    pub substance: String,
    /// Downward, in m / s².
    pub gravity: f64,
    /// The cells along each axis of the grid that suits it.
    pub grid: Vec<usize>,
    /// What the files of its bodies and colliders hold.
    #[serde(default, skip_serializing_if = "Shapes::is_empty")]
    pub shapes: Shapes,
}

/// The grid of a box whose longest side is 1.
///
/// # Panics
/// If the shape has fewer than `D` dimensions.
pub fn unit_grid<const D: usize>(shape: Shape) -> Result<Grid<D>, Error> {
    let counts: [usize; D] = from_fn(|a| shape.extents()[a]);
    Grid::new([0.0; D], counts.map(|count| count as f64 / shape.longest() as f64), counts)
}

/// The points of a lattice with so many along each axis, x first.
pub fn lattice<const D: usize>(counts: [usize; D]) -> impl Iterator<Item = [f64; D]> {
    (0..counts.iter().product()).map(move |mut number: usize| {
        counts.map(|count| {
            let index = number % count;
            number /= count;
            index as f64
        })
    })
}

/// `count` particles that fill the middle half of each side of the box evenly, row by row, with
/// random offsets and velocities.
pub fn cloud<T: Real, const D: usize>(
    grid: &Grid<D>,
    count: usize,
    seed: u64,
) -> Result<Particles<T, D>, Error> {
    let (mut particles, mut rng) = (Particles::default(), Rng::with_seed(seed));
    let side = ((count as f64).powf(1.0 / D as f64) - 1e-6).ceil();
    for point in lattice([side as usize; D]).take(count) {
        let position = from_fn(|a| {
            grid.origin()[a] + grid.size()[a] * (0.25 + 0.5 * (point[a] + rng.f64()) / side)
        });
        particles.push(
            grid,
            position,
            from_fn(|_| rng.f64() - 0.25),
            (0.5 + rng.f64()) / count as f64,
        )?;
    }
    Ok(particles)
}

impl SolidScene {
    /// The names of its materials, in the order of their indices.
    fn material_names(&self) -> Vec<&str> {
        let mut names = vec![&*self.substance];
        for name in self.bodies.iter().filter_map(|body| body.material.as_deref()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Whether anything is made of the scene's own material.
    pub fn uses_own_material(&self) -> bool {
        !self.particles.is_empty()
            || self.bodies.is_empty()
            || self.bodies.iter().any(|own| own.material.is_none())
    }

    /// Its own material, and then those that its bodies name.
    pub fn materials(&self, registry: &Registry) -> Result<Vec<Material>, Error> {
        let (names, most) = (self.material_names(), SolidSettings::<3>::MAX_MATERIALS);
        if names.len() > most {
            return Err(Error::TooLarge {
                what: "the set of materials".to_owned(),
                limit: most.to_string(),
            });
        }
        names.into_iter().map(|name| registry.material(name)).collect()
    }

    /// Its constants on a grid.
    pub fn settings<const D: usize>(
        &self,
        registry: &Registry,
        grid: &Grid<D>,
    ) -> Result<SolidSettings<D>, Error> {
        let mut settings = SolidSettings::default();
        (settings.materials, settings.gravity[1]) = (self.materials(registry)?, -self.gravity);
        settings.colliders = self
            .barriers
            .iter()
            .map(|own| own.collider(grid, &self.shapes))
            .collect::<Result<_, _>>()?;
        Ok(settings)
    }

    /// An upper bound on its number of particles.
    pub fn most_particles<const D: usize>(&self, grid: &Grid<D>) -> usize {
        let bounds = self.bodies.iter().flat_map(|body| body.bounds(grid, &self.shapes));
        self.particles.len()
            + bounds.map(|own| span(own, grid).1.iter().product::<usize>()).sum::<usize>()
    }

    /// Adds its particles and fills its bodies. The particles of snow, sand and water get seeded
    /// offsets, and snow gets uneven masses too, so that it breaks into lumps. A body gets none
    /// within a collider, unless that is sticky, and so clamps it.
    pub fn fill<T: Real, const D: usize>(
        &self,
        registry: &Registry,
        grid: &Grid<D>,
        seed: u64,
        particles: &mut Particles<T, D>,
    ) -> Result<(), Error> {
        let (mut rng, step) = (Rng::with_seed(seed), grid.spacing().map(|h| h / 2.0));
        let (names, materials) = (self.material_names(), self.materials(registry)?);
        let waves: [([f64; D], f64); 8] =
            from_fn(|_| (from_fn(|_| 120.0 * (rng.f64() - 0.5)), 7.0 * rng.f64()));
        for row in &self.particles {
            particles.push(grid, from_fn(|a| row[a]), from_fn(|a| row[4 + a]), row[3])?;
        }
        let colliders = self.settings(registry, grid)?.colliders;
        let colliders = colliders.iter().filter(|own| own.friction.is_finite());
        let colliders = Vec::from_iter(colliders.map(|own| own.at(0.0)));
        for (number, body) in (1..).zip(&self.bodies) {
            let bounds = body.bounds(grid, &self.shapes)?;
            if !bounds.into_iter().all(|corner| grid.contains(corner)) {
                return Err(Error::value(
                    format!("body {number}"),
                    "partly outside the box",
                    "within it",
                ));
            }
            let index =
                names.iter().position(|&own| body.material.as_deref() == Some(own)).unwrap_or(0);
            let (jitter, unevenness) = match materials[index].name() {
                "snow" => (1.0, 0.6),
                "sand" | "water" => (0.5, 0.0),
                _ => (0.0, 0.0),
            };
            let ((first, counts), surface) =
                (span(bounds, grid), body.form.surface(grid, &self.shapes)?);
            let (before, mut is_covered) = (particles.len(), false);
            for point in lattice(counts) {
                let at: [f64; D] =
                    from_fn(|a| (first[a] + point[a] + 0.5 + jitter * (rng.f64() - 0.5)) * step[a]);
                if surface.distance(at).0 > 0.0 {
                    continue;
                } else if colliders.iter().any(|own| own.distance(at).0 < 0.0) {
                    is_covered = true;
                } else {
                    let phases = waves
                        .iter()
                        .map(|(wave, phase)| (0..D).map(|a| wave[a] * at[a]).sum::<f64>() + phase);
                    // A loose particle holds less snow, of the same density.
                    let share = 1.0 + unevenness * (phases.map(f64::sin).sum::<f64>() / 2.0).tanh();
                    let (volume, (velocity, gradient)) =
                        (step.iter().product::<f64>() * share, body.motion(bounds, at));
                    particles.push(grid, at, velocity, materials[index].density() * volume)?;
                    let last = particles.len() - 1;
                    particles.volumes_mut()[last] = T::of(volume);
                    particles.affines_mut()[last] = gradient.map(|row| row.map(T::of));
                    particles.materials_mut()[last] = index as u8;
                }
            }
            if is_covered && particles.len() == before {
                return Err(Error::value(
                    format!("body {number}"),
                    "within a collider",
                    "at least partly outside it",
                ));
            }
        }
        match particles.is_empty() {
            true => Err(Error::value(
                "the number of particles",
                0,
                "more: the bodies are too small for the grid",
            )),
            false => Ok(()),
        }
    }
}

/// The first half cell within some bounds along each axis, and how many they span.
fn span<const D: usize>(bounds: [[f64; D]; 2], grid: &Grid<D>) -> ([f64; D], [usize; D]) {
    let [low, high] = bounds.map(|corner| grid.clamp(corner));
    let first = from_fn(|a| (2.0 * low[a] / grid.spacing()[a]).floor());
    let last =
        |a: usize| (2.0 * high[a] / grid.spacing()[a]).ceil().min(2.0 * grid.counts()[a] as f64);
    (first, from_fn(|a| (last(a) - first[a]) as usize))
}
