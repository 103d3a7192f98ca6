//! `reproduce`, `sweep` and `report`.

use std::path::Path;

use serde_json::Value;

use crate::fixture::{Fixture, stored};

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
    // The render pass has a figure, or says why it has none.
    assert_eq!(names.len(), if page.contains("It was not measured") { 20 } else { 21 });
    assert!(names[0] == "claims" && !page.contains("class=\"verdict "));
    assert!(!page.contains("src=") && !page.contains("href=\"http") && !page.contains("NaN"));
    assert!(page.matches("href=\"#section-").count() > eddylab_lab::paper::CLAIMS.len());
    let machine = printed["provenance"]["cpu"].as_str().unwrap();
    for name in names {
        let [svg, data, caption] =
            ["svg", "csv", "txt"].map(|end| fixture.text(&format!("run/figures/{name}.{end}")));
        assert!(svg.contains("width=\"85mm\"") && data.lines().count() > 4, "{name}");
        assert!(caption.contains(machine) && caption.contains(" seed"), "{caption}");
        assert!(
            !data.contains("gauss-seidel+advected") || data.contains("gauss-seidel+previous"),
            "{name}"
        );
        assert!(
            image::open(fixture.path(&format!("run/figures/{name}.png"))).unwrap().width() > 1000
        );
    }
    for (number, scene) in [(1, "vortices"), (2, "dissolve"), (3, "touch")] {
        assert!(
            fixture
                .text(&format!("run/figures/paper-figure-{number}-{scene}.txt"))
                .contains("by gauss-seidel+advected")
        );
    }
    fixture.fail("reproduce --trial --out run", 2, &["--force"]);
    fixture.succeed("report run --out again");
    assert!(fixture.text("again/report.html") == page);
}

/// These records were written with schema 1, and must open in every later release.
#[test]
fn a_stored_reproduction_opens_with_its_answer() {
    let fixture = Fixture::new();
    let line = format!("report {} --out run", stored("reproduce-1.jsonl.gz"));
    let printed = fixture.succeed(&format!("{line} --json")).json();
    let answer = Vec::from_iter(
        printed["answer"].as_array().unwrap().iter().map(|own| own.as_str().unwrap()),
    );
    let expected = [
        &["only against a weak baseline: 14× if", "1.7× if", "at 0.1 it holds"][..],
        &["only against a weak baseline: 93% if", "5.4% if"],
        &["99.6% of the gain", "21 to 29% more divergence"],
        &["`spectral` in an empty box", "0.37× and 1.4× the time"],
    ];
    assert_eq!(answer.len(), expected.len());
    for (sentence, parts) in answer.iter().zip(expected) {
        assert!(parts.iter().all(|part| sentence.contains(part)), "{sentence}");
    }
    assert_eq!(printed["summary"]["jacobi-3x"], "holds with damping");
    let (page, text) =
        (fixture.text("run/report.html"), fixture.succeed(&format!("{line} --force")).stdout);
    assert!(text.starts_with(answer[0]) && !text.contains("ray march"), "{text}");
    assert!(
        page.find(answer[0]) < page.find("<figure id=\"claims\"")
            && !page.contains("when software-rendered")
    );
    let open = page.split("<details>").map(|own| own.rsplit("</details>").next().unwrap());
    assert!(!String::from_iter(open).contains("<table"));
    assert!(
        ["the paper's 4×", "the paper's 20%"]
            .iter()
            .all(|rule| fixture.text("run/figures/claims.svg").contains(rule))
    );
}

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
    assert!(fixture.text("run/figures/divergence-by-cap-12x12.svg").contains("unstable or failed"));
}

#[test]
fn a_sweep_opens_with_its_winner_and_pairs_its_iterations() {
    let (fixture, flags) = (Fixture::new(), "--guesses zero --grids 16 --frames 3 --untimed");
    let answer = |line: &str| {
        fixture.succeed(&format!("sweep {line} {flags} --json")).json()["answer"][0].to_string()
    };
    let printed = fixture
        .succeed(&format!(
            "sweep --methods jacobi,gauss-seidel --tol 1e-4 {flags} --out run --json"
        ))
        .json();
    // In theory, Jacobi needs twice the iterations.
    let [low, high] =
        [0, 1].map(|n| printed["results"][1]["iteration_ratio_interval"][n].as_f64().unwrap());
    assert!(1.9 < low && low < high && high < 2.3, "{low} {high}");
    let said = printed["answer"][0].as_str().unwrap();
    assert!(
        said.starts_with(
            "`gauss-seidel` needs the fewest iterations: the next, `jacobi`, needs 2."
        ) && said.ends_with("5 seeds rules out a tie."),
        "{said}"
    );
    for (line, parts) in [
        ("--methods jacobi,jacobi:omega=1 --seeds 3", ["but not surely", "allows a tie"]),
        ("--methods jacobi,cg --seeds 1", ["`cg` needs", "no interval"]),
        (
            "--methods jacobi,mgpcg --caps 1,2",
            ["`mgpcg` leaves the least divergence", "all 2 settings"],
        ),
        ("--methods jacobi,mgpcg --tol 1e-6 --caps 20", ["Only `mgpcg`", "tolerance"]),
        ("--methods jacobi,cg --tol 1e-6 --caps 2", ["No backend wins", "stopped short"]),
    ] {
        assert!(parts.iter().all(|part| answer(line).contains(part)), "{}", answer(line));
    }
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
