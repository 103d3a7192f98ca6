use eddylab_simulation::Simulation;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{FrameInputs, Limits, Platform, StepInputs};
use eddylab_simulation::scene::{SCENES, Scene, SceneOptions};
use eddylab_solvers::Cpu;
use eddylab_solvers::flow::{Body, Combustion, Flow, FlowSettings, Matter, Obstacle, Touch};
use eddylab_solvers::grid::{Cell, Shape, Side};
use fastrand::Rng;

use crate::fixture::{REGISTRY, cpu, distance, gpu, masked, plain, to};

/// The largest relative difference in the velocity, in a field, and in b.
pub fn difference(found: &Flow<f32>, expected: &Flow<f32>) -> f64 {
    let [a, b] = [found, expected].map(|own| Vec::from_iter(own.velocity().values()));
    let fields = found.fields().zip(expected.fields()).map(|(a, b)| distance(a.1, b.1));
    fields
        .fold(distance(&a, &b), f64::max)
        .max(distance(found.pressure().rhs(), expected.pressure().rhs()))
}

/// A flow with rough fields, which moves up to two cells in a step.
pub fn stirred(extents: &[usize], settings: &FlowSettings, rng: &mut Rng) -> Flow<f32> {
    let shape = Shape::new(extents).unwrap();
    let mut flow = Flow::new(shape, settings.clone()).unwrap();
    flow.fields_mut().for_each(|(_, field)| field.fill_with(|| rng.f32()));
    for axis in 0..extents.len() {
        let faces = shape.faces(axis);
        let drawn = Vec::from_iter((0..faces.cells()).map(|_| 120.0 * (rng.f32() - 0.5)));
        for (speed, mut at) in
            flow.velocity_mut().component_mut(axis).iter_mut().zip(faces.positions())
        {
            at[axis] %= extents[axis];
            *speed = drawn[faces.index(at)];
        }
    }
    flow
}

/// A thin fast paddle, a ball that comes and goes, and a sealed pocket. They stand still at the end.
fn inputs(frame: usize, extents: &[usize], has_walls: bool) -> FrameInputs {
    let time = frame.min(3) as f64;
    let paddle = Body::Block {
        centre: [0.43 + 0.11 * time, 0.31 - 0.045 * time, 0.3],
        size: [0.0, 0.3, 0.4],
    };
    let pocket = masked(extents, |[i, j, _]| {
        if i.abs_diff(2).max(j.abs_diff(2)) == 2 { Cell::Solid } else { Cell::Fluid }
    });
    let pocket =
        Body::Cells(pocket.cells().unwrap().iter().map(|&cell| cell == Cell::Solid).collect());
    let mut obstacles =
        vec![Obstacle::new(paddle, [1.1, -0.4, 0.0]), Obstacle::new(pocket, [0.0; 3])];
    obstacles
        .extend((frame == 1).then(|| {
            Obstacle::new(Body::Ball { centre: [0.3, 0.6, 0.3], radius: 0.11 }, [0.0; 3])
        }));
    let mut finger = Touch::new([0.93, 0.413, 0.27], 0.171, [3.0, 1.0, 2.0]);
    finger.stir = Some([0.5, -1.0, 0.3]);
    let touches = vec![
        finger,
        Touch::new([0.5, 0.3, 0.3], 0.01, [1.0; 3]),
        Touch::new([9.0; 3], 0.1, [1.0; 3]),
    ];
    FrameInputs {
        obstacles: if has_walls { obstacles } else { Vec::new() },
        touches,
        gravity: [0.3, -0.9, 0.2],
    }
}

/// The largest difference between the devices over some frames. Every other frame starts from the
/// CPU's state, so that rough fields cannot magnify the rounding.
pub fn compare([gpu, cpu]: [Platform; 2], start: &Flow<f32>, has_walls: bool) -> f64 {
    let mut sessions =
        [gpu, cpu].map(|own| own.open(start.clone(), "jacobi+previous", &plain()).unwrap());
    let each = (0..6).map(|frame| {
        let frame_inputs = inputs(frame, start.domain().shape().extents(), has_walls);
        let inputs = StepInputs { frame: frame_inputs, ..StepInputs::new(Limits::iterations(9)) };
        let [found, expected] = sessions.each_mut().map(|session| {
            block_on(session.step(&inputs)).unwrap();
            block_on(session.flow()).unwrap().clone()
        });
        if frame % 2 == 0 {
            sessions[0].write_state(expected.clone().into());
        }
        difference(&found, &expected)
    });
    each.fold(0.0, f64::max)
}

