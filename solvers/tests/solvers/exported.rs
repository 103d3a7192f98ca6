//! Matrices as other codes export them. Each is made from an x that is known beforehand.

use eddylab_solvers::grid::{Domain, Side};
use eddylab_solvers::poisson::{Convention, Operator, Outcome, Poisson, Stop, StopRule, solve};
use eddylab_solvers::{Cpu, Error, Real, Registry};
use fastrand::Rng;
use sprs::TriMat;

use crate::cases::{closed, distance};

type Entries = Vec<(usize, usize, f64)>;

const GRIDS: [&[usize]; 2] = [&[13, 11], &[6, 5, 7]];
const METHODS: [&str; 5] = ["auto", "cg", "pcg", "gauss-seidel", "cholesky"];

fn uneven(extents: &[usize]) -> Domain {
    let (domain, mut rng) = (closed(extents), Rng::with_seed(1));
    let weights = Vec::from_iter((0..domain.shape().cells()).map(|_| 0.3 + 3.0 * rng.f64()));
    domain.with_cell_weights(&weights).unwrap()
}

fn opened(domain: Domain) -> Domain {
    let sides = vec![[Side::Closed, Side::Open]; domain.shape().dimensions()];
    domain.with_sides(&sides).unwrap()
}

fn entries(domain: Domain) -> Entries {
    Operator::grid(domain).assemble().iter().map(|(&a, (i, j))| (i, j, a)).collect()
}

fn changed(entries: &Entries, change: impl Fn(usize, usize, f64) -> f64) -> Entries {
    entries.iter().map(|&(i, j, a)| (i, j, change(i, j, a))).collect()
}

fn operator(entries: &Entries) -> Result<Operator, Error> {
    let count = entries.iter().map(|entry| entry.0 + 1).max().unwrap();
    let mut matrix = TriMat::new((count, count));
    entries.iter().for_each(|&(i, j, a)| matrix.add_triplet(i, j, a));
    Operator::matrix(matrix.to_csr())
}

/// A smooth x of mean zero, and its b.
fn known(entries: &Entries) -> (Vec<f64>, Vec<f64>) {
    let count = entries.iter().map(|entry| entry.0 + 1).max().unwrap();
    let x = Vec::from_iter(
        (0..count).map(|n| (std::f64::consts::PI * (n as f64 + 0.5) / count as f64).cos()),
    );
    let mut b = vec![0.0; count];
    entries.iter().for_each(|&(i, j, a)| b[i] += a * x[j]);
    (x, b)
}

fn solved<T: Real>(
    name: &str,
    operator: &Operator,
    b: &[f64],
    tolerance: f64,
) -> (Vec<f64>, Outcome) {
    let mut problem =
        Poisson::new(operator.clone(), b.iter().map(|&b| T::of(b)).collect()).unwrap();
    let mut backend = Registry::standard().backend(name, &Cpu::new()).unwrap();
    let outcome = solve(&mut backend, &mut problem, StopRule::tolerance(tolerance)).unwrap();
    (problem.solution().iter().map(|x| x.wide()).collect(), outcome)
}

/// `written` is `exact` as a file has it.
#[track_caller]
fn check(written: &Entries, exact: &Entries, recognised: &[&str], accuracy: f64) {
    let (operator, (x, b)) = (operator(written).unwrap(), known(exact));
    assert_eq!(Vec::from_iter(operator.conventions().iter().map(Convention::name)), recognised);
    for name in METHODS {
        let (found, outcome) = solved::<f64>(name, &operator, &b, 1e-10);
        assert_eq!(outcome.stop, Stop::Converged, "{name}: {outcome:?}");
        assert!(distance(&found, &x) < accuracy, "{name}: {}", distance(&found, &x));
    }
    let (found, outcome) = solved::<f32>("auto", &operator, &b, 1e-4);
    assert!(outcome.stop == Stop::Converged && distance(&found, &x) < 3e-3, "{outcome:?}");
}

fn on_rim(extents: &[usize]) -> impl Fn(usize) -> bool {
    let shape = closed(extents).shape();
    move |n| shape.extents().iter().zip(shape.position(n)).any(|(&count, at)| at % (count - 1) == 0)
}

#[test]
fn boundary_values_by_a_huge_diagonal_give_the_right_interior() {
    for (extents, penalty) in GRIDS.into_iter().flat_map(|own| [1e6, 1e12, 1e30].map(|p| (own, p)))
    {
        let (laplacian, is_rim) = (entries(uneven(extents)), on_rim(extents));
        for (sign, recognised) in
            [(1.0, &["penalty-rows"][..]), (-1.0, &["penalty-rows", "negative-sign"])]
        {
            let matrix = changed(&laplacian, |i, j, a| {
                sign * a + if i == j && is_rim(i) { penalty } else { 0.0 }
            });
            check(&matrix, &matrix, recognised, 1e-7);
        }
    }
}

