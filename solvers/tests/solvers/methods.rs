use std::f64::consts::PI;

use eddylab_solvers::grid::{Cell, Domain, Side};
use eddylab_solvers::poisson::{Method, Operator, Poisson, Solver, Stop, StopRule, conformance};
use eddylab_solvers::registry::{Entry, split_list};
use eddylab_solvers::{Cpu, Error, Kernel, Progress, Real, Registry};

use crate::cases::{bumps, closed, every_method, masked, solve};

#[test]
fn every_method_conforms_with_every_guess() {
    let registry = Registry::standard();
    let pairs = registry
        .methods()
        .flat_map(|m| registry.guesses().map(|g| format!("{}+{}", m.name, g.name)));
    for name in pairs.chain(every_method()) {
        let solved = conformance::check(&registry, &name).unwrap();
        assert!(solved >= 12, "{name} solved only {solved} problems");
    }
}

#[test]
fn conformance_rejects_a_method_that_solves_nothing() {
    struct Idle;
    struct Nothing<T>(std::marker::PhantomData<T>);
    impl<T: Real> Kernel for Nothing<T> {
        type Problem = Poisson<T>;
        fn start(&mut self, _: &mut Poisson<T>) -> Result<(), Error> {
            Ok(())
        }
        fn step(&mut self, _: &mut Poisson<T>, count: usize) -> Progress {
            Progress::took(count)
        }
    }
    impl Method for Idle {
        fn set_up<T: Real>(&self, _: &Operator, _: &Cpu) -> Result<Solver<T>, Error> {
            Ok(Box::new(Nothing(std::marker::PhantomData)))
        }
    }
    let mut registry = Registry::standard();
    registry.add_method(Entry::new("idle", ""), |_| Ok(Idle));
    assert!(conformance::check(&registry, "idle").unwrap_err().to_string().contains("Stagnated"));
}

#[test]
fn iteration_counts_match_an_independent_implementation() {
    let known = [
        ("jacobi", [[1658, 3568, 5479], [6632, 14276, 21920]]),
        ("jacobi:omega=2/3", [[2488, 5355, 8221], [9949, 21417, 32884]]),
        ("gauss-seidel", [[794, 1704, 2615], [3244, 6977, 10709]]),
        ("red-black", [[862, 1773, 2684], [3525, 7258, 10991]]),
        ("cg", [[64, 88, 108], [133, 182, 220]]),
    ];
    for (name, counts) in known {
        for (n, counts) in [32, 64].into_iter().zip(counts) {
            for (tolerance, count) in [1e-2, 1e-4, 1e-6].into_iter().zip(counts) {
                let found =
                    solve(name, &mut bumps::<f64>(closed(&[n, n])), StopRule::tolerance(tolerance))
                        .iterations;
                assert!(
                    found.abs_diff(count) <= 2,
                    "{name} at {n}² to {tolerance}: {found}, not {count}"
                );
            }
        }
    }
}

#[test]
fn chebyshev_damps_a_mode_by_its_polynomial() {
    // Every cell of a periodic box has the diagonal 4, so a wave is an eigenvector of D⁻¹ A.
    let domain = closed(&[16, 12]).with_sides(&[[Side::Periodic; 2]; 2]).unwrap();
    let (rho, sweeps) = (0.9, 41);
    for waves in [1.0, 3.0, 8.0] {
        let angle = 2.0 * PI * waves / 16.0;
        let exact =
            Vec::from_iter(domain.shape().positions().map(|at| (angle * at[0] as f64).cos()));
        let eigenvalue = 2.0 - 2.0 * angle.cos();
        let polynomial = |at: f64| {
            let t = (3.0 - rho - 2.0 * at) / (1.0 + rho);
            (0..sweeps).fold((1.0, t), |(low, high), _| (high, 2.0 * t * high - low)).0
        };
        let left = polynomial(eigenvalue / 4.0) / polynomial(0.0);
        let b = exact.iter().map(|p| eigenvalue * p).collect();
        let mut problem = Poisson::new(Operator::grid(domain.clone()), b).unwrap();
        let mut backend = Registry::standard().backend("chebyshev:rho=0.9", &Cpu::new()).unwrap();
        // A second solve starts the weights again, and a pause does not.
        backend.iterate(&mut problem, 5).unwrap();
        backend.iterate(&mut problem, 3).unwrap();
        backend.step(&mut problem, sweeps - 3);
        backend.finish(&mut problem);
        for (x, p) in problem.solution().iter().zip(&exact) {
            assert!((p - x - left * p).abs() < 1e-13, "{waves} waves: {} for {}", p - x, left * p);
        }
    }
}

