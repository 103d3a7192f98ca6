//! A light fluid within a heavy one.

use std::array::from_fn;

use crate::advection::Advector;
use crate::grid::{Cell, Domain, Motion};
use crate::obstacles::barriers::WalledDomain;
use crate::{Cpu, Real};

/// The cells on each side of the interface in which the distance to it is kept.
const BAND: usize = 4;
/// The most cells by which the interface moves in a step, to restore the volume.
const LONGEST_SHIFT: f64 = 0.25;

/// The interface is a level set, which is advected and made a distance again in each step (Sussman,
/// Smereka and Osher 1994). Each face has the weight 1 / density, with the density averaged along
/// the line between its cells (Liu, Fedkiw and Kang 2000). The heavy fluid's density is 1.
#[derive(Debug, Clone)]
pub(super) struct TwoFluids<T> {
    density_ratio: f64,
    /// ½ at the interface, and linear in the distance to it: 1 a [`BAND`] into the light fluid, and
    /// 0 as far into the heavy one.
    pub light: Vec<T>,
    spare: Vec<T>,
    /// The light fluid's volume in cells, if it cannot leave the box.
    volume: Option<f64>,
}

/// The cell on either side of one along an axis, unless that is solid or beyond the box.
fn neighbours(domain: &Domain, cell: usize, axis: usize) -> impl Iterator<Item = usize> {
    let (shape, wraps) = (domain.shape(), domain.is_periodic(axis));
    let (n, count, stride) =
        (shape.position(cell)[axis], shape.size()[axis], shape.strides()[axis]);
    let beside = [(n > 0 || wraps, n + count - 1), (n + 1 < count || wraps, n + 1)];
    let index = move |(_, to): (bool, usize)| cell - n * stride + to % count * stride;
    beside.into_iter().filter(|own| own.0).map(index).filter(|&own| domain.cell(own) != Cell::Solid)
}

/// The distance at a cell, from the least along each axis beside it: Godunov's form of |∇d| = 1.
fn eikonal(mut nearest: [f64; 3]) -> f64 {
    nearest.sort_by(f64::total_cmp);
    let mut distance = nearest[0] + 1.0;
    for count in 2..=3 {
        if distance > nearest[count - 1] {
            let [sum, squares] =
                [1, 2].map(|power| nearest[..count].iter().map(|own| own.powi(power)).sum::<f64>());
            distance =
                (sum + (sum * sum - count as f64 * (squares - 1.0)).max(0.0).sqrt()) / count as f64;
        }
    }
    distance
}

impl<T: Real> TwoFluids<T> {
    pub fn new(cells: usize, density_ratio: f64) -> Self {
        let zeros = vec![T::zero(); cells];
        Self { density_ratio, light: zeros.clone(), spare: zeros, volume: None }
    }

    /// How far a cell is within the light fluid, in cells.
    pub fn depth(&self, cell: usize) -> f64 {
        (2.0 * self.light[cell].wide() - 1.0) * BAND as f64
    }

    fn set_depths(&mut self, domain: &Domain, depths: impl Iterator<Item = f64>) {
        for ((cell, light), depth) in self.light.iter_mut().enumerate().zip(depths) {
            let is_open = domain.cell(cell) != Cell::Solid;
            *light = T::of(if is_open {
                (0.5 + 0.5 * depth / BAND as f64).clamp(0.0, 1.0)
            } else {
                0.0
            });
        }
    }

    /// Starts from each cell's depth in the light fluid. Returns that fluid's volume.
    pub fn fill(
        &mut self,
        domain: &Domain,
        depths: impl Iterator<Item = f64>,
        is_sealed: bool,
    ) -> f64 {
        self.set_depths(domain, depths);
        let volume =
            (0..self.light.len()).map(|cell| (self.depth(cell) + 0.5).clamp(0.0, 1.0)).sum();
        self.volume = is_sealed.then_some(volume);
        volume
    }

