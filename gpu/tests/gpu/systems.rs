use eddylab_simulation::executor::{Limits, Platform};
use eddylab_solvers::Cpu;
use eddylab_solvers::grid::{Cell, Domain, Motion, Velocity};
use eddylab_solvers::poisson::{self, Operator, Poisson, Stop, StopRule};
use fastrand::Rng;

use crate::fixture::{any_domain, cpu, distance, gpu, masked, noisy, plain, solve, to};

const SHAPES: [&[usize]; 10] = [
    &[1, 1],
    &[1, 37],
    &[41, 1],
    &[2, 2],
    &[13, 7],
    &[70, 46],
    &[67, 59],
    &[5, 1, 3],
    &[9, 7, 5],
    &[22, 19, 21],
];

fn after(
    platform: Platform,
    problem: &Poisson<f32>,
    name: &str,
    limits: Limits,
) -> (usize, Stop, Poisson<f32>) {
    let (stats, answer) =
        solve(&mut *platform.open(problem.clone(), name, &plain()).unwrap(), limits);
    (stats.iterations, stats.stop, answer)
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn every_method_takes_the_steps_of_the_plain_code() {
    let methods = [
        ("jacobi", 1),
        ("jacobi", 13),
        ("jacobi:diagonal=true,omega=0.8", 7),
        ("chebyshev", 6),
        ("red-black", 5),
        ("sor:order=red-black,omega=1.5", 2),
        ("cg", 3),
        ("multigrid", 1),
        ("multigrid:cycle=full,sweeps=1", 1),
        ("multigrid:cycle=w,search=off,sweeps=4", 1),
        ("mgpcg", 2),
        ("mgpcg:cycle=v", 2),
    ];
    let rng = &mut Rng::with_seed(1);
    for (number, extents) in SHAPES.iter().cycle().take(4 * SHAPES.len()).enumerate() {
        let problem = noisy(&any_domain(extents, rng), rng);
        let widened = |values: &[f32]| Vec::from_iter(values.iter().map(|&own| f64::from(own)));
        let wide = Poisson::new(problem.operator().clone(), widened(problem.rhs())).unwrap();
        for (name, cap) in methods {
            let (mut found, mut expected) =
                (after(gpu(), &problem, name, Limits::iterations(cap)).2, wide.clone());
            cpu().backend(name, &plain()).unwrap().iterate(&mut expected, cap).unwrap();
            found.project_solution();
            expected.project_solution();
            let error = distance(&widened(found.solution()), expected.solution());
            assert!(error < 3e-4, "{name} on domain {number}, of {extents:?}: {error}");
        }
    }
}

/// Walls one cell thick with a gap at alternate ends, and a sealed pocket in a corner.
fn baffles(extents: &[usize]) -> Domain {
    masked(extents, |[i, j, _]| {
        let gap = if i / 8 % 2 == 0 { extents[1] - 1 } else { 0 };
        let is_pocket_wall = i.max(j) == 3;
        if i % 8 == 7 && j != gap || is_pocket_wall { Cell::Solid } else { Cell::Fluid }
    })
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_tolerance_takes_the_cpus_iterations_even_among_thin_walls_and_pockets() {
    let rng = &mut Rng::with_seed(2);
    let few = [("mgpcg", 1e-3), ("mgpcg:cycle=v", 1e-3), ("multigrid:cycle=w", 1e-3)];
    let many = [("jacobi", 1e-2), ("red-black", 1e-2), ("chebyshev", 1e-2), ("cg", 1e-2)];
    let open =
        masked(&[19, 14], |[i, j, _]| if i == 9 && j > 4 { Cell::Solid } else { Cell::Fluid });
    for (domain, methods) in
        [(baffles(&[97, 61]), &few[..]), (baffles(&[35, 18, 17]), &few), (open, &many)]
    {
        let problem = noisy(&domain, rng);
        for &(name, tolerance) in methods {
            let [found, expected] =
                [gpu(), cpu()].map(|own| after(own, &problem, name, to(tolerance)));
            assert_eq!(found.1, Stop::Converged, "{name}");
            assert!(found.2.relative_residual() <= tolerance, "{name}");
            assert!(
                found.0.abs_diff(expected.0) <= 1 + expected.0 / 50,
                "{name}: {} and {}",
                found.0,
                expected.0
            );
            assert!(name != "mgpcg" || found.0 <= 8);
        }
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_solve_is_the_same_in_any_units_and_ends_honestly() {
    let (domain, rng) = (baffles(&[30, 21]), &mut Rng::with_seed(3));
    let problem = noisy::<f32>(&domain, rng);
    let scaled = |factor: f32| {
        Poisson::new(problem.operator().clone(), problem.rhs().iter().map(|b| factor * b).collect())
            .unwrap()
    };
    let counts = [1.0, 2f32.powi(-90), 2f32.powi(90)]
        .map(|own| after(gpu(), &scaled(own), "mgpcg", to(1e-3)).0);
    assert!(counts[0] > 0 && counts == [counts[0]; 3], "{counts:?}");
    for name in ["mgpcg", "red-black"] {
        let (iterations, stop, answer) = after(gpu(), &scaled(0.0), name, to(1e-3));
        assert!(
            iterations == 0
                && stop == Stop::Converged
                && answer.solution().iter().all(|&x| x == 0.0)
        );
    }
    let (_, stop, answer) = after(gpu(), &problem, "mgpcg", to(1e-12));
    assert!(stop == Stop::Stagnated && answer.relative_residual() < 1e-3);
    assert_eq!(
        after(gpu(), &problem, "cg", Limits { cap: Some(3), ..to(1e-5) }).1,
        Stop::IterationCap
    );
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn refinement_reaches_f64_on_any_domain() {
    let rng = &mut Rng::with_seed(4);
    let jumps = Vec::from_iter(
        (0..48 * 40).map(|n| if (n % 48 / 5 + n / 48 / 7) % 3 == 0 { 1e-6 } else { 1.0 }),
    );
    let layered = masked(&[48, 40], |_| Cell::Fluid).with_cell_weights(&jumps).unwrap();
    let tiny = baffles(&[20, 20]).with_spacing(&[1e-15, 1e-14]).unwrap();
    let domains = Vec::from_iter(SHAPES.iter().map(|extents| any_domain(extents, rng)));
    let small =
        masked(&[7, 6], |[i, j, _]| if [i, j] == [3, 3] { Cell::Solid } else { Cell::Fluid });
    let long = masked(
        &[30_000, 2],
        |[i, j, _]| if i % 9 == 0 && j == 0 { Cell::Solid } else { Cell::Fluid },
    );
    let fast = domains
        .iter()
        .chain([&tiny])
        .map(|own| (own, "auto", 1e-10))
        .chain([(&layered, "auto", 1e-7), (&long, "auto", 1e-7)]);
    let slow =
        ["jacobi", "chebyshev", "red-black", "cg", "multigrid"].map(|name| (&small, name, 1e-10));
    for (domain, name, tolerance) in fast.chain(slow) {
        let (mut problem, mut rule) = (noisy::<f64>(domain, rng), StopRule::tolerance(tolerance));
        rule.least_squares = true;
        let outcome =
            poisson::solve(&mut gpu().backend(name, &Cpu::new()).unwrap(), &mut problem, rule)
                .unwrap();
        assert!(
            outcome.stop == Stop::Converged && problem.relative_residual() <= tolerance,
            "{name}, {}: {outcome:?}",
            domain.shape()
        );
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn every_guess_is_the_cpus_as_walls_move() {
    let guesses = [
        "zero",
        "previous:scale=0.8",
        "advected",
        "extrapolated",
        "least-squares",
        "least-squares:degree=2,safeguard=none",
        "projected",
        "projected:depth=8",
    ];
    let rng = &mut Rng::with_seed(5);
    for (extents, guess) in
        [&[23, 17][..], &[7, 9, 6]].into_iter().flat_map(|own| guesses.map(|guess| (own, guess)))
    {
        let sides = any_domain(extents, rng);
        let system = |frame: usize, rng: &mut Rng| {
            let domain = masked(extents, |[i, j, _]| {
                if i == frame / 3 + 1 && j > 2 { Cell::Solid } else { Cell::Fluid }
            });
            let mut problem = noisy::<f32>(&domain.with_sides(sides.sides()).unwrap(), rng);
            let mut velocity = Velocity::zero(sides.shape());
            (0..extents.len()).for_each(|axis| {
                velocity.component_mut(axis).fill_with(|| 60.0 * (rng.f32() - 0.5))
            });
            *problem.motion_mut() = Some(Motion::new(velocity, 0.1));
            problem
        };
        let name = format!("jacobi+{guess}");
        let mut sessions =
            [gpu(), cpu()].map(|own| own.open(system(0, rng), &name, &plain()).unwrap());
        for frame in 0..11 {
            let (problem, mut earlier) = (system(frame, rng), system(frame + 1, rng));
            poisson::solve(
                &mut cpu().backend("auto", &plain()).unwrap(),
                &mut earlier,
                StopRule::tolerance(1e-3),
            )
            .unwrap();
            let [found, expected] = sessions.each_mut().map(|session| {
                session.remember(&earlier);
                let history = session.history();
                session.write_state(problem.clone().into());
                solve(&mut **session, Limits::iterations(1));
                session.set_history(&history);
                let guessed = solve(&mut **session, Limits::iterations(0)).1;
                session.set_history(&history);
                guessed
            });
            let error = distance(found.solution(), expected.solution());
            // High differences of pressures that have nothing in common are nearly parallel.
            let tolerance = if guess == "projected:depth=8" { 3e-2 } else { 1e-3 };
            assert!(error < tolerance, "{guess} at {extents:?}, frame {frame}: {error}");
        }
    }
}

/// A dispatch takes at most 65,535 workgroups, which is just under 4096² threads.
#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_grid_past_the_limit_on_workgroups_is_covered() {
    let domain = masked(&[4099, 4097], |_| Cell::Fluid);
    let b = (0..domain.shape().cells())
        .map(|n| [4.0, -4.0, 0.0, 8.0, -8.0][n % 5] * f32::from(n > 2))
        .collect();
    let problem = Poisson::new(Operator::grid(domain), b).unwrap();
    let mut session = gpu().open(problem.clone(), "jacobi", &Cpu::new()).unwrap();
    let expected = Vec::from_iter(problem.rhs().iter().map(|b| b / 4.0));
    assert!(distance(solve(&mut *session, Limits::iterations(1)).1.solution(), &expected) < 1e-6);
}
