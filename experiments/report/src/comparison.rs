//! Two runs of the same cases, side by side.

use std::collections::BTreeSet;
use std::path::Path;

use eddylab_lab::experiment::{columns, labels};
use eddylab_lab::record::{Measurement, Provenance};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::digest::Digest;
use super::gate::{Gate, MEASURES, Verdict, ratios};
use super::group::{Group, group_by_key, groups_by, show};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::merging::{self, Merged};
use eddylab_formats::table::Table;

/// The tables that the digests of both runs index into.
#[derive(Default)]
struct Runs {
    /// Indexed by a digest's `props`: the experiment, the kind of core and the scene inputs, which
    /// two cases must also share to be compared.
    contexts: IndexSet<[String; 3]>,
    /// Indexed by a digest's `machine`: the provenance and the repeat number.
    machines: IndexSet<(Provenance, usize)>,
    /// Messages about planned cases that are missing from a run.
    gaps: Vec<String>,
}

type Pair<'a> = [&'a Group<'a, Digest>; 2];

impl Runs {
    fn read(&mut self, path: &Path) -> Result<Vec<Digest>> {
        let (mut digests, mut others) = (Vec::new(), 0);
        let gaps = merging::read(&[path.to_owned()], &mut |Merged { record, repeat, .. }| {
            let core = record.core.as_ref().map(|core| core.name.clone()).unwrap_or_default();
            let props = self
                .contexts
                .insert_full([record.experiment.clone(), core, record.props.to_string()])
                .0;
            let machine = self.machines.insert_full((record.provenance.clone(), repeat)).0;
            let own = Digest::of(&record, &mut 0);
            others +=
                usize::from(own.is_empty() && !matches!(record.measurement, Measurement::Lost(_)));
            digests.extend(own.into_iter().map(|own| Digest { props, machine, ..own }));
            if record.trial {
                console::warn(format!("{} is a trial, whose times mean nothing", path.display()));
            }
            Ok(())
        })?;
        if others > 0 {
            console::warn(format!(
                "{}: {others} curves, pictures, motions and paced loops are not compared",
                path.display()
            ));
        }
        self.gaps.extend(gaps);
        digests.sort_by_key(|digest| digest.place);
        Ok(digests)
    }

    /// A case's value along each of the [`names`].
    fn words(&self, group: &Group<Digest>) -> Vec<String> {
        let ([experiment, core, _], code) =
            (self.contexts[group.runs[0].props].clone(), group.runs[0].code.name().to_owned());
        Vec::from_iter([experiment, core].into_iter().chain(labels(group.case)).chain([code]))
    }

    /// The end of a sentence that names each axis along which two runs share no value.
    fn difference(&self, runs: &[Vec<&Group<Digest>>; 2]) -> String {
        let words =
            |group: &&Group<Digest>| [self.words(group), vec![group.case.backend.clone()]].concat();
        let each = runs.each_ref().map(|groups| Vec::from_iter(groups.iter().map(words)));
        let listed = |values: &IndexSet<&str>| {
            let shown = values.iter().take(3).map(|own| if own.is_empty() { "none" } else { own });
            Vec::from_iter(shown.chain((values.len() > 3).then_some("…"))).join(", ")
        };
        let axes = names().into_iter().chain(["backend"]).enumerate().filter_map(|(n, name)| {
            let [a, b] =
                each.each_ref().map(|cases| IndexSet::from_iter(cases.iter().map(|own| &*own[n])));
            a.is_disjoint(&b).then(|| format!("{name} ({} against {})", listed(&a), listed(&b)))
        });
        let [a, b] = runs.each_ref().map(|groups| {
            BTreeSet::from_iter(groups.iter().map(|own| &self.contexts[own.runs[0].props][2]))
        });
        let inputs =
            a.is_disjoint(&b).then(|| "the scene's inputs, such as its picture or mask".to_owned());
        match Vec::from_iter(axes.chain(inputs)) {
            _ if runs.iter().any(Vec::is_empty) => {
                ": one of them holds no case that can be compared".to_owned()
            }
            found if found.is_empty() => String::new(),
            found => format!(": they differ in {}", found.join(", and in ")),
        }
    }

    fn warn(&self, pairs: &[Pair]) {
        let host = |group: &Group<Digest>| {
            let made = &self.machines[group.runs[0].machine].0;
            (&made.machine, &made.cpu, group.runs[0].adapter.as_ref().map(|own| own.name.clone()))
        };
        if pairs.iter().any(|[a, b]| host(a) != host(b)) {
            console::warn(
                "the runs are from different machines, so the ratios of time compare those too",
            );
        }
        self.machines.iter().filter_map(|own| own.0.caveat()).for_each(console::warn);
        let adapters =
            pairs.iter().flatten().filter_map(|own| own.runs[0].adapter.as_ref()?.caveat());
        IndexSet::<String>::from_iter(adapters).into_iter().for_each(console::warn);
    }

    fn table(&self, pairs: &[Pair], verdicts: &[Verdict]) -> Table {
        let (names, first) = (names(), self.words(pairs[0][0]));
        let varying = Vec::from_iter(
            (0..names.len())
                .filter(|&n| pairs.iter().any(|pair| self.words(pair[0])[n] != first[n])),
        );
        let head = varying
            .iter()
            .map(|&n| names[n])
            .chain(["backend"])
            .chain(MEASURES)
            .chain(["verdict", "note"]);
        let mut table = Table::new(&Vec::from_iter(head));
        for (&pair, verdict) in pairs.iter().zip(verdicts) {
            let (own, backend) = (self.words(pair[0]), pair[0].case.backend.clone());
            let note = pair[1]
                .flaw()
                .into_iter()
                .chain(is_disturbed(pair).then(|| "disturbed".to_owned()));
            let last = [verdict.name().to_owned(), Vec::from_iter(note).join("; ")];
            let figures = ratios(pair).map(|own| show(own, "×"));
            table.add(
                varying.iter().map(|&n| own[n].clone()).chain([backend]).chain(figures).chain(last),
            );
        }
        table.without_empty_columns()
    }

