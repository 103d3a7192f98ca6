//! The constants of a flow.

use super::{Advection, Combustion};
use crate::Error;
use crate::grid::{Domain, Side};
use crate::mpm::TransferSettings;

/// What flows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Matter {
    /// An RGB density, and a temperature if there is any [`lift`](FlowSettings::lift).
    Smoke,
    /// Fuel, temperature and soot.
    Fire(Combustion),
    /// Particles with a free surface, using this transfer. See [`Flow::pour`](super::Flow::pour).
    Liquid(TransferSettings),
    /// A light fluid within a heavy one. See [`Flow::add_bubbles`](super::Flow::add_bubbles).
    TwoFluids {
        /// The heavy fluid's density over the light one's.
        density_ratio: f64,
    },
}

/// The constants of a flow, in box units and seconds. The default is the inviscid smoke of Kim,
/// Song and Ko, "Interactive Fluid Simulation Method for Mobile Device".
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct FlowSettings {
    /// What flows.
    pub matter: Matter,
    /// Δt. The default is 1/30.
    pub time_step: f64,
    /// The lower and the upper side along x, y and z. The default is closed.
    pub sides: [[Side; 2]; 3],
    /// The velocity of each closed side. The normal part is an inflow or outflow, and the
    /// tangential part drags a viscous gas along.
    pub side_velocities: [[[f64; 3]; 2]; 3],
    /// The sides whose inflow falls to zero at their edges, as in a channel. Their velocity is then
    /// that of their middle.
    pub parabolic_sides: [[bool; 2]; 3],
    /// The advection scheme of a gas. A liquid is advected by its particles.
    pub advection: Advection,
    /// Lets half of the last pressure gradient act before advection, and not after it. That removes
    /// the energy loss of first order in Δt that splitting a step into stages causes.
    pub carry_pressure: bool,
    /// The kinematic viscosity ν of a gas. Above zero, walls and obstacles are no-slip.
    pub viscosity: f64,
    /// ε of vorticity confinement in a gas, in 1 / s.
    pub vorticity: f64,
    /// α in f = −α (ρ − mean ρ) ŷ, where ρ is the mean of red, green and blue, or the soot. With
    /// the default of 1, what is thinner than average rises.
    pub buoyancy: f64,
    /// β in f = β T ŷ, where T is the temperature above the surroundings.
    pub lift: f64,
    /// The acceleration of a falling liquid, or of two fluids. The default of 9.81 makes the box a metre long.
    pub gravity: f64,
}

impl Default for FlowSettings {
    fn default() -> Self {
        Self {
            matter: Matter::Smoke,
            time_step: 1.0 / 30.0,
            sides: [[Side::Closed; 2]; 3],
            side_velocities: [[[0.0; 3]; 2]; 3],
            parabolic_sides: [[false; 2]; 3],
            advection: Advection::default(),
            carry_pressure: false,
            viscosity: 0.0,
            vorticity: 0.0,
            buoyancy: 1.0,
            lift: 0.0,
            gravity: 9.81,
        }
    }
}

impl FlowSettings {
    /// The velocity through the lower (0) or the upper (1) side along an axis, beside a cell.
    pub(super) fn blowing(&self, domain: &Domain, [axis, end]: [usize; 2], at: [usize; 3]) -> f64 {
        let is_curved =
            |&a: &usize| self.parabolic_sides[axis][end] && a != axis && !domain.is_periodic(a);
        let shares = (0..domain.shape().dimensions())
            .filter(is_curved)
            .map(|a| (at[a] as f64 + 0.5) / domain.shape().size()[a] as f64);
        self.side_velocities[axis][end][axis]
            * shares.map(|own| 4.0 * own * (1.0 - own)).product::<f64>()
    }

    /// See [`Flow::has_gpu_form`](super::Flow::has_gpu_form).
    #[doc(hidden)]
    pub fn has_gpu_form(&self) -> bool {
        matches!(self.matter, Matter::Smoke | Matter::Fire(_))
            && self.parabolic_sides == [[false; 2]; 3]
    }

    /// Whether one side has inflow and another outflow.
    pub(super) fn blows_in_and_out(&self, dimensions: usize) -> bool {
        let along = |axis: usize| self.side_velocities[axis].map(|velocity| velocity[axis]);
        let inward = || (0..dimensions).map(along).flat_map(|[lower, upper]| [lower, -upper]);
        inward().any(|speed| speed > 0.0) && inward().any(|speed| speed < 0.0)
    }

    /// Refuses a value out of range, or a setting that the matter cannot take.
    pub fn check(&self) -> Result<(), Error> {
        let speeds = self.side_velocities.as_flattened().as_flattened();
        let ratio =
            if let Matter::TwoFluids { density_ratio } = self.matter { density_ratio } else { 1.0 };
        let ranges = [
            ("the density ratio", ratio, 1e-6),
            ("the time step", self.time_step, 1e-9),
            ("the viscosity", self.viscosity, 0.0),
            ("the vorticity confinement", self.vorticity, 0.0),
            ("the buoyancy", self.buoyancy, -1e6),
            ("the lift", self.lift, -1e6),
            ("gravity", self.gravity, -1e6),
        ];
        for (what, value, least) in
            ranges.into_iter().chain(speeds.iter().map(|&speed| ("a side's speed", speed, -1e6)))
        {
            if !(least..=1e6).contains(&value) {
                return Err(Error::value(what, value, format!("from {least:e} to 1e6")));
            }
        }
        let of_gas = [
            (self.sides != [[Side::Closed; 2]; 3], "sides that are not closed"),
            (speeds.iter().any(|&speed| speed != 0.0), "moving sides"),
            (self.viscosity > 0.0, "viscosity"),
            (self.vorticity > 0.0, "vorticity confinement"),
            (self.carry_pressure, "a carried pressure"),
        ];
        match (&self.matter, of_gas.into_iter().find(|own| own.0)) {
            (Matter::Liquid(_), Some((_, what))) => {
                Err(Error::value(format!("a flow with {what}"), "a liquid", "smoke or fire"))
            }
            _ => Ok(()),
        }
    }
}