#[test]
fn chebyshev_needs_sweeps_in_proportion_to_the_side() {
    // The error falls by 2 exp(−k π √2 / 2n) in k sweeps.
    for n in [32, 64, 128] {
        let found =
            solve("chebyshev", &mut bumps::<f64>(closed(&[n, n])), StopRule::tolerance(1e-6));
        let bound = 2e6_f64.ln() * n as f64 * 2.0_f64.sqrt() / PI;
        assert!((0.8..1.05).contains(&(found.iterations as f64 / bound)), "{n}: {found:?}");
    }
}

#[test]
fn discretisation_is_second_order() {
    // p = cos 2πx cos πy sin 2πz is flat at the closed sides and periodic along z.
    for dimensions in [2, 3] {
        let error = |n: usize| {
            let extents = &[n, n + n / 2, n][..dimensions];
            let spacing: Vec<f64> = extents.iter().map(|&n| 1.0 / n as f64).collect();
            let sides = &[[Side::Closed; 2], [Side::Closed; 2], [Side::Periodic; 2]][..dimensions];
            let domain = closed(extents).with_spacing(&spacing).unwrap().with_sides(sides).unwrap();
            let exact: Vec<f64> = (domain.shape().positions())
                .map(|at| {
                    let x = |axis: usize| (at[axis] as f64 + 0.5) * spacing[axis];
                    (2.0 * PI * x(0)).cos()
                        * (PI * x(1)).cos()
                        * if dimensions == 3 { (2.0 * PI * x(2)).sin() } else { 1.0 }
                })
                .collect();
            let eigenvalue = PI * PI * if dimensions == 3 { 9.0 } else { 5.0 };
            let mut problem = Poisson::new(
                Operator::grid(domain),
                exact.iter().map(|p| eigenvalue * p).collect(),
            )
            .unwrap();
            solve("pcg", &mut problem, StopRule::tolerance(1e-11));
            problem.project_solution();
            crate::cases::distance(problem.solution(), &exact)
        };
        let order = (error(16) / error(32)).log2();
        assert!((order - 2.0).abs() < 0.05, "order {order} in {dimensions}D");
    }
}

#[test]
fn each_preconditioner_is_stronger_than_the_last() {
    let names = ["cg", "pcg:preconditioner=ic0", "pcg", "mgpcg"];
    let counts = names.map(|name| {
        solve(name, &mut bumps::<f64>(closed(&[96, 96])), StopRule::tolerance(1e-8)).iterations
    });
    assert!(counts.windows(2).all(|pair| 4 * pair[1] < 3 * pair[0]), "{counts:?}");
}

fn multigrid_iterations(name: &str, domain: Domain) -> usize {
    let outcome = solve(name, &mut bumps::<f64>(domain), StopRule::tolerance(1e-6).capped(200));
    assert_eq!(outcome.stop, Stop::Converged, "{name}");
    outcome.iterations
}

