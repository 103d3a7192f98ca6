//! How many digits the entries of a matrix were written with, and which of its connected parts are
//! *closed* (pure Neumann: every row sums to zero) to that precision.

use std::fmt::Write;

use sprs::CsMat;

use super::entries;
use crate::poisson::regions::Regions;

/// Entries of fewer digits than this are taken to be exact, as those of 4, −1, −1, −1, −1 are.
const FEWEST_DIGITS: i32 = 4;
/// From this many on, nothing but f64's own rounding is left.
const FULL_DIGITS: i32 = 16;
/// The digits that f32 is sure to hold, once a few sums have been taken in it.
const SINGLE_DIGITS: i32 = 7;

/// The share of the sum of its entries' sizes by which a row's sum can miss zero in f64.
const SUM_NOISE: f64 = 1e-14;

/// The precision of a matrix's entries, found from the shortest decimal form of each.
pub(super) struct Rounding {
    /// The most significant digits in an entry, and in an entry off the diagonal.
    digits: i32,
    link_digits: i32,
    /// The finest decimal place that any entry uses, which matters under a format like `%.6f`.
    finest_place: f64,
    /// Every entry could have been an f32.
    is_single: bool,
}

impl Rounding {
    pub fn of(matrix: &CsMat<f64>) -> Self {
        let mut own = Self { digits: 0, link_digits: 0, finest_place: f64::MAX, is_single: true };
        let (mut text, mut seen) = (String::new(), [0.0; 2]);
        for (i, j, a) in entries(matrix) {
            // Stencils repeat their entries, and writing one out is slow.
            if std::mem::replace(&mut seen[usize::from(i == j)], a) == a {
                continue;
            }
            text.clear();
            write!(text, "{:e}", a.abs()).expect("a string takes any text");
            let digits = text.bytes().take_while(|&c| c != b'e').filter(u8::is_ascii_digit).count();
            let (digits, place) = (digits as i32, last_place(a, digits as i32));
            own.digits = own.digits.max(digits);
            own.link_digits = own.link_digits.max(if i == j { 0 } else { digits });
            own.finest_place = own.finest_place.min(place);
            own.is_single &= (f64::from(a as f32) - a).abs() <= 0.51 * place;
            if own.digits >= FULL_DIGITS && !own.is_single {
                break;
            }
        }
        own
    }

    /// The significant digits that can be trusted.
    pub fn digits(&self) -> usize {
        self.digits.min(if self.is_single { SINGLE_DIGITS } else { FULL_DIGITS }) as usize
    }

    /// How far an entry may be from the value that it stands for, f64's own rounding apart.
    pub fn error(&self, a: f64) -> f64 {
        if a == 0.0 || self.digits < FEWEST_DIGITS {
            return 0.0;
        }
        let single = if self.is_single { 2.0 * f64::from(f32::EPSILON) * a.abs() } else { 0.0 };
        let decimal = match self.digits {
            FULL_DIGITS.. => 0.0,
            digits => 0.5 * last_place(a, digits).max(self.finest_place),
        };
        single + decimal
    }

    /// The connected parts whose rows all sum to zero, and whether any does so only after rounding.
    ///
    /// A small shift, as in a Laplacian plus 10⁻⁵ I, is not rounding. It is recognised by row sums
    /// that all have the sign of the diagonal, while the other entries have few digits.
    pub fn closed_parts(&self, matrix: &CsMat<f64>) -> (Regions, bool) {
        let row = |i: usize| &matrix.data()[matrix.indptr().outer_inds_sz(i)];
        let sum = |i: usize| row(i).iter().sum::<f64>();
        let noise = |i: usize| SUM_NOISE * row(i).iter().map(|a| a.abs()).sum::<f64>();
        let is_inexact = |i: usize| sum(i).abs() > noise(i);
        let may_be_rounded = self.link_digits >= (self.digits - 1).clamp(6, 8)
            || (0..matrix.rows()).any(|i| is_inexact(i) && sum(i) * super::at(matrix, i, i) < 0.0);
        let regions = Regions::of_matrix(matrix, |i| {
            let rounding = || row(i).iter().map(|&a| self.error(a)).sum::<f64>();
            is_inexact(i) && (!may_be_rounded || sum(i).abs() > noise(i) + rounding())
        });
        let is_rounded = regions.each().flatten().any(is_inexact);
        (regions, is_rounded)
    }
}

/// The place value of the last of `digits` significant digits of `a`.
fn last_place(a: f64, digits: i32) -> f64 {
    10_f64.powi(a.abs().log10().floor() as i32 - digits + 1)
}
