//! Semi-Lagrangian advection: each value is interpolated at the end of a backtrace along the flow.
//! `scheme` holds the options, `plain` the reference code, and `tuned` the vectorised code.
//!
//! Samples are clamped to the outermost values, or wrap round a periodic axis. The faces of closed
//! sides keep their values. Nothing is sampled through a wall: see `near_walls`.

mod lattice;
mod near_walls;
mod origins;
mod plain;
mod scheme;
mod tuned;

use lattice::Lattice;
pub use scheme::Advection;
pub(crate) use scheme::SCHEMES;

use crate::grid::Motion;
use crate::grid::{Domain, Velocity};
use crate::obstacles::barriers::{Barriers, WalledDomain};
use crate::{Cpu, Real};

/// The most fields that share one backtrace. Unused ones are empty slices.
pub(crate) const MOST_FIELDS: usize = 6;
type Sources<'a, T> = [&'a [T]; MOST_FIELDS];
type Targets<'a, T> = [&'a mut [T]; MOST_FIELDS];

/// One sweep over a lattice.
#[derive(Clone, Copy)]
struct Pass<'a, T> {
    scheme: Advection,
    lattice: Lattice,
    barriers: Option<&'a Barriers>,
    motion: &'a Motion<T>,
    from: Sources<'a, T>,
    /// The fields after a first pass. If given, this pass is MacCormack's correction.
    forward: Option<Sources<'a, T>>,
}

impl<T: Real> Pass<'_, T> {
    #[inline(never)]
    fn run(&self, cpu: &Cpu, to: Targets<T>) {
        assert_eq!(self.motion.velocity.shape(), self.lattice.cells, "a velocity of another grid");
        if cpu.is_tuned() { tuned::run(cpu, self, to) } else { plain::run(self, to) }
    }
}

/// A scheme, with scratch for its intermediate result.
#[derive(Debug, Clone)]
pub(crate) struct Advector<T> {
    scheme: Advection,
    forward: [Vec<T>; MOST_FIELDS],
}

impl<T: Real> Advector<T> {
    pub fn new(scheme: Advection) -> Self {
        Self { scheme, forward: Default::default() }
    }

    fn advect(
        &mut self,
        cpu: &Cpu,
        (lattice, barriers, motion): (Lattice, Option<&Barriers>, &Motion<T>),
        from: Sources<T>,
        to: Targets<T>,
    ) {
        let mut pass = Pass { scheme: self.scheme, lattice, barriers, motion, from, forward: None };
        if self.scheme.is_corrected {
            self.forward
                .iter_mut()
                .zip(from)
                .for_each(|(own, from)| own.resize(from.len(), T::zero()));
            pass.run(cpu, self.forward.each_mut().map(Vec::as_mut_slice));
            pass.forward = Some(self.forward.each_ref().map(Vec::as_slice));
        }
        pass.run(cpu, to);
    }

    /// Advects one field: in the cells, or on the faces `across` an axis.
    pub fn advect_field(
        &mut self,
        cpu: &Cpu,
        ((domain, barriers), across): (WalledDomain, Option<usize>),
        motion: &Motion<T>,
        from: &[T],
        to: &mut [T],
    ) {
        let (mut sources, mut targets) = (Sources::default(), Targets::default());
        (sources[0], targets[0]) = (from, to);
        self.advect(cpu, (Lattice::new(domain, across), barriers, motion), sources, targets);
    }

    pub(crate) fn advect_cells(
        &mut self,
        cpu: &Cpu,
        (domain, barriers): WalledDomain,
        motion: &Motion<T>,
        from: Sources<T>,
        to: Targets<T>,
    ) {
        self.advect(cpu, (Lattice::new(domain, None), barriers, motion), from, to);
    }

    pub(crate) fn advect_faces(
        &mut self,
        cpu: &Cpu,
        space: WalledDomain,
        motion: &Motion<T>,
        from: &Velocity<T>,
        to: &mut Velocity<T>,
    ) {
        for axis in 0..space.0.shape().dimensions() {
            let (from, to) = (from.component(axis), to.component_mut(axis));
            self.advect_field(cpu, (space, Some(axis)), motion, from, to);
        }
    }
}

/// Moves points along the flow in `steps` steps of the midpoint rule. `points` holds the
/// coordinates of one point after another, in cells from the grid's corner.
pub(crate) fn move_points<T: Real>(
    cpu: &Cpu,
    domain: &Domain,
    motion: &Motion<T>,
    steps: usize,
    points: &mut [T],
) {
    assert_eq!(motion.velocity.shape(), domain.shape(), "a velocity of another grid");
    let (lattice, step) = (Lattice::new(domain, None), T::of(motion.time_step / steps as f64));
    if cpu.is_tuned() {
        tuned::move_points(cpu, &lattice, &motion.velocity, (step, steps), points);
    } else {
        plain::move_points(&lattice, &motion.velocity, (step, steps), points);
    }
}
