//! `run.json`: fingerprints of the plan, the binary and the methods behind a folder's records.

use std::path::Path;

use serde::{Deserialize, Serialize};

pub const NAME: &str = "run.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    plan: String,
    binary: String,
    /// The fingerprint of the user's own methods.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    methods: String,
}

impl Manifest {
    /// `work` is text that identifies the plan. `binary` and `methods` are already fingerprints.
    pub fn new(work: &str, binary: String, methods: String) -> Self {
        Self { version: 1, plan: eddylab_simulation::fingerprint(work.as_bytes()), binary, methods }
    }

    /// A copy with the fingerprint of other `work`.
    pub fn with_work(&self, work: &str) -> Self {
        Self::new(work, self.binary.clone(), self.methods.clone())
    }

    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(NAME)).ok()?).ok()
    }

    /// How the run in `folder` differs from this one, in words, or `None` if they match.
    pub fn difference(&self, folder: &Path) -> Option<&'static str> {
        match Self::read(folder) {
            None => Some("another run"),
            Some(other) if other.plan != self.plan => {
                Some("another experiment, or of an earlier version of this one or its files")
            }
            Some(other) if other.methods != self.methods => {
                Some("another build of your own methods, whose code or command has changed")
            }
            Some(other) => (other != *self).then_some("another build of the program or the probe"),
        }
    }
}
