//! Obstacles, at rest or swinging.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::str::FromStr;
use std::sync::Arc;

use eddylab_solvers::Error;
use eddylab_solvers::flow::{Body, CutCells, Obstacle};
use eddylab_solvers::grid::{Shape, Side};

use fastrand::Rng;

use super::box_units;
use crate::geometry::{Geometry, Placement};
use crate::syntax::slots::{each, fill};

/// A ball, a cylinder along z, a block or the shape in a file, from text such as
/// `ball:x=0.5,y=0.6,radius=0.1`, `block:width=0.05,height=0.3,swing-x=0.2,period=4` or
/// `mesh:file=bunny.obj,height=0.5`.
///
/// Lengths along an axis are shares of the box along it, and the radius is a share of its longest
/// side. The centre moves by swing × sin(2π t / period), with t in seconds.
#[derive(Debug, Clone, PartialEq)]
pub struct MovingShape {
    centre: [f64; 3],
    swing: [f64; 3],
    period: f64,
    extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
enum Extent {
    Ball(f64),
    Cylinder(f64),
    Block([f64; 3]),
    File {
        kind: String,
        name: String,
        size: [f64; 3],
        fill: f64,
        /// Its cells on a scene's grid, once it is placed there.
        cells: Option<Arc<CutCells>>,
    },
}

/// The shapes that were read from files, by the names that obstacles give.
pub type Shapes = BTreeMap<String, Arc<Geometry>>;

const KINDS: [&str; 6] = ["ball", "cylinder", "block", "mesh", "mask", "sdf"];
/// A mesh is fitted into this share of the box, so that the fluid can pass it.
const MESH_SIZE: f64 = 0.6;

/// The value of the option `file`.
fn file_of(option: &str) -> Option<&str> {
    option.split_once('=').filter(|own| own.0.trim() == "file").map(|own| own.1.trim())
}

impl FromStr for MovingShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (kind, options) = text.split_once(':').unwrap_or((text, ""));
        let (mut centre, mut swing, mut period) = ([0.5; 3], [0.0; 3], 4.0);
        let mut extent = match kind.trim() {
            "ball" => Extent::Ball(0.1),
            "cylinder" => Extent::Cylinder(0.1),
            "block" => Extent::Block([0.2, 0.2, 1.0]),
            kind @ ("mesh" | "mask" | "sdf") => {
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
                Extent::File {
                    kind: kind.to_owned(),
                    name: name.to_owned(),
                    size,
                    fill: 1.0,
                    cells: None,
                }
            }
            other => return Err(Error::unknown("obstacle", other, KINDS)),
        };
        let is_file = matches!(extent, Extent::File { .. });
        let options =
            Vec::from_iter(options.split(',').filter(|own| !is_file || file_of(own).is_none()))
                .join(",");
        let mut filling = None;
        let sizes = match &mut extent {
            Extent::Ball(radius) | Extent::Cylinder(radius) => {
                each(&["radius"], std::slice::from_mut(radius), 0.0..=10.0)
            }
            Extent::Block(sides) => each(&["width", "height", "depth"], sides, 0.0..=10.0),
            Extent::File { kind, size, fill, .. } => {
                filling = (kind == "mesh").then_some(("fill", fill, 0.0..=1.0));
                // A mesh that is given one side may grow past the usual size along the others.
                let is_sized = ["width", "height", "depth"].iter().any(|key| options.contains(key));
                *size = if filling.is_some() && is_sized { [10.0; 3] } else { *size };
                each(&["width", "height", "depth"], size, 0.0..=10.0)
            }
        };
        let places = each(&["x", "y", "z"], &mut centre, -10.0..=10.0);
        let swings = each(&["swing-x", "swing-y", "swing-z"], &mut swing, -10.0..=10.0);
        fill(
            kind,
            &options,
            places.chain(sizes).chain(filling).chain(swings).chain([(
                "period",
                &mut period,
                0.1..=1e6,
            )]),
        )?;
        Ok(Self { centre, swing, period, extent })
    }
}

impl MovingShape {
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

    /// A ball or a block, somewhere in the box.
    pub(super) fn random(rng: &mut Rng) -> Self {
        let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
        let centre = [(); 3].map(|()| between(0.1, 0.9));
        let extent = match between(0.0, 1.0) < 0.5 {
            true => Extent::Ball(between(0.03, 0.09)),
            false => Extent::Block([(); 3].map(|()| between(0.02, 0.25))),
        };
        Self { centre, swing: [0.0; 3], period: 4.0, extent }
    }

    /// The same, with any shape from a file cut into the cells of a grid.
    pub(super) fn placed(
        &self,
        shapes: &Shapes,
        grid: Shape,
        sides: [[Side; 2]; 3],
    ) -> Result<Self, Error> {
        let mut own = self.clone();
        if let Extent::File { name, size, fill, cells, .. } = &mut own.extent {
            let what =
                || format!("the obstacle in `{}`", name.split('#').next().unwrap_or_default());
            let geometry =
                shapes.get(name).ok_or_else(|| Error::value(what(), "not loaded", "a file"))?;
            let [centre, size, swing] =
                [self.centre, *size, self.swing].map(|own| box_units(own, grid));
            let is_periodic = sides.map(|own| own[0] == Side::Periodic);
            let cut = geometry.cut(
                &Placement { centre, size, swing, is_periodic, is_filled: *fill > 0.0 },
                grid,
            )?;
            if cut.is_empty() {
                return Err(Error::value(
                    what(),
                    format!("outside the box, or too small for {grid}"),
                    "in some cell",
                ));
            }
            *cells = Some(Arc::new(cut));
        }
        Ok(own)
    }

    /// Where it is after `time` seconds, once it is [`placed`](Self::placed).
    pub(super) fn obstacle(&self, time: f64, shape: Shape) -> Obstacle {
        let (rest, swing) = (box_units(self.centre, shape), box_units(self.swing, shape));
        let (sin, cos) = (TAU * time / self.period).sin_cos();
        let centre = [0, 1, 2].map(|axis| rest[axis] + swing[axis] * sin);
        let body = match self.extent {
            Extent::Ball(radius) => Body::Ball { centre, radius },
            Extent::Cylinder(radius) => Body::Cylinder { centre, radius },
            Extent::Block(size) => Body::Block { centre, size: box_units(size, shape) },
            Extent::File { ref cells, .. } => {
                Body::Cut { centre, cells: cells.clone().expect("it has been placed") }
            }
        };
        Obstacle::new(body, swing.map(|swing| swing * cos * TAU / self.period))
    }
}
