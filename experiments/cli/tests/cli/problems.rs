//! Whatever one command takes as a problem, every command takes.

use serde_json::{Value, json};

use crate::fixture::{Fixture, assert_close, rough};

const GRID: &str =
    "--rhs b.npy --mask mask.npy --weights weights.npy --sides top=open --spacing 1,2";

/// The files of [`GRID`], and the same system exported as `grid` and again as `matrix`.
fn with_systems() -> Fixture {
    let (fixture, is_solid) = (Fixture::new(), |n: usize| n % 17 == 3);
    let b = Vec::from_iter(
        rough(120).into_iter().enumerate().map(|(n, b)| if is_solid(n) { 0.0 } else { b }),
    );
    fixture.write_array("b.npy", &[10, 12], &b);
    fixture.write_array(
        "mask.npy",
        &[10, 12],
        &Vec::from_iter((0..120).map(|n| f64::from(is_solid(n)))),
    );
    fixture.write_array(
        "weights.npy",
        &[10, 12],
        &Vec::from_iter(rough(120).iter().map(|own| own + 6.0)),
    );
    fixture.succeed(&format!("solve {GRID} --export grid"));
    fixture.succeed("solve --matrix grid/matrix.mtx --rhs grid/rhs.npy --export matrix");
    fixture
}

/// A chain of `count` unknowns with a leak at each, and its b.
fn write_chain(fixture: &Fixture, names: [&str; 2], count: usize, leak: f64) {
    let entries = (1..=count)
        .map(|i| format!("{i} {i} {}\n", 2.0 + leak))
        .chain((2..=count).map(|i| format!("{i} {} -1\n", i - 1)));
    let header = format!(
        "%%MatrixMarket matrix coordinate real symmetric\n{count} {count} {}\n",
        2 * count - 1
    );
    fixture.write(names[0], header + &String::from_iter(entries));
    fixture.write_array(names[1], &[count], &rough(count));
}

fn results(fixture: &Fixture, line: &str) -> Vec<Value> {
    fixture.succeed(&format!("{line} --json")).json()["results"].as_array().unwrap().clone()
}

#[test]
fn flags_and_exported_folders_give_every_command_the_same_system() {
    let fixture = with_systems();
    let x = fixture.solve(GRID);
    let solved = fixture.succeed(&format!("solve {GRID} --solver cg --json")).json();
    for problem in
        [GRID, "--scene grid", "--scene matrix", "--matrix grid/matrix.mtx --rhs grid/rhs.npy"]
    {
        assert_close(&fixture.solve(problem), &x);
        let here = ["", "phone --via local --unpinned "];
        for start in &here[..if cfg!(target_os = "linux") { 2 } else { 1 }] {
            let row =
                &results(&fixture, &format!("{start}sweep {problem} --methods cg --seeds 1"))[0];
            assert!(
                (row["iterations"].as_f64().unwrap() - solved["iterations"].as_f64().unwrap())
                    .abs()
                    <= 1.0,
                "{problem}"
            );
            assert!(row["setup_seconds"].as_f64().unwrap() > 0.0 && row["replay_only"] == false);
        }
        let tuned = fixture
            .succeed(&format!("tune {problem} --budget 200ms --methods cg --frames 2 --json"))
            .json();
        assert!(tuned["tuning"]["winner"]["divergence"].as_f64().unwrap() < 1e-9, "{problem}");
    }
    // An export keeps the grid, so geometric methods run on it.
    assert!(results(&fixture, "sweep --scene grid --methods mgpcg --seeds 1")[0]["flaw"].is_null());
    assert!(fixture.succeed("sweep --scene matrix --y residual --seeds 1").stdout.contains("amg"));
}

