//! Snow and elastic solids against mechanics.

use std::array::from_fn;

use eddylab_solvers::mpm::{Collider, Grid, Material, Particles, Solid, SolidSettings, Surface};
use eddylab_solvers::{Cpu, Real, Registry};

use crate::particles::motion;

const DENSITY: f64 = 400.0;

/// A block between two corners, in cells of a unit box, with two particles to a cell each way.
fn block<T: Real, const D: usize>(
    cells: usize,
    [low, high]: [[usize; D]; 2],
    velocity: impl Fn([f64; D]) -> [f64; D],
) -> (Grid<D>, Particles<T, D>) {
    let (grid, step, mut particles) = (
        Grid::new([0.0; D], [1.0; D], [cells; D]).unwrap(),
        0.5 / cells as f64,
        Particles::default(),
    );
    let counts: [usize; D] = from_fn(|a| 2 * (high[a] - low[a]));
    for number in 0..counts.iter().product() {
        let at = from_fn(|a| {
            step * ((2 * low[a] + number / counts[..a].iter().product::<usize>() % counts[a])
                as f64
                + 0.5)
        });
        particles.push(&grid, at, velocity(at), DENSITY * step.powi(D as i32)).unwrap();
    }
    particles.volumes_mut().fill(T::of(step.powi(D as i32)));
    (grid, particles)
}

fn solid<T: Real, const D: usize>(
    (grid, particles): (Grid<D>, Particles<T, D>),
    name: &str,
    change: impl Fn(&mut SolidSettings<D>),
) -> Solid<T, D> {
    let mut settings = SolidSettings::default();
    change(&mut settings);
    Solid::new(grid, particles, Registry::standard().transfer(name).unwrap(), settings, &Cpu::new())
        .unwrap()
}

fn weightless_rubber<const D: usize>(settings: &mut SolidSettings<D>) {
    (settings.material, settings.gravity) = (Material::ELASTIC, [0.0; D]);
    settings.material.poissons_ratio = 0.0;
}

/// A free bar of length L rings with a period of 2 L / √(E / ρ).
#[test]
fn the_period_of_a_bar_matches_theory() {
    let (length, mode) = (0.75, |x: f64| (std::f64::consts::PI * (x - 0.5) / 0.75).sin());
    let period = 2.0 * length / (1.4e5 / DENSITY).sqrt();
    for (name, semi_implicit) in [
        ("mls:spline=quadratic", false),
        ("apic", false),
        ("flip:spline=quadratic", false),
        ("flip", true),
        ("mls", true),
    ] {
        let mut bar = solid(
            block::<f64, 2>(96, [[12, 46], [84, 50]], |at| [0.01 * mode(at[0]), 0.0]),
            name,
            |settings| {
                weightless_rubber(settings);
                settings.semi_implicit = semi_implicit;
            },
        );
        let (mut crossings, mut last) = (Vec::new(), 1.0);
        for frame in 1..=140 {
            bar.advance(period / 100.0).unwrap();
            let now: f64 = bar
                .particles()
                .positions()
                .iter()
                .zip(bar.particles().velocities())
                .map(|(x, v)| mode(x[0]) * v[0])
                .sum();
            crossings.extend(
                (now * last < 0.0).then(|| (f64::from(frame) - now / (now - last)) / 100.0),
            );
            last = now;
        }
        assert!((crossings[2] - crossings[0] - 1.0).abs() < 0.01, "{name}: {crossings:?}");
    }
}

#[test]
fn stress_conserves_momentum_and_under_affine_schemes_angular_momentum() {
    for name in ["pic", "flip", "apic", "mls", "mls:spline=quadratic"] {
        let tumbling = block::<f64, 3>(12, [[4, 5, 4], [8, 7, 7]], |[x, y, z]| {
            [0.3 - 9.0 * (y - 0.5), 9.0 * (x - 0.5), 5.0 * (z - 0.5)]
        });
        let mut body = solid(tumbling, name, weightless_rubber);
        let before = body.totals();
        body.advance(0.03).unwrap();
        let after = body.totals();
        assert!(
            after.elastic_energy > 0.0
                && (0..3).all(|a| (after.momentum[a] - before.momentum[a]).abs() < 1e-12),
            "{name}"
        );
        let kept = after.angular_momentum[2] / before.angular_momentum[2];
        assert!(
            if ["pic", "flip"].contains(&name) { kept < 0.99 } else { (kept - 1.0).abs() < 1e-12 },
            "{name}: {kept}"
        );
    }
}

fn tuned_snow_is_the_plain_one<T: Real, const D: usize>(tolerance: f64) {
    for (scheme, material) in
        [("mls", Material::SNOW), ("flip", Material::SNOW), ("apic", Material::ELASTIC)]
    {
        let after = |stencil: &str, cpu: &Cpu| {
            let (grid, particles) = block::<T, D>(10, [[0; D], [3; D]], |at| {
                from_fn(|a| 4.0 * (23.0 * at[(a + 1) % D]).sin() - 9.0 * at[a])
            });
            let mut settings = SolidSettings::default();
            (settings.material, settings.time_step) = (material, Some(2e-4));
            let transfer =
                Registry::standard().transfer(&format!("{scheme}:stencil={stencil}")).unwrap();
            let mut snow = Solid::new(grid, particles, transfer, settings, cpu).unwrap();
            snow.advance(8e-3).unwrap();
            assert_eq!(
                snow.particles().compactions().iter().any(|&j| j < T::of(0.99)),
                material == Material::SNOW
            );
            motion(snow.particles())
        };
        let expected = after("support", &Cpu::new());
        for cpu in Cpu::new().each_simd() {
            assert!(
                after("tuned", &cpu).iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance),
                "{scheme} on {}",
                cpu.simd()
            );
        }
    }
}

