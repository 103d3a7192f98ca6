//! What the stationary methods share: turning a sweep into a [`Kernel`].

use super::rows::{AnyRows, Rows};
use super::tuned::{Buffer, Gains, Order, Stencil};
use super::{Operator, Poisson, Solver};
use crate::{Cpu, Error, Kernel, Pace, Progress, Real};

/// A plain sweep `(b, x)`, which works on the problem's own arrays.
pub(super) struct Plain<T>(Box<Sweep<T>>);
type Sweep<T> = dyn FnMut(&[T], &mut [T]) + Send;

impl<T: Real> Plain<T> {
    pub fn solver(sweep: impl FnMut(&[T], &mut [T]) + Send + 'static) -> Solver<T> {
        Box::new(Self(Box::new(sweep)))
    }
}

impl<T: Real> Kernel for Plain<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        let (operator, _, x) = problem.parts_mut();
        operator.clear_outside(x);
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        let (_, b, x) = problem.parts_mut();
        (0..count).for_each(|_| (self.0)(b, x));
        Progress::took(count)
    }

    fn pace(&self) -> Pace {
        Pace::Unchecked
    }
}

/// Tuned sweeps `(stencil, b, x, count)`, which work on copies in the stencil's layout.
pub(super) struct Tuned<T> {
    stencil: Stencil<T>,
    b: Buffer<T>,
    x: Buffer<T>,
    sweeps: Box<Sweeps<T>>,
}
type Sweeps<T> = dyn FnMut(&Stencil<T>, &[T], &mut Buffer<T>, usize) + Send;

impl<T: Real> Tuned<T> {
    pub fn solver(
        stencil: Stencil<T>,
        sweeps: impl FnMut(&Stencil<T>, &[T], &mut Buffer<T>, usize) + Send + 'static,
    ) -> Solver<T> {
        Box::new(Self { b: stencil.zeros(), x: stencil.zeros(), stencil, sweeps: Box::new(sweeps) })
    }
}

impl<T: Real> Kernel for Tuned<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        let (operator, b, x) = problem.parts_mut();
        operator.clear_outside(x);
        self.stencil.pack(b, &mut self.b);
        self.stencil.pack(x, &mut self.x);
        Ok(())
    }

    fn step(&mut self, _: &mut Poisson<T>, count: usize) -> Progress {
        (self.sweeps)(&self.stencil, &self.b, &mut self.x, count);
        Progress::took(count)
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.stencil.unpack(&self.x, problem.solution_mut());
    }

    fn pace(&self) -> Pace {
        Pace::Unchecked
    }
}

/// The update of Gauss-Seidel (ω = 1) and of SOR, for one unknown.
#[inline(always)]
pub(super) fn relax<T: Real>(rows: &impl Rows<T>, i: usize, omega: T, b: &[T], x: &mut [T]) {
    let diagonal = rows.diagonal()[i];
    if !diagonal.is_zero() {
        let settled = rows.remainder(i, b[i], x) / diagonal;
        x[i] = if omega.is_one() { settled } else { x[i] + omega * (settled - x[i]) };
    }
}

/// Relaxes the unknowns in place, one after another: in their own order for
/// [`Order::Wavefront`], and by colour for [`Order::RedBlack`], which needs a grid.
pub(super) fn in_place<T: Real>(
    operator: &Operator,
    cpu: &Cpu,
    order: Order,
    omega: f64,
) -> Solver<T> {
    let omega = T::of(omega);
    match operator.domain() {
        Some(domain) if cpu.is_tuned() => {
            let stencil = Stencil::of_domain(domain, order, cpu);
            let gains: Gains<T> = stencil.gains(|diagonal| omega / diagonal);
            Tuned::solver(stencil, move |stencil, b, x, count| {
                stencil.sweep(x, b, &gains, omega.is_one(), count)
            })
        }
        Some(domain) if order == Order::RedBlack => {
            let (rows, [nx, ny, nz]) = (AnyRows::new(operator), domain.shape().size());
            Plain::solver(move |b, x| {
                for (colour, row) in
                    (0..2).flat_map(|colour| (0..ny * nz).map(move |row| (colour, row)))
                {
                    for i in ((colour + row % ny + row / ny) % 2..nx).step_by(2) {
                        relax(&rows, row * nx + i, omega, b, x);
                    }
                }
            })
        }
        _ => {
            let rows = AnyRows::new(operator);
            Plain::solver(move |b, x| (0..x.len()).for_each(|i| relax(&rows, i, omega, b, x)))
        }
    }
}
