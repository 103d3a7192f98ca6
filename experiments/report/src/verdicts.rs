//! The tables of claims.

use eddylab_lab::paper::{CLAIMS, Claim, HEADLINE, METHOD, TOLERANCES, summary};
use maud::{Markup, html};

use super::Section;
use super::group::group_by_key;
use eddylab_formats::format;
use eddylab_formats::table::Table;

/// The entries of one claim at the headline tolerance: for each baseline, one if it is a count,
/// or plain and tuned if it is timed.
fn rows<'a>(claims: &'a [Claim], id: &str) -> Vec<Vec<&'a Claim>> {
    let own = claims.iter().filter(|claim| claim.id == id && claim.tolerance == HEADLINE);
    group_by_key(own, |claim| (claim.measure.clone(), claim.baseline.clone()))
        .into_iter()
        .map(|row| row.1)
        .collect()
}

fn paper(claim: &Claim) -> String {
    let is_about = ["speedup-4x", "saving-20-percent", "equal-sweep-cost"].contains(&&*claim.id);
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

fn badge(verdict: &str) -> Markup {
    html! { span class={ "verdict " (verdict.replace(' ', "-")) } { (verdict) } }
}

fn figure(claim: &Claim) -> Markup {
    html! { span.figure title=[&claim.note] { (ours(claim)) } " " (badge(claim.verdict.name())) }
}

pub(super) fn headline(claims: &[Claim], setting: &str, caveat: Option<&str>) -> Section {
    let text = html! {
        @if let Some(caveat) = caveat { p.caveat { (caveat) } }
        div.scroll { table {
            thead { tr {
                th { "The paper says" } th { "Verdict" } th { "Baseline" } th { "Paper" }
                th { "Ours, plain code" } th { "Ours, tuned code" }
            } }
            @for (id, statement) in CLAIMS {
                @let rows = rows(claims, id);
                tbody id=(id) { @for (n, row) in rows.iter().enumerate() { tr {
                    @if n == 0 {
                        th rowspan=(rows.len()) { (statement) }
                        td rowspan=(rows.len()) { (badge(&summary(claims, id))) }
                    }
                    td {
                        span.figure { (baseline(row[0])) }
                        @if id == "pcg-rougher" { div.quiet { (row[0].measure) } }
                    }
                    td.figure { (paper(row[0])) }
                    @if row.len() == 1 && row[0].timed {
                        td colspan="2" { (figure(row[0])) @if let Some(note) = &row[0].note { div.quiet { (note) } } }
                    } @else {
                        @for claim in row { td { (figure(claim)) } }
                        @if row.len() == 1 { td.quiet { "the same count" } }
                    }
                } } }
            }
        } }
        p {
            "Solves run to a relative residual of " (HEADLINE) ", over " (setting) ". Brackets hold 95% intervals. \
             The paper's method is " code { (METHOD) } ". A weak baseline starts from zero or is damped, while the paper's method is neither. " code { "+previous" } " starts from the last frame's pressure, which costs nothing."
        }
    };
    let mut table =
        Table::new(&["claim", "measure", "baseline", "code", "paper", "ours", "verdict"]);
    for claim in claims.iter().filter(|claim| claim.tolerance == HEADLINE) {
        let code = if claim.timed { claim.implementation.name() } else { "both" }.to_owned();
        table.add([
            claim.id.clone(),
            claim.measure.clone(),
            baseline(claim),
            code,
            paper(claim),
            ours(claim),
            claim.verdict.name().to_owned(),
        ]);
    }
    Section::new("Verdicts", text, Vec::new()).exporting("verdicts", table)
}

pub(super) fn by_tolerance(claims: &[Claim]) -> Section {
    let key = |claim: &&Claim| {
        (claim.id.clone(), claim.measure.clone(), claim.baseline.clone(), claim.implementation)
    };
    let notes = group_by_key(
        claims.iter().filter_map(|claim| Some((claim.tolerance, claim.note.as_ref()?))),
        |note| (note.0.to_bits(), note.1),
    );
    let text = html! {
        div.scroll { table {
            thead { tr {
                th { "Measure" } th { "Baseline" } th { "Code" } @for tolerance in TOLERANCES.into_iter().filter(|&own| claims.iter().any(|claim| claim.tolerance == own)) { th { (tolerance) } }
            } }
            @for (id, _) in CLAIMS.into_iter().filter(|own| own.0 != CLAIMS[7].0) { tbody {
                @for (_, row) in group_by_key(claims.iter().filter(|claim| claim.id == id), key) { tr {
                    td { code { (id) } div.quiet { (row[0].measure) ", " (paper(row[0])) } }
                    td { (baseline(row[0])) }
                    td { @if row[0].timed { (row[0].implementation.name()) } @else { "both" } }
                    @for claim in row { td { (figure(claim)) } }
                } }
            } }
        } }
        ul { @for ((tolerance, note), _) in notes { li { "At " (f64::from_bits(tolerance)) ", " (note) "." } } }
    };
    Section::new("Verdicts at every tolerance", text, Vec::new())
}

/// The headline verdicts, for a terminal.
pub(super) fn text(claims: &[Claim]) -> String {
    let mut text = String::new();
    for (id, statement) in CLAIMS {
        let mut table = Table::new(&[""; 5]);
        for row in rows(claims, id) {
            let cell = |n: usize| {
                let code =
                    |claim: &Claim| if claim.timed { claim.implementation.name() } else { "count" };
                row.get(n).map(|claim| {
                    format!("{} {} {}", code(claim), ours(claim), claim.verdict.name())
                })
            };
            let what = if id == "pcg-rougher" {
                format!("{}: {}", row[0].measure, row[0].baseline)
            } else {
                baseline(row[0])
            };
            table.add([
                String::new(),
                what,
                paper(row[0]),
                cell(0).unwrap_or_default(),
                cell(1).unwrap_or_default(),
            ]);
        }
        text += &format!("{statement}: {}{table}", summary(claims, id).to_uppercase());
    }
    text
}
