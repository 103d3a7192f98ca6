//! The self-contained HTML page, with its sections on conditions and provenance.

use eddylab_lab::record::{Origin, OriginKind, Reading, Record};
use indexmap::IndexSet;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::group::group_by_key;
use super::record_set::RecordSet;
use super::{Report, Section, caveats};
use crate::figures::{Drawing, Figure};
use eddylab_formats::format;

pub const PAGE: &str = "report.html";
/// A page with this many sections links to them after its answer.
const SECTIONS_WITH_CONTENTS: usize = 5;

/// The "Conditions" section of one view: pinning, throttling, sensors and the user's inputs.
pub(super) fn method(records: &[&Record]) -> Section {
    let states: Vec<_> = records.iter().filter_map(|record| record.conditions.as_ref()).collect();
    let range = |read: fn(&Reading) -> Option<f64>, unit: &str| {
        let values = || states.iter().flat_map(|own| &own.readings).filter_map(read);
        let ends = values().reduce(f64::min).zip(values().reduce(f64::max));
        ends.map_or("could not be read".to_owned(), |(low, high)| {
            format!("was {} to {} {unit}", format::number(low), format::number(high))
        })
    };
    let count = |is: fn(&eddylab_lab::record::Conditions) -> bool| {
        states.iter().filter(|own| is(own)).count()
    };
    let props: IndexSet<String> = records.iter().flat_map(|record| given(&record.props)).collect();
    let text = html! {
        @if !states.is_empty() { p {
            "Of " (states.len()) " timed records, " (count(|own| !own.pinned.is_empty())) " were pinned, as the kernel confirmed. "
            (count(|own| own.attempts > 1)) " were timed again after the core had cooled, and " (count(|own| own.throttled))
            " were still more than 10% throttled. The requested frequency " (range(|own| own.khz.map(|khz| khz as f64 / 1e6), "GHz"))
            ", and the temperature " (range(|own| own.celsius.map(f64::from), "°C")) "."
        } }
        @if !props.is_empty() { ul { @for own in props { li { (own) } } } }
    };
    Section::new("Conditions", html! {}, Vec::new()).with_details(text)
}

/// The user's inputs to a scene, each as `name: value`.
fn given(props: &serde_json::Value) -> Vec<String> {
    let is_given = |value: &serde_json::Value| {
        !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
    };
    let fields = props.as_object().into_iter().flatten().filter(|(_, value)| is_given(value));
    fields
        .map(|(name, value)| {
            format!("{name}: {}", value.as_str().map_or(value.to_string(), str::to_owned))
        })
        .collect()
}

fn describe(Origin { kind, fingerprint, greeting, .. }: &Origin) -> String {
    let kind = if *kind == OriginKind::Python { "written in Python" } else { "an outside solver" };
    let said = greeting
        .iter()
        .filter(|text| !text.is_empty())
        .map(|text| format!(" It calls itself “{text}”."));
    format!("{kind}, whose code has the fingerprint {fingerprint}.{}", String::from_iter(said))
}

pub(super) fn render(
    report: &Report,
    drawings: &[Drawing],
    record_set: &RecordSet,
    machines: &[usize],
) -> String {
    let names = crate::words::listed(machines.iter().map(|&n| record_set.describe(n)));
    let scenes = record_set.sweeps.values().flat_map(|sweep| &sweep.props).take(50);
    let origins = machines.iter().flat_map(|n| &record_set.remarks[n].origins);
    let origins = Vec::from_iter(
        group_by_key(origins, |own| (&own.name, &own.fingerprint, &own.greeting))
            .into_iter()
            .map(|own| own.1[0]),
    );
    let adapters: IndexSet<_> =
        machines.iter().flat_map(|n| &record_set.remarks[n].adapters).collect();
    let provenance = html! {
        p { "Every figure comes from the records, and " code { "eddylab report" } " draws it again." }
        ul {
            @for &n in machines {
                @let (made, core) = (&record_set.machines[n].provenance, &record_set.machines[n].core);
                li {
                    b { (record_set.label(n)) ": " } "eddylab " (made.version) " " (made.commit) ", built by " (made.compiler) " for "
                    (made.target) " at opt-level " (made.optimisation) ". "
                    @if record_set.label(n) != made.cpu { (made.cpu) ", " } (made.simd) ", " (made.threads) " threads"
                    @if let Some(core) = core { "; " (format::core(core)) } "."
                }
            }
            @for own in adapters {
                li { b { (own.label()) ": " } (own.driver) ", through " (own.api) ", timed by " (if own.timestamps { "timestamp queries" } else { "the wall clock" }) "." }
            }
            @for origin in origins { li { b { (origin.name) ": " } (describe(origin)) } }
            @for (scene, props) in scenes {
                @let given = given(&serde_json::from_str(props).unwrap_or_default());
                @if !given.is_empty() { li { b { (scene) ": " } (given.join("; ")) } }
            }
        }
    };
    let body = html! {
        p.quiet { "Measured by eddylab on " (names) "." }
        @for caveat in caveats::of(record_set, machines) { p.caveat { (caveat.replace('`', "")) } }
        (sections(report, drawings))
        details { summary { "Provenance" } (provenance) }
    };
    document(&report.title, body)
}

