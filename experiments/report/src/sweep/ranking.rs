//! What a sweep over several scenes says as a whole: which backend is fastest, and where advecting
//! the pressure helps.

use eddylab_lab::statistics::mean;
use eddylab_solvers::registry::split_backend;
use indexmap::IndexSet;
use maud::html;

use super::{Row, Rows, axes, axis};
use crate::digest::Measure;
use crate::figures::{Body, Figure, Map};
use crate::group::{ValueWithInterval, group_by_key};
use crate::{RecordSet, Section};
use eddylab_formats::format;
use eddylab_formats::table::Table;

const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 12;
const MOST_MAPS: usize = 8;

/// Ranks the backends by time. Only settings with a tolerance count, so errors are equal.
fn ranks(rows: &Rows) -> Table {
    let rank = |(backend, entries): (&String, Vec<Option<f64>>)| {
        let ratios = || entries.iter().flatten().copied();
        let (usual, missed) = (mean(ratios().map(f64::ln)).exp(), entries.len() - ratios().count());
        let wins =
            format!("{} of {}", ratios().filter(|&ratio| ratio == 1.0).count(), entries.len());
        let [typical, worst] = [usual, ratios().fold(f64::NAN, f64::max)]
            .map(|own| format::with_unit(&format::number(own), "×"));
        (usual.abs(), [backend.clone(), typical, worst, wins, missed.to_string()])
    };
    let mut all = super::profile::ratios(rows, Measure::Time);
    let has_times = all.iter().any(|own| own.1.iter().any(Option::is_some));
    all.retain(|_| has_times);
    let mut ranked = Vec::from_iter(all.into_iter().map(rank));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut table = Table::new(&[
        "backend",
        "time over the fastest",
        "at worst",
        "fastest in",
        "unstable or short in",
    ]);
    ranked.into_iter().for_each(|own| table.add(own.1));
    table
}

/// A heat map for one method: the ratio of the `advected` guess to the `previous` one.
fn map(
    rows: &Rows,
    record_set: &RecordSet,
    method: &str,
    ratios: &[(&Row, ValueWithInterval)],
) -> Figure {
    let place = |name| axis(name).expect("it is an axis");
    let (scene, time_step) = (place("scene"), place("time_step"));
    let mut steps = Vec::from_iter(
        ratios.iter().map(|own| (own.0.group.case.time_step, &own.0.settings[time_step])),
    );
    steps.sort_by(|a, b| a.0.unwrap_or(0.0).total_cmp(&b.0.unwrap_or(0.0)));
    let columns = IndexSet::<&String>::from_iter(steps.into_iter().map(|own| own.1));
    // The frames follow from the time step. Counts do not depend on machine or implementation.
    let free = ["time_step", "frames", "machine", "implementation"].map(place);
    let others = Vec::from_iter(rows.varying.iter().copied().filter(|n| !free.contains(n)));
    let lines =
        group_by_key(ratios, |own| Vec::from_iter(others.iter().map(|&n| &own.0.settings[n])));
    let line = |(_, cells): &(_, Vec<&(&Row, ValueWithInterval)>)| {
        let own = &cells[0].0.settings;
        let namesakes = || {
            ratios.iter().map(|other| &other.0.settings).filter(|other| other[scene] == own[scene])
        };
        let tells = |n: &&usize| namesakes().any(|other| other[**n] != own[**n]);
        let words = others.iter().filter(tells).map(|&n| format!(", {} {}", axes()[n], own[n]));
        let cell = |column: &&String| {
            cells.iter().find(|own| own.0.settings[time_step] == **column).map(|own| own.1)
        };
        (
            own[scene].clone() + &words.collect::<String>(),
            columns.iter().take(MOST_COLUMNS).map(cell).collect(),
        )
    };
    let label =
        |column: &&String| if column.is_empty() { "its own".to_owned() } else { (*column).clone() };
    let body = Body::Map(Map {
        across: (
            "time step (s)".to_owned(),
            columns.iter().take(MOST_COLUMNS).map(label).collect(),
        ),
        rows: lines.iter().take(MOST_ROWS).map(line).collect(),
        key: "Advected over previous: blue helps, red hurts.".to_owned(),
    });
    let caption = "Iterations starting from the advected pressure, divided by those from the last pressure. With no tolerance, the ratio is of the remaining divergence.";
    let figure = Figure::new(
        format!("advecting-{method}"),
        format!("Where advecting the pressure helps {method}"),
        caption,
        body,
    );
    super::plots::sourced(figure, record_set, &Vec::from_iter(ratios.iter().map(|own| own.0)))
}

fn maps(rows: &Rows, record_set: &RecordSet) -> Vec<Figure> {
    let ratios = rows.rivals().flat_map(|rivals| {
        rivals.iter().filter_map(move |row| {
            let (method, Some("advected")) = split_backend(&row.group.case.backend) else {
                return None;
            };
            let still = rivals
                .iter()
                .find(|own| split_backend(&own.group.case.backend) == (method, Some("previous")))?;
            let measure = if row.group.case.tolerance.is_some() {
                Measure::Iterations
            } else {
                Measure::Divergence
            };
            Some((method, (row, still.group.paired_ratio(&row.group, |own| own.get(measure)))))
        })
    });
    let methods = group_by_key(ratios, |own| own.0).into_iter().take(MOST_MAPS);
    methods
        .map(|(method, own)| {
            map(rows, record_set, method, &Vec::from_iter(own.into_iter().map(|own| own.1)))
        })
        .collect()
}

/// The section and its terminal text, or `None` unless the scene or the time step varies.
pub(super) fn summarise(
    rows: &Rows,
    record_set: &RecordSet,
    suffix: &str,
) -> Option<(Section, String)> {
    ["scene", "time_step"].into_iter().filter_map(axis).find(|n| rows.varying.contains(n))?;
    let (table, mut figures) = (ranks(rows), maps(rows, record_set));
    figures.iter_mut().for_each(|figure| figure.name += suffix);
    if table.is_empty() {
        return Some((Section::new("Across the scenes", html! {}, figures), String::new()));
    }
    let legend = "Each solve's time over the fastest backend's in the same settings, as a geometric mean over the settings in which it met the tolerance.";
    let text = format!("\n{}{legend}\n", table.first(super::TERMINAL_ROWS));
    let section = Section::new(
        "Across the scenes",
        html! { p { (legend) } (table.first(super::PAGE_ROWS)) },
        figures,
    );
    Some((section.exporting(format!("ranking{suffix}"), table), text))
}
