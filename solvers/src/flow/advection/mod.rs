//! Semi-Lagrangian advection (Stam 1999): each value is fetched from where one Euler step back
//! along the flow ends, by linear interpolation.
//!
//! Samples stop at the outermost values, or wrap round a periodic axis.

mod plain;
mod tuned;

use crate::grid::{Domain, Shape, Side, Velocity};
use crate::poisson::Motion;
use crate::{Cpu, Real};

/// The points at which a field is stored: cell centres, or the faces across one axis.
#[derive(Debug, Clone, Copy)]
struct Lattice {
    cells: Shape,
    points: Shape,
    across: Option<usize>,
    periodic: [bool; 3],
    /// The lower and the upper side along x are closed.
    closed_ends: [bool; 2],
}

impl Lattice {
    fn new(domain: &Domain, across: Option<usize>) -> Self {
        let cells = domain.shape();
        Self {
            cells,
            points: across.map_or(cells, |axis| cells.faces(axis)),
            across,
            periodic: std::array::from_fn(|axis| domain.is_periodic(axis)),
            closed_ends: domain.sides()[0].map(|side| side == Side::Closed),
        }
    }

    /// The cells below and above a point: the same one, unless the point is on a face.
    #[inline(always)]
    fn cells_beside(&self, at: [usize; 3]) -> [[usize; 3]; 2] {
        let (mut below, mut above) = (at, at);
        if let Some(axis) = self.across {
            let (last, periodic) = (self.cells.size()[axis] - 1, self.periodic[axis]);
            below[axis] = at[axis].checked_sub(1).unwrap_or(if periodic { last } else { 0 });
            above[axis] = if at[axis] <= last {
                at[axis]
            } else if periodic {
                0
            } else {
                last
            };
        }
        [below, above]
    }

    fn advect<T: Real, const N: usize>(
        &self,
        cpu: &Cpu,
        motion: &Motion<T>,
        from: [&[T]; N],
        to: [&mut [T]; N],
    ) {
        assert_eq!(motion.velocity.shape(), self.cells, "a velocity of another grid");
        if cpu.is_tuned() {
            tuned::advect(cpu, self, motion, from, to)
        } else {
            plain::advect(self, motion, from, to)
        }
    }
}

/// Carries `N` cell-centred fields along at once.
pub(crate) fn advect_cells<T: Real, const N: usize>(
    cpu: &Cpu,
    domain: &Domain,
    motion: &Motion<T>,
    from: [&[T]; N],
    to: [&mut [T]; N],
) {
    Lattice::new(domain, None).advect(cpu, motion, from, to);
}

/// Carries the velocity along itself. The faces of closed sides are left for the walls to set.
pub(super) fn advect_velocity<T: Real>(
    cpu: &Cpu,
    domain: &Domain,
    motion: &Motion<T>,
    to: &mut Velocity<T>,
) {
    for axis in 0..domain.shape().dimensions() {
        Lattice::new(domain, Some(axis)).advect(
            cpu,
            motion,
            [motion.velocity.component(axis)],
            [to.component_mut(axis)],
        );
    }
}
