//! Outside solvers: the documented example, and shell scripts that misbehave.

use std::path::Path;

use crate::fixture::{Fixture, assert_close, rough};

/// Builds the example as the manual says, and returns the flag that adds it as `mine`.
fn example(fixture: &Fixture) -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/outside_solver.rs");
    let mut rustc = std::process::Command::new("rustc");
    assert!(
        rustc
            .args(["--edition", "2024", "-o"])
            .arg(fixture.path("my solver"))
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    "--outside \"mine='./my solver'\"".to_owned()
}

#[test]
fn an_outside_solver_joins_solve_and_sweep_with_its_guess() {
    let fixture = Fixture::new();
    let mine = example(&fixture);
    fixture.write_array("b.npy", &[5, 6], &rough(30));
    assert_close(
        &fixture.solve(&format!("--rhs b.npy --solver mine {mine}")),
        &fixture.solve("--rhs b.npy"),
    );
    let flags = "--methods gauss-seidel,mine --guesses zero,previous --scene paddle --grids 12 --caps 8 --frames 4 --seeds 1";
    let printed = fixture.succeed(&format!("sweep {flags} {mine} --json")).json();
    let divergence: Vec<f64> = printed["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["divergence"].as_f64().unwrap())
        .collect();
    assert!(
        (0..2).all(|n| (divergence[n] / divergence[n + 2] - 1.0).abs() < 1e-5),
        "{divergence:?}"
    );
    assert!(divergence[0] != divergence[1]);
}

#[cfg(unix)]
#[test]
fn one_that_is_missing_crashes_or_hangs_is_recorded_as_such() {
    let fixture = Fixture::new();
    fixture
        .write("crashes.sh", "echo eddylab-solver 1; read request; echo out of luck >&2; exit 3");
    fixture.write("hangs.sh", "echo eddylab-solver 1; exec sleep 60");
    fixture.write("chatters.sh", "echo hello");
    let flags = "--outside a=./absent --outside 'b=sh crashes.sh' --outside 'c=sh hangs.sh' --outside 'd=sh chatters.sh'";
    let sweep = "sweep --methods a,b,c,d,cg --guesses zero --grids 8 --frames 2 --seeds 1 --outside-timeout 2 --json";
    let printed = fixture.succeed(&format!("{sweep} {flags}")).json();
    for (n, words) in ["is missing", "crashed (exit status: 3)", "hung", "broke the protocol"]
        .into_iter()
        .enumerate()
    {
        assert!(
            printed["results"][n]["flaw"].as_str().unwrap().contains(words),
            "{}",
            printed["results"][n]
        );
    }
    assert!(printed["results"][4]["flaw"].is_null());
}

#[cfg(unix)]
#[test]
fn its_own_time_is_held_against_the_wall_clock_and_its_word_for_the_answer_is_not_taken() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[1, 2], &[1.0, -1.0]);
    let solve = |answer: &str| {
        let script = format!(
            "printf 'eddylab-solver 1\\nok 1e-7\\nok {answer}\\n'; head -c 16 /dev/zero; cat >/dev/null"
        );
        fixture.write("lies.sh", script);
        fixture.fail(
            "solve --rhs b.npy --solver liar --outside 'liar=sh lies.sh' --max-iters 2 --json",
            1,
            &[],
        )
    };
    let printed = solve("2e-7 1").json();
    let figures = ["setup_seconds", "solve_seconds", "relative_residual"]
        .map(|field| printed[field].as_f64().unwrap());
    assert_eq!(figures, [1e-7, 2e-7, 1.0]);
    assert!(solve("0 1").json()["solve_seconds"].as_f64().unwrap() > 0.0);
    assert!(solve("9000 1").stderr.contains("by the wall clock"));
    assert!(solve("0.001 200").stderr.contains("past its cap of 2"));
}

