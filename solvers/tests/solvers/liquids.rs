use eddylab_solvers::flow::{Body, Droplet, Flow, FlowSettings, Matter, Obstacle};
use eddylab_solvers::grid::{Cell, Shape};
use eddylab_solvers::poisson::{StopRule, converge};
use eddylab_solvers::{Cpu, Registry};

use crate::cases::{distance, plain};
use crate::smoke::run;

/// Liquid at rest wherever `is_wet`, around some obstacles.
fn liquid(
    extents: &[usize],
    transfer: &str,
    obstacles: &[Obstacle],
    is_wet: impl Fn([f64; 3]) -> bool,
) -> Flow<f64> {
    let (shape, mut settings) = (Shape::new(extents).unwrap(), FlowSettings::default());
    (settings.matter, settings.time_step) =
        (Matter::Liquid(Registry::standard().transfer(transfer).unwrap()), 0.01);
    let mut flow = Flow::new(shape, settings).unwrap();
    flow.set_obstacles(obstacles).unwrap();
    let halves = Shape::new(&Vec::from_iter(extents.iter().map(|n| 2 * n))).unwrap().positions();
    let places = halves.map(|at| at.map(|n| (n as f64 + 0.5) / (2 * shape.longest()) as f64));
    flow.pour(
        &mut places.filter(|&at| is_wet(at)).map(|position| Droplet::new(position, [0.0; 3])),
    )
    .unwrap();
    flow
}

fn positions(flow: &Flow<f64>) -> Vec<f64> {
    flow.droplets().iter().flat_map(|own| own.position).collect()
}

fn column(at: [f64; 3]) -> bool {
    at[0] < 0.375 && at[1] < 0.625
}

#[test]
fn a_pool_stays_still_around_an_obstacle_on_every_spline() {
    let rock = [Obstacle::new(Body::Block { centre: [0.5, 0.0, 0.0], size: [0.25; 3] }, [0.0; 3])];
    for extents in [&[16, 16][..], &[16, 12, 4]] {
        for transfer in [
            "flip",
            "apic:spline=quadratic",
            "apic:spline=linear",
            "pic:stencil=window",
            "asflip:spline=gimp",
        ] {
            let mut flow = liquid(extents, transfer, &rock, |at| at[1] < 0.5);
            run(&mut flow, &Cpu::new(), 5, &[]);
            assert!(
                flow.velocity().fastest() < 1e-7,
                "{transfer} {extents:?}: {}",
                flow.velocity().fastest()
            );
            let floor = flow.pressure().solution()[0] / 256.0;
            assert!((floor - 9.81 * (0.5 - 0.5 / 16.0)).abs() < 1e-7, "{transfer}: {floor}");
        }
    }
}

#[test]
fn a_drop_and_a_lone_particle_fall_freely() {
    for radius in [0.1, 0.01] {
        let middle = 0.75 + 0.25 / 32.0;
        let mut flow = liquid(&[32, 32], "apic:spline=linear", &[], |at| {
            (at[0] - middle).hypot(at[1] - middle) < radius
        });
        run(&mut flow, &Cpu::new(), 21, &[]);
        for own in flow.droplets() {
            assert!(
                (own.velocity[1] + 9.81 * 0.2).abs() < 0.02 && own.velocity[0].abs() < 0.02,
                "{own:?}"
            );
        }
    }
}

#[test]
fn a_tuned_liquid_is_the_plain_one_and_a_copy_goes_on_as_the_original() {
    for (extents, transfer) in
        [(&[16, 16][..], "flip:spline=linear"), (&[16, 12, 3], "apic:spline=quadratic")]
    {
        let start = liquid(extents, transfer, &[], column);
        let after = |cpu: &Cpu, is_copied: bool| {
            let mut flow = start.clone();
            run(&mut flow, cpu, 3, &[]);
            flow = if is_copied { flow.clone() } else { flow };
            run(&mut flow, cpu, 3, &[]);
            positions(&flow)
        };
        let expected = after(&plain(), false);
        assert!(distance(&expected, &positions(&start)) > 1e-3);
        assert!(
            [false, true]
                .into_iter()
                .all(|is_copied| distance(&after(&Cpu::new(), is_copied), &expected) < 1e-9)
        );
    }
}

#[test]
fn no_particle_enters_an_obstacle() {
    let rock = [Obstacle::new(Body::Ball { centre: [0.6, 0.1, 0.0], radius: 0.12 }, [0.0; 3])];
    let mut flow = liquid(&[24, 24], "flip:spline=linear", &rock, column);
    for _ in 0..60 {
        run(&mut flow, &Cpu::new(), 1, &[]);
        let cell = |own: &Droplet| {
            flow.domain()
                .cell(flow.domain().shape().index(own.position.map(|x| (24.0 * x) as usize)))
        };
        assert!(flow.droplets().iter().all(|own| cell(own) == Cell::Fluid));
    }
    assert!(flow.droplets().iter().any(|own| own.position[0] > 0.8));
}

#[test]
fn every_guess_copes_with_cells_that_change_kind() {
    let (registry, cpu) = (Registry::standard(), Cpu::new());
    let iterations = |guess: &str| {
        let (mut flow, mut sum, mut changes) =
            (liquid(&[16, 16], "apic:spline=linear", &[], column), 0, 0);
        let mut backend = registry.backend(&format!("gauss-seidel+{guess}"), &cpu).unwrap();
        for _ in 0..30 {
            let before = flow.pressure().operator().domain().unwrap().cells().map(<[Cell]>::to_vec);
            flow.advect(&cpu);
            flow.add_forces(&cpu, &[]);
            let problem = flow.pose(&cpu);
            backend.predict(problem);
            let cells = problem.operator().domain().unwrap().cells().unwrap();
            changes += usize::from(before.as_deref() != Some(cells));
            assert!(
                cells
                    .iter()
                    .zip(problem.solution())
                    .all(|(&cell, &p)| p.is_finite() && (cell == Cell::Fluid || p == 0.0))
            );
            let outcome = converge(&mut backend, problem, StopRule::tolerance(1e-3)).unwrap();
            assert!(outcome.relative_residual <= 1e-3, "{guess}");
            backend.remember(problem);
            flow.project(&cpu);
            sum += outcome.iterations;
        }
        assert!(changes > 15, "{changes}");
        sum
    };
    let cold = iterations("zero");
    assert!(registry.guesses().skip(1).all(|guess| iterations(guess.name) < cold));
}