const SIDES: [[[Side; 2]; 3]; 3] = [
    [[Side::Closed; 2]; 3],
    [[Side::Periodic; 2], [Side::Closed, Side::Open], [Side::Periodic; 2]],
    [[Side::Open, Side::Closed], [Side::Periodic; 2], [Side::Open; 2]],
];
const SHAPES: [&[usize]; 2] = [&[29, 22], &[15, 12, 9]];

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn every_advection_scheme_is_the_cpus_among_moving_walls() {
    let (rng, mut settings) = (&mut Rng::with_seed(1), FlowSettings::default());
    let schemes = [
        "semi-lagrangian",
        "maccormack",
        "semi-lagrangian:interpolation=cubic,order=2",
        "maccormack:interpolation=cubic,order=2",
    ];
    for (scheme, extents) in schemes.into_iter().flat_map(|own| SHAPES.map(|shape| (own, shape))) {
        for (sides, has_walls) in SIDES.into_iter().zip([true; 3]).chain([(SIDES[1], false)]) {
            (settings.advection, settings.sides) = (REGISTRY.advection(scheme).unwrap(), sides);
            let error = compare([gpu(), cpu()], &stirred(extents, &settings, rng), has_walls);
            assert!(error < 1e-3, "{scheme} at {extents:?}, {sides:?}, {has_walls}: {error}");
        }
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn every_force_is_the_cpus() {
    type Change = fn(&mut FlowSettings);
    // Both devices solve for the viscosity only to 1e-3 of the first residual.
    let changes: [(&str, Change, f64); 5] = [
        ("lift", |own| own.lift = 2.0, 1e-3),
        ("fire", |own| (own.matter, own.lift) = (Matter::Fire(Combustion::default()), 1.5), 1e-3),
        ("confinement", |own| own.vorticity = 3.0, 1e-3),
        ("carried pressure", |own| own.carry_pressure = true, 1e-3),
        (
            "viscosity",
            |own| (own.viscosity, own.side_velocities[1][0]) = (0.02, [0.7, 0.0, 0.2]),
            2e-2,
        ),
    ];
    let rng = &mut Rng::with_seed(2);
    for (name, change, tolerance) in changes {
        for (extents, sides) in SHAPES.into_iter().flat_map(|own| SIDES.map(|sides| (own, sides))) {
            let mut settings = FlowSettings::default();
            settings.sides = sides;
            change(&mut settings);
            let error = compare([gpu(), cpu()], &stirred(extents, &settings, rng), true);
            assert!(error < tolerance, "{name} at {extents:?}, {sides:?}: {error}");
        }
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn every_scene_follows_the_cpu_in_closed_loop() {
    for (name, _) in SCENES {
        let shape = Shape::new(if name == "plume" { &[11, 17, 11] } else { &[33, 25] }).unwrap();
        let scene = Scene::new(&REGISTRY, name, shape, 1, &SceneOptions::default()).unwrap();
        let [found, expected] = [gpu(), cpu()].map(|platform| {
            let mut own =
                Simulation::<f32>::new(platform, scene.clone(), "mgpcg+previous", &Cpu::new())
                    .unwrap();
            (0..8).for_each(|frame| _ = block_on(own.advance(frame, to(1e-4))).unwrap());
            block_on(own.session.flow()).unwrap().clone()
        });
        // At the bubble's contrast, f32 cannot reach the tolerance on either device.
        let [residual, floor] = [&found, &expected].map(|own| own.pressure().relative_residual());
        assert!(
            residual <= if floor <= 1e-4 { 1e-4 } else { 2.0 * floor },
            "{name}: {residual} {floor}"
        );
        assert!(difference(&found, &expected) < 2e-2, "{name}: {}", difference(&found, &expected));
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn uniform_smoke_stays_exactly_at_rest_and_runs_repeat() {
    let mut flow =
        Flow::<f32>::new(Shape::new(&[19, 23]).unwrap(), FlowSettings::default()).unwrap();
    flow.fields_mut().zip([0.1, 0.7, 0.3]).for_each(|((_, field), value)| field.fill(value));
    let run = |start: &Flow<f32>| {
        let mut session = gpu().open(start.clone(), "mgpcg+projected", &Cpu::new()).unwrap();
        (0..4).for_each(|_| _ = block_on(session.step(&StepInputs::new(to(1e-4)))).unwrap());
        block_on(session.flow()).unwrap().clone()
    };
    assert_eq!(run(&flow).speed(), 0.0);
    let rough = stirred(&[45, 38], &FlowSettings::default(), &mut Rng::with_seed(3));
    assert_eq!(run(&rough).velocity(), run(&rough).velocity());
}
