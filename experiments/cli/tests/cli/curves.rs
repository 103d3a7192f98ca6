//! Residual curves from `solve`.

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
    assert!(fixture.text("c.SVG").contains("stopped short of the tolerance"));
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
