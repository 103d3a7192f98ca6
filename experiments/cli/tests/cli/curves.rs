//! Residual curves, from `solve` and from sweeps.

use std::f64::consts::PI;

use crate::fixture::{Fixture, assert_close, rough};

/// Jacobi multiplies the residual of this mode by the same factor in each sweep.
fn write_mode(fixture: &Fixture) -> f64 {
    let wave = |n: usize| (PI * ((n % 8) as f64 + 0.5) / 8.0).cos();
    fixture.write_array("b.npy", &[8, 8], &Vec::from_iter((0..64).map(wave)));
    (1.0 + (PI / 8.0).cos()) / 2.0
}

#[test]
fn the_history_and_the_plotted_points_are_those_of_the_theory() {
    let fixture = Fixture::new();
    let factor = write_mode(&fixture);
    let found = fixture
        .succeed("solve --rhs b.npy --solver jacobi,cg --tol 0.1 --history --json --plot c.csv")
        .json();
    let sweeps = (0.1_f64.ln() / factor.ln()).ceil() as i32;
    let history = found["results"][0]["history"].as_array().unwrap();
    assert_close(
        &Vec::from_iter(history.iter().map(|own| own.as_f64().unwrap())),
        &Vec::from_iter((0..=sweeps).map(|n| factor.powi(n))),
    );
    assert_eq!(found["results"][1]["iterations"], 1);
    let table = fixture.text("c.csv");
    assert!(
        table.starts_with("backend,iterations,time with set-up (ms),relative residual"),
        "{table}"
    );
    let rows = table.lines().filter_map(|line| line.strip_prefix("jacobi,"));
    let points =
        Vec::from_iter(rows.map(|row| Vec::from_iter(row.split(',').flat_map(str::parse::<f64>))));
    assert!(points.is_sorted_by_key(|own| own[1]), "{table}");
    assert_eq!([points[0][0], points[points.len() - 1][0]], [1.0, sweeps.into()]);
    assert!(
        points.iter().all(|own| own[1] > 0.0 && (own[2] / factor.powf(own[0]) - 1.0).abs() < 1e-5),
        "{table}"
    );
}

#[test]
fn a_plot_is_written_in_each_format_even_if_a_method_fails() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[6, 6], &rough(36));
    fixture.write_array("mask.npy", &[6, 6], &Vec::from_iter((0..36).map(|n| f64::from(n == 8))));
    for (name, start) in [("c.pdf", &b"%PDF"[..]), ("c.SVG", b"<svg"), ("c.png", b"\x89PNG")] {
        let line = format!(
            "solve --rhs b.npy --mask mask.npy --solver spectral,jacobi,mgpcg --max-iters 20 --plot {name}"
        );
        let ran = fixture.fail(&line, 1, &["spectral: ", "jacobi: "]);
        assert!(ran.stdout.contains("converged") && fixture.read(name).starts_with(start));
    }
    assert!(fixture.text("c.SVG").contains("stopped short"));
    fixture.write_array("zero.npy", &[2, 2], &[0.0; 4]);
    fixture.succeed("solve --rhs zero.npy --plot empty.png");
}

#[test]
fn what_cannot_be_done_is_refused_before_any_work() {
    let fixture = Fixture::new();
    write_mode(&fixture);
    fixture.write("old.svg", "mine");
    for (flags, words) in [
        ("--plot c.jpg", ".pdf, .svg, .png or .csv"),
        ("--plot old.svg", "--force"),
        ("--plot c.csv --out c.csv", "--out"),
        ("--history", "--json"),
        ("--solver cg,pcg --out x.npy", "one method"),
        ("--solver cg,jacoby", "jacobi"),
        ("--solver ,", "no method"),
    ] {
        assert_eq!(fixture.fail(&format!("solve --rhs b.npy {flags}"), 2, &[words]).stdout, "");
    }
    assert_eq!(fixture.text("old.svg"), "mine");
}

