//! What the relaxation methods share: turning a sweep into a [`Kernel`].

use std::f64::consts::PI;
use std::ops::Range;

use super::rows::{AnyRows, Rows};
use super::tuned::{Buffer, Gains, Order, Stencil};
use super::{Operator, Poisson, Solver};
use crate::grid::{Domain, Side};
use crate::{Cpu, Error, Kernel, Pace, Progress, Real, half};

/// A plain sweep `(b, x, number)`, which works on the problem's own arrays. Sweeps are numbered from
/// 0 at each start.
pub(super) struct Plain<T> {
    sweep: Box<Sweep<T>>,
    done: usize,
    pace: Pace,
}
type Sweep<T> = dyn FnMut(&[T], &mut [T], usize) + Send;

impl<T: Real> Plain<T> {
    pub fn solver(
        pace: Pace,
        sweep: impl FnMut(&[T], &mut [T], usize) + Send + 'static,
    ) -> Solver<T> {
        Box::new(Self { sweep: Box::new(sweep), done: 0, pace })
    }
}

impl<T: Real> Kernel for Plain<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        problem.clear_outside();
        self.done = 0;
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        for number in self.done..self.done + count {
            let (_, b, x) = problem.parts_mut();
            (self.sweep)(b, x, number);
            problem.round_solution();
        }
        self.done += count;
        Progress::took(count)
    }

    fn pace(&self) -> Pace {
        self.pace
    }
}

/// Tuned sweeps `(stencil, b, x, numbers)`, which work on copies in the stencil's layout.
pub(super) struct Tuned<T> {
    stencil: Stencil<T>,
    b: Buffer<T>,
    x: Buffer<T>,
    sweeps: Box<Sweeps<T>>,
    done: usize,
    pace: Pace,
}
type Sweeps<T> = dyn FnMut(&Stencil<T>, &[T], &mut Buffer<T>, Range<usize>) + Send;

impl<T: Real> Tuned<T> {
    pub fn solver(
        stencil: Stencil<T>,
        pace: Pace,
        sweeps: impl FnMut(&Stencil<T>, &[T], &mut Buffer<T>, Range<usize>) + Send + 'static,
    ) -> Solver<T> {
        let (b, x) = (stencil.zeros(), stencil.zeros());
        Box::new(Self { b, x, stencil, sweeps: Box::new(sweeps), done: 0, pace })
    }
}

impl<T: Real> Kernel for Tuned<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        problem.clear_outside();
        let (_, b, x) = problem.parts_mut();
        self.stencil.pack(b, &mut self.b);
        self.stencil.pack(x, &mut self.x);
        self.done = 0;
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        let numbers = self.done..self.done + count;
        match problem.half_scale() {
            None => (self.sweeps)(&self.stencil, &self.b, &mut self.x, numbers),
            Some(scale) => numbers.for_each(|number| {
                (self.sweeps)(&self.stencil, &self.b, &mut self.x, number..number + 1);
                half::round(&problem.cpu, &mut self.x, scale);
            }),
        }
        self.done += count;
        Progress::took(count)
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.stencil.unpack(&self.x, problem.solution_mut());
    }

    fn pace(&self) -> Pace {
        self.pace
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
            Tuned::solver(stencil, Pace::Unchecked, move |stencil, b, x, sweeps| {
                stencil.sweep(x, b, &gains, omega.is_one(), sweeps.len())
            })
        }
        Some(domain) if order == Order::RedBlack => {
            let (rows, [nx, ny, nz]) = (AnyRows::new(operator), domain.shape().size());
            Plain::solver(Pace::Unchecked, move |b, x, _| {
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
            Plain::solver(Pace::Unchecked, move |b, x, _| {
                (0..x.len()).for_each(|i| relax(&rows, i, omega, b, x))
            })
        }
    }
}

/// The factor by which a Jacobi sweep damps the smoothest mode of the domain's empty box.
pub(super) fn smoothest_mode_factor(domain: &Domain) -> f64 {
    let sealed = !domain.sides().as_flattened().contains(&Side::Open);
    let couplings = domain.couplings();
    let eigenvalues =
        domain.sides().iter().zip(domain.shape().size()).zip(couplings).map(|((sides, n), c)| {
            let half_waves = match sides {
                [Side::Open, Side::Open] => 1.0,
                [Side::Open, _] | [_, Side::Open] => 0.5,
                _ if !sealed => 0.0,
                [Side::Periodic, _] => 2.0,
                _ => 1.0,
            };
            c * (2.0 - 2.0 * (PI * half_waves / n.max(2) as f64).cos())
        });
    // A sealed box's smoothest mode varies along one axis; an open box's along every open axis.
    let smallest = if sealed { eigenvalues.fold(f64::MAX, f64::min) } else { eigenvalues.sum() };
    (1.0 - smallest / (2.0 * couplings.iter().sum::<f64>())).max(0.0)
}
