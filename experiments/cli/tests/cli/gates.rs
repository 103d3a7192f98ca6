//! `compare`, `sweep` and `tune` as gates: what was not checked does not pass.

use serde_json::{Value, json};

use crate::fixture::Fixture;
use crate::merging::{SWEEP, slow_down};

#[test]
fn compare_fails_only_on_what_is_surely_worse() {
    let fixture = Fixture::new();
    fixture.succeed(&format!("{SWEEP} --grids 8 --out a"));
    let seed = |record: &Value| record["run"]["case"]["seed"].as_u64().unwrap();
    fixture.rewrite("a", "slow.jsonl", |record| {
        slow_down(record, if record["run"]["case"]["backend"] == "cg" { 2 } else { 1 })
    });
    fixture
        .rewrite("a", "noisy.jsonl", |record| slow_down(record, [1, 5, 1][seed(record) as usize]));
    fixture.rewrite("a", "broken.jsonl", |record| {
        record["run"]["status"] = serde_json::json!({ "unstable": 2 })
    });
    let verdicts = |printed: Value| {
        Vec::from_iter(
            printed["results"]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["verdict"].as_str().unwrap().to_owned()),
        )
    };

    let printed = fixture.fail("compare a slow.jsonl --json", 1, &["1 of 2", "10%"]).json();
    assert!((printed["results"][1]["time_ratio_interval"][0].as_f64().unwrap() - 2.0).abs() < 1e-6);
    assert_eq!(verdicts(printed), ["same", "regression"]);
    assert_eq!(verdicts(fixture.succeed("compare slow.jsonl a --json").json()), ["same", "better"]);
    assert_eq!(
        verdicts(fixture.succeed("compare a noisy.jsonl --json").json()),
        ["unsure", "unsure"]
    );
    fixture.succeed("compare a slow.jsonl --threshold 150%");
    fixture.succeed("compare a slow.jsonl --measures iterations,divergence");
    fixture.fail("compare a broken.jsonl", 1, &["2 of 2"]);
    fixture.succeed(&format!("{SWEEP} --grids 9 --out b"));
    fixture.fail("compare a b", 2, &["no case in common: they differ in grid (", " against 9x9)"]);
}

#[test]
fn compare_fails_on_what_it_cannot_compare_unless_a_subset_is_meant() {
    let fixture = Fixture::new();
    fixture.succeed(&format!("{SWEEP} --grids 8 --out a"));
    type Change = fn(&mut Value);
    let changes: [(&str, Change); 4] = [
        ("missing from", |record| *record = Value::Null),
        ("seeds that are missing", |record| {
            if record["run"]["case"]["seed"] == 2 {
                *record = Value::Null;
            }
        }),
        ("not timed", |record| record["run"]["samples"] = json!([])),
        ("failed in both", |record| record["run"]["status"] = json!({ "failed": "crashed" })),
    ];
    for (cause, change) in changes {
        fixture.rewrite("a", "b.jsonl", |record| {
            if record["run"]["case"]["backend"] == "cg" {
                change(record);
            }
        });
        for runs in if cause == "failed in both" {
            ["b.jsonl b.jsonl"; 2]
        } else {
            ["a b.jsonl", "b.jsonl a"]
        } {
            fixture.fail(&format!("compare {runs}"), 1, &[cause, "--subset"]);
            assert!(fixture.succeed(&format!("compare {runs} --subset")).stderr.contains(cause));
        }
    }
    fixture.rewrite("a", "untimed.jsonl", changes[2].1);
    fixture.fail("compare a untimed.jsonl --measures time --subset", 1, &["nothing was compared"]);
    fixture.succeed("compare a untimed.jsonl --measures iterations");
}

#[test]
fn a_solver_that_stops_converging_is_broken_however_quick_it_is() {
    let fixture = Fixture::new();
    fixture.succeed(
        "sweep --methods cg --guesses zero --grids 8 --frames 2 --seeds 2 --untimed --out a",
    );
    fixture.rewrite("a", "b.jsonl", |record| {
        for frame in record["run"]["frames"].as_array_mut().unwrap() {
            (frame["iterations"], frame["stop"]) = (json!(1), json!("stagnated"));
        }
    });
    let verdict = |printed: Value| printed["results"][0]["verdict"].clone();
    assert_eq!(
        verdict(
            fixture.fail("compare a b.jsonl --measures iterations --json", 1, &["converge"]).json()
        ),
        "broken"
    );
    assert_eq!(
        verdict(fixture.succeed("compare b.jsonl a --measures iterations --json").json()),
        "mended"
    );
}

#[test]
fn a_sweep_fails_if_every_case_does() {
    let (fixture, line) = (
        Fixture::new(),
        "sweep --guesses zero --scene obstacles --grids 16 --frames 2 --seeds 1 --untimed",
    );
    for shard in ["", "--shard 1/1"] {
        fixture.fail(
            &format!("{line} --methods spectral {shard}"),
            1,
            &["every case failed", "does not apply"],
        );
    }
    fixture.succeed(&format!("{line} --methods spectral,cg"));
}

#[test]
fn tune_confirms_its_winner_on_seeds_that_the_search_did_not_see() {
    let fixture = Fixture::new();
    // Any machine converges on this grid within this budget.
    let line = "tune --budget 1s --grid 12 --frames 4 --methods mgpcg,spectral --guesses zero,previous --out run --json";
    let found = fixture.succeed(line).json()["tuning"].clone();
    assert!(
        found["winner"]["divergence"].as_f64().unwrap() < 1e-9
            && found["winner"]["p99_seconds"].as_f64().unwrap() <= 1.0,
        "{found}"
    );
    let recipe = &found["recipe"];
    assert!(recipe["backend"] == "jacobi+previous:scale=0.8" && recipe["cap"] == 20, "{found}");
    assert!(recipe["frames"] == 36 && recipe["divergence"].as_f64().unwrap() > 1e-6, "{found}");
    for record in fixture.records("run") {
        assert_eq!(record["live"]["case"]["seed"] == 0, record["experiment"] == "tune-search");
    }
    assert_eq!(fixture.succeed("report run --json").json()["tuning"], found);
    assert!(fixture.text("run/figures/frontier.svg").contains("budget"));
    let printed = fixture.fail(
        "tune --budget 0.001us --grid 12 --frames 2 --methods sor",
        1,
        &["nothing fits"],
    );
    assert!(printed.stdout.contains("No configuration"));
}
