//! The report of `reproduce`: its sections in order, and what it says of its method.

use eddylab_lab::paper::{self, RULES, experiment};
use eddylab_lab::record::Records;
use maud::html;
use serde_json::json;

use super::{Report, Section, convergence, cost, instead, pictures, transfers, verdicts};
use crate::format;

pub(super) const CLAIMS: &str = "claims.json";
/// How the names of its figures start.
pub(super) const FIGURES: [&str; 9] = [
    "conservation-",
    "picture-",
    "residual-by-",
    "truncated-pressures",
    "divergence-by-cap",
    "distance-by-cap",
    "iterations-by-",
    "time-by-",
    "work-precision",
];

pub(super) fn report(records: Records) -> Report {
    let mut report = match records.runs(experiment::CLAIMS).is_empty() {
        true => Report {
            title: "Particle transfers",
            sections: Vec::new(),
            text: String::new(),
            json: json!({}),
            files: Vec::new(),
        },
        false => of_paper(records),
    };
    transfers::add_to(&mut report, records);
    report
}

fn of_paper(records: Records) -> Report {
    let (claims, provenance) = (paper::judge(records), &records.0[0].provenance);
    let runs = records.runs(experiment::CLAIMS);
    let seeds = runs.iter().map(|run| run.case.seed + 1).max().unwrap_or(0);
    let setting = runs.first().map_or("no runs".to_owned(), |run| {
        format!(
            "{} frames at {} from each of {seeds} seeds",
            run.case.frames,
            format::grid(&run.case.grid)
        )
    });
    let mut json = json!({ "schema": 1, "headline_tolerance": paper::HEADLINE, "claims": claims });
    json["summary"] =
        paper::CLAIMS.iter().map(|(id, _)| (id.to_owned(), paper::summary(&claims, id))).collect();
    (json["provenance"], json["caveat"]) = (json!(provenance), json!(provenance.caveat()));
    Report {
        title: "Smoke on a phone: does the paper hold?",
        sections: vec![
            verdicts::headline(&claims, &setting),
            pictures::section(records),
            instead::section(records),
            convergence::section(records),
            cost::caps(records),
            cost::guesses(records),
            cost::frames(records),
            verdicts::by_tolerance(&claims),
            method(),
        ],
        text: format!(
            "At a relative residual of {}, over {setting}:\n\n{}",
            paper::HEADLINE,
            verdicts::text(&claims)
        ),
        files: vec![(CLAIMS, format!("{json:#}\n").into_bytes())],
        json,
    }
}

fn method() -> Section {
    let text = html! {
        p {
            "The paper is Doyub Kim, Oh-young Song and Hyeong-Seok Ko, “Interactive Fluid Simulation Method for Mobile \
             Device”. It gives no tolerance, norm, boundary condition, buoyancy or staggering. Ours are a closed unit box, \
             a staggered grid, Δt = 1/30 s, a buoyancy of 1 on the mean of red, green and blue, and the relative residual \
             ‖b − A x‖₂ / ‖b‖₂. The harness recomputes every residual in f64."
        }
        p {
            "Iterations are counted once, with residual checks. Sampled frames are then run again against the clock, \
             without checks, on one thread: warmed up, repeated, and taking turns with their rivals. The fastest \
             repetition counts. A long solve is \
             timed over its first iterations and scaled up. The time of a solve includes its guess. Plain code is the \
             scalar reference, and tuned code is vectorised."
        }
        p { "These rules were fixed before measuring:" }
        ul { @for rule in RULES { li { (rule) } } }
    };
    Section { title: "Method and rules", text, figures: Vec::new() }
}
