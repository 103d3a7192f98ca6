//! Where a method that is not built in comes from.

use serde::{Deserialize, Serialize};

/// A method or a guess that the user supplied when the run began.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// Its name within a backend's name.
    pub name: String,
    /// What runs it.
    pub kind: OriginKind,
    /// A hash of its code, which changes when that is edited.
    pub fingerprint: String,
    /// How an external solver describes itself, once it has started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub greeting: Option<String>,
    /// Why the times that it reports are in doubt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
}

/// What runs a user's method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OriginKind {
    /// Another process, which reports its own times.
    Outside,
    /// The Python that started the run.
    Python,
}

impl Origin {
    /// Whether a backend uses it, as its method, its preconditioner or its guess.
    pub fn is_part_of(&self, backend: &str) -> bool {
        let (method, guess) = eddylab_solvers::registry::split_backend(backend);
        let preconditioner = method.split_once("preconditioner=").map(|own| own.1);
        let mut names = [method]
            .into_iter()
            .chain(guess)
            .chain(preconditioner)
            .filter_map(|own| own.split([':', ',']).next());
        names.any(|name| name.trim().eq_ignore_ascii_case(&self.name))
    }
}
