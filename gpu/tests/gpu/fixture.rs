//! The two devices, and problems for them.

use std::sync::LazyLock;

use eddylab_gpu::{Capabilities, Gpu};
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Limits, Platform, Session, StepInputs, StepStats};
use eddylab_solvers::grid::{Cell, Domain, Shape, Side};
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::{Cpu, Implementation, Real, Registry};
use fastrand::Rng;

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);

/// A device that no other test uses.
pub fn new_gpu(capabilities: Capabilities) -> Gpu {
    Gpu::all(capabilities).into_iter().next().expect("an adapter: install mesa-vulkan-drivers")
}

pub fn on(gpu: &Gpu) -> Platform<'_> {
    Platform { executor: gpu, ..cpu() }
}

/// A device with WebGPU's default limits, and no optional feature.
pub fn gpu() -> Platform<'static> {
    static LEAST: LazyLock<Gpu> = LazyLock::new(|| new_gpu(Capabilities::Least));
    on(&LEAST)
}

pub fn cpu() -> Platform<'static> {
    Platform::cpu(&REGISTRY)
}

pub fn plain() -> Cpu {
    Cpu::new().with_implementation(Implementation::Plain)
}

pub fn masked(extents: &[usize], cell: impl FnMut([usize; 3]) -> Cell) -> Domain {
    let shape = Shape::new(extents).unwrap();
    Domain::closed(shape).with_cells(shape.positions().map(cell).collect()).unwrap()
}

/// Any sides, solids and air, and uneven spacing. One in three has weights, of which some are zero.
pub fn any_domain(extents: &[usize], rng: &mut Rng) -> Domain {
    use Side::{Closed, Open, Periodic};
    let pairs =
        [[Closed; 2], [Closed; 2], [Periodic; 2], [Periodic; 2], [Open, Closed], [Closed, Open]];
    let sides = Vec::from_iter(extents.iter().map(|_| rng.choice(pairs).unwrap()));
    let spacing = Vec::from_iter(extents.iter().map(|_| rng.choice([1.0, 1.0, 0.7, 2.5]).unwrap()));
    let kinds = [Cell::Solid, Cell::Air, Cell::Fluid];
    let shares = rng.choice([[0.0, 0.0], [0.1, 0.1], [0.4, 0.4], [0.3, 0.33]]).unwrap();
    let domain = masked(extents, |_| {
        let draw = rng.f64();
        kinds[shares.iter().filter(|&&share| draw >= share).count()]
    });
    let domain = domain.with_sides(&sides).unwrap().with_spacing(&spacing).unwrap();
    let weights = Vec::from_iter(
        (0..domain.shape().cells()).map(|_| rng.choice([1.0, 1.0, 0.6, 0.02, 0.0]).unwrap()),
    );
    if rng.u8(0..3) == 0 { domain.with_cell_weights(&weights).unwrap() } else { domain }
}

pub fn noisy<T: Real>(domain: &Domain, rng: &mut Rng) -> Poisson<T> {
    let b = (0..domain.shape().cells()).map(|_| T::of(rng.f64() - 0.5)).collect();
    Poisson::new(Operator::grid(domain.clone()), b).unwrap()
}

/// Runs a frame, and returns the system as it has left it.
pub fn solve(session: &mut dyn Session<f32>, limits: Limits) -> (StepStats, Poisson<f32>) {
    let stats = block_on(session.step(&StepInputs::new(limits))).unwrap();
    (stats, block_on(session.read_state()).unwrap().pressure().clone())
}

pub fn to(tolerance: f64) -> Limits {
    Limits::new(Some(tolerance), None)
}

/// The largest difference, relative to the largest expected value. NaN counts as infinite.
pub fn distance<T: Real>(found: &[T], expected: &[T]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let largest = |values: &mut dyn Iterator<Item = f64>| {
        values.map(|own| if own.is_nan() { f64::INFINITY } else { own.abs() }).fold(0.0, f64::max)
    };
    let difference = largest(&mut found.iter().zip(expected).map(|(a, b)| a.wide() - b.wide()));
    if difference == 0.0 {
        0.0
    } else {
        difference / largest(&mut expected.iter().map(|own| own.wide()))
    }
}