    fn json(&self, pair: Pair, verdict: Verdict) -> Value {
        let (own, mut row) = (self.words(pair[0]), json!(pair[0].case));
        row.as_object_mut().map(|row| row.remove("seed"));
        (row["experiment"], row["core"]) =
            (json!(own[0]), json!(Some(&own[1]).filter(|core| !core.is_empty())));
        (row["implementation"], row["verdict"]) =
            (json!(pair[0].runs[0].code), json!(verdict.name().to_lowercase()));
        (row["flaw"], row["disturbed"]) = (json!(pair[1].flaw()), json!(is_disturbed(pair)));
        for (name, (value, interval)) in MEASURES.into_iter().zip(ratios(pair)) {
            (row[format!("{name}_ratio")], row[format!("{name}_ratio_interval")]) =
                (json!(value), json!(interval));
        }
        row
    }
}

fn names() -> Vec<&'static str> {
    ["experiment", "core"].into_iter().chain(columns()).chain(["implementation"]).collect()
}

fn is_disturbed(pair: Pair) -> bool {
    pair.iter().flat_map(|own| &own.runs).any(|own| own.is_disturbed)
}

/// Prints the ratio B/A for each case, and fails if a case does not pass the gate.
pub fn compare(paths: [&Path; 2], gate: &Gate, as_json: bool) -> Result<()> {
    let mut runs = Runs::default();
    let digests = [runs.read(paths[0])?, runs.read(paths[1])?];
    let groups = digests
        .each_ref()
        .map(|digests| groups_by(digests, |own| (own.props, own.code, own.machine)));
    let sided = groups
        .iter()
        .enumerate()
        .flat_map(|(side, groups)| groups.iter().map(move |group| (side, group)));
    let cases = group_by_key(sided, |&(_, group)| {
        (group.case.setting(), &group.case.backend, group.runs[0].props, group.runs[0].code)
    });
    let (mut pairs, mut alone): (Vec<Pair>, [Vec<&Group<Digest>>; 2]) = Default::default();
    for (_, found) in cases {
        match found[..] {
            [(0, a), (1, b)] => pairs.push([a, b]),
            [(side, own)] => alone[side].push(own),
            _ => {
                let cause = "it holds one case from several machines, builds or runs: compare one run with one run";
                return Err(Failure::file(paths[found[1].0], cause));
            }
        }
    }
    let [before, after] = paths.map(Path::display);
    if pairs.is_empty() {
        let why = runs.difference(&alone);
        return Err(Failure::Input(format!("{before} and {after} have no case in common{why}")));
    }
    runs.warn(&pairs);
    let verdicts = Vec::from_iter(pairs.iter().map(|&pair| gate.judge(pair)));
    let count = |verdict: Verdict| verdicts.iter().filter(|&&own| own == verdict).count();
    let seeds =
        |group: &Group<Digest>| BTreeSet::from_iter(group.runs.iter().map(|own| own.case.seed));
    let uneven = pairs.iter().filter(|[a, b]| seeds(a) != seeds(b)).count();
    match as_json {
        true => console::print_json(&json!({
            "threshold": gate.threshold,
            "regressions": count(Verdict::Regression) + count(Verdict::Broken),
            "unmatched": alone[0].len() + alone[1].len(),
            "results": pairs.iter().zip(&verdicts).map(|(&pair, &own)| runs.json(pair, own)).collect::<Value>(),
        })),
        false => console::print(format!(
            "{}\nEach figure is B over A, with its 95% interval. `unsure` means that noise could hide a regression.",
            runs.table(&pairs, &verdicts)
        )),
    }
    let (all, percent) = (pairs.len(), (100.0 * gate.threshold) as f32);
    let tell = |count: usize, what: String| (count > 0).then(|| format!("{count} {what}"));
    let missing = |side: usize| {
        let example = alone[side].first().map(|own| &*own.case.backend).unwrap_or_default();
        tell(
            alone[side].len(),
            format!(
                "cases are missing from {}, such as one of `{example}`",
                paths[1 - side].display()
            ),
        )
    };
    let worse = [
        tell(
            count(Verdict::Regression),
            format!("of {all} cases are worse by more than {percent}%"),
        ),
        tell(count(Verdict::Broken), format!("of {all} cases have broken, or no longer converge")),
    ];
    let skipped = [
        missing(0),
        missing(1),
        tell(uneven, "cases have seeds that are missing from one of the runs".to_owned()),
        tell(count(Verdict::Failed), format!("of {all} cases failed in both runs")),
        tell(
            count(Verdict::Unchecked),
            format!("of {all} cases were not timed, or lack another of the --measures"),
        ),
    ];
    let (mut causes, skipped) = (
        Vec::from_iter(worse.into_iter().flatten()),
        Vec::from_iter(skipped.into_iter().flatten().chain(runs.gaps)),
    );
    match (gate.allows_subset, count(Verdict::Failed) + count(Verdict::Unchecked) == all) {
        _ if skipped.is_empty() => {}
        (_, true) => causes.push(format!("nothing was compared: {}", skipped.join("; "))),
        (true, false) => skipped.into_iter().for_each(console::warn),
        (false, false) => {
            causes.push(format!("{} (to compare only the rest, pass --subset)", skipped.join("; ")))
        }
    }
    if causes.is_empty() { Ok(()) } else { Err(Failure::Work(causes.join("; "))) }
}
