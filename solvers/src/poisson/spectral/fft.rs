//! Chooses the FFTs. A planner brings every one of its algorithms into the program, which is a
//! quarter of a megabyte for each set of instructions, so small targets take fewer.

use std::sync::Arc;

use rustfft::{Fft, FftDirection};

use crate::Real;

/// Every 64-bit ARM core has NEON, so it needs no scalar algorithms.
#[cfg(target_arch = "aarch64")]
pub(super) fn plan<T: Real>(len: usize, direction: FftDirection) -> Arc<dyn Fft<T>> {
    let planner = rustfft::FftPlannerNeon::new();
    planner.expect("NEON is part of the architecture").plan_fft(len, direction)
}

#[cfg(not(any(target_arch = "aarch64", target_family = "wasm")))]
pub(super) fn plan<T: Real>(len: usize, direction: FftDirection) -> Arc<dyn Fft<T>> {
    rustfft::FftPlanner::new().plan_fft(len, direction)
}

#[cfg(target_family = "wasm")]
pub(super) use compact as plan;

/// For a page that must be downloaded: radix 4 where a length is 4ᵏ times 8, 12, 16 or 24, and
/// Bluestein's algorithm over that otherwise.
#[cfg(any(test, target_family = "wasm"))]
pub(super) fn compact<T: Real>(len: usize, direction: FftDirection) -> Arc<dyn Fft<T>> {
    use rustfft::algorithm::butterflies::{Butterfly8, Butterfly12, Butterfly16, Butterfly24};
    use rustfft::algorithm::{BluesteinsAlgorithm, Radix4};
    let passes = (0..)
        .take_while(|k| len.is_multiple_of(1 << (2 * k)) && len >> (2 * k) >= 8)
        .last()
        .unwrap_or(0);
    let base: Arc<dyn Fft<T>> = match len >> (2 * passes) {
        8 => Arc::new(Butterfly8::new(direction)),
        12 => Arc::new(Butterfly12::new(direction)),
        16 => Arc::new(Butterfly16::new(direction)),
        24 => Arc::new(Butterfly24::new(direction)),
        _ => {
            return Arc::new(BluesteinsAlgorithm::new(
                len,
                compact((2 * len).next_power_of_two().max(8), direction),
            ));
        }
    };
    Arc::new(Radix4::new_with_base(passes, base))
}

#[cfg(test)]
mod tests {
    use rustfft::num_complex::Complex;

    use super::*;

    #[test]
    fn the_compact_transforms_are_the_planned_ones() {
        for len in (1..70).chain([96, 128, 192, 250, 256, 384]) {
            let [found, expected] = [compact::<f64>, plan].map(|make| {
                let mut signal = Vec::from_iter(
                    (0..len).map(|n| Complex::new((n * n % 7) as f64, (n % 5) as f64)),
                );
                make(len, FftDirection::Inverse).process(&mut signal);
                signal
            });
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).norm() < 1e-9), "{len}");
        }
    }
}
