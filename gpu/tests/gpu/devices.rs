use std::time::Instant;

use eddylab_gpu::Capabilities;
use eddylab_simulation::executor::{Clock, Executor, Limits, Stage, StepInputs};
use eddylab_simulation::scene::{Scene, SceneOptions};
use eddylab_simulation::{Simulation, block_on};
use eddylab_solvers::Cpu;
use eddylab_solvers::flow::{Flow, FlowSettings};
use eddylab_solvers::grid::{Cell, Shape};
use eddylab_solvers::poisson::{self, Stop, StopRule};
use fastrand::Rng;

use crate::fixture::{REGISTRY, cpu, distance, gpu, masked, new_gpu, noisy, on, plain, solve};
use crate::frames::stirred;

fn scene(name: &str, extents: &[usize]) -> Scene {
    Scene::new(&REGISTRY, name, Shape::new(extents).unwrap(), 0, &SceneOptions::default()).unwrap()
}

#[test]
fn a_method_with_no_gpu_form_names_the_nearest() {
    let nearest = [
        ("gauss-seidel+advected", "red-black"),
        ("sor", "sor:order=red-black"),
        ("pcg", "mgpcg"),
        ("spectral", "mgpcg"),
        ("multigrid:precision=same", "multigrid"),
    ];
    for (name, other) in nearest {
        let message = REGISTRY.gpu_backend(name).err().unwrap().to_string();
        assert!(
            message.ends_with(&format!("is `{other}`")) && REGISTRY.gpu_backend(other).is_ok(),
            "{message}"
        );
    }
    assert!(
        REGISTRY.guesses().all(|guess| REGISTRY.gpu_backend(&format!("cg+{}", guess.name)).is_ok())
    );
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_capped_frame_is_one_submission_with_no_readback_and_no_allocation() {
    let device = new_gpu(Capabilities::Best);
    for (backend, cap) in [("jacobi+previous:scale=0.8", 20), ("mgpcg+projected", 2)] {
        let mut own = Simulation::<f32>::new(
            on(&device),
            scene("obstacles", &[40, 33]),
            backend,
            &Cpu::new(),
        )
        .unwrap();
        let mut run = |frames: std::ops::Range<usize>, clock| {
            for frame in frames {
                let inputs = StepInputs { clock, ..own.inputs(0, Limits::iterations(cap)) };
                block_on(own.session.step(&inputs))
                    .unwrap_or_else(|cause| panic!("frame {frame}: {cause}"));
            }
            device.counts().unwrap()
        };
        let [warm, untimed, timed] =
            [run(0..8, Clock::Wall), run(8..14, Clock::Off), run(14..20, Clock::Wall)];
        assert_eq!(
            [untimed.submissions - warm.submissions, untimed.readbacks - warm.readbacks],
            [6, 0]
        );
        assert_eq!(timed.allocations, warm.allocations);
        // Timing it reads its timestamps and its status, and no field.
        assert!(timed.bytes_read - untimed.bytes_read < 6 * 300);
        assert!(
            !device.adapter().unwrap().timestamps || timed.submissions - untimed.submissions == 6
        );
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn stages_have_times_that_fit_in_the_wall_time_with_either_clock() {
    for capabilities in [Capabilities::Best, Capabilities::Least] {
        let device = new_gpu(capabilities);
        let mut own = Simulation::<f32>::new(
            on(&device),
            scene("dissolve", &[24, 24]),
            "red-black+previous",
            &Cpu::new(),
        )
        .unwrap();
        let start = Instant::now();
        let seconds = block_on(own.advance(0, Limits::iterations(4))).unwrap().seconds;
        assert!(
            seconds.iter().map(|own| own.1).sum::<f64>() <= 1.05 * start.elapsed().as_secs_f64()
        );
        for stage in [
            Stage::Advection,
            Stage::Forces,
            Stage::Divergence,
            Stage::Guess,
            Stage::Iterations,
            Stage::Gradient,
        ] {
            assert!(
                matches!(Vec::from_iter(seconds.iter().filter(|own| own.0 == stage))[..], [own] if own.1 > 0.0),
                "{stage:?}"
            );
        }
        assert!(capabilities == Capabilities::Best || !device.adapter().unwrap().timestamps);
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_solver_changed_between_frames_starts_from_the_last_pressure() {
    let [found, expected] = [gpu(), cpu()].map(|platform| {
        let mut own =
            Simulation::<f32>::new(platform, scene("obstacles", &[21, 18]), "mgpcg", &plain())
                .unwrap();
        (0..3).for_each(|frame| _ = block_on(own.advance(frame, Limits::iterations(6))).unwrap());
        assert!(own.session.set_backend(&REGISTRY, "no-such-method").is_err());
        own.session.set_backend(&REGISTRY, "jacobi+previous").unwrap();
        block_on(own.advance(3, Limits::iterations(2))).unwrap();
        Vec::from_iter(block_on(own.session.flow()).unwrap().velocity().values())
    });
    assert!(distance(&found, &expected) < 1e-4);
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn f16_is_the_cpus_whether_or_not_the_adapter_has_that_type() {
    let (best, rng) = (new_gpu(Capabilities::Best), &mut Rng::with_seed(1));
    let problem = noisy::<f32>(
        &masked(&[21, 18], |[i, j, _]| if i == j { Cell::Solid } else { Cell::Fluid }),
        rng,
    );
    let platforms = [on(&best).in_half(true), gpu().in_half(true), cpu().in_half(true), cpu()];
    for (name, cap) in [("jacobi", 20), ("red-black", 5), ("chebyshev", 5), ("mgpcg", 3)] {
        let answers = platforms.map(|own| {
            solve(&mut *own.open(problem.clone(), name, &plain()).unwrap(), Limits::iterations(cap))
                .1
        });
        for answer in &answers[..3] {
            let scale = answer.half_scale().unwrap() as f32;
            assert!(
                answer
                    .solution()
                    .iter()
                    .all(|x| half::f16::from_f32(scale * x).to_f32() == scale * x),
                "{name}"
            );
            assert!(
                (1e-5..4e-3).contains(&distance(answer.solution(), answers[3].solution())),
                "{name}"
            );
        }
        assert_eq!(answers[0].solution(), answers[1].solution(), "{name}");
    }
    let [native, rounded, host, single] = platforms.map(|platform| {
        let mut own = Simulation::<f32>::new(
            platform,
            scene("paddle", &[26, 21]),
            "jacobi+previous:scale=0.8",
            &plain(),
        )
        .unwrap();
        (0..6).for_each(|frame| _ = block_on(own.advance(frame, Limits::iterations(20))).unwrap());
        Vec::from_iter(block_on(own.session.flow()).unwrap().velocity().values())
    });
    assert_eq!(native, rounded);
    assert!([&native, &host].iter().all(|own| (1e-5..2e-2).contains(&distance(own, &single))));
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn overflow_in_f16_is_an_error_on_both_devices() {
    let mut settings = FlowSettings::default();
    settings.buoyancy = 1e6;
    for platform in [gpu(), cpu()] {
        let flow = stirred(&[12, 12], &settings, &mut Rng::with_seed(2));
        let mut session = platform.in_half(true).open(flow, "jacobi", &Cpu::new()).unwrap();
        let stepped = block_on(session.step(&StepInputs::new(Limits::iterations(2)))).map(drop);
        let message = stepped
            .and_then(|()| block_on(session.read_state()).map(drop))
            .unwrap_err()
            .to_string();
        assert!(message.contains("overflows f16"), "{message}");
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_grid_past_the_limits_is_refused_with_one_that_fits() {
    let device = new_gpu(Capabilities::Least);
    let flow =
        Flow::<f32>::new(Shape::new(&[3400, 3400]).unwrap(), FlowSettings::default()).unwrap();
    let message = on(&device).open(flow, "jacobi", &Cpu::new()).err().unwrap().to_string();
    assert!(
        message.contains("3400x3400")
            && message.contains("3344x3344")
            && message.contains("128 MB"),
        "{message}"
    );
    assert!(device.counts().unwrap().allocations <= 1);
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_lost_device_fails_its_sessions_and_the_next_one_works() {
    let (device, limits) = (new_gpu(Capabilities::Best), Limits::iterations(3));
    let open = || {
        Simulation::<f32>::new(
            on(&device),
            scene("smoke", &[12, 12]),
            "jacobi+previous",
            &Cpu::new(),
        )
        .unwrap()
    };
    let (mut before, mut backend) =
        (open(), on(&device).backend::<f64>("cg", &Cpu::new()).unwrap());
    let mut problem = noisy(&masked(&[9, 9], |_| Cell::Fluid), &mut Rng::with_seed(3));
    backend.prepare(problem.operator()).unwrap();
    block_on(before.advance(0, limits)).unwrap();
    device.lose_device().unwrap();
    before.session.history();
    assert!(block_on(before.advance(1, limits)).unwrap_err().to_string().contains("lost"));
    assert!(block_on(before.session.read_state()).is_err());
    match poisson::solve(&mut backend, &mut problem, StopRule::tolerance(1e-6)).map(|own| own.stop)
    {
        Err(cause) | Ok(Stop::Breakdown(cause)) => {
            assert!(cause.to_string().contains("lost"), "{cause}")
        }
        other => panic!("{other:?}"),
    }
    block_on(open().advance(0, limits)).unwrap();
}
