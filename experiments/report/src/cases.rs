//! The list of cases that `--dry-run` prints.

use eddylab_lab::experiment::{columns, labels};
use eddylab_lab::plan::Plan;
use eddylab_lab::record::Case;
use serde_json::json;

use eddylab_formats::console;
use eddylab_formats::table::Table;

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
    let mut table = Table::new(&Vec::from_iter(
        ["experiment", "measure"].into_iter().chain(columns()).chain(["backend", "seed"]),
    ));
    for (_, batch, case) in &cases {
        let (first, last) = (
            [batch.experiment.clone(), batch.kind.name().to_owned()],
            [case.backend.clone(), case.seed.to_string()],
        );
        table.add(first.into_iter().chain(labels(case)).chain(last));
    }
    console::print(format!(
        "{}\nCases: {}. Shards that they can fill: {}.",
        table.without_empty_columns(),
        cases.len(),
        plan.comparison_groups().len()
    ));
}
