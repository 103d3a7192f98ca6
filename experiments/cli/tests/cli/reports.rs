//! `reproduce`, `sweep` and `report`.

use std::path::Path;

use serde_json::Value;

use crate::fixture::Fixture;

#[test]
fn reproduce_judges_every_claim_and_its_report_is_a_function_of_its_records() {
    let fixture = Fixture::new();
    let printed = fixture.succeed("reproduce --trial --out run --json").json();
    let stored: Value = serde_json::from_str(&fixture.text("run/claims.json")).unwrap();
    let (claims, page) = (stored["claims"].as_array().unwrap(), fixture.text("run/report.html"));
    assert_eq!(stored["claims"], printed["claims"]);
    for said in [stored["caveat"].to_string(), printed["caveat"].to_string(), page.clone()] {
        assert!(said.contains("A trial"));
    }
    for (id, _) in eddylab_lab::paper::CLAIMS {
        let is_judged =
            |&tolerance: &f64| id != "slices-cheaper" || tolerance == eddylab_lab::paper::HEADLINE;
        for tolerance in eddylab_lab::paper::TOLERANCES.into_iter().filter(is_judged) {
            let claim = claims
                .iter()
                .find(|claim| claim["id"] == id && claim["tolerance"] == tolerance)
                .unwrap();
            for field in ["baseline", "implementation", "paper", "measured", "interval", "verdict"]
            {
                assert!(claim.get(field).is_some(), "{id} has no {field}");
            }
        }
    }
    let names: Vec<&str> =
        page.split("<figure id=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    // The render pass has two figures, or says why it has none.
    assert_eq!(names.len(), if page.contains("It was not measured") { 20 } else { 22 });
    assert!(!page.contains("src=") && !page.contains("href=\"http") && !page.contains("NaN"));
    let sections = page.matches("<section id=").count();
    assert!(sections > 10 && page.matches("href=\"#section-").count() == sections);
    for name in names {
        assert!(fixture.text(&format!("run/figures/{name}.svg")).ends_with("</svg>"));
        assert!(fixture.text(&format!("run/figures/{name}.csv")).lines().count() > 5, "{name}");
        assert!(
            image::open(fixture.path(&format!("run/figures/{name}.png"))).unwrap().width() > 600
        );
    }
    fixture.fail("reproduce --trial --out run", 2, &["--force"]);
    fixture.succeed("report run --out again");
    assert!(fixture.text("again/report.html") == page);
}

/// The records in `results/` were written with schema 1, and must open in every later release.
#[test]
fn the_reference_records_give_the_reference_verdicts() {
    let (fixture, results) =
        (Fixture::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../results"));
    let stored: Value =
        serde_json::from_slice(&std::fs::read(results.join("claims.json")).unwrap()).unwrap();
    std::fs::copy(results.join("records.jsonl.gz"), fixture.path("records.jsonl.gz")).unwrap();
    let redrawn = fixture.succeed("report . --out again --json").json();
    assert!(redrawn["caveat"].is_null());
    let [stored, redrawn] =
        [&stored, &redrawn].map(|document| document["claims"].as_array().unwrap());
    assert_eq!(stored.len(), redrawn.len());
    for (stored, redrawn) in stored.iter().zip(redrawn) {
        let [a, b] = [stored, redrawn].map(|claim| claim["measured"].as_f64().unwrap_or(0.0));
        assert!(
            stored["verdict"] == redrawn["verdict"] && (a - b).abs() <= 1e-9 * a.abs(),
            "{stored}"
        );
    }
}

#[test]
fn a_sweep_crosses_its_axes_and_keeps_the_cases_that_fail() {
    let fixture = Fixture::new();
    let flags = "--methods sor:omega=1.5,spectral --guesses zero,previous --grids 12,16x8 --caps 1,64 --scene obstacles";
    let printed =
        fixture.succeed(&format!("sweep {flags} --frames 3 --seeds 2 --out run --json")).json();
    let rows = printed["results"].as_array().unwrap();
    assert_eq!(
        (
            rows.len(),
            fixture.text("run/summary.csv").lines().count(),
            fixture.text("run/records.jsonl").lines().count()
        ),
        (16, 17, 32)
    );
    let row = |backend: &str, cap: usize| {
        rows.iter().find(|row| row["backend"] == backend && row["cap"] == cap).unwrap()
    };
    let divergence = |cap| row("sor:omega=1.5+previous", cap)["divergence"].as_f64().unwrap();
    assert!(divergence(64) < 0.1 * divergence(1));
    assert!(row("sor:omega=1.5+previous", 1)["speedup_interval"][0].as_f64().unwrap() > 0.0);
    assert!(row("spectral", 1)["flaw"].as_str().unwrap().contains("does not apply"));
    assert!(fixture.text("run/figures/divergence-by-cap-1.svg").contains("unstable or failed"));
}

#[test]
fn mistakes_are_refused_before_any_work() {
    let fixture = Fixture::new();
    fixture.fail("sweep --guesses previus", 2, &["did you mean `previous`"]);
    fixture.fail("sweep --grids 32,8192", 2, &["too large"]);
    fixture.fail("sweep --caps 0", 2, &["--caps"]);
    fixture.write("new.jsonl", "\n{\"schema\": 2}\n");
    fixture.fail("report new.jsonl", 2, &["new.jsonl", "line 2", "newer eddylab"]);
    assert!(!fixture.path("runs").exists());
}
