//! Plans that hold their traces, for a machine that does not have the files.

use std::sync::Arc;

use eddylab_simulation::library::SceneSource;
use eddylab_simulation::trace::Recording;
use eddylab_solvers::Error;
use indexmap::IndexSet;

use super::{Kind, Plan};

impl Plan {
    /// The longest plan that a probe reads.
    pub const MAX_BYTES: usize = 1 << 28;

    /// A plan for each trace, and one for all other scenes. Only one trace need then be in memory.
    pub fn by_trace(&self) -> impl Iterator<Item = Self> {
        let trace = |scene: &String| self.library.trace(scene).map(|_| scene.clone());
        let parts =
            IndexSet::<_>::from_iter(self.batches.iter().map(|own| trace(&own.first().scene)));
        parts
            .into_iter()
            .map(move |part| self.filtered(|batch, _| trace(&batch.first().scene) == part))
    }

    /// The plan as JSON, with the frames of its traces that it uses.
    pub fn portable(&self) -> Result<String, Error> {
        let too_large = |what: String| Error::TooLarge {
            what,
            limit: format!(
                "{} MB in the plan of a probe, where a value takes 11 bytes",
                Self::MAX_BYTES >> 20
            ),
        };
        let mut plan = self.clone();
        for name in self.library.named.keys() {
            let Some(trace) = self.library.trace(name) else { continue };
            let batches = self.batches.iter().filter(|own| own.first().scene == *name);
            let needed = batches.flat_map(|own| {
                own.cases().map(|case| {
                    if own.kind == Kind::Live { usize::MAX } else { case.lead_in + case.frames }
                })
            });
            plan.library.named.remove(name);
            if let Some(frames) = needed.max() {
                let recording = Recording::of(trace, frames, Self::MAX_BYTES / 4 * 3)?;
                let what = || {
                    format!("`{name}`, with {} of its frames,", frames.min(trace.header().frames))
                };
                let recording = recording.ok_or_else(|| too_large(what()))?;
                plan.library.named.insert(name.clone(), SceneSource::Trace(Arc::new(recording)));
            }
        }
        Some(plan.to_json())
            .filter(|own| own.len() <= Self::MAX_BYTES)
            .ok_or_else(|| too_large("the plan with its scenes".to_owned()))
    }
}
