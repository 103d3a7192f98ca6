//! The two ends of a pressure projection, and the walls that bound it.
//!
//! With velocities in cells a second, the system is A p = −div u* / Δt at unit spacing, and then
//! u = u* − Δt grad p.

use crate::Real;
use crate::grid::{Cell, Domain, Side, Velocity};

/// The faces whose velocity is given: those of closed sides and of solid cells.
#[derive(Debug, Clone)]
pub(super) struct Walls<T> {
    /// For each axis, `(face, velocity)`.
    faces: Vec<Vec<(u32, T)>>,
}

impl<T: Real> Walls<T> {
    /// `velocity(cell, axis)` is that of a solid cell.
    pub fn new(domain: &Domain, velocity: impl Fn(usize, usize) -> f64) -> Self {
        let shape = domain.shape();
        let along = |axis: usize| {
            let (faces, count, sides) =
                (shape.faces(axis), shape.size()[axis], domain.sides()[axis]);
            let wall = |(face, at): (usize, [usize; 3])| {
                if at[axis] == 0 && sides[0] == Side::Closed
                    || at[axis] == count && sides[1] == Side::Closed
                {
                    return Some((face as u32, T::zero()));
                }
                let wraps = |other_end: usize| domain.is_periodic(axis).then_some(other_end);
                let beside = [
                    at[axis].checked_sub(1).or(wraps(count - 1)),
                    (at[axis] < count).then_some(at[axis]).or(wraps(0)),
                ];
                let cell = |n: usize| {
                    shape.index(std::array::from_fn(|a| if a == axis { n } else { at[a] }))
                };
                let solid = beside
                    .into_iter()
                    .flatten()
                    .map(cell)
                    .find(|&cell| domain.cell(cell) == Cell::Solid)?;
                Some((face as u32, T::of(velocity(solid, axis))))
            };
            faces.positions().enumerate().filter_map(wall).collect()
        };
        Self { faces: (0..shape.dimensions()).map(along).collect() }
    }

    pub fn impose(&self, velocity: &mut Velocity<T>) {
        for (axis, faces) in self.faces.iter().enumerate() {
            let values = velocity.component_mut(axis);
            faces.iter().for_each(|&(face, value)| values[face as usize] = value);
        }
    }
}

/// Writes `scale` times the net outflow of each cell.
#[inline(always)]
pub(super) fn divergence<T: Real>(velocity: &Velocity<T>, scale: T, out: &mut [T]) {
    let shape = velocity.shape();
    out.fill(T::zero());
    for axis in 0..shape.dimensions() {
        // Along `axis`, the arrays are blocks of cells, and blocks of one more layer of faces.
        let (layer, count) = (shape.strides()[axis], shape.size()[axis]);
        for (cells, faces) in
            out.chunks_mut(layer * count).zip(velocity.component(axis).chunks(layer * (count + 1)))
        {
            for ((out, &lower), &upper) in cells.iter_mut().zip(faces).zip(&faces[layer..]) {
                *out += scale * (upper - lower);
            }
        }
    }
}

/// Adds `term(value below, value above)` to each face across `axis`. Beyond a side that is not
/// periodic, the value is `outside(value inside)`.
#[inline(always)]
pub(super) fn add_across_faces<T: Real>(
    domain: &Domain,
    axis: usize,
    cells: &[T],
    faces: &mut [T],
    outside: impl Fn(T) -> T,
    term: impl Fn(T, T) -> T,
) {
    let (layer, count, periodic) =
        (domain.shape().strides()[axis], domain.shape().size()[axis], domain.is_periodic(axis));
    for (cells, faces) in cells.chunks(layer * count).zip(faces.chunks_mut(layer * (count + 1))) {
        for ((face, &below), &above) in faces[layer..].iter_mut().zip(cells).zip(&cells[layer..]) {
            *face += term(below, above);
        }
        for (n, (&first, &last)) in cells.iter().zip(&cells[layer * (count - 1)..]).enumerate() {
            faces[n] += term(if periodic { last } else { outside(first) }, first);
            faces[layer * count + n] += term(last, if periodic { first } else { outside(last) });
        }
    }
}
