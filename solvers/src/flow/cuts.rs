//! The faces that obstacles cut, and what they change in a step.

use std::array::from_fn;
use std::collections::BTreeMap;

use super::{Body, Obstacle};
use crate::Real;
use crate::grid::{Cell, Domain, Side, Velocity};
use crate::obstacles::CutFace;
use crate::poisson::Poisson;

/// A face whose middle is nearer to a wall than this many cells moves with it, in a viscous gas.
const NEAREST: f64 = 0.05;

/// Through a face with the open share w flows w u + (1 − w) u_solid, and the pressure system has the
/// weight w there (Batty, Bertails and Bridson 2007). The stored velocity is the fluid's own u.
#[derive(Debug, Clone, Default)]
pub(super) struct Cuts {
    /// Every face near a surface, by its axis and its index, with the body's velocity along that axis.
    near: BTreeMap<(usize, usize), (CutFace, f64)>,
    /// Those of them that are partly open, and are no walls.
    partial: Vec<Partial>,
}

#[derive(Debug, Clone)]
struct Partial {
    axis: usize,
    face: usize,
    open: f64,
    speed: f64,
    /// The cells below and above, within the box.
    cells: [Option<usize>; 2],
    /// The same, but across a periodic side too.
    neighbours: [Option<usize>; 2],
}

impl Cuts {
    /// `domain` has the solid cells. Where bodies overlap, the one that leaves less open counts.
    pub fn new(domain: &Domain, obstacles: &[Obstacle]) -> Self {
        let (shape, mut own) = (domain.shape(), Self::default());
        for Obstacle { body, velocity } in obstacles {
            let Body::Cut { centre, cells } = body else { continue };
            for (at, cut) in cells.faces(domain, *centre) {
                let (axis, faces) = (cut.axis, shape.faces(cut.axis));
                let (first, speed) = (faces.index(at), velocity[axis] * shape.longest() as f64);
                let last = (domain.is_periodic(axis) && at[axis] == 0)
                    .then(|| first + shape.size()[axis] * faces.strides()[axis]);
                for face in [first].into_iter().chain(last) {
                    let kept = own.near.entry((axis, face)).or_insert((cut, speed));
                    if cut.open < kept.0.open {
                        *kept = (cut, speed);
                    }
                }
            }
        }
        let partial = |(&(axis, face), &(CutFace { open, .. }, speed)): (&_, &_)| {
            let (at, count): ([usize; 3], usize) =
                (shape.faces(axis).position(face), shape.size()[axis]);
            let cell = |n: usize| shape.index(from_fn(|a| if a == axis { n } else { at[a] }));
            let cells = [at[axis].checked_sub(1), Some(at[axis]).filter(|&n| n < count)]
                .map(|n| n.map(cell));
            let wrapped =
                |end: usize| domain.is_periodic(axis).then(|| cell((1 - end) * (count - 1)));
            let neighbours = [0, 1].map(|end| cells[end].or(wrapped(end)));
            let is_wall = (0..2).any(|end| match neighbours[end] {
                Some(cell) => domain.cell(cell) == Cell::Solid,
                None => domain.sides()[axis][end] == Side::Closed,
            });
            (open < 1.0 && !is_wall).then_some(Partial {
                axis,
                face,
                open,
                speed,
                cells,
                neighbours,
            })
        };
        own.partial = own.near.iter().filter_map(partial).collect();
        own
    }

    /// The same domain, with the open shares as its weights.
    pub fn weighted(&self, domain: Domain) -> Domain {
        let shape = domain.shape();
        let mut weights = Vec::from_iter(
            (0..shape.dimensions()).map(|axis| vec![1.0; shape.faces(axis).cells()]),
        );
        self.partial.iter().for_each(|own| weights[own.axis][own.face] = own.open);
        domain.with_weights(weights).expect("the arrays are the grid's, and hold shares")
    }

    /// Corrects `scale` times a divergence that took every face as wholly open.
    pub fn correct_divergence<T: Real>(&self, velocity: &Velocity<T>, scale: f64, out: &mut [T]) {
        for own in &self.partial {
            let lack =
                (1.0 - own.open) * (own.speed - velocity.component(own.axis)[own.face].wide());
            for (cell, sign) in own.cells.into_iter().zip([1.0, -1.0]) {
                cell.into_iter().for_each(|cell| out[cell] += T::of(sign * scale * lack));
            }
        }
    }

    /// Adds the rest of `scale` times a gradient that was weighted by the open shares.
    pub fn complete_gradient<T: Real>(
        &self,
        system: &Poisson<T>,
        scale: f64,
        velocity: &mut Velocity<T>,
    ) {
        let Some(domain) = system.operator().domain() else { return };
        for own in self.partial.iter().filter(|own| own.open > 0.0) {
            let [below, above] =
                own.neighbours.map(|cell| cell.map_or(0.0, |cell| system.solution()[cell].wide()));
            let weight = domain.weights(own.axis).map_or(1.0, |weights| weights[own.face]);
            velocity.component_mut(own.axis)[own.face] +=
                T::of(scale * weight * (1.0 / own.open - 1.0) * (above - below));
        }
    }

    /// The faces across an axis that a viscous gas does not reach, each with the body's velocity.
    pub fn covered(&self, axis: usize) -> impl Iterator<Item = (usize, f64)> {
        let is_covered = move |own: &&Partial| {
            own.axis == axis && self.near[&(axis, own.face)].0.distance < NEAREST
        };
        self.partial.iter().filter(is_covered).map(|own| (own.face, own.speed))
    }

    /// How far the surface is from a face, towards a covered one that is next to it `along` an axis,
    /// in cells. `None` unless either is near a surface.
    pub fn distance_to_wall(&self, axis: usize, faces: [usize; 2], along: usize) -> Option<f64> {
        let slope = |own: &CutFace| own.normal[along].abs().max(NEAREST);
        let share = match faces.map(|face| self.near.get(&(axis, face)).map(|own| &own.0)) {
            [Some(own), Some(wall)] => own.distance / (own.distance - wall.distance).max(NEAREST),
            [Some(own), None] => own.distance / slope(own),
            [None, Some(wall)] => 1.0 + wall.distance / slope(wall),
            [None, None] => return None,
        };
        Some(share.clamp(NEAREST, 1.0))
    }
}
