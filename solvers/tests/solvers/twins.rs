//! The tuned code against the plain code, and against itself on more threads.

use eddylab_solvers::flow::{
    Body, Combustion, Droplet, Flow, FlowSettings, Matter, Obstacle, Touch,
};
use eddylab_solvers::grid::{Cell, Domain, Side};
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::{Cpu, Error, Real, Registry};
use fastrand::Rng;
use proptest::prelude::*;

use crate::cases::{closed, distance, every_method, masked, noisy, plain, random_domain};
use crate::random_domains::{extents, seeded};

/// x after some iterations, or `None` if the method does not apply.
fn iterate<T: Real>(
    name: &str,
    cpu: &Cpu,
    problem: &Poisson<T>,
    iterations: usize,
) -> Option<Vec<T>> {
    let mut problem = problem.clone();
    match Registry::standard().backend(name, cpu).unwrap().iterate(&mut problem, iterations) {
        Err(Error::NotApplicable { .. }) => return None,
        result => result.unwrap(),
    };
    problem.project_solution();
    Some(problem.solution().to_vec())
}

fn compare_with_plain(extents: &[usize], seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    compare_on(random_domain(extents, 0.2, rng), rng);
}

fn compare_on(domain: Domain, rng: &mut Rng) {
    let extents = domain.shape().extents().to_vec();
    let has_triangles =
        (0..extents.len()).any(|axis| extents[axis] == 3 && domain.is_periodic(axis));
    let operator = Operator::grid(domain);
    let (double, single) = (noisy::<f64>(operator.clone(), rng), noisy::<f32>(operator, rng));
    for name in every_method().iter().filter(|name| !(has_triangles && name.starts_with("pcg"))) {
        let cycles = name.starts_with('m') || name == "auto";
        let (iterations, rounding) = if cycles {
            (1, 2e-3)
        } else if name.contains("cg") {
            (3, 1e-9)
        } else {
            (19, 1e-11)
        };
        let Some(expected) = iterate(name, &plain(), &double, iterations) else { continue };
        let expected_single = iterate(name, &plain(), &single, iterations).unwrap();
        for cpu in Cpu::new().each_simd() {
            let found = distance(&iterate(name, &cpu, &double, iterations).unwrap(), &expected);
            assert!(found < rounding, "{} on {}: {}", name, cpu.simd(), found);
            let found =
                distance(&iterate(name, &cpu, &single, iterations).unwrap(), &expected_single);
            assert!(found < 2e-3, "{} on {} in f32: {}", name, cpu.simd(), found);
        }
    }
}

/// Where a vector is longer than a row, or overhangs it by one cell.
#[test]
fn tuned_iterates_are_the_plain_ones_on_odd_and_tiny_grids() {
    let flat = [[1, 1], [1, 7], [7, 1], [2, 2], [3, 3], [15, 2], [17, 3], [31, 5], [33, 4]];
    let deep = [[1, 1, 1], [1, 1, 5], [2, 3, 1], [3, 3, 3], [17, 2, 3], [5, 1, 9]];
    for extents in flat.iter().map(|own| &own[..]).chain(deep.iter().map(|own| &own[..])) {
        (0..3).for_each(|seed| compare_with_plain(extents, seed));
    }
}

/// Equal rows share their coefficients. Here most are equal, and the others differ in one value.
#[test]
fn tuned_iterates_are_the_plain_ones_where_weights_repeat() {
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let extents = [&[19, 70][..], &[9, 24, 8]][seed as usize % 2];
        let sides = Vec::from_iter(
            extents
                .iter()
                .map(|_| [rng.choice([Side::Closed, Side::Open, Side::Periodic]).unwrap(); 2]),
        );
        let rare = |_| match rng.u16(0..400) {
            0 => Cell::Solid,
            1 => Cell::Air,
            _ => Cell::Fluid,
        };
        let domain = masked(extents, rare).with_sides(&sides).unwrap();
        let weights = (0..extents.len()).map(|axis| {
            let faces = domain.shape().faces(axis);
            let layered = |[i, _, k]: [usize; 3]| 1.0 + 0.3 * (i % 3) as f64 + 0.2 * (k % 2) as f64;
            let drawn = Vec::from_iter(
                faces.positions().map(|at| layered(at) * if rng.u8(..) == 0 { 0.3 } else { 1.0 }),
            );
            let wrapped = |mut at: [usize; 3]| {
                at[axis] %= if domain.is_periodic(axis) { extents[axis] } else { usize::MAX };
                drawn[faces.index(at)]
            };
            faces.positions().map(wrapped).collect()
        });
        let weights = weights.collect();
        compare_on(domain.with_weights(weights).unwrap(), rng);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn tuned_iterates_are_the_plain_ones(extents in extents(70, 14), seed: u64) {
        compare_with_plain(&extents, seed);
    }
}

