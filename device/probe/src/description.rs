//! The probe's build, machine and methods, as `--describe` prints them.

use eddylab_lab::record::{Core, Provenance};
use eddylab_solvers::Registry;
use serde::{Deserialize, Serialize};

/// The answer to `--describe`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Description {
    /// The build and the machine, as its records will state them.
    pub provenance: Provenance,
    /// The kinds of core that it will measure, from the slowest.
    pub cores: Vec<Core>,
    /// Each method, with the names of its options.
    pub methods: Vec<(String, Vec<String>)>,
    /// The guesses.
    pub guesses: Vec<String>,
    /// The bytes of memory that a new program can have, if the system says.
    pub memory: Option<u64>,
}

impl Description {
    /// Describes this machine, with the methods and guesses of `registry`.
    pub fn new(registry: &Registry, cores: Vec<Core>) -> Self {
        let options =
            |options: &[(&str, &str)]| options.iter().map(|option| option.0.to_owned()).collect();
        Self {
            provenance: Provenance::here(),
            cores,
            methods: registry
                .methods()
                .map(|entry| (entry.name.to_owned(), options(entry.options)))
                .collect(),
            guesses: registry.guesses().map(|entry| entry.name.to_owned()).collect(),
            memory: None,
        }
    }

    pub(crate) fn with_memory(self, root: &std::path::Path) -> Self {
        let text = std::fs::read_to_string(root.join("proc/meminfo")).unwrap_or_default();
        let available = text.lines().find_map(|line| {
            line.strip_prefix("MemAvailable:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
        });
        Self { memory: available.map(|kilobytes| kilobytes << 10), ..self }
    }
}
