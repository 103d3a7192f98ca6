//! The laws of the transfers, on cells that are not cubes.

use std::array::from_fn;
use std::collections::BTreeMap;

use eddylab_solvers::mpm::{Cloud, Grid, Particles, Solid, SolidSettings, Transfer};
use eddylab_solvers::{Cpu, Kernel, Problem, Real, Registry};
use fastrand::Rng;
use proptest::prelude::*;

use crate::random_domains::seeded;

const SPLINES: [&str; 4] = ["linear", "quadratic", "cubic", "gimp"];

fn names(schemes: &[&str], stencils: &[&str]) -> Vec<String> {
    let each = |scheme| {
        SPLINES.iter().flat_map(move |spline| {
            stencils
                .iter()
                .map(move |stencil| format!("{scheme}:spline={spline},stencil={stencil}"))
        })
    };
    schemes.iter().flat_map(each).collect()
}

fn transfer<T: Real, const D: usize>(grid: Grid<D>, name: &str, cpu: &Cpu) -> Transfer<T, D> {
    Transfer::new(grid, Registry::standard().transfer(name).unwrap(), cpu).unwrap()
}

/// Along each axis, a particle may lie on a node, between two, or on a bound.
fn random<T: Real, const D: usize>(seed: u64, count: usize) -> (Grid<D>, Particles<T, D>) {
    let (rng, mut particles) = (&mut Rng::with_seed(seed), Particles::default());
    let grid = Grid::new(
        from_fn(|_| rng.f64() - 0.5),
        from_fn(|_| 0.5 + rng.f64()),
        from_fn(|_| rng.usize(1..150 / (D * D))),
    )
    .unwrap();
    for _ in 0..count {
        let position = from_fn(|a| {
            let halves = 2 * grid.counts()[a];
            let shares = [
                rng.f64(),
                rng.f64(),
                rng.usize(0..=halves) as f64 / halves as f64,
                f64::from(rng.bool()),
            ];
            grid.origin()[a] + grid.size()[a] * rng.choice(shares).unwrap()
        });
        particles.push(&grid, position, from_fn(|_| rng.f64() - 0.3), 0.1 + rng.f64()).unwrap();
    }
    particles
        .affines_mut()
        .as_flattened_mut()
        .as_flattened_mut()
        .fill_with(|| T::of(rng.f64() - 0.5));
    (grid, particles)
}

/// Mass, momentum and the first moment of the mass.
fn moments<const D: usize>(mass: f64, momentum: [f64; D], at: [f64; D]) -> Vec<f64> {
    [mass].into_iter().chain(momentum).chain(at.map(|x| mass * x)).collect()
}

fn sum(terms: Vec<Vec<f64>>) -> Vec<f64> {
    terms.into_iter().reduce(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, name: &str) {
    let size = expected.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
    let worst = found
        .iter()
        .zip(expected)
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, |a: f64, b| if b > a || b.is_nan() { b } else { a });
    assert!(
        worst <= tolerance * size && found.len() == expected.len(),
        "{name}: {worst} of {size}"
    );
}

/// The velocity and the affine matrix of each particle, in their first order.
pub fn motion<T: Real, const D: usize>(particles: &Particles<T, D>) -> Vec<f64> {
    let own = |p: usize| {
        (
            particles.numbers()[p],
            [&particles.velocities()[p], particles.affines()[p].as_flattened()].concat(),
        )
    };
    (0..particles.len())
        .map(own)
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .flatten()
        .map(T::wide)
        .collect()
}

/// The first moment shows that the weights sum to 1 and reproduce linear fields.
fn conserves<const D: usize>(seed: u64) {
    let (grid, particles) = random::<f64, D>(seed, 30);
    let own = |p: usize| {
        moments(
            particles.masses()[p],
            particles.velocities()[p].map(|v| v * particles.masses()[p]),
            particles.positions()[p],
        )
    };
    let expected = sum((0..particles.len()).map(own).collect());
    for name in names(&["pic", "flip", "apic", "asflip"], &["window", "support", "tuned"]) {
        let (mut transfer, mut cloud, mut nodes) =
            (transfer(grid, &name, &Cpu::new()), Cloud::new(particles.clone()), Vec::new());
        transfer.start(&mut cloud).unwrap();
        transfer.for_nodes(|index, mass, momentum| {
            nodes.push(moments(
                mass,
                momentum,
                from_fn(|a| (index[a] as f64 - 1.0) * grid.spacing()[a]),
            ))
        });
        assert_close(&sum(nodes), &expected, 1e-12, &name);
        transfer.step(&mut cloud, 2);
        assert!(cloud.error() < 1e-12, "{name}");
    }
}

