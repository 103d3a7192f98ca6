//! Preconditioned conjugate gradients.

use std::sync::Arc;

use super::amg::Amg;
use super::preconditioner::{
    Diagonal, IncompleteCholesky, Preconditioner, TunedDiagonal, TunedIncompleteCholesky,
};
use super::rows::AnyRows;
use super::space::{PlainSpace, Space};
use super::tuned::{Buffer, Order, Stencil, TunedSpace};
use super::{Method, Operator, Poisson, Solver};
use crate::entry::{Entry, Options};
use crate::real::dot;
use crate::{Cpu, Error, Halt, Kernel, Pace, Progress, Real};

/// Conjugate gradients on M⁻¹ A (Saad 2003, algorithm 9.1).
#[derive(Clone, Copy)]
pub(crate) enum Pcg {
    /// With the share of the dropped fill that it returns to the diagonal.
    IncompleteCholesky(f64),
    Diagonal,
    Amg,
}

impl Pcg {
    pub const ENTRY: Entry = Entry::new("pcg", "Preconditioned conjugate gradients")
        .citing("Meijerink and van der Vorst 1977; Gustafsson 1978")
        .with_options(&[("preconditioner", "`mic0` (default), `ic0`, `diagonal` or `amg`")]);

    pub const PRECONDITIONERS: [(&str, Self); 4] = [
        ("mic0", Self::IncompleteCholesky(0.97)),
        ("ic0", Self::IncompleteCholesky(0.0)),
        ("diagonal", Self::Diagonal),
        ("amg", Self::Amg),
    ];

    pub fn new(options: &Options) -> Result<Self, Error> {
        options.choice("preconditioner", &Self::PRECONDITIONERS)
    }
}

impl Method for Pcg {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let factor = |modification| IncompleteCholesky::new(&AnyRows::new(operator), modification);
        let plain = || PlainSpace::new(AnyRows::new(operator));
        Ok(match (operator.domain().filter(|_| cpu.is_tuned()), *self) {
            (_, Self::Amg) => Amg(Step::Conjugate).set_up(operator, cpu)?,
            (None, Self::Diagonal) => {
                Iteration::conjugate(plain(), Diagonal::new(&AnyRows::new(operator)))
            }
            (None, Self::IncompleteCholesky(tau)) => Iteration::conjugate(plain(), factor(tau)),
            (Some(domain), Self::Diagonal) => {
                let stencil = Arc::new(Stencil::of_domain(domain, Order::RedBlack, cpu));
                Iteration::conjugate(TunedSpace::new(stencil.clone()), TunedDiagonal::new(stencil))
            }
            (Some(domain), Self::IncompleteCholesky(tau)) => {
                let stencil = Arc::new(Stencil::of_domain(domain, Order::Wavefront, cpu));
                let preconditioner = TunedIncompleteCholesky::new(stencil.clone(), &factor(tau));
                Iteration::conjugate(TunedSpace::new(stencil), preconditioner)
            }
        })
    }
}

/// What an iteration does with z = M⁻¹ r.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A line search along z, made conjugate to the last direction.
    Conjugate,
    /// A line search along z alone.
    Search,
    /// x ← x + z.
    Whole,
}

/// The iteration itself, over any space and preconditioner.
pub(super) struct Iteration<T, S, M> {
    space: S,
    preconditioner: M,
    step: Step,
    x: Buffer<T>,
    r: Buffer<T>,
    p: Buffer<T>,
    /// ‖r‖².
    residual: f64,
    /// The ‖r‖² below which r is rounding noise.
    floor: f64,
    /// r · z of the last step, or 0 before the first.
    rho: f64,
    /// p · A p of the last step.
    curvature: f64,
    /// How much each of the last four steps reduced the squared energy norm of the error.
    gains: [f64; 4],
}

/// Convergence is slow if a step's reduction exceeds this share of that of four steps earlier. That
/// is a factor of 0.4 in the error for each step.
const SLOW: f64 = 6e-4;

impl<T: Real, S: Space<T>, M: Preconditioner<T>> Iteration<T, S, M> {
    pub fn conjugate(space: S, preconditioner: M) -> Solver<T> {
        Self::solver(space, preconditioner, Step::Conjugate)
    }

