use eddylab_solvers::poisson::{Operator, Poisson, Stop, StopRule, converge};
use eddylab_solvers::{Cpu, Kernel, Registry};
use fastrand::Rng;
use sprs::{CsMat, TriMat};

use crate::cases::{closed, distance, noisy, solve};

fn laplacian(extents: &[usize]) -> CsMat<f64> {
    Operator::grid(closed(extents)).assemble()
}

fn problem(matrix: CsMat<f64>) -> Poisson<f64> {
    noisy(Operator::matrix(matrix).unwrap(), &mut Rng::with_seed(1))
}

fn iterations(problem: &mut Poisson<f64>) -> usize {
    let outcome = solve("amg", problem, StopRule::tolerance(1e-9));
    assert_eq!(outcome.stop, Stop::Converged, "{outcome:?}");
    problem.project_solution();
    outcome.iterations
}

/// The matrix of some links, with a leak at every unknown.
fn linked(count: usize, leak: f64, links: impl Iterator<Item = (usize, usize, f64)>) -> CsMat<f64> {
    let mut entries = TriMat::new((count, count));
    (0..count).for_each(|i| entries.add_triplet(i, i, leak));
    for (i, j, weight) in links.filter(|own| own.0 != own.1) {
        for (row, column) in [(i, j), (j, i)] {
            entries.add_triplet(row, row, weight.abs());
            entries.add_triplet(row, column, -weight);
        }
    }
    entries.to_csr()
}

#[test]
fn iterations_hardly_grow_with_the_size() {
    for sizes in [[&[32, 32][..], &[256, 256]], [&[10; 3], &[40; 3]]] {
        let [small, large] = sizes.map(|extents| iterations(&mut problem(laplacian(extents))));
        assert!(large <= small + 5 && large <= 22, "{sizes:?}: {small} and {large}");
    }
}

#[test]
fn shuffling_the_unknowns_shuffles_the_answer() {
    let mut ordered = problem(laplacian(&[150, 140]));
    let mut places = Vec::from_iter(0..ordered.rhs().len());
    Rng::with_seed(2).shuffle(&mut places);
    let (mut entries, mut b) = (TriMat::new((places.len(), places.len())), vec![0.0; places.len()]);
    for (&value, (i, j)) in &laplacian(&[150, 140]) {
        entries.add_triplet(places[i], places[j], value);
        b[places[i]] = ordered.rhs()[i];
    }
    let mut shuffled = Poisson::new(Operator::matrix(entries.to_csr()).unwrap(), b).unwrap();
    assert!(iterations(&mut shuffled) <= iterations(&mut ordered) + 8);
    let restored = Vec::from_iter(places.iter().map(|&place| shuffled.solution()[place]));
    assert!(distance(&restored, ordered.solution()) < 1e-7);
}

#[test]
fn matrices_that_are_nothing_like_a_grid_agree_with_cholesky() {
    let (count, mut rng) = (1500, Rng::with_seed(4));
    let mut random = |least: f64| {
        let link = |_| (rng.usize(..count), rng.usize(..count), least + rng.f64());
        Vec::from_iter((0..2 * count).map(link)).into_iter()
    };
    let beam = linked(200, 1e-2, (1..200).map(|i| (i - 1, i, 1.0)));
    let matrices = [
        ("diagonal", linked(count, 2.0, std::iter::empty())),
        ("star", linked(count, 1e-6, (1..count).map(|i| (0, i, 1.0)))),
        ("chain", linked(count, 0.0, (1..count).map(|i| (i - 1, i, 1.0)))),
        ("random", linked(count, 1e-3, random(0.0))),
        ("both signs", linked(count, 1e-3, random(-0.5))),
        ("no negative entry", linked(count, 1e-3, random(-1.0))),
        ("fourth order", &beam * &beam),
    ];
    for (name, matrix) in matrices {
        let mut own = problem(matrix);
        let mut exact = own.clone();
        let outcome = solve("amg", &mut own, StopRule::tolerance(1e-7));
        solve("cholesky", &mut exact, StopRule::tolerance(1e-7));
        own.project_solution();
        exact.project_solution();
        assert_eq!(outcome.stop, Stop::Converged, "{name}: {outcome:?}");
        assert!(distance(own.solution(), exact.solution()) < 1e-5, "{name}");
    }
}

#[test]
fn auto_chooses_it_for_a_large_matrix_only() {
    for (side, expected) in [(20, "pcg:preconditioner=ic0"), (70, "amg")] {
        let mut backend = Registry::standard().backend("auto", &Cpu::new()).unwrap();
        converge(&mut backend, &mut problem(laplacian(&[side; 2])), StopRule::tolerance(1e-6))
            .unwrap();
        assert_eq!(backend.delegate(), Some(expected));
    }
}
