//! What can be told of a user's matrix from its entries alone. Messages count from 1.

use sprs::CsMat;

use crate::Error;

/// Entries printed to fewer digits than this may differ across the diagonal by rounding alone.
const SYMMETRY: f64 = 1e-10;

/// The matrix by rows, if it is square, finite, symmetric and not plainly indefinite.
pub(super) fn checked(matrix: CsMat<f64>) -> Result<CsMat<f64>, Error> {
    let (rows, columns) = matrix.shape();
    if rows != columns || rows == 0 {
        return Err(Error::value(
            "the matrix",
            format!("{rows} by {columns}"),
            "square and not empty",
        ));
    }
    let matrix = matrix.into_csr();
    let at = |i: usize, j: usize| matrix.get(i, j).copied().unwrap_or(0.0);
    let entries = || matrix.iter().map(|(&a, (i, j))| (i, j, a));
    let name = |i: usize, j: usize| format!("entry ({}, {})", i + 1, j + 1);
    if let Some((i, j, a)) = entries().find(|entry| !entry.2.is_finite()) {
        return Err(Error::value(name(i, j), a, "finite"));
    }
    let diagonal: Vec<f64> = (0..rows).map(|i| at(i, i)).collect();
    let bound = |i: usize, j: usize| diagonal[i].abs().sqrt() * diagonal[j].abs().sqrt();
    if let Some((i, j, a)) =
        entries().find(|&(i, j, a)| (a - at(j, i)).abs() > SYMMETRY * bound(i, j))
    {
        let mut evidence = format!("{} is {a} but {} is {}", name(i, j), name(j, i), at(j, i));
        if entries().all(|(i, j, _)| i >= j) || entries().all(|(i, j, _)| i <= j) {
            evidence += ". Only one triangle is stored: the header probably says `general` \
                         where it should say `symmetric`";
        }
        return Err(Error::Unsymmetric { evidence });
    }
    if let Some(i) = diagonal.iter().position(|&d| d < 0.0) {
        let mut evidence = format!("{} is {}", name(i, i), diagonal[i]);
        if diagonal.iter().all(|&d| d <= 0.0) {
            evidence +=
                ". No diagonal entry is positive: if it is negative definite, negate both it and b";
        }
        return Err(Error::Indefinite { evidence });
    }
    if let Some((i, j, a)) = entries().find(|&(i, j, a)| a.abs() > (1.0 + SYMMETRY) * bound(i, j)) {
        let evidence = format!(
            "{} is {a}, which outweighs the diagonal entries of its row and column",
            name(i, j)
        );
        return Err(Error::Indefinite { evidence });
    }
    Ok(matrix)
}
