//! Records, grouped by the machine that measured them. Timings from two machines, builds or kinds
//! of core are never combined in one series or one mean.

use std::collections::HashMap;
use std::path::PathBuf;

use eddylab_lab::record::{Core, Measurement, Provenance, Record, Records, ReportSpec};
use eddylab_lab::tune::{CONFIRMATION, Goal, Score};
use indexmap::{IndexMap, IndexSet};

use super::digest::Digest;
use super::remarks::Remarks;
use super::words;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::merging::{self, Merged};
use eddylab_formats::{attachments, format, records};

/// Where timings were taken: a machine, a build, a kind of core and a run.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Machine {
    pub provenance: Provenance,
    pub core: Option<Core>,
    pub is_trial: bool,
    /// What the user calls it.
    pub name: Option<String>,
    /// How many earlier runs measured the same cases there.
    repeat: usize,
}

impl Machine {
    fn is_same_run(&self, other: &Self) -> bool {
        (&self.provenance, self.is_trial, &self.name, self.repeat)
            == (&other.provenance, other.is_trial, &other.name, other.repeat)
    }
}

/// One of the user's experiments.
#[derive(Default)]
pub(super) struct Sweep {
    pub outline: ReportSpec,
    pub digests: Vec<Digest>,
    /// Each scene's name, with the user's inputs to it as JSON.
    pub props: IndexSet<(String, String)>,
}

/// The undigested records of one run on one kind of core, plus the run's records with no core.
pub(super) struct View<'a> {
    /// An index into [`RecordSet::machines`].
    pub machine: usize,
    pub records: Vec<&'a Record>,
}

#[derive(Default)]
pub struct RecordSet {
    pub(super) machines: IndexSet<Machine>,
    pub(super) sweeps: IndexMap<String, Sweep>,
    /// The records that are not reduced to digests, each with the index of its machine.
    full_records: Vec<(usize, Record)>,
    /// The facts behind each machine's caveats.
    pub(super) remarks: HashMap<usize, Remarks>,
    /// Messages about planned cases and shards that are missing.
    pub(super) gaps: Vec<String>,
}

/// The most runs that keep their per-frame data, for the figures that plot it.
const KEPT_RUNS: usize = 500;

impl RecordSet {
    /// Reads runs. Records of a sweep are digested as they come, so any number fit in memory.
    /// `names` has one for the machine of each path, or none.
    pub fn read(paths: &[PathBuf], names: &[String]) -> Result<Self> {
        let mut named = HashMap::new();
        for (path, name) in paths.iter().zip(names) {
            named.extend(records::find(path)?.into_iter().map(|file| (file, name)));
        }
        let (mut record_set, mut room) = (Self::default(), KEPT_RUNS);
        record_set.gaps = merging::read(paths, &mut |Merged { mut record, file, repeat }| {
            let (provenance, core) = (record.provenance.clone(), record.core.clone());
            let machine = Machine {
                provenance,
                core,
                is_trial: record.trial,
                name: named.get(file).copied().cloned(),
                repeat,
            };
            let machine = record_set.machines.insert_full(machine).0;
            attachments::attach(&mut record, file)?;
            record_set.remarks.entry(machine).or_default().add(&record);
            match merging::is_row(&record) {
                true => record_set.add_row(machine, Digest::of(&record, &mut room), record),
                false => record_set.full_records.push((machine, record)),
            }
            Ok(())
        })?;
        if record_set.machines.is_empty() {
            return Err(Failure::file(&paths[0], "it holds no records"));
        }
        record_set.full_records.sort_by_key(|own| own.1.place);
        record_set
            .sweeps
            .values_mut()
            .for_each(|sweep| sweep.digests.sort_by_key(|digest| digest.place));
        Ok(record_set)
    }

    fn add_row(&mut self, machine: usize, digests: Vec<Digest>, record: Record) {
        let sweep = self.sweeps.entry(record.experiment).or_default();
        let scene = record.measurement.case().scene.clone();
        let props = sweep.props.insert_full((scene, record.props.to_string())).0;
        sweep.digests.extend(digests.into_iter().map(|digest| Digest { machine, props, ..digest }));
        sweep.outline = record.outline.unwrap_or_default();
    }

    /// The configuration that `tune` confirmed, on the fastest kind of core that has one.
    pub fn winner(&self) -> Option<Score> {
        self.views().iter().rev().find_map(|view| {
            let records = Records(&view.records);
            Goal::of_run(records)?.winner(Score::all(records, CONFIRMATION).iter()).cloned()
        })
    }

    /// Whether a user's experiment measured convergence curves.
    pub(super) fn has_curves(&self) -> bool {
        self.full_records.iter().any(|own| {
            own.1.outline.is_some() && matches!(own.1.measurement, Measurement::Curve(_))
        })
    }

    /// The machines whose records a machine's page shows: itself, and its run's untimed work.
    pub(super) fn shown_with(&self, machine: usize) -> impl Iterator<Item = usize> {
        let is_shown = move |&other: &usize| {
            let (own, theirs) = (&self.machines[machine], &self.machines[other]);
            other == machine || theirs.core.is_none() && theirs.is_same_run(own)
        };
        (0..self.machines.len()).filter(is_shown)
    }

    pub(super) fn views(&self) -> Vec<View<'_>> {
        let mut views = Vec::new();
        for (number, machine) in self.machines.iter().enumerate() {
            let of_run = || {
                self.full_records.iter().filter(|own| machine.is_same_run(&self.machines[own.0]))
            };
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

    /// A machine in full, for a caption.
    pub(super) fn describe(&self, machine: usize) -> String {
        let (Machine { provenance: made, core, .. }, label) =
            (&self.machines[machine], self.label(machine));
        let hardware = words::hardware(made)
            + &core.as_ref().map(|own| format!(", {}", format::core(own))).unwrap_or_default();
        if hardware.contains(&label) { hardware } else { format!("{label} [{hardware}]") }
    }

    /// The fewest words that tell a machine from the others.
    pub(super) fn label(&self, machine: usize) -> String {
        let parts = |Machine { provenance: made, core, name, repeat, .. }: &Machine| {
            [
                name.clone().map_or(words::hardware(made), |name| {
                    name + if made.emulated { " (emulated)" } else { "" }
                }),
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
            !word.is_empty()
                && (rivals.len() < before
                    || n + 1 == own.len()
                    || n == 0 && self.machines[machine].name.is_some())
        };
        let words: Vec<&str> =
            own.iter().enumerate().filter(is_needed).map(|own| &**own.1).collect();
        let is_mixed = self.machines.iter().any(|other| !other.is_trial);
        let trial = if self.machines[machine].is_trial && is_mixed { " (trial)" } else { "" };
        (if words.is_empty() { own[0].clone() } else { words.join(", ") }) + trial
    }
}
