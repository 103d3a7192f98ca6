//! A wall stops everything.

use std::array::from_fn;

use eddylab_solvers::flow::{Body, Droplet, Flow, FlowSettings, Matter, Obstacle, Touch};
use eddylab_solvers::grid::{Cell, Shape, Side};
use eddylab_solvers::mpm::{Collider, Grid, Particles, Solid, SolidSettings, Surface};
use eddylab_solvers::{Cpu, Error, Registry};
use fastrand::Rng;

use crate::cases::{distance, plain};
use crate::smoke::{CLOSED, MIXED, colours, run};

const GRIDS: [&[usize]; 2] = [&[70, 24], &[12, 14, 11]];
const SCHEMES: [&str; 5] = [
    "semi-lagrangian",
    "semi-lagrangian:order=2",
    "semi-lagrangian:interpolation=cubic,order=2",
    "maccormack",
    "maccormack:interpolation=cubic,order=2",
];
const TRANSFERS: [&str; 5] = [
    "apic:spline=linear",
    "flip",
    "pic:spline=quadratic",
    "mls:spline=quadratic",
    "apic:stencil=support",
];

/// A wall that seals, and for each cell whether it is behind it, in each frame.
struct Wall {
    obstacle: Box<dyn Fn(usize) -> Obstacle>,
    is_behind: Box<dyn Fn(usize, [usize; 3]) -> bool>,
}

/// A wavy surface at any slant, of cells that often meet only at their edges.
fn slanted(shape: Shape, rng: &mut Rng) -> Wall {
    let slopes: [f64; 3] = from_fn(|_| rng.choice([1.0, -1.0, 0.4, rng.clone().f64()]).unwrap());
    let wave = 2.0 * rng.f64();
    let is_behind = move |at: [usize; 3]| {
        let along = |a: usize| slopes[a] * (at[a] as f64 - (shape.size()[a] / 2) as f64);
        (0..3).map(along).sum::<f64>() + wave * (0.7 * at[1] as f64).sin() > 0.0
    };
    let is_wall = |at: [usize; 3]| {
        let beside = |n: usize| {
            from_fn(|a| {
                if a == n / 2 {
                    (at[a] + n % 2 * 2).saturating_sub(1).min(shape.size()[a] - 1)
                } else {
                    at[a]
                }
            })
        };
        !is_behind(at) && (0..6).map(beside).any(is_behind)
    };
    let obstacle = Obstacle::new(Body::Cells(shape.positions().map(is_wall).collect()), [0.0; 3]);
    Wall {
        obstacle: Box::new(move |_| obstacle.clone()),
        is_behind: Box::new(move |_, at| is_behind(at)),
    }
}

/// A block that is thinner than a cell, and jumps to and fro by many cells.
fn moving(shape: Shape, rng: &mut Rng) -> Wall {
    let (axis, is_up, seed) = (rng.usize(..shape.dimensions()), rng.bool(), rng.u64(..1000));
    let cells = move |frame: usize| {
        shape.size()[axis] as f64 * (0.2 + 0.6 * Rng::with_seed(seed + frame as u64).f64())
    };
    let obstacle = move |frame: usize| {
        let centre = from_fn(|a| {
            if a == axis { cells(frame) / shape.longest() as f64 } else { 0.1 * frame as f64 % 0.3 }
        });
        Obstacle::new(
            Body::Block { centre, size: from_fn(|a| if a == axis { 1e-3 } else { 4.0 }) },
            [0.0; 3],
        )
    };
    let is_behind = move |frame, at: [usize; 3]| match is_up {
        true => at[axis] > cells(frame) as usize,
        false => at[axis] < cells(frame) as usize,
    };
    Wall { obstacle: Box::new(obstacle), is_behind: Box::new(is_behind) }
}

fn walls(rng: &mut Rng) -> Vec<(Shape, Wall)> {
    let shapes = GRIDS.map(|extents| Shape::new(extents).unwrap());
    let kinds = [slanted, slanted, moving, moving];
    shapes.into_iter().flat_map(|shape| kinds.map(|kind| (shape, kind(shape, rng)))).collect()
}

