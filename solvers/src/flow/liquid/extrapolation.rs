//! Extrapolates a liquid's velocity into the air and the solids, where particles also sample it.

use super::cells_beside;
use crate::Real;
use crate::grid::{Cell, Domain, Shape};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Face {
    Known,
    /// A face in the air with particles near it. Away from the liquid, those are in free fall.
    Spray,
    /// Between a wall and the air. Spray may leave the wall, but not enter it.
    Dry,
    Queued,
    Unknown,
}

/// Each new layer of faces takes the mean of its known neighbours (Bridson 2015).
#[derive(Debug, Clone, Default)]
pub(super) struct Extrapolation {
    faces: Vec<Face>,
    front: Vec<u32>,
    next: Vec<u32>,
}

impl Extrapolation {
    /// Extrapolates `layers[0]` layers of faces from the liquid, overwriting any spray, and then
    /// `layers[1]` from both. `spray(face)` is the free-fall speed of any particles near a face.
    pub fn extend<T: Real>(
        &mut self,
        (domain, axis): (&Domain, usize),
        spray: &dyn Fn(usize) -> Option<T>,
        layers: [usize; 2],
        speeds: &mut [T],
    ) {
        self.faces.clear();
        let (layer, count) = (domain.shape().strides()[axis], domain.shape().size()[axis]);
        let blocks = 0..domain.shape().cells() / (layer * count);
        let all = blocks.flat_map(|block| {
            (0..layer * (count + 1)).map(move |n| cells_beside([layer, count], block, n))
        });
        all.enumerate().for_each(|(face, beside)| {
            let (kinds, own) = (
                beside.map(|cell| cell.map_or(Cell::Solid, |cell| domain.cell(cell))),
                speeds[face],
            );
            let (state, speed) = match kinds {
                [Cell::Fluid, _] | [_, Cell::Fluid] => (Face::Known, own),
                [Cell::Solid, Cell::Solid] => (Face::Unknown, T::zero()),
                [Cell::Solid, Cell::Air] => {
                    (Face::Dry, spray(face).map_or(own, |free| free.max(own)))
                }
                [Cell::Air, Cell::Solid] => {
                    (Face::Dry, spray(face).map_or(own, |free| free.min(own)))
                }
                [Cell::Air, Cell::Air] => {
                    spray(face).map_or((Face::Unknown, T::zero()), |_| (Face::Spray, own))
                }
            };
            speeds[face] = speed;
            self.faces.push(state);
        });
        let shape = domain.shape().faces(axis);
        self.front.clear();
        self.find_front(|_, state| state == Face::Known);
        self.spread(shape, layers[0], speeds);
        self.find_front(|face, state| {
            state == Face::Spray || state == Face::Dry && spray(face).is_some()
        });
        self.spread(shape, layers[1], speeds);
    }

    fn find_front(&mut self, is_source: impl Fn(usize, Face) -> bool) {
        for (face, state) in
            self.faces.iter_mut().enumerate().filter(|own| is_source(own.0, *own.1))
        {
            *state = Face::Known;
            self.front.push(face as u32);
        }
    }

    #[inline(never)]
    fn spread<T: Real>(&mut self, shape: Shape, layers: usize, speeds: &mut [T]) {
        let Self { faces, front, next } = self;
        for _ in 0..layers {
            next.clear();
            for neighbour in front.iter().flat_map(|&face| neighbours(shape, face as usize)) {
                if matches!(faces[neighbour], Face::Spray | Face::Unknown) {
                    faces[neighbour] = Face::Queued;
                    next.push(neighbour as u32);
                }
            }
            for face in next.iter().map(|&face| face as usize) {
                let known = neighbours(shape, face)
                    .into_iter()
                    .filter(|&other| faces[other] == Face::Known);
                let (sum, count) = known.fold((T::zero(), T::zero()), |(sum, n), other| {
                    (sum + speeds[other], n + T::one())
                });
                speeds[face] = sum / count;
            }
            next.iter().for_each(|&face| faces[face as usize] = Face::Known);
            std::mem::swap(front, next);
        }
    }
}

/// A face's six neighbours. One that would lie outside the grid is replaced by the face itself.
#[inline(always)]
fn neighbours(shape: Shape, face: usize) -> [usize; 6] {
    let (at, size, strides) = (shape.position(face), shape.size(), shape.strides());
    std::array::from_fn(|n| match (n / 2, n % 2) {
        (axis, 0) if at[axis] > 0 => face - strides[axis],
        (axis, 1) if at[axis] + 1 < size[axis] => face + strides[axis],
        _ => face,
    })
}
