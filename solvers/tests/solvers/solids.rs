//! Snow and elastic solids against mechanics.

use std::array::from_fn;

use eddylab_solvers::mpm::{Collider, Grid, Material, Particles, Solid, SolidSettings, Surface};
use eddylab_solvers::{Cpu, Real, Registry};

use crate::particles::motion;

const DENSITY: f64 = 400.0;

/// A block between two corners, in cells of a unit box, with two particles to a cell each way.
pub fn block<T: Real, const D: usize>(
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

pub fn material(name: &str) -> Vec<Material> {
    vec![Registry::standard().material(name).unwrap()]
}

pub fn solid<T: Real, const D: usize>(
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
    (settings.materials, settings.gravity) = (material("elastic:poisson=0"), [0.0; D]);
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
    for (name, semi_implicit) in ["pic", "flip", "apic", "mls", "mls:spline=quadratic"]
        .into_iter()
        .flat_map(|name| [(name, false), (name, true)])
    {
        let tumbling = block::<f64, 3>(12, [[4, 5, 4], [8, 7, 7]], |[x, y, z]| {
            [0.3 - 9.0 * (y - 0.5), 9.0 * (x - 0.5), 5.0 * (z - 0.5)]
        });
        let mut body = solid(tumbling, name, |settings| {
            weightless_rubber(settings);
            settings.semi_implicit = semi_implicit;
        });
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

fn tuned_is_plain<T: Real, const D: usize>(tolerance: f64) {
    for (scheme, name) in [
        ("mls:", "snow"),
        ("flip:", "snow"),
        ("apic:", "elastic"),
        ("aflip:spline=gimp,", "sand"),
        ("mls:", "water:bulk=1e5"),
        ("pic:", "metal:youngs=1e5,yield_stress=2e3"),
    ] {
        let after = |stencil: &str, cpu: &Cpu| {
            let (grid, particles) = block::<T, D>(10, [[0; D], [3; D]], |at| {
                from_fn(|a| 4.0 * (23.0 * at[(a + 1) % D]).sin() - 9.0 * at[a])
            });
            let mut settings = SolidSettings::default();
            (settings.materials, settings.time_step) = (material(name), Some(2e-4));
            let transfer =
                Registry::standard().transfer(&format!("{scheme}stencil={stencil}")).unwrap();
            let mut snow = Solid::new(grid, particles, transfer, settings, cpu).unwrap();
            snow.advance(8e-3).unwrap();
            let is_packed = snow.particles().compactions().iter().any(|&j| j < T::of(0.99));
            assert!(is_packed == (name == "snow") || !matches!(name, "snow" | "elastic"));
            motion(snow.particles())
        };
        let expected = after("support", &Cpu::new());
        for cpu in Cpu::new().each_simd() {
            assert!(
                after("tuned", &cpu).iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance),
                "{scheme}{name} on {}",
                cpu.simd()
            );
        }
    }
}

#[test]
fn each_tuned_material_moves_as_the_plain_one_does() {
    tuned_is_plain::<f64, 2>(1e-9);
    tuned_is_plain::<f64, 3>(1e-9);
    tuned_is_plain::<f32, 2>(1e-2);
    tuned_is_plain::<f32, 3>(1e-2);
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
                (settings.materials, settings.gravity) = (material("elastic"), [3.0, -10.0]);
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

/// A column shortens by ρ g L² / 2E under its weight, however long the steps are.
#[test]
fn a_semi_implicit_column_rests_where_an_explicit_one_does() {
    for semi_implicit in [false, true] {
        let mut column = solid(
            block::<f64, 2>(32, [[14, 0], [18, 16]], |_| [0.0; 2]),
            "pic:spline=quadratic",
            |settings| {
                (settings.materials, settings.semi_implicit) =
                    (material("elastic:youngs=1e6,poisson=0"), semi_implicit);
            },
        );
        let top = |own: &Solid<f64, 2>| {
            own.particles().positions().iter().map(|at| at[1]).fold(0.0, f64::max)
        };
        let (first, substeps) = (top(&column), column.advance(1.5).unwrap());
        let share = (first - top(&column)) / (DENSITY * 9.81 * 0.25 / 2e6);
        assert!(
            (share - 1.0).abs() < 0.05 && (substeps < 1000) == semi_implicit,
            "{share} in {substeps}"
        );
    }
}
