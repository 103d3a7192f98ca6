//! The harness and the verdicts, against what theory says of the methods.

use eddylab_lab::harness::Harness;
use eddylab_lab::paper::{self, Verdict, experiment};
use eddylab_lab::plan::{Batch, Kind, Timing};
use eddylab_lab::record::{Case, Code, Protocol, Record, Records, Run, Stage, Status};
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Platform;
use eddylab_simulation::library::SceneLibrary;
use eddylab_solvers::Registry;

fn case(backend: &str, change: impl Fn(&mut Case)) -> Case {
    let mut case = Case::default();
    (case.backend, case.grid, case.frames) = (backend.to_owned(), vec![24, 24], 12);
    change(&mut case);
    case
}

fn measure(timing: &Timing, cases: impl IntoIterator<Item = Case>) -> Vec<Record> {
    let batches = Batch::of(experiment::CLAIMS, Kind::Run, timing, cases);
    let (registry, library) = (Registry::standard(), SceneLibrary::default());
    block_on(Harness::new(Platform::cpu(&registry), &library).records(&batches)).unwrap()
}

fn untimed() -> Timing {
    let mut timing = Timing::default();
    timing.implementations.clear();
    timing
}

fn run(timing: &Timing, case: Case) -> Run {
    Records(&[&measure(timing, [case])[0]]).runs(experiment::CLAIMS)[0].clone()
}

fn capped(cap: usize) -> impl Fn(&mut Case) {
    move |case| (case.tolerance, case.cap, case.frames) = (None, Some(cap), 150)
}

#[test]
fn a_converged_backend_follows_the_exact_run_and_a_capped_one_drifts() {
    let distance = |case| run(&untimed(), case).frames.last().unwrap().distance;
    assert!(distance(case("cg", |case| case.tolerance = Some(1e-10))) < 1e-9);
    assert!(distance(case("jacobi", capped(2))) > 1e-3);
}

#[test]
fn extrapolation_wins_in_replay_and_blows_up_in_closed_loop() {
    let replayed = |backend| {
        run(
            &untimed(),
            case(backend, |case| (case.protocol, case.tolerance) = (Protocol::Replay, Some(1e-3))),
        )
    };
    assert!(
        replayed("gauss-seidel+extrapolated").iterations()
            < replayed("gauss-seidel+previous").iterations()
    );
    for (backend, cap, is_unstable) in [
        ("gauss-seidel+extrapolated", 5, true),
        ("gauss-seidel+extrapolated", 20, true),
        ("gauss-seidel+least-squares:safeguard=none", 5, true),
        ("gauss-seidel+least-squares", 5, false),
        ("jacobi+least-squares", 1, false),
        ("jacobi+previous", 1, true),
        ("jacobi+previous", 20, false),
        ("gauss-seidel+advected", 1, false),
        ("jacobi", 1, false),
    ] {
        let status = run(&untimed(), case(backend, capped(cap))).status;
        assert_eq!(matches!(status, Status::Unstable(_)), is_unstable, "{backend} at {cap}");
    }
}

#[test]
fn a_run_that_hits_its_cap_is_kept_and_marked() {
    let run = run(&untimed(), case("jacobi", |case| case.cap = Some(3)));
    assert_eq!(
        (run.iterations(), run.flaw().unwrap().as_str()),
        (3.0, "iteration-cap in 12 of 12 frames")
    );
}

#[test]
fn a_record_keeps_every_repetition_of_every_stage_and_reads_back_the_same() {
    let mut timing = Timing::default();
    (timing.implementations, timing.frames, timing.rounds) = (vec![Code::Plain, Code::Tuned], 3, 2);
    let records = measure(&timing, [case(paper::METHOD, |_| {})]);
    assert_eq!(Record::parse(&serde_json::to_string(&records[0]).unwrap()).unwrap(), records[0]);
    let run = Records(&[&records[0]]).runs(experiment::CLAIMS)[0].clone();
    assert_eq!(run.samples.len(), 6);
    for sample in &run.samples {
        assert_eq!(sample.iterations, run.frames[sample.frame].iterations.max(1));
        assert!(
            Stage::SOLVE
                .iter()
                .chain(Stage::FLOW)
                .all(|stage| sample.nanoseconds[stage].len() == 2)
        );
    }
    assert!(run.seconds(Code::Plain, &[Stage::Guess]) > 0.0);
}

/// Jacobi's rate is the square root of Gauss-Seidel's (Young 1950).
#[test]
fn the_verdict_on_jacobi_follows_from_its_rate_of_convergence() {
    let cases = (0..3).flat_map(|seed| {
        ["jacobi", "gauss-seidel"].map(|backend| case(backend, |case| case.seed = seed))
    });
    let claims = paper::judge(Records(&Vec::from_iter(&measure(&untimed(), cases))));
    let find = |id: &str, baseline: &str| {
        claims
            .iter()
            .find(|claim| (&*claim.id, &*claim.baseline, claim.tolerance) == (id, baseline, 1e-2))
            .unwrap()
    };
    let claim = find("jacobi-3x", "jacobi");
    assert!(
        claim.verdict == Verdict::Fails && (claim.measured.unwrap() - 2.0).abs() < 0.15,
        "{claim:?}"
    );
    let untested = find("speedup-4x", "jacobi");
    assert_eq!((untested.verdict, untested.measured), (Verdict::Inconclusive, None));
}
