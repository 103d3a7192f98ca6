//! Problems and shorthands for the other modules.

use eddylab_solvers::grid::{Cell, Domain, Shape, Side};
use eddylab_solvers::poisson::{Operator, Outcome, Poisson, StopRule, converge};
use eddylab_solvers::{Cpu, Implementation, Real, Registry};
use fastrand::Rng;

/// Each method, and each option that selects other code.
pub fn every_method() -> Vec<String> {
    let variants = [
        "jacobi:omega=2/3",
        "jacobi:diagonal=true,omega=0.8",
        "sor:order=red-black",
        "pcg:preconditioner=ic0",
        "pcg:preconditioner=diagonal",
        "amg:conjugate=off",
        "multigrid:cycle=w,sweeps=1",
        "multigrid:cycle=full",
        "mgpcg:cycle=v,precision=same",
    ];
    Registry::standard()
        .methods()
        .map(|entry| entry.name)
        .chain(variants)
        .map(str::to_owned)
        .collect()
}

pub fn plain() -> Cpu {
    Cpu::new().with_implementation(Implementation::Plain)
}

pub fn closed(extents: &[usize]) -> Domain {
    Domain::closed(Shape::new(extents).unwrap())
}

pub fn masked(extents: &[usize], cell: impl FnMut([usize; 3]) -> Cell) -> Domain {
    closed(extents)
        .with_cells(Shape::new(extents).unwrap().positions().map(cell).collect())
        .unwrap()
}

/// The system whose iteration counts are known from an independent NumPy implementation.
pub fn bumps<T: Real>(domain: Domain) -> Poisson<T> {
    let [nx, ny, _] = domain.shape().size();
    let b = domain.shape().positions().map(|[i, j, _]| {
        let (x, y) = ((i as f64 + 0.5) / nx as f64, (j as f64 + 0.5) / ny as f64);
        let bump =
            |width: f64, cx: f64, cy: f64| (-width * ((x - cx).powi(2) + (y - cy).powi(2))).exp();
        T::of(bump(60.0, 0.3, 0.25) - 0.5 * bump(30.0, 0.7, 0.6))
    });
    Poisson::new(Operator::grid(domain), b.collect()).unwrap()
}

pub fn noisy<T: Real>(operator: Operator, rng: &mut Rng) -> Poisson<T> {
    let b = (0..operator.unknowns()).map(|_| T::of(rng.f64() - 0.5)).collect();
    Poisson::new(operator, b).unwrap()
}

/// Any sides, and perhaps a mask, uneven spacing, and weights of which some are `poor`.
pub fn random_domain(extents: &[usize], poor: f64, rng: &mut Rng) -> Domain {
    use Side::{Closed, Open, Periodic};
    let pairs = [
        [Closed; 2],
        [Closed; 2],
        [Periodic; 2],
        [Periodic; 2],
        [Open; 2],
        [Closed, Open],
        [Open, Closed],
    ];
    let sides: Vec<_> = extents.iter().map(|_| rng.choice(pairs).unwrap()).collect();
    let (solid, air) =
        rng.choice([(0.0, 0.0), (0.0, 0.0), (0.1, 0.0), (0.45, 0.0), (0.3, 0.03)]).unwrap();
    let kind = |u: f64| {
        if u < solid {
            Cell::Solid
        } else if u < solid + air {
            Cell::Air
        } else {
            Cell::Fluid
        }
    };
    let mut domain = masked(extents, |_| kind(rng.f64())).with_sides(&sides).unwrap();
    if rng.bool() {
        domain = domain
            .with_spacing(&extents.iter().map(|_| 0.5 + rng.f64()).collect::<Vec<_>>())
            .unwrap();
    }
    if rng.u8(0..3) > 0 {
        return domain;
    }
    let shape = domain.shape();
    let weights = (0..extents.len()).map(|axis| {
        let faces = shape.faces(axis);
        let drawn: Vec<f64> = (0..faces.cells())
            .map(|_| rng.choice([1.0, 1.0, 1.0, 0.6, poor, poor, 0.0]).unwrap())
            .collect();
        let wrapped = |mut at: [usize; 3]| {
            at[axis] %= extents[axis];
            drawn[faces.index(at)]
        };
        faces.positions().map(wrapped).collect()
    });
    domain.with_weights(weights.collect()).unwrap()
}

pub fn solve<T: Real>(name: &str, problem: &mut Poisson<T>, rule: StopRule) -> Outcome {
    let mut backend = Registry::standard().backend(name, &Cpu::new()).unwrap();
    backend.predict(problem);
    converge(&mut backend, problem, rule).unwrap()
}

/// The largest difference, relative to the largest value of `expected`.
pub fn distance<T: Real>(found: &[T], expected: &[T]) -> f64 {
    let largest = |values: &mut dyn Iterator<Item = f64>| {
        values.map(f64::abs).max_by(f64::total_cmp).unwrap()
    };
    let difference = largest(&mut found.iter().zip(expected).map(|(a, b)| a.wide() - b.wide()));
    if difference == 0.0 {
        0.0
    } else {
        difference / largest(&mut expected.iter().map(|value| value.wide()))
    }
}
