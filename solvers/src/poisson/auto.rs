//! The fastest method that applies.

use super::mgpcg::Mgpcg;
use super::pcg::Pcg;
use super::spectral::Spectral;
use super::{Method, Operator, Poisson, Solver};
use crate::registry::{Entry, Options};
use crate::{Cpu, Error, Kernel, Pace, Progress, Real};

/// `spectral` for an empty box, `mgpcg` for any other grid, and `pcg` with IC(0) for a matrix.
pub(crate) struct Auto;

impl Auto {
    pub const ENTRY: Entry = Entry::new("auto", "The fastest that applies: spectral, mgpcg or pcg");
}

impl Method for Auto {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let (name, solver) = match operator.domain() {
            Some(domain) if Spectral::applies(domain) => {
                (Spectral::ENTRY.name, Spectral.set_up(operator, cpu)?)
            }
            Some(_) => (
                Mgpcg::ENTRY.name,
                Mgpcg::new(&Options::none(&Mgpcg::ENTRY))?.set_up(operator, cpu)?,
            ),
            // MIC(0) gains on Laplacians only, and can do harm elsewhere.
            None => {
                ("pcg:preconditioner=ic0", Pcg { modification: Some(0.0) }.set_up(operator, cpu)?)
            }
        };
        Ok(Box::new(Chosen { name, solver }))
    }
}

struct Chosen<T: Real> {
    name: &'static str,
    solver: Solver<T>,
}

impl<T: Real> Kernel for Chosen<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        self.solver.start(problem)
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        self.solver.step(problem, count)
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.solver.finish(problem);
    }

    fn pace(&self) -> Pace {
        self.solver.pace()
    }

    fn delegate(&self) -> Option<&str> {
        Some(self.name)
    }
}
