use std::f64::consts::TAU;

use eddylab_solvers::Cpu;
use eddylab_solvers::flow::{Body, Combustion, Flow, FlowSettings, Matter, Obstacle, Touch};
use eddylab_solvers::grid::Side::{Closed, Open, Periodic};

use crate::cases::distance;
use crate::smoke::{run, smoke_with};

fn settings(change: impl FnOnce(&mut FlowSettings)) -> FlowSettings {
    let mut settings = FlowSettings::default();
    settings.buoyancy = 0.0;
    change(&mut settings);
    settings
}

fn total(flow: &Flow<f64>, field: &str) -> f64 {
    flow.field(field).unwrap().iter().sum()
}

#[test]
fn a_sliding_wall_drags_a_linear_profile_over_a_floor_or_an_obstacle() {
    for (extents, solid_rows) in [(&[4, 8][..], 0), (&[4, 8], 2), (&[3, 8, 2], 2)] {
        let mut flow = smoke_with(
            extents,
            settings(|own| {
                (own.sides, own.viscosity) = ([[Periodic; 2], [Closed; 2], [Periodic; 2]], 30.0);
                own.side_velocities[1][1] = [0.5, 0.0, 0.0];
            }),
            |_| 0.0,
        );
        let shape = flow.domain().shape();
        let floor = Body::Cells(shape.positions().map(|at| at[1] < solid_rows).collect());
        flow.set_obstacles(&[Obstacle::new(floor, [0.0; 3])]).unwrap();
        run(&mut flow, &Cpu::new(), 20, &[]);
        let exact = |at: [usize; 3]| {
            (4.0 * (at[1] as f64 + 0.5 - solid_rows as f64) / (8 - solid_rows) as f64).max(0.0)
        };
        let expected = Vec::from_iter(shape.faces(0).positions().map(exact));
        assert!(distance(flow.velocity().component(0), &expected) < 1e-8, "{extents:?}");
    }
}

#[test]
fn what_blows_in_leaves_by_the_open_side() {
    let mut flow = smoke_with(
        &[24, 12],
        settings(|own| {
            (own.sides[0], own.side_velocities[0][0]) = ([Closed, Open], [0.5, 0.0, 0.0]);
        }),
        |_| 0.0,
    );
    flow.set_obstacles(&[Obstacle::new(
        Body::Cylinder { centre: [0.4, 0.25, 9.0], radius: 0.1 },
        [0.0; 3],
    )])
    .unwrap();
    run(&mut flow, &Cpu::new(), 5, &[]);
    let outflow: f64 = flow.velocity().component(0).chunks(25).map(|row| row[24]).sum();
    assert!(flow.domain().cells().is_some() && (outflow - 12.0 * 12.0).abs() < 1e-8, "{outflow}");
}

#[test]
fn confinement_spins_a_vortex_up_alike_in_every_plane() {
    let gain = |extents: &[usize], [a, b]: [usize; 2]| {
        let mut flow = smoke_with(
            extents,
            settings(|own| (own.sides, own.vorticity) = ([[Periodic; 2]; 3], 2.0)),
            |_| 0.0,
        );
        let shape = flow.domain().shape();
        for (axis, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
            for (speed, at) in flow
                .velocity_mut()
                .component_mut(axis)
                .iter_mut()
                .zip(shape.faces(axis).positions())
            {
                *speed = sign
                    * (TAU * at[axis] as f64 / 12.0).sin()
                    * (TAU * (at[other] as f64 + 0.5) / 12.0).cos();
            }
        }
        let before = flow.speed();
        flow.add_forces(&Cpu::new(), &[]);
        flow.speed() / before
    };
    let flat = gain(&[12, 12], [0, 1]);
    assert!(flat > 1.01, "{flat}");
    for plane in [[0, 1], [1, 2], [2, 0]] {
        assert!((gain(&[12; 3], plane) - flat).abs() < 1e-9, "{plane:?}");
    }
}

#[test]
fn heat_rises_against_gravity_wherever_that_points() {
    for (gravity, axis, sign) in [([0.0, -1.0, 0.0], 1, 1.0), ([1.0, 0.0, 0.0], 0, -1.0)] {
        let mut flow = smoke_with(&[20, 20], settings(|own| own.lift = 1.0), |_| 0.0);
        flow.set_gravity(gravity).unwrap();
        run(&mut flow, &Cpu::new(), 20, &[Touch::new([0.5; 3], 0.1, [3.0; 3])]);
        let heat = flow.domain().shape().positions().zip(flow.field("temperature").unwrap());
        let middle = heat.map(|(at, heat)| (at[axis] as f64 - 9.5) * heat).sum::<f64>()
            / total(&flow, "temperature");
        assert!(sign * middle > 0.5, "{middle}");
    }
}

#[test]
fn fuel_burns_only_when_hot_and_its_expansion_leaves_the_box() {
    let fire = || {
        let matter = Matter::Fire(Combustion::default());
        Flow::<f64>::new(
            "16".parse().unwrap(),
            settings(|own| (own.matter, own.sides[1]) = (matter, [Closed, Open])),
        )
        .unwrap()
    };
    let mut cold = fire();
    cold.fields_mut().filter(|own| own.0 == "fuel").for_each(|own| own.1.fill(1.0));
    run(&mut cold, &Cpu::new(), 3, &[]);
    assert_eq!([total(&cold, "fuel"), total(&cold, "soot"), cold.speed()], [256.0, 0.0, 0.0]);

    let mut lit = fire();
    run(&mut lit, &Cpu::new(), 1, &[Touch::new([0.5, 0.25, 0.0], 0.0, [30.0; 3])]);
    // Four cells get a unit of fuel each, and burn it at 3 a second for a thirtieth.
    let burnt = 4.0 * (1.0 - (-0.1_f64).exp());
    let outflow: f64 = lit.velocity().component(1)[16 * 16..].iter().sum();
    assert!((outflow - 30.0 * 0.6 * burnt).abs() < 1e-9, "{outflow}");
    assert!(
        lit.divergence() < 1e-10
            && total(&lit, "soot") > 0.0
            && total(&lit, "temperature") > 4.0 * 0.4
    );
}
