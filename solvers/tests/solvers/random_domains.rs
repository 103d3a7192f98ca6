use eddylab_solvers::poisson::{Operator, Stop, StopRule, converge};
use eddylab_solvers::{Cpu, Error, Registry};
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::cases::{distance, every_method, noisy, random_domain, solve};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn extents(flat: usize, deep: usize) -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![prop::collection::vec(1..=flat, 2), prop::collection::vec(1..=deep, 3)]
}

fn agrees_with_cholesky(
    operator: Operator,
    names: &[String],
    rng: &mut Rng,
) -> Result<(), TestCaseError> {
    let mut exact = noisy::<f64>(operator, rng);
    let start = exact.clone();
    prop_assert_eq!(solve("cholesky", &mut exact, StopRule::tolerance(1e-9)).stop, Stop::Converged);
    for name in names {
        let (mut problem, mut backend) =
            (start.clone(), Registry::standard().backend(name, &Cpu::new()).unwrap());
        match converge(&mut backend, &mut problem, StopRule::tolerance(1e-9).capped(2_000_000)) {
            Err(Error::NotApplicable { .. }) => continue,
            outcome => prop_assert_eq!(outcome.unwrap().stop, Stop::Converged, "{}", name),
        }
        problem.project_solution();
        prop_assert!(distance(problem.solution(), exact.solution()) < 1e-5, "{}", name);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_method_agrees_with_cholesky(extents in extents(14, 6), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let operator = Operator::grid(random_domain(&extents, 0.2, rng));
        // Undamped Jacobi never settles a region in which no cell has a wall, unless it touches air.
        let names: Vec<_> = every_method().into_iter().map(|name| if name == "jacobi" { name + ":omega=0.95" } else { name }).collect();
        agrees_with_cholesky(operator, &names, rng)?;
    }

    #[test]
    fn fast_methods_agree_with_cholesky_across_jumps_of_1000(extents in extents(70, 18), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let operator = Operator::grid(random_domain(&extents, 1e-3, rng));
        let names = ["cg", "pcg", "multigrid", "multigrid:cycle=w", "mgpcg", "mgpcg:cycle=v", "spectral", "auto"];
        agrees_with_cholesky(operator, &names.map(str::to_owned), rng)?;
    }

    #[test]
    fn the_residual_is_that_of_the_assembled_matrix(extents in extents(300, 9), seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let operator = Operator::grid(random_domain(&[&extents[..1], &[extents[1].min(9)], &extents[2..]].concat(), 1e-3, rng));
        let matrix = Operator::matrix(operator.assemble()).unwrap();
        let [mut on_grid, mut assembled] = [operator, matrix].map(|operator| noisy::<f64>(operator, &mut Rng::with_seed(seed)));
        prop_assert!(distance(on_grid.rhs(), assembled.rhs()) < 1e-12, "the sealed regions differ");
        on_grid.solution_mut().fill_with(|| rng.f64());
        assembled.solution_mut().copy_from_slice(on_grid.solution());
        let (a, b) = (on_grid.relative_residual(), assembled.relative_residual());
        prop_assert!(a == b || (a - b).abs() <= 1e-12 * a, "{} and {}", a, b);
    }
}
