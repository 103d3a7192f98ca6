//! A flow that is stored in f16.

use super::Flow;
use crate::real::power_of_two;
use crate::{Cpu, Error, Real, half};

impl<T: Real> Flow<T> {
    /// Rounds the velocity and the fields, if they are stored in f16.
    pub(super) fn round(&mut self, cpu: &Cpu) {
        if self.pressure.half_scale().is_some() {
            let axes = 0..self.domain.shape().dimensions();
            axes.for_each(|axis| half::round(cpu, self.velocity.component_mut(axis), 1.0));
            self.fields.values.iter_mut().for_each(|field| half::round(cpu, field, 1.0));
        }
    }

    /// From now on, stores the velocity, the fields and the pressure system in f16.
    #[doc(hidden)]
    pub fn store_in_half(&mut self) {
        // The pressure grows with the square of the grid's side, and b does not. This scale leaves
        // both well within the range on any grid.
        let scale = 16.0 * self.settings.time_step / self.domain.shape().longest() as f64;
        self.pressure.set_half_scale(power_of_two(scale));
        self.round(&Cpu::new());
    }

    /// Refuses a flow that has overflowed f16, or whose transfer has lost mass.
    #[doc(hidden)]
    pub fn check_range(&self) -> Result<(), Error> {
        self.liquid.iter().try_for_each(|own| own.check())?;
        if self.pressure.half_scale().is_none() {
            return Ok(());
        }
        let axes = 0..self.domain.shape().dimensions();
        let velocity = axes.map(|axis| ("velocity", self.velocity.component(axis)));
        velocity
            .chain(self.fields())
            .try_for_each(|(name, values)| half::check(name, values, 1.0))?;
        self.pressure.check_range()
    }
}
