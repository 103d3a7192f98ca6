//! A user's matrix, as other codes export it. Messages count rows and columns from 1.
//!
//! Only rows are ever scaled or eliminated, so the standard form has the user's own unknowns.

mod convention;
mod rounding;
mod row_factors;

pub use convention::Convention;
use rounding::Rounding;
use sprs::CsMat;

use super::regions::Regions;
use crate::Error;

/// A row fixes its unknown if its other entries add up to less than this share of its diagonal.
const PENALTY: f64 = 1e-4;

/// What was found out about a matrix.
pub(super) struct Analysis {
    /// The user's matrix, with the rows of its sealed regions corrected to sum to zero.
    pub matrix: CsMat<f64>,
    pub regions: Regions,
    /// The symmetric form with a positive diagonal, and its row factors, unless the user's matrix
    /// is one already with no fixed rows. Its rows are the user's times the factors, without the
    /// columns of the fixed unknowns.
    pub symmetric: Option<(CsMat<f64>, Vec<f64>)>,
    /// The rows that fix their unknown. Their factor is zero.
    pub fixed: Vec<usize>,
    pub conventions: Vec<Convention>,
}

/// Refuses a matrix that is not square and finite, that no row factors make symmetric, or whose
/// entries show it to be indefinite.
pub(super) fn analyse(matrix: CsMat<f64>) -> Result<Analysis, Error> {
    let (rows, columns) = matrix.shape();
    if rows != columns || rows == 0 {
        let found = format!("{rows} by {columns}");
        return Err(Error::value("the matrix", found, "square and not empty"));
    }
    let mut matrix = matrix.into_csr();
    if let Some((i, j, a)) = entries(&matrix).find(|entry| !entry.2.is_finite()) {
        return Err(Error::value(name(i, j), a, "finite"));
    }
    let (diagonal, rounding) = (diagonal(&matrix), Rounding::of(&matrix));
    let (is_fixed, mut conventions) = fixed_rows(&matrix, &diagonal);
    let factors = row_factors::find(&matrix, &diagonal, &is_fixed, &rounding)?;
    check_definite(&matrix, &diagonal, &factors)?;

    let (regions, is_rounded) = rounding.closed_parts(&matrix);
    let used = || factors.iter().zip(&diagonal).filter(|(factor, d)| **factor * **d != 0.0);
    if used().any(|(factor, _)| *factor < 0.0) {
        conventions.push(Convention::NegativeSign);
    }
    if used().any(|(factor, _)| factor.abs() != 1.0) {
        conventions.push(Convention::ScaledRows);
    }
    let is_standard = conventions.is_empty() && is_symmetric(&matrix, &diagonal);
    conventions.extend(is_rounded.then(|| Convention::RoundedClosed { digits: rounding.digits() }));

    let mut is_closed = vec![false; rows];
    regions.each().flatten().for_each(|i| is_closed[i] = true);
    let symmetric = (!is_standard).then(|| symmetrised(&matrix, &factors, &is_closed));
    if is_rounded || symmetric.is_some() {
        close(&mut matrix, symmetric.as_ref(), &factors, &is_closed);
    }
    let fixed = (0..rows).filter(|&i| is_fixed[i]).collect();
    let symmetric = symmetric.map(|symmetric| (symmetric, factors));
    Ok(Analysis { matrix, regions, symmetric, fixed, conventions })
}

/// `(row, column, value)` for each entry that is not zero.
pub(super) fn entries(matrix: &CsMat<f64>) -> impl Iterator<Item = (usize, usize, f64)> {
    matrix.iter().map(|(&a, (i, j))| (i, j, a)).filter(|entry| entry.2 != 0.0)
}

pub(super) fn diagonal(matrix: &CsMat<f64>) -> Vec<f64> {
    (0..matrix.rows()).map(|i| at(matrix, i, i)).collect()
}

fn at(matrix: &CsMat<f64>, i: usize, j: usize) -> f64 {
    matrix.get(i, j).copied().unwrap_or(0.0)
}

fn name(i: usize, j: usize) -> String {
    format!("entry ({}, {})", i + 1, j + 1)
}

/// Whether the matrix is symmetric up to the last bits of f64.
fn is_symmetric(matrix: &CsMat<f64>, diagonal: &[f64]) -> bool {
    entries(matrix).all(|(i, j, a)| {
        (a - at(matrix, j, i)).abs() <= 1e-14 * diagonal[i].abs().min(diagonal[j].abs())
    })
}

