//! The README and the manual, against the program.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::fixture::{Fixture, rough};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let manual = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    manual.chain([root().join("README.md")]).map(read).collect()
}

/// The arguments of each `eddylab` command, in a block or within a sentence.
fn commands(page: &str) -> Vec<String> {
    let page = page.replace("\\\n", " ");
    let code = page.split('`').skip(1).step_by(2);
    let pieces = code.flat_map(str::lines).flat_map(|line| line.split(" && "));
    let arguments = |piece: &str| {
        let starts =
            ["eddylab ", "cargo run --release -- ", "cargo run --release -p my-method -- "];
        let rest = starts.iter().find_map(|start| piece.strip_prefix(start))?;
        Some(rest.split(['#', '>']).next()?.to_owned())
    };
    pieces.filter_map(arguments).collect()
}

#[test]
fn every_command_has_flags_and_values_that_the_program_takes() {
    let (fixture, mut count) = (Fixture::new(), 0);
    for (_, page) in pages() {
        for command in commands(&page) {
            fixture.succeed(&format!("{command} --help"));
            count += 1;
        }
    }
    assert!(count > 50, "only {count} commands were found");
    // `--help` excuses nothing that stands before it.
    fixture.fail("sweep --cups 4 --help", 2, &["--cups"]);
    fixture.fail("sweep --caps 0 --help", 2, &["--caps"]);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let text = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        text.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, page) in pages() {
        for link in page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                path.display()
            );
        }
    }
}

fn add_keys(value: &Value, keys: &mut BTreeSet<String>) {
    value.as_array().into_iter().flatten().for_each(|item| add_keys(item, keys));
    for (key, value) in value.as_object().into_iter().flatten() {
        keys.insert(key.clone());
        // These two repeat the user's own files.
        if key != "props" && key != "outline" {
            add_keys(value, keys);
        }
    }
}

#[test]
fn every_field_of_a_record_is_described() {
    let (fixture, mut keys) = (Fixture::new(), BTreeSet::new());
    fixture.succeed("phone --via local --cool-down 0s --trial --out run");
    fixture.records("run").iter().for_each(|record| add_keys(record, &mut keys));
    assert!(["run", "curve", "pass", "motion", "live"].iter().all(|&kind| keys.contains(kind)));
    let page = fs::read_to_string(root().join("docs/records.md")).unwrap();
    keys.retain(|key| !page.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "docs/records.md lacks {keys:?}");
}

/// The text of each block of one language in a page of the manual.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(root().join("docs").join(page)).unwrap().replace('\r', "");
    let opening = format!("```{language}\n");
    text.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

#[test]
fn the_example_of_each_file_format_runs() {
    let fixture = Fixture::new();
    let [experiment, scene] = blocks("experiment-files.md", "toml").try_into().unwrap();
    let trace = &blocks("own-problem.md", "toml")[0];
    fixture.write("experiment.toml", experiment);
    fixture.succeed("sweep experiment.toml --trial");

    fixture.write("scene.toml", scene);
    fixture.write("touches.csv", &blocks("formats.md", "csv")[0]);
    let picture =
        image::RgbImage::from_fn(8, 6, |x, _| image::Rgb([if x == 0 { 0 } else { 255 }; 3]));
    for name in ["photo.jpg", "walls.png"] {
        picture.save(fixture.path(name)).unwrap();
    }
    assert_eq!(
        fixture.succeed("simulate scene.toml --frames 2 --json").json()["grid"],
        json!([128, 96])
    );

    fixture.write("recorded.toml", trace);
    fixture.write_array("mask.npy", &[4, 5], &[0.0; 20]);
    for frame in 0..2 {
        for (name, shape) in [("div", [4, 5]), ("u", [4, 6]), ("v", [5, 5])] {
            fixture.write_array(
                &format!("{name}-{frame:04}.npy"),
                &shape,
                &rough(shape[0] * shape[1]),
            );
        }
    }
    assert!(
        fixture.succeed("sweep --scene recorded.toml --seeds 1").stdout.contains("replay only")
    );
}
