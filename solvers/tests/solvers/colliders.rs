//! Colliders that move, turn, or are sampled.

use std::sync::Arc;

use eddylab_solvers::mpm::{Collider, DistanceField, Solid, Surface};

use crate::solids::{block, material, solid};

fn mean_velocity(solid: &Solid<f64, 2>) -> [f64; 2] {
    [0, 1].map(|a| solid.totals().momentum[a] / solid.particles().masses().iter().sum::<f64>())
}

/// A belt speeds a block up at μ g, until the block moves with it.
#[test]
fn a_moving_floor_drags_a_block_by_coulombs_law() {
    for semi_implicit in [false, true] {
        let mut slab = solid(
            block::<f64, 2>(32, [[4, 8], [14, 10]], |_| [0.0; 2]),
            "mls:spline=quadratic",
            |settings| {
                let mut belt =
                    Collider::new(Surface::Plane { point: [0.0, 0.25], normal: [0.0, 1.0] }, 0.3);
                belt.motion.velocity = [0.9, 0.0, 0.0];
                (settings.materials, settings.gravity, settings.colliders) =
                    (material("elastic"), [0.0, -10.0], vec![belt]);
                settings.semi_implicit = semi_implicit;
            },
        );
        for expected in [0.6, 0.9] {
            slab.advance(0.2).unwrap();
            assert!(
                (mean_velocity(&slab)[0] / expected - 1.0).abs() < 0.04,
                "{semi_implicit}: {:?}",
                mean_velocity(&slab)
            );
        }
    }
}

#[test]
fn a_sticky_collider_that_turns_takes_a_body_with_it() {
    let (grid, particles) =
        block::<f64, 2>(48, [[28, 22], [34, 26]], |[x, y]| [-2.0 * (y - 0.5), 2.0 * (x - 0.5)]);
    let mut held = solid((grid, particles), "apic", |settings| {
        let mut wheel =
            Collider::new(Surface::Sphere { centre: [0.5; 2], radius: 0.4 }, f64::INFINITY);
        wheel.motion.spin = [0.0, 0.0, 2.0];
        (settings.materials, settings.colliders) = (material("elastic:youngs=1e4"), vec![wheel]);
    });
    held.advance(std::f64::consts::FRAC_PI_4).unwrap();
    let middle = [0, 1].map(|a| {
        held.particles().positions().iter().map(|at| at[a]).sum::<f64>()
            / held.particles().len() as f64
    });
    assert!((middle[0] - 0.5).hypot(middle[1] - 31.0 / 48.0) < 2e-3, "{middle:?}");
}

#[test]
fn nothing_crosses_a_thin_paddle_that_turns_or_swings() {
    for (spin, swing) in [(15.0, 0.0), (0.0, 0.3)] {
        let mut paddle = Collider::new(Surface::Box { centre: [0.5; 2], size: [3.0, 0.002] }, 0.2);
        (paddle.motion.spin[2], paddle.motion.swing[1], paddle.motion.period) = (spin, swing, 0.5);
        let mut sand = solid(
            block::<f64, 2>(32, [[20, 17], [25, 21]], |_| [0.0; 2]),
            "mls:spline=quadratic",
            |settings| {
                (settings.materials, settings.colliders) = (material("sand"), vec![paddle.clone()]);
            },
        );
        for _ in 0..12 {
            sand.advance(0.01).unwrap();
            let (placed, (sin, cos)) = (paddle.at(sand.time()), (spin * sand.time()).sin_cos());
            for (distance, normal) in
                sand.particles().positions().iter().map(|&at| placed.distance(at))
            {
                assert!(
                    distance > 0.0 && normal[1] * cos - normal[0] * sin > 0.0,
                    "{spin} at {}",
                    sand.time()
                );
            }
        }
        assert!(sand.totals().kinetic_energy > 1.0, "it has been struck");
    }
}

#[test]
fn a_sampled_disc_acts_as_the_exact_one() {
    let values = (0..81 * 81)
        .map(|n| (((n % 81 - 40) as f32).hypot((n / 81 - 40) as f32) - 30.5) / 160.0)
        .collect();
    let field = Arc::new(DistanceField::new([-0.25; 2], 1.0 / 160.0, [81; 2], values).unwrap());
    let centre = [0.45, 0.2];
    let [sampled, exact] =
        [Surface::Sampled { centre, field }, Surface::Sphere { centre, radius: 30.5 / 160.0 }].map(
            |surface| {
                let mut ball = solid(
                    block::<f64, 2>(40, [[18, 18], [24, 24]], |_| [0.0, -2.0]),
                    "mls:spline=quadratic",
                    |settings| {
                        (settings.materials, settings.colliders) =
                            (material("elastic"), vec![Collider::new(surface.clone(), 0.2)]);
                    },
                );
                ball.advance(0.08).unwrap();
                mean_velocity(&ball)
            },
        );
    assert!(
        exact[0] > 0.3 && (sampled[0] - exact[0]).hypot(sampled[1] - exact[1]) < 0.03,
        "{sampled:?} {exact:?}"
    );
}
