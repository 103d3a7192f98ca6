//! Scene files. See `docs/experiment-files.md`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eddylab_lab::document::{self, Document, Node};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::{GridSize, Scene, SceneOptions};
use eddylab_simulation::solids::{SolidScene, unit_grid};
use eddylab_solvers::Registry;
use eddylab_solvers::grid::Shape;

use super::particles::{self, OutOfBounds};
use super::trace::TraceFiles;
use super::{picture, text, touches};
use crate::failure::{Failure, Result};
use crate::sides::Sides;

const VERSION: usize = 1;
const SHARED: &[&str] = &["version", "name", "base", "grid", "gravity"];
const FLOW: &[&str] = &[
    "image",
    "mask",
    "touches",
    "obstacles",
    "buoyancy",
    "time_step",
    "sides",
    "moving_sides",
    "advection",
    "carry_pressure",
    "viscosity",
    "vorticity",
    "lift",
    "fire",
    "liquid",
    "transfer",
    "rocking",
];
const SOLID: &[&str] = &["bodies", "particles", "colliders", "material"];

/// Reads the scene files that a command names into a [`SceneLibrary`].
pub struct SceneFiles<'a> {
    /// Checks the advection and transfer schemes that the files name.
    pub registry: &'a Registry,
    pub library: SceneLibrary,
    names: HashMap<PathBuf, String>,
}

impl<'r> SceneFiles<'r> {
    pub fn new(registry: &'r Registry) -> Self {
        Self { registry, library: SceneLibrary::default(), names: HashMap::new() }
    }