#[test]
fn a_system_refuses_what_has_no_effect_on_it_or_does_not_fit_it() {
    let fixture = with_systems();
    fixture.write_array("small.npy", &[3, 3], &[0.0; 9]);
    for command in
        ["solve", "sweep", "tune --budget 1ms", "phone --only budget --save-plan plan.json"]
    {
        fixture.fail(
            &format!("{command} --rhs b.npy --mask small.npy"),
            2,
            &["small.npy", "[3, 3]", "[10, 12]"],
        );
        fixture.fail(
            &format!("{command} --rhs small.npy --matrix grid/matrix.mtx"),
            2,
            &["matrix.mtx", "120 rows"],
        );
        fixture.fail(&format!("{command} {GRID} --scene smoke"), 2, &["--rhs", "scene"]);
        fixture.fail(&format!("{command} {GRID} --viscosity 1"), 2, &["--rhs", "flow"]);
        fixture.fail(&format!("{command} --weights weights.npy"), 2, &["--rhs"]);
        assert!(!fixture.path("runs").exists());
    }
    for (flags, word) in [
        ("--guesses previous", "--x0"),
        ("--frames 5", "frames"),
        ("--grids 64", "own grid"),
        ("--dt 1/60", "flow"),
    ] {
        fixture.fail(&format!("sweep --scene grid {flags}"), 2, &[word]);
    }
    fixture.fail("tune --budget 1ms --scene grid --dt 1/60", 2, &["--dt"]);
    fixture.fail("sweep --scene matrix --device gpu", 2, &["GPU solves grids"]);
    fixture.fail("solve --scene grid --frame 1", 2, &["no frame 1"]);
}

#[test]
fn x0_is_the_previous_pressure_of_a_single_system() {
    let fixture = with_systems();
    fixture.solve(GRID);
    let rows = results(&fixture, &format!("sweep {GRID} --x0 x.npy --methods cg --seeds 1"));
    assert!(rows[0]["iterations"].as_f64() > Some(10.0));
    assert_eq!((&rows[1]["backend"], &rows[1]["iterations"]), (&json!("cg+previous"), &json!(0.0)));
}

#[test]
fn a_folder_of_systems_is_an_axis_with_a_profile_and_runs_again() {
    let fixture = with_systems();
    write_chain(&fixture, ["all/short.mtx", "all/short_b.npy"], 20, 0.0);
    write_chain(&fixture, ["all/long/long.mtx", "all/long/long.npy"], 90, 0.0);
    write_chain(&fixture, ["all/alone.mtx", "elsewhere.npy"], 5, 0.0);
    fixture.succeed(&format!("solve {GRID} --export all/cells"));
    let ran = fixture.succeed("sweep --scenes all --methods cg,pcg:preconditioner=ic0,mgpcg --untimed --seeds 1 --out run");
    assert!(ran.stderr.contains("left out") && ran.stderr.contains("alone.mtx"), "{}", ran.stderr);
    // IC(0) is exact on a chain, and multigrid takes only the grid.
    let (profile, caption) = (
        fixture.text("run/figures/performance-profile.csv"),
        fixture.text("run/figures/performance-profile.txt"),
    );
    let shares = |name: &str| {
        let rows = profile
            .lines()
            .filter_map(|line| line.strip_prefix(name)?.split(',').nth(1)?.parse::<f64>().ok());
        Vec::from_iter(rows.map(f64::round))
    };
    assert!(caption.contains("3 problems"), "{caption}");
    assert_eq!(shares("pcg:preconditioner=ic0,")[0], 67.0, "{profile}");
    assert_eq!([shares("mgpcg,").last(), shares("cg,").last()], [Some(&33.0), Some(&100.0)]);

    assert!(fixture.text("run/command.txt").contains("--scenes inputs/all "));
    std::fs::remove_dir_all(fixture.path("all")).unwrap();
    assert!(fixture.succeed("rerun run").stdout.contains("iterations replicate in all 9"));
    fixture.write(
        "again.toml",
        "version = 1\n[axes]\nscene = 'run/inputs/all'\nmethod = 'cg'\nseeds = 1",
    );
    let scenes = Vec::from_iter(
        results(&fixture, "sweep again.toml").into_iter().map(|own| own["scene"].clone()),
    );
    assert_eq!(scenes, ["cells", "long", "short"]);
    fixture.fail("tune --budget 1ms --scene run/inputs/all", 2, &["3 systems"]);
    fixture.fail("sweep --scenes run/figures", 2, &["no system in this folder"]);
}

