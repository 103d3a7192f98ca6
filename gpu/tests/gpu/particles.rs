//! Transfers and solids against the CPU's.

use std::array::from_fn;

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Platform, Return, StepInputs};
use eddylab_simulation::solids::{FRAME_TIME, SolidScene, unit_grid};
use eddylab_solvers::Cpu;
use eddylab_solvers::mpm::gpu_form::GpuCloud;
use eddylab_solvers::mpm::{Grid, Particles, Transfer};
use fastrand::Rng;

use crate::fixture::{REGISTRY, cpu, gpu};

/// The largest difference in a velocity after a round trip.
fn round_trip_error<const D: usize>(
    name: &str,
    grid: Grid<D>,
    particles: &Particles<f64, D>,
) -> f64 {
    let (settings, mut expected, mut found) =
        (REGISTRY.transfer(name).unwrap(), particles.clone(), particles.clone());
    let mut device =
        gpu().executor.transfer(GpuCloud::new(&grid, &settings, particles).unwrap()).unwrap();
    let mut transfer = Transfer::new(grid, settings, &Cpu::new()).unwrap();
    (0..2).for_each(|_| transfer.round_trip(&mut expected));
    device.pass(Return::Velocities, 2).unwrap();
    device.particles().map(|own| found.read_gpu_form(&own.0, &own.1)).unwrap();
    let mass: f64 = device.nodes().unwrap().iter().map(|own| f64::from(own.1[3])).sum();
    assert!((mass / particles.masses().iter().sum::<f64>() - 1.0).abs() < 1e-5, "{name}: {mass}");
    let pairs = found.places().into_iter().zip(expected.places());
    let errors = pairs.flat_map(|(p, q)| {
        from_fn::<_, D, _>(|a| (found.velocities()[p][a] - expected.velocities()[q][a]).abs())
    });
    errors.max_by(f64::total_cmp).unwrap()
}

fn random<const D: usize>(
    count: usize,
    spread: f64,
    mass: impl Fn(&mut Rng) -> f64,
) -> (Grid<D>, Particles<f64, D>) {
    let (grid, mut particles) = (
        Grid::new([0.0; D], from_fn(|a| 1.0 + 0.2 * a as f64), from_fn(|a| 40 / D - a)).unwrap(),
        Particles::default(),
    );
    let rng = &mut Rng::with_seed(1);
    for _ in 0..count {
        let at = grid.clamp(from_fn(|_| 0.5 + spread * (rng.f64() - 0.5)));
        particles.push(&grid, at, from_fn(|_| rng.f64() - 0.2), mass(rng)).unwrap();
    }
    (grid, particles)
}

#[test]
#[ignore = "needs an adapter"]
fn each_scheme_and_spline_returns_the_cpus_velocities() {
    let (flat, deep) = (
        random::<2>(500, 1.5, |rng| 0.5 + rng.f64()),
        random::<3>(900, 1.5, |rng| 0.5 + rng.f64()),
    );
    for name in ["pic:spline=linear", "flip:spline=gimp", "aflip:spline=quadratic"] {
        assert!(round_trip_error(name, flat.0, &flat.1) < 1e-4, "{name}");
    }
    for name in ["mls", "apic:spline=gimp"] {
        assert!(round_trip_error(name, deep.0, &deep.1) < 1e-4, "{name}");
    }
}

#[test]
#[ignore = "needs an adapter"]
fn fixed_point_holds_a_crowded_node_tiny_masses_and_a_wide_range_of_them() {
    let clouds = [
        random::<2>(100_000, 1e-3, |_| 1e6),
        random(300, 0.5, |_| 1e-20),
        random(60, 1.0, |rng| 1e7_f64.powf(rng.f64())),
    ];
    for (number, (grid, particles)) in clouds.iter().enumerate() {
        let error = round_trip_error("aflip:spline=quadratic", *grid, particles);
        assert!(error < 1e-3, "{number}: {error}");
    }
    let (grid, particles) = random::<2>(60, 1.0, |rng| 1e12_f64.powf(rng.f64()));
    let cloud = GpuCloud::new(&grid, &REGISTRY.transfer("pic").unwrap(), &particles).unwrap();
    assert!(gpu().executor.transfer(cloud).err().unwrap().to_string().contains("heaviest"));
}

