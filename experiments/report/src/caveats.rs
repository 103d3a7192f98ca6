//! What a reader must know before trusting a report. Caveats are derived only from the records, so
//! any report drawn from them has the same ones.

use eddylab_lab::record::{Adapter, Origin, OriginKind, Plot, Provenance, Record};
use indexmap::IndexSet;

use super::group::group_by_key;
use super::record_set::RecordSet;
use super::words::listed;
use eddylab_formats::format;

pub(super) const SOFTWARE: &str = "Software-rendered: not a GPU's times";
const TRIAL: &str = "A trial, on small grids and a few frames: its figures mean nothing.";
const PICTURE: &str = "This report shows your own photo or mask. Only the files in figures/ and pictures/ hold it, \
    and the page links to them: leave those out to share the rest.";
const NO_PICTURE: &str =
    "The pictures made from the user's photo or mask are not beside the records, and are left out.";

fn of_origin(Origin { name, kind, doubt, .. }: &Origin) -> Option<String> {
    let doubt = doubt.as_ref().map(|doubt| format!("The times of `{name}` are in doubt: {doubt}."));
    let own = || {
        format!(
            "`{name}` is an outside solver, whose times are self-reported, except in real-time loops."
        )
    };
    doubt.or((*kind == OriginKind::Outside).then(own))
}

/// The caveats of some machines. If there are several, each caveat names those that it is of.
pub(super) fn of(record_set: &RecordSet, machines: &[usize]) -> Vec<String> {
    let of_machine = |&n: &usize| {
        let (machine, remarks) =
            (&record_set.machines[n], || record_set.shown_with(n).map(|n| &record_set.remarks[&n]));
        let (timed, disturbed) =
            remarks().fold((0, 0), |sums, own| (sums.0 + own.timed, sums.1 + own.disturbed));
        let all = [
            machine.provenance.caveat().map(str::to_owned),
            machine.is_trial.then(|| TRIAL.to_owned()),
            (disturbed > 0).then(|| format!("Other programs disturbed {disturbed} of the {timed} timings, even when they were repeated: measure again on a quieter machine.")),
            machine.provenance.clock_step.filter(|&step| step >= 50_000).map(|step| {
                format!("The clock ticks every {}, so a budget gives the mean of stages that take only a few ticks.", format::seconds(step as f64 * 1e-9))
            }),
            remarks().any(|own| own.shows_picture).then(|| PICTURE.to_owned()),
            remarks().any(|own| own.lacks_picture).then(|| NO_PICTURE.to_owned()),
        ];
        let origins = remarks().flat_map(|own| &own.origins).filter_map(of_origin);
        let adapters = remarks().flat_map(|own| &own.adapters).filter_map(Adapter::caveat);
        IndexSet::<String>::from_iter(all.into_iter().flatten().chain(adapters).chain(origins))
    };
    let each = machines.iter().flat_map(|n| of_machine(n).into_iter().map(move |text| (text, *n)));
    let named =
        group_by_key(each, |own| own.0.clone()).into_iter().map(|(text, own)| {
            match machines.len() {
                1 => text,
                _ => format!("{}: {text}", listed(own.iter().map(|own| record_set.label(own.1)))),
            }
        });
    named.chain(record_set.gaps.iter().cloned()).collect()
}

pub(super) const REPLAY: &str = "Results on a trace are replay only: a trace is a recording, so the solver's errors do not affect later frames.";
pub(super) const SYSTEM: &str = "On a single system, each solve includes its set-up, and the divergence is the root mean square of the residual.";

/// What to say of a record that is of the user's own systems.
pub(super) fn of_replay(record: &Record) -> Option<&'static str> {
    first_true([(record.is_of_trace(), REPLAY), (record.is_of_system(), SYSTEM)])
}

/// What a figure asks for that the records do not have.
pub(super) fn of_plot(
    plot: &Plot,
    is_drawn: bool,
    is_series: impl Fn(&str) -> bool,
) -> Vec<String> {
    let Plot { name, x, y, look, .. } = plot;
    let undrawn = (!is_drawn)
        .then(|| format!("the figure `{name}` is not drawn: no case has both `{x}` and `{y}`"));
    let named =
        look.only.iter().chain(look.labels.iter().map(|own| &own.0)).filter(|own| !is_series(own));
    let unknown =
        named.map(|own| format!("the figure `{name}` names the series `{own}`, which no case has"));
    undrawn.into_iter().chain(unknown).collect()
}

/// A short warning to print on a figure of a machine's times, if they cannot be trusted.
pub(super) fn heading(
    record_set: &RecordSet,
    machine: usize,
    is_software: bool,
) -> Option<&'static str> {
    let own = &record_set.machines[machine];
    let headings = [
        (own.is_trial, "A trial: not a measurement"),
        (record_set.remarks[&machine].disturbed > 0, "Other programs disturbed some timings"),
    ];
    figure_warning(&own.provenance, is_software).or(first_true(headings))
}

/// The part of a [`heading`] that depends only on the build and the device.
pub fn figure_warning(provenance: &Provenance, is_software: bool) -> Option<&'static str> {
    first_true([
        (provenance.emulated, "Emulated: not a real processor's times"),
        (is_software, SOFTWARE),
        (provenance.caveat().is_some(), "Unoptimised build"),
    ])
}

fn first_true<const N: usize>(texts: [(bool, &'static str); N]) -> Option<&'static str> {
    texts.into_iter().find(|own| own.0).map(|own| own.1)
}
