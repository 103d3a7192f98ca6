//! The names that an experiment may use.

use eddylab_solvers::{Cpu, Registry};

use crate::document::Result;
use eddylab_simulation::library::SceneLibrary;

/// Knows the names that an experiment may use, so that a wrong one is refused with its line.
pub trait Catalogue {
    /// The registry in which transfers and advection schemes are looked up.
    fn registry(&self) -> &Registry;

    /// Every method, for `method = "*"`.
    fn methods(&self) -> Vec<String>;
    /// Refuses an unknown method, guess or option.
    fn check_backend(&self, name: &str) -> Result<()>;
    /// Checks a scene, and returns the names that cases use for it. It may load a file, or a folder
    /// of several systems.
    fn scenes(&mut self, name: &str) -> Result<Vec<String>> {
        SceneLibrary::default()
            .source(name)
            .map(|_| vec![name.to_owned()])
            .map_err(|cause| cause.to_string())
    }
}

impl Catalogue for &Registry {
    fn registry(&self) -> &Registry {
        self
    }

    fn methods(&self) -> Vec<String> {
        Registry::methods(self).map(|entry| entry.name.to_owned()).collect()
    }

    fn check_backend(&self, name: &str) -> Result<()> {
        self.backend::<f32>(name, &Cpu::new()).map(drop).map_err(|cause| cause.to_string())
    }
}
