//! The tables of claims.

use eddylab_formats::format;
use eddylab_formats::table::Table;
use eddylab_lab::paper::{Claim, HEADLINE};
use maud::{Markup, html};

use super::{Evidence, SAVING, SPEEDUP};
use crate::group::group_by_key;
use crate::page::badge;

fn paper(claim: &Claim) -> String {
    let is_about = [SPEEDUP, SAVING, "equal-sweep-cost"].contains(&&*claim.id);
    format!(
        "{} {}",
        if is_about { "≈" } else { "≥" },
        format::with_unit(&claim.paper.to_string(), &claim.unit)
    )
}

fn ours(claim: &Claim) -> String {
    format::estimate(claim.measured, claim.interval, &claim.unit)
        + if claim.software_rendered { ", software-rendered" } else { "" }
        + if claim.disturbed { " [disturbed]" } else { "" }
}

fn baseline(claim: &Claim) -> String {
    format!("{}{}", claim.baseline, if claim.weak_baseline { " (weak)" } else { "" })
}

/// A claim against each baseline at each tolerance, in a table that fits a phone.
pub(super) fn details(evidence: &Evidence, id: &str) -> Markup {
    let own = evidence.claims.iter().filter(|claim| claim.id == id);
    html! { table.verdicts { @for (_, rows) in group_by_key(own, |claim| (&claim.measure, &claim.baseline)) {
        tbody {
            tr { th colspan="3" { "Against " (baseline(rows[0])) ": " (rows[0].measure) ", " (paper(rows[0])) } }
            @for (_, cells) in group_by_key(rows, |claim| claim.tolerance.to_bits()) { tr {
                td { "at " (cells[0].tolerance) }
                @for claim in &cells { td colspan=(3 - cells.len()) {
                    @if claim.timed { (claim.implementation.name()) ": " }
                    (ours(claim)) " "
                    @if !evidence.is_trial { (badge(claim.verdict.name())) }
                    @if let Some(note) = &claim.note { div.quiet { (note) } }
                } }
            } }
        }
    } } }
}

/// Every claim at the headline tolerance, to export.
pub(super) fn table(evidence: &Evidence) -> Table {
    let mut table =
        Table::new(&["claim", "measure", "baseline", "code", "paper", "ours", "verdict"]);
    for claim in evidence.claims.iter().filter(|claim| claim.tolerance == HEADLINE) {
        let code = if claim.timed { claim.implementation.name() } else { "both" }.to_owned();
        let verdict =
            if evidence.is_trial { "none in a trial" } else { claim.verdict.name() }.to_owned();
        table.add([
            claim.id.clone(),
            claim.measure.clone(),
            baseline(claim),
            code,
            paper(claim),
            ours(claim),
            verdict,
        ]);
    }
    table
}
