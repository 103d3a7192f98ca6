//! The constants of a solid.

use std::array::from_fn;

use crate::Error;
use crate::mpm::{Collider, Material};

/// The constants of a simulation, in SI units.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SolidSettings<const D: usize> {
    /// Each particle has the index of one. The default is snow alone.
    pub materials: Vec<Material>,
    /// The default is 9.81 down the y axis.
    pub gravity: [f64; D],
    /// The friction of the walls, which stand exactly on the grid's bounds. The default is 0.4.
    pub wall_friction: f64,
    /// Other bodies.
    pub colliders: Vec<Collider<D>>,
    /// Solve for the change in velocity of stiff nodes, which allows longer steps.
    pub semi_implicit: bool,
    /// The longest substep, in place of the automatic choice. It is an error if it is not stable.
    pub time_step: Option<f64>,
    /// The CFL number: the share of a cell that a wave or a particle may cross in an explicit
    /// step. The default is 0.5.
    pub courant: f64,
}

impl<const D: usize> Default for SolidSettings<D> {
    fn default() -> Self {
        let gravity = from_fn(|axis| if axis == 1 { -9.81 } else { 0.0 });
        Self {
            materials: vec![Material::default()],
            gravity,
            wall_friction: 0.4,
            colliders: Vec::new(),
            semi_implicit: false,
            time_step: None,
            courant: 0.5,
        }
    }
}

impl<const D: usize> SolidSettings<D> {
    /// The most materials.
    pub const MAX_MATERIALS: usize = 256;

    /// `used` has the material of each particle.
    pub(super) fn check(&self, used: &[u8]) -> Result<(), Error> {
        let mut frictions =
            self.colliders.iter().map(|collider| collider.friction).chain([self.wall_friction]);
        let is_positive = |value: &f64| value.is_finite() && *value > 0.0;
        if let Some(friction) = frictions.find(|friction| friction.is_nan() || *friction < 0.0) {
            Err(Error::value("a friction", friction, "zero or more"))
        } else if let Some(step) = self.time_step.filter(|step| !is_positive(step)) {
            Err(Error::value("the time step", step, "positive"))
        } else if !is_positive(&self.courant) {
            Err(Error::value("the CFL number", self.courant, "positive"))
        } else if !self.gravity.iter().all(|g| g.is_finite()) {
            Err(Error::value("gravity", format!("{:?}", self.gravity), "finite"))
        } else if let Some(last) =
            used.iter().max().filter(|&&last| usize::from(last) >= self.materials.len())
        {
            Err(Error::value(
                "a particle's material",
                last,
                format!("below {}", self.materials.len()),
            ))
        } else {
            Ok(())
        }
    }
}
