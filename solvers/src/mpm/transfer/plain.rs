//! The reference: a dense grid, and each weight from its definition.

use std::array::from_fn;

use super::exchange::{BATCH, Basis, Exchange, Load, Loads, Node, Sample};
use crate::Real;
use crate::mpm::matrix::dot;
use crate::mpm::{Grid, Particles, Spline};

pub(super) struct Dense<T, const D: usize> {
    grid: Grid<D>,
    spline: Spline,
    /// Visit the nodes from 2 below to 2 above a particle's cell, as Nam's walk-through of
    /// Stomakhin et al. 2013 does, instead of only those that can have weight.
    is_window: bool,
    spacing: [T; D],
    inverse_spacing: [T; D],
    exposed: Vec<Node<T>>,
}

impl<T: Real, const D: usize> Dense<T, D> {
    pub fn new(grid: Grid<D>, spline: Spline, is_window: bool) -> Self {
        let (spacing, inverse_spacing) =
            (grid.spacing().map(T::of), grid.spacing().map(|h| T::of(1.0 / h)));
        Self { grid, spline, is_window, spacing, inverse_spacing, exposed: Vec::new() }
    }

    /// Calls `visit(node, w, u)` for each node around a position.
    #[inline]
    fn for_nodes(
        &self,
        position: &[T; D],
        basis: Option<Basis>,
        visit: impl FnMut(usize, T, [T; D]),
    ) {
        match self.spline {
            Spline::Cubic => self.for_nodes_of::<0>(position, basis, visit),
            Spline::Quadratic => self.for_nodes_of::<1>(position, basis, visit),
            Spline::Linear => self.for_nodes_of::<2>(position, basis, visit),
            Spline::Gimp => self.for_nodes_of::<3>(position, basis, visit),
        }
    }

    /// The same for one of [`Spline::ALL`]. Choosing it at each node would slow this baseline down.
    #[inline]
    fn for_nodes_of<const SPLINE: usize>(
        &self,
        position: &[T; D],
        basis: Option<Basis>,
        mut visit: impl FnMut(usize, T, [T; D]),
    ) {
        let counts = self.grid.counts().map(|count| count as isize);
        let x: [T; D] = from_fn(|a| position[a] * self.inverse_spacing[a]);
        let cell: [isize; D] = from_fn(|a| (x[a].wide() as isize).clamp(0, counts[a] - 1));
        let span = |a: usize| {
            let (below, width) = match self.spline {
                _ if a == D => return 0..=0,
                _ if self.is_window => (2, 5),
                Spline::Quadratic | Spline::Gimp => {
                    (isize::from(x[a] - T::of(cell[a] as f64) < T::of(0.5)), 3)
                }
                spline => (isize::from(spline == Spline::Cubic), spline.support() as isize),
            };
            (cell[a] - below).max(-1)..=cell[a] - below + width - 1
        };
        let lengths: [T; D] = from_fn(|a| match basis {
            Some(Basis::Affine) => {
                self.inverse_spacing[a] / T::of(self.spline.inertia(x[a].wide()))
            }
            _ => self.spacing[a],
        });
        for k in span(2) {
            for j in span(1) {
                for i in span(0) {
                    let node = [i, j, k];
                    let away: [T; D] = from_fn(|a| x[a] - T::of(node[a] as f64));
                    let factors = away.map(|away| const { Spline::ALL[SPLINE].1 }.value(away));
                    let others = |a: usize| {
                        (0..D).filter(|&b| b != a).fold(T::one(), |product, b| product * factors[b])
                    };
                    let weight = factors[0] * others(0);
                    let u = from_fn(|a| match basis {
                        Some(Basis::Moment | Basis::Affine) => -weight * away[a] * lengths[a],
                        Some(Basis::Gradient) => {
                            const { Spline::ALL[SPLINE].1 }.slope(away[a], node[a] - cell[a])
                                * self.inverse_spacing[a]
                                * others(a)
                        }
                        None => T::zero(),
                    });
                    visit(
                        (0..D).rev().fold(0, |number, a| number * (counts[a] + 3) + node[a] + 1)
                            as usize,
                        weight,
                        u,
                    );
                }
            }
        }
    }
}

impl<T: Real, const D: usize> Exchange<T, D> for Dense<T, D> {
    fn locate(&mut self, _: &mut Particles<T, D>) {}

    fn nodes(&self) -> usize {
        self.grid.nodes().iter().product()
    }

    fn node(&self, mut number: usize) -> [isize; D] {
        self.grid.nodes().map(|count| {
            let index = number % count;
            number /= count;
            index as isize - 1
        })
    }

    fn neighbours(&self, number: usize, offsets: &[[isize; D]], out: &mut [Option<usize>]) {
        let (index, counts) = (self.node(number), self.grid.nodes());
        for (offset, out) in offsets.iter().zip(out) {
            *out = (0..D).rev().try_fold(0, |number, a| {
                let along = usize::try_from(index[a] + 1 + offset[a]).ok()?;
                (along < counts[a]).then_some(number * counts[a] + along)
            });
        }
    }

    fn scatter(
        &mut self,
        positions: &[[T; D]],
        loads: Loads<T, D>,
        basis: Option<Basis>,
        field: &mut [Node<T>],
    ) {
        let mut batch = [Load::zero(); BATCH];
        for (first, positions) in (0..).step_by(BATCH).zip(positions.chunks(BATCH)) {
            loads(&from_fn::<_, BATCH, _>(|n| first + n as u32)[..positions.len()], &mut batch);
            for (position, load) in positions.iter().zip(&batch) {
                self.for_nodes(position, basis, |node, weight, u| {
                    let node = &mut field[node];
                    node.iter_mut().zip(load.node).for_each(|(sum, own)| *sum += weight * own);
                    if basis.is_some() {
                        (0..D).for_each(|a| node[a] += dot(&load.matrix[a], &u));
                    }
                });
            }
        }
    }

    fn set_gather_field(&mut self, field: &[Node<T>]) {
        field.clone_into(&mut self.exposed);
    }

    fn gather(&self, positions: &[[T; D]], basis: Option<Basis>, out: &mut [Sample<T, D>]) {
        for (position, sample) in positions.iter().zip(out) {
            *sample = Sample { value: [T::zero(); 4], matrix: [[T::zero(); D]; D] };
            self.for_nodes(position, basis, |node, weight, u| {
                let node = self.exposed[node];
                sample.value = from_fn(|a| sample.value[a] + weight * node[a]);
                if basis.is_some() {
                    sample.matrix = from_fn(|a| from_fn(|b| sample.matrix[a][b] + node[a] * u[b]));
                }
            });
        }
    }
}