#[test]
fn a_sweep_gives_the_convergence_factors_of_the_theory_with_a_band_over_frames_and_seeds() {
    let fixture = Fixture::new();
    let line = "sweep --methods jacobi,jacobi:omega=0.5,spectral --guesses zero --grids 8 --seeds 2 --frames 3 --y residual";
    let printed = fixture.succeed(&format!("{line} --out run --json")).json();
    for (row, omega) in [(0, 1.0), (1, 0.5)] {
        let (own, theory) = (&printed["curves"][row], 1.0 - omega * (1.0 - (PI / 8.0).cos()) / 2.0);
        assert!(
            (own["convergence_factor"].as_f64().unwrap() - theory).abs() < 1e-4
                && own["curves"] == 6,
            "{own}"
        );
    }
    assert!(printed["curves"][2]["convergence_factor"].is_null());
    for x in ["iterations", "time"] {
        let caption = fixture.text(&format!("run/figures/residual-by-{x}.txt"));
        assert!(
            ["3 frames from 1 to 3", "bands", "2 seeds"].iter().all(|own| caption.contains(own)),
            "{caption}"
        );
    }
    let table = fixture.text("run/figures/residual-by-iterations.csv");
    let rows = table.lines().filter_map(|line| line.strip_prefix("jacobi,"));
    let rows =
        Vec::from_iter(rows.map(|row| Vec::from_iter(row.split(',').flat_map(str::parse::<f64>))));
    assert!(
        rows.len() > 10 && rows.iter().all(|own| own[2] < own[1] && own[1] < own[3]),
        "{table}"
    );

    // In f32 the residual stops falling long before the cap, which must not count.
    let floor = fixture.succeed("sweep --methods jacobi --guesses zero --grids 8 --seeds 1 --precision f32 --caps 5000 --y error --untimed --json").json();
    assert!(
        (floor["curves"][0]["convergence_factor"].as_f64().unwrap()
            - (1.0 + (PI / 8.0).cos()) / 2.0)
            .abs()
            < 3e-3,
        "{floor}"
    );
}

#[test]
fn an_experiment_file_draws_curves_beside_its_other_figures_of_a_scene_or_a_trace() {
    let fixture = Fixture::new();
    let axes = "version = 1\n[axes]\nmethod = ['cg', 'sor']\ngrid = 8\ncap = [2, 6]\nseeds = 1\n[protocol]\nframes = 2\n";
    let error = "[[figure]]\nx = 'iterations'\ny = 'error'\nlabels = { cg = 'CG' }\n";
    fixture.write("mine.toml", format!("{axes}{error}[[figure]]\nx = 'cap'\ny = 'divergence'\n"));
    fixture.succeed("simulate smoke --grid 8 --frames 3 --tol 1e-11 --trace --out trace");
    assert!(fixture.succeed("sweep mine.toml --out scene").stdout.contains("convergence factor"));
    fixture.succeed("sweep mine.toml --scene trace --out replay");
    assert!(fixture.path("scene/figures/divergence-by-cap.pdf").exists());
    let [scene, replay] = ["scene", "replay"].map(|run| {
        let table = fixture.text(&format!("{run}/figures/error-by-iterations.csv"));
        Vec::from_iter(
            table
                .lines()
                .filter(|own| own.starts_with("CG,"))
                .map(|own| own.split(',').nth(2).unwrap().parse::<f64>().unwrap()),
        )
    });
    assert!(
        scene.len() == 5 && scene.iter().zip(&replay).all(|(a, b)| (a / b - 1.0).abs() < 1e-3),
        "{scene:?} {replay:?}"
    );

    fixture.write("other.toml", format!("{axes}{}", error.replace("error", "residual")));
    fixture.succeed("report scene --figures other.toml --out again");
    assert!(fixture.text("again/figures/residual-by-iterations.svg").contains("CG"));
    fixture.write("wrong.toml", format!("{axes}{}", error.replace("iterations", "cap")));
    fixture.fail("sweep wrong.toml", 2, &["line 10", "iterations"]);
    fixture.write("wrong.toml", format!("{axes}measure = 'live'\n{error}"));
    fixture.fail("sweep wrong.toml", 2, &["`error`", "`curve`"]);
    fixture.fail("sweep --y divergence", 2, &["--x", "cap"]);
    fixture.fail("sweep --transfers pic --y residual", 2, &["pressure solvers"]);
}
