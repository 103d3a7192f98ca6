//! Scene files. See `docs/experiment-files.md`.

use std::path::Path;

use eddylab_lab::document::{self, Node};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::{GridSize, NUMBERS, Scene, SceneOptions};
use eddylab_simulation::solids::{SolidScene, unit_grid};
use eddylab_solvers::Registry;
use eddylab_solvers::grid::Shape;

use crate::failure::Result;
use crate::particles::{self, OutOfBounds};
use crate::sides::Sides;
use crate::{picture, shapes, touches};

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
    "bubbles",
    "density_ratio",
    "random_obstacles",
];
const SOLID: &[&str] = &["bodies", "particles", "colliders", "material"];

pub(super) fn read(
    registry: &Registry,
    root: Node,
    folder: &Path,
) -> document::Result<SceneSource> {
    let base = root.get("base").map(|node| {
        SceneLibrary::default()
            .source(&node.text()?.trim().to_lowercase())
            .map_err(|cause| node.error(cause))
    });
    Ok(match base.transpose()? {
        Some(SceneSource::Flow(base, _)) => flow(registry, root, folder, base)?,
        Some(SceneSource::Solid(base)) => SceneSource::Solid(solid(registry, root, folder, base)?),
        _ if SOLID.iter().all(|key| root.get(key).is_none()) => {
            flow(registry, root, folder, "empty".to_owned())?
        }
        _ => {
            let mut bare = SolidScene::new("collide").map_err(|cause| cause.to_string())?;
            bare.bodies.clear();
            // With no base scene, a `grid` of one number is 2D, and the default grid is 3D.
            bare.grid.truncate(if root.get("grid").is_some() { 2 } else { 3 });
            SceneSource::Solid(solid(registry, root, folder, bare)?)
        }
    })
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
        if let Some(number) = NUMBERS.iter().find(|own| own.key == key) {
            let range = number.range.clone();
            let value = if number.is_whole {
                node.whole(*range.start() as usize..=*range.end() as usize)? as f64
            } else {
                node.number(range)?
            };
            *(number.slot)(&mut options) = Some(value);
        }
        match key {
            "bubbles" => options.bubbles = node.each(Node::parsed)?,
            "image" => options.picture = Some(file(node, folder, picture::read_shrunk)?),
            "mask" => file(node, folder, |path| shapes::add_mask(&mut options, path))?,
            "touches" => options.touches = Some(file(node, folder, touches::read)?),
            "obstacles" => {
                node.each(|own| {
                    shapes::add(&mut options, own.parsed()?, folder)
                        .map_err(|cause| own.error(cause))
                })?;
            }
            "time_step" => options.time_step = Some(node.number(1e-6..=10.0)?),
            "moving_sides" => options.moving_sides = node.each(Node::parsed)?,
            "advection" => {
                options.advection = Some(node.checked(|name| registry.advection(name).map(drop))?)
            }
            "carry_pressure" => options.carry_pressure = Some(node.flag()?),
            "fire" if node.flag() == Ok(true) => options.fire = "".parse().ok(),
            "fire" => options.fire = Some(node.parsed()?),
            "liquid" => options.liquid = node.each(Node::parsed)?,
            "transfer" => {
                options.transfer = Some(node.checked(|name| registry.transfer(name).map(drop))?)
            }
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

fn solid(
    registry: &Registry,
    root: Node,
    folder: &Path,
    mut scene: SolidScene,
) -> document::Result<SolidScene> {
    for (key, node) in root.known(
        &[SHARED, SOLID].concat(),
        &[("in a scene of a flow, and this one is a solid", FLOW)],
    )? {
        match key {
            "grid" => scene.grid = grid(node, scene.grid.len())?,
            "bodies" => {
                scene.bodies.clear();
                node.each(|own| {
                    shapes::add_body(&mut scene, &own.parsed()?, folder)
                        .map_err(|cause| own.error(cause))?;
                    scene.materials(registry).map_err(|cause| own.error(cause))
                })?;
            }
            "colliders" => {
                scene.barriers.clear();
                node.each(|own| {
                    shapes::add_collider(&mut scene, &own.parsed()?, folder)
                        .map_err(|cause| own.error(cause))
                })?;
            }
            "material" => {
                scene.substance = node.checked(|name| registry.material(name).map(drop))?
            }
            "gravity" => scene.gravity = node.number(-1e4..=1e4)?,
            _ => {}
        }
    }
    if let Some(node) = root.get("particles") {
        let read = if scene.grid.len() == 2 { rows::<2> } else { rows::<3> };
        scene.particles = file(node, folder, |path| read(registry, path, &scene))?;
        scene.bodies.retain(|_| root.get("bodies").is_some());
    }
    match root.get("material").filter(|_| !scene.uses_own_material()) {
        Some(node) => Err(node.error("it has no effect, as each body names its own")),
        None => Ok(scene),
    }
}

fn rows<const D: usize>(
    registry: &Registry,
    path: &Path,
    scene: &SolidScene,
) -> Result<Vec<[f64; 7]>> {
    let (grid, density) = (
        unit_grid(Shape::new(&scene.grid)?)?,
        Some(registry.material(&scene.substance)?.density()),
    );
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
