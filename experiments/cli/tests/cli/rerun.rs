//! A run's folder is all that is needed to run it again.

use serde_json::{Value, json};

use crate::fixture::{Fixture, stored};
use crate::merging::slow_down;

/// Moves a run to another fixture, which has none of the first one's files.
fn moved(from: &Fixture, run: &str) -> Fixture {
    let to = Fixture::new();
    from.files(run).into_iter().for_each(|(name, bytes)| to.write(&name, bytes));
    to
}

fn counts(fixture: &Fixture, run: &str) -> Vec<Value> {
    fixture
        .records(run)
        .iter()
        .map(|own| json!([own["run"]["case"], own["run"]["frames"], own["props"]]))
        .collect()
}

#[test]
fn a_moved_folder_runs_again_by_its_plan_and_by_its_command() {
    let first = Fixture::new();
    first.succeed(&format!("sweep {} --out=run --keep-images", stored("experiment-1.toml")));
    let (fixture, command) = (moved(&first, "run"), first.text("run/command.txt"));
    assert_eq!(command, "eddylab sweep inputs/experiment-1.toml --keep-images\n");
    let printed = fixture.succeed("rerun run --out again").stdout;
    assert!(printed.contains("The iterations replicate in all 20 cases"), "{printed}");
    assert!(fixture.text("again/report.html").contains("The iterations replicate"));
    fixture.succeed("sweep run/inputs/experiment-1.toml --out typed");
    assert!(
        counts(&fixture, "again") == counts(&fixture, "run")
            && counts(&fixture, "typed") == counts(&fixture, "run")
    );

    fixture.fail("rerun run --out run --force", 2, &["--out"]);
    fixture.fail("rerun again", 2, &["rerun.json"]);
    let mut bytes = fixture.read("run/inputs/trace-1/rhs-1.npy");
    *bytes.iter_mut().nth_back(7).unwrap() ^= 1;
    fixture.write("run/inputs/trace-1/rhs-1.npy", bytes);
    fixture.fail("rerun run", 2, &["no trace in inputs/"]);
    fixture.write("run/rerun.json", "{\"version\": 2}");
    fixture.fail("rerun run", 2, &["rerun.json", "newer"]);
}

#[test]
fn a_photo_is_kept_only_on_request_and_must_otherwise_be_given() {
    let first = Fixture::new();
    let photo = |shade: u32| {
        image::RgbImage::from_fn(9, 9, |x, y| image::Rgb([(x * shade + y * y) as u8; 3]))
    };
    photo(20).save(first.path("holiday.png")).unwrap();
    let line =
        "sweep --methods cg --guesses zero --grids 8 --frames 2 --seeds 1 --image holiday.png";
    first.succeed(&format!("{line} --out runs/without"));
    first.succeed(&format!("{line} --out runs/with --keep-images"));
    let fixture = moved(&first, "runs");
    assert_eq!(fixture.read("runs/with/inputs/image.png"), first.read("holiday.png"));
    assert!(
        !fixture.path("runs/without/inputs").exists()
            && !fixture.text("runs/without/rerun.json").contains("base64")
    );
    fixture.succeed("rerun runs/with --out a");
    fixture.fail("rerun runs/without", 2, &["--image", "photo"]);
    photo(21).save(fixture.path("other.png")).unwrap();
    fixture.fail("rerun runs/without --image other.png", 2, &["other.png"]);
    fixture.succeed("rerun runs/without --image runs/with/inputs/image.png --out b");
    assert!(
        counts(&fixture, "a") == counts(&fixture, "runs/with")
            && counts(&fixture, "b") == counts(&fixture, "a")
    );
}

#[test]
fn a_change_in_either_direction_does_not_replicate() {
    let fixture = Fixture::new();
    fixture.succeed(
        "sweep --methods jacobi,cg,sor,pcg --guesses zero --grids 8 --frames 2 --seeds 5 --out run",
    );
    fixture.rewrite("run", "run/records.jsonl", |record| {
        match record["run"]["case"]["backend"].as_str().unwrap() {
            "jacobi" => slow_down(record, 10_000),
            "cg" => slow_down(record, 100_000_000),
            "sor" => record["run"]["frames"][0]["iterations"] = 1000.into(),
            _ => {}
        }
    });
    let printed = fixture.succeed("rerun run --json").json();
    let (found, said) = (&printed["replication"], printed["answer"][0].as_str().unwrap());
    assert_eq!(found["speedups"], json!({ "same": 0, "larger": 1, "smaller": 2, "unsure": 0 }));
    assert!(
        said.starts_with(
            "The iterations do not replicate in 1 of 4 cases, and the speed-ups do not replicate"
        ),
        "{said}"
    );
}

#[test]
fn shards_a_search_and_a_probes_run_can_all_be_run_again() {
    let fixture = Fixture::new();
    for number in [1, 2] {
        fixture.succeed(&format!("sweep --methods cg --guesses zero --grids 4,8 --frames 2 --seeds 1 --shard {number}/2 --out parts/{number}"));
    }
    assert!(fixture.succeed("rerun parts").stdout.contains("replicate in all 2 cases"));
    fixture
        .succeed("tune --budget 200ms --grid 8 --frames 2 --methods cg --guesses zero --out tuned");
    assert!(fixture.succeed("rerun tuned").stdout.contains("The iterations replicate in all"));
    fixture.succeed("phone --via local --unpinned sweep --methods cg,sor --guesses zero --grids 8 --y residual --seeds 1 --out probed");
    assert!(
        fixture
            .succeed("phone --via local --unpinned rerun probed")
            .stdout
            .contains("replicate in all 2 cases")
    );
}
