//! Obstacles, at rest or swinging.

use std::f64::consts::TAU;
use std::str::FromStr;
use std::sync::Arc;

use eddylab_solvers::Error;
use eddylab_solvers::flow::{Body, CutCells, Obstacle};
use eddylab_solvers::grid::{Shape, Side};

use fastrand::Rng;

use super::box_units;
use crate::geometry::{Extent, Form, Placement, Shapes};
use crate::syntax::slots::each;

/// A ball, a cylinder along z, a block or the shape in a file, from text such as
/// `ball:x=0.5,y=0.6,radius=0.1`, `block:width=0.05,height=0.3,swing-x=0.2,period=4` or
/// `mesh:file=bunny.obj,height=0.5`.
///
/// Lengths along an axis are shares of the box along it, and the radius is a share of its longest
/// side. The centre moves by swing × sin(2π t / period), with t in seconds.
#[derive(Debug, Clone, PartialEq)]
pub struct MovingShape {
    pub form: Form,
    swing: [f64; 3],
    period: f64,
    /// The cells of a shape from a file on a scene's grid, once it is placed there.
    cells: Option<Arc<CutCells>>,
}

const SHAPES: [(&str, Extent); 3] = [
    ("ball", Extent::Ball(0.1)),
    ("cylinder", Extent::Cylinder(0.1)),
    ("block", Extent::Block([0.2, 0.2, 1.0])),
];

impl FromStr for MovingShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (mut swing, mut period) = ([0.0; 3], 4.0);
        let swings = each(&["swing-x", "swing-y", "swing-z"], &mut swing, -10.0..=10.0);
        let form = Form::parse(
            "obstacle",
            text,
            &SHAPES,
            swings.chain([("period", &mut period, 0.1..=1e6)]),
        )?;
        Ok(Self { form, swing, period, cells: None })
    }
}

impl MovingShape {
    /// A ball or a block, somewhere in the box.
    pub(super) fn random(rng: &mut Rng) -> Self {
        let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
        let centre = [(); 3].map(|()| between(0.1, 0.9));
        let extent = match between(0.0, 1.0) < 0.5 {
            true => Extent::Ball(between(0.03, 0.09)),
            false => Extent::Block([(); 3].map(|()| between(0.02, 0.25))),
        };
        Self { form: Form { centre, extent }, swing: [0.0; 3], period: 4.0, cells: None }
    }

    /// The same, with any shape from a file cut into the cells of a grid.
    pub(super) fn placed(
        &self,
        shapes: &Shapes,
        grid: Shape,
        sides: [[Side; 2]; 3],
    ) -> Result<Self, Error> {
        let mut own = self.clone();
        if let Extent::File { name, size, fill, .. } = &self.form.extent {
            let geometry = Form::geometry(name, shapes)?;
            let [centre, size, swing] =
                [self.form.centre, *size, self.swing].map(|own| box_units(own, grid));
            let is_periodic = sides.map(|own| own[0] == Side::Periodic);
            let cut = geometry.cut(
                &Placement { centre, size, swing, is_periodic, is_filled: *fill > 0.0 },
                grid,
            )?;
            if cut.is_empty() {
                return Err(Error::value(
                    Form::describe(name),
                    format!("outside the box, or too small for {grid}"),
                    "in some cell",
                ));
            }
            own.cells = Some(Arc::new(cut));
        }
        Ok(own)
    }

    /// Where it is after `time` seconds, once it is [`placed`](Self::placed).
    pub(super) fn obstacle(&self, time: f64, shape: Shape) -> Obstacle {
        let (rest, swing) = (box_units(self.form.centre, shape), box_units(self.swing, shape));
        let (sin, cos) = (TAU * time / self.period).sin_cos();
        let centre = [0, 1, 2].map(|axis| rest[axis] + swing[axis] * sin);
        let body = match self.form.extent {
            Extent::Ball(radius) => Body::Ball { centre, radius },
            Extent::Cylinder(radius) => Body::Cylinder { centre, radius },
            Extent::Block(size) => Body::Block { centre, size: box_units(size, shape) },
            _ => Body::Cut { centre, cells: self.cells.clone().expect("it has been placed") },
        };
        Obstacle::new(body, swing.map(|swing| swing * cos * TAU / self.period))
    }
}
