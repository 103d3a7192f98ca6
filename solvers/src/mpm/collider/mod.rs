//! Rigid bodies that solids collide with: a `surface`, which may be a sampled `distance_field`, and
//! its motion.

mod distance_field;
mod surface;

use std::array::from_fn;
use std::f64::consts::TAU;

pub use distance_field::DistanceField;
use nalgebra::{Rotation3, Vector3};
pub use surface::Surface;

use super::matrix::{Matrix, dot, padded};

/// A body with Coulomb friction (Stomakhin et al. 2013, section 8). Nothing pushes it back.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Collider<const D: usize> {
    /// Its shape, before it is turned or moved.
    pub surface: Surface<D>,
    /// The coefficient of friction. Infinity makes it sticky: nothing slides or leaves.
    pub friction: f64,
    /// By default it stands still.
    pub motion: RigidMotion,
}

/// A path: velocity × t + swing × sin(2π t / period), with a turn about the surface's centre. In
/// 2D, only x and y move, and only the spin about z turns.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RigidMotion {
    /// In metres a second.
    pub velocity: [f64; 3],
    /// In metres.
    pub swing: [f64; 3],
    /// In seconds.
    pub period: f64,
    /// The turn about z at the start, in radians.
    pub angle: f64,
    /// The angular velocity, in radians a second.
    pub spin: [f64; 3],
}

impl Default for RigidMotion {
    fn default() -> Self {
        Self { velocity: [0.0; 3], swing: [0.0; 3], period: 4.0, angle: 0.0, spin: [0.0; 3] }
    }
}

impl RigidMotion {
    /// Whether it stays where it starts.
    pub fn is_still(&self) -> bool {
        [self.velocity, self.swing, self.spin] == [[0.0; 3]; 3]
    }
}

impl<const D: usize> Collider<D> {
    /// A still body with this friction.
    pub fn new(surface: Surface<D>, friction: f64) -> Self {
        Self { surface, friction, motion: RigidMotion::default() }
    }

    /// Where it is after some seconds.
    pub fn at(&self, time: f64) -> PlacedCollider<'_, D> {
        let RigidMotion { velocity, swing, period, angle, spin } = self.motion;
        let (sin, cos) = (TAU * time / period).sin_cos();
        let spin = if D == 2 { [0.0, 0.0, spin[2]] } else { spin };
        let turn =
            Rotation3::new(Vector3::from(spin) * time) * Rotation3::new(Vector3::z() * angle);
        PlacedCollider {
            collider: self,
            centre: from_fn(|a| self.surface.centre()[a] + velocity[a] * time + swing[a] * sin),
            rotation: (!self.is_aligned()).then(|| from_fn(|a| from_fn(|b| turn[(a, b)]))),
            velocity: from_fn(|a| velocity[a] + swing[a] * cos * TAU / period),
            spin,
        }
    }

    /// Whether it is always where its surface is.
    pub(super) fn is_aligned(&self) -> bool {
        self.motion.is_still() && self.motion.angle == 0.0
    }

    /// A bound on the speed of its points that are within `reach` of its centre.
    pub(super) fn top_speed(&self, reach: f64) -> f64 {
        let RigidMotion { velocity, swing, period, spin, .. } = self.motion;
        let [velocity, swing, spin] = [velocity, swing, spin].map(|own| dot(&own, &own).sqrt());
        velocity + swing * TAU / period + spin * self.surface.radius().min(reach)
    }
}

/// A [`Collider`] at one time.
#[derive(Debug, Clone, Copy)]
pub struct PlacedCollider<'a, const D: usize> {
    pub(super) collider: &'a Collider<D>,
    centre: [f64; D],
    /// `None` if it is where its surface is.
    rotation: Option<Matrix<f64, D>>,
    velocity: [f64; D],
    spin: [f64; 3],
}

impl<const D: usize> PlacedCollider<'_, D> {
    /// The signed distance, which is negative inside, and the normal of the nearest surface.
    #[inline]
    pub fn distance(&self, to: [f64; D]) -> (f64, [f64; D]) {
        let surface = &self.collider.surface;
        let Some(turn) = &self.rotation else { return surface.distance(to) };
        let back = |b: usize| (0..D).map(|a| turn[a][b] * (to[a] - self.centre[a])).sum::<f64>();
        let (distance, normal) = surface.distance(from_fn(|b| surface.centre()[b] + back(b)));
        (distance, from_fn(|a| dot(&turn[a], &normal)))
    }

    /// The velocity of the body's point at a place.
    #[inline]
    pub fn velocity(&self, at: [f64; D]) -> [f64; D] {
        let (arm, spin) = (padded(from_fn::<_, D, _>(|a| at[a] - self.centre[a])), self.spin);
        from_fn(|a| {
            self.velocity[a] + spin[(a + 1) % 3] * arm[(a + 2) % 3]
                - spin[(a + 2) % 3] * arm[(a + 1) % 3]
        })
    }

    /// The normal at a node that counts as inside. If it `thickens`, a part that is less than two
    /// cells thick counts as that thick, so that it has nodes on each side of its middle.
    #[inline]
    pub(super) fn contact(&self, at: [f64; D], cell: f64, thickens: bool) -> Option<[f64; D]> {
        let (distance, normal) = self.distance(at);
        // A node on the surface is inside, however its position rounds.
        let is_inside = |distance: f64| distance <= 1e-6 * cell;
        let beyond = || self.distance(from_fn(|a| at[a] - (2.0 * cell - distance) * normal[a]));
        // Beyond a thin part the surface faces the other way, which it does not beside a corner.
        let is_thin = |(distance, other): (f64, [f64; D])| {
            !is_inside(distance) && dot(&normal, &other) < -0.5
        };
        (is_inside(distance) || thickens && distance < cell && is_thin(beyond())).then_some(normal)
    }
}

/// Stops a velocity from entering a surface that moves at `own`, and applies friction.
#[inline]
pub(super) fn apply_friction<const D: usize>(
    velocity: &mut [f64; D],
    (normal, own): ([f64; D], [f64; D]),
    friction: f64,
) {
    let relative: [f64; D] = from_fn(|a| velocity[a] - own[a]);
    let inward = -dot(&relative, &normal);
    if friction == f64::INFINITY {
        *velocity = own;
    } else if inward > 0.0 {
        let sliding: [f64; D] = from_fn(|a| relative[a] + inward * normal[a]);
        let speed = dot(&sliding, &sliding).sqrt();
        let kept = if speed > friction * inward { 1.0 - friction * inward / speed } else { 0.0 };
        *velocity = from_fn(|a| own[a] + kept * sliding[a]);
    }
}