#[test]
fn multigrid_is_not_slowed_by_thin_walls_pockets_or_channels() {
    let solid = |is_solid: bool| if is_solid { Cell::Solid } else { Cell::Fluid };
    for n in [61, 200] {
        let doorways = masked(&[n, n], |[i, j, _]| solid(i % 19 == 18 && j != (i * 7) % n));
        let pockets = masked(&[n, n], |[i, j, _]| solid(i % 11 == 5 || j % 13 == 6));
        let channel = masked(&[n, n], |[i, j, _]| {
            solid(j % 2 == 1 && i != if j % 4 == 1 { n - 1 } else { 0 })
        });
        for domain in [doorways, pockets, channel] {
            assert!(multigrid_iterations("mgpcg", domain.clone()) <= 14);
            assert!(multigrid_iterations("multigrid:cycle=w", domain) <= 30);
        }
    }
}

#[test]
fn multigrid_is_not_slowed_by_stretched_cells_or_density_jumps() {
    for spacing in [[1.0, 30.0], [30.0, 1.0]] {
        assert!(
            multigrid_iterations("mgpcg", closed(&[120, 90]).with_spacing(&spacing).unwrap()) <= 10
        );
    }
    let domain = closed(&[150, 150]);
    let in_bubble =
        |[i, j, _]: [usize; 3]| (i as f64 % 37.0 - 18.0).hypot(j as f64 % 31.0 - 15.0) < 12.0;
    for (inside, outside) in [(1000.0, 1.0), (1.0, 1000.0)] {
        let weights = |axis| {
            domain
                .shape()
                .faces(axis)
                .positions()
                .map(|at| if in_bubble(at) { inside } else { outside })
                .collect()
        };
        assert!(
            multigrid_iterations(
                "mgpcg",
                domain.clone().with_weights(vec![weights(0), weights(1)]).unwrap()
            ) <= 14
        );
    }
}

#[test]
fn auto_names_its_choice_and_other_methods_say_why_they_do_not_apply() {
    let holed =
        Operator::grid(masked(
            &[8, 8],
            |at| if at == [3, 3, 0] { Cell::Solid } else { Cell::Fluid },
        ));
    let matrix = Operator::matrix(holed.assemble()).unwrap();
    let backend = |name| Registry::standard().backend::<f64>(name, &Cpu::new()).unwrap();
    for (operator, choice) in
        [(&Operator::grid(closed(&[8, 8])), "spectral"), (&holed, "mgpcg"), (&matrix, "pcg")]
    {
        let mut auto = backend("auto");
        auto.prepare(operator).unwrap();
        assert!(auto.delegate().unwrap().starts_with(choice));
    }
    for (name, operator) in [("spectral", &holed), ("mgpcg", &matrix), ("red-black", &matrix)] {
        assert!(
            matches!(backend(name).prepare(operator), Err(Error::NotApplicable { .. })),
            "{name}"
        );
    }
}

#[test]
fn wrong_names_are_explained() {
    let cases = [
        ("gaus-siedel", "did you mean `gauss-seidel`"),
        ("cg+advect", "did you mean `advected`"),
        ("jacobi:omga=1", "did you mean `omega`"),
        ("pcg:preconditioner=mic", "did you mean `mic0`"),
        ("sor:omega=2", "above 0 and below 2"),
        ("sor:omega=nan", "above 0 and below 2"),
        ("sor:omega=1,omega=1", "twice"),
        ("cg:omega=1", "there are none"),
        ("cg+projected:depth=0", "from 1 to 8"),
    ];
    for (name, expected) in cases {
        let message =
            Registry::standard().backend::<f32>(name, &Cpu::new()).err().unwrap().to_string();
        assert!(message.contains(expected), "{name}: {message}");
    }
    assert!(Registry::standard().backend::<f32>("SOR:omega=1.5e+0+previous", &Cpu::new()).is_ok());
    assert_eq!(
        split_list("cg, sor:omega=1,order=red-black+previous,pcg"),
        ["cg", "sor:omega=1,order=red-black+previous", "pcg"]
    );
    assert_eq!(split_list("cpu,Card (A, 8 bits),gpu"), ["cpu", "Card (A, 8 bits)", "gpu"]);
}
