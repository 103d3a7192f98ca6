//! Small parts of a scene, from text.

use std::str::FromStr;

use eddylab_solvers::Error;
use eddylab_solvers::flow::Combustion;

use crate::syntax::slots::{each, fill};

/// How fuel burns, as in `rate=4,expansion=1`. No text gives the defaults.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fire(pub(super) Combustion);

impl FromStr for Fire {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut own = Combustion::default();
        let slots = [
            ("ignition", &mut own.ignition),
            ("rate", &mut own.rate),
            ("heat", &mut own.heat),
            ("soot", &mut own.soot),
            ("expansion", &mut own.expansion),
            ("cooling", &mut own.cooling),
        ];
        fill("fire", text, slots.map(|(name, slot)| (name, slot, 0.0..=1e3)))?;
        Ok(Self(own))
    }
}

/// A closed side with a velocity in box units a second, as in `top:vx=1` or
/// `left:vx=0.5,parabolic=1`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MovingSide {
    /// The index of the side, from 0, in the order x−, x+, y−, y+, z−, z+.
    pub(super) place: usize,
    pub(super) velocity: [f64; 3],
    pub(super) is_parabolic: bool,
}

impl FromStr for MovingSide {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        const SIDES: [&str; 6] = ["left", "right", "bottom", "top", "back", "front"];
        let ((side, options), mut velocity) =
            (text.split_once(':').unwrap_or((text, "")), [0.0; 3]);
        let place = SIDES.iter().position(|own| own.eq_ignore_ascii_case(side.trim()));
        let place = place.ok_or_else(|| Error::unknown("side", side, SIDES))?;
        let mut parabolic = 0.0;
        let speeds = each(&["vx", "vy", "vz"], &mut velocity, -1e3..=1e3);
        fill("side", options, speeds.chain([("parabolic", &mut parabolic, 0.0..=1.0)]))?;
        Ok(Self { place, velocity, is_parabolic: parabolic > 0.0 })
    }
}

/// The box turns about z by degrees × sin(2π t / period), as in `degrees=15,period=1.5`. Only
/// gravity turns: the forces of the turning itself are left out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rocking {
    pub(super) degrees: f64,
    pub(super) period: f64,
}

impl FromStr for Rocking {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (mut degrees, mut period) = (15.0, 1.5);
        let slots = [("degrees", &mut degrees, -360.0..=360.0), ("period", &mut period, 0.1..=1e6)];
        fill("rocking", text, slots)?;
        Ok(Self { degrees, period })
    }
}
