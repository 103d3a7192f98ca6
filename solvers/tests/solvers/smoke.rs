use eddylab_solvers::flow::{Body, Obstacle, Smoke, SmokeSettings, Touch};
use eddylab_solvers::grid::{Shape, Side};
use eddylab_solvers::poisson::{StopRule, converge};
use eddylab_solvers::{Cpu, Registry};
use fastrand::Rng;

use crate::cases::{distance, plain};

fn smoke_of(
    extents: &[usize],
    sides: [[Side; 2]; 3],
    density: impl FnMut([usize; 3]) -> f64,
) -> Smoke<f64> {
    let (shape, mut settings) = (Shape::new(extents).unwrap(), SmokeSettings::default());
    settings.sides = sides;
    let (mut smoke, values) =
        (Smoke::new(shape, settings).unwrap(), shape.positions().map(density).collect::<Vec<_>>());
    smoke.density_mut().into_iter().for_each(|channel| channel.copy_from_slice(&values));
    smoke
}

const CLOSED: [[Side; 2]; 3] = [[Side::Closed; 2]; 3];
const MIXED: [[Side; 2]; 3] = [[Side::Periodic; 2], [Side::Closed, Side::Open], [Side::Open; 2]];
const ROTATED: [[Side; 2]; 3] = [[Side::Open; 2], [Side::Periodic; 2], [Side::Periodic; 2]];

fn run(smoke: &mut Smoke<f64>, cpu: &Cpu, frames: usize, touches: &[Touch]) {
    let mut backend = Registry::standard().backend("cholesky", cpu).unwrap();
    for _ in 0..frames {
        smoke.advect(cpu);
        smoke.add_forces(cpu, touches);
        converge(&mut backend, smoke.pose(cpu), StopRule::tolerance(1e-12)).unwrap();
        smoke.project(cpu);
    }
}

#[test]
fn projection_leaves_no_divergence() {
    let rng = &mut Rng::with_seed(1);
    for (extents, sides) in [
        (&[21, 17][..], CLOSED),
        (&[21, 17], MIXED),
        (&[7, 9, 8], MIXED),
        (&[1, 9], ROTATED),
        (&[9, 8, 7], ROTATED),
    ] {
        let mut smoke = smoke_of(extents, sides, |_| rng.f64());
        if extents[0] > 1 {
            smoke
                .set_obstacles(&[Obstacle::new(
                    Body::Ball { centre: [0.4; 3], radius: 0.15 },
                    [0.3, 0.1, 0.0],
                )])
                .unwrap();
        }
        run(&mut smoke, &Cpu::new(), 5, &[]);
        assert!(smoke.divergence() < 1e-11, "{extents:?}");
        assert!(extents[0] == 1 || smoke.speed() > 0.01, "{extents:?}");
    }
}

#[test]
fn a_uniform_picture_stays_at_rest() {
    let mut smoke = smoke_of(&[19, 23], CLOSED, |_| 0.7);
    run(&mut smoke, &Cpu::new(), 10, &[]);
    assert_eq!(smoke.speed(), 0.0);
    assert!(smoke.density().iter().all(|channel| channel.iter().all(|&value| value == 0.7)));
}

#[test]
fn thin_smoke_rises_symmetrically_and_makes_no_new_extremes() {
    let mut smoke = smoke_of(&[24, 32], CLOSED, |[i, j, _]| {
        f64::from(!((9..15).contains(&i) && (4..10).contains(&j)))
    });
    run(&mut smoke, &Cpu::new(), 30, &[]);
    let red = smoke.density()[0];
    let lack = |weight: &dyn Fn(usize) -> f64| {
        red.iter().enumerate().map(|(n, value)| weight(n) * (1.0 - value)).sum::<f64>()
    };
    assert!(lack(&|n| (n / 24) as f64) / lack(&|_| 1.0) > 9.0);
    let mirrored: Vec<f64> = red.chunks(24).flat_map(|row| row.iter().rev().copied()).collect();
    assert!(distance(&mirrored, red) < 1e-9);
    assert!(red.iter().all(|value| (0.0..=1.0).contains(value)));
}

#[test]
fn touches_add_their_colours_where_they_are() {
    let mut smoke = smoke_of(&[40, 20], CLOSED, |_| 0.0);
    let touches = [
        Touch::new([0.2, 0.25, 0.0], 0.05, [3.0, 0.0, 0.0]),
        Touch::new([0.8, 0.1, 0.0], 0.0, [0.0, 0.0, 6.0]),
        Touch::new([-3.0, 9.0, 0.0], 0.1, [1.0; 3]),
    ];
    smoke.add_forces(&Cpu::new(), &touches);
    let [red, green, blue] = smoke.density();
    assert_eq!((red[10 * 40 + 8], blue[4 * 40 + 32], blue[10 * 40 + 8]), (0.1, 0.2, 0.0));
    assert!(green.iter().all(|&value| value == 0.0));
}

#[test]
fn tuned_advection_is_the_plain_one() {
    let rng = &mut Rng::with_seed(2);
    for extents in [&[70, 9][..], &[64, 3], &[1, 5], &[5, 1], &[9, 6, 7], &[130, 2, 2]] {
        for sides in [CLOSED, MIXED, ROTATED] {
            let mut start = smoke_of(extents, sides, |_| rng.f64());
            (0..extents.len()).for_each(|axis| {
                start.velocity_mut().component_mut(axis).fill_with(|| 400.0 * (rng.f64() - 0.5))
            });
            let after = |cpu: &Cpu| {
                let mut smoke = start.clone();
                smoke.advect(cpu);
                smoke.add_forces(cpu, &[]);
                (smoke.density().concat(), smoke.velocity().values().collect::<Vec<_>>())
            };
            let expected = after(&plain());
            for found in Cpu::new().each_simd().iter().map(after) {
                assert!(
                    distance(&found.0, &expected.0) < 1e-12
                        && distance(&found.1, &expected.1) < 1e-12,
                    "{extents:?} {sides:?}"
                );
            }
        }
    }
}

#[test]
fn advection_by_a_wild_velocity_stays_within_the_grid() {
    for (wild, sides) in [f64::NAN, f64::INFINITY, -1e300]
        .into_iter()
        .flat_map(|wild| [(wild, CLOSED), (wild, ROTATED)])
    {
        let mut smoke = smoke_of(&[9, 8], sides, |_| 0.5);
        (0..2).for_each(|axis| smoke.velocity_mut().component_mut(axis).fill(wild));
        smoke.advect(&Cpu::new());
        assert!(smoke.density()[0].iter().all(|&value| value == 0.5));
    }
}
