//! The scalar types.

use fearless_simd::SimdFloatElement;

/// `f32` or `f64`.
pub trait Real: num_traits::Float + sealed::Sealed {
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;

    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn wide(self) -> f64;
}

pub(crate) mod sealed {
    pub trait Sealed: super::SimdFloatElement + rustfft::FftNum + bytemuck::Pod {
        fn from_index(index: i32) -> Self;

        /// The nearest whole number n, and 2ⁿ, which must be a normal number.
        fn nearest_power(self) -> (Self, Self);

        /// For a positive normal number, n and m such that it is 2ⁿ m, with m from √½ to √2.
        fn exponent_and_mantissa(self) -> (Self, Self);

        /// Converts with the instruction that vectorises, which `as` does not.
        ///
        /// # Safety
        /// The value must be finite and within the range of `i32`.
        #[allow(unsafe_code)]
        unsafe fn truncate(self) -> i32;
    }
}

macro_rules! real {
    ($type:ty, $signed:ty) => {
        impl Real for $type {
            const NAME: &'static str = stringify!($type);

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
        }

        #[allow(unsafe_code)]
        impl sealed::Sealed for $type {
            #[inline(always)]
            fn from_index(index: i32) -> Self {
                index as Self
            }

            #[inline(always)]
            fn nearest_power(self) -> (Self, Self) {
                const DIGITS: u32 = <$type>::MANTISSA_DIGITS - 1;
                // Adding this leaves the whole number in the lowest bits.
                const SHIFT: $type = 1.5 * (1_u64 << DIGITS) as $type;
                let bits = ((self + SHIFT).to_bits() << DIGITS).wrapping_add(Self::to_bits(1.0));
                (self + SHIFT - SHIFT, Self::from_bits(bits))
            }

            #[inline(always)]
            fn exponent_and_mantissa(self) -> (Self, Self) {
                const DIGITS: u32 = <$type>::MANTISSA_DIGITS - 1;
                let least = Self::to_bits(std::f64::consts::FRAC_1_SQRT_2 as Self) as $signed;
                let exponent = (self.to_bits() as $signed).wrapping_sub(least) >> DIGITS;
                let bits = (self.to_bits() as $signed).wrapping_sub(exponent << DIGITS);
                (exponent as i32 as Self, Self::from_bits(bits as _))
            }

            #[inline(always)]
            unsafe fn truncate(self) -> i32 {
                // In wasm it is the other way round: only the saturating conversion vectorises.
                if cfg!(target_family = "wasm") {
                    return self as i32;
                }
                // SAFETY: the caller guarantees the range.
                unsafe { self.to_int_unchecked() }
            }
        }
    };
}
real!(f32, i32);
real!(f64, i64);

/// Σ f(aᵢ, bᵢ) in f64, over independent lanes so that it vectorises, in one fixed order.
#[inline(always)]
pub(crate) fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], f: impl Fn(A, B) -> f64) -> f64 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += f(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| f(a, b)).sum();
    lanes.iter().sum::<f64>() + rest
}

/// a · b, accumulated in f64.
#[inline(always)]
pub(crate) fn dot<A: Real, B: Real>(a: &[A], b: &[B]) -> f64 {
    sum_pairs(a, b, |a, b| a.wide() * b.wide())
}

/// √Σ f(aᵢ, bᵢ)², even where the squares leave the range of f64.
#[inline(always)]
pub(crate) fn norm_of<A: Copy, B: Copy>(a: &[A], b: &[B], f: impl Fn(A, B) -> f64) -> f64 {
    let squares = sum_pairs(a, b, |a, b| f(a, b).powi(2));
    if (1e-280..1e280).contains(&squares) {
        return squares.sqrt();
    }
    let unit = power_of_two(a.iter().zip(b).fold(0.0, |most, (&a, &b)| f(a, b).abs().max(most)));
    unit * sum_pairs(a, b, |a, b| (f(a, b) / unit).powi(2)).sqrt()
}

/// The greatest power of two that is no more than a positive `size`, and 1 for any other. Dividing
/// by it changes no digit.
pub(crate) fn power_of_two(size: f64) -> f64 {
    match size > 0.0 && size.is_finite() {
        true => f64::from_bits(size.max(f64::MIN_POSITIVE).to_bits() & f64::INFINITY.to_bits()),
        false => 1.0,
    }
}
