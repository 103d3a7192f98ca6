//! Whether a run that was measured again gives the same iterations and the same speed-ups.

use std::collections::HashMap;
use std::path::Path;

use eddylab_formats::failure::Result;
use eddylab_formats::merging::{self, Merged};
use eddylab_formats::table::Table;
use eddylab_lab::record::{Code, Precision};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::digest::{Digest, Measure};
use super::group::{Group, ValueWithInterval, estimate, group_by_key, groups_by, show};
use super::settings::{self, axes};
use super::words::listed;

/// Counts differ between machines only through rounding. This much of a difference is allowed.
const ROUNDING: f64 = 0.02;
/// Likewise for the divergence that is left under a cap, which rounding changes more.
const DIVERGENCE_ROUNDING: f64 = 0.1;

/// The measurements of a run.
#[derive(Default)]
pub struct Original {
    digests: Vec<Digest>,
    /// Indexed by a digest's `props`: its experiment and its kind of core.
    contexts: IndexSet<[String; 2]>,
}

pub struct Replication {
    pub(super) sentence: String,
    /// What does not replicate.
    pub(super) table: Table,
    pub(super) json: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Same,
    Larger,
    Smaller,
    Unsure,
}

/// A case in the first run, and in the second.
type Pair<'a> = [&'a Group<'a, Digest>; 2];

/// What differs in a case's counts, and its second value over its first.
fn difference([a, b]: Pair) -> Option<(&'static str, ValueWithInterval)> {
    let floor = if a.case.precision == Precision::F64 { 1e-9 } else { 1e-3 };
    let iterations = a.paired_ratio(b, |own| own.get(Measure::Iterations));
    let left = a.paired_ratio(b, |own| own.get(Measure::Divergence).max(floor));
    match [a, b].map(Group::is_complete) {
        [true, false] => Some(("fails or blows up now", iterations)),
        [false, true] => Some(("no longer fails", iterations)),
        _ if iterations.0.ln().abs() > ROUNDING.ln_1p() => Some(("iterations", iterations)),
        _ => (a.case.tolerance.is_none() && left.0.ln().abs() > DIVERGENCE_ROUNDING.ln_1p())
            .then_some(("divergence", left)),
    }
}

/// The second run's speed-up over the first's, paired by seed. `None` if one has none.
fn speedup(baseline: Pair, own: Pair, threshold: f64) -> Option<(Outcome, ValueWithInterval)> {
    let all = [baseline[0], own[0], baseline[1], own[1]];
    let ratio = |seed: u64| {
        let [a, b, c, d] = all.map(|own| {
            own.runs.iter().find(|run| run.case.seed == seed).map(|run| run.get(Measure::Time))
        });
        Some((c? / d?) / (a? / b?))
    };
    let (ratio, interval) =
        estimate(own[0].runs.iter().filter_map(|run| ratio(run.case.seed)).collect());
    // One seed gives no interval, so the noise of its timed repetitions is used instead.
    let noise: f64 = all.iter().map(|own| own.estimate(|run| run.get(Measure::Noise)).0).sum();
    let ([low, high], most) =
        (interval.unwrap_or([-noise, noise].map(|own| ratio * own.exp())), 1.0 + threshold);
    let outcome = match () {
        () if low > most => Outcome::Larger,
        () if high < 1.0 / most => Outcome::Smaller,
        () if low >= 1.0 / most && high <= most => Outcome::Same,
        () => Outcome::Unsure,
    };
    (ratio.is_finite() && all.iter().all(|own| own.is_complete()))
        .then_some((outcome, (ratio, interval)))
}

fn sentence([cases, changed]: [usize; 2], outcomes: [usize; 4], threshold: f64) -> String {
    let ([same, larger, smaller, unsure], percent) = (outcomes, (100.0 * threshold) as f32);
    let iterations = match (cases, changed) {
        (0, _) => "The runs have no iterations to compare".to_owned(),
        (_, 0) => format!("The iterations replicate in all {cases} cases"),
        _ => format!("The iterations do not replicate in {changed} of {cases} cases"),
    };
    let counts = [
        (same, format!("within {percent}%")),
        (larger, "larger".to_owned()),
        (smaller, "smaller".to_owned()),
        (unsure, "too noisy to tell".to_owned()),
    ];
    let counts =
        listed(counts.into_iter().filter(|own| own.0 > 0).map(|(count, what)| {
            format!("{count} {} {what}", if count == 1 { "is" } else { "are" })
        }));
    let verb = match (larger + smaller, unsure) {
        _ if counts.is_empty() => return iterations + ", and there are no speed-ups to compare.",
        (0, 0) => "replicate",
        (0, _) => "are not contradicted",
        _ if same + unsure == 0 => "do not replicate",
        _ => "do not all replicate",
    };
    format!(
        "{iterations}, and the speed-ups {verb}: of {}, {counts}.",
        outcomes.iter().sum::<usize>()
    )
}