#[test]
fn results_are_bit_identical_for_any_thread_count() {
    let rng = &mut Rng::with_seed(5);
    let ring = |extents| closed(extents).with_sides(&[[Side::Periodic; 2]; 2]).unwrap();
    let mut domains =
        vec![closed(&[400, 380]), closed(&[45, 48, 71]), ring(&[390, 385]), ring(&[386, 390])];
    domains.extend(
        [&[1030, 150][..], &[391, 387], &[50, 47, 66]]
            .map(|extents| random_domain(extents, 0.01, rng)),
    );
    let pools = [2, 3].map(|threads| Cpu::new().with_threads(threads).unwrap());
    for domain in domains {
        let problem = noisy::<f64>(Operator::grid(domain), rng);
        for (name, iterations) in [
            ("jacobi", 21),
            ("chebyshev", 37),
            ("red-black", 11),
            ("pcg:preconditioner=diagonal", 3),
            ("mgpcg", 2),
            ("spectral", 1),
        ] {
            let alone = iterate(name, &Cpu::new(), &problem, iterations);
            assert!(
                pools.iter().all(|cpu| iterate(name, cpu, &problem, iterations) == alone),
                "{name}"
            );
        }
    }
}

/// The grids are just large enough for threads, and of sizes that no chunk divides.
#[test]
fn whole_frames_are_bit_identical_for_any_thread_count() {
    let registry = Registry::standard();
    let [mut smoke, mut fire, mut liquid] = [(); 3].map(|()| FlowSettings::default());
    (smoke.viscosity, smoke.vorticity, smoke.carry_pressure) = (1e-4, 2.0, true);
    smoke.sides = [[Side::Periodic; 2], [Side::Closed; 2], [Side::Periodic; 2]];
    (fire.matter, fire.lift, fire.vorticity) = (Matter::Fire(Combustion::default()), 1.0, 2.0);
    liquid.matter = Matter::Liquid(registry.transfer("flip:spline=linear").unwrap());
    let cases = [
        (smoke, "53x47x55", "projected"),
        (fire, "9001x15", "least-squares"),
        (liquid, "367x361", "extrapolated"),
    ];
    for (settings, grid, guess) in cases {
        let after = |threads| {
            let cpu = Cpu::new().with_threads(threads).unwrap();
            let mut flow = Flow::<f32>::new(grid.parse().unwrap(), settings.clone()).unwrap();
            let mut backend = registry.backend(&format!("mgpcg+{guess}"), &cpu).unwrap();
            let droplet = |n: usize| {
                Droplet::new([(n % 700) as f64 / 734.0, (n / 700) as f64 / 734.0, 0.0], [0.3; 3])
            };
            assert_eq!(flow.pour(&mut (0..140_000).map(droplet)).is_ok(), guess == "extrapolated");
            for frame in 0..3 {
                let ball = Body::Ball {
                    centre: [0.4 + 0.004 * f64::from(frame), 0.0, 0.5],
                    radius: 0.0007 + 0.3 * f64::from(guess != "least-squares"),
                };
                flow.set_obstacles(&[Obstacle::new(ball, [0.1, 0.0, 0.0])]).unwrap();
                flow.advect(&cpu);
                flow.add_forces(&cpu, &[Touch::new([0.8, 0.0, 0.5], 0.2, [9.0; 3])]);
                backend.iterate(flow.pose(&cpu), 1).unwrap();
                flow.project(&cpu);
            }
            assert!(flow.speed() > 0.0 && flow.speed().is_finite(), "{grid}");
            (flow.velocity().clone(), flow.pressure().relative_residual())
        };
        assert!(after(1) == after(3), "{grid}");
    }
}
