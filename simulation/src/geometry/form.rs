//! A shape and its place, from text such as `ball:x=0.5,radius=0.1` or `mesh:file=bunny.obj`.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::sync::Arc;

use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Grid, Surface};

use super::Geometry;
use crate::syntax::slots::{Slot, each, fill};

/// The shapes that were read from files, by the names that forms give.
pub type Shapes = BTreeMap<String, Arc<Geometry>>;

/// A mesh is fitted into this share of the box, so that there is room around it.
const MESH_SIZE: f64 = 0.6;
const FILES: [&str; 3] = ["mesh", "mask", "sdf"];

/// Places and sides are shares of the box along each axis.
#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    pub(crate) centre: [f64; 3],
    pub(crate) extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Extent {
    Ball(f64),
    Cylinder(f64),
    Block([f64; 3]),
    Plane([f64; 3]),
    File { kind: String, name: String, size: [f64; 3], fill: f64 },
}

/// The value of the option `file`.
fn file_of(option: &str) -> Option<&str> {
    option.split_once('=').filter(|own| own.0.trim() == "file").map(|own| own.1.trim())
}

impl Form {
    /// Parses a shape in a file, or one of the `known` ones, which have their default sizes. `what`
    /// names it in errors, and `own` has the caller's options.
    pub(crate) fn parse<'a>(
        what: &str,
        text: &str,
        known: &[(&str, Extent)],
        own: impl Iterator<Item = Slot<'a>>,
    ) -> Result<Self, Error> {
        let (kind, options) =
            text.split_once(':').map_or((text.trim(), ""), |own| (own.0.trim(), own.1));
        let mut extent = match known.iter().find(|own| own.0 == kind) {
            Some(own) => own.1.clone(),
            None if FILES.contains(&kind) => {
                let mut files = options.split(',').filter_map(file_of);
                let (Some(name), None) = (files.next().filter(|own| !own.is_empty()), files.next())
                else {
                    return Err(Error::value(
                        format!("`{text}`"),
                        "without one file",
                        format!("like {kind}:file=NAME"),
                    ));
                };
                let size = [if kind == "mesh" { MESH_SIZE } else { 1.0 }; 3];
                Extent::File { kind: kind.to_owned(), name: name.to_owned(), size, fill: 1.0 }
            }
            None => {
                return Err(Error::unknown(what, kind, known.iter().map(|own| own.0).chain(FILES)));
            }
        };
        let is_file = matches!(extent, Extent::File { .. });
        let options =
            Vec::from_iter(options.split(',').filter(|own| !is_file || file_of(own).is_none()))
                .join(",");
        let (mut centre, mut filling) = ([0.5; 3], None);
        let sizes = match &mut extent {
            Extent::Ball(radius) | Extent::Cylinder(radius) => {
                each(&["radius"], std::slice::from_mut(radius), 0.0..=10.0)
            }
            Extent::Block(sides) => each(&["width", "height", "depth"], sides, 0.0..=10.0),
            Extent::Plane(normal) => each(&["nx", "ny", "nz"], normal, -1e3..=1e3),
            Extent::File { kind, size, fill, .. } => {
                filling = (kind == "mesh").then_some(("fill", fill, 0.0..=1.0));
                // A mesh that is given one side may grow past the usual size along the others.
                let is_sized = ["width", "height", "depth"].iter().any(|key| options.contains(key));
                *size = if filling.is_some() && is_sized { [10.0; 3] } else { *size };
                each(&["width", "height", "depth"], size, 0.0..=10.0)
            }
        };
        let mut slots: Vec<Slot> =
            each(&["x", "y", "z"], &mut centre, -10.0..=10.0).chain(sizes).chain(filling).collect();
        for slot in own {
            slots.push(slot);
        }
        fill(kind, &options, slots)?;
        Ok(Self { centre, extent })
    }

    /// The kind and the file of a shape that is in one.
    pub fn file(&self) -> Option<(&str, &str)> {
        match &self.extent {
            Extent::File { kind, name, .. } => Some((kind, name)),
            _ => None,
        }
    }

    /// The text of a shape, with another name for its file.
    pub fn renamed(text: &str, name: &str) -> String {
        let (kind, options) = text.split_once(':').unwrap_or((text, ""));
        let option = |own: &str| file_of(own).map_or(own.to_owned(), |_| format!("file={name}"));
        format!("{kind}:{}", Vec::from_iter(options.split(',').map(option)).join(","))
    }

    /// How errors name a shape in a file.
    pub(crate) fn describe(name: &str) -> String {
        format!("the shape in `{}`", name.split('#').next().unwrap_or_default())
    }

    pub(crate) fn geometry<'a>(name: &str, shapes: &'a Shapes) -> Result<&'a Geometry, Error> {
        let found = shapes.get(name).map(|own| &**own);
        found.ok_or_else(|| Error::value(Self::describe(name), "not loaded", "a file"))
    }

    /// How far it reaches from its centre along each axis, in metres.
    pub(crate) fn reach<const D: usize>(
        &self,
        grid: &Grid<D>,
        shapes: &Shapes,
    ) -> Result<[f64; D], Error> {
        let Extent::File { name, size, .. } = &self.extent else {
            return self.surface(grid, shapes).map(|own| own.reach());
        };
        let size = Self::geometry(name, shapes)?.fitted(in_metres(*size, grid), D);
        Ok(from_fn(|a| size[a] / 2.0))
    }

    /// As the surface of a solid. Here a radius is a share of the box's shortest side.
    pub(crate) fn surface<const D: usize>(
        &self,
        grid: &Grid<D>,
        shapes: &Shapes,
    ) -> Result<Surface<D>, Error> {
        let centre = from_fn(|a| self.centre[a] * grid.size()[a]);
        let shortest = grid.size().into_iter().fold(f64::MAX, f64::min);
        Ok(match &self.extent {
            Extent::Ball(radius) => Surface::Sphere { centre, radius: radius * shortest },
            Extent::Cylinder(radius) => Surface::Cylinder { centre, radius: radius * shortest },
            Extent::Block(sides) => {
                Surface::Box { centre, size: from_fn(|a| sides[a] * grid.size()[a]) }
            }
            Extent::Plane(normal) if normal[..D] == [0.0; D] => {
                return Err(Error::value("a plane's normal", "zero", "a direction"));
            }
            Extent::Plane(normal) => {
                Surface::Plane { point: centre, normal: from_fn(|a| normal[a]) }
            }
            Extent::File { name, size, fill, .. } => {
                let geometry = Self::geometry(name, shapes)?;
                let field =
                    geometry.distances(in_metres(*size, grid), *fill > 0.0, grid.spacing()[0]);
                let empty = || {
                    Err(Error::value(
                        Self::describe(name),
                        "too small for the grid",
                        "in some cell",
                    ))
                };
                Surface::Sampled { centre, field: Arc::new(field.unwrap_or_else(empty)?) }
            }
        })
    }
}

fn in_metres<const D: usize>(shares: [f64; 3], grid: &Grid<D>) -> [f64; 3] {
    from_fn(|a| shares[a] * grid.size().get(a).unwrap_or(&1.0))
}
