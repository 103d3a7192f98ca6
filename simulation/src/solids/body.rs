//! Bodies of material, from text.

use std::array::from_fn;
use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::mpm::Grid;

use crate::geometry::{Extent, Form, Shapes};
use crate::syntax::slots::each;

/// The shapes of bodies and colliders, with their default sizes. A body is one of the first two.
pub(super) const SHAPES: [(&str, Extent); 4] = [
    ("ball", Extent::Ball(0.14)),
    ("block", Extent::Block([0.25; 3])),
    ("cylinder", Extent::Cylinder(0.14)),
    ("plane", Extent::Plane([0.0, 1.0, 0.0])),
];

/// A `ball`, a `block` or a shape in a file, as in `ball:x=0.3,y=0.6,radius=0.1,vx=2,spin=5`. Speeds
/// are in metres a second. It spins about z in radians a second, and `ring` sets it vibrating along
/// x with that speed at its ends. A material of its own follows a plus: `ball+sand:cohesion=50`.
#[derive(Debug, Clone, PartialEq)]
pub struct Body {
    pub form: Form,
    /// vx, vy, vz, spin and ring.
    motion: [f64; 5],
    pub material: Option<String>,
}

impl FromStr for Body {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let ((shape, material), mut motion) = (Self::split(text), [0.0; 5]);
        let speeds = each(&["vx", "vy", "vz", "spin", "ring"], &mut motion, -1e3..=1e3);
        let form = Form::parse("shape", shape, &SHAPES[..2], speeds)?;
        Ok(Self { form, motion, material: material.get(1..).map(|own| own.trim().to_owned()) })
    }
}

impl Body {
    /// Its text up to its material, and from the plus on. A plus may also be in a number or a file's name.
    pub fn split(text: &str) -> (&str, &str) {
        let is_name = |rest: &str| {
            let name = rest.split(':').next().unwrap_or_default().trim();
            name.starts_with(char::is_alphabetic) && !name.contains(['.', ',', '/', '+'])
        };
        let plus = text.match_indices('+').map(|own| own.0).find(|&at| is_name(&text[at + 1..]));
        text.split_at(plus.unwrap_or(text.len()))
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.motion == [0.0; 5]
    }

    /// Its lower and its upper bounds.
    pub(crate) fn bounds<const D: usize>(
        &self,
        grid: &Grid<D>,
        shapes: &Shapes,
    ) -> Result<[[f64; D]; 2], Error> {
        let reach = self.form.reach(grid, shapes)?;
        Ok([-1.0, 1.0]
            .map(|side| from_fn(|a| self.form.centre[a] * grid.size()[a] + side * reach[a])))
    }

    /// The velocity at a point, and its gradient, given its [`bounds`](Self::bounds).
    pub(crate) fn motion<const D: usize>(
        &self,
        [low, high]: [[f64; D]; 2],
        at: [f64; D],
    ) -> ([f64; D], [[f64; D]; D]) {
        let ([vx, vy, vz, spin, ring], [x, y]) =
            (self.motion, [0, 1].map(|a| at[a] - (low[a] + high[a]) / 2.0));
        let wavenumber = std::f64::consts::PI / (high[0] - low[0]);
        let (sin, cos) = (wavenumber * x).sin_cos();
        let velocity = [vx - spin * y + ring * sin, vy + spin * x, vz];
        let gradient = [[ring * wavenumber * cos, -spin, 0.0], [spin, 0.0, 0.0], [0.0; 3]];
        (from_fn(|a| velocity[a]), from_fn(|a| from_fn(|b| gradient[a][b])))
    }
}
