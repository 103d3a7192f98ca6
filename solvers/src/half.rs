//! Half precision, as a way to store a field. Arithmetic stays in f32, as on phones.
//!
//! The CPU keeps such a field in its usual arrays, and rounds each value to the nearest IEEE 754
//! binary16 number. That gives the error of f16, but not its saving in bandwidth.

use crate::real::power_of_two;
use crate::{Cpu, Error, Real};

/// The largest f16. Larger values saturate to it, and [`check`] then reports them.
const LARGEST: f32 = 65504.0;
/// The smallest normal f16. Below it, the spacing stays the same.
const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
pub(crate) const EPSILON: f64 = 1.0 / 1024.0;

/// The nearest f16, with ties to even.
#[inline(always)]
fn nearest(value: f32) -> f32 {
    let size = if value.abs() > LARGEST { LARGEST } else { value.abs() };
    let binade = f32::from_bits(size.to_bits() & f32::INFINITY.to_bits());
    // The last place of this sum is that of an f16, as f32 has 13 more bits.
    let shift = 8192.0 * if binade > SMALLEST_NORMAL { binade } else { SMALLEST_NORMAL };
    ((size + shift) - shift).copysign(value)
}

/// Rounds values that are stored multiplied by `scale`, a power of two.
#[inline(never)]
pub(crate) fn round<T: Real>(cpu: &Cpu, values: &mut [T], scale: f64) {
    let (up, down) = (T::of(scale), T::of(scale.recip()));
    cpu.update(values, |value| T::of(nearest((value * up).wide() as f32).into()) * down);
}

/// Refuses a field in which a value has saturated.
pub(crate) fn check<T: Real>(field: &str, values: &[T], scale: f64) -> Result<(), Error> {
    let limit = T::of(f64::from(LARGEST) / scale);
    match values.iter().fold(false, |any, value| any | (value.abs() >= limit)) {
        false => Ok(()),
        true => Err(Error::Failed {
            reason: format!("the {field} overflows f16, whose largest value is {LARGEST}: use f32"),
        }),
    }
}

/// The scale at which values up to `largest` use most of the range.
pub(crate) fn scale_for(largest: f64) -> f64 {
    power_of_two((f64::from(LARGEST) / (2.0 * largest)).clamp(1e-30, 1e30))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_round_to_the_nearest_f16_and_saturate() {
        let tiniest = 2.0_f32.powi(-24);
        let cases = [
            (0.1, 0.099_975_586),
            (2049.0, 2048.0),
            (-2051.0, -2052.0),
            (0.6 * tiniest, tiniest),
            (0.5 * tiniest, 0.0),
            (1e9, 65504.0),
        ];
        cases.into_iter().for_each(|(value, rounded)| assert_eq!(nearest(value), rounded));
        assert!(nearest(f32::NAN).is_nan());
    }
}
