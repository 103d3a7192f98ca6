//! Cases in words, and the list that `--dry-run` prints.

use eddylab_lab::plan::Plan;
use eddylab_lab::record::Case;
use serde_json::json;

use eddylab_formats::table::Table;
use eddylab_formats::{console, format};

pub(super) const AXES: [&str; 13] = [
    "scene",
    "grid",
    "particles",
    "screen",
    "advection",
    "transfer",
    "time_step",
    "frames",
    "precision",
    "protocol",
    "threads",
    "tolerance",
    "cap",
];

/// A case's value along each of the [`AXES`], or nothing.
pub(super) fn settings(case: &Case) -> [String; 13] {
    let is_pass = case.particles.is_some() || case.screen.is_some();
    [
        case.scene.clone(),
        format::grid(&case.grid),
        case.particles.map(|count| count.to_string()).unwrap_or_default(),
        case.screen.map(|screen| format::grid(&screen)).unwrap_or_default(),
        case.advection.clone().unwrap_or_default(),
        case.transfer.clone().unwrap_or_default(),
        case.time_step.map(format::time_step).unwrap_or_default(),
        if is_pass { String::new() } else { case.frames.to_string() },
        case.precision.name().to_owned(),
        if is_pass { "" } else { case.protocol.name() }.to_owned(),
        case.threads.to_string(),
        case.tolerance.map(|tolerance| format!("{tolerance:e}")).unwrap_or_default(),
        case.cap.map(|cap| cap.to_string()).unwrap_or_default(),
    ]
}

/// Prints every case of a plan.
pub fn list_cases(plan: &Plan, json: bool) {
    let each = plan.batches.iter().flat_map(|batch| {
        batch.places().zip(batch.cases()).map(move |(place, case)| (place, batch, case))
    });
    let mut cases: Vec<_> = each.collect();
    cases.sort_by_key(|own| own.0);
    if json {
        let row = |(_, batch, case): &(usize, &eddylab_lab::plan::Batch, &Case)| {
            let mut row = json!(case);
            (row["experiment"], row["measure"]) = (json!(batch.experiment), json!(batch.kind));
            row
        };
        return console::print_json(&json!({ "cases": cases.iter().map(row).collect::<Vec<_>>() }));
    }
    let mut table =
        Table::new(&[&["experiment", "measure"][..], &AXES, &["backend", "seed"]].concat());
    for (_, batch, case) in &cases {
        let (first, last) = (
            [batch.experiment.clone(), batch.kind.name().to_owned()],
            [case.backend.clone(), case.seed.to_string()],
        );
        table.add(first.into_iter().chain(settings(case)).chain(last));
    }
    console::print(format!(
        "{}\nCases: {}. Shards that they can fill: {}.",
        table.without_empty_columns(),
        cases.len(),
        plan.comparison_groups().len()
    ));
}
