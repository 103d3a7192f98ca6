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

        /// Converts with the instruction that vectorises, which `as` does not.
        ///
        /// # Safety
        /// The value must be finite and within the range of `i32`.
        #[allow(unsafe_code)]
        unsafe fn truncate(self) -> i32;
    }
}

macro_rules! real {
    ($type:ty) => {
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
real!(f32);
real!(f64);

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
