//! Aggregates, made by pairing the unknowns, and then the pairs.
//!
//! An unknown's *mass* is the sum of the fine diagonal over its members. A link's *strength* is
//! wᵢⱼ (1 / mᵢ + 1 / mⱼ). Its inverse is the quality of Napov and Notay 2012, which bounds the
//! condition number of the two-level method.

use super::network::Network;
use crate::Real;

const NONE: u32 = u32::MAX;
/// Sweeps alone solve a row whose leak is this share of its mass.
const DOMINANT: f64 = 0.8;
/// The least strength of a pair, and the one to fall back on if that merges too few.
const LEAST_STRENGTHS: [f64; 2] = [1.0 / 6.0, 1e-3];
/// Of links that are this close in strength, the nearest in memory is taken. On a grid that keeps the
/// aggregates in line.
const CLOSE: f64 = 0.8;

/// Where each unknown goes on the next level, and that level.
pub(super) struct Aggregation<T> {
    /// The number of coarse unknowns stands for no parent.
    pub parents: Vec<u32>,
    pub coarse: Network<T>,
}

/// One pass over a network.
struct Pairing<'a, T> {
    network: &'a Network<T>,
    inverse_masses: &'a [T],
    least_strength: T,
    /// Each unknown's pair, if it has one.
    pairs: Vec<u32>,
    pair_masses: Vec<T>,
}

impl<'a, T: Real> Pairing<'a, T> {
    /// Returns each unknown's parent, and how many there are.
    fn run(
        network: &'a Network<T>,
        inverse_masses: &'a [T],
        least_strength: f64,
    ) -> (Vec<u32>, usize) {
        let (pairs, least_strength) = (vec![NONE; network.len()], T::of(least_strength));
        let mut own =
            Self { network, inverse_masses, least_strength, pairs, pair_masses: Vec::new() };
        own.pair();
        own.join_singles();
        own.numbered()
    }

    /// Pairs each unknown with its best free neighbour. Going down, the later rows are done, so all
    /// its free neighbours are in its own row.
    fn pair(&mut self) {
        let masses = self.inverse_masses;
        for (i, (columns, weights)) in self.network.rows().enumerate().rev() {
            if self.pairs[i] != NONE {
                continue;
            }
            let (mut to_beat, mut best) = (self.least_strength, None);
            for (j, &weight) in columns.iter().map(|&j| j as usize).zip(weights) {
                let strength = weight * (masses[i] + masses[j]);
                if self.pairs[j] == NONE && strength > to_beat {
                    (to_beat, best) = (to_beat.max(T::of(CLOSE) * strength), Some(j));
                }
            }
            if let Some(j) = best {
                (self.pairs[i], self.pairs[j]) =
                    (self.pair_masses.len() as u32, self.pair_masses.len() as u32);
                self.pair_masses.push(masses[i].recip() + masses[j].recip());
            }
        }
    }

    /// Lets each unknown that is left join the best pair beside it. The pair's whole mass counts, or
    /// a poor conductor could tie two good ones together.
    fn join_singles(&mut self) {
        let strength = |masses: &[T], single: usize, pair: u32, weight: T| {
            weight * (self.inverse_masses[single] + masses[pair as usize].recip())
        };
        let mut offers = Vec::new();
        for (i, (columns, weights)) in self.network.rows().enumerate() {
            for (j, &weight) in columns.iter().map(|&j| j as usize).zip(weights) {
                if (self.pairs[i] == NONE) != (self.pairs[j] == NONE) {
                    let (single, pair) =
                        if self.pairs[i] == NONE { (i, self.pairs[j]) } else { (j, self.pairs[i]) };
                    offers.push((single as u32, pair, weight));
                }
            }
        }
        offers.sort_by_key(|offer| offer.0);
        for own in offers.chunk_by(|a, b| a.0 == b.0) {
            let single = own[0].0 as usize;
            let rated = own.iter().map(|&(_, pair, weight)| {
                (strength(&self.pair_masses, single, pair, weight), pair)
            });
            let best =
                rated.fold(
                    (self.least_strength, NONE),
                    |best, own| if own.0 > best.0 { own } else { best },
                );
            if let Some(mass) = self.pair_masses.get_mut(best.1 as usize) {
                (*mass, self.pairs[single]) = (*mass + self.inverse_masses[single].recip(), best.1);
            }
        }
    }

    /// Numbers the aggregates in the order of their first members. A single that sweeps alone can
    /// solve gets no parent.
    fn numbered(mut self) -> (Vec<u32>, usize) {
        let (mut numbers, mut count) = (vec![NONE; self.pair_masses.len()], 0);
        for (i, parent) in self.pairs.iter_mut().enumerate() {
            let is_solved = || {
                self.network.gains[i].is_zero()
                    || self.network.leaks[i] * self.inverse_masses[i] > T::of(DOMINANT)
            };
            let mut own = NONE;
            let number = numbers.get_mut(*parent as usize).unwrap_or(&mut own);
            if *number == NONE && (*parent != NONE || !is_solved()) {
                (*number, count) = (count, count + 1);
            }
            *parent = *number;
        }
        self.pairs.iter_mut().for_each(|parent| *parent = count.min(*parent));
        (self.pairs, count as usize)
    }
}

impl<T: Real> Aggregation<T> {
    /// `None` if too few unknowns can be merged, even along weak links.
    pub fn of(fine: &Network<T>) -> Option<Self> {
        LEAST_STRENGTHS
            .into_iter()
            .map(|least| Self::new(fine, least))
            .find(|own| 3 * own.coarse.len() <= 2 * fine.len())
    }

    fn new(fine: &Network<T>, least_strength: f64) -> Self {
        let (mut parents, count) = Pairing::run(fine, &fine.gains, least_strength);
        let (pairs, mut masses) = (fine.merged(&parents, count), vec![T::zero(); count + 1]);
        parents
            .iter()
            .zip(&fine.gains)
            .for_each(|(&parent, &gain)| masses[parent as usize] += gain.recip());
        masses.iter_mut().for_each(|mass| *mass = mass.recip());
        let (mut grandparents, count) = Pairing::run(&pairs, &masses, least_strength);
        let coarse = pairs.merged(&grandparents, count);
        grandparents.push(count as u32);
        parents.iter_mut().for_each(|parent| *parent = grandparents[*parent as usize]);
        Self { parents, coarse }
    }
}
