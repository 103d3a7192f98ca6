//! The direct solve on the coarsest level, which spares a cycle many visits to tiny grids.

use super::graph::Graph;
use crate::Real;
use crate::real::dot;

/// The factors of a small graph, found by eliminating one node at a time (Grassmann, Taksar and
/// Heyman 1985). Each pivot is a sum of conductances, so nothing cancels, and the last pivot of a
/// sealed region is exactly zero.
pub(in crate::poisson) struct Coarsest {
    /// Each node's index in the level's vectors. At first, this is its number in the graph.
    pub places: Vec<usize>,
    /// For each node, its elimination multipliers (link / pivot) for the nodes after it.
    shares: Vec<Vec<f64>>,
    /// 1 / pivot, or 0.
    gains: Vec<f64>,
    /// The nodes of each sealed region.
    sealed: Vec<Vec<usize>>,
    values: Vec<f64>,
}

impl Coarsest {
    /// A level with no more nodes than this is the last.
    pub const MOST_NODES: usize = 160;

    /// `links` has `(a, b, conductance)` with a < b, as indices in `places`. A conductance may be
    /// negative, and then a pivot can cancel.
    pub fn new(
        places: Vec<usize>,
        links: impl Iterator<Item = (usize, usize, f64)>,
        air_conductances: Vec<f64>,
    ) -> Self {
        let mut shares = vec![Vec::new(); places.len()];
        links.for_each(|(a, b, weight)| lengthen(&mut shares[a], b - a)[b - a - 1] += weight);
        let gains = eliminate(&mut shares, air_conductances);
        let sealed = sealed_regions(&shares, &gains);
        Self { values: vec![0.0; places.len()], places, shares, gains, sealed }
    }

    /// `None` if the graph is too large.
    pub(super) fn of(graph: &Graph) -> Option<Self> {
        let active = (0..).zip(graph.diagonal.iter()).filter(|(_, diagonal)| **diagonal > 0.0);
        let active: Vec<u32> = active.map(|(node, _)| node).take(Self::MOST_NODES + 1).collect();
        if active.len() > Self::MOST_NODES {
            return None;
        }
        // In the order of their cells, linked nodes are close together.
        let mut places: Vec<usize> = active.iter().map(|&node| node as usize).collect();
        let key = |node: usize| (graph.cell_of(node), node);
        places.sort_by_key(|&node| key(node).0);
        let index = |end: u32| places.partition_point(|&node| key(node) < key(end as usize));
        let links =
            graph.rows(active).links.into_iter().map(|(a, b, weight)| (index(a), index(b), weight));
        let leak =
            |&node: &usize| graph.air_conductances.get(node).map_or(0.0, |&leak| f64::from(leak));
        Some(Self::new(
            places.clone(),
            links.filter(|(a, b, _)| a < b),
            places.iter().map(leak).collect(),
        ))
    }

    /// x ← A⁺ b.
    pub fn solve<P: Real>(&mut self, b: &[P], x: &mut [P]) {
        self.values
            .iter_mut()
            .zip(&self.places)
            .for_each(|(value, &place)| *value = b[place].wide());
        self.substitute();
        self.places.iter().zip(&self.values).for_each(|(&place, &value)| x[place] = P::of(value));
    }

    fn substitute(&mut self) {
        self.remove_means();
        for (n, shares) in self.shares.iter().enumerate() {
            let own = self.values[n];
            self.values[n + 1..]
                .iter_mut()
                .zip(shares)
                .for_each(|(value, share)| *value += share * own);
        }
        for (n, shares) in self.shares.iter().enumerate().rev() {
            self.values[n] =
                self.gains[n] * self.values[n] + dot(shares, &self.values[n + 1..][..shares.len()]);
        }
        self.remove_means();
    }

    /// An estimate of 1 / the least eigenvalue that is not zero, by inverse iteration.
    pub fn inverse_norm(&mut self) -> f64 {
        // The nodes are in the order of their cells, so a ramp has much of the smoothest modes.
        self.values.iter_mut().zip(1..).for_each(|(value, n)| *value = f64::from(n));
        let mut growth = 0.0;
        for _ in 0..3 {
            let size = dot(&self.values, &self.values).sqrt().max(f64::MIN_POSITIVE);
            self.values.iter_mut().for_each(|value| *value /= size);
            self.substitute();
            growth = dot(&self.values, &self.values).sqrt();
        }
        growth
    }

    fn remove_means(&mut self) {
        for region in &self.sealed {
            let mean = region.iter().map(|&n| self.values[n]).sum::<f64>() / region.len() as f64;
            region.iter().for_each(|&n| self.values[n] -= mean);
        }
    }
}

fn lengthen(row: &mut Vec<f64>, len: usize) -> &mut [f64] {
    row.resize(len.max(row.len()), 0.0);
    row
}

/// Turns each node's links to later nodes into multipliers, and returns the inverse pivots.
fn eliminate(rows: &mut [Vec<f64>], mut air_conductances: Vec<f64>) -> Vec<f64> {
    let count = rows.len();
    let eliminate = |n: usize| {
        let (done, later) = rows.split_at_mut(n + 1);
        let (links, pivot) = (&done[n], air_conductances[n] + done[n].iter().sum::<f64>());
        let gain = if pivot > 0.0 { 1.0 / pivot } else { 0.0 };
        for (step, link) in links.iter().enumerate().filter(|(_, link)| **link != 0.0) {
            let (share, beyond) = (link * gain, &links[step + 1..]);
            air_conductances[n + 1 + step] += share * air_conductances[n];
            let row = lengthen(&mut later[step], beyond.len());
            row.iter_mut().zip(beyond).for_each(|(fill, link)| *fill += share * link);
        }
        done[n].iter_mut().for_each(|link| *link *= gain);
        gain
    };
    (0..count).map(eliminate).collect()
}

/// The nodes of each sealed region. From any of them, the multipliers lead to its zero pivot.
fn sealed_regions(shares: &[Vec<f64>], gains: &[f64]) -> Vec<Vec<usize>> {
    let mut last = vec![0; gains.len()];
    for (n, shares) in shares.iter().enumerate().rev() {
        last[n] =
            shares.iter().position(|&share| share != 0.0).map_or(n, |step| last[n + 1 + step]);
    }
    let ends = (0..gains.len()).filter(|&n| gains[n] == 0.0);
    ends.map(|end| (0..=end).filter(|&n| last[n] == end).collect()).collect()
}
