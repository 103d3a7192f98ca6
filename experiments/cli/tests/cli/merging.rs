//! Shards, copies and several machines: only like is pooled with like.

use serde_json::{Value, json};

use crate::fixture::Fixture;

pub const SWEEP: &str = "sweep --methods jacobi,cg --guesses zero --caps 2 --frames 3 --seeds 3";

/// Multiplies the time of every stage.
pub fn slow_down(record: &mut Value, factor: u64) {
    for sample in record["run"]["samples"].as_array_mut().unwrap() {
        for time in sample["nanoseconds"]
            .as_object_mut()
            .unwrap()
            .values_mut()
            .flat_map(|own| own.as_array_mut().unwrap())
        {
            *time = (factor * time.as_u64().unwrap()).into();
        }
    }
}

#[test]
fn shards_keep_rivals_together_and_merge_to_the_whole_for_any_number_of_jobs() {
    let (fixture, line) = (Fixture::new(), format!("{SWEEP} --grids 8,12,16 --untimed"));
    let whole = fixture.succeed(&format!("{line} --jobs 1 --json")).json();
    for number in 1..=4 {
        let ran =
            fixture.succeed(&format!("{line} --jobs 3 --shard {number}/4 --out parts/{number}"));
        assert_eq!(ran.stderr.contains("fills only the first 3"), number == 4);
        let records = fixture.records(&format!("parts/{number}"));
        assert_eq!(records.len(), if number < 4 { 6 } else { 0 });
        assert!(
            records
                .iter()
                .all(|record| record["run"]["case"]["grid"] == records[0]["run"]["case"]["grid"])
        );
    }
    assert_eq!(fixture.succeed("report parts --json").json()["results"], whole["results"]);
    fixture.fail("sweep --shard 0/4", 2, &["from 1 to N"]);
}

#[test]
fn timings_from_two_machines_or_two_runs_are_never_pooled() {
    let fixture = Fixture::new();
    let alone = fixture.succeed(&format!("{SWEEP} --grids 8 --out a --json")).json();
    fixture.rewrite("a", "again.jsonl", |record| slow_down(record, 2));
    fixture.rewrite("a", "other.jsonl", |record| {
        slow_down(record, 10);
        record["provenance"]["machine"] = "0badcafe".into();
    });
    let merged = fixture.succeed("report a again.jsonl other.jsonl a --json").json();
    let (rows, seconds) = (merged["results"].as_array().unwrap(), |row: &Value| {
        row["solve_seconds"].as_f64().unwrap()
    });
    let factors: Vec<f64> = rows
        .iter()
        .step_by(2)
        .map(|row| (1e6 * seconds(row) / seconds(&alone["results"][0])).round() / 1e6)
        .collect();
    assert_eq!(factors, [1.0, 2.0, 10.0]);
    assert!(rows.iter().all(|row| row["seeds"] == 3) && rows[4]["machine"] == "host 0badcafe");
    let named =
        fixture.succeed("report a other.jsonl --names laptop,server --out named --json").json();
    assert!(
        named["results"][2]["machine"] == "server"
            && named["answer"][1].as_str().unwrap().starts_with("server: ")
    );
    assert!(fixture.text("named/figures/work-precision-laptop.txt").contains("on laptop ["));
    fixture.fail("report a other.jsonl --names laptop", 2, &["--names", "2 runs"]);
    // Conjugate gradients hold three vectors.
    assert!(rows[1]["peak_bytes"].as_f64().unwrap() > 3.0 * 64.0 * 8.0);
}

#[test]
fn a_speed_up_that_noise_could_explain_is_marked() {
    let fixture = Fixture::new();
    fixture.succeed(&format!("{SWEEP} --grids 8 --out a"));
    let first = fixture.records("a")[0]["run"].clone();
    for (factors, is_within_noise) in [([1, 4, 2], true), ([6, 6, 7], false)] {
        fixture.rewrite("a", "made.jsonl", |record| {
            let (case, run) = (record["run"]["case"].clone(), &mut record["run"]);
            (run["samples"], run["frames"]) = (first["samples"].clone(), first["frames"].clone());
            slow_down(
                record,
                if case["backend"] == "cg" {
                    factors[case["seed"].as_u64().unwrap() as usize]
                } else {
                    2
                },
            );
        });
        assert_eq!(
            fixture.succeed("report made.jsonl").stdout.contains("Noise hides"),
            is_within_noise
        );
    }
}

#[test]
fn copies_count_once_and_other_runs_stay_apart_however_the_files_are_joined() {
    let fixture = Fixture::new();
    let alone = fixture.succeed(&format!("{SWEEP} --grids 8 --out a --json")).json();
    let records = fixture.text("a/records.jsonl");
    fixture.write("twice.jsonl", records.repeat(2));
    let twice = fixture.succeed("report twice.jsonl a --json");
    assert!(
        twice.json()["results"] == alone["results"]
            && twice.stderr.contains("6 records are duplicates")
    );

    fixture.succeed(&format!("{} --grids 8 --out b", SWEEP.replace("--seeds 3", "--seeds 4")));
    fixture.rewrite("a", "again.jsonl", |record| slow_down(record, 2));
    fixture.write(
        "joined.jsonl",
        records + &fixture.text("again.jsonl") + &fixture.text("b/records.jsonl"),
    );
    for runs in ["joined.jsonl", "a again.jsonl b"] {
        let printed = fixture.succeed(&format!("report {runs} --json")).json();
        let seeds =
            printed["results"].as_array().unwrap().iter().map(|row| row["seeds"].as_u64().unwrap());
        assert_eq!(Vec::from_iter(seeds), [3, 3, 3, 3, 4, 4]);
    }
}

