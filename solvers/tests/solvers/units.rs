//! Units do not matter.

use eddylab_solvers::grid::Domain;
use eddylab_solvers::poisson::{Operator, Poisson, Stop, StopRule, solve};
use eddylab_solvers::{Cpu, Error, Real, Registry};
use fastrand::Rng;

use crate::cases::{closed, distance, every_method, random_domain};

/// The iterations and x, unless the method does not apply.
fn solved<T: Real>(
    name: &str,
    operator: Operator,
    b: &[f64],
    unit: f64,
) -> Option<(usize, Vec<f64>)> {
    let mut problem = Poisson::new(operator, b.iter().map(|b| T::of(b * unit)).collect()).unwrap();
    let mut backend = Registry::standard().backend(name, &Cpu::new()).unwrap();
    let mut rule = StopRule::tolerance(if size_of::<T>() == 4 { 1e-3 } else { 1e-7 });
    rule.least_squares = true;
    match solve(&mut backend, &mut problem, rule) {
        Err(Error::NotApplicable { .. }) => None,
        outcome => {
            let outcome = outcome.unwrap();
            assert_eq!(outcome.stop, Stop::Converged, "{name} in {}: {outcome:?}", T::NAME);
            Some((outcome.iterations, problem.solution().iter().map(|x| x.wide()).collect()))
        }
    }
}

fn rescaled(domain: &Domain, [weight, length]: [f64; 2]) -> Operator {
    let (shape, spacing) =
        (domain.shape(), Vec::from_iter(domain.spacing().iter().map(|h| h * length)));
    let mut own = domain.clone().with_spacing(&spacing).unwrap();
    if domain.weights(0).is_some() {
        let across = |axis| domain.weights(axis).unwrap().iter().map(|w| w * weight).collect();
        own = own.with_weights((0..shape.dimensions()).map(across).collect()).unwrap();
    }
    Operator::grid(own)
}

fn check<T: Real>(name: &str, domain: &Domain, b: &[f64]) -> usize {
    let as_matrix = |unit: f64| {
        Operator::matrix(Operator::grid(domain.clone()).assemble().map(|a| a * unit)).unwrap()
    };
    let usual =
        [rescaled(domain, [1.0; 2]), as_matrix(1.0)].map(|own| solved::<T>(name, own, b, 1.0));
    let mut compared = 0;
    for unit in [1e-20, 1e20] {
        let weight = if domain.weights(0).is_some() { unit } else { 1.0 };
        // The operator, which of the two it is, the unit of b, and that of x. In f32, x must fit.
        let cases = [
            (rescaled(domain, [1.0; 2]), 0, unit, unit),
            (rescaled(domain, [weight, 1.0]), 0, 1.0, 1.0 / weight),
            (rescaled(domain, [1.0, unit]), 0, 1.0 / unit, unit),
            (rescaled(domain, [weight, unit]), 0, 1.0 / unit, unit / weight),
            (as_matrix(unit), 1, 1.0, 1.0 / unit),
            (as_matrix(unit), 1, unit, 1.0),
        ];
        for (n, (operator, form, of_b, of_x)) in cases.into_iter().enumerate() {
            let Some((iterations, x)) = &usual[form] else { continue };
            let (taken, found) = solved::<T>(name, operator, b, of_b).unwrap();
            let error = distance(&Vec::from_iter(found.iter().map(|x| x / of_x)), x);
            let context = format!("{name} in {}, case {n} by {unit:e}: {domain:?}", T::NAME);
            assert!(taken.abs_diff(*iterations) <= 1, "{taken} against {iterations} for {context}");
            assert!(error < if size_of::<T>() == 4 { 5e-3 } else { 1e-6 }, "{error} for {context}");
            compared += 1;
        }
    }
    compared
}

#[test]
fn other_units_give_the_scaled_answer_in_the_same_iterations() {
    let rng = &mut Rng::with_seed(14);
    for name in every_method() {
        let random =
            [&[9, 7][..], &[7, 8], &[4, 5, 3]].map(|extents| random_domain(extents, 0.2, rng));
        let weights = Vec::from_iter((0..48).map(|_| 1.0 + 4.0 * rng.f64()));
        let fixed = [closed(&[8, 6]), closed(&[8, 6]).with_cell_weights(&weights).unwrap()];
        let mut compared = 0;
        for domain in random.into_iter().chain(fixed) {
            let b = Vec::from_iter((0..domain.shape().cells()).map(|_| rng.f64() - 0.5));
            compared += check::<f64>(&name, &domain, &b) + check::<f32>(&name, &domain, &b);
        }
        assert!(compared > 0, "{name}");
    }
}

#[test]
fn b_may_lie_at_either_end_of_the_range_unless_x_does_not_fit() {
    let (operator, b) =
        (Operator::grid(closed(&[16, 2])), [[1.0; 8], [-1.0; 8]].as_flattened().repeat(2));
    let usual = solved::<f64>("cg", operator.clone(), &b, 1.0).unwrap().1;
    for unit in [1e-300, 1e300] {
        let found = solved::<f64>("cg", operator.clone(), &b, unit).unwrap().1;
        assert!(distance(&Vec::from_iter(found.iter().map(|x| x / unit)), &usual) < 1e-9);
    }
    for (unit, spacing) in [(3e38, 1.0), (1e-30, 1e-10)] {
        let operator = Operator::grid(closed(&[16, 2]).with_spacing(&[spacing; 2]).unwrap());
        let mut problem =
            Poisson::new(operator, b.iter().map(|b| (b * unit) as f32).collect()).unwrap();
        let mut backend = Registry::standard().backend("auto", &Cpu::new()).unwrap();
        let refusal = solve(&mut backend, &mut problem, StopRule::tolerance(1e-4)).unwrap_err();
        assert!(refusal.to_string().contains("range of f32"), "{refusal}");
    }
}
