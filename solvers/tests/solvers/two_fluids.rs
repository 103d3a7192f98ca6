use std::f64::consts::PI;

use eddylab_solvers::Cpu;
use eddylab_solvers::flow::{Flow, FlowSettings, Matter};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::StopRule;

use crate::cases::solve;

const SIDE: usize = 128;

/// A square box, with the light fluid where `depth` is positive.
fn flow(density_ratio: f64, time_step: f64, depth: impl Fn(f64, f64) -> f64) -> Flow<f64> {
    let (shape, mut settings) = (Shape::new(&[SIDE; 2]).unwrap(), FlowSettings::default());
    (settings.matter, settings.time_step) = (Matter::TwoFluids { density_ratio }, time_step);
    let middle = |n: usize| (n as f64 + 0.5) / SIDE as f64;
    let mut flow = Flow::new(shape, settings).unwrap();
    flow.add_bubbles(&Vec::from_iter(
        shape.positions().map(|at| depth(middle(at[0]), middle(at[1]))),
    ))
    .unwrap();
    flow
}

fn step(flow: &mut Flow<f64>) {
    let cpu = Cpu::new();
    flow.advect(&cpu);
    flow.add_forces(&cpu, &[]);
    solve("auto", flow.pose(&cpu), StopRule::tolerance(1e-11));
    flow.project(&cpu);
}

#[test]
fn layers_stay_at_rest_under_their_own_weight() {
    let mut flow = flow(1000.0, 0.01, |_, y| y - 0.41);
    (0..10).for_each(|_| step(&mut flow));
    let (pressure, h) = (flow.pressure().solution(), 1.0 / SIDE as f64);
    let weight = 9.81 * (0.41 - h / 2.0 + (0.59 - h / 2.0) / 1000.0);
    assert!(((pressure[0] - pressure[SIDE * SIDE - 1]) * h * h / weight - 1.0).abs() < 1e-6);
    assert!(flow.speed() < 1e-7, "{}", flow.speed());
}

#[test]
fn a_round_bubble_starts_to_rise_as_its_added_mass_allows() {
    for ratio in [1.0, 3.0, 1000.0] {
        let mut flow = flow(ratio, 1e-3, |x, y| 0.12 - (x - 0.5).hypot(y - 0.5));
        step(&mut flow);
        // A cylinder carries its own volume of fluid along. Walls add to that, as a coaxial one would.
        let share = PI * 0.12 * 0.12;
        let expected = 9.81 * (ratio - 1.0) / (1.0 + ratio * (1.0 + share) / (1.0 - share));
        let found = flow.velocity().component(1)[SIDE / 2 * SIDE + SIDE / 2] / SIDE as f64 / 1e-3;
        assert!(
            (found - expected).abs() < 0.05 * expected + 1e-6,
            "{ratio}: {found} for {expected}"
        );
    }
}

#[test]
fn a_rising_bubble_keeps_its_volume() {
    let mut flow = flow(1000.0, 1.0 / 60.0, |x, y| 0.15 - (x - 0.5).hypot(y - 0.3));
    (0..20).for_each(|_| step(&mut flow));
    let light = flow.field("light").unwrap().iter().enumerate().filter(|own| *own.1 > 0.5);
    let heights = Vec::from_iter(light.map(|own| (own.0 / SIDE) as f64 / SIDE as f64));
    assert!(
        (heights.len() as f64 / (PI * (0.15 * SIDE as f64).powi(2)) - 1.0).abs() < 0.03,
        "{}",
        heights.len()
    );
    assert!(heights.iter().sum::<f64>() / heights.len() as f64 > 0.42);
}