#[test]
fn identity_rows_are_eliminated_whatever_their_diagonal() {
    for (extents, diagonal) in
        GRIDS.into_iter().flat_map(|own| [1.0, -7.0, 1e-9, 1e20].map(|d| (own, d)))
    {
        let is_rim = on_rim(extents);
        let replaced = |i, j, a| if is_rim(i) { diagonal * f64::from(i == j) } else { a };
        let matrix = changed(&entries(uneven(extents)), replaced);
        check(&matrix, &matrix, &["identity-rows"], 1e-7);
    }
}

#[test]
fn the_textbooks_sign_and_scaled_rows_are_solved_open_or_closed() {
    for laplacian in
        GRIDS.into_iter().flat_map(|own| [uneven(own), opened(uneven(own))]).map(entries)
    {
        let negative = changed(&laplacian, |_, _, a| -a);
        check(&negative, &negative, &["negative-sign"], 1e-7);
        for growth in [1.01_f64, 1.2] {
            let graded = changed(&laplacian, |i, _, a| a / growth.powi(i as i32));
            check(&graded, &graded, &["scaled-rows"], 1e-7);
        }
        let both = changed(&laplacian, |i, _, a| a * [-2.0, -1.0, 0.3][i % 3]);
        check(&both, &both, &["negative-sign", "scaled-rows"], 1e-7);
    }
}

#[test]
fn a_closed_system_stays_closed_however_it_was_rounded() {
    let formats: [fn(f64) -> f64; 5] = [
        |a| format!("{a:.5e}").parse().unwrap(),
        |a| format!("{a:.6}").parse().unwrap(),
        |a| format!("{a:.9e}").parse().unwrap(),
        |a| f64::from(a as f32),
        |a| (a as f32).to_string().parse().unwrap(),
    ];
    for (extents, round) in GRIDS.into_iter().flat_map(|own| formats.map(|round| (own, round))) {
        // In the second, every row inside rounds the same way.
        for laplacian in
            [entries(uneven(extents)), changed(&entries(closed(extents)), |_, _, a| a / 3.0)]
        {
            check(&changed(&laplacian, |_, _, a| round(a)), &laplacian, &["rounded-closed"], 1e-4);
        }
        let graded = changed(&entries(uneven(extents)), |i, _, a| a / (1.0 + 0.01 * i as f64));
        check(
            &changed(&graded, |_, _, a| round(a)),
            &graded,
            &["scaled-rows", "rounded-closed"],
            1e-4,
        );
    }
}

#[test]
fn a_small_shift_is_not_taken_for_rounding() {
    for (domain, shift) in
        [(closed(GRIDS[0]), 1e-5), (closed(GRIDS[1]), 1e-7), (uneven(GRIDS[0]), 1e-9)]
    {
        let matrix = changed(&entries(domain), |i, j, a| a + shift * f64::from(i == j));
        let operator = operator(&matrix).unwrap();
        assert_eq!(operator.conventions(), []);
        let (x, _) = solved::<f64>("auto", &operator, &vec![shift; operator.unknowns()], 1e-5);
        assert!(distance(&x, &vec![1.0; x.len()]) < 1e-4, "{shift}");
    }
}

#[test]
fn what_no_row_factors_make_symmetric_is_refused() {
    let laplacian = entries(opened(closed(GRIDS[0])));
    let sheared =
        changed(
            &laplacian,
            |i, j, a| if j == i + 1 { a * (1.0 + 1e-3 * (i / 13) as f64) } else { a },
        );
    let triangle = changed(&laplacian, |i, j, a| if j > i { 0.0 } else { a });
    for (matrix, cause) in [(sheared, "No factors on the rows"), (triangle, "Only one triangle")] {
        assert!(operator(&matrix).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn the_relative_residual_is_that_of_the_users_own_rows_and_the_scaled_one_ignores_their_size() {
    let laplacian = entries(opened(uneven(GRIDS[0])));
    let scaled = [1.1_f64, 0.8].map(|growth| {
        let matrix = changed(&laplacian, |i, _, a| a * growth.powi(i as i32));
        let (x, b) = known(&matrix);
        let mut problem = Poisson::new(operator(&matrix).unwrap(), b.clone()).unwrap();
        problem.solution_mut().copy_from_slice(&x);
        problem.solution_mut()[70] += 1.0;
        let column = matrix.iter().filter(|entry| entry.1 == 70).map(|entry| entry.2);
        let expected = column.fold(0.0, f64::hypot) / b.into_iter().fold(0.0, f64::hypot);
        assert!((problem.relative_residual() / expected - 1.0).abs() < 1e-6);
        problem.scaled_residual()
    });
    assert!((scaled[0] / scaled[1] - 1.0).abs() < 1e-9, "{scaled:?}");
}
