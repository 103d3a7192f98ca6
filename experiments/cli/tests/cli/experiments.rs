//! Experiment files, scene files and traces.

use serde_json::Value;

use crate::fixture::{Fixture, stored};

const SMALL: &str = "version = 1\n[axes]\nmethod = [\"jacobi\", \"cg\"]\ngrid = 8\ncap = [1, 4]\nseeds = 2\n[protocol]\nframes = 3\nseconds = 0\n";

#[test]
fn every_built_in_experiment_prints_as_a_file_that_gives_the_cases_of_reproduce() {
    let (fixture, mut cases) = (Fixture::new(), Vec::new());
    for own in fixture.succeed("experiment --json").json()["experiments"].as_array().unwrap() {
        let name = own["name"].as_str().unwrap();
        fixture
            .write(&format!("{name}.toml"), fixture.succeed(&format!("experiment {name}")).stdout);
        let listed = fixture.succeed(&format!("sweep {name}.toml --dry-run --json")).json();
        if own["section"] == "paper" || own["section"] == "mpm" {
            cases.extend(listed["cases"].as_array().unwrap().clone());
        }
    }
    assert!(
        cases.len() > 400
            && fixture.succeed("reproduce --dry-run --json").json()["cases"] == Value::from(cases)
    );
    assert!(!fixture.path("runs").exists());
    for name in ["stopped-early", "conservation", "pictures", "budget"] {
        fixture.succeed(&format!("sweep {name}.toml --trial --grids 32 --out {name}"));
        assert!(fixture.text(&format!("{name}/report.html")).contains("<figure"), "{name}");
    }
}

