//! The default solver on stretched cells and high contrasts, from any guess.

use eddylab_solvers::grid::{Cell, Domain, Side};
use eddylab_solvers::poisson::{Operator, Outcome, Poisson, Stop, StopRule, solve};
use eddylab_solvers::{Cpu, Error, Real, Registry};
use fastrand::Rng;

use crate::cases::{bumps, closed, distance, masked, noisy};

fn solved<T: Real>(name: &str, problem: &mut Poisson<T>, tolerance: f64) -> Outcome {
    let mut backend = Registry::standard().backend(name, &Cpu::new()).unwrap();
    solve(&mut backend, problem, StopRule::tolerance(tolerance)).unwrap()
}

fn open_top(domain: Domain) -> Domain {
    let mut sides = vec![[Side::Closed; 2]; domain.shape().dimensions()];
    sides[1][1] = Side::Open;
    domain.with_sides(&sides).unwrap()
}

fn weighted(extents: &[usize], weight: impl FnMut([usize; 3]) -> f64) -> Domain {
    let weights = Vec::from_iter(closed(extents).shape().positions().map(weight));
    closed(extents).with_cell_weights(&weights).unwrap()
}

fn is_in_ball([i, j, k]: [usize; 3]) -> bool {
    [i, j, k].map(|n| (n % 11).abs_diff(3).pow(2)).iter().sum::<usize>() <= 14
}

fn hard_domains() -> Vec<Domain> {
    let mut domains = Vec::new();
    for extents in [&[96, 75][..], &[20, 23, 18]] {
        let balls = masked(extents, |at| if is_in_ball(at) { Cell::Solid } else { Cell::Fluid });
        for (ratio, axes) in [(100.0, 1), (1000.0, 1), (100.0, 6), (1000.0, 6)] {
            let spacing = (0..extents.len()).map(|a| if axes >> a & 1 == 1 { ratio } else { 1.0 });
            domains.push(balls.clone().with_spacing(&Vec::from_iter(spacing)).unwrap());
        }
        for contrast in [1e-8, 1e4, 1e8] {
            let of = |is: bool| if is { contrast } else { 1.0 };
            domains.push(weighted(extents, |at| of(at[1] / 3 % 2 == 1)));
            domains.push(weighted(extents, |at| of((at[0] + at[1]) / 5 % 2 == 1)));
            domains.push(weighted(extents, |at| of(is_in_ball(at))));
        }
    }
    domains.iter().flat_map(|own| [own.clone(), open_top(own.clone())]).collect()
}

#[test]
fn stretched_cells_and_high_contrasts_take_at_most_forty_iterations() {
    for (n, domain) in hard_domains().into_iter().enumerate() {
        let mut problem = noisy::<f64>(Operator::grid(domain), &mut Rng::with_seed(3));
        let mut exact = problem.clone();
        let (outcome, direct) =
            (solved("auto", &mut problem, 1e-8), solved("cholesky", &mut exact, 1e-8));
        assert!(outcome.iterations <= 40, "{n}: {outcome:?}");
        assert!(distance(problem.solution(), exact.solution()) < 1e-6, "{n}");
        if outcome.stop != Stop::Converged {
            assert_ne!(direct.stop, Stop::Converged, "{n}: {outcome:?}");
            assert!(
                outcome.shortfall::<f64>(1e-8).unwrap().contains("floor that rounding"),
                "{n}: {outcome:?}"
            );
        }
    }
}

#[test]
fn the_same_systems_as_matrices_take_amg_at_most_sixty_iterations() {
    for (n, domain) in hard_domains().into_iter().enumerate().step_by(3) {
        let matrix = Operator::matrix(Operator::grid(domain).assemble()).unwrap();
        let mut problem = noisy::<f64>(matrix, &mut Rng::with_seed(3));
        let mut exact = problem.clone();
        let (outcome, direct) =
            (solved("auto", &mut problem, 1e-6), solved("cholesky", &mut exact, 1e-6));
        assert!(outcome.iterations <= 60, "{n}: {outcome:?}");
        assert!(distance(problem.solution(), exact.solution()) < 1e-5, "{n}: {outcome:?}");
        assert!(
            outcome.stop == Stop::Converged || direct.stop != Stop::Converged,
            "{n}: {outcome:?}"
        );
    }
}

