//! Obstacles, colliders and bodies that are in files: meshes, and masks and signed distances as arrays.

use std::path::Path;
use std::sync::Arc;

use eddylab_simulation::geometry::{Form, Geometry, Samples, Shapes};
use eddylab_simulation::scene::{MovingShape, SceneOptions};
use eddylab_simulation::solids::{Body, ColliderShape, SolidScene};
use eddylab_simulation::syntax::Parsed;

use crate::failure::{Failure, Result};
use crate::{Array, ArrayFile, Input, mesh, picture};

pub(crate) fn is_array(path: &Path) -> bool {
    Input::open(path).is_ok_and(|mut own| own.starts_with(b"\x93NUMPY"))
}

/// Reads a `mask` or an `sdf`. With no `kind`, it is a signed distance if any value is negative.
fn read_array(path: &Path, kind: Option<&str>) -> Result<Geometry> {
    let file = ArrayFile::open(path)?;
    if !(2..=3).contains(&file.shape.len()) {
        return Err(Failure::file(
            path,
            format!("its shape is {:?}, but an obstacle is 2D or 3D", file.shape),
        ));
    }
    let array @ Array { shape, values } = &file.read()?;
    let is_signed = values.iter().any(|&own| own < 0.0);
    let is_mask = kind.map_or(!is_signed, |own| own == "mask");
    if let Some(n) = values.iter().position(|&own| is_mask && own != 0.0 && own != 1.0) {
        let expected =
            "0 (fluid) or 1 (solid) in the mask of a flow. A signed distance is negative somewhere";
        return Err(Failure::file(path, format!("{}, but must be {expected}", array.describe(n))));
    } else if !is_mask && !is_signed {
        return Err(Failure::file(
            path,
            "no value is negative, as a signed distance is inside its obstacle",
        ));
    }
    // Only the sign and the ratios matter, so any units fit in f32.
    let largest = values.iter().fold(f64::MIN_POSITIVE, |most, own| most.max(own.abs()));
    let extents = Vec::from_iter(shape.iter().rev().copied());
    let samples = Samples::new(&extents, values.iter().map(|own| (own / largest) as f32).collect());
    samples
        .map(if is_mask { Geometry::Mask } else { Geometry::Distances })
        .map_err(|cause| Failure::file(path, cause))
}

/// Returns the shape's new text. Records show that, so its file is named by its contents and not by its path.
fn insert(shapes: &mut Shapes, text: &str, path: &Path, geometry: Geometry) -> String {
    let own = path.file_name().unwrap_or_default().to_string_lossy().replace([',', '#', '+'], "-");
    let name = format!("{}#{}", own.trim(), geometry.fingerprint());
    shapes.insert(name.clone(), Arc::new(geometry));
    Form::renamed(text, &name)
}

/// Reads any file that a form names, relative to `folder`, and returns its new text.
fn load(shapes: &mut Shapes, form: &Form, text: &str, folder: &Path) -> Result<String> {
    let Some((kind, path)) = form.file().map(|(kind, name)| (kind, folder.join(name))) else {
        return Ok(text.to_owned());
    };
    let geometry = if kind == "mesh" {
        Geometry::Mesh(mesh::read(&path)?)
    } else {
        read_array(&path, Some(kind))?
    };
    Ok(insert(shapes, text, &path, geometry))
}

/// Adds an obstacle, and reads any file that it names, relative to `folder`.
pub fn add(options: &mut SceneOptions, obstacle: Parsed<MovingShape>, folder: &Path) -> Result<()> {
    options
        .obstacles
        .push(load(&mut options.shapes, &obstacle.form, obstacle.text(), folder)?.parse()?);
    Ok(())
}

/// The same for a collider.
pub fn add_collider(
    scene: &mut SolidScene,
    collider: &Parsed<ColliderShape>,
    folder: &Path,
) -> Result<()> {
    scene.barriers.push(load(&mut scene.shapes, &collider.form, collider.text(), folder)?.parse()?);
    Ok(())
}

/// The same for a body.
pub fn add_body(scene: &mut SolidScene, body: &Parsed<Body>, folder: &Path) -> Result<()> {
    let (text, material) = Body::split(body.text());
    scene.bodies.push((load(&mut scene.shapes, &body.form, text, folder)? + material).parse()?);
    Ok(())
}

/// Adds a picture or an array that is stretched over the whole box.
pub fn add_mask(options: &mut SceneOptions, path: &Path) -> Result<()> {
    if !is_array(path) {
        return picture::read(path).map(|own| options.mask = Some(own));
    }
    let geometry = read_array(path, None)?;
    let text = if matches!(geometry, Geometry::Mask(_)) { "mask:file=" } else { "sdf:file=" };
    options.obstacles.push(insert(&mut options.shapes, text, path, geometry).parse()?);
    Ok(())
}