    /// Resolves a built-in name, or reads a scene file or a trace, and returns the scene's name in
    /// the library. A path is relative to `folder`.
    pub fn add(&mut self, typed: &str, folder: &Path) -> Result<String> {
        let lower = typed.trim().to_lowercase();
        let built_in = SceneLibrary::default().source(&lower);
        let path = Some(folder.join(typed))
            .map(|path| if path.is_dir() { path.join(super::trace::MANIFEST) } else { path });
        let path =
            match (built_in, path.filter(|path| path.exists() || typed.contains(['.', '/', '\\'])))
            {
                (Err(_), Some(path)) => path,
                (built_in, _) => return Ok(built_in.map(|_| lower)?),
            };
        if let Some(name) = self.names.get(&path) {
            return Ok(name.clone());
        }
        let (name, source) =
            read(self.registry, &path).map_err(|cause| Failure::file(&path, cause))?;
        // The name goes into records, so it must not reveal the file's path.
        let own = Path::new(typed);
        let own = if own.ends_with(super::trace::MANIFEST) {
            own.parent().filter(|own| own.file_name().is_some()).unwrap_or(own)
        } else {
            own
        };
        let [stem, whole] = [own.file_stem(), own.file_name()]
            .map(|name| name.map_or("trace".into(), |name| name.to_string_lossy().into_owned()));
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let is_free = |name: &String| self.library.source(name).is_err() && name != "cloud";
        let name = name.into_iter().chain([stem.clone(), whole]).chain(numbered).find(is_free);
        let name = name.expect("the numbers never end");
        self.library.named.insert(name.clone(), source);
        self.names.insert(path, name.clone());
        Ok(name)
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

fn read(registry: &Registry, path: &Path) -> document::Result<(Option<String>, SceneSource)> {
    let (text, folder) = (text::read_all(path)?, path.parent().unwrap_or(Path::new("")));
    let document = Document::parse(&text, VERSION)?;
    let root = document.root();
    let name = root.get("name").map(|node| node.text().map(str::to_owned)).transpose()?;
    if ["rhs", "axis_order", "sign", "spacing"].iter().any(|key| root.get(key).is_some()) {
        return Ok((name, SceneSource::Trace(Arc::new(TraceFiles::new(root, folder)?))));
    }
    let base = root.get("base").map(|node| {
        SceneLibrary::default()
            .source(&node.text()?.trim().to_lowercase())
            .map_err(|cause| node.error(cause))
    });
    let source = match base.transpose()? {
        Some(SceneSource::Flow(base, _)) => flow(registry, root, folder, base)?,
        Some(SceneSource::Solid(base)) => SceneSource::Solid(solid(root, folder, base)?),
        _ if SOLID.iter().all(|key| root.get(key).is_none()) => {
            flow(registry, root, folder, "empty".to_owned())?
        }
        _ => {
            let mut bare = SolidScene::new("collide").map_err(|cause| cause.to_string())?;
            bare.bodies.clear();
            // With no base scene, a `grid` of one number is 2D, and the default grid is 3D.
            bare.grid.truncate(if root.get("grid").is_some() { 2 } else { 3 });
            SceneSource::Solid(solid(root, folder, bare)?)
        }
    };
    Ok((name, source))
}

/// Reads the file that a value names.
fn file<V>(
    node: Node,
    folder: &Path,
    read: impl FnOnce(&Path) -> Result<V>,
) -> document::Result<V> {
    read(&folder.join(node.text()?)).map_err(|cause| node.error(cause))
}

fn grid(node: Node, dimensions: usize) -> document::Result<Vec<usize>> {
    let shape = node.parsed::<GridSize>()?.shape(dimensions).map_err(|cause| node.error(cause))?;
    Ok(shape.extents().to_vec())
}

fn flow(
    registry: &Registry,
    root: Node,
    folder: &Path,
    base: String,
) -> document::Result<SceneSource> {
    let mut options = SceneOptions::default();
    let own = Scene::options(&base, &options).map_err(|cause| cause.to_string())?.grid;
    let dimensions = own.map_or(2, |grid| grid.len());
    options.grid = root.get("grid").map(|node| grid(node, dimensions)).transpose()?;
    for (key, node) in root.known(
        &[SHARED, FLOW].concat(),
        &[("in a scene of a solid, and this one is a flow", SOLID)],
    )? {
        match key {
            "image" => options.picture = Some(file(node, folder, picture::read_shrunk)?),
            "mask" => options.mask = Some(file(node, folder, picture::read)?),
            "touches" => options.touches = Some(file(node, folder, touches::read)?),
            "obstacles" => options.obstacles = node.each(Node::parsed)?,
            "buoyancy" => options.buoyancy = Some(node.number(-1e3..=1e3)?),
            "time_step" => options.time_step = Some(node.number(1e-6..=10.0)?),
            "moving_sides" => options.moving_sides = node.each(Node::parsed)?,
            "advection" => {
                options.advection = Some(node.checked(|name| registry.advection(name).map(drop))?)
            }
            "carry_pressure" => options.carry_pressure = Some(node.flag()?),
            "viscosity" => options.viscosity = Some(node.number(0.0..=1e3)?),
            "vorticity" => options.vorticity = Some(node.number(0.0..=1e6)?),
            "lift" => options.lift = Some(node.number(-1e3..=1e3)?),
            "fire" if node.flag() == Ok(true) => options.fire = "".parse().ok(),
            "fire" => options.fire = Some(node.parsed()?),
            "liquid" => options.liquid = node.each(Node::parsed)?,
            "transfer" => {
                options.transfer = Some(node.checked(|name| registry.transfer(name).map(drop))?)
            }
            "gravity" => options.gravity = Some(node.number(-1e4..=1e4)?),
            "rocking" => options.rocking = Some(node.parsed()?),
            "sides" => {
                let sides = node
                    .parsed::<Sides>()?
                    .resolve(options.grid.as_ref().map_or(dimensions, Vec::len));
                options.sides = Some(sides.map_err(|cause| node.error(cause))?);
            }
            _ => {}
        }
    }
    let any = Shape::new(&[1, 1]).and_then(|shape| Scene::check(registry, &base, shape, &options));
    any.map_err(|cause| cause.to_string())?;
    Ok(SceneSource::Flow(base, options))
}

fn solid(root: Node, folder: &Path, mut scene: SolidScene) -> document::Result<SolidScene> {
    for (key, node) in root.known(
        &[SHARED, SOLID].concat(),
        &[("in a scene of a flow, and this one is a solid", FLOW)],
    )? {
        match key {
            "grid" => scene.grid = grid(node, scene.grid.len())?,
            "bodies" => scene.bodies = node.each(Node::parsed)?,
            "colliders" => scene.barriers = node.each(Node::parsed)?,
            "material" => scene.substance = node.parsed()?,
            "gravity" => scene.gravity = node.number(-1e4..=1e4)?,
            _ => {}
        }
    }
    if let Some(node) = root.get("particles") {
        let read = if scene.grid.len() == 2 { rows::<2> } else { rows::<3> };
        scene.particles = file(node, folder, |path| read(path, &scene))?;
        scene.bodies.retain(|_| root.get("bodies").is_some());
    }
    Ok(scene)
}

fn rows<const D: usize>(path: &Path, scene: &SolidScene) -> Result<Vec<[f64; 7]>> {
    let (grid, density) = (unit_grid(Shape::new(&scene.grid)?)?, Some(scene.substance.density));
    let read = particles::read::<f64, D>(path, &grid, OutOfBounds::Refuse, density)?.0;
    let row = |p: usize| {
        let mut row = [0.0; 7];
        row[..D].copy_from_slice(&read.positions()[p]);
        row[3] = read.masses()[p];
        row[4..4 + D].copy_from_slice(&read.velocities()[p]);
        row
    };
    Ok((0..read.len()).map(row).collect())
}
