use eddylab_solvers::grid::{Cell, Side, Velocity};
use eddylab_solvers::poisson::{Motion, Operator, Poisson, StopRule};
use eddylab_solvers::{Cpu, Registry};
use fastrand::Rng;

use crate::cases::{bumps, closed, distance, masked, noisy, solve};

/// What a guess predicts for `next` after it has seen `earlier`.
fn predict(guess: &str, earlier: &[&Poisson<f64>], next: &Poisson<f64>) -> Vec<f64> {
    let mut backend = Registry::standard().backend(&format!("cg+{guess}"), &Cpu::new()).unwrap();
    let mut next = next.clone();
    for problem in earlier {
        backend.predict(&mut Poisson::clone(problem));
        backend.remember(problem);
    }
    backend.predict(&mut next);
    next.solution().to_vec()
}

fn solved(mut problem: Poisson<f64>) -> Poisson<f64> {
    solve("cholesky", &mut problem, StopRule::tolerance(1e-12));
    problem
}

#[test]
fn extrapolation_and_projection_are_exact_where_they_should_be() {
    let (operator, rng) = (Operator::grid(closed(&[12, 9])), &mut Rng::with_seed(1));
    let [a, b, c, d, e] = [(); 5].map(|()| solved(noisy(operator.clone(), rng)));
    let mix = |x: &Poisson<f64>, u: f64, y: &Poisson<f64>, v: f64| {
        solved(
            Poisson::new(
                operator.clone(),
                x.rhs().iter().zip(y.rhs()).map(|(x, y)| u * x + v * y).collect(),
            )
            .unwrap(),
        )
    };
    let (line, span) = (mix(&b, 2.0, &a, -1.0), mix(&b, 0.3, &e, -4.0));
    assert_eq!(predict("previous", &[&a, &b], &line), b.solution());
    assert!(distance(&predict("extrapolated", &[&a, &b], &line), line.solution()) < 1e-12);
    assert!(distance(&predict("projected", &[&a, &b, &c, &d, &e], &span), span.solution()) < 1e-10);
    assert!(
        distance(&predict("projected:depth=3", &[&a, &b, &c, &d, &e], &span), span.solution())
            > 1e-3
    );
    assert!(distance(&predict("projected", &[&a, &a, &a], &a), a.solution()) < 1e-10);
}

#[test]
fn a_scale_multiplies_the_last_pressure() {
    let last = solved(bumps(closed(&[7, 5])));
    let scaled: Vec<f64> = last.solution().iter().map(|p| 0.8 * p).collect();
    assert_eq!(predict("previous:scale=0.8", &[&last], &last), scaled);
}

#[test]
fn least_squares_has_the_weights_of_a_polynomial_fit() {
    let (operator, rng) = (Operator::grid(closed(&[6, 5])), &mut Rng::with_seed(2));
    let frames = [(); 5].map(|()| solved(noisy(operator.clone(), rng)));
    // Oldest first: the classical predictors of a line through 2 and 4 points, and of a parabola
    // through 5.
    for (options, weights) in [
        ("depth=2", [0.0, 0.0, 0.0, -1.0, 2.0]),
        ("depth=4", [0.0, -0.5, 0.0, 0.5, 1.0]),
        ("degree=2", [0.6, -0.6, -0.8, 0.0, 1.8]),
        ("degree=3,depth=4", [0.0, -1.0, 4.0, -6.0, 4.0]),
    ] {
        let cell = |i: usize| frames.iter().zip(weights).map(|(p, w)| w * p.solution()[i]).sum();
        let guess = format!("least-squares:safeguard=none,{options}");
        let found = predict(&guess, &frames.each_ref(), &frames[0]);
        assert!(distance(&found, &Vec::from_iter((0..30).map(cell))) < 1e-9, "{options}");
    }
}

#[test]
fn safeguarded_least_squares_is_no_worse_in_energy_than_its_alternatives() {
    let (operator, rng) = (Operator::grid(closed(&[9, 8])), &mut Rng::with_seed(3));
    for _ in 0..20 {
        let [earlier @ .., next] = [(); 5].map(|()| solved(noisy(operator.clone(), rng)));
        let energy = |guess: &str| {
            let x = predict(guess, &earlier.each_ref(), &next);
            let error = |i: usize| x[i] - next.solution()[i];
            let across = (0..72).filter(|i| i % 9 > 0).map(|i| error(i) - error(i - 1));
            across.chain((9..72).map(|i| error(i) - error(i - 9))).map(|d| d * d).sum::<f64>()
        };
        for other in ["zero", "previous", "least-squares:safeguard=none"] {
            assert!(energy("least-squares") < energy(other), "{other}");
        }
    }
}

#[test]
fn the_advected_guess_moves_with_the_flow() {
    let domain = closed(&[10, 6]).with_sides(&[[Side::Periodic; 2], [Side::Closed; 2]]).unwrap();
    let last = solved(bumps(domain.clone()));
    let (mut next, mut velocity) = (last.clone(), Velocity::zero(domain.shape()));
    assert_eq!(predict("advected", &[&last], &next), last.solution());
    velocity.component_mut(0).fill(6.0);
    *next.motion_mut() = Some(Motion::new(velocity, 0.5));
    let mut shifted = last.solution().to_vec();
    shifted.chunks_mut(10).for_each(|row| row.rotate_right(3));
    assert!(distance(&predict("advected", &[&last], &next), &shifted) < 1e-14);
}

#[test]
fn a_warm_start_stays_valid_when_an_obstacle_moves() {
    let with_block = |left: usize| {
        let cell = |[i, j, _]: [usize; 3]| {
            if (left..left + 4).contains(&i) && (4..9).contains(&j) {
                Cell::Solid
            } else {
                Cell::Fluid
            }
        };
        bumps::<f64>(masked(&[24, 24], cell))
    };
    let (before, after) = (solved(with_block(14)), solved(with_block(15)));
    for guess in ["previous", "advected", "extrapolated", "least-squares", "projected"] {
        let x = predict(guess, &[&before], &after);
        assert_eq!(x[6 * 24 + 18], 0.0, "{guess}: a covered cell");
        assert!(distance(&x, after.solution()) < 0.2, "{guess}");
    }
}
