//! The null space of an operator: a constant in each *sealed* (pure Neumann) region.

use std::ops::Range;

use sprs::CsMat;

use super::sets::Sets;
use crate::grid::{Cell, Domain};
use crate::real::sum_pairs;
use crate::{Cpu, Real};

/// The sealed regions, each as runs of consecutive unknowns.
#[derive(Debug)]
pub(crate) struct Regions {
    /// `(region, unknowns)`, sorted.
    runs: Vec<(usize, Range<usize>)>,
}

impl Regions {
    pub fn of_grid(cpu: &Cpu, domain: &Domain) -> Self {
        let (shape, width) = (domain.shape(), domain.shape().size()[0]);
        if domain.is_empty_box() {
            return Self {
                runs: (!domain.has_air()).then(|| (0, 0..shape.cells())).into_iter().collect(),
            };
        }
        // Cut each row into runs of linked fluid cells, then join runs across faces.
        let work = [shape.rows(), shape.cells()];
        let runs = cpu.map_parts(work, &|rows| fluid_runs(domain, rows)).concat();
        let row_starts = Vec::from_iter(
            (0..=shape.rows()).map(|row| runs.partition_point(|run| run.start < row * width)),
        );
        // Set 0 stands for the air, and set n + 1 for run n.
        let (mut sets, has_air) = (Sets::new(runs.len() + 1), domain.has_air());
        let set_of = |cell: usize| runs.partition_point(|run| run.start <= cell);
        domain.for_periodic_links(|a, b, _, _| sets.join(set_of(a), set_of(b)));
        let joined =
            cpu.map_parts(work, &|rows| linked_sets(domain, has_air, rows, (&runs, &row_starts)));
        joined.into_iter().flatten().for_each(|[a, b]| sets.join(a, b));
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

    /// The runs of each sealed region.
    pub fn runs(&self) -> impl Iterator<Item = Vec<Range<usize>>> {
        let regions = self.runs.chunk_by(|a, b| a.0 == b.0);
        regions.map(|region| region.iter().map(|run| run.1.clone()).collect())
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
    pub fn remove_means<T: Real>(&self, cpu: &Cpu, values: &mut [T]) -> f64 {
        let mut removed = 0.0_f64;
        for region in self.runs.chunk_by(|a, b| a.0 == b.0) {
            let cells = region.iter().map(|run| run.1.len()).sum::<usize>();
            let within = |part: Range<usize>| {
                let later = &region[region.partition_point(|run| run.1.end <= part.start)..];
                let runs = later.iter().take_while(move |run| run.1.start < part.end);
                runs.map(move |run| run.1.start.max(part.start)..run.1.end.min(part.end))
            };
            let mean_less = |shift: f64| {
                let sum = |run: Range<usize>| {
                    sum_pairs(&values[run.clone()], &values[run], |value, _| value.wide() - shift)
                };
                cpu.sums([values.len(), cells], &|part| [within(part).map(sum).sum()])[0]
                    / cells as f64
            };
            // The second pass sums small differences, and so recovers what the first rounded away.
            // Kept apart, the two also leave a constant region exactly zero.
            let mean = mean_less(0.0);
            let rest = mean_less(mean);
            let subtract = |first: usize, values: &mut [T]| {
                for run in within(first..first + values.len()) {
                    let own = &mut values[run.start - first..run.end - first];
                    own.iter_mut().for_each(|value| *value = T::of(value.wide() - mean - rest));
                }
            };
            if cpu.wakes_for(cells) {
                cpu.for_runs(values, subtract)
            } else {
                subtract(0, values)
            }
            removed = removed.hypot((cells as f64).sqrt() * (mean + rest));
        }
        removed
    }
}

/// Cuts some rows into runs of linked fluid cells.
fn fluid_runs(domain: &Domain, rows: Range<usize>) -> Vec<Range<usize>> {
    let (mut runs, mut weights) = (Vec::new(), vec![0.0_f64; domain.shape().size()[0]]);
    for row in rows {
        domain.upper_links(row, 0, &mut weights);
        let mut start = row * weights.len();
        for (cell, _) in (start..).zip(&weights).filter(|(_, weight)| **weight == 0.0) {
            if domain.cell(cell) == Cell::Fluid {
                runs.push(start..cell + 1);
            }
            start = cell + 1;
        }
    }
    runs
}

/// The pairs of sets that some rows link: their runs to the air, and to those of the next rows.
fn linked_sets(
    domain: &Domain,
    has_air: bool,
    rows: Range<usize>,
    (runs, row_starts): (&[Range<usize>], &[usize]),
) -> Vec<[usize; 2]> {
    let (shape, width, mut pairs) = (domain.shape(), domain.shape().size()[0], Vec::new());
    let (mut weights, mut scratch) = (vec![0.0_f64; width], vec![0.0; width]);
    for row in rows {
        let (first, own) = (row * width, row_starts[row]..row_starts[row + 1]);
        let is_open = |weights: &[f64], cells: Range<usize>| {
            weights[cells.start - first..cells.end - first].iter().any(|&w| w > 0.0)
        };
        if has_air {
            domain.sum_conductances(row, |beyond| beyond == Cell::Air, &mut weights, &mut scratch);
            pairs.extend(
                own.clone().filter(|&n| is_open(&weights, runs[n].clone())).map(|n| [0, n + 1]),
            );
        }
        for axis in
            (1..shape.dimensions()).filter(|&a| shape.position(first)[a] + 1 < shape.size()[a])
        {
            domain.upper_links(row, axis, &mut weights);
            let (stride, next_row) = (shape.strides()[axis], row + shape.strides()[axis] / width);
            let (mut a, mut b) = (own.start, row_starts[next_row]);
            while a < own.end && b < row_starts[next_row + 1] {
                let from = runs[a].start.max(runs[b].start - stride);
                let to = runs[a].end.min(runs[b].end - stride);
                if from < to && is_open(&weights, from..to) {
                    pairs.push([a + 1, b + 1]);
                }
                if to == runs[a].end { a += 1 } else { b += 1 }
            }
        }
    }
    pairs
}
