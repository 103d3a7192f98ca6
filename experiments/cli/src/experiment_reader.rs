//! Experiment files, with the scene files that they name.

use std::path::Path;

use eddylab_lab::document;
use eddylab_lab::experiment::{BUILT_IN, Catalogue, Effort, Experiment};
use eddylab_probe::Description;
use eddylab_solvers::registry::split_backend;
use eddylab_solvers::{Error, Registry};

use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::scenes::SceneFiles;
use eddylab_formats::text;

/// What the method names in an experiment are checked against.
pub enum Methods<'a> {
    /// The reader's own registry.
    Here,
    /// The names that a probe reports. The probe checks their options itself.
    Probe(&'a Description),
    /// Only the figures are wanted, so any name will do.
    Unchecked,
}

/// Reads experiments, and collects their scenes.
pub struct ExperimentReader<'a> {
    methods: Methods<'a>,
    pub scenes: SceneFiles<'a>,
}

/// A reader, and the folder of the file being read. `None` for a built-in experiment.
struct Reading<'a, 'b>(&'a mut ExperimentReader<'b>, Option<&'a Path>);

impl<'a> ExperimentReader<'a> {
    pub fn new(registry: &'a Registry, methods: Methods<'a>) -> Self {
        Self { methods, scenes: SceneFiles::new(registry) }
    }

    /// Reads a file, or else the built-in experiment of that name.
    pub fn read(&mut self, path: &Path, effort: Effort) -> Result<Experiment> {
        if let Some(own) = BUILT_IN.iter().find(|own| path == Path::new(own.1) && !path.is_file()) {
            return self.built_in(own.1, effort);
        }
        let (name, folder) = (
            path.file_stem().unwrap_or_default().to_string_lossy(),
            path.parent().unwrap_or(Path::new("")),
        );
        let parsed = text::read_all(path).and_then(|text| {
            Experiment::parse(&name, &text, effort, &mut Reading(self, Some(folder)))
        });
        parsed.map_err(|cause| Failure::file(path, cause))
    }

    /// Reads a built-in experiment, leaving out any method that the probe was built without.
    pub fn built_in(&mut self, name: &str, effort: Effort) -> Result<Experiment> {
        let mut experiment = Experiment::built_in(name, effort, &mut Reading(self, None))?;
        experiment.blocks.retain_mut(|block| {
            let had_methods = block.has("method");
            block.get_mut("method").retain(|method| self.check_backend(method.name()).is_ok());
            !had_methods || block.has("method")
        });
        Ok(experiment)
    }

    /// Fails if a backend's method or guess is unknown.
    pub fn check_backend(&self, name: &str) -> document::Result<()> {
        let known = match self.methods {
            Methods::Here => return self.scenes.registry.check_backend(name),
            Methods::Probe(description) => description,
            Methods::Unchecked => return Ok(()),
        };
        let (method, guess) = split_backend(name);
        let among = |kind: &str, name: &str, names: Vec<&str>| {
            let name = name.split(':').next().unwrap_or_default().trim();
            let is_known = names.iter().any(|own| own.eq_ignore_ascii_case(name));
            is_known
                .then_some(())
                .ok_or_else(|| format!("in the probe: {}", Error::unknown(kind, name, names)))
        };
        among("method", method, known.methods.iter().map(|own| &*own.0).collect())?;
        among("guess", guess.unwrap_or("zero"), known.guesses.iter().map(String::as_str).collect())
    }
}

impl Catalogue for Reading<'_, '_> {
    fn registry(&self) -> &Registry {
        self.0.scenes.registry
    }

    fn methods(&self) -> Vec<String> {
        match self.0.methods {
            Methods::Here => Catalogue::methods(&self.registry()),
            Methods::Probe(description) => {
                description.methods.iter().map(|own| own.0.clone()).collect()
            }
            Methods::Unchecked => Vec::new(),
        }
    }

    fn check_backend(&self, name: &str) -> document::Result<()> {
        self.1.map_or(Ok(()), |_| self.0.check_backend(name))
    }

    fn scenes(&mut self, name: &str) -> document::Result<Vec<String>> {
        match self.0.methods {
            Methods::Unchecked => Ok(vec![name.to_owned()]),
            _ => self
                .0
                .scenes
                .add_all(name, self.1.unwrap_or(Path::new("")))
                .map_err(|cause| cause.to_string()),
        }
    }
}