/// With 1 in the air above and no source, x is 1 throughout. Below the first poor layer, any level
/// leaves a tiny residual.
#[test]
fn no_method_stops_before_the_layers_behind_a_poor_one_are_right() {
    let domain = open_top(weighted(&[24, 40], |at| if at[1] / 8 % 2 == 1 { 1e-8 } else { 1.0 }));
    let b = Vec::from_iter(domain.shape().positions().map(|at| f64::from(at[1] == 39)));
    let grid = Operator::grid(domain);
    for operator in [Operator::matrix(grid.assemble()).unwrap(), grid] {
        for name in ["auto", "pcg", "pcg:preconditioner=diagonal", "gauss-seidel"] {
            let mut problem = Poisson::new(operator.clone(), b.clone()).unwrap();
            let outcome = solved(name, &mut problem, 1e-6);
            let is_right = distance(problem.solution(), &vec![1.0; b.len()]) < 1e-4;
            assert!(is_right || outcome.stop != Stop::Converged, "{name}: {outcome:?}");
            assert!(name != "auto" || outcome.stop == Stop::Converged, "{outcome:?}");
        }
        let mut single = Poisson::new(operator, b.iter().map(|&b| b as f32).collect()).unwrap();
        assert_eq!(solved("auto", &mut single, 1e-4).stop, Stop::Converged);
        assert!(distance(single.solution(), &vec![1.0; b.len()]) < 1e-3);
    }
}

#[test]
fn no_guess_is_worse_than_zero() {
    let rng = &mut Rng::with_seed(5);
    let cold = bumps::<f32>(weighted(&[40, 32], |_| 1.0 + rng.f64()));
    let mut exact = cold.clone();
    let from_zero = solved("auto", &mut exact, 1e-4);
    for (gain, level) in [(1e6, 0.0), (-3.0, 0.0), (1e30, 1e35), (0.0, 1e9), (f32::INFINITY, 0.0)] {
        let mut problem = cold.clone();
        problem
            .solution_mut()
            .iter_mut()
            .zip(exact.solution())
            .for_each(|(x, exact)| *x = gain * exact + level);
        let outcome = solved("auto", &mut problem, 1e-4);
        assert!(
            outcome.stop == Stop::Converged && outcome.iterations <= from_zero.iterations,
            "{outcome:?}"
        );
        assert_eq!(outcome.is_guess_discarded, gain != 0.0);
        assert!(distance(problem.solution(), exact.solution()) < 1e-3);
    }
    // A frame of a loop keeps its guess, and still gets there.
    let mut problem = cold.clone();
    problem.solution_mut().iter_mut().zip(exact.solution()).for_each(|(x, exact)| *x = 1e6 * exact);
    let mut backend = Registry::standard().backend("auto", &Cpu::new()).unwrap();
    let outcome =
        eddylab_solvers::poisson::converge(&mut backend, &mut problem, StopRule::tolerance(1e-4));
    assert_eq!(outcome.unwrap().stop, Stop::Converged);
}

#[test]
fn an_answer_to_another_question_is_refused_unless_it_is_asked_for() {
    let half = masked(&[4, 2], |at| if at[0] < 2 { Cell::Solid } else { Cell::Fluid });
    let cases = [
        (closed(&[4, 2]), [1.0; 8], 1.0, "sealed regions"),
        (half, [3.0, 4.0, 1.0, -1.0, 0.0, 0.0, 0.0, 0.0], 5.0 / 27_f64.sqrt(), "solid or air"),
        (masked(&[4, 2], |_| Cell::Solid), [0.0; 8], 0.0, "no fluid"),
    ];
    for (domain, b, share, cause) in cases {
        let mut problem = Poisson::new(Operator::grid(domain), b.to_vec()).unwrap();
        assert!((problem.dropped().share() - share).abs() < 1e-12);
        let (mut backend, mut rule) =
            (Registry::standard().backend("auto", &Cpu::new()).unwrap(), StopRule::tolerance(1e-8));
        let refusal = solve(&mut backend, &mut problem, rule).unwrap_err();
        assert!(
            matches!(&refusal, Error::NoSolution { reason } if reason.contains(cause)),
            "{refusal}"
        );
        rule.least_squares = true;
        assert_eq!(solve(&mut backend, &mut problem, rule).unwrap().stop, Stop::Converged);
    }
}

#[test]
fn the_default_converges_along_a_winding_path_of_forty_thousand_cells() {
    let is_wall = |[i, j, _]: [usize; 3]| i % 7 == 6 && j != i / 7 % 2 * 511;
    let maze = masked(&[512, 512], |at| if is_wall(at) { Cell::Solid } else { Cell::Fluid });
    let outcome = solved("auto", &mut bumps::<f64>(maze), 1e-6);
    assert!(outcome.stop == Stop::Converged && outcome.iterations < 20, "{outcome:?}");
}
