//! The guesses under a fixed number of iterations, and under both protocols.

use std::ops::RangeInclusive;

use eddylab_formats::format;
use eddylab_formats::table::Table;
use eddylab_lab::paper::{HEADLINE, METHOD, experiment};
use eddylab_lab::record::{Protocol, Records, Run};
use maud::html;

use super::GAUSS_SEIDEL;
use crate::Section;
use crate::figures::{Axis, Scale};
use crate::group::{ValueWithInterval, divergence, group_by_key, groups, show};
use crate::plots::{self, DIVERGENCE};
use crate::words::{brief, span};

/// The caps that real-time loops use.
const USUAL_CAPS: RangeInclusive<usize> = 2..=64;

/// For each cap, the divergence from the advected pressure over that from the last one.
fn ratios(records: Records) -> Vec<(usize, ValueWithInterval)> {
    let groups = groups(records.runs(experiment::CAPS));
    let ratios =
        group_by_key(&groups, |own| own.case.cap).into_iter().filter_map(|(cap, rivals)| {
            let [reused, paper] = [GAUSS_SEIDEL[1], METHOD]
                .map(|name| rivals.iter().find(|own| own.case.backend == name));
            Some((cap?, reused?.paired_ratio(paper?, divergence)))
        });
    ratios.collect()
}

/// The end of a sentence on what advecting does under the [`USUAL_CAPS`].
pub(super) fn under_caps(records: Records) -> Option<String> {
    let mut usual = ratios(records);
    usual.retain(|(cap, ratio)| USUAL_CAPS.contains(cap) && ratio.0.is_finite());
    let percents = || usual.iter().map(|own| 100.0 * (own.1.0 - 1.0));
    let (least, most) = (percents().reduce(f64::min)?, percents().reduce(f64::max)?);
    let change = match least.signum() == most.signum() {
        true => format!(
            "{}% {}",
            span(percents().map(f64::abs), brief),
            if most > 0.0 { "more" } else { "less" }
        ),
        false => format!("from {}% less to {}% more", brief(-least), brief(most)),
    };
    let caps = span(usual.iter().map(|own| own.0 as f64), |cap| cap.to_string());
    Some(format!("with a fixed {caps} sweeps a frame, advecting it leaves {change} divergence"))
}

/// Adds the figure and the table of every cap to a section's details.
pub(super) fn with_caps(mut section: Section, records: Records) -> Section {
    let groups = groups(records.runs(experiment::CAPS));
    let Some(first) = groups.first() else { return section };
    let caption = format!(
        "The root mean square over the box, averaged over {} frames in closed loop. Anything below 10⁻⁶ is drawn there.",
        first.case.frames
    );
    let words = ["divergence-by-cap", "Divergence against the iteration cap", &caption];
    section.figures.push(
        plots::along(
            words,
            &groups,
            "cap",
            Axis::new(DIVERGENCE, Scale::Log).cut_off(1e-6),
            divergence,
        )
        .folded(),
    );
    let mut table = Table::new(&["sweeps a frame", "divergence, advected over reused"]);
    ratios(records)
        .into_iter()
        .for_each(|(cap, ratio)| table.add([cap.to_string(), show(ratio, "×")]));
    let text = html! { p {
        "A real-time loop takes a fixed number of iterations, and what they leave unsolved comes back in the next frame. \
         A run is unstable once its pressure is ten times the largest of the exactly solved run, \
         or its divergence is twice the total that the exact run has removed."
    } };
    section.with_details(text).with_table("advecting-under-a-cap", table)
}

/// Adds the iterations from each guess, in replay and in closed loop, to a section's details.
pub(super) fn with_protocols(section: Section, records: Records) -> Section {
    let (groups, mut table) = (
        groups(records.runs(experiment::PROTOCOLS)),
        Table::new(&["Backend", "Replay", "Closed loop"]),
    );
    for (backend, groups) in group_by_key(&groups, |group| group.case.backend.clone()) {
        let under = |protocol| match groups.iter().find(|group| group.case.protocol == protocol) {
            Some(group) => {
                group.flaw().unwrap_or_else(|| show(group.estimate(Run::iterations), ""))
            }
            None => format::NONE.to_owned(),
        };
        table.add([backend, under(Protocol::Replay), under(Protocol::ClosedLoop)]);
    }
    let text = html! { p {
        "Iterations a frame to " (HEADLINE) ". In replay every backend solves the systems of one exactly solved run, \
         so its guess is built from exact pressures, and looks better than it would in practice. In closed loop it drives its own simulation."
    } };
    if table.is_empty() { section } else { section.with_details(text).with_table("guesses", table) }
}
