//! The self-contained HTML page, with its sections on conditions and provenance.

use eddylab_lab::record::{Origin, OriginKind, Reading, Record};
use indexmap::IndexSet;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::group::group_by_key;
use super::record_set::RecordSet;
use super::{Report, Section, caveats};
use eddylab_formats::format;

pub const PAGE: &str = "report.html";
/// A page with this many sections links to them from its top.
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
    Section::new("Conditions", text, Vec::new())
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
    svgs: &[String],
    record_set: &RecordSet,
    machines: &[usize],
) -> String {
    let names: IndexSet<String> = machines
        .iter()
        .map(|&n| &record_set.machines[n].provenance)
        .map(|made| format!("{} ({})", made.device.as_ref().unwrap_or(&made.cpu), made.simd))
        .collect();
    let core = record_set.machines[machines[0]].core.as_ref().filter(|_| machines.len() == 1);
    let scenes = record_set.sweeps.values().flat_map(|sweep| &sweep.props).take(50);
    let origins = machines.iter().flat_map(|n| &record_set.remarks[n].origins);
    let origins = Vec::from_iter(
        group_by_key(origins, |own| (&own.name, &own.fingerprint, &own.greeting))
            .into_iter()
            .map(|own| own.1[0]),
    );
    let adapters: IndexSet<_> =
        machines.iter().flat_map(|n| &record_set.remarks[n].adapters).collect();
    let body = html! {
        p.quiet {
            "Measured by eddylab on " (Vec::from_iter(names).join(" and "))
            @if let Some(core) = core { ". Kind of core: " (format::core(core)) } "."
        }
        @for caveat in caveats::of(record_set, machines) { p.caveat { (caveat.replace('`', "")) } }
        (sections(report, svgs))
        h2 { "Provenance" }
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
    document(&report.title, body)
}

/// Renders the sections. `svgs` has one SVG for each figure, in order.
pub(super) fn sections(report: &Report, svgs: &[String]) -> Markup {
    let mut svgs = svgs.iter().zip(1..);
    let is_shown = |own: &&Section| !own.text.0.is_empty() || !own.figures.is_empty();
    let shown = Vec::from_iter(report.sections.iter().filter(is_shown).zip(1..));
    html! {
        @if shown.len() >= SECTIONS_WITH_CONTENTS {
            nav aria-label="Contents" {
                @for (section, number) in &shown { a href={ "#section-" (number) } { (section.title) } }
            }
        }
        @for (section, number) in shown {
            section id={ "section-" (number) } {
                h2 { (section.title) }
                (section.text)
                @for (name, _) in &section.tables { p.quiet { "tables/" (name) ".csv, .md, .tex" } }
                @for (figure, (svg, number)) in section.figures.iter().zip(&mut svgs) {
                    figure id=(figure.name) {
                        @if figure.is_private {
                            img src={ "figures/" (figure.file_name()) ".svg" } alt={ (figure.title) ", from the user's own picture" };
                        } @else { (PreEscaped(svg)) }
                        figcaption {
                            b { "Figure " (number) ". " (figure.title) "." } " " (figure.caption) " "
                            span.quiet { "figures/" (figure.name) ".svg, .pdf, .png, .csv" }
                        }
                    }
                }
            }
        }
    }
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
