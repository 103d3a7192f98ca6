//! A measurement's value along each axis of a report.

use eddylab_lab::experiment::{columns, labels};
use eddylab_lab::record::{Adapter, Case, Code};

use super::words::slug;

pub(super) fn axes() -> Vec<&'static str> {
    ["machine"].into_iter().chain(columns()).chain(["implementation", "backend"]).collect()
}

pub(super) fn axis(name: &str) -> Option<usize> {
    axes().iter().position(|own| *own == name)
}

/// Its value along each of the [`axes`].
pub(super) fn of(machine: &str, case: &Case, adapter: Option<&Adapter>, code: Code) -> Vec<String> {
    let label = |(name, own)| adapter.filter(|_| name == "device").map_or(own, Adapter::label);
    let last = [code.name().to_owned(), case.backend.clone()];
    [machine.to_owned()]
        .into_iter()
        .chain(columns().zip(labels(case)).map(label))
        .chain(last)
        .collect()
}

/// What a series is called, which lies at `value` along the axis `name`.
pub(super) fn series_name(name: &str, value: &str) -> String {
    if name == "backend" { value.to_owned() } else { format!("{name} {value}") }
}

/// The end of a file's name: the fewest words that tell one of `all` from the others,
/// along the axes in `fixed`.
pub(super) fn suffix(own: &[String], all: &[&[String]], fixed: &[usize]) -> String {
    let (names, mut rivals) = (axes(), all.to_vec());
    let tells = |&&n: &&usize| {
        let before = rivals.len();
        rivals.retain(|other| other[n] == own[n]);
        rivals.len() < before && !own[n].is_empty()
    };
    let word =
        |&n: &usize| match own[n].starts_with(|c: char| c.is_ascii_digit()) && names[n] != "grid" {
            true => format!("{} {}", names[n], own[n]),
            false => own[n].clone(),
        };
    let words = slug(&Vec::from_iter(fixed.iter().filter(tells).map(word)).join(" "));
    if words.is_empty() { words } else { format!("-{words}") }
}