#[test]
fn a_missing_shard_a_trial_and_a_disturbance_are_named_wherever_their_records_go() {
    let fixture = Fixture::new();
    fixture.succeed(&format!("{SWEEP} --grids 8,12 --shard 1/2 --out parts/1"));
    fixture.succeed(&format!("{SWEEP} --trial --out trial"));
    fixture.rewrite("trial", "quiet.jsonl", |record| record["load"]["disturbed"] = false.into());
    fixture.rewrite("parts/1", "busy.jsonl", |record| record["load"]["disturbed"] = true.into());
    let printed = fixture.succeed("report busy.jsonl quiet.jsonl --out all").stdout;
    for words in ["shard 2 of 2 is missing", "(trial): A trial", "disturbed 6 of the 6"] {
        assert!(
            printed.contains(words) && fixture.text("all/report.html").contains(words),
            "{words}: {printed}"
        );
    }
    fixture.rewrite("parts/1", "also.jsonl", |record| {
        (record["load"]["disturbed"], record["provenance"]["machine"]) =
            (true.into(), "other".into());
    });
    assert!(
        fixture
            .succeed("report busy.jsonl also.jsonl --names a,b")
            .stdout
            .contains("a and b: Other programs")
    );
    let summary = fixture.text("all/summary.csv");
    assert!(
        summary.lines().skip(1).all(|row| row.contains("disturbed") != row.contains("(trial)")),
        "{summary}"
    );
}

#[test]
fn a_speed_up_over_a_baseline_that_hit_its_cap_is_a_bound() {
    let (fixture, flags) =
        (Fixture::new(), "--guesses zero --grids 16 --frames 2 --seeds 2 --tol 1e-6 --caps 20");
    let rows = fixture
        .succeed(&format!("sweep --methods jacobi,mgpcg,red-black {flags} --out a --json"))
        .json()["results"]
        .clone();
    assert!(rows[1]["speedup_bound"] == "lower" && rows[2]["speedup"].is_null());
    assert!(fixture.text("a/tables/results.md").contains("| ≥ "));
    assert!(
        fixture.succeed(&format!("sweep --methods mgpcg,jacobi {flags}")).stdout.contains("  ≤ ")
    );
}

#[test]
fn a_loop_that_runs_out_of_time_reports_the_frames_that_it_measured() {
    let fixture = Fixture::new();
    let experiment = "version = 1\n[axes]\nmethod = 'cg'\ngrid = 8\nseeds = 1\n[protocol]\nmeasure = 'live'\nframes = 500001\n";
    fixture.write("live.toml", format!("{experiment}seconds = 0.01\n"));
    let printed = fixture.succeed("sweep live.toml --out run").stdout;
    let count = fixture.records("run")[0]["live"]["iterations"].as_array().unwrap().len();
    assert!(
        printed.contains(&format!("frames {count}.")) && !printed.contains("500001"),
        "{printed}"
    );
    fixture.write("live.toml", format!("{experiment}rate = 60\n"));
    fixture.fail("sweep live.toml", 2, &["500000 frames"]);
}

#[test]
fn a_budget_counts_no_grid_that_was_not_drawn_or_lies_above_one_that_does_not_fit() {
    let fixture = Fixture::new();
    fixture.succeed(
        "phone --via local --unpinned --only budget --grids 4,8,12 --solver cg --trial --out run",
    );
    let largest = |slow_side: u64, undrawn_from: u64| {
        fixture.rewrite("run", "made.jsonl", |record| {
            match record["live"]["case"]["grid"][0].as_u64() {
                Some(side) => {
                    let time = if side == slow_side { 100_000_000 } else { 1000 };
                    record["live"]["nanoseconds"] = json!({ "advection": vec![time; 4] });
                }
                None => {
                    let (draw, graphics) = (
                        &mut record["draw"],
                        json!({ "renderer": "a GPU", "software": false, "timer_queries": false }),
                    );
                    let is_drawn = draw["case"]["grid"][0].as_u64().unwrap() < undrawn_from;
                    let (status, times) = if is_drawn {
                        (json!("completed"), json!([1000]))
                    } else {
                        (json!({ "failed": "lost" }), json!([]))
                    };
                    (draw["graphics"], draw["status"], draw["upload"], draw["draw"]) =
                        (graphics, status, times.clone(), times);
                }
            }
        });
        fixture.succeed("report made.jsonl --json").json()["largest_grids"][0]["at_60_hz"][0]
            .as_u64()
    };
    assert_eq!(
        [largest(0, 99), largest(8, 99), largest(0, 12), largest(0, 0)],
        [Some(12), Some(4), Some(8), None]
    );
}

#[test]
fn a_figure_is_marked_if_any_of_its_lines_is_emulated() {
    let fixture = Fixture::new();
    fixture.succeed(
        "sweep --methods cg --guesses zero --grids 8 --caps 1,2 --frames 2 --seeds 1 --out run",
    );
    for (name, is_emulated) in [("a", false), ("b", true)] {
        fixture.rewrite("run", &format!("{name}.jsonl"), |record| {
            record["provenance"]["optimisation"] = "3".into();
            (record["provenance"]["machine"], record["provenance"]["emulated"]) =
                (name.into(), is_emulated.into());
            record["load"] = serde_json::Value::Null;
            let figure =
                serde_json::json!({ "name": "own", "x": "cap", "y": "time", "series": "machine" });
            record["outline"]["figures"] = serde_json::json!([figure]);
        });
    }
    fixture.succeed("report a.jsonl b.jsonl --out both");
    assert!(fixture.text("both/figures/own.svg").contains("Emulated: not a real"));
}
