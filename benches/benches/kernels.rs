//! Criterion benchmarks of the plain and the tuned kernels: `cargo bench -p eddylab-benches`.

#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use eddylab_lab::record::Code;
use eddylab_simulation::Simulation;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Limits, Platform};
use eddylab_simulation::gallery;
use eddylab_simulation::scene::{Scene, SceneOptions};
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
    let (registry, limits) = (Registry::standard(), Limits::iterations(SWEEPS));
    let scene =
        Scene::new(&registry, "smoke", "64x64".parse().unwrap(), 0, &SceneOptions::default())
            .unwrap();
    for code in CODES {
        let (platform, cpu) = (Platform::cpu(&registry), code.cpu(1).unwrap());
        let mut own =
            Simulation::<f32>::new(platform, scene.clone(), "gauss-seidel+advected", &cpu).unwrap();
        (0..30).for_each(|frame| _ = block_on(own.advance(frame, limits)).unwrap());
        let start = block_on(own.session.read_state()).unwrap().clone();
        criterion.bench_function(&format!("frame/64x64/{}", code.name()), |timer| {
            let frame = |state| {
                own.session.write_state(state);
                block_on(own.advance(30, limits)).unwrap()
            };
            timer.iter_batched(|| start.clone(), frame, BatchSize::NumIterations(1));
        });
    }
}

criterion_group!(benches, sweeps, solves, frames);
criterion_main!(benches);