/// The positions at the start and after some frames.
fn ends<const D: usize>(
    platform: Platform,
    scene: &SolidScene,
    size: &str,
    transfer: &str,
    frames: usize,
) -> [Vec<f32>; 2] {
    let (grid, mut particles) =
        (unit_grid::<D>(size.parse().unwrap()).unwrap(), Particles::<f32, D>::default());
    scene.fill(&REGISTRY, &grid, 0, &mut particles).unwrap();
    let in_order = |own: &Particles<f32, D>| {
        Vec::from_iter(own.places().into_iter().flat_map(|p| own.positions()[p]))
    };
    let (first, mut start) =
        (in_order(&particles), (grid, particles, scene.settings(&REGISTRY, &grid).unwrap()));

    start.2.time_step = Some(FRAME_TIME / 80.0);
    let mut session = platform.open_solid(start, transfer, &Cpu::new()).unwrap();
    for _ in 0..frames {
        assert_eq!(
            block_on(session.step(&StepInputs::lasting(FRAME_TIME))).unwrap().iterations,
            80
        );
    }
    [first, in_order(block_on(session.solid::<D>()).unwrap().particles())]
}

/// A body of each material, thrown at colliders of each kind.
fn mixed_scene() -> SolidScene {
    let mut scene = SolidScene::new("snowball").unwrap();
    let materials = [
        "snow:hardening=3",
        "sand:cohesion=200",
        "water",
        "metal:youngs=1e6,yield_stress=2e4,hardening=1e4",
        "elastic",
    ];
    let body = |(n, name)| {
        format!("ball:x={},y=0.33,radius=0.09,vx=0.5,vy=-3,spin=5+{name}", 0.1 + 0.19 * n as f64)
            .parse()
            .unwrap()
    };
    scene.bodies = materials.into_iter().enumerate().map(body).collect();
    let colliders = [
        "block:x=0.15,y=0.21,width=0.33,height=0.01,depth=2",
        "ball:x=0.45,y=0.12,radius=0.11,friction=inf,swing-y=0.1,period=1",
        "block:x=0.7,y=0.17,width=0.2,height=0.02,depth=0.7,angle=20,spin=8",
        "plane:x=0.9,y=0.2,nx=-1,ny=1,friction=0.1,vy=0.5",
        "cylinder:x=0.3,y=0.45,radius=0.03,vy=-4",
    ];
    scene.barriers = colliders.map(|own| own.parse().unwrap()).into();
    scene
}

fn follows_the_cpu<const D: usize>(size: &str, transfer: &str) {
    let [[first, found], [_, expected]] =
        [gpu(), cpu()].map(|own| ends::<D>(own, &mixed_scene(), size, transfer, 3));
    let distance =
        |other: &[f32]| expected.iter().zip(other).fold(0.0_f32, |sum, (a, b)| sum.hypot(a - b));
    assert!(
        distance(&found) < 1e-3 * distance(&first),
        "{transfer}: {}",
        distance(&found) / distance(&first)
    );
}

#[test]
#[ignore = "needs an adapter"]
fn every_material_and_collider_follows_the_cpu() {
    follows_the_cpu::<2>("33x33", "mls:spline=quadratic");
    follows_the_cpu::<2>("33x33", "asflip:spline=gimp,critical=1.05");
    follows_the_cpu::<3>("17x17x17", "apic:spline=quadratic");
}

/// The scene spreads over more blocks than there is first room for.
#[test]
#[ignore = "needs an adapter"]
fn a_run_repeats_exactly() {
    let run = || ends::<3>(gpu(), &mixed_scene(), "17x17x17", "apic:spline=quadratic", 2);
    assert!(run() == run());
}
