//! Shards, several machines, `compare` and `tune`.

use serde_json::Value;

use crate::desk::Desk;

const SWEEP: &str = "sweep --methods jacobi,cg --guesses zero --caps 2 --frames 3 --seeds 3";

/// Writes the records of a run again, with each changed.
fn rewrite(desk: &Desk, from: &str, to: &str, change: impl Fn(&mut Value)) {
    let lines = desk.records(from).into_iter().map(|mut record| {
        change(&mut record);
        format!("{record}\n")
    });
    desk.write(to, lines.collect::<String>());
}

/// Multiplies the time of every stage.
fn slow_down(record: &mut Value, factor: u64) {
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
    let (desk, line) = (Desk::new(), format!("{SWEEP} --grids 8,12,16 --untimed"));
    let whole = desk.succeed(&format!("{line} --jobs 1 --json")).json();
    for number in 1..=4 {
        let ran = desk.succeed(&format!("{line} --jobs 3 --shard {number}/4 --out parts/{number}"));
        assert_eq!(ran.stderr.contains("fills only the first 3"), number == 4);
        let records = desk.records(&format!("parts/{number}"));
        assert_eq!(records.len(), if number < 4 { 6 } else { 0 });
        assert!(
            records
                .iter()
                .all(|record| record["run"]["case"]["grid"] == records[0]["run"]["case"]["grid"])
        );
    }
    assert_eq!(desk.succeed("report parts --json").json()["results"], whole["results"]);
    desk.fail("sweep --shard 0/4", 2, &["from 1 to N"]);
}

#[test]
fn timings_from_two_machines_or_two_runs_are_never_pooled() {
    let desk = Desk::new();
    let alone = desk.succeed(&format!("{SWEEP} --grids 8 --out a --json")).json();
    rewrite(&desk, "a", "again.jsonl", |record| slow_down(record, 2));
    rewrite(&desk, "a", "other.jsonl", |record| {
        slow_down(record, 10);
        record["provenance"]["machine"] = "0badcafe".into();
    });
    let merged = desk.succeed("report a again.jsonl other.jsonl a --json").json();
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
    // Conjugate gradients hold three vectors.
    assert!(rows[1]["peak_bytes"].as_f64().unwrap() > 3.0 * 64.0 * 8.0);
}

#[test]
fn compare_fails_only_on_what_is_surely_worse() {
    let desk = Desk::new();
    desk.succeed(&format!("{SWEEP} --grids 8 --out a"));
    let seed = |record: &Value| record["run"]["case"]["seed"].as_u64().unwrap();
    rewrite(&desk, "a", "slow.jsonl", |record| {
        slow_down(record, if record["run"]["case"]["backend"] == "cg" { 2 } else { 1 })
    });
    rewrite(&desk, "a", "noisy.jsonl", |record| {
        slow_down(record, [1, 5, 1][seed(record) as usize])
    });
    rewrite(&desk, "a", "broken.jsonl", |record| {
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

    let printed = desk.fail("compare a slow.jsonl --json", 1, &["1 of 2", "10%"]).json();
    assert!((printed["results"][1]["time_ratio_interval"][0].as_f64().unwrap() - 2.0).abs() < 1e-6);
    assert_eq!(verdicts(printed), ["same", "regression"]);
    assert_eq!(verdicts(desk.succeed("compare slow.jsonl a --json").json()), ["same", "better"]);
    assert_eq!(verdicts(desk.succeed("compare a noisy.jsonl --json").json()), ["unsure", "unsure"]);
    desk.succeed("compare a slow.jsonl --threshold 150%");
    desk.succeed("compare a slow.jsonl --measures iterations,divergence");
    desk.fail("compare a broken.jsonl", 1, &["2 of 2"]);
    desk.succeed(&format!("{SWEEP} --grids 9 --out b"));
    desk.fail("compare a b", 2, &["no case in common"]);
}

#[test]
fn a_speed_up_that_noise_could_explain_is_marked() {
    let desk = Desk::new();
    desk.succeed(&format!("{SWEEP} --grids 8 --out a"));
    let first = desk.records("a")[0]["run"].clone();
    for (factors, is_drowned) in [([1, 4, 2], true), ([6, 6, 7], false)] {
        rewrite(&desk, "a", "made.jsonl", |record| {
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
        assert_eq!(desk.succeed("report made.jsonl").stdout.contains("Noise drowns"), is_drowned);
    }
}

#[test]
fn tune_confirms_its_winner_on_seeds_that_the_search_did_not_see() {
    let desk = Desk::new();
    // Any machine converges on this grid within this budget.
    let line = "tune --budget 1s --grid 12 --frames 4 --methods mgpcg,spectral --guesses zero,previous --out run --json";
    let found = desk.succeed(line).json()["tuning"].clone();
    assert!(
        found["winner"]["divergence"].as_f64().unwrap() < 1e-9
            && found["winner"]["p99_seconds"].as_f64().unwrap() <= 1.0,
        "{found}"
    );
    for record in desk.records("run") {
        assert_eq!(record["live"]["case"]["seed"] == 0, record["experiment"] == "tune-search");
    }
    assert_eq!(desk.succeed("report run --json").json()["tuning"], found);
    assert!(desk.text("run/figures/frontier.svg").contains("budget"));
    let printed = desk.succeed("tune --budget 0.001us --grid 12 --frames 2 --methods sor");
    assert!(printed.stdout.contains("No configuration"));
}
