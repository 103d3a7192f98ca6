//! The fastest method that applies.

use super::amg::Amg;
#[cfg(feature = "cholesky")]
use super::cholesky::Cholesky;
use super::correction::Correction;
use super::gpu_form::{GpuForm, GpuMethod};
use super::hierarchy::has_high_contrast;
use super::mgpcg::Mgpcg;
use super::pcg::{Pcg, Step};
use super::spectral::Spectral;
use super::{Method, Operator, Poisson, Solver};
use crate::entry::{Entry, Options};
use crate::grid::Domain;
use crate::{Cpu, Error, Kernel, Pace, Progress, Real};

/// From this many unknowns on, a matrix is large: `amg` gains more than its set-up costs.
const LARGE: usize = 4096;

/// `spectral` for an empty box, `mgpcg` for any other grid, `amg` for a large matrix, and `pcg` with
/// IC(0) for a small one.
///
/// A small one with islands (see `row_scaling`), on which IC(0) converges slowly, gets `cholesky`
/// unless a pivot fails. Where f32 would round the weak links away, the corrections to an f32
/// x are found in f64.
pub(crate) struct Auto;

impl Auto {
    pub const ENTRY: Entry =
        Entry::new("auto", "The fastest that applies: spectral, mgpcg, amg, pcg or cholesky");
}

impl Method for Auto {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let needs_double = || match operator.domain() {
            Some(domain) => !domain.is_empty_box() && has_high_contrast(domain),
            None => operator.row_scaling().is_some(),
        };
        if size_of::<T>() == size_of::<f64>() || !needs_double() {
            return Ok(Box::new(choose::<T>(operator, cpu)?));
        }
        Ok(Box::new(Widened {
            chosen: choose(operator, cpu)?,
            correction: Correction::new(operator),
        }))
    }

    fn on_gpu(&self, operator: &Operator, domain: &Domain, cpu: &Cpu) -> GpuForm {
        // A V cycle takes a few more iterations than a W cycle, in far fewer dispatches.
        let (name, options) =
            if has_high_contrast(domain) { ("mgpcg", "") } else { ("mgpcg:cycle=v", "cycle=v") };
        Ok(GpuMethod::Delegated(name, mgpcg(options).on_gpu(operator, domain, cpu)?.into()))
    }
}

fn mgpcg(options: &str) -> Mgpcg {
    Options::parse(&Mgpcg::ENTRY, options)
        .and_then(|own| Mgpcg::new(&own))
        .expect("they are its options")
}

#[inline(never)]
fn choose<T: Real>(operator: &Operator, cpu: &Cpu) -> Result<Chosen<T>, Error> {
    #[cfg(feature = "cholesky")]
    if operator.domain().is_none()
        && operator.unknowns() < LARGE
        && operator.row_scaling().is_some_and(|own| own.has_islands())
        && let Ok(solver) = Cholesky.set_up(operator, cpu)
    {
        return Ok(Chosen { name: Cholesky::ENTRY.name, solver });
    }
    let (name, solver) = match operator.domain() {
        Some(domain) if domain.is_empty_box() => {
            (Spectral::ENTRY.name, Spectral.set_up(operator, cpu)?)
        }
        Some(_) => (Mgpcg::ENTRY.name, mgpcg("").set_up(operator, cpu)?),
        None if operator.unknowns() >= LARGE => {
            (Amg::ENTRY.name, Amg(Step::Conjugate).set_up(operator, cpu)?)
        }
        // MIC(0) helps on Laplacians only, and can do harm elsewhere.
        None => ("pcg:preconditioner=ic0", Pcg::IncompleteCholesky(0.0).set_up(operator, cpu)?),
    };
    Ok(Chosen { name, solver })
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

/// Runs the chosen method in f64, on the corrections to a problem in f32.
struct Widened<T> {
    chosen: Chosen<f64>,
    correction: Correction<T, f64>,
}

impl<T: Real> Kernel for Widened<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, problem: &mut Poisson<T>) -> Result<(), Error> {
        self.correction.pose(problem);
        self.chosen.start(&mut self.correction.system)
    }

    fn step(&mut self, _: &mut Poisson<T>, count: usize) -> Progress {
        self.chosen.step(&mut self.correction.system, count)
    }

    fn finish(&mut self, problem: &mut Poisson<T>) {
        self.chosen.finish(&mut self.correction.system);
        self.correction.apply(problem);
    }

    fn pace(&self) -> Pace {
        self.chosen.pace()
    }

    fn delegate(&self) -> Option<&str> {
        self.chosen.delegate()
    }
}
