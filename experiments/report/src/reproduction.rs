//! The report of `reproduce`: its sections in order, and what it says of its method.

use eddylab_lab::paper::{self, RULES, experiment};
use eddylab_lab::record::Records;
use maud::html;
use serde_json::json;

use super::{Report, Section, alternatives, convergence, cost, pictures, rendering, verdicts};
use eddylab_formats::format;

pub(super) const CLAIMS: &str = "claims.json";

/// Only a trial judges the claims on fewer cells than the paper's.
const PAPERS_CELLS: usize = 64 * 64;
const TRIAL: &str =
    "A trial, on grids far below the paper's: its verdicts say nothing of the paper.";

pub(super) fn add_to(report: &mut Report, records: Records, caveats: &[String]) {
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
    let trial = runs.iter().any(|run| run.case.cells() < PAPERS_CELLS).then_some(TRIAL);
    let caveats = Vec::from_iter(caveats.iter().map(String::as_str).chain(trial));
    let mut json = json!({ "schema": 1, "headline_tolerance": paper::HEADLINE, "claims": claims });
    json["summary"] =
        paper::CLAIMS.iter().map(|(id, _)| (id.to_owned(), paper::summary(&claims, id))).collect();
    json["provenance"] = json!(provenance);
    json["caveat"] = json!((!caveats.is_empty()).then(|| caveats.join(" ")));
    json["core"] = json!(records.0.iter().find_map(|record| record.core.as_ref()));
    report.set_title_if_empty("Smoke on a phone: does the paper hold?");
    // A browser runs only the experiments that the verdicts need.
    let section = |name: &str, make: fn(Records) -> Section| {
        records.0.iter().any(|own| own.experiment == name).then(|| make(records))
    };
    let sections = [
        Some(verdicts::headline(&claims, &setting, trial)),
        section(experiment::PICTURES, pictures::section),
        section(experiment::INSTEAD, alternatives::section),
        section(experiment::CURVES, convergence::section),
        section(experiment::CAPS, cost::caps),
        section(experiment::PROTOCOLS, cost::guesses),
        section(experiment::FRAMES, cost::frames),
        Some(rendering::section(records)),
        Some(verdicts::by_tolerance(&claims)),
        Some(method()),
    ];
    report.sections.extend(sections.into_iter().flatten());
    let drawn = rendering::describe(&records.draws(experiment::RENDERING));
    let drawn = drawn
        .map_or_else(|reason| format!("was not measured: {reason}"), |how| format!("ran on {how}"));
    report.text += &format!(
        "At a relative residual of {}, over {setting}.\nEach row has a baseline, the paper's figure, and ours with its 95% interval: timed on plain and\non tuned code, or a count of iterations.\n\n{}The render pass {drawn}.\n",
        paper::HEADLINE,
        verdicts::text(&claims)
    );
    report.text.extend(trial.map(|trial| format!("{trial}\n")));
    report.files.push((CLAIMS, format!("{json:#}\n").into_bytes()));
    report.json.extend(json.as_object().cloned().unwrap_or_default());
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
             without checks, on one thread: warmed up, repeated, and taking turns with their rivals in a random order. The fastest \
             repetition counts. Rounds that other programs disturb are timed again, and marked if that does not help. A long solve is \
             timed over its first iterations and scaled up. The time of a solve includes its guess. Plain code is the \
             scalar reference, and tuned code is vectorised."
        }
        p { "These rules were fixed before measuring:" }
        ul { @for rule in RULES { li { (rule) } } }
    };
    Section::new("Method and rules", text, Vec::new())
}
