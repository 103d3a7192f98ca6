//! Merges the records of several files, for a report, a comparison or a table in Python.
//!
//! A measurement is identified by its experiment, case, scene inputs (`props`), implementation,
//! machine and kind of core. Measurements are pooled, as seeds or as parts of one report, only if
//! they also come from one run: one file and one plan, whose fingerprint covers the user's methods.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};

use eddylab_lab::record::{Case, Measurement, PlanId, Record, Shard};
use eddylab_lab::tune::Goal;
use indexmap::{IndexMap, IndexSet};

use super::records;
use crate::console;
use crate::failure::Result;

/// A record, with the file that it came from.
pub struct Merged<'a> {
    pub record: Record,
    pub file: &'a Path,
    /// How many earlier runs measured the same thing. Repeats are not pooled.
    pub repeat: usize,
}

fn hash_of(key: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key)
}

/// Whether a record is of the user's own experiment, and not of a built-in report or of `tune`.
fn is_of_sweep(record: &Record) -> bool {
    record.outline.as_ref().is_some_and(|outline| Goal::of(outline).is_none())
}

/// Whether a report shows the record as a row of a sweep, and not as part of one machine's page.
pub fn is_row(record: &Record) -> bool {
    is_of_sweep(record)
        && match &record.measurement {
            Measurement::Run(_) | Measurement::Pass(_) | Measurement::Draw(_) => true,
            Measurement::Live(live) => live.rate.is_none(),
            _ => false,
        }
}

/// A hash of what a record measures, ignoring the seed.
fn measurement_key(record: &Record) -> u64 {
    let mut case: Case = record.measurement.case().clone();
    case.seed = 0;
    let code = if let Measurement::Curve(curve) = &record.measurement {
        Some(curve.implementation)
    } else {
        None
    };
    let kind = std::mem::discriminant(&record.measurement);
    hash_of((&record.experiment, kind, format!("{case:?}{}", record.props), code, &record.core))
}

#[derive(Default)]
struct Merger {
    /// The hash of every record so far, to detect duplicates.
    contents: HashSet<u64>,
    /// How often each file has held each measurement.
    occurrences: HashMap<u64, usize>,
    /// For each set of records that are pooled, the runs that have any.
    pools: HashMap<u64, IndexSet<u64>>,
    /// For each plan or shard: the case indices seen so far, and one of its experiments' names.
    plans: IndexMap<PlanId, (HashSet<usize>, String)>,
}

impl Merger {
    /// A record's [`Merged::repeat`], or `None` if it is a duplicate of an earlier record.
    fn add(&mut self, record: &Record, file: usize) -> Option<usize> {
        if let Some(plan) = &record.plan {
            let new = || (HashSet::new(), record.experiment.clone());
            self.plans.entry(plan.clone()).or_insert_with(new).0.insert(record.place);
        }
        self.contents.insert(hash_of(record.line())).then_some(())?;
        let (measurement_key, machine) =
            (measurement_key(record), (&record.provenance, record.trial));
        let (plan, seed) =
            (record.plan.as_ref().map(|plan| &plan.fingerprint), record.measurement.case().seed);
        // A search may try one case twice.
        let place = record.outline.as_ref().and_then(Goal::of).map(|_| record.place);
        let occurrence = self
            .occurrences
            .entry(hash_of((file, plan, machine, measurement_key, seed, place)))
            .or_default();
        *occurrence += 1;
        let pool = match is_row(record) {
            true => hash_of((machine, measurement_key)),
            false => hash_of((machine, is_of_sweep(record).then_some(&record.experiment))),
        };
        let run = hash_of((file, plan, *occurrence));
        Some(self.pools.entry(pool).or_default().insert_full(run).0)
    }

    /// A message for each plan or shard that has cases or shards missing.
    fn gaps(&self) -> Vec<String> {
        let (mut gaps, mut shards) = (Vec::new(), IndexMap::<_, BTreeSet<usize>>::new());
        for (plan, (places, name)) in &self.plans {
            if let Some(Shard { number, of, filled }) = plan.shard {
                shards.entry((&plan.fingerprint, of, filled, name)).or_default().insert(number);
            }
            let part = plan
                .shard
                .map_or("the run".to_owned(), |own| format!("shard {} of {}", own.number, own.of));
            gaps.extend(plan.cases.filter(|&all| places.len() < all).map(|all| {
                format!("Incomplete: {part} has only {} of its {all} cases.", places.len())
            }));
        }
        for ((_, of, filled, name), found) in shards {
            let missing =
                Vec::from_iter((1..=filled.min(100_000)).filter(|number| !found.contains(number)));
            let listed = Vec::from_iter(missing.iter().take(20).map(usize::to_string)).join(", ");
            gaps.extend(match missing.len() {
                0 => None,
                1 => Some(format!("Incomplete: shard {listed} of {of} is missing from “{name}”.")),
                count => Some(format!("Incomplete: {count} shards of {of} are missing from “{name}”, beginning with {listed}.")),
            });
        }
        gaps
    }
}

/// Visits each distinct record of the runs, and returns messages about missing cases and shards.
pub fn read(paths: &[PathBuf], visit: &mut dyn FnMut(Merged) -> Result<()>) -> Result<Vec<String>> {
    let (mut files, mut merger) = (IndexMap::new(), Merger::default());
    for path in paths {
        let found = records::find(path)?.into_iter();
        files.extend(found.map(|file| (file.canonicalize().unwrap_or(file.clone()), file)));
    }
    for (number, file) in files.values().enumerate() {
        let mut copies = 0;
        records::for_each(file, &mut |record| match merger.add(&record, number) {
            Some(repeat) => visit(Merged { record, file, repeat }),
            None => {
                copies += 1;
                Ok(())
            }
        })?;
        if copies > 0 {
            console::warn(format!(
                "{}: {copies} records are duplicates of others, and count once",
                file.display()
            ));
        }
    }
    let gaps = merger.gaps();
    gaps.iter().for_each(console::warn);
    Ok(gaps)
}
