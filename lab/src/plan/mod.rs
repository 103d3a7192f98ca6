//! Plans: the cases to measure, in batches, with the scenes that they need. A plan is what a probe
//! takes, as JSON.

mod batch;
mod portable;

pub use batch::{Batch, Kind, Timing};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_solvers::Error;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::record::GpuClock;

const VERSION: u32 = 1;

/// Everything that a run measures.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    version: u32,
    /// The user's scenes.
    #[serde(rename = "scenery")]
    pub library: SceneLibrary,
    /// In the order in which they run.
    pub batches: Vec<Batch>,
    /// What times the render passes.
    #[serde(default)]
    pub gpu_clock: GpuClock,
}

impl Plan {
    /// Refuses scene options, such as a picture or obstacles, if no case has a flow to use them.
    pub fn check_options(&self) -> Result<(), Error> {
        let is_flow = |batch: &Batch| {
            matches!(self.library.source(&batch.first().scene), Ok(SceneSource::Flow(..)))
        };
        let given = self.library.options.describe();
        match given.as_object().and_then(|given| given.keys().next()) {
            Some(key) if !self.batches.iter().any(is_flow) => {
                let flag = format!(
                    "--{}",
                    if key == "obstacles" {
                        "obstacle".to_owned()
                    } else {
                        key.replace("picture", "image").replace('_', "-")
                    }
                );
                Err(Error::value(
                    flag,
                    "without effect here",
                    "used with a scene of smoke, fire or liquid",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Numbers the cases from `first`, and sorts each experiment's batches by seed. A drift in the
    /// machine's speed then widens the intervals over seeds, and biases no setting.
    pub fn new(library: SceneLibrary, mut batches: Vec<Batch>, first: usize) -> Self {
        let places = batches.iter_mut().flat_map(|batch| &mut batch.cases);
        places.zip(first..).for_each(|(entry, place)| entry.0 = place);
        for same in batches.chunk_by_mut(|a, b| a.experiment == b.experiment) {
            same.sort_by_key(|batch| batch.first().seed);
        }
        Self { version: VERSION, library, batches, gpu_clock: GpuClock::Auto }
    }

    /// Reads a plan that [`Plan::to_json`] wrote.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let malformed =
            |cause: serde_json::Error| Error::Failed { reason: format!("not a plan: {cause}") };
        let value: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
        if value["version"] != VERSION {
            let expected = format!("{VERSION}: build the probe and eddylab from the same sources");
            return Err(Error::value("the plan's version", &value["version"], expected));
        }
        let mut plan: Self = serde_json::from_str(text).map_err(malformed)?;
        plan.batches.retain(|batch| !batch.cases.is_empty());
        Ok(plan)
    }

    /// The plan as a file. A trace can be read back only if the plan is [`portable`](Self::portable).
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a plan is plain data")
    }

    /// The number of cases.
    pub fn cases(&self) -> usize {
        self.batches.iter().map(|batch| batch.cases.len()).sum()
    }

    /// The same plan with only the cases for which `keep(batch, place)`.
    pub fn filtered(&self, keep: impl Fn(&Batch, usize) -> bool) -> Self {
        let filter = |batch: &Batch| {
            let mut kept = batch.clone();
            kept.cases.retain(|entry| keep(batch, entry.0));
            (!kept.cases.is_empty()).then_some(kept)
        };
        let batches = self.batches.iter().filter_map(filter).collect();
        Self { library: self.library.clone(), batches, ..*self }
    }

    /// Groups the batches whose times are compared or averaged with each other: every seed of a
    /// scene on one grid, in one precision. A group must be measured on one machine.
    pub fn comparison_groups(&self) -> Vec<Vec<&Batch>> {
        let mut comparison_groups: IndexMap<_, Vec<&Batch>> = IndexMap::new();
        for batch in &self.batches {
            let case = batch.first();
            let key = (&batch.experiment, &case.scene, &case.grid, case.precision, case.particles);
            comparison_groups.entry(key).or_default().push(batch);
        }
        comparison_groups.into_values().collect()
    }

    /// Part `index` of `count`, from 0. Whole [`comparison_groups`](Self::comparison_groups) are
    /// assigned, the largest first, each to the part that has the least work so far.
    pub fn shard(&self, index: usize, count: usize) -> Self {
        let work = |group: &[&Batch]| -> u128 {
            let cases = group.iter().flat_map(|batch| batch.cases());
            cases.map(|case| case.cells() as u128 * case.frames.max(1) as u128).sum()
        };
        let (mut comparison_groups, mut own) =
            (self.comparison_groups(), std::collections::HashSet::new());
        comparison_groups.sort_by_cached_key(|group| std::cmp::Reverse(work(group)));
        let mut loads = vec![0; count.min(comparison_groups.len())];
        for group in comparison_groups {
            let least = (0..loads.len()).min_by_key(|&part| loads[part]).unwrap_or(0);
            loads[least] += work(&group);
            if least == index {
                own.extend(group.iter().flat_map(|batch| batch.places()));
            }
        }
        self.filtered(|_, place| own.contains(&place))
    }
}
