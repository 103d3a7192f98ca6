//! The problems that a command names: built-in scenes, scene files, traces and systems.

mod file;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eddylab_lab::document::Document;
use eddylab_simulation::ReferenceRun;
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::{GridSize, Scene};
use eddylab_simulation::trace::TraceFrame;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Registry};

use crate::failure::{Failure, Result};
use crate::text;
use crate::trace::folder::{self, Problem};
use crate::trace::{LastOperator, Layout, SystemFiles, TraceFiles, is_manifest};

const VERSION: usize = 1;
const IN_MANIFEST: &str = "set `least_squares = true` in its manifest";

/// Reads the files that a command names into a [`SceneLibrary`].
pub struct SceneFiles<'a> {
    /// Checks the advection and transfer schemes that the files name.
    pub registry: &'a Registry,
    pub library: SceneLibrary,
    /// The scenes of each path that has been read.
    names: HashMap<PathBuf, Vec<String>>,
    last: LastOperator,
}

/// The names that a file or a folder suggests. They go into records, so they hold no path.
fn names_of(path: &Path) -> [String; 2] {
    let is_generic = path
        .file_stem()
        .is_some_and(|own| ["trace", "system", "rhs", "matrix"].iter().any(|name| own == *name));
    let own = path
        .parent()
        .filter(|own| is_generic && !path.is_dir() && own.file_name().is_some())
        .unwrap_or(path);
    [own.file_stem(), own.file_name()]
        .map(|name| name.map_or("trace".into(), |name| name.to_string_lossy().into_owned()))
}

impl<'r> SceneFiles<'r> {
    pub fn new(registry: &'r Registry) -> Self {
        Self {
            registry,
            library: SceneLibrary::default(),
            names: HashMap::new(),
            last: LastOperator::default(),
        }
    }

    /// Resolves a built-in name, or reads a file or a folder, and returns the names of its scenes in
    /// the library. A path is relative to `folder`.
    pub fn add_all(&mut self, typed: &str, folder: &Path) -> Result<Vec<String>> {
        let (lower, path) = (typed.trim().to_lowercase(), folder.join(typed));
        match SceneLibrary::default().source(&lower) {
            Err(_) if path.exists() || typed.contains(['.', '/', '\\']) => {}
            built_in => return Ok(built_in.map(|_| vec![lower])?),
        }
        if let Some(names) = self.names.get(&path) {
            return Ok(names.clone());
        }
        let names = match folder::own(&path) {
            Some(problem) => vec![self.read(problem, None)?],
            None if path.is_dir() => folder::members(&path)?
                .into_iter()
                .map(|own| self.read(own, Some(&path)))
                .collect::<Result<_>>()?,
            None => vec![self.read(Problem::Toml(path.clone()), None)?],
        };
        self.names.insert(path, names.clone());
        Ok(names)
    }

    /// [`add_all`](Self::add_all) for a command that takes one problem.
    pub fn add(&mut self, typed: &str, folder: &Path) -> Result<String> {
        let several = |names: Vec<String>| {
            format!(
                "it holds {} systems: name one, or give them all to `sweep --scenes`",
                names.len()
            )
        };
        let [name] = self
            .add_all(typed, folder)?
            .try_into()
            .map_err(|names| Failure::file(Path::new(typed), several(names)))?;
        Ok(name)
    }

    /// Adds the system that some flags name.
    pub fn add_system(&mut self, files: &SystemFiles) -> Result<String> {
        let trace = TraceFiles::new(files.layout()?, self.last.clone(), "add --least-squares")?;
        Ok(self.insert(
            None,
            files.matrix.as_ref().unwrap_or(&files.rhs),
            SceneSource::Trace(Arc::new(trace)),
        ))
    }

