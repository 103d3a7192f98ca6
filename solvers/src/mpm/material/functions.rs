//! Functions for materials. Unlike the standard library's, they vectorise.

use std::f64::consts::{LN_2, LOG2_E};

use crate::Real;

/// The product of the stretches: the volume ratio J.
#[inline(always)]
pub fn product<T: Real, const D: usize>(stretches: [T; D]) -> T {
    (1..D).fold(stretches[0], |all, a| all * stretches[a])
}

/// eˣ to a few roundings, with x clamped to ±80.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    /// The first digits of ln 2, whose multiples are exact in f32, and the rest.
    const PARTS: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];
    let x = num_traits::clamp(x, T::of(-80.0), T::of(80.0));
    let (whole, power) = (x * T::of(LOG2_E)).nearest_power();
    let rest = x - whole * T::of(PARTS[0]) - whole * T::of(PARTS[1]);
    let mut sum = T::one();
    // An inclusive range would keep the caller's loop from vectorising.
    for n in (1..2 + 3 * size_of::<T>() / 2).rev() {
        sum = T::one() + rest * T::of(1.0 / n as f64) * sum;
    }
    sum * power
}

/// ln |x| to a few roundings, with |x| at least 10⁻³⁰.
#[inline(always)]
pub fn ln<T: Real>(x: T) -> T {
    let (exponent, mantissa) = num_traits::clamp_min(x.abs(), T::of(1e-30)).exponent_and_mantissa();
    // ln m = 2 atanh((m − 1) / (m + 1)). Adding x × 0 passes NaN on.
    let (s, mut sum) = ((mantissa - T::one()) / (mantissa + T::one()), x * T::zero());
    for n in (0..3 * size_of::<T>() / 2 - 1).rev() {
        sum = T::of(2.0 / (2 * n + 1) as f64) + s * s * sum;
    }
    exponent * T::of(LN_2) + s * sum
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree_with_the_standard_library<T: Real>() {
        let tolerance = 4.0 * T::epsilon().wide();
        for x in (-600..600).flat_map(|n| [0.1, 1e-5].map(|step| T::of(step * f64::from(n)))) {
            let y = x.exp();
            assert!((exp(x).wide() / x.wide().exp() - 1.0).abs() <= tolerance, "exp {x:?}");
            assert!((ln(y).wide() - y.wide().ln()).abs() <= tolerance * x.wide().abs(), "ln {y:?}");
        }
        assert!(exp(T::nan()).is_nan() && ln(T::nan()).is_nan());
    }

    #[test]
    fn exp_and_ln_agree_with_the_standard_library() {
        agree_with_the_standard_library::<f32>();
        agree_with_the_standard_library::<f64>();
    }
}
