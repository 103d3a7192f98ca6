//! IC(0) and MIC(0).

use std::sync::Arc;

use super::Preconditioner;
use crate::Real;
use crate::poisson::rows::Rows;
use crate::poisson::tuned::{Buffer, Gains, Stencil};
use crate::real::dot;

/// A pivot below this share of its diagonal entry is replaced by the entry (Bridson's σ). Without
/// that, the last cell of a sealed region would divide by zero.
const SAFETY: f64 = 0.25;

/// M = (P + U)ᵀ P⁻¹ (P + U): Cholesky's factorisation with no entry outside the pattern of A
/// (Meijerink and van der Vorst 1977). The modified form adds a share τ of what it drops to the
/// pivots P, which keeps the row sums of A (Gustafsson 1978; Bridson 2015 for τ and σ).
pub(crate) struct IncompleteCholesky<T> {
    /// 1 / P, and 0 for an empty row.
    inverse_pivots: Vec<T>,
    /// U, by rows: `(column, value)`, sorted.
    upper: Vec<(u32, T)>,
    starts: Vec<usize>,
    z: Vec<T>,
}

impl<T: Real> IncompleteCholesky<T> {
    pub fn new(rows: &impl Rows<T>, tau: f64) -> Self {
        let (diagonal, tau) = (rows.diagonal(), T::of(tau));
        let (mut upper, mut starts) = (Vec::<(u32, T)>::new(), vec![0]);
        for i in 0..diagonal.len() {
            rows.for_entries(i, |j, a| {
                match upper[starts[i]..].iter_mut().find(|entry| entry.0 as usize == j) {
                    // A periodic axis of two cells links them twice.
                    Some(entry) => entry.1 += a,
                    None => upper.extend((j > i).then_some((j as u32, a))),
                }
            });
            upper[starts[i]..].sort_by_key(|entry| entry.0);
            starts.push(upper.len());
        }
        let mut pivots = diagonal.to_vec();
        for k in (0..diagonal.len()).filter(|&k| !diagonal[k].is_zero()) {
            let inverse =
                if pivots[k] < T::of(SAFETY) * diagonal[k] { diagonal[k] } else { pivots[k] }
                    .recip();
            pivots[k] = inverse;
            // Eliminating k changes the entry of each pair (i, j) of its later neighbours.
            for first in starts[k]..starts[k + 1] {
                let (i, a) = (upper[first].0 as usize, upper[first].1);
                pivots[i] -= a * inverse * a;
                for second in first + 1..starts[k + 1] {
                    let (j, fill) = (upper[second].0, a * inverse * upper[second].1);
                    let row = &mut upper[starts[i]..starts[i + 1]];
                    if let Ok(place) = row.binary_search_by_key(&j, |entry| entry.0) {
                        row[place].1 -= fill;
                    } else {
                        pivots[i] -= tau * fill;
                        pivots[j as usize] -= tau * fill;
                    }
                }
            }
        }
        Self { z: pivots.clone(), inverse_pivots: pivots, upper, starts }
    }
}

impl<T: Real> Preconditioner<T> for IncompleteCholesky<T> {
    type Output = T;

    fn apply<'a>(&'a mut self, r: &'a [T], _: f64) -> (&'a [T], f64) {
        let (z, row) = (&mut self.z, |i: usize| &self.upper[self.starts[i]..self.starts[i + 1]]);
        z.copy_from_slice(r);
        for i in 0..z.len() {
            let solved = z[i] * self.inverse_pivots[i];
            z[i] = solved;
            row(i).iter().for_each(|&(j, a)| z[j as usize] -= a * solved);
        }
        for i in (0..z.len()).rev() {
            let later: T = row(i).iter().map(|&(j, a)| a * z[j as usize]).sum();
            z[i] -= self.inverse_pivots[i] * later;
        }
        (z, dot(r, z))
    }
}

/// [`IncompleteCholesky`] along wavefronts. On a grid, U is the upper triangle of A itself, so
/// only the pivots are stored. (A periodic axis of three cells is the exception. There, leaving
/// U unchanged gives a slightly different M, which is still positive definite.)
pub(crate) struct TunedIncompleteCholesky<T> {
    stencil: Arc<Stencil<T>>,
    inverse_pivots: Gains<T>,
    z: Buffer<T>,
}

impl<T: Real> TunedIncompleteCholesky<T> {
    pub fn new(stencil: Arc<Stencil<T>>, factor: &IncompleteCholesky<T>) -> Self {
        Self {
            inverse_pivots: stencil.gains_by_cell(&factor.inverse_pivots),
            z: stencil.zeros(),
            stencil,
        }
    }
}

impl<T: Real> Preconditioner<T> for TunedIncompleteCholesky<T> {
    type Output = T;

    fn apply<'a>(&'a mut self, r: &'a [T], _: f64) -> (&'a [T], f64) {
        let rho = self.stencil.solve_triangles(&self.inverse_pivots, r, &mut self.z);
        (&self.z, rho)
    }
}
