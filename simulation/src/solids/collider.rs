//! Colliders, from text.

use std::array::from_fn;
use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Collider, Grid, RigidMotion};

use super::body::SHAPES;
use crate::geometry::{Form, Shapes};
use crate::syntax::slots::each;

/// A `plane`, or any shape of a flow's obstacles, as in `plane:y=0.2,nx=0.3,ny=1,friction=0.2` or
/// `mesh:file=gear.obj,swing-x=0.2,spin=3`. A `friction` of `inf` is sticky.
#[derive(Debug, Clone, PartialEq)]
pub struct ColliderShape {
    pub form: Form,
    friction: f64,
    /// Its swing is in shares of the box.
    motion: RigidMotion,
}

impl FromStr for ColliderShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (mut friction, mut motion) = (0.4, RigidMotion::default());
        let RigidMotion { velocity, swing, period, angle, spin, .. } = &mut motion;
        let single = [
            ("period", period, 0.1..=1e6),
            ("angle", angle, -360.0..=360.0),
            ("friction", &mut friction, 0.0..=f64::INFINITY),
        ];
        let own = each(&["vx", "vy", "vz"], velocity, -1e3..=1e3)
            .chain(each(&["spin-x", "spin-y", "spin"], spin, -1e3..=1e3))
            .chain(each(&["swing-x", "swing-y", "swing-z"], swing, -10.0..=10.0));
        let form = Form::parse("shape", text, &SHAPES, own.chain(single))?;
        motion.angle = motion.angle.to_radians();
        Ok(Self { form, friction, motion })
    }
}

impl ColliderShape {
    pub(super) fn collider<const D: usize>(
        &self,
        grid: &Grid<D>,
        shapes: &Shapes,
    ) -> Result<Collider<D>, Error> {
        let mut collider = Collider::new(self.form.surface(grid, shapes)?, self.friction);
        collider.motion = self.motion;
        collider.motion.swing =
            from_fn(|a| self.motion.swing[a] * grid.size().get(a).unwrap_or(&0.0));
        Ok(collider)
    }
}
