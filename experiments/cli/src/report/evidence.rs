//! Records, sorted by who measured them. Timings from two machines, two builds or two kinds of core
//! never meet in one figure's line or one mean.

use std::collections::HashMap;
use std::path::PathBuf;

use eddylab_lab::record::{Core, Outline, Provenance, Record};
use indexmap::{IndexMap, IndexSet};

use super::digest::Digest;
use crate::failure::{Failure, Result};
use crate::files::records;

/// Whose timings some records hold.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Machine {
    pub provenance: Provenance,
    pub core: Option<Core>,
    /// How many earlier runs measured the same cases there.
    repeat: usize,
}

/// One of the user's experiments.
pub(super) struct Sweep {
    pub outline: Outline,
    pub digests: Vec<Digest>,
    /// What the user brought to each scene.
    pub props: IndexSet<(String, String)>,
}

/// The whole records of one run on one kind of core, with those of the run that time no core.
pub(super) struct View<'a> {
    /// The place in [`Evidence::machines`].
    pub machine: usize,
    pub records: Vec<&'a Record>,
}

#[derive(Default)]
pub struct Evidence {
    pub(super) machines: IndexSet<Machine>,
    pub(super) sweeps: IndexMap<String, Sweep>,
    /// Each with its machine.
    whole: Vec<(usize, Record)>,
}

/// So many runs keep their frames, for the figures that show them.
const KEPT_RUNS: usize = 500;

impl Evidence {
    /// Reads runs. Records of a sweep are digested as they come, so any number fit in memory.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut evidence, mut files, mut seen) =
            (Self::default(), IndexMap::new(), HashMap::new());
        for path in paths {
            files.extend(
                records::find(path)?
                    .into_iter()
                    .map(|file| (file.canonicalize().unwrap_or(file.clone()), file)),
            );
        }
        let mut room = KEPT_RUNS;
        for (source, file) in files.values().enumerate() {
            records::for_each(file, &mut |mut record| {
                // A file that repeats a case of an earlier one is another run.
                let is_own =
                    record.outline.as_ref().is_some_and(|outline| outline.budget.is_none());
                let digests = if is_own { Digest::of(&record, &mut room) } else { Vec::new() };
                let case = (!digests.is_empty())
                    .then(|| format!("{:?}{}", record.measurement.case(), record.props));
                let key = (
                    &record.provenance,
                    is_own.then_some(&record.experiment),
                    case.map(|case| (case, &record.core)),
                );
                let sources: &mut Vec<usize> = seen.entry(hash_of(key)).or_default();
                sources.extend((sources.last() != Some(&source)).then_some(source));
                let machine = Machine {
                    provenance: record.provenance.clone(),
                    core: record.core.clone(),
                    repeat: sources.len() - 1,
                };
                let machine = evidence.machines.insert_full(machine).0;
                match record.outline.take_if(|_| !digests.is_empty()) {
                    None => evidence.whole.push((machine, record)),
                    Some(outline) => {
                        let new = || Sweep {
                            outline: Outline::default(),
                            digests: Vec::new(),
                            props: IndexSet::new(),
                        };
                        let sweep = evidence.sweeps.entry(record.experiment).or_insert_with(new);
                        let props = sweep
                            .props
                            .insert_full((digests[0].case.scene.clone(), record.props.to_string()))
                            .0;
                        sweep.digests.extend(digests.into_iter().map(|digest| Digest {
                            machine,
                            props,
                            ..digest
                        }));
                        sweep.outline = outline;
                    }
                }
                Ok(())
            })?;
        }
        if evidence.machines.is_empty() {
            return Err(Failure::file(&paths[0], "it holds no records"));
        }
        evidence.whole.sort_by_key(|own| own.1.place);
        evidence
            .sweeps
            .values_mut()
            .for_each(|sweep| sweep.digests.sort_by_key(|digest| digest.place));
        Ok(evidence)
    }

    pub(super) fn views(&self) -> Vec<View<'_>> {
        let mut views = Vec::new();
        for (number, machine) in self.machines.iter().enumerate() {
            let is_same_run = |other: &Machine| {
                (&other.provenance, other.repeat) == (&machine.provenance, machine.repeat)
            };
            let of_run = || self.whole.iter().filter(|own| is_same_run(&self.machines[own.0]));
            let is_shown = of_run().any(|own| own.0 == number)
                && (machine.core.is_some() || of_run().all(|own| own.0 == number));
            if is_shown {
                let records = of_run()
                    .filter(|own| own.0 == number || own.1.core.is_none())
                    .map(|own| &own.1);
                views.push(View { machine: number, records: records.collect() });
            }
        }
        views
    }

    /// The fewest words that tell a machine from the others.
    pub(super) fn label(&self, machine: usize) -> String {
        let parts = |Machine { provenance: made, core, repeat }: &Machine| {
            [
                made.device.clone().unwrap_or(made.cpu.clone())
                    + if made.emulated { " (emulated)" } else { "" },
                format!("host {}", made.machine),
                format!("{} {}", made.target, made.simd),
                format!("build {} {}", made.version, made.commit).trim().to_owned(),
                format!("{} at level {}", made.compiler, made.optimisation),
                format!("{} threads", made.threads),
                format!("run {}", repeat + 1),
                core.as_ref().map(|core| core.name.clone()).unwrap_or_default(),
            ]
        };
        let (own, mut rivals) =
            (parts(&self.machines[machine]), self.machines.iter().map(parts).collect::<Vec<_>>());
        let is_needed = |&(n, word): &(usize, &String)| {
            let before = rivals.len();
            rivals.retain(|rival| rival[n] == *word);
            !word.is_empty() && (rivals.len() < before || n + 1 == own.len())
        };
        let words: Vec<&str> =
            own.iter().enumerate().filter(is_needed).map(|own| &**own.1).collect();
        if words.is_empty() { own[0].clone() } else { words.join(", ") }
    }
}

fn hash_of(key: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
        key,
    )
}
