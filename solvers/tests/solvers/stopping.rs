use eddylab_solvers::grid::{Cell, Shape};
use eddylab_solvers::poisson::{Operator, Poisson, Stop, StopRule, converge};
use eddylab_solvers::{Cpu, Error, Kernel, Registry};
use sprs::TriMat;

use crate::cases::{bumps, closed, every_method, masked, solve};

#[test]
fn strided_checks_stop_where_a_check_after_every_iteration_would() {
    for name in ["jacobi", "gauss-seidel", "red-black", "sor", "cg", "pcg", "mgpcg"] {
        for tolerance in [1e-1, 1e-2, 1e-5] {
            let mut problem = bumps::<f64>(closed(&[24, 20]));
            let strided =
                solve(name, &mut problem.clone(), StopRule::tolerance(tolerance)).iterations;
            let mut backend = Registry::standard().backend(name, &Cpu::new()).unwrap();
            backend.start(&mut problem).unwrap();
            let mut iterations = 0;
            while problem.relative_residual() > tolerance {
                iterations += backend.step(&mut problem, 1).steps;
                backend.finish(&mut problem);
            }
            assert_eq!(strided, iterations, "{name} to {tolerance}");
        }
    }
}

#[test]
fn an_unreachable_tolerance_stagnates_with_the_best_answer() {
    for name in every_method() {
        let mut problem = bumps::<f32>(closed(&[32, 32]));
        let outcome = solve(&name, &mut problem, StopRule::tolerance(1e-12));
        assert_eq!(outcome.stop, Stop::Stagnated, "{name}");
        assert!(outcome.relative_residual < 2e-4, "{name}: {outcome:?}");
        assert_eq!(outcome.relative_residual, problem.relative_residual(), "{name}");
    }
}

#[test]
fn iterating_far_past_convergence_does_no_harm() {
    for name in ["cg", "pcg", "mgpcg", "multigrid"] {
        let mut problem = bumps::<f32>(closed(&[32, 32]));
        Registry::standard()
            .backend(name, &Cpu::new())
            .unwrap()
            .iterate(&mut problem, 2000)
            .unwrap();
        assert!(problem.relative_residual() < 2e-4, "{name}");
    }
}

#[test]
fn divergence_is_a_breakdown_that_does_not_poison_the_backend() {
    let mut backend = Registry::standard().backend::<f32>("jacobi:omega=1.9", &Cpu::new()).unwrap();
    let mut problem = bumps(closed(&[20, 20]));
    assert!(matches!(
        converge(&mut backend, &mut problem, StopRule::tolerance(1e-3)).unwrap().stop,
        Stop::Breakdown(_)
    ));
    assert!(problem.relative_residual() <= 1.0);
    backend.iterate(&mut problem, 500).unwrap();
    assert!(!problem.relative_residual().is_finite());
    backend.iterate(&mut problem, 2).unwrap();
    assert!(problem.relative_residual() < 1.0);
}

#[test]
fn a_large_mean_is_removed_without_leaving_a_floor() {
    let mut problem = bumps::<f64>(closed(&[50, 50]));
    problem.update_rhs(|_, b| b.iter_mut().for_each(|b| *b += 1e9));
    assert_eq!(solve("cg", &mut problem, StopRule::tolerance(1e-11)).stop, Stop::Converged);
}

#[test]
fn means_are_removed_region_by_region_over_fluid_only() {
    let row =
        [Cell::Fluid, Cell::Fluid, Cell::Solid, Cell::Fluid, Cell::Solid, Cell::Fluid, Cell::Air];
    let operator = Operator::grid(masked(&[7, 1], |at| row[at[0]]));
    let mut problem = Poisson::new(operator, vec![1.0, 5.0, 9.0, 4.0, 9.0, 3.0, 9.0]).unwrap();
    assert_eq!(problem.rhs(), [-2.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
    solve("gauss-seidel", &mut problem, StopRule::tolerance(1e-14));
    problem.project_solution();
    assert_eq!(problem.solution(), [-1.0, 1.0, 0.0, 0.0, 0.0, 3.0, 0.0]);
}

fn dense(rows: &[&[f64]]) -> Result<Operator, Error> {
    let mut entries = TriMat::new((rows.len(), rows[0].len()));
    for (i, row) in rows.iter().enumerate() {
        row.iter()
            .enumerate()
            .filter(|(_, a)| **a != 0.0)
            .for_each(|(j, &a)| entries.add_triplet(i, j, a));
    }
    Operator::matrix(entries.to_csr())
}

#[test]
fn unsymmetric_and_indefinite_matrices_are_named() {
    let message = |rows| dense(rows).unwrap_err().to_string();
    assert!(message(&[&[2.0, 0.0], &[-1.0, 2.0]]).contains("Only one triangle"));
    assert!(message(&[&[-2.0, 1.0], &[1.0, 2.0]]).contains("indefinite"));
    assert!(message(&[&[1.0, 3.0], &[3.0, 1.0]]).contains("indefinite"));

    // No entry gives this one away. Its eigenvalues are 1.9, 1.9 and −0.8.
    let hidden = dense(&[&[1.0, -0.9, -0.9], &[-0.9, 1.0, -0.9], &[-0.9, -0.9, 1.0]]).unwrap();
    for name in ["cg", "pcg", "auto", "cholesky", "gauss-seidel", "jacobi"] {
        let mut problem = Poisson::new(hidden.clone(), vec![1.0, 2.0, 3.0]).unwrap();
        let mut backend = Registry::standard().backend(name, &Cpu::new()).unwrap();
        let result = converge(&mut backend, &mut problem, StopRule::tolerance(1e-8))
            .map(|outcome| outcome.stop);
        assert!(
            matches!(
                result,
                Err(Error::Indefinite { .. }) | Ok(Stop::Breakdown(Error::Indefinite { .. }))
            ),
            "{name}: {result:?}"
        );
    }
}

#[test]
fn absurd_grids_and_values_are_refused() {
    for text in ["0", "100000x100000", "99999999999999999999", "4x4x4x4", "1x200000000", "big", ""]
    {
        assert!(text.parse::<Shape>().is_err(), "{text}");
    }
    assert!(Poisson::new(Operator::grid(closed(&[2, 1])), vec![0.0, f32::NAN]).is_err());
    assert!(Poisson::new(Operator::grid(closed(&[2, 1])), vec![0.0_f32]).is_err());
}

/// Rounding leaves a little of the residual in the null space, which multigrid amplifies.
#[test]
fn multigrid_in_f32_ends_near_the_floor_on_a_long_winding_domain() {
    let walls = |[i, j, _]: [usize; 3]| i % 8 == 7 && if i % 16 == 7 { j < 60 } else { j > 3 };
    let domain = masked(&[64, 64, 24], |at| if walls(at) { Cell::Solid } else { Cell::Fluid });
    let (mut exact, mut rounded) = (bumps::<f64>(domain.clone()), bumps::<f32>(domain.clone()));
    solve("mgpcg", &mut exact, StopRule::tolerance(1e-9));
    exact.project_solution();
    rounded
        .solution_mut()
        .iter_mut()
        .zip(exact.solution())
        .for_each(|(x, &exact)| *x = exact as f32);
    for cpu in Cpu::new().each_simd() {
        let mut backend = Registry::standard().backend("mgpcg", &cpu).unwrap();
        let outcome =
            converge(&mut backend, &mut bumps::<f32>(domain.clone()), StopRule::tolerance(1e-9))
                .unwrap();
        assert!(
            outcome.relative_residual < 10.0 * rounded.relative_residual(),
            "{}: {outcome:?}",
            cpu.simd()
        );
    }
}
