//! A x in f64, piece by piece. It is summed from the differences between neighbours, so a large
//! constant in x costs no digits.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use sprs::CsMat;

use crate::Real;
use crate::grid::{Cell, Domain, FaceRun};

/// The most unknowns in one piece.
const PIECE: usize = 256;

pub(super) fn of_grid<T: Real>(
    domain: &Domain,
    rows: Range<usize>,
    x: &[T],
    visit: &mut dyn FnMut(usize, &[f64]),
) {
    dispatch!(Level::new(), _ => grid_products(domain, rows, x, visit));
}

pub(super) fn of_matrix<T: Real>(
    matrix: &CsMat<f64>,
    rows: Range<usize>,
    x: &[T],
    visit: &mut dyn FnMut(usize, &[f64]),
) {
    for (i, row) in rows.filter_map(|i| Some((i, matrix.outer_view(i)?))) {
        // In a row that its diagonal does not dominate, differences would lose digits instead.
        let size: f64 = row.data().iter().map(|a| a.abs()).sum();
        let is_dominant = row.get(i).is_some_and(|diagonal| size <= 4.0 * diagonal.abs());
        let level = if is_dominant { x[i].wide() } else { 0.0 };
        let fluxes: f64 = row.iter().map(|(j, a)| a * (x[j].wide() - level)).sum();
        visit(i, &[fluxes + leak(row.data()) * level]);
    }
}

/// The sum of a row, or zero if that is only the rounding of its diagonal.
pub(super) fn leak(row: &[f64]) -> f64 {
    let (sum, size) = row.iter().fold((0.0, 0.0), |(sum, size), a| (sum + a, size + a.abs()));
    if sum.abs() > f64::EPSILON * size { sum } else { 0.0 }
}

#[inline(always)]
fn grid_products<T: Real>(
    domain: &Domain,
    rows: Range<usize>,
    x: &[T],
    visit: &mut dyn FnMut(usize, &[f64]),
) {
    let (shape, mut products, mut weights) = (domain.shape(), [0.0; PIECE], [0.0; PIECE]);
    let width = shape.size()[0];
    for row in rows {
        for first in (row * width..(row + 1) * width).step_by(PIECE) {
            let products = &mut products[..PIECE.min((row + 1) * width - first)];
            products.fill(0.0);
            domain.for_face_runs(
                row,
                #[inline(always)]
                |run| {
                    if let Some(run) = run.clip(first..first + products.len()) {
                        domain.conductances(run, |beyond| beyond != Cell::Solid, &mut weights);
                        add_fluxes(
                            domain,
                            run,
                            x,
                            &weights[..run.len],
                            &mut products[run.cell - first..],
                        );
                    }
                },
            );
            visit(first, products);
        }
    }
}

#[inline(always)]
fn add_fluxes<T: Real>(domain: &Domain, run: FaceRun, x: &[T], weights: &[f64], out: &mut [f64]) {
    let own = out.iter_mut().zip(weights).zip(&x[run.cell..]);
    match (run.neighbour, domain.cells()) {
        (None, _) => own.for_each(|((out, w), x)| *out += w * x.wide()),
        (Some(neighbour), None) => {
            for (((out, w), x), beyond) in own.zip(&x[neighbour..]) {
                *out += w * (x.wide() - beyond.wide());
            }
        }
        (Some(neighbour), Some(cells)) => {
            for ((((out, w), x), beyond), &kind) in
                own.zip(&x[neighbour..]).zip(&cells[neighbour..])
            {
                *out += w * (x.wide() - if kind == Cell::Fluid { beyond.wide() } else { 0.0 });
            }
        }
    }
}