/// Gives a flow a random velocity, from a fraction of a cell a step to several boxes.
fn shake(flow: &mut Flow<f64>, frame: usize, rng: &mut Rng) {
    let speed = [1.5, 8.0, 300.0][frame % 3] / flow.settings().time_step;
    for axis in 0..flow.domain().shape().dimensions() {
        let wind = rng.f64() - 0.5;
        flow.velocity_mut().component_mut(axis).fill_with(|| speed * (wind + rng.f64() - 0.5));
    }
}

#[test]
fn no_gas_crosses_a_wall_and_the_tuned_code_agrees_with_the_plain() {
    let rng = &mut Rng::with_seed(1);
    for (scheme, matter) in SCHEMES
        .into_iter()
        .zip([Matter::Smoke, Matter::Fire(Default::default())].into_iter().cycle())
    {
        for (shape, Wall { obstacle, is_behind }) in walls(rng) {
            let mut settings = FlowSettings::default();
            (settings.matter, settings.advection) =
                (matter.clone(), Registry::standard().advection(scheme).unwrap());
            let mut flow = Flow::new(shape, settings).unwrap();
            flow.set_obstacles(&[obstacle(0)]).unwrap();
            for (_, field) in flow.fields_mut() {
                field
                    .iter_mut()
                    .zip(shape.positions())
                    .for_each(|(own, at)| *own = f64::from(!is_behind(0, at)) * (1.0 + rng.f64()));
            }
            for frame in 1..7 {
                flow.set_obstacles(&[obstacle(frame)]).unwrap();
                shake(&mut flow, frame, rng);
                let mut reference = flow.clone();
                flow.advect(&Cpu::new());
                reference.advect(&plain());
                let state = |flow: &Flow<f64>| {
                    [colours(flow), flow.velocity().values().map(|v| v / 1e4).collect()].concat()
                };
                assert!(
                    distance(&state(&flow), &state(&reference)) < 1e-9,
                    "{scheme} {shape} {frame}"
                );
                for (cell, at) in shape
                    .positions()
                    .enumerate()
                    .filter(|own| flow.domain().cell(own.0) == Cell::Fluid)
                {
                    // Nor does the emptiness behind it come through.
                    let range = if is_behind(frame, at) { 0.0..=0.0 } else { 1.0 - 1e-9..=2.0 };
                    assert!(
                        flow.fields().all(|own| range.contains(&own.1[cell])),
                        "{scheme} {shape} {frame} {at:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn no_liquid_crosses_a_wall_or_ends_inside_it() {
    let rng = &mut Rng::with_seed(2);
    for transfer in TRANSFERS {
        for (shape, Wall { obstacle, is_behind }) in walls(rng) {
            let (mut settings, scale) = (FlowSettings::default(), shape.longest() as f64);
            settings.matter = Matter::Liquid(Registry::standard().transfer(transfer).unwrap());
            let mut flow = Flow::new(shape, settings).unwrap();
            flow.set_obstacles(&[obstacle(0)]).unwrap();
            let wet = shape.positions().filter(|&at| !is_behind(0, at));
            flow.pour(
                &mut wet
                    .map(|at| Droplet::new(at.map(|n| (n as f64 + rng.f64()) / scale), [0.0; 3])),
            )
            .unwrap();
            for frame in 1..7 {
                flow.set_obstacles(&[obstacle(frame)]).unwrap();
                shake(&mut flow, frame, rng);
                flow.advect(&Cpu::new());
                for at in
                    flow.droplets().iter().map(|own| own.position.map(|x| (x * scale) as usize))
                {
                    let is_inside = flow.domain().cell(shape.index(at)) == Cell::Solid;
                    assert!(
                        !is_behind(frame, at) && !is_inside,
                        "{transfer} {shape} {frame} {at:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_moving_wall_pushes_the_smoke_on_both_of_its_sides_along() {
    let (shape, mut settings) = (Shape::new(&[40, 4]).unwrap(), FlowSettings::default());
    (settings.sides, settings.buoyancy) = ([[Side::Periodic; 2]; 3], 0.0);
    let mut flow = Flow::new(shape, settings).unwrap();
    // Three cells a frame, across the periodic side and on.
    let wall = |frame: usize| {
        let centre = [((30 + 3 * frame) % 40) as f64 / 40.0 + 0.0125, 0.0, 0.0];
        [Obstacle::new(
            Body::Block { centre, size: [0.0, 1.0, 1.0] },
            [3.0 * 30.0 / 40.0, 0.0, 0.0],
        )]
    };
    flow.set_obstacles(&wall(0)).unwrap();
    flow.velocity_mut().component_mut(0).fill(90.0);
    let first = |i: usize| if i == 30 { 0.0 } else { (i * i % 7) as f64 };
    flow.fields_mut()
        .for_each(|own| own.1.iter_mut().enumerate().for_each(|(n, value)| *value = first(n % 40)));
    for frame in 1..9 {
        flow.set_obstacles(&wall(frame)).unwrap();
        run(&mut flow, &Cpu::new(), 1, &[]);
        let expected = Vec::from_iter((0..40).map(|i| first((i + 40 - 3 * frame) % 40)));
        assert!(distance(&flow.field("red").unwrap()[..40], &expected) < 1e-6, "{frame}");
    }
}

fn still_gas(extents: &[usize], sides: [[Side; 2]; 3]) -> Flow<f64> {
    let mut settings = FlowSettings::default();
    (settings.sides, settings.buoyancy) = (sides, 0.0);
    Flow::new(Shape::new(extents).unwrap(), settings).unwrap()
}

#[test]
fn a_touch_does_not_reach_through_a_wall() {
    let mut flow = still_gas(&[20, 20], CLOSED);
    flow.set_obstacles(&[Obstacle::new(
        Body::Block { centre: [0.525; 3], size: [0.0, 2.0, 1.0] },
        [0.0; 3],
    )])
    .unwrap();
    flow.add_forces(&Cpu::new(), &[Touch::new([0.45, 0.5, 0.0], 0.3, [30.0; 3])]);
    assert_eq!(
        flow.field("red").unwrap()[10 * 20..][3..13],
        [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]
    );
}

#[test]
fn obstacles_and_touches_come_back_in_at_a_periodic_side() {
    for extents in [&[16, 16][..], &[16, 16, 16]] {
        let picture = |x: f64| {
            let (mut flow, centre) = (still_gas(extents, MIXED), [x, 0.3, 0.5]);
            let bodies = [
                Body::Ball { centre, radius: 0.2 },
                Body::Block { centre: [x, 0.6, 0.5], size: [0.3, 0.1, 0.2] },
                Body::Cylinder { centre: [x, 0.9, 0.5], radius: 0.001 },
            ];
            flow.set_obstacles(&bodies.map(|body| Obstacle::new(body, [0.0; 3]))).unwrap();
            flow.add_forces(&Cpu::new(), &[Touch::new([x, 0.8, 0.5], 0.1, [30.0; 3])]);
            let red = flow.field("red").unwrap();
            Vec::from_iter((0..red.len()).map(|cell| (flow.domain().cell(cell), red[cell])))
        };
        let mut moved = picture(0.51);
        moved.chunks_mut(16).for_each(|row| row.rotate_left(8));
        assert!(moved == picture(0.01) && moved == picture(2.01));
    }
}

#[test]
fn flow_into_a_region_with_no_outlet_is_refused() {
    let blown = |sides, speeds: [f64; 2]| {
        let mut settings = FlowSettings::default();
        (settings.sides, settings.side_velocities[0]) = (sides, speeds.map(|vx| [vx, 0.0, 0.0]));
        Flow::<f32>::new(Shape::new(&[8, 8]).unwrap(), settings)
    };
    let is_refused = |result: Result<(), Error>| matches!(result, Err(Error::NoSolution { .. }));
    assert!(is_refused(blown(CLOSED, [0.5, 0.0]).map(drop)));
    assert!(is_refused(blown(CLOSED, [0.5, 0.4]).unwrap().set_obstacles(&[])));
    let wall = [Obstacle::new(Body::Block { centre: [0.5; 3], size: [0.0, 2.0, 1.0] }, [0.0; 3])];
    for mut flow in [
        blown(CLOSED, [0.5, 0.5]),
        blown([[Side::Closed, Side::Open], CLOSED[1], CLOSED[2]], [0.5, 0.0]),
    ]
    .map(Result::unwrap)
    {
        flow.set_obstacles(&[]).unwrap();
        assert!(is_refused(flow.set_obstacles(&wall)) && flow.domain().cells().is_none());
    }
}

/// Throws a block at some colliders, and returns it with the most that any particle got `beyond`.
fn thrown<const D: usize>(
    (transfer, material, semi_implicit): (&str, &str, bool),
    surfaces: &[Surface<D>],
    (centre, velocity): ([f64; D], [f64; D]),
    beyond: impl Fn([f64; D]) -> f64,
) -> (Solid<f32, D>, f64) {
    let (grid, mut particles) =
        (Grid::new([0.0; D], [1.0; D], [24; D]).unwrap(), Particles::default());
    for n in 0..6_usize.pow(D as u32) {
        let at = from_fn(|a| centre[a] + ((n / 6_usize.pow(a as u32) % 6) as f64 - 2.5) / 48.0);
        particles.push(&grid, at, velocity, 400.0 / 48_f64.powi(D as i32)).unwrap();
    }
    let mut settings = SolidSettings::default();
    (settings.materials, settings.gravity, settings.semi_implicit) =
        (crate::solids::material(material), [0.0; D], semi_implicit);
    settings.colliders =
        surfaces.iter().map(|surface| Collider::new(surface.clone(), 0.2)).collect();
    let transfer = Registry::standard().transfer(transfer).unwrap();
    let (mut solid, mut most) =
        (Solid::new(grid, particles, transfer, settings, &Cpu::new()).unwrap(), f64::MIN);
    for _ in 0..10 {
        solid.advance(0.05 / velocity.into_iter().fold(0.0, f64::hypot)).unwrap();
        most = solid
            .particles()
            .positions()
            .iter()
            .map(|at| beyond(at.map(f64::from)))
            .fold(most, f64::max);
    }
    (solid, most)
}

fn slabs_hold<const D: usize>(rng: &mut Rng) {
    for transfer in ["mls:spline=quadratic", "flip", "pic:spline=quadratic", "apic"] {
        for (thickness, speed) in [(0.0, 60.0), (0.01, 5.0), (0.05, 25.0), (0.15, 40.0)] {
            let (axis, place, sign) =
                (rng.usize(..D), 0.45 + 0.1 * rng.f64(), rng.choice([1.0, -1.0]).unwrap());
            let along = |own: f64, other: f64| from_fn(|a| if a == axis { own } else { other });
            let slab = Surface::<D>::Box { centre: along(place, 0.5), size: along(thickness, 2.0) };
            let kind = (transfer, rng.choice(["snow", "elastic"]).unwrap(), D == 2 && speed < 10.0);
            let throw = (along(place - 0.2 * sign, 0.5), along(sign * speed, 0.2 * speed));
            let (_, most) =
                thrown(kind, &[slab], throw, |at| sign * (at[axis] - place) + thickness / 2.0);
            assert!((-0.1..0.0).contains(&most), "{transfer} in {D}D, {thickness} thick: {most}");
        }
    }
}

#[test]
fn no_particle_of_a_solid_enters_a_collider() {
    let rng = &mut Rng::with_seed(3);
    slabs_hold::<2>(rng);
    slabs_hold::<3>(rng);
    // A diagonal of beads, each far smaller than a cell.
    let beads = Vec::from_iter(
        (0..=150).map(|n| Surface::Sphere { centre: [n as f64 / 150.0; 2], radius: 0.006 }),
    );
    let kind = ("mls:spline=quadratic", "snow", false);
    assert!(thrown(kind, &beads, ([0.35, 0.65], [20.0, -15.0]), |at| at[0] - at[1]).1 < 0.0);
}

#[test]
fn a_thin_collider_throws_rubber_back_as_a_thick_one_does() {
    let rebound = |thickness: f64, sign: f64| {
        let slab = Surface::Box {
            centre: [0.5 + sign * (thickness / 2.0 - 0.002), 0.5],
            size: [thickness, 2.0],
        };
        let kind = ("mls:spline=quadratic", "elastic", false);
        let (solid, _) =
            thrown(kind, &[slab], ([0.5 - 0.2 * sign, 0.5], [2.0 * sign, 0.0]), |_| 0.0);
        -sign * solid.totals().momentum[0]
    };
    let thick = rebound(0.3, 1.0);
    assert!(thick > 0.0);
    for (thickness, sign) in [(0.001, 1.0), (0.001, -1.0), (0.06, 1.0), (0.06, -1.0)] {
        assert!((rebound(thickness, sign) / thick - 1.0).abs() < 0.02, "{thickness} {sign}");
    }
}