#[test]
fn a_trace_holds_the_very_systems_of_a_flow_with_weights() {
    let fixture = Fixture::new();
    for scene in ["dam-break", "bubble"] {
        fixture.succeed(&format!(
            "simulate {scene} --grid 16x20 --frames 6 --tol 1e-11 --trace --export --out {scene}"
        ));
        let recorded = fixture.read_array(&format!("{scene}/x-0005.npy"));
        for problem in [
            format!("{scene} --grid 16x20 --frame 5"),
            format!("./{scene} --frame 5"),
            format!("{scene}/system.toml"),
        ] {
            assert_close(&fixture.solve(&format!("--scene {problem}")), &recorded);
        }
        let flags = "--methods gauss-seidel --guesses advected --protocol replay --frames 5 --seeds 1 --untimed";
        let [live, replayed] = [format!("{scene} --grids 16x20"), format!("./{scene}")]
            .map(|own| results(&fixture, &format!("sweep --scene {own} {flags}")));
        assert!(
            live[0]["iterations"] == replayed[0]["iterations"]
                && live[0]["iterations"].as_f64() > Some(1.0)
        );
    }
}

#[test]
fn a_sequence_of_matrices_is_swept_tuned_and_sent_to_a_probe_as_a_replay() {
    let fixture = Fixture::new();
    for frame in 0..5 {
        write_chain(
            &fixture,
            [&format!("a-{frame}.mtx"), &format!("b-{frame}.npy")],
            30,
            0.1 + 1e-4 * f64::from(frame),
        );
    }
    fixture.write("chain.toml", "version = 1\nmatrix = 'a-{frame}.mtx'\nrhs = 'b-{frame}.npy'");
    let line = "sweep --scene chain.toml --methods gauss-seidel --tol 1e-5 --seeds 1";
    let rows = results(&fixture, line);
    let counts =
        |rows: &[Value]| Vec::from_iter(rows.iter().map(|own| own["iterations"].as_f64().unwrap()));
    assert!(rows[0]["replay_only"] == true && rows[0]["frames"] == 4);
    assert!(counts(&rows)[1] > 5.0 && counts(&rows)[1] < 0.6 * counts(&rows)[0], "{rows:?}");
    let tune = "tune --scene chain.toml --budget 100ms --methods cg --frames 3";
    assert!(fixture.succeed(tune).stdout.contains("replay only"));
    if cfg!(target_os = "linux") {
        let phone = "phone --via local --unpinned";
        assert_eq!(counts(&results(&fixture, &format!("{phone} {line}"))), counts(&rows));
        for command in [tune, "--only budget --scene chain.toml --trial"] {
            assert!(fixture.succeed(&format!("{phone} {command}")).stdout.contains("replay only"));
        }
    }
    fixture
        .write("chain.toml", "version = 1\nmatrix = 'a-0.mtx'\nrhs = 'b-0.npy'\nmask = 'b-0.npy'");
    fixture.fail(line, 2, &["line 4", "for a grid"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_system_that_is_too_large_for_the_device_is_refused_before_any_work() {
    let fixture = with_systems();
    fixture.write("root/proc/meminfo", "MemTotal: 900 kB\nMemAvailable:      100 kB\n");
    let root = fixture.path("root");
    let small = fixture.with("EDDYLAB_SYSTEM_ROOT", root);
    small.fail(
        "phone --via local --unpinned sweep --scene grid",
        2,
        &["`grid` needs about", "102 kB free"],
    );
    small.write("long.toml", "version = 1\nrhs = 'long.npy'\nframes = 400");
    small.write_raw("long.npy", "|u1", false, &[256, 256], &[0; 1 << 16]);
    small.fail(
        "phone --via local --unpinned sweep --scene long.toml",
        2,
        &["400 of its frames", "256 MB"],
    );
    assert!(!small.path("runs").exists());
}

#[test]
fn absolute_tolerances_stop_a_solve_just_within_them() {
    let fixture = with_systems();
    for atol in [1e-1, 1e-7] {
        let solved = fixture
            .succeed(&format!(
                "solve --rhs b.npy --sides open --solver jacobi --atol {atol} --json"
            ))
            .json();
        assert!(
            (0.9 * atol..=atol).contains(&solved["absolute_residual"].as_f64().unwrap()),
            "{solved}"
        );
        let row = &results(
            &fixture,
            &format!("sweep --rhs b.npy --sides open --methods jacobi --atol {atol} --seeds 1"),
        )[0];
        assert_eq!(row["iterations"].as_f64().map(f64::round), solved["iterations"].as_f64());
    }
    let line = "sweep --methods gauss-seidel --guesses zero --grids 12,20 --dt 1/30,1/90 --max-divergence 1e-4 --frames 3 --seeds 1";
    for row in results(&fixture, line) {
        assert!((0.9e-4..=1e-4).contains(&row["divergence"].as_f64().unwrap()), "{row}");
    }
}

#[test]
fn tune_finds_the_cheapest_cap_for_a_divergence_or_says_that_there_is_none() {
    let (fixture, flags) =
        (Fixture::new(), "--methods red-black --guesses previous --grid 16 --dt 1/60 --frames 4");
    let tuned = &fixture
        .succeed(&format!("tune --max-divergence 1e-3 {flags} --json --out run"))
        .json()["tuning"];
    assert!((2e-4..=1e-3).contains(&tuned["winner"]["divergence"].as_f64().unwrap()), "{tuned}");
    assert!(
        fixture.records("run").iter().all(|own| own["live"]["case"]["time_step"] == 1.0 / 60.0)
    );
    let line = "tune --max-divergence 1e-40 --methods mgpcg --guesses zero --grid 8 --frames 2";
    fixture.fail(line, 1, &["nothing reaches"]);
    fixture.fail(&format!("{line} --budget 1ms"), 2, &["--budget"]);
}

#[test]
fn the_numbers_of_a_scene_are_axes() {
    let fixture = Fixture::new();
    let axes = "version = 1\n[axes]\nmethod = 'cg'\ngrid = '12x24'\nseeds = 1\nscene = 'bubble'\ndensity_ratio = [2, 1000]\n";
    fixture.write("ratios.toml", format!("{axes}[protocol]\nframes = 3"));
    let rows = results(&fixture, "sweep ratios.toml --out run");
    assert!(
        rows[1]["iterations"].as_f64().unwrap() > 2.0 * rows[0]["iterations"].as_f64().unwrap()
    );
    assert!(fixture.path("run/figures/iterations-by-density-ratio.svg").exists());
    // A single number replaces the axis, and gives the same flow.
    assert_eq!(
        results(&fixture, "sweep ratios.toml --density-ratio 2")[0]["divergence"],
        rows[0]["divergence"]
    );
    fixture.fail("sweep ratios.toml --scene smoke", 2, &["density_ratio", "two fluids"]);
    fixture.fail("simulate bubble --density-ratio 2,3", 2, &["only a sweep"]);

    let solids = |flags: &str| {
        fixture.succeed(&format!("solve --scene clutter --grid 48 {flags} --export cells --force"));
        fixture.read_array("cells/mask.npy")
    };
    let (few, usual) = (solids("--random-obstacles 3"), solids(""));
    assert!(usual == solids("") && usual != solids("--seed 1"));
    assert!(few != usual && few.iter().zip(&usual).all(|(few, usual)| few <= usual));
}
