//! The null space of an operator: the connected regions in which a constant costs nothing.

use std::ops::Range;

use sprs::CsMat;

use crate::Real;
use crate::grid::{Cell, Domain};
use crate::real::sum_pairs;
use crate::sorting::sort_by_number;

/// The sealed regions, each as runs of consecutive unknowns.
#[derive(Debug)]
pub(crate) struct Regions {
    /// `(region, unknowns)`, sorted.
    runs: Vec<(usize, Range<usize>)>,
}

/// Disjoint sets of numbers, each named by its least member.
struct Sets(Vec<u32>);

impl Sets {
    /// Each of `0..count` alone.
    fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}

impl Regions {
    pub fn of_grid(domain: &Domain) -> Self {
        let (shape, width) = (domain.shape(), domain.shape().size()[0]);
        if domain.cells().is_none() && !domain.is_weighted() {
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

    /// A connected part of a matrix is sealed if each of its rows sums to zero.
    pub fn of_matrix(matrix: &CsMat<f64>) -> Self {
        let mut sets = Sets::new(matrix.rows() + 1);
        for (i, row) in matrix.outer_iterator().enumerate() {
            let (sum, size) =
                row.data().iter().fold((0.0, 0.0), |(sum, size), a| (sum + a, size + a.abs()));
            if sum.abs() > 1e-14 * size {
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
        sort_by_number(&mut runs, |run| run.0);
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

    /// The first unknown of each sealed region.
    #[cfg(feature = "cholesky")]
    pub fn representatives(&self) -> impl Iterator<Item = usize> {
        self.runs.chunk_by(|a, b| a.0 == b.0).map(|region| region[0].1.start)
    }

    /// Subtracts each region's mean, and returns the norm of what it subtracted.
    pub fn remove_means<T: Real>(&self, values: &mut [T]) -> f64 {
        let mut removed = 0.0;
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
            removed += count * (mean + rest).powi(2);
        }
        removed.sqrt()
    }
}