pub(super) fn badge(verdict: &str) -> Markup {
    html! { span class={ "verdict " (verdict.replace(' ', "-")) } { (verdict) } }
}

/// A sentence, with code between backticks.
fn prose(text: &str) -> Markup {
    html! { @for (n, piece) in text.split('`').enumerate() { @if n % 2 == 0 { (piece) } @else { code { (piece) } } } }
}

fn figure(&(figure, drawing): &(&Figure, &Drawing)) -> Markup {
    html! { figure id=(figure.name) style={ "--units: " (drawing.size[0].round()) } {
        div.scroll {
            @if figure.is_private {
                img src={ "figures/" (figure.name) ".svg" } alt={ (figure.title) ", from the user's own picture" };
            } @else { (PreEscaped(&drawing.svg)) }
        }
        figcaption { b { (figure.title) "." } " " (figure.full_caption()) " " span.quiet { "figures/" (figure.name) } }
    } }
}

/// A section's findings beside its first figure, then the rest, and then its folded details.
fn section(own: &Section, drawings: &[Drawing], is_first: bool) -> Markup {
    let (folded, mut shown): (Vec<_>, Vec<_>) =
        own.figures.iter().zip(drawings).partition(|own| own.0.is_folded);
    let first = (!own.findings.is_empty() && !shown.is_empty()).then(|| shown.remove(0));
    let is_answer = is_first && !own.findings.is_empty();
    let tables =
        html! { @for (name, _) in &own.tables { p.quiet { "tables/" (name) ".csv, .md, .tex" } } };
    html! {
        @if is_open(own) && !is_answer {
            h2 { (own.title) @if let Some(verdict) = &own.verdict { " " (badge(verdict)) } }
        }
        @if !own.findings.is_empty() {
            div.beside { div { @for text in &own.findings { p { (prose(text)) } } } @if let Some(first) = first { (figure(&first)) } }
        }
        (own.text)
        @if !shown.is_empty() { div.figures { @for own in &shown { (figure(own)) } } }
        @if own.details.0.is_empty() && folded.is_empty() { (tables) } @else {
            details {
                summary { @if is_open(own) { "Details" } @else { (own.title) } }
                div.figures { @for own in &folded { (figure(own)) } } (own.details) (tables)
            }
        }
    }
}

/// Whether it has anything that is not folded.
fn is_open(section: &Section) -> bool {
    !section.findings.is_empty()
        || !section.text.0.is_empty()
        || section.figures.iter().any(|own| !own.is_folded)
}

/// Renders the sections, with the contents after the first. `drawings` has one for each figure.
pub(super) fn sections(report: &Report, mut drawings: &[Drawing]) -> Markup {
    let numbered = || report.sections.iter().zip(1..);
    let listed = Vec::from_iter(numbered().skip(1).filter(|own| is_open(own.0)));
    html! { @for (own, number) in numbered() {
        @let drawings = drawings.split_off(..own.figures.len()).unwrap_or_default();
        section id={ "section-" (number) } { (section(own, drawings, number == 1)) }
        @if number == 1 && listed.len() >= SECTIONS_WITH_CONTENTS {
            nav aria-label="Contents" { ul { @for (own, number) in &listed { li {
                a href={ "#section-" (number) } { (own.title) } @if let Some(verdict) = &own.verdict { " " (badge(verdict)) }
            } } } }
        }
    } }
}

pub(super) fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}
