//! Scenes for the material point method. The longest side of a scene's box is one
//! metre, from the origin, and y is up.

mod form;

use std::array::from_fn;

use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Particles, SolidSettings};
use eddylab_solvers::{Error, Real};
use fastrand::Rng;
pub use form::{Body, ColliderShape, SolidMaterial};
use serde::{Deserialize, Serialize};

use crate::syntax::Parsed;

/// The name of each scene, and what happens in it.
pub const SCENES: [(&str, &str); 5] = [
    ("snowball", "A snowball drops onto a boulder"),
    ("collide", "Two snowballs collide in the air"),
    ("wall", "A snowball is thrown at the top of a sticky wall"),
    ("disc", "An elastic disc spins and drifts, with no gravity"),
    ("bar", "An elastic bar vibrates along its length"),
];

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
    /// The material of the particles.
    pub substance: Parsed<SolidMaterial>,
    /// Downward, in m / s².
    pub gravity: f64,
    /// The cells along each axis of the grid that suits it.
    pub grid: Vec<usize>,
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
    /// One of the [`SCENES`].
    pub fn new(name: &str) -> Result<Self, Error> {
        let (bodies, barriers, substance, grid): (&[&str], &[&str], _, _) = match name {
            "snowball" => (
                &["ball:y=0.7,radius=0.19,vy=-3"],
                &["ball:x=0.53,y=0.02,radius=0.15"],
                "snow",
                "56x42x56",
            ),
            "collide" => (
                &[
                    "ball:x=0.2,y=0.56,radius=0.18,vx=3.5,vy=1",
                    "ball:x=0.8,y=0.68,z=0.53,radius=0.15,vx=-4.5,vy=1",
                ],
                &[],
                "snow",
                "56x42x56",
            ),
            "wall" => (
                &["ball:x=0.79,y=0.52,radius=0.2,vx=-5.5,vy=0.5"],
                &["block:x=0.48,y=0.25,width=0.06,height=0.5,depth=0.8,friction=inf"],
                "snow",
                "56x42x56",
            ),
            "disc" => (&["ball:x=0.45,radius=0.25,vx=0.08,spin=10"], &[], "elastic", "48x48"),
            "bar" => (
                &["block:width=0.75,height=0.25,depth=0.25,ring=0.5"],
                &[],
                "elastic:youngs=1e4,poisson=0",
                "96x32",
            ),
            _ => return Err(Error::unknown("scene", name, SCENES.map(|scene| scene.0))),
        };
        Ok(Self {
            bodies: bodies.iter().map(|text| text.parse()).collect::<Result<_, _>>()?,
            barriers: barriers.iter().map(|text| text.parse()).collect::<Result<_, _>>()?,
            gravity: if substance == "snow" { 9.81 } else { 0.0 },
            substance: substance.parse()?,
            grid: grid.parse::<Shape>()?.extents().to_vec(),
            particles: Vec::new(),
        })
    }

    /// Its constants on a grid.
    pub fn settings<const D: usize>(&self, grid: &Grid<D>) -> Result<SolidSettings<D>, Error> {
        let mut settings = SolidSettings::default();
        (settings.material, settings.gravity[1]) = (self.substance.material, -self.gravity);
        settings.colliders =
            self.barriers.iter().map(|barrier| barrier.collider(grid)).collect::<Result<_, _>>()?;
        Ok(settings)
    }

    /// An upper bound on its number of particles.
    pub fn most_particles<const D: usize>(&self, grid: &Grid<D>) -> usize {
        let each = self.bodies.iter().map(|body| span(body, grid).1.iter().product::<usize>());
        self.particles.len() + each.sum::<usize>()
    }

    /// Adds its particles and fills its bodies. Snow gets seeded noise, so that it breaks into
    /// lumps.
    pub fn fill<T: Real, const D: usize>(
        &self,
        grid: &Grid<D>,
        seed: u64,
        particles: &mut Particles<T, D>,
    ) -> Result<(), Error> {
        let (mut rng, step) = (Rng::with_seed(seed), grid.spacing().map(|h| h / 2.0));
        let (volume, unevenness) = (
            step.iter().product::<f64>(),
            f64::from(self.substance.material.yield_strains.is_some()),
        );
        let waves: [([f64; D], f64); 8] =
            from_fn(|_| (from_fn(|_| 120.0 * (rng.f64() - 0.5)), 7.0 * rng.f64()));
        for row in &self.particles {
            particles.push(grid, from_fn(|a| row[a]), from_fn(|a| row[4 + a]), row[3])?;
        }
        for (number, body) in (1..).zip(&self.bodies) {
            if !body.bounds(grid).into_iter().all(|corner| grid.contains(corner)) {
                return Err(Error::value(
                    format!("body {number}"),
                    "partly outside the box",
                    "within it",
                ));
            }
            let ((first, counts), surface) = (span(body, grid), body.surface(grid));
            for point in lattice(counts) {
                let at: [f64; D] = from_fn(|a| {
                    (first[a] + point[a] + 0.5 + unevenness * (rng.f64() - 0.5)) * step[a]
                });
                if surface.distance(at).0 <= 0.0 {
                    let lumps = waves
                        .iter()
                        .map(|(wave, phase)| {
                            ((0..D).map(|a| wave[a] * at[a]).sum::<f64>() + phase).sin()
                        })
                        .sum::<f64>();
                    // A loose particle holds less snow, of the same density.
                    let (volume, (velocity, gradient)) = (
                        volume * (1.0 + unevenness * 0.6 * (lumps / 2.0).tanh()),
                        body.motion(grid, at),
                    );
                    particles.push(grid, at, velocity, self.substance.density * volume)?;
                    let last = particles.len() - 1;
                    particles.volumes_mut()[last] = T::of(volume);
                    particles.affines_mut()[last] = gradient.map(|row| row.map(T::of));
                }
            }
        }
        Ok(())
    }
}

/// The first half cell of a body along each axis, and how many it spans.
fn span<const D: usize>(body: &Body, grid: &Grid<D>) -> ([f64; D], [usize; D]) {
    let [low, high] = body.bounds(grid).map(|corner| grid.clamp(corner));
    let first = from_fn(|a| (2.0 * low[a] / grid.spacing()[a]).floor());
    (first, from_fn(|a| ((2.0 * high[a] / grid.spacing()[a]).ceil() - first[a]) as usize))
}