    pub fn advect(
        &mut self,
        cpu: &Cpu,
        advector: &mut Advector<T>,
        space: WalledDomain,
        motion: &Motion<T>,
    ) {
        std::mem::swap(&mut self.light, &mut self.spare);
        advector.advect_field(cpu, (space, None), motion, &self.spare, &mut self.light);
        let mut depths = self.distances(space.0);
        depths.iter_mut().enumerate().for_each(|(cell, own)| *own = own.copysign(self.depth(cell)));
        let volume: f64 = depths.iter().map(|own| (own + 0.5).clamp(0.0, 1.0)).sum();
        let area = depths.iter().filter(|own| own.abs() < 0.5).count().max(1) as f64;
        let shift = self
            .volume
            .map_or(0.0, |own| ((own - volume) / area).clamp(-LONGEST_SHIFT, LONGEST_SHIFT));
        self.set_depths(space.0, depths.into_iter().map(|own| own + shift));
    }

    /// Each cell's distance to the interface, which is infinite beyond the band.
    fn distances(&self, domain: &Domain) -> Vec<f64> {
        let (axes, mut distances) =
            (0..domain.shape().dimensions(), vec![f64::INFINITY; self.light.len()]);
        let around =
            |cell: usize| axes.clone().flat_map(move |axis| neighbours(domain, cell, axis));
        let is_at_interface = |&cell: &usize| {
            let own = self.depth(cell);
            own.abs() < BAND as f64 - 1.0
                && domain.cell(cell) != Cell::Solid
                && around(cell).any(|other| (self.depth(other) > 0.0) != (own > 0.0))
        };
        let mut layer = Vec::from_iter((0..distances.len()).filter(is_at_interface));
        // These keep the interface where it is (Russo and Smereka 2000).
        for &cell in &layer {
            let own = self.depth(cell);
            let slope = |axis: usize| {
                let mut beside = neighbours(domain, cell, axis).map(|other| self.depth(other));
                match (beside.next(), beside.next()) {
                    (Some(below), Some(above)) => (above - below) / 2.0,
                    (one, _) => one.unwrap_or(own) - own,
                }
            };
            let central = axes.clone().map(|axis| slope(axis).powi(2)).sum::<f64>().sqrt();
            let steepest =
                around(cell).map(|other| (self.depth(other) - own).abs()).fold(central, f64::max);
            distances[cell] = own.abs() / steepest;
        }
        for _ in 0..BAND + 1 {
            layer = layer
                .into_iter()
                .flat_map(around)
                .filter(|&own| distances[own].is_infinite())
                .collect();
            layer.sort_unstable();
            layer.dedup();
            let nearest = |cell: usize, axis: usize| match axes.contains(&axis) {
                true => neighbours(domain, cell, axis)
                    .map(|own| distances[own])
                    .fold(f64::INFINITY, f64::min),
                false => f64::INFINITY,
            };
            let found = Vec::from_iter(
                layer.iter().map(|&cell| eikonal(from_fn(|axis| nearest(cell, axis)))),
            );
            layer.iter().zip(found).for_each(|(&cell, own)| distances[cell] = own);
        }
        distances
    }

    /// The domain of the pressure system.
    pub fn domain(&self, cpu: &Cpu, solids: &Domain) -> Domain {
        let shape = solids.shape();
        let weights = |axis: usize| {
            let (layer, count, wraps) =
                (shape.strides()[axis], shape.size()[axis], solids.is_periodic(axis));
            let mut weights = vec![0.0; shape.faces(axis).cells()];
            cpu.for_layers(&mut weights, [layer, count + 1], |block, first, weights| {
                for (face, weight) in (first..).zip(weights) {
                    let (n, start) = (face / layer, block * layer * count + face % layer);
                    let beside = match wraps {
                        true => [(n + count - 1) % count, n % count],
                        false => [n.saturating_sub(1), n.min(count - 1)],
                    };
                    let [a, b] = beside.map(|n| self.depth(start + n * layer));
                    // A flow that has blown up has no depth.
                    let light =
                        ((a.max(0.0) + b.max(0.0)) / (a.abs() + b.abs()).max(1e-12)).min(1.0);
                    *weight = 1.0 / (1.0 - light + light / self.density_ratio);
                }
            });
            cpu.update_with(&mut weights, solids.weights(axis).unwrap_or_default(), |own, open| {
                own * open
            });
            weights
        };
        let weights = (0..shape.dimensions()).map(weights).collect();
        solids
            .without_weights()
            .with_weights(weights)
            .expect("the arrays are the grid's, and bounded")
    }
}
