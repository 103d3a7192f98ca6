//! The shapes of colliders.

use std::array::from_fn;
use std::sync::Arc;

use super::DistanceField;
use crate::mpm::matrix::dot;

/// The surface of a body.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they are")]
pub enum Surface<const D: usize> {
    /// Solid behind the plane. The normal points out, and may have any length.
    Plane { point: [f64; D], normal: [f64; D] },
    /// A ball, or a disc in 2D.
    Sphere { centre: [f64; D], radius: f64 },
    /// Infinitely long, along z.
    Cylinder { centre: [f64; D], radius: f64 },
    /// An axis-aligned box.
    Box { centre: [f64; D], size: [f64; D] },
    /// Any shape. The field's places are from the centre.
    Sampled { centre: [f64; D], field: Arc<DistanceField<D>> },
}

/// A vector's length and direction.
#[inline]
pub(super) fn split<const D: usize>(vector: [f64; D]) -> (f64, [f64; D]) {
    let length = dot(&vector, &vector).sqrt();
    (length, vector.map(|x| if length > 0.0 { x / length } else { 0.0 }))
}

impl<const D: usize> Surface<D> {
    /// The point that it turns about.
    pub fn centre(&self) -> [f64; D] {
        match *self {
            Self::Plane { point: centre, .. }
            | Self::Sphere { centre, .. }
            | Self::Cylinder { centre, .. }
            | Self::Box { centre, .. }
            | Self::Sampled { centre, .. } => centre,
        }
    }

    /// A bound on how far it reaches from its centre along each axis.
    pub fn reach(&self) -> [f64; D] {
        match self {
            Self::Plane { .. } => [f64::INFINITY; D],
            Self::Sphere { radius, .. } => [*radius; D],
            Self::Cylinder { radius, .. } => {
                from_fn(|a| if a < 2 { *radius } else { f64::INFINITY })
            }
            Self::Box { size, .. } => size.map(|side| side / 2.0),
            Self::Sampled { field, .. } => {
                from_fn(|a| (-field.first[a]).max(field.first[a] + field.size()[a]))
            }
        }
    }

    /// A bound on how far it reaches from its centre.
    pub(super) fn radius(&self) -> f64 {
        if let Self::Sphere { radius, .. } = self { *radius } else { split(self.reach()).0 }
    }

    /// The signed distance, which is negative inside, and the normal of the nearest surface.
    pub fn distance(&self, to: [f64; D]) -> (f64, [f64; D]) {
        match *self {
            Self::Plane { point, normal } => {
                let normal = split(normal).1;
                (dot(&from_fn(|a| to[a] - point[a]), &normal), normal)
            }
            Self::Sphere { centre, radius } => {
                let (length, normal) = split(from_fn(|a| to[a] - centre[a]));
                (length - radius, normal)
            }
            Self::Cylinder { centre, radius } => {
                let (length, normal) =
                    split(from_fn(|a| if a < 2 { to[a] - centre[a] } else { 0.0 }));
                (length - radius, normal)
            }
            Self::Sampled { centre, ref field } => field.distance(from_fn(|a| to[a] - centre[a])),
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
