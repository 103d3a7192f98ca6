//! The signed distance to a shape, by fast sweeping (Zhao 2005).

use std::array::from_fn;

use eddylab_solvers::Error;
use eddylab_solvers::mpm::DistanceField;

use super::Geometry;
use super::lattice::Lattice;

/// The points beyond the shape on each side.
const MARGIN: usize = 6;
/// A large shape is sampled less finely than twice a cell, to stay near this many points.
const MOST_POINTS: f64 = 4e6;
/// How deep a point of a part that is thinner than the spacing counts as. That seals a slanted sheet.
const THIN_DEPTH: f64 = 0.75;

impl Geometry {
    /// Fitted to a block of some metres, for a grid with cells of some size. `None` if no point is inside.
    pub(super) fn distances<const D: usize>(
        &self,
        block: [f64; 3],
        is_filled: bool,
        cell: f64,
    ) -> Option<Result<DistanceField<D>, Error>> {
        let size = self.fitted(block, D);
        let volume: f64 = size[..D].iter().map(|side| side + MARGIN as f64 * cell).product();
        let spacing = (cell / 2.0).max((volume / MOST_POINTS).powf(1.0 / D as f64));
        let size = size.map(|side| side / spacing);
        let halves: [usize; 3] =
            from_fn(|a| if a < D { (size[a] / 2.0).ceil() as usize + MARGIN } else { 0 });
        let mut lattice =
            Lattice::new(halves.map(|own| -(own as f64)), halves.map(|own| 2 * own + 1), D);
        self.sample(size, is_filled, &mut lattice);
        let is_thick = lattice.inside.clone();
        lattice.keep_thin_parts(false);
        lattice.inside.contains(&true).then(|| {
            let near = |point: usize| match lattice.inside[point] && !is_thick[point] {
                true => THIN_DEPTH,
                false => beside_surface(&lattice, point),
            };
            let mut lengths = Vec::from_iter((0..is_thick.len()).map(near));
            sweep(&lattice, &mut lengths);
            let signed = |(length, &is_inside): (f64, &bool)| {
                (if is_inside { -spacing } else { spacing } * length) as f32
            };
            let values = lengths.into_iter().zip(&lattice.inside).map(signed).collect();
            DistanceField::new(
                from_fn(|a| lattice.origin[a] * spacing),
                spacing,
                from_fn(|a| lattice.size[a]),
                values,
            )
        })
    }
}

/// The distance to the plane through the crossings on a point's edges, or infinity if it has none.
fn beside_surface(lattice: &Lattice, point: usize) -> f64 {
    let (at, is_inside) = (lattice.position(point), lattice.inside[point]);
    let along = |axis: usize| {
        let lowers =
            [at[axis].checked_sub(1), Some(at[axis]).filter(|own| own + 1 < lattice.size[axis])];
        let lengths = lowers.into_iter().flatten().filter_map(|lower| {
            let edge = from_fn(|a| if a == axis { lower } else { at[a] });
            let first = lattice.index(edge);
            let open = (lattice.inside[first] != lattice.inside[first + lattice.stride(axis)])
                .then(|| lattice.open_length(edge, axis))?;
            Some(if is_inside { 1.0 - open } else { open })
        });
        lengths.fold(f64::INFINITY, f64::min).max(1e-6)
    };
    (0..lattice.dimensions).map(|axis| along(axis).powi(-2)).sum::<f64>().sqrt().recip()
}

/// Fills in the infinite lengths, by upwind differences in each order of the axes.
fn sweep(lattice: &Lattice, lengths: &mut [f64]) {
    let is_known = Vec::from_iter(lengths.iter().map(|own| own.is_finite()));
    let ([nx, ny, nz], strides) = (lattice.size, [0, 1, 2].map(|a| lattice.stride(a)));
    for order in 0..1 << lattice.dimensions {
        for step in (0..nz).flat_map(|k| (0..ny).flat_map(move |j| (0..nx).map(move |i| [i, j, k])))
        {
            let at: [usize; 3] =
                from_fn(
                    |a| if order >> a & 1 == 1 { lattice.size[a] - 1 - step[a] } else { step[a] },
                );
            let point = lattice.index(at);
            if is_known[point] {
                continue;
            }
            let mut nearest: [f64; 3] = from_fn(|a| {
                let below = if at[a] > 0 { lengths[point - strides[a]] } else { f64::INFINITY };
                if at[a] + 1 < lattice.size[a] {
                    below.min(lengths[point + strides[a]])
                } else {
                    below
                }
            });
            nearest.sort_unstable_by(f64::total_cmp);
            // Solves Σ (length − nearest)² = 1 over the neighbours that are nearer than the answer.
            let (mut length, mut sum, mut squares) = (f64::INFINITY, 0.0, 0.0);
            for (count, own) in [1.0, 2.0, 3.0].into_iter().zip(nearest) {
                if own < length {
                    (sum, squares) = (sum + own, squares + own * own);
                    length = (sum + (sum * sum - count * (squares - 1.0)).max(0.0).sqrt()) / count;
                }
            }
            lengths[point] = lengths[point].min(length);
        }
    }
}