fn returns_affine_fields<const D: usize>(seed: u64) {
    let (grid, scattered) = random::<f64, D>(seed, 30);
    let (gradient, mut particles) = (scattered.affines()[0], Particles::<f64, D>::default());
    for (x, &mass) in scattered.positions().iter().zip(scattered.masses()) {
        let velocity = gradient.map(|row| 0.4 + (0..D).map(|b| row[b] * x[b]).sum::<f64>());
        particles.push(&grid, from_fn(|a| grid.origin()[a] + x[a]), velocity, mass).unwrap();
    }
    particles.affines_mut().fill(gradient);
    for name in names(&["apic", "mls"], &["support", "tuned"]) {
        let mut after = particles.clone();
        transfer(grid, &name, &Cpu::new()).round_trip(&mut after);
        // On a face, the linear spline's gradient reads nodes that have no mass.
        let compared = if name.contains("linear") { D } else { D + D * D };
        let [found, expected] = [&after, &particles].map(|own| {
            motion(own)
                .chunks(D + D * D)
                .flat_map(|own| own[..compared].to_vec())
                .collect::<Vec<_>>()
        });
        assert_close(&found, &expected, 1e-9, &name);
    }
}

fn keeps_angular_momentum<const D: usize>(seed: u64) {
    let (grid, particles) = random::<f64, D>(seed, 30);
    for name in names(&["apic", "mls"], &["support", "tuned"]) {
        let settings = Registry::standard().transfer(&name).unwrap();
        let total = |own: Particles<f64, D>| {
            Solid::new(grid, own, settings.clone(), SolidSettings::default(), &Cpu::new())
                .unwrap()
                .totals()
                .angular_momentum
        };
        let mut after = particles.clone();
        transfer(grid, &name, &Cpu::new()).round_trip(&mut after);
        assert_close(&total(after), &total(particles.clone()), 1e-10, &name);
    }
}

fn agrees<T: Real, const D: usize>(seed: u64, tolerance: f64) {
    let (grid, particles) = random::<T, D>(seed, 200);
    // Which cell the linear spline takes a particle on a face to be in is down to rounding.
    for name in names(&["flip", "apic"], &["tuned"])
        .into_iter()
        .filter(|name| !name.starts_with("apic:spline=linear"))
    {
        let after = |name: &str, cpu: &Cpu| {
            let mut particles = particles.clone();
            transfer(grid, name, cpu).round_trip(&mut particles);
            motion(&particles)
        };
        let expected = after(&name.replace("tuned", "window"), &Cpu::new());
        assert_close(
            &after(&name.replace("tuned", "support"), &Cpu::new()),
            &expected,
            tolerance,
            &name,
        );
        Cpu::new()
            .each_simd()
            .iter()
            .for_each(|cpu| assert_close(&after(&name, cpu), &expected, tolerance, &name));
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_transfer_conserves_mass_momentum_and_the_centre_of_mass(seed: u64) {
        conserves::<2>(seed);
        conserves::<3>(seed);
    }

    #[test]
    fn affine_schemes_return_an_affine_field_unchanged(seed: u64) {
        returns_affine_fields::<2>(seed);
        returns_affine_fields::<3>(seed);
    }

    #[test]
    fn affine_schemes_conserve_angular_momentum(seed: u64) {
        keeps_angular_momentum::<2>(seed);
        keeps_angular_momentum::<3>(seed);
    }

    #[test]
    fn the_three_stencils_agree_on_every_instruction_set(seed: u64) {
        agrees::<f64, 2>(seed, 1e-11);
        agrees::<f64, 3>(seed, 1e-11);
        agrees::<f32, 2>(seed, 1e-3);
        agrees::<f32, 3>(seed, 1e-3);
    }
}

#[test]
fn densities_match_independent_values() {
    let grid = Grid::new([0.0; 3], [1.0; 3], [8, 10, 5]).unwrap();
    for stencil in ["window", "support", "tuned"] {
        let mut particles = Particles::<f64, 3>::default();
        for (position, mass) in
            [([0.5, 0.5, 0.5], 1.0), ([0.55, 0.48, 0.62], 2.0), ([0.4, 0.6, 0.45], 0.5)]
        {
            particles.push(&grid, position, [0.0; 3], mass).unwrap();
        }
        transfer(grid, &format!("pic:stencil={stencil}"), &Cpu::new())
            .estimate_volumes(&mut particles);
        let densities: Vec<f64> = particles
            .masses()
            .iter()
            .zip(particles.volumes())
            .map(|(mass, volume)| mass / volume)
            .collect();
        let expected: Vec<f64> = particles
            .numbers()
            .iter()
            .map(|&n| [115.04155548, 122.31881254, 41.27120144][n as usize])
            .collect();
        assert_close(&densities, &expected, 1e-10, stencil);
    }
}

#[test]
fn snow_is_bit_identical_for_any_thread_count() {
    let (grid, particles) = random::<f32, 3>(3, 12_000);
    for (name, semi_implicit) in [("mls:spline=quadratic", false), ("flip", true)] {
        let mut settings = SolidSettings::default();
        settings.semi_implicit = semi_implicit;
        let after = |threads| {
            let (transfer, cpu) = (
                Registry::standard().transfer(name).unwrap(),
                Cpu::new().with_threads(threads).unwrap(),
            );
            let mut solid =
                Solid::new(grid, particles.clone(), transfer, settings.clone(), &cpu).unwrap();
            solid.advance(3.5 * solid.stable_step().unwrap()).unwrap();
            solid.particles().clone()
        };
        assert!(after(1) == after(2) && after(1) == after(5), "{name}");
    }
}
