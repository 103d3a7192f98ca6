//! The factor on each row that makes a matrix symmetric, with a positive diagonal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use sprs::CsMat;

use super::rounding::Rounding;
use super::{at, entries, name};
use crate::Error;

/// Sums in f64 leave an entry uncertain by this share of its row's diagonal.
const NOISE: f64 = 1e-15;
/// Entries may differ across the diagonal by this share of their diagonal entries.
const SYMMETRY: f64 = 1e-10;
/// The limit on the relative asymmetry that is put down to uncertainty in the factors.
const MOST_DRIFT: f64 = 1e-3;

/// A row's factor, and its relative uncertainty.
#[derive(Clone, Copy)]
struct Factor {
    value: f64,
    drift: f64,
}

/// The factors d with dᵢ aᵢⱼ = dⱼ aⱼᵢ, to within the rounding of the entries. They are ±1 wherever
/// that will do, and 0 for the fixed rows, whose columns do not count.
pub(super) fn find(
    matrix: &CsMat<f64>,
    diagonal: &[f64],
    is_fixed: &[bool],
    rounding: &Rounding,
) -> Result<Vec<f64>, Error> {
    let error = |i: usize, a: f64| rounding.error(a) + NOISE * diagonal[i].abs();
    let mismatch = |factors: &[Factor]| {
        entries(matrix).filter(|&(i, j, _)| !is_fixed[i] && !is_fixed[j]).find(|&(i, j, a)| {
            let (own, other, mirrored) = (factors[i], factors[j], at(matrix, j, i));
            let gap = (own.value * a - other.value * mirrored).abs();
            let size = |n: usize| (factors[n].value * diagonal[n]).abs().sqrt();
            let allowed = || {
                own.value.abs()
                    * (error(i, a) + (own.drift + other.drift).min(MOST_DRIFT) * a.abs())
                    + other.value.abs() * error(j, mirrored)
                    + SYMMETRY * size(i) * size(j)
            };
            gap != 0.0 && !(gap <= allowed() && own.value.is_normal())
        })
    };
    let sign = |i: usize| Factor {
        value: if is_fixed[i] { 0.0 } else { 1_f64.copysign(diagonal[i] + 0.0) },
        drift: 0.0,
    };
    let mut factors = Vec::from_iter((0..diagonal.len()).map(sign));
    let is_triangle =
        [true, false].map(|lower| entries(matrix).all(|(i, j, _)| i == j || (i > j) == lower));
    if let (true, Some((i, j, a))) =
        (is_triangle[0] != is_triangle[1], entries(matrix).find(|(i, j, _)| i != j))
    {
        let cause = "Only one triangle is stored: the header probably says `general` where it \
                     should say `symmetric`";
        return Err(unsymmetric(matrix, (i, j, a), cause));
    }
    if mismatch(&factors).is_some() {
        spread(matrix, is_fixed, &error, &mut factors);
        if let Some(entry) = mismatch(&factors) {
            return Err(unsymmetric(matrix, entry, "No factors on the rows make it symmetric"));
        }
    }
    Ok(factors.into_iter().map(|factor| factor.value).collect())
}

fn unsymmetric(matrix: &CsMat<f64>, (i, j, a): (usize, usize, f64), cause: &str) -> Error {
    let (mirror, mirrored) = (name(j, i), at(matrix, j, i));
    Error::Unsymmetric {
        evidence: format!("{} is {a} but {mirror} is {mirrored}. {cause}", name(i, j)),
    }
}

/// Propagates the factor of each connected part's first row to the others, along the least
/// uncertain paths (Dijkstra 1959), so that an entry which is mere noise decides nothing.
fn spread(
    matrix: &CsMat<f64>,
    is_fixed: &[bool],
    error: &dyn Fn(usize, f64) -> f64,
    factors: &mut [Factor],
) {
    let (mut is_settled, mut queue) = (is_fixed.to_vec(), BinaryHeap::new());
    factors.iter_mut().for_each(|factor| factor.drift = f64::INFINITY);
    for first in 0..factors.len() {
        if !is_settled[first] {
            factors[first].drift = 0.0;
            queue.push(Reverse((0, first)));
        }
        while let Some(Reverse((_, i))) = queue.pop() {
            if std::mem::replace(&mut is_settled[i], true) {
                continue;
            }
            for (j, &a) in matrix.outer_view(i).iter().flat_map(|row| row.iter()) {
                let mirrored = at(matrix, j, i);
                let step = error(i, a) / a.abs() + error(j, mirrored) / mirrored.abs();
                let drift = factors[i].drift + step;
                if !is_settled[j] && step < 1.0 && drift < factors[j].drift {
                    factors[j] = Factor { value: factors[i].value * (a / mirrored), drift };
                    // Positive floats sort in the order of their bit patterns.
                    queue.push(Reverse((drift.to_bits(), j)));
                }
            }
        }
    }
}
