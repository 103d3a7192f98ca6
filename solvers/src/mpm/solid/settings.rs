//! The constants of a solid.

use std::array::from_fn;

use crate::Error;
use crate::mpm::{Collider, Material};

/// The constants of a simulation, in SI units.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SolidSettings<const D: usize> {
    /// The default is snow.
    pub material: Material,
    /// The default is 9.81 down the y axis.
    pub gravity: [f64; D],
    /// The friction of the walls, which stand exactly on the grid's bounds. The default is 0.4.
    pub wall_friction: f64,
    /// Other bodies.
    pub colliders: Vec<Collider<D>>,
    /// Solve for the elastic forces at the end of each step, which allows longer ones.
    pub semi_implicit: bool,
    /// The longest substep, in place of the automatic choice. It is an error if it is not stable.
    pub time_step: Option<f64>,
}

impl<const D: usize> Default for SolidSettings<D> {
    fn default() -> Self {
        let gravity = from_fn(|axis| if axis == 1 { -9.81 } else { 0.0 });
        Self {
            material: Material::SNOW,
            gravity,
            wall_friction: 0.4,
            colliders: Vec::new(),
            semi_implicit: false,
            time_step: None,
        }
    }
}

impl<const D: usize> SolidSettings<D> {
    pub(super) fn check(&self) -> Result<(), Error> {
        self.material.check()?;
        let mut frictions =
            self.colliders.iter().map(|collider| collider.friction).chain([self.wall_friction]);
        if let Some(friction) = frictions.find(|friction| friction.is_nan() || *friction < 0.0) {
            Err(Error::value("a friction", friction, "zero or more"))
        } else if let Some(step) = self.time_step.filter(|step| !(step.is_finite() && *step > 0.0))
        {
            Err(Error::value("the time step", step, "positive"))
        } else if !self.gravity.iter().all(|g| g.is_finite()) {
            Err(Error::value("gravity", format!("{:?}", self.gravity), "finite"))
        } else {
            Ok(())
        }
    }
}