#[test]
fn a_mistake_names_its_line_and_the_fix() {
    let fixture = Fixture::new();
    for (wrong, right, words) in [
        ("methods =", "method =", ["line 3", "did you mean `method`"]),
        ("\"jacobbi\"", "\"jacobi\"", ["line 3", "did you mean `jacobi`"]),
        ("frames = 8", "grid = 8", ["line 4", "belongs under [protocol]"]),
        ("grid = 8x4", "grid = 8", ["line 4", "quotes"]),
        ("[1, 0]", "[1, 4]", ["line 5", "`cap` is 0"]),
        ("scene = \"smok\"", "seeds = 2", ["line 6", "did you mean `smoke`"]),
        ("scene = \"gone.toml\"", "seeds = 2", ["line 6", "gone.toml: cannot read"]),
        ("[protocl]", "[protocol]", ["line 7", "did you mean `protocol`"]),
        ("version = 2", "version = 1", ["line 1", "newer"]),
        ("", "version = 1", ["line 1", "`version = 1`"]),
        (
            "[[figure]]\nx = \"cap\"\ny = \"tiem\"",
            "seconds = 0",
            ["line 11", "did you mean `time`"],
        ),
        (
            "seeds = 1000\nthreads = [1, 2, 3, 4, 5, 6]\ntolerance = [0.1, 0.2, 0.3, 0.4, 0.5]",
            "seeds = 2",
            ["120000 cases", "100000"],
        ),
    ] {
        fixture.write("mine.toml", SMALL.replace(right, wrong));
        fixture.fail("sweep mine.toml", 2, &["mine.toml", words[0], words[1]]);
    }
    assert!(!fixture.path("runs").exists());
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_cases() {
    let fixture = Fixture::new();
    fixture.write("mine.toml", SMALL);
    let clean = fixture.succeed("sweep mine.toml --dry-run").stdout;
    let saved = format!("\u{feff}{}", SMALL.replace('\n', "\r\n").replace(" = ", "\u{a0}= "));
    for bytes in
        [saved.clone().into_bytes(), saved.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        fixture.write("mine.toml", bytes);
        assert_eq!(fixture.succeed("sweep mine.toml --dry-run").stdout, clean);
    }
}

#[test]
fn labels_stay_text_and_figures_take_the_size_that_is_asked_for() {
    let fixture = Fixture::new();
    fixture.write("a.toml", "version = 1\nname = '<b>&\"'\nbase = 'touch'\n");
    fixture.write("b.toml", "version = 1\nname = '=1+1'\nbase = 'touch'\n");
    let figure = "[[figure]]\nname = 'mine'\ntitle = '<b>&\"'\nx = 'cap'\ny = 'time'\nx_label = '<b>&\"'\nlabels = { cg = '=1+1' }\nwidth_mm = 85\n";
    fixture.write(
        "mine.toml",
        format!(
            "title = '<b>&\"'\n{}{figure}",
            SMALL.replace("seeds", "scene = ['a.toml', 'b.toml']\nseeds")
        ),
    );
    fixture.succeed("sweep mine.toml --out run");
    for name in ["report.html", "figures/mine-b.svg", "tables/results.md"] {
        let text = fixture.text(&format!("run/{name}"));
        assert!(text.contains("&lt;b&gt;&amp;") && !text.contains("<b>&\""), "{name}");
    }
    assert!(fixture.text("run/tables/results.tex").contains("\\textless{}b\\textgreater{}\\&"));
    for name in ["summary.csv", "tables/results.csv", "figures/mine-b.csv"] {
        let text = fixture.text(&format!("run/{name}"));
        assert!(
            text.contains("=1+1") && text.matches("=1+1").count() == text.matches("'=1+1").count(),
            "{name}"
        );
    }

    let points = |name: &str| {
        let pdf = String::from_utf8_lossy(&fixture.read(name)).into_owned();
        assert!(pdf.contains("/FontFile") && !pdf.contains("/Subtype /Image"));
        pdf.split("/MediaBox [0 0 ")
            .nth(1)
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    assert!((points("run/figures/mine-b.pdf") - 85.0 * 72.0 / 25.4).abs() < 0.1);
    fixture.succeed("report run --out wide --width-mm 180 --font-size 10 --only jacobi --label jacobi J --y-limits 0,1");
    assert!((points("wide/figures/mine-b.pdf") - 180.0 * 72.0 / 25.4).abs() < 0.1);
    assert!(
        fixture.text("wide/figures/mine-b.csv").lines().skip(1).all(|line| line.starts_with("J,"))
    );
    fixture.succeed("report run --out named --label jacobi Carl");
    for name in ["tables/results.md", "tables/results.tex", "tables/results.csv"] {
        assert!(fixture.text(&format!("named/{name}")).contains("Carl"), "{name}");
    }
    let svg = fixture.text("wide/figures/mine-b.svg");
    let number = |after: &str| {
        svg.split(after).nth(1).unwrap().split(['"', ' ']).next().unwrap().parse::<f64>().unwrap()
    };
    assert!(
        (number("font-size=\"") / number("viewBox=\"0 0 ") * 180.0 * 72.0 / 25.4 - 10.0).abs()
            < 0.05
    );
    fixture.fail("report run --only jacobbi", 2, &["did you mean `jacobi`"]);
}

/// These files were written in version 1 of their formats, and must open in every later release.
#[test]
fn the_stored_sample_of_every_format_opens() {
    let fixture = Fixture::new();
    let printed =
        fixture.succeed(&format!("sweep {} --out run --json", stored("experiment-1.toml"))).json();
    let rows = printed["results"].as_array().unwrap();
    assert_eq!(
        (rows.len(), &rows[0]["scene"], &rows[19]["replay_only"]),
        (20, &"shelf".into(), &true.into())
    );
    assert!(fixture.text("run/figures/mine-shelf-12x8.svg").contains("cold"));
    assert_eq!(
        fixture.succeed(&format!("simulate {} --frames 2 --json", stored("smoke-1.toml"))).json()["grid"],
        Value::from([12, 8])
    );
    assert!(fixture.succeed(&format!("simulate {} --frames 2 --json", stored("solid-1.toml"))).json()["particles"].as_u64().unwrap() > 20);
    fixture.succeed(&format!("sweep --transfers pic --scene {} --trial", stored("solid-1.toml")));

    let redrawn =
        fixture.succeed(&format!("report {} --out again --json", stored("records-1.jsonl"))).json();
    assert_eq!(
        (&redrawn["results"][0]["backend"], &redrawn["budget"][0]["cap"]),
        (&"jacobi".into(), &20.into())
    );
    let probed =
        fixture.succeed(&format!("probe {} --cool-down 0 --unpinned", stored("plan-1.json")));
    assert_eq!(probed.stdout.lines().count(), 3);
}

/// The iterations and the divergence of each frame of each run.
fn frames(fixture: &Fixture, run: &str) -> Vec<Vec<(Value, f64)>> {
    let each = |record: &Value| {
        record["run"]["frames"]
            .as_array()
            .unwrap()
            .iter()
            .map(|own| (own["iterations"].clone(), own["divergence"].as_f64().unwrap()))
            .collect()
    };
    fixture.records(run).iter().map(each).collect()
}

#[track_caller]
fn assert_same(a: &[Vec<(Value, f64)>], b: &[Vec<(Value, f64)>]) {
    let is_same =
        |(a, b): (&(Value, f64), &(Value, f64))| a.0 == b.0 && (a.1 / b.1 - 1.0).abs() < 1e-3;
    assert!(
        a.concat().len() == b.concat().len() && a.concat().iter().zip(&b.concat()).all(is_same),
        "{a:?}\n{b:?}"
    );
}

#[test]
fn a_recorded_trace_replays_as_its_scene_does() {
    let (fixture, flags) =
        (Fixture::new(), "--methods jacobi --guesses previous,advected --seeds 1 --frames 7");
    fixture.succeed("simulate paddle --grid 20x12 --frames 8 --tol 1e-11 --trace --out trace");
    fixture.succeed(&format!(
        "sweep --scene paddle --grids 20x12 --protocol replay {flags} --out scene"
    ));
    assert!(
        fixture
            .succeed(&format!("sweep --scene trace {flags} --out replay"))
            .stdout
            .contains("replay only")
    );
    assert_same(&frames(&fixture, "scene"), &frames(&fixture, "replay"));

    fixture.fail("sweep --scene trace --protocol closed-loop", 2, &["replay"]);
    fixture.write_array("trace/rhs-0003.npy", &[20, 12], &[0.0; 240]);
    fixture.fail("sweep --scene trace", 2, &["frame 3", "rhs-0003.npy", "[12, 20]"]);
}

#[test]
fn a_trace_with_a_gap_or_no_solution_is_refused_and_a_small_mean_is_recorded() {
    let (fixture, sweep) =
        (Fixture::new(), "sweep --scene trace.toml --methods cg --guesses zero --seeds 1");
    let manifest = "version = 1\ntime_step = 1\nrhs = 'b-{frame}.npy'\n";
    let write = |mean: f64| {
        let b = [1.0, -1.0, -1.0, 1.0].map(|value| value + mean);
        for frame in [0, 1, 2, 4] {
            fixture.write_array(&format!("b-{frame}.npy"), &[2, 2], &b);
        }
    };
    let dropped =
        |run: &str| fixture.records(run)[0]["run"]["frames"][0]["dropped_share"].as_f64().unwrap();
    write(0.75);
    fixture.write("trace.toml", manifest);
    fixture.fail(sweep, 2, &["b-3.npy is missing", "`frames = 3`"]);
    fixture.write("trace.toml", format!("{manifest}frames = 3\n"));
    assert!(fixture.succeed(&format!("{sweep} --out some")).stderr.contains("mean"));
    assert!((dropped("some") - 0.6).abs() < 1e-6);
    fixture.fail(&format!("{sweep} --grids 16"), 2, &["--grids", "its own grid"]);

    write(2.4);
    fixture.fail(sweep, 2, &["frame 0", "must sum to zero", "`least_squares = true`"]);
    fixture.write("trace.toml", format!("{manifest}frames = 3\nleast_squares = true\n"));
    fixture.succeed(&format!("{sweep} --out most"));
    assert!((dropped("most") - 12.0 / 13.0).abs() < 1e-6);
}

#[test]
#[ignore = "needs NumPy; `cargo xtask test` installs it and runs this"]
fn a_trace_from_numpy_alone_replays_the_same_in_any_conventions() {
    let (fixture, python) =
        (Fixture::new(), std::env::var("EDDYLAB_PYTHON").unwrap_or("python3".to_owned()));
    fixture.write("write.py", include_str!("numpy_trace.py"));
    assert!(
        std::process::Command::new(python)
            .arg("write.py")
            .current_dir(fixture.path(""))
            .status()
            .unwrap()
            .success()
    );
    for name in ["ours", "theirs"] {
        fixture.succeed(&format!("sweep --scene {name}/trace.toml --methods gauss-seidel --guesses previous,advected --seeds 1 --out {name}-run"));
    }
    let ours = frames(&fixture, "ours-run");
    assert!(ours[0].len() == 3 && ours[0] != ours[1]);
    assert_same(&ours, &frames(&fixture, "theirs-run"));
}
