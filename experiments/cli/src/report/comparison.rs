//! Two runs of the same cases, side by side.

use std::path::Path;

use eddylab_lab::record::Provenance;
use indexmap::IndexSet;
use serde_json::json;

use super::cases::{AXES, settings};
use super::digest::{Digest, Measure};
use super::group::{Group, gather, groups_by, setting, show};
use crate::console;
use crate::failure::{Failure, Result};
use crate::files::records;
use crate::table::Table;

/// A divergence below this is rounding, and its ratio says nothing.
const ROUNDING: f64 = 1e-9;

/// Reads a run. A digest's `props` is the place in `contexts` of all else that two cases must share
/// to be compared: the experiment, the kind of core and the props.
fn read(
    path: &Path,
    contexts: &mut IndexSet<[String; 3]>,
    machines: &mut IndexSet<Provenance>,
) -> Result<Vec<Digest>> {
    let mut digests = Vec::new();
    for file in records::find(path)? {
        records::for_each(&file, &mut |record| {
            let core = record.core.as_ref().map(|core| core.name.clone()).unwrap_or_default();
            let props =
                contexts.insert_full([record.experiment.clone(), core, record.props.to_string()]).0;
            let machine = machines.insert_full(record.provenance.clone()).0;
            digests.extend(Digest::of(&record, &mut 0).into_iter().map(|own| Digest {
                props,
                machine,
                ..own
            }));
            Ok(())
        })?;
    }
    digests.sort_by_key(|digest| digest.place);
    Ok(digests)
}

/// Prints B over A, and fails if a case has broken or one of the `measures` has surely grown by more
/// than the threshold.
pub fn compare(
    paths: [&Path; 2],
    measures: &[String],
    threshold: f64,
    as_json: bool,
) -> Result<()> {
    let (mut contexts, mut machines) = (IndexSet::new(), IndexSet::new());
    let digests = [
        read(paths[0], &mut contexts, &mut machines)?,
        read(paths[1], &mut contexts, &mut machines)?,
    ];
    let groups = digests
        .each_ref()
        .map(|digests| groups_by(digests, |own| (own.props, own.code, own.machine)));
    let sided = groups
        .iter()
        .enumerate()
        .flat_map(|(side, groups)| groups.iter().map(move |group| (side, group)));
    let cases = gather(sided, |&(_, group)| {
        (setting(group.case), &group.case.backend, group.runs[0].props, group.runs[0].code)
    });
    let (mut pairs, mut unmatched): (Vec<[&Group<Digest>; 2]>, _) = (Vec::new(), 0);
    for (_, found) in cases {
        match found[..] {
            [(0, a), (1, b)] => pairs.push([a, b]),
            [_] => unmatched += 1,
            _ => {
                return Err(Failure::file(
                    paths[found[1].0],
                    "it holds one case from several machines or builds: compare one run with one run",
                ));
            }
        }
    }
    if pairs.is_empty() {
        return Err(Failure::Input(format!(
            "{} and {} have no case in common",
            paths[0].display(),
            paths[1].display()
        )));
    }
    let words = |group: &Group<Digest>| {
        let ([experiment, core, _], code) =
            (contexts[group.runs[0].props].clone(), group.runs[0].code.name().to_owned());
        Vec::from_iter([experiment, core].into_iter().chain(settings(group.case)).chain([code]))
    };
    let (names, first) =
        ([&["experiment", "core"][..], &AXES, &["implementation"]].concat(), words(pairs[0][0]));
    let varying: Vec<usize> = (0..names.len())
        .filter(|&n| pairs.iter().any(|pair| words(pair[0])[n] != first[n]))
        .collect();
    let shown = ["time", "iterations", "divergence", "memory"];
    let mut table = Table::new(&Vec::from_iter(
        varying.iter().map(|&n| names[n]).chain(["backend"]).chain(shown).chain(["verdict"]),
    ));
    let (mut rows, mut regressions) = (Vec::new(), 0);
    for [a, b] in &pairs {
        let ratios = shown.map(|name| {
            let measure = Measure::named(name).expect("it is a measure");
            let floor = if measure == Measure::Divergence { ROUNDING } else { 0.0 };
            a.advantage(b, |own| if own.get(measure) < floor { floor } else { own.get(measure) })
        });
        // One seed gives no interval, so the noise of its repetitions stands in.
        let noise = [a, b]
            .map(|own| own.estimate(|own| own.get(Measure::Noise)).0.max(0.0))
            .into_iter()
            .sum::<f64>();
        let ends = |n: usize| {
            ratios[n].1.unwrap_or(
                [-1.0, 1.0]
                    .map(|side| ratios[n].0 * (1.0 + if n == 0 { side * noise } else { 0.0 })),
            )
        };
        let beyond = |is: &dyn Fn([f64; 2]) -> bool| {
            (0..shown.len()).any(|n| measures.iter().any(|own| own == shown[n]) && is(ends(n)))
        };
        let verdict = match () {
            () if a.is_complete() != b.is_complete() => {
                if a.is_complete() {
                    "BROKEN"
                } else {
                    "mended"
                }
            }
            () if beyond(&|[low, _]| low > 1.0 + threshold) => "REGRESSION",
            () if beyond(&|[_, high]| high > 1.0 + threshold) => "unsure",
            () if beyond(&|[_, high]| high < 1.0 / (1.0 + threshold)) => "better",
            () => "same",
        };
        regressions += usize::from(verdict.starts_with(char::is_uppercase));
        let (own, mut row) = (words(a), json!(a.case));
        table.add(
            varying
                .iter()
                .map(|&n| own[n].clone())
                .chain([a.case.backend.clone()])
                .chain(ratios.map(|own| show(own, "×")))
                .chain([verdict.to_owned()]),
        );
        row.as_object_mut().map(|row| row.remove("seed"));
        (row["experiment"], row["core"], row["implementation"]) = (
            json!(own[0]),
            json!(Some(&own[1]).filter(|core| !core.is_empty())),
            json!(a.runs[0].code),
        );
        row["verdict"] = json!(verdict.to_lowercase());
        for (name, (value, interval)) in shown.into_iter().zip(ratios) {
            (row[format!("{name}_ratio")], row[format!("{name}_ratio_interval")]) =
                (json!(value), json!(interval));
        }
        rows.push(row);
    }
    let host = |group: &Group<Digest>| {
        (&machines[group.runs[0].machine].machine, &machines[group.runs[0].machine].cpu)
    };
    if pairs.iter().any(|[a, b]| host(a) != host(b)) {
        console::warn(
            "the runs are from different machines, so the ratios of time compare those too",
        );
    }
    gather(machines.iter().filter_map(Provenance::caveat), |caveat| *caveat)
        .into_iter()
        .for_each(|own| console::warn(own.0));
    if unmatched > 0 {
        console::warn(format!("{unmatched} cases are in only one of the runs"));
    }
    match as_json {
        true => console::print_json(
            &json!({ "threshold": threshold, "regressions": regressions, "unmatched": unmatched, "results": rows }),
        ),
        false => console::print(format!(
            "{}\nEach figure is B over A, with its 95% interval. `unsure` means that noise could hide a regression.",
            table.without_empty_columns()
        )),
    }
    match regressions {
        0 => Ok(()),
        _ => Err(Failure::Work(format!(
            "{regressions} of {} cases are worse by more than {}%",
            pairs.len(),
            (100.0 * threshold) as f32
        ))),
    }
}
