//! A warm start with an option: `+faded:share=0.9` starts from a share of the last pressure.

use eddylab_solvers::poisson::{Guess, GuessMethod, Poisson};
use eddylab_solvers::{Cpu, Real, Registry, registry::Entry};

#[derive(Clone)]
struct Faded {
    share: f64,
    last: Vec<f64>,
}

impl GuessMethod for Faded {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        Box::new(self.clone())
    }
}

impl<T: Real> Guess<T> for Faded {
    fn predict(&mut self, problem: &mut Poisson<T>, _: &Cpu) {
        self.last.resize(problem.rhs().len(), 0.0);
        let pairs = problem.solution_mut().iter_mut().zip(&self.last);
        pairs.for_each(|(x, last)| *x = T::of(self.share * last));
    }

    fn remember(&mut self, problem: &Poisson<T>) {
        self.last.clear();
        self.last.extend(problem.solution().iter().map(|x| x.wide()));
    }

    fn fork(&self) -> Box<dyn Guess<T>> {
        Box::new(self.clone())
    }
}

fn registry() -> Registry {
    let entry = Entry::new("faded", "Starts from a share of the last pressure")
        .with_options(&[("share", "in (0, 1); default 0.9")]);
    let mut registry = Registry::standard();
    registry.add_guess(entry, |options| {
        Ok(Faded { share: options.between("share", 0.0, 1.0)?.unwrap_or(0.9), last: Vec::new() })
    });
    registry
}

fn main() -> std::process::ExitCode {
    eddylab::run(registry())
}

#[test]
fn it_conforms_and_leaves_the_rest_of_a_repeated_system() {
    use eddylab_solvers::grid::Domain;
    use eddylab_solvers::poisson::{Operator, conformance};
    conformance::check(&registry(), "cg+faded").unwrap();
    let operator = Operator::grid(Domain::closed("4".parse().unwrap()));
    let mut problem = Poisson::new(operator, (0..16).map(f64::from).collect()).unwrap();
    let mut backend = registry().backend("spectral+faded:share=3/4", &Cpu::new()).unwrap();
    backend.iterate(&mut problem, 1).unwrap();
    backend.predict(&mut problem);
    assert!((problem.relative_residual() - 0.25).abs() < 1e-12);
}