    fn read(&mut self, problem: Problem, collection: Option<&Path>) -> Result<String> {
        let (Problem::Toml(path) | Problem::Files(path, _)) = &problem;
        let in_file = |cause: String| Failure::file(path, cause);
        let trace = |layout: Layout| {
            let mut own = TraceFiles::new(layout, self.last.clone(), IN_MANIFEST)
                .map_err(|cause| in_file(cause.to_string()))?;
            (own.origin, own.collection) = (Some(path.clone()), collection.map(Path::to_owned));
            Ok(SceneSource::Trace(Arc::new(own)))
        };
        if let Problem::Files(_, files) = &problem {
            return files.layout().and_then(trace).map(|source| self.insert(None, path, source));
        } else if path.extension().is_some_and(|end| end == "mtx" || end == "npy") {
            return Err(in_file(
                "it is no scene: give a system with --matrix and --rhs, or give its folder"
                    .to_owned(),
            ));
        }
        let (text, folder) =
            (text::read_all(path).map_err(in_file)?, path.parent().unwrap_or(Path::new("")));
        let document = Document::parse(&text, VERSION).map_err(in_file)?;
        let root = document.root();
        let name = root
            .get("name")
            .map(|node| node.text().map(str::to_owned))
            .transpose()
            .map_err(in_file)?;
        let source = match is_manifest(root) {
            true => trace(Layout::parse(root, folder).map_err(in_file)?)?,
            false if collection.is_some() => {
                return Err(in_file("it is in a folder of systems, but has no `rhs`".to_owned()));
            }
            false => file::read(self.registry, root, folder).map_err(in_file)?,
        };
        Ok(self.insert(name, path, source))
    }

    /// Under the first name that is free.
    fn insert(&mut self, name: Option<String>, path: &Path, source: SceneSource) -> String {
        let [stem, whole] = names_of(path);
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let is_free = |name: &String| self.library.source(name).is_err() && name != "cloud";
        let name = name.into_iter().chain([stem.clone(), whole]).chain(numbered).find(is_free);
        let name = name.expect("the numbers never end");
        self.library.named.insert(name.clone(), source);
        name
    }

    /// The system of one frame of a trace, or of an exactly solved run of a flow.
    pub fn system(
        &self,
        name: &str,
        grid: Option<GridSize>,
        seed: u64,
        frame: usize,
    ) -> Result<TraceFrame> {
        match self.library.source(name)? {
            SceneSource::Trace(_) if grid.is_some() || seed > 0 => Err(Failure::Input(format!(
                "`{name}` is recorded, so it takes no grid and no seed"
            ))),
            SceneSource::Trace(trace) if frame < trace.header().frames => Ok(trace.frame(frame)?),
            SceneSource::Trace(trace) => Err(Failure::Input(format!(
                "`{name}` has no frame {frame}: its last is {}",
                trace.header().frames - 1
            ))),
            SceneSource::Solid(_) => {
                Err(Failure::Input(format!("`{name}` is a solid, which has no pressure system")))
            }
            SceneSource::Flow(base, options) => {
                let shape = GridSize::or_own(grid, self.own_grid(name)?.as_deref())?
                    .map_or(Shape::new(&[128; 2]), Ok)?;
                crate::memory::require(shape.cells() as u64, 1000, "cells")
                    .map_err(Failure::Input)?;
                let mut run = ReferenceRun::<f64>::new(
                    &Scene::new(self.registry, &base, shape, seed, &options)?,
                    &Cpu::new(),
                )?;
                (0..=frame).try_for_each(|frame| run.advance(frame))?;
                let problem = run.flow().pressure();
                Ok(TraceFrame {
                    operator: problem.operator().clone(),
                    rhs: problem.rhs().to_vec(),
                    velocity: None,
                })
            }
        }
    }

    /// The grid that a scene has unless it is given another.
    pub fn own_grid(&self, name: &str) -> Result<Option<Vec<usize>>> {
        Ok(match self.library.source(name) {
            Ok(SceneSource::Flow(base, options)) => Scene::options(&base, &options)?.grid,
            Ok(SceneSource::Solid(scene)) => Some(scene.grid),
            _ => None,
        })
    }

    /// 3 if any of the scenes or grids is 3D, and otherwise 2.
    pub fn most_dimensions<'a>(
        &self,
        mut names: impl Iterator<Item = &'a str>,
        mut grids: impl Iterator<Item = GridSize>,
    ) -> Result<usize> {
        let given =
            grids.try_fold(2, |most, grid| grid.shape(2).map(|own| own.dimensions().max(most)))?;
        names.try_fold(given, |most, name| {
            Ok(self.own_grid(name)?.map_or(most, |own| own.len().max(most)))
        })
    }
}