impl Original {
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut run, mut machines) = (Self::default(), IndexSet::new());
        merging::read(&[folder.to_owned()], &mut |Merged { record, .. }| {
            let core = record.core.as_ref().map(|core| core.name.clone()).unwrap_or_default();
            let props = run.contexts.insert_full([record.experiment.clone(), core]).0;
            let machine = machines.insert_full(record.provenance.clone()).0;
            let own = Digest::of(&record, &mut 0).into_iter().chain(Digest::of_curve(&record));
            run.digests.extend(own.map(|own| Digest { props, machine, ..own }));
            Ok(())
        })?;
        run.digests.sort_by_key(|digest| digest.place);
        Ok(run)
    }

    /// The backends that have an outside solver or a Python function in them.
    pub fn own_methods(&self) -> impl Iterator<Item = &str> {
        self.digests.iter().filter(|own| !own.origins.is_empty()).map(|own| &*own.case.backend)
    }

    fn groups(&self) -> Vec<Group<'_, Digest>> {
        groups_by(&self.digests, |own| (own.props, own.code, own.machine))
    }

    fn context(&self, group: &Group<Digest>) -> &[String; 2] {
        &self.contexts[group.runs[0].props]
    }

    /// What a case shares with its rivals.
    fn key(&self, group: &Group<Digest>) -> (String, String, Code) {
        (self.context(group)[0].clone(), group.case.setting(), group.runs[0].code)
    }

    /// Compares the run in `folder` with this one. Each kind of core there is compared with the one
    /// of its name here, or else with the first.
    pub fn replication(&self, folder: &Path, threshold: f64) -> Result<Replication> {
        let again = Self::read(folder)?;
        let (firsts, seconds) = (self.groups(), again.groups());
        let firsts: HashMap<_, _> =
            group_by_key(&firsts, |own| (self.key(own), &own.case.backend)).into_iter().collect();
        let pairs = Vec::from_iter(seconds.iter().filter_map(|second| {
            let found = firsts.get(&(again.key(second), &second.case.backend))?;
            let first = found
                .iter()
                .find(|own| self.context(own) == again.context(second))
                .unwrap_or(&found[0]);
            Some([*first, second])
        }));
        let words = |[_, own]: Pair| {
            let [experiment, core] = again.context(own);
            [vec![experiment.clone()], settings::of(core, own.case, None, own.runs[0].code)]
                .concat()
        };
        let names = [&["experiment", "core"], &axes()[1..]].concat();
        let first = pairs.first().map(|&pair| words(pair)).unwrap_or_default();
        let shown = Vec::from_iter((0..names.len()).filter(|&n| {
            names[n] == "backend" || pairs.iter().any(|&pair| words(pair)[n] != first[n])
        }));
        let mut table = Table::new(&Vec::from_iter(
            shown.iter().map(|&n| names[n]).chain(["what differs", "now over before"]),
        ));
        let mut add = |pair, what: String, ratio| {
            let own = words(pair);
            table.add(shown.iter().map(|&n| own[n].clone()).chain([what, show(ratio, "×")]));
        };
        // Counts are the same on each implementation and kind of core.
        let counted = pairs.iter().filter(|pair| {
            pair.iter()
                .any(|own| !own.is_complete() || own.runs[0].get(Measure::Iterations).is_finite())
        });
        let cases = group_by_key(counted, |[own, _]| {
            (&self.context(own)[0], own.case.setting(), &own.case.backend)
        });
        let changed = cases
            .iter()
            .filter_map(|(_, same)| same.iter().find_map(|&&pair| Some((pair, difference(pair)?))));
        let counts = [
            cases.len(),
            changed.map(|(pair, (what, ratio))| add(pair, what.to_owned(), ratio)).count(),
        ];
        let mut outcomes = [0; 4];
        for (_, rivals) in group_by_key(pairs.iter().copied(), |[a, b]| {
            (again.key(b), b.runs[0].props, a.runs[0].machine)
        }) {
            for (pair, (outcome, ratio)) in rivals[1..]
                .iter()
                .filter_map(|&own| Some((own, speedup(rivals[0], own, threshold)?)))
            {
                outcomes[outcome as usize] += 1;
                if matches!(outcome, Outcome::Larger | Outcome::Smaller) {
                    add(pair, format!("speed-up over {}", rivals[0][0].case.backend), ratio);
                }
            }
        }
        let json = json!({
            "threshold": threshold, "cases": counts[0], "cases_that_differ": counts[1],
            "speedups": { "same": outcomes[0], "larger": outcomes[1], "smaller": outcomes[2], "unsure": outcomes[3] },
        });
        Ok(Replication { sentence: sentence(counts, outcomes, threshold), table, json })
    }
}
