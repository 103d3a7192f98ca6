//! Nothing is lost: interruptions, full disks, changed inputs, and cases that misbehave.

use std::path::Path;
use std::process::Stdio;

use crate::fixture::{Fixture, example, signal, wait_until};

const SWEEP: &str =
    "sweep --methods jacobi,cg --guesses zero --grids 8 --caps 1,2 --frames 3 --seeds 3";

/// Waits until a file holds a whole line.
pub fn wait_for_a_line(path: &Path) {
    wait_until("a record was written", || {
        std::fs::read(path).is_ok_and(|bytes| bytes.contains(&b'\n'))
    });
}

#[track_caller]
fn assert_each_case_once(fixture: &Fixture, run: &str, cases: u64) {
    assert!(
        fixture.records(run).iter().map(|record| record["place"].as_u64().unwrap()).eq(0..cases)
    );
    assert!(fixture.path(&format!("{run}/report.html")).exists());
}

#[test]
fn a_killed_run_resumes_in_its_own_folder_and_holds_it_while_it_lives() {
    let (fixture, line) = (
        Fixture::new().with_program(example("faulty")),
        "sweep --methods crawls --guesses zero --grids 8 --caps 1 --frames 3 --seeds 8 --untimed",
    );
    let mut running =
        fixture.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_for_a_line(&fixture.path("runs/sweep-1/records.jsonl"));
    signal("STOP", &running);
    fixture.fail(&format!("{line} --out runs/sweep-1 --force"), 2, &["another run is writing"]);
    signal("KILL", &running);
    running.wait().unwrap();

    let kept = fixture.text("runs/sweep-1/records.jsonl");
    fixture.write("runs/sweep-1/records.jsonl", format!("{kept}{}", &kept[..50]));
    assert!(fixture.succeed("report runs/sweep-1 --out early").stderr.contains("cut short"));
    assert!(fixture.succeed(line).stderr.contains("Resuming"));
    assert!(fixture.text("runs/sweep-1/records.jsonl").starts_with(&kept));
    assert_each_case_once(&fixture, "runs/sweep-1", 8);
}

#[test]
fn a_full_disk_keeps_whole_records_and_other_work_is_never_mixed_in() {
    let (fixture, line) = (Fixture::new(), format!("{SWEEP} --out run"));
    // A limit on the size of files fails a write as a full disk does.
    let ran = fixture.run_within("trap '' XFSZ; ulimit -f 16; exec \"$@\"", &line);
    assert!(ran.status == 1 && ran.stderr.contains("same command resumes"));
    let kept = fixture.text("run/records.jsonl");
    assert!((1..12).contains(&fixture.records("run").len()));

    fixture.fail(&format!("{line} --tol 0.5"), 2, &["another experiment", "--force"]);
    let other = Fixture::new().with_program(example("faulty"));
    other.fail(
        &format!("{SWEEP} --out '{}'", fixture.path("run").display()),
        2,
        &["another build"],
    );
    assert_eq!(fixture.text("run/records.jsonl"), kept);
    fixture.succeed(&line);
    assert_each_case_once(&fixture, "run", 12);
    fixture.fail(&line, 2, &["already complete", "--force"]);

    fixture.write("run/figures/my-own.png", "mine");
    fixture.succeed(
        "sweep --methods cg --guesses zero --grids 8 --frames 2 --seeds 1 --out run --force",
    );
    assert_each_case_once(&fixture, "run", 1);
    assert!(
        fixture.path("run/figures/my-own.png").exists()
            && !fixture.path("run/figures/divergence-by-cap.svg").exists()
    );
}

#[test]
fn a_case_that_panics_diverges_or_times_out_is_recorded_and_the_sweep_goes_on() {
    let fixture = Fixture::new().with_program(example("faulty"));
    let flags =
        "--guesses zero --grids 8 --caps 1 --frames 40 --seeds 1 --timeout 2 --force --json";
    let printed =
        fixture.succeed(&format!("sweep --methods panics,hangs,crawls,diverges,cg {flags}")).json();
    let flaws: Vec<&str> = printed["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["flaw"].as_str().unwrap_or(""))
        .collect();
    let late = "failed: timed out after 2 s";
    assert_eq!(flaws, ["failed: panicked: out of luck", late, late, "unstable at frame 1", ""]);
    assert_each_case_once(&fixture, "runs/sweep-1", 5);
    fixture.fail("check panics cg", 1, &["1 of 2"]);
}

#[test]
fn the_same_command_goes_on_after_an_interruption_even_with_force_in_it() {
    let fixture = Fixture::new().with_program(example("faulty"));
    let interrupt = |line: &str, sign: &str| {
        let mut running =
            fixture.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_for_a_line(&fixture.path(sign));
        signal("KILL", &running);
        running.wait().unwrap();
    };
    let line = "sweep --methods crawls --guesses zero --grids 8 --caps 1 --frames 3 --seeds 6 --untimed --jobs 1 --out run --force";
    interrupt(line, "run/records.jsonl");
    assert!(fixture.succeed(line).stderr.contains("Resuming"));
    assert_each_case_once(&fixture, "run", 6);
    assert!(!fixture.succeed(line).stderr.contains("Resuming"));

    let line = "simulate --grid 8 --scale 1 --frames 12 --solver crawls --max-iters 1 --out film";
    interrupt(line, "film/frame-0001.png");
    fixture.fail(&format!("{line} --seed 1"), 2, &["already exists"]);
    fixture.succeed(line);
    assert!(fixture.path("film/frame-0011.png").exists());
    fixture.fail(line, 2, &["already exists"]);
}

#[test]
fn a_damaged_line_costs_only_that_line() {
    let (fixture, line) = (Fixture::new(), format!("{SWEEP} --untimed --out run"));
    fixture.succeed(&line);
    let mut lines =
        Vec::from_iter(fixture.text("run/records.jsonl").lines().map(|line| format!("{line}\n")));
    lines[0] = "\0".repeat(500) + "\n";
    lines[4].truncate(70);
    fixture.write("run/records.jsonl", lines.concat());
    let said = fixture.succeed("report run").stderr;
    assert!(
        ["line 1:", "line 5:", "only 9 of its 12"].iter().all(|words| said.contains(words)),
        "{said}"
    );
    let printed = fixture.succeed(&format!("{line} --json")).json();
    assert!(printed["results"].as_array().unwrap().iter().all(|row| row["seeds"] == 3));
}