#[cfg(unix)]
#[test]
fn a_run_is_labelled_with_its_solver_and_never_goes_on_with_another() {
    let fixture = Fixture::new();
    example(&fixture);
    // It greets as the file `greeting` says, and keeps a log.
    let script =
        "echo >> $1; echo eddylab-solver 1 $(cat greeting); './my solver' | { read own; cat; }";
    let line = |arguments: &str| {
        format!(
            "sweep --methods mine --guesses zero --grids 8 --frames 2 --seeds 2 --caps 2 --outside 'mine=sh mine.sh {arguments}' --out run"
        )
    };
    let restore = || {
        [("mine.sh", script), ("greeting", "version A")]
            .map(|(name, text)| fixture.write(name, text))
    };
    restore();
    assert!(fixture.succeed(&line("log")).stdout.contains("self-reported"));
    assert_eq!(fixture.records("run")[0]["origins"][0]["greeting"], "version A");
    fixture.write("run/records.jsonl", format!("{}\n", fixture.records("run")[0]));

    fixture.fail(&line("log --fast"), 2, &["your own methods"]);
    fixture.write("mine.sh", format!("{script} # edited"));
    fixture.fail(&line("log"), 2, &["your own methods"]);
    restore();
    fixture.write("greeting", "version B");
    fixture.fail(&line("log"), 2, &["greeting has changed"]);
    restore();
    fixture.succeed(&line("log"));
    assert_eq!(fixture.records("run").len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn one_that_hangs_is_ended_with_its_children_on_every_way_out() {
    use crate::fixture::{signal, wait_until};
    for (flags, sent) in
        [("--timeout 0.2", ""), ("--outside-timeout 0.5", ""), ("", "TERM"), ("", "KILL")]
    {
        let fixture = Fixture::new();
        fixture.write("hangs.sh", "sleep 600 & echo $$ $! > pids; echo eddylab-solver 1; wait");
        let line = format!(
            "sweep --methods mine --outside 'mine=sh hangs.sh' --guesses zero --grids 8 --seeds 1 {flags}"
        );
        let quiet = std::process::Stdio::null;
        let mut running = fixture.command(&line).stdout(quiet()).stderr(quiet()).spawn().unwrap();
        crate::resuming::wait_for_a_line(&fixture.path("pids"));
        if !sent.is_empty() {
            signal(sent, &running);
        }
        assert!(!running.wait().unwrap().success());
        let has_ended = |pid: &str| {
            std::fs::read_to_string(format!("/proc/{pid}/stat"))
                .map_or(true, |stat| stat.contains(") Z"))
        };
        wait_until("the solver ended", || fixture.text("pids").split_whitespace().all(has_ended));
    }
}

#[test]
fn options_reach_an_outside_solver_and_are_never_dropped() {
    let fixture = Fixture::new();
    let mine = example(&fixture);
    let methods = "sor:omega=1.5,mine:omega=1.5,mine,mine:colour=red";
    let line = format!(
        "sweep --methods {methods} --guesses zero --grids 12 --caps 8 --frames 2 --seeds 1 {mine} --json"
    );
    let rows = &fixture.succeed(&line).json()["results"];
    let left = |n: usize| rows[n]["divergence"].as_f64().unwrap();
    assert!((left(1) / left(0) - 1.0).abs() < 1e-5 && left(2) > 1.1 * left(1), "{rows}");
    assert!(rows[3]["flaw"].as_str().unwrap().contains("refuses the option colour=red"));

    fixture.write_array("b.npy", &[5, 6], &rough(30));
    fixture.fail(&format!("solve --rhs b.npy --solver 'mine:a b=1' {mine}"), 2, &["a word"]);
    if cfg!(unix) {
        let old = "--outside \"old=sh -c 'echo eddylab-solver 1; cat'\"";
        fixture.fail(
            &format!("solve --rhs b.npy --solver old:omega=1 {old}"),
            1,
            &["protocol 1", "omega"],
        );
    }
}