/// Which rows impose a boundary value. If the diagonal dominates every row that much, none does.
fn fixed_rows(matrix: &CsMat<f64>, diagonal: &[f64]) -> (Vec<bool>, Vec<Convention>) {
    let mut others = vec![0.0; diagonal.len()];
    entries(matrix).filter(|(i, j, _)| i != j).for_each(|(i, _, a)| others[i] += a.abs());
    let is_dominant = |i: usize| others[i] < PENALTY * diagonal[i].abs();
    let has_interior = (0..others.len()).any(|i| others[i] > 0.0 && !is_dominant(i));
    let is_fixed = Vec::from_iter((0..others.len()).map(|i| has_interior && is_dominant(i)));
    let count = |is_alone: bool| {
        (0..others.len()).filter(|&i| is_fixed[i] && (others[i] == 0.0) == is_alone).count()
    };
    let (identity, penalty) = (count(true), count(false));
    let conventions = [
        (identity > 0).then_some(Convention::IdentityRows { rows: identity }),
        (penalty > 0).then_some(Convention::PenaltyRows { rows: penalty }),
    ];
    (is_fixed, conventions.into_iter().flatten().collect())
}

/// Every 2 × 2 block on the diagonal of a definite matrix is definite too.
fn check_definite(matrix: &CsMat<f64>, diagonal: &[f64], factors: &[f64]) -> Result<(), Error> {
    let scaled = |i: usize| factors[i] * diagonal[i];
    let free = |&(i, j, _): &(usize, usize, f64)| i != j && factors[i] != 0.0 && factors[j] != 0.0;
    for (i, j, a) in entries(matrix).filter(free) {
        let evidence = if scaled(i).min(scaled(j)) < 0.0 {
            let [first, second] = [i, j].map(|n| format!("{} is {:?}", name(n, n), diagonal[n]));
            format!("{first} and {second}, and no factors on the rows give them one sign")
        } else if (factors[i] * a).abs() > (1.0 + 1e-4) * scaled(i).sqrt() * scaled(j).sqrt() {
            let entry = name(i, j);
            format!("{entry} is {a:?}, which outweighs the diagonal entries of its row and column")
        } else {
            continue;
        };
        return Err(Error::Indefinite { evidence });
    }
    Ok(())
}

/// The symmetric part of the scaled rows. What this removes from a row is added to its diagonal,
/// which keeps the row's sum, and with it the smoothest modes.
fn symmetrised(matrix: &CsMat<f64>, factors: &[f64], is_closed: &[bool]) -> CsMat<f64> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (i, row) in matrix.outer_iterator().enumerate() {
        let (mut place, mut moved, mut others) = (None, 0.0, 0.0);
        for (j, &a) in row.iter().filter(|&(j, _)| factors[i] != 0.0 && factors[j] != 0.0) {
            let (own, mirrored) = (factors[i] * a, factors[j] * at(matrix, j, i));
            let mean = if own == 0.0 || mirrored == 0.0 { 0.0 } else { (own + mirrored) / 2.0 };
            if i == j {
                place = Some(values.len());
            } else {
                (moved, others) = (moved + (own - mean), others + mean);
            }
            columns.push(j);
            values.push(mean);
        }
        if let Some(place) = place {
            values[place] = if is_closed[i] { -others } else { values[place] + moved };
        }
        starts.push(values.len());
    }
    CsMat::new(matrix.shape(), starts, columns, values)
}

/// Makes the rows of sealed regions sum to zero, so that constants are exactly in the null space.
fn close(
    matrix: &mut CsMat<f64>,
    symmetric: Option<&CsMat<f64>>,
    factors: &[f64],
    is_closed: &[bool],
) {
    for (i, mut row) in matrix.outer_iterator_mut().enumerate().filter(|own| is_closed[own.0]) {
        let mut others = 0.0;
        for (j, a) in row.iter_mut().filter(|entry| entry.0 != i) {
            *a = symmetric.map_or(*a, |symmetric| at(symmetric, i, j) / factors[i]);
            others += *a;
        }
        row.get_mut(i).into_iter().for_each(|diagonal| *diagonal = -others);
    }
}
