//! The self-contained HTML page.

use eddylab_lab::record::Record;
use maud::{DOCTYPE, PreEscaped, html};

use super::Report;

/// Any one `record` tells of the machine and the user's inputs.
pub(super) fn render(report: &Report, Record { provenance: made, props, .. }: &Record) -> String {
    let mut numbers = 1..;
    let is_given = |value: &serde_json::Value| {
        !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
    };
    let given = props.as_object().into_iter().flatten().filter(|(_, value)| is_given(value));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (report.title) }
                p.quiet { "Measured by eddylab on " (made.cpu) " (" (made.simd) "). Times are this machine's." }
                @if let Some(caveat) = made.caveat() { p.caveat { (caveat) } }
                @for section in &report.sections {
                    section {
                        h2 { (section.title) }
                        (section.text)
                        @for (figure, number) in section.figures.iter().zip(&mut numbers) {
                            figure id=(figure.name) {
                                (PreEscaped(figure.svg(None)))
                                figcaption {
                                    b { "Figure " (number) ". " (figure.title) "." } " " (figure.caption) " "
                                    span.quiet { "figures/" (figure.name) ".svg, .png, .csv" }
                                }
                            }
                        }
                    }
                }
                h2 { "Provenance" }
                p {
                    "eddylab " (made.version) " " (made.commit) ", built by " (made.compiler) " for " (made.target)
                    " at opt-level " (made.optimisation) ". " (made.cpu) ", " (made.simd) ", " (made.threads) " threads. "
                    "Every figure comes from " code { "records.jsonl" } ", and " code { "eddylab report" } " draws it again."
                }
                ul { @for (name, value) in given {
                    li { (name) ": " @match value.as_array().filter(|_| name == "touches") {
                        Some(touches) => (touches.len()),
                        None => (value),
                    } }
                } }
            }
        }
    };
    page.into_string()
}