    pub fn solver(space: S, preconditioner: M, step: Step) -> Solver<T> {
        let [x, r, p] = [(); 3].map(|()| Buffer::zeros(space.len()));
        Box::new(Self {
            space,
            preconditioner,
            step,
            x,
            r,
            p,
            residual: 0.0,
            floor: 0.0,
            rho: 0.0,
            curvature: 0.0,
            gains: [0.0; 4],
        })
    }

    /// One step, or the reason why there can be none.
    fn advance(&mut self, problem: &Poisson<T>) -> Result<(), Halt> {
        let (z, rho) = self.preconditioner.apply(&self.r, self.residual);
        let beta = match self.step {
            Step::Conjugate if self.rho != 0.0 && M::IS_LINEAR => rho / self.rho,
            Step::Conjugate if self.rho != 0.0 => {
                -dot(z, self.space.last_product()) / self.curvature
            }
            _ => 0.0,
        };
        let curvature = self.space.update_direction(z, beta, &mut self.p);
        self.curvature = curvature;
        // Where M is not linear, z may point uphill, and the step is then backwards.
        if !(curvature > 0.0 && (rho > 0.0 || rho < 0.0 && !M::IS_LINEAR) && rho.is_finite()) {
            // A grid's operator is positive semi-definite, so on a grid this is rounding.
            return Err(if curvature < 0.0 && problem.operator().domain().is_none() {
                let evidence =
                    format!("conjugate gradients found a direction p with p·Ap = {curvature:.3e}");
                Halt::Breakdown(Error::Indefinite { evidence })
            } else {
                Halt::Done
            });
        }
        let alpha = if self.step == Step::Whole { 1.0 } else { rho / curvature };
        let norms = self.space.advance(alpha, &self.p, &mut self.x, &mut self.r);
        // A rise this close to the floor is the null space growing, which only a restart removes.
        let is_null_space_growing =
            M::IS_STEADY && norms.residual > self.residual && self.residual < 1e4 * self.floor;
        (self.rho, self.residual) = (rho, norms.residual);
        self.gains.rotate_left(1);
        let earlier = std::mem::replace(&mut self.gains[3], alpha * rho);
        if earlier > 0.0 && alpha * rho > SLOW * earlier && self.preconditioner.set_strong(true) {
            // Restart (β = 0): the directions so far are conjugate only under the old M.
            self.rho = f64::INFINITY;
        }
        // Below this floor, r no longer tracks b − A x, and its null-space part takes over.
        self.floor =
            (0.5 * T::epsilon().wide()).powi(2) * (norms.scaled_x + problem.rhs_norm().powi(2));
        if is_null_space_growing {
            self.floor = f64::INFINITY;
        }
        Ok(())
    }

    fn is_done(&self, problem: &Poisson<T>) -> bool {
        self.residual <= self.floor.max((problem.target() * problem.rhs_norm()).powi(2))
    }
}

impl<T: Real, S: Space<T>, M: Preconditioner<T>> Kernel for Iteration<T, S, M> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        problem.clear_outside();
        let (_, b, x) = problem.parts_mut();
        let (cpu, cells) = self.space.threads();
        self.residual = cpu.enter(cells, || self.space.load(b, x, &mut self.x, &mut self.r));
        (self.rho, self.floor, self.gains) = (0.0, 0.0, [0.0; 4]);
        self.preconditioner.set_strong(false);
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        let (cpu, cells) = self.space.threads();
        cpu.enter(cells, || {
            for steps in 0..count {
                // The first step after a start is always taken, so that a restart can improve x.
                let result = if self.rho != 0.0 && self.is_done(problem) {
                    Err(Halt::Done)
                } else {
                    self.advance(problem)
                };
                if let Err(halt) = result {
                    return Progress::halted(steps, halt);
                }
            }
            if self.is_done(problem) {
                Progress::halted(count, Halt::Done)
            } else {
                Progress::took(count)
            }
        })
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.space.store(&self.x, problem.solution_mut());
    }

    fn pace(&self) -> Pace {
        Pace::SelfChecked
    }
}