#[test]
fn tuned_snow_moves_as_plain_snow_does() {
    tuned_snow_is_the_plain_one::<f64, 2>(1e-9);
    tuned_snow_is_the_plain_one::<f64, 3>(1e-9);
    tuned_snow_is_the_plain_one::<f32, 2>(1e-2);
    tuned_snow_is_the_plain_one::<f32, 3>(1e-2);
}

#[test]
fn a_mirrored_scene_gives_a_mirrored_result() {
    for name in ["mls:spline=quadratic", "flip"] {
        let after = |sign: f64, corners| {
            let mut snow =
                solid(block::<f64, 2>(20, corners, |_| [-5.0 * sign, -2.0]), name, |settings| {
                    settings.colliders = vec![
                        Collider::new(
                            Surface::Sphere { centre: [0.5 - 0.3 * sign, 0.0], radius: 0.1 },
                            0.2,
                        ),
                        Collider::new(
                            Surface::Box { centre: [0.5 - 0.5 * sign, 0.35], size: [0.2, 0.1] },
                            0.5,
                        ),
                    ];
                });
            snow.advance(0.06).unwrap();
            (
                snow.totals(),
                snow.particles().positions().iter().map(|x| sign * (x[0] - 0.5)).sum::<f64>(),
            )
        };
        let ((left, from_left), (right, from_right)) =
            (after(1.0, [[2, 3], [6, 7]]), after(-1.0, [[14, 3], [18, 7]]));
        assert!(left.momentum[0] > -0.5 * 5.0 * DENSITY * 0.04, "{name}: it has hit the wall");
        assert!(
            (left.momentum[0] + right.momentum[0]).abs()
                + (left.kinetic_energy - right.kinetic_energy).abs()
                + (from_left - from_right).abs()
                < 1e-7,
            "{name}"
        );
    }
}

/// On a slope of angle θ, a block gains speed at g (sin θ − μ cos θ), or stays if that is negative.
#[test]
fn a_block_slides_as_coulomb_says() {
    for (friction, expected) in [(0.0, 3.0), (0.2, 1.0), (0.6, 0.0), (f64::INFINITY, 0.0)] {
        let mut slab = solid(
            block::<f64, 2>(32, [[4, 8], [14, 10]], |_| [0.0; 2]),
            "mls:spline=quadratic",
            |settings| {
                (settings.material, settings.gravity) = (Material::ELASTIC, [3.0, -10.0]);
                settings.colliders = vec![Collider::new(
                    Surface::Plane { point: [0.0, 0.25], normal: [0.0, 2.0] },
                    friction,
                )];
            },
        );
        slab.advance(0.3).unwrap();
        let gain = slab.totals().momentum[0] / slab.particles().masses().iter().sum::<f64>() / 0.3;
        assert!((gain - expected).abs() < 0.1, "{friction}: {gain}");
    }
}

#[test]
fn substeps_follow_the_grid_the_speed_and_the_hardening() {
    let thrown = |cells: usize, speed: f64, semi_implicit| {
        let corners = [[cells / 4, 1], [cells / 2, cells / 4]];
        solid(
            block::<f32, 2>(cells, corners, |_| [0.0, -speed]),
            "mls:spline=quadratic",
            |settings| settings.semi_implicit = semi_implicit,
        )
    };
    let first = thrown(32, 5.0, false).stable_step().unwrap();
    assert!(
        thrown(64, 5.0, false).stable_step().unwrap() < 0.51 * first
            && thrown(32, 50.0, false).stable_step().unwrap() < 0.4 * first
    );
    let mut substeps = Vec::new();
    for (cells, speed, semi_implicit) in
        [(32, 5.0, false), (32, 5.0, true), (96, 5.0, false), (32, 60.0, false)]
    {
        let mut snow = thrown(cells, speed, semi_implicit);
        let before = snow.totals().kinetic_energy;
        substeps.push(snow.advance(0.05).unwrap());
        let after = snow.totals();
        assert!(after.kinetic_energy + after.elastic_energy < before, "{cells} {speed}");
        assert!(semi_implicit || snow.stable_step().unwrap() < 0.8 * first);
    }
    assert!(3 * substeps[1] < substeps[0], "{substeps:?}");
}

#[test]
fn a_forced_step_that_is_unstable_is_an_error_that_names_the_stable_one() {
    let mut snow =
        solid(block::<f32, 2>(32, [[8, 8], [12, 12]], |_| [0.0; 2]), "mls", |settings| {
            settings.time_step = Some(1e-2)
        });
    assert!(snow.advance(0.1).unwrap_err().to_string().contains("at most 7.88e-4 s"));
}
