//! Static bodies that solids collide with.

use std::array::from_fn;

use super::matrix::dot;

/// The surface of a body.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they are")]
pub enum Surface<const D: usize> {
    /// Solid behind the plane. The normal points out, and may have any length.
    Plane { point: [f64; D], normal: [f64; D] },
    /// A ball, or a disc in 2D.
    Sphere { centre: [f64; D], radius: f64 },
    /// An axis-aligned box.
    Box { centre: [f64; D], size: [f64; D] },
}

/// A body with Coulomb friction (Stomakhin et al. 2013, section 8).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Collider<const D: usize> {
    /// Its shape.
    pub surface: Surface<D>,
    /// The coefficient of friction. Infinity makes it sticky: nothing slides or leaves.
    pub friction: f64,
}

impl<const D: usize> Surface<D> {
    /// The signed distance, which is negative inside, and the normal of the nearest surface.
    pub fn distance(&self, to: [f64; D]) -> (f64, [f64; D]) {
        let split = |vector: [f64; D]| {
            let length = dot(&vector, &vector).sqrt();
            (length, vector.map(|x| if length > 0.0 { x / length } else { 0.0 }))
        };
        match *self {
            Self::Plane { point, normal } => {
                let normal = split(normal).1;
                (dot(&from_fn(|a| to[a] - point[a]), &normal), normal)
            }
            Self::Sphere { centre, radius } => {
                let (length, normal) = split(from_fn(|a| to[a] - centre[a]));
                (length - radius, normal)
            }
            Self::Box { centre, size } => {
                let beyond: [f64; D] = from_fn(|a| (to[a] - centre[a]).abs() - size[a] / 2.0);
                let most = beyond.into_iter().fold(f64::MIN, f64::max);
                // Inside, faces that are equally near share the normal.
                let part = |a: usize| {
                    if most > 0.0 {
                        beyond[a].max(0.0)
                    } else {
                        f64::from(beyond[a] >= most - 1e-9 * size[a])
                    }
                };
                let (length, normal) = split(from_fn(|a| part(a).copysign(to[a] - centre[a])));
                (if most > 0.0 { length } else { most }, normal)
            }
        }
    }
}

impl<const D: usize> Collider<D> {
    /// A body with this friction.
    pub fn new(surface: Surface<D>, friction: f64) -> Self {
        Self { surface, friction }
    }
}

/// Stops a velocity from entering a surface, and applies friction. Returns true on contact.
#[inline]
pub(super) fn apply_friction<const D: usize>(
    velocity: &mut [f64; D],
    normal: [f64; D],
    friction: f64,
) -> bool {
    let inward = -dot(velocity, &normal);
    if friction == f64::INFINITY {
        *velocity = [0.0; D];
    } else if inward > 0.0 {
        let sliding: [f64; D] = from_fn(|a| velocity[a] + inward * normal[a]);
        let speed = dot(&sliding, &sliding).sqrt();
        *velocity = sliding.map(|v| {
            if speed > friction * inward { v * (1.0 - friction * inward / speed) } else { 0.0 }
        });
    }
    friction == f64::INFINITY || inward > 0.0
}
