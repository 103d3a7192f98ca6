//! The keys of a scene that are numbers. Scene files set them, and experiments sweep them.

use std::ops::RangeInclusive;

use super::SceneOptions;

pub struct Number {
    pub key: &'static str,
    pub range: RangeInclusive<f64>,
    pub is_whole: bool,
    pub slot: fn(&mut SceneOptions) -> &mut Option<f64>,
}

macro_rules! number {
    ($key:ident, $range:expr, $is_whole:expr) => {
        Number {
            key: stringify!($key),
            range: $range,
            is_whole: $is_whole,
            slot: |own| &mut own.$key,
        }
    };
}

/// The time step is not among them, as a case changes it without changing when touches happen.
pub const NUMBERS: [Number; 7] = [
    number!(density_ratio, 1.0..=1e6, false),
    number!(viscosity, 0.0..=1e3, false),
    number!(vorticity, 0.0..=1e6, false),
    number!(buoyancy, -1e3..=1e3, false),
    number!(lift, -1e3..=1e3, false),
    number!(gravity, -1e4..=1e4, false),
    number!(random_obstacles, 0.0..=1e3, true),
];
