//! A command removes only what eddylab wrote, and never an input.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::fixture::{Fixture, rough};

const SWEEP: &str =
    "sweep --methods jacobi --guesses zero --grids 8 --frames 2 --seeds 1 --caps 2 --untimed";
const SIMULATE: &str = "simulate --grid 8 --scale 1";

#[test]
fn force_removes_what_an_earlier_run_wrote_and_nothing_else() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[4, 4], &rough(16));
    let names = [
        "mask.npy",
        "u-0077.npy",
        "frame-0500.png",
        "job.id",
        "plan.json",
        "figures/mine.png",
        "shards/1/records.jsonl",
    ];
    names.iter().for_each(|name| fixture.write(&format!("d/{name}"), "mine"));
    let own = fixture.files("d");
    for line in [
        &format!("{SIMULATE} --frames 4 --trace --formats vtk --out"),
        &format!("{SWEEP} --out"),
        "solve --rhs b.npy --export",
        &format!("{SIMULATE} --frames 2 --out"),
        "report d --out",
    ] {
        fixture.succeed(&format!("{line} d --force"));
        let now = fixture.files("d");
        assert!(own.iter().all(|(name, bytes)| now.get(name) == Some(bytes)), "{line}");
        // A file that the user has replaced is theirs.
        fixture.write("d/frame-0003.png", "edited");
    }
    let exists = |name: &str| fixture.path(&format!("d/{name}")).exists();
    assert!(["frame-0003.png", "records.jsonl", "matrix.mtx"].into_iter().all(exists));
    assert!(
        !["frame-0002.png", "trace.toml", "u-0001.npy", "fields-0000.vtk"].into_iter().any(exists)
    );
}

#[test]
fn without_force_nothing_in_the_way_is_touched() {
    let fixture = Fixture::new();
    let cases = [
        ("run.json", SWEEP),
        ("shards/1/records.jsonl", SWEEP),
        ("tables/results.csv", SWEEP),
        ("frame-0001.png", SIMULATE),
    ];
    for (n, (name, line)) in cases.into_iter().enumerate() {
        fixture.write(&format!("{n}/{name}"), "{\"my\": 1}");
        let before = fixture.files(&n.to_string());
        fixture.fail(
            &format!("{line} --out {n}"),
            2,
            &[name.rsplit('/').next().unwrap(), "--force"],
        );
        assert_eq!(fixture.files(&n.to_string()), before);
    }
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let fixture = Fixture::new();
    fixture.write_array("e/rhs.npy", &[4, 4], &rough(16));
    fixture.succeed(&format!("{SIMULATE} --frames 3 --out e"));
    let before = fixture.files("e");
    for line in [
        "solve --rhs e/rhs.npy --export e",
        "solve --rhs e/rhs.npy --out ./e/../e/rhs.npy",
        &format!("{SIMULATE} --frames 3 --image e/frame-0002.png --out e"),
    ] {
        fixture.fail(&format!("{line} --force"), 2, &["is an input"]);
        assert_eq!(fixture.files("e"), before);
    }
    fixture.succeed(&format!("{SIMULATE} --frames 1 --image e/frame-0002.png --out e --force"));
    assert!(
        fixture.path("e/frame-0002.png").exists() && !fixture.path("e/frame-0001.png").exists()
    );
}

#[test]
fn a_figure_that_is_an_input_is_not_drawn_over() {
    let (fixture, figure) = (Fixture::new(), "run/figures/divergence-by-cap.png");
    let line = format!("{SWEEP} --caps 3 --out run --force");
    fixture.succeed(&line);
    let before = fixture.read(figure);
    fixture.fail(&format!("{line} --image {figure}"), 2, &["is an input"]);
    assert!(fixture.read(figure) == before);
}

#[test]
fn old_results_stay_until_the_new_run_can_start() {
    let fixture = Fixture::new();
    fixture.succeed(&format!("{SWEEP} --out d"));
    fixture.succeed(&format!("{SIMULATE} --frames 2 --out d"));
    let (before, fixture) = (fixture.files("d"), fixture.with("PATH", "nowhere"));
    for line in [
        format!("{SWEEP} --slurm"),
        SWEEP.replace("jacobi", "mine --outside mine=./absent"),
        format!("{SIMULATE} --solver mine --outside mine=./absent"),
    ] {
        assert_ne!(fixture.run(&format!("{line} --out d --force")).status, 0);
        assert_eq!(fixture.files("d"), before, "{line}");
    }
}

#[test]
fn a_list_that_points_out_of_its_folder_removes_nothing_there() {
    let fixture = Fixture::new();
    fixture.write("precious", "mine");
    let entry = |name: &str| serde_json::json!({ "file": { "part": "simulation", "name": name } });
    fixture.write(
        "d/.eddylab-files",
        format!("{}\n{}", entry("../precious"), entry(fixture.path("precious").to_str().unwrap())),
    );
    fixture.succeed(&format!("{SIMULATE} --frames 1 --out d --force"));
    assert_eq!(fixture.text("precious"), "mine");
}

#[test]
fn commands_that_start_together_get_a_folder_each() {
    let fixture = Fixture::new();
    let start = |_| {
        fixture
            .command(&format!("{SIMULATE} --frames 1 --json"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let ended = [0; 6].map(start).map(|child| child.wait_with_output().unwrap());
    assert!(ended.iter().all(|own| own.status.success()));
    assert_eq!(BTreeSet::from(ended.map(|own| own.stdout)).len(), 6);
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_to_standard_output_is_a_failure() {
    let fixture = Fixture::new();
    for line in
        ["list", "experiment example", "completions bash", "sweep --dry-run --json", "--help"]
    {
        let ran = fixture.run_within("\"$@\" > /dev/full", line);
        assert!(ran.status == 1 && ran.stderr.contains("standard output"), "{line}");
    }
}

#[test]
fn text_cannot_steer_a_terminal_and_letters_without_a_font_get_a_warning() {
    let fixture = Fixture::new();
    fixture.write("scene.toml", "version = 1\nname = \"a\\u001b[2Jb\"\nbase = 'smoke'\n");
    let printed = fixture.succeed(&format!("{SWEEP} --caps 3 --scene scene.toml --out run")).stdout;
    assert!(printed.contains("[2Jb") && !printed.contains('\u{1b}'));
    assert!(
        fixture.succeed("report run --label jacobi 한글").stderr.contains("no letters for “한글”")
    );
}
