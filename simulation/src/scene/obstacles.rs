//! Simple obstacles, at rest or swinging.

use std::f64::consts::TAU;
use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::flow::{Body, Obstacle};
use eddylab_solvers::grid::Shape;

use super::box_units;
use crate::syntax::slots::{each, fill};

/// A ball, a cylinder along z or a block, from text such as `ball:x=0.5,y=0.6,radius=0.1` or
/// `block:width=0.05,height=0.3,swing-x=0.2,period=4`.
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
            other => return Err(Error::unknown("obstacle", other, ["ball", "cylinder", "block"])),
        };
        let sizes = match &mut extent {
            Extent::Ball(radius) | Extent::Cylinder(radius) => {
                each(&["radius"], std::slice::from_mut(radius), 0.0..=10.0)
            }
            Extent::Block(sides) => each(&["width", "height", "depth"], sides, 0.0..=10.0),
        };
        let places = each(&["x", "y", "z"], &mut centre, -10.0..=10.0);
        let swings = each(&["swing-x", "swing-y", "swing-z"], &mut swing, -10.0..=10.0);
        fill(
            kind,
            options,
            places.chain(sizes).chain(swings).chain([("period", &mut period, 0.1..=1e6)]),
        )?;
        Ok(Self { centre, swing, period, extent })
    }
}

impl MovingShape {
    /// Where it is after `time` seconds.
    pub(super) fn obstacle(&self, time: f64, shape: Shape) -> Obstacle {
        let (rest, swing) = (box_units(self.centre, shape), box_units(self.swing, shape));
        let (sin, cos) = (TAU * time / self.period).sin_cos();
        let centre = [0, 1, 2].map(|axis| rest[axis] + swing[axis] * sin);
        let body = match self.extent {
            Extent::Ball(radius) => Body::Ball { centre, radius },
            Extent::Cylinder(radius) => Body::Cylinder { centre, radius },
            Extent::Block(size) => Body::Block { centre, size: box_units(size, shape) },
        };
        Obstacle::new(body, swing.map(|swing| swing * cos * TAU / self.period))
    }
}
