use eddylab_solvers::flow::{Body, Flow, FlowSettings, Obstacle, Touch};
use eddylab_solvers::grid::{Shape, Side};
use eddylab_solvers::poisson::{StopRule, converge};
use eddylab_solvers::{Cpu, Registry};
use fastrand::Rng;

use crate::cases::distance;

pub fn smoke_with(
    extents: &[usize],
    settings: FlowSettings,
    density: impl FnMut([usize; 3]) -> f64,
) -> Flow<f64> {
    let shape = Shape::new(extents).unwrap();
    let (mut smoke, values) =
        (Flow::new(shape, settings).unwrap(), shape.positions().map(density).collect::<Vec<_>>());
    smoke.fields_mut().for_each(|own| own.1.copy_from_slice(&values));
    smoke
}

fn smoke_of(
    extents: &[usize],
    sides: [[Side; 2]; 3],
    density: impl FnMut([usize; 3]) -> f64,
) -> Flow<f64> {
    let mut settings = FlowSettings::default();
    settings.sides = sides;
    smoke_with(extents, settings, density)
}

pub fn colours(smoke: &Flow<f64>) -> Vec<f64> {
    smoke.fields().flat_map(|own| own.1).copied().collect()
}

pub const CLOSED: [[Side; 2]; 3] = [[Side::Closed; 2]; 3];
pub const MIXED: [[Side; 2]; 3] =
    [[Side::Periodic; 2], [Side::Closed, Side::Open], [Side::Open; 2]];
pub const ROTATED: [[Side; 2]; 3] = [[Side::Open; 2], [Side::Periodic; 2], [Side::Periodic; 2]];

pub fn run(smoke: &mut Flow<f64>, cpu: &Cpu, frames: usize, touches: &[Touch]) {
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
    assert!(colours(&smoke).iter().all(|&value| value == 0.7));
}

#[test]
fn thin_smoke_rises_symmetrically_and_makes_no_new_extremes() {
    let mut smoke = smoke_of(&[24, 32], CLOSED, |[i, j, _]| {
        f64::from(!((9..15).contains(&i) && (4..10).contains(&j)))
    });
    run(&mut smoke, &Cpu::new(), 30, &[]);
    let red = smoke.field("red").unwrap();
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
    let [red, green, blue] = ["red", "green", "blue"].map(|name| smoke.field(name).unwrap());
    assert_eq!((red[10 * 40 + 8], blue[4 * 40 + 32], blue[10 * 40 + 8]), (0.1, 0.2, 0.0));
    assert!(green.iter().all(|&value| value == 0.0));
}
