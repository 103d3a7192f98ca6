//! Numbers and lists, as they stand in a sentence or in a file's name.

use eddylab_formats::format;
use eddylab_lab::record::Provenance;
use indexmap::IndexSet;

/// Two significant digits, or a whole number.
pub(super) fn brief(value: f64) -> String {
    match value.abs() {
        9.95..1e6 => format!("{value:.0}"),
        size @ 1e-2..9.95 => format!("{value:.*}", (1.0 - (size * 1.005).log10().floor()) as usize),
        _ => format::number(value),
    }
}

/// The least and the greatest of some values, as in `1.2× to 3.0×`.
pub(super) fn span(values: impl Iterator<Item = f64>, write: impl Fn(f64) -> String) -> String {
    let ends = values.fold([f64::NAN; 2], |[low, high], own| [low.min(own), high.max(own)]);
    let [low, high] = ends.map(write);
    if low == high { low } else { format!("{low} to {high}") }
}

pub(super) fn times(ratio: f64) -> String {
    brief(ratio) + "×"
}

/// As in `a, b and c`. Beyond four, the rest are counted.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = Vec::from_iter(IndexSet::<String>::from_iter(items));
    if items.len() > 4 {
        let rest = items.drain(3..).count();
        items.push(format!("{rest} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The fewest and the most seeds of some cases.
pub(super) fn seeds(counts: impl Iterator<Item = usize>) -> String {
    match &*span(counts.map(|count| count as f64), |count| count.to_string()) {
        "1" => "one seed".to_owned(),
        counts => format!("{counts} seeds"),
    }
}

pub(super) fn slug(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(80).collect()
}

/// The device or the processor.
pub fn hardware(made: &Provenance) -> String {
    made.device.clone().unwrap_or(made.cpu.clone()) + if made.emulated { " (emulated)" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_has_two_digits_and_short_lists() {
        assert_eq!(
            [0.372, 0.998, 1.69, 9.96, 2990.4].map(brief),
            ["0.37", "1.0", "1.7", "10", "2990"]
        );
        let first = |count| listed((1..=count).map(|n: u8| n.to_string()));
        assert_eq!([1, 3, 6].map(first), ["1", "1, 2 and 3", "1, 2, 3 and 3 more"]);
        assert_eq!(
            [seeds([1].into_iter()), seeds([5, 1].into_iter())],
            ["one seed", "1 to 5 seeds"]
        );
    }
}
