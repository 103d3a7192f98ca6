//! Criterion benchmarks of the plain and the tuned kernels: `cargo bench -p eddylab-benches`.

#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use eddylab_lab::gallery;
use eddylab_lab::harness::{Limits, Simulation};
use eddylab_lab::record::Code;
use eddylab_lab::scene::{Props, Scene};
use eddylab_solvers::poisson::{Poisson, StopRule, converge};
use eddylab_solvers::{Kernel, Registry};

const CODES: [Code; 2] = [Code::Plain, Code::Tuned];
const SWEEPS: usize = 20;

fn problem(geometry: &str, grid: &str) -> Poisson<f64> {
    gallery::problem(gallery::domain(geometry, grid.parse().unwrap(), 0.0).unwrap()).unwrap()
}

fn sweeps(criterion: &mut Criterion) {
    for grid in ["64x64", "512x512", "64x64x64"] {
        let (mut group, mut problem) =
            (criterion.benchmark_group(format!("sweep/{grid}")), problem("box", grid));
        group.throughput(Throughput::Elements((SWEEPS * problem.rhs().len()) as u64));
        for method in ["jacobi", "gauss-seidel", "red-black"] {
            for code in CODES {
                let mut backend =
                    Registry::standard().backend(method, &code.cpu(1).unwrap()).unwrap();
                backend.start(&mut problem).unwrap();
                group.bench_function(format!("{method}/{}", code.name()), |timer| {
                    timer.iter(|| backend.step(&mut problem, SWEEPS));
                });
            }
        }
    }
}

/// To 1e-6, with the set-up and the harness's checks.
fn solves(criterion: &mut Criterion) {
    for (geometry, method) in [
        ("box", "cg"),
        ("box", "pcg"),
        ("box", "spectral"),
        ("bodies", "mgpcg"),
        ("porous", "mgpcg"),
        ("walls", "mgpcg"),
    ] {
        let problem = problem(geometry, "256x256");
        criterion.bench_function(&format!("solve/256x256/{geometry}/{method}"), |timer| {
            let fresh = || {
                (
                    Registry::standard().backend(method, &Code::Tuned.cpu(1).unwrap()).unwrap(),
                    problem.clone(),
                )
            };
            let rule = StopRule::tolerance(1e-6);
            timer.iter_batched_ref(
                fresh,
                |(backend, problem)| converge(backend, problem, rule),
                BatchSize::LargeInput,
            );
        });
    }
}

/// The paper's whole frame, a second into its scene.
fn frames(criterion: &mut Criterion) {
    let scene = Scene::new("smoke", "64x64".parse().unwrap(), 0, &Props::default()).unwrap();
    let (registry, method) = (Registry::standard(), "gauss-seidel+advected");
    for code in CODES {
        let cpu = code.cpu(1).unwrap();
        let mut simulation = Simulation::<f32>::new(&scene, &registry, method, &cpu).unwrap();
        for frame in 0..30 {
            simulation.advance(frame, Limits { tolerance: None, cap: Some(SWEEPS) }).unwrap();
        }
        let mut backend = registry.backend(method, &cpu).unwrap();
        criterion.bench_function(&format!("frame/64x64/{}", code.name()), |timer| {
            let frame = |smoke: &mut _| {
                backend.iterate(scene.pose(smoke, 30, &cpu).unwrap(), SWEEPS).unwrap();
                smoke.project(&cpu);
            };
            timer.iter_batched_ref(
                || simulation.flow().clone(),
                frame,
                BatchSize::NumIterations(1),
            );
        });
    }
}

criterion_group!(benches, sweeps, solves, frames);
criterion_main!(benches);
