//! A Neumann polynomial as `pcg:preconditioner=neumann` (Dubois, Greenbaum and Rodrigue 1979): two
//! damped Jacobi sweeps from zero.

use eddylab_solvers::poisson::{Operator, Precondition, PreconditionerMethod};
use eddylab_solvers::{Cpu, Error, Real, Registry, registry::Entry};

struct Neumann;

impl PreconditionerMethod for Neumann {
    fn set_up<T: Real>(&self, operator: &Operator, _: &Cpu) -> Result<Precondition<T>, Error> {
        let (matrix, operator) = (operator.assemble(), operator.clone());
        let gain = |i| matrix.get(i, i).filter(|&&d| d > 0.0).map_or(0.0, |d| 0.8 / d);
        let gains: Vec<T> = (0..operator.unknowns()).map(|i| T::of(gain(i))).collect();
        let mut product = gains.clone();
        Ok(Box::new(move |r, z| {
            (0..r.len()).for_each(|i| z[i] = gains[i] * r[i]);
            operator.apply(z, &mut product);
            (0..r.len()).for_each(|i| z[i] += gains[i] * (r[i] - product[i]));
        }))
    }
}

fn registry() -> Registry {
    let mut registry = Registry::standard();
    registry.add_preconditioner(Entry::new("neumann", "Two damped Jacobi sweeps"), Neumann);
    registry
}

fn main() -> std::process::ExitCode {
    eddylab::run(registry())
}

#[test]
fn it_conforms_and_saves_iterations() {
    use eddylab_solvers::grid::Domain;
    use eddylab_solvers::poisson::{Poisson, StopRule, conformance, converge};
    conformance::check(&registry(), "pcg:preconditioner=neumann").unwrap();
    let iterations = |name| {
        let operator = Operator::grid(Domain::closed("32".parse().unwrap()));
        let mut problem =
            Poisson::new(operator, (0..1024).map(|n| f64::from(n * n % 17)).collect()).unwrap();
        let mut backend = registry().backend(name, &Cpu::new()).unwrap();
        converge(&mut backend, &mut problem, StopRule::tolerance(1e-8)).unwrap().iterations
    };
    assert!(3 * iterations("pcg:preconditioner=neumann") < 2 * iterations("cg"));
    let misspelt = registry().backend::<f64>("pcg:preconditioner=neuman", &Cpu::new());
    assert!(misspelt.err().unwrap().to_string().contains("did you mean `neumann`"));
}
