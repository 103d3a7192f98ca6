//! The null space of an operator: a constant in each *sealed* (pure Neumann) region.

use std::ops::Range;

use sprs::CsMat;

use super::sets::Sets;
use crate::Real;
use crate::grid::{Cell, Domain};
use crate::real::sum_pairs;

/// The sealed regions, each as runs of consecutive unknowns.
#[derive(Debug)]
pub(crate) struct Regions {
    /// `(region, unknowns)`, sorted.
    runs: Vec<(usize, Range<usize>)>,
}

impl Regions {
    pub fn of_grid(domain: &Domain) -> Self {
        let (shape, width) = (domain.shape(), domain.shape().size()[0]);
        if domain.is_empty_box() {
            return Self {
                runs: (!domain.has_air()).then(|| (0, 0..shape.cells())).into_iter().collect(),
            };
        }
        // Cut each row into runs of linked fluid cells, then join runs across faces.
        let (mut runs, mut row_starts) = (Vec::<Range<usize>>::new(), vec![0]);
        let mut weights = vec![0.0_f64; width];
        for row in 0..shape.rows() {
            domain.upper_links(row, 0, &mut weights);
            let mut start = row * width;
            for (cell, _) in (start..).zip(&weights).filter(|(_, weight)| **weight == 0.0) {
                if domain.cell(cell) == Cell::Fluid {
                    runs.push(start..cell + 1);
                }
                start = cell + 1;
            }
            row_starts.push(runs.len());
        }
        // Set 0 stands for the air, and set n + 1 for run n.
        let mut sets = Sets::new(runs.len() + 1);
        let set_of = |cell: usize| runs.partition_point(|run| run.start <= cell);
        domain.for_periodic_links(|a, b, _, _| sets.join(set_of(a), set_of(b)));
        let has_air = domain.has_air();
        let mut scratch = vec![0.0; width];
        for row in 0..shape.rows() {
            let (first, own) = (row * width, row_starts[row]..row_starts[row + 1]);
            if has_air {
                domain.sum_conductances(
                    row,
                    |beyond| beyond == Cell::Air,
                    &mut weights,
                    &mut scratch,
                );
                for n in own.clone() {
                    if weights[runs[n].start - first..runs[n].end - first].iter().any(|&w| w > 0.0)
                    {
                        sets.join(0, n + 1);
                    }
                }
            }
            for axis in
                (1..shape.dimensions()).filter(|&a| shape.position(first)[a] + 1 < shape.size()[a])
            {
                domain.upper_links(row, axis, &mut weights);
                let (stride, next_row) =
                    (shape.strides()[axis], row + shape.strides()[axis] / width);
                let (mut a, mut b) = (own.start, row_starts[next_row]);
                while a < own.end && b < row_starts[next_row + 1] {
                    let from = runs[a].start.max(runs[b].start - stride);
                    let to = runs[a].end.min(runs[b].end - stride);
                    if from < to && weights[from - first..to - first].iter().any(|&w| w > 0.0) {
                        sets.join(a + 1, b + 1);
                    }
                    if to == runs[a].end { a += 1 } else { b += 1 }
                }
            }
        }
        Self::sealed(runs.into_iter(), sets)
    }

    /// A connected part is sealed if none of its rows `leaks`, that is, has a non-zero sum.
    pub fn of_matrix(matrix: &CsMat<f64>, leaks: impl Fn(usize) -> bool) -> Self {
        let mut sets = Sets::new(matrix.rows() + 1);
        for (i, row) in matrix.outer_iterator().enumerate() {
            if leaks(i) {
                sets.join(0, i + 1);
            }
            row.iter().filter(|(_, a)| **a != 0.0).for_each(|(j, _)| sets.join(i + 1, j + 1));
        }
        Self::sealed((0..matrix.rows()).map(|i| i..i + 1), sets)
    }

    fn sealed(runs: impl Iterator<Item = Range<usize>>, mut sets: Sets) -> Self {
        let mut runs: Vec<_> = runs
            .enumerate()
            .map(|(n, run)| (sets.root(n + 1), run))
            .filter(|run| run.0 != 0)
            .collect();
        runs.sort_by_key(|run| run.0);
        runs.dedup_by(|next, last| {
            let continues = next.0 == last.0 && next.1.start == last.1.end;
            if continues {
                last.1.end = next.1.end;
            }
            continues
        });
        runs.shrink_to_fit();
        Self { runs }
    }

    pub fn any(&self) -> bool {
        !self.runs.is_empty()
    }

    /// The unknowns of each sealed region, ascending.
    pub fn each(&self) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
        let regions = self.runs.chunk_by(|a, b| a.0 == b.0);
        regions.map(|region| region.iter().flat_map(|run| run.1.clone()))
    }

    /// [`remove_means`](Self::remove_means) for a right-hand side, where the rows have `factors`
    /// that make them symmetric. The factors weigh each mean, as the volumes of cells do.
    pub fn remove_weighted_means<T: Real>(&self, factors: &[f64], values: &mut [T]) -> f64 {
        let mut removed = 0.0_f64;
        for region in self.each() {
            let weight: f64 = region.clone().map(|i| factors[i].abs()).sum();
            let less = |i: usize, shift: f64| values[i].wide() - shift * factors[i].signum();
            let mean_less =
                |shift| region.clone().map(|i| factors[i] * less(i, shift)).sum::<f64>() / weight;
            let mean = mean_less(0.0);
            let rest = mean_less(mean);
            removed = removed.hypot((region.clone().count() as f64).sqrt() * (mean + rest));
            for i in region {
                let sign = factors[i].signum();
                values[i] = T::of(values[i].wide() - sign * mean - sign * rest);
            }
        }
        removed
    }

    /// Subtracts each region's mean, and returns the norm of what it subtracted.
    pub fn remove_means<T: Real>(&self, values: &mut [T]) -> f64 {
        let mut removed = 0.0_f64;
        for region in self.runs.chunk_by(|a, b| a.0 == b.0) {
            let count = region.iter().map(|run| run.1.len()).sum::<usize>() as f64;
            let sum_less = |shift: f64| -> f64 {
                let runs = region.iter().map(|run| &values[run.1.clone()]);
                runs.map(|run| sum_pairs(run, run, |value, _| value.wide() - shift)).sum()
            };
            // The second pass sums small differences, and so recovers what the first rounded away.
            // Kept apart, the two also leave a constant region exactly zero.
            let mean = sum_less(0.0) / count;
            let rest = sum_less(mean) / count;
            for (_, run) in region {
                values[run.clone()]
                    .iter_mut()
                    .for_each(|value| *value = T::of(value.wide() - mean - rest));
            }
            removed = removed.hypot(count.sqrt() * (mean + rest));
        }
        removed
    }
}
