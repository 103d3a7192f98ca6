//! The K-cycle (Notay and Vassilevski 2008): each coarse problem gets two steps of flexible conjugate
//! gradients, preconditioned by the cycle of its own level.

use std::sync::Arc;

use super::network::Network;
use super::pairing::Aggregation;
use crate::Real;
use crate::poisson::hierarchy::Coarsest;
use crate::poisson::preconditioner::Preconditioner;
use crate::real::dot;

/// The visits to a level may take this share of the work of those to the level above.
const DECAY: f64 = 0.8;
/// A correction that is constant on each aggregate is too short, so it is lengthened (Braess 1995).
const LENGTHENING: f64 = 1.3;

/// A level, with all those below it.
struct Level<T> {
    network: Arc<Network<T>>,
    scratch: Vec<T>,
    below: Below<T>,
}

enum Below<T> {
    Factors(Coarsest),
    Coarse(Box<Coarse<T>>),
    /// The level cannot be coarsened, so it is only smoothed.
    Nothing,
}

/// The next level, and the vectors of its two steps.
struct Coarse<T> {
    parents: Vec<u32>,
    level: Level<T>,
    /// These two have one more value, for the unknowns with no parent.
    b: Vec<T>,
    x: Vec<T>,
    product: Vec<T>,
    /// Empty if there is only one step.
    second: Vec<T>,
}

impl<T: Real> Level<T> {
    /// `allowance` is the work that the level above allows for all visits to this one's next.
    fn new(network: Arc<Network<T>>, allowance: f64) -> Self {
        let below = if network.len() <= Coarsest::MOST_NODES {
            let links = network.rows().enumerate().flat_map(|(i, (columns, weights))| {
                columns.iter().zip(weights).map(move |(&j, weight)| (j as usize, i, weight.wide()))
            });
            Below::Factors(Coarsest::new(
                (0..network.len()).collect(),
                links,
                network.leaks.iter().map(|own| own.wide()).collect(),
            ))
        } else if let Some(Aggregation { parents, coarse }) = Aggregation::of(&network) {
            let (count, zeros) = (coarse.len(), |count| vec![T::zero(); count]);
            let steps = if 2.0 * coarse.work() as f64 <= allowance && count > Coarsest::MOST_NODES {
                2
            } else {
                1
            };
            let level = Self::new(Arc::new(coarse), DECAY * allowance / steps as f64);
            let (b, x, product, second) =
                (zeros(count + 1), zeros(count + 1), zeros(count), zeros(count * (steps - 1)));
            Below::Coarse(Box::new(Coarse { parents, level, b, x, product, second }))
        } else {
            Below::Nothing
        };
        Self { scratch: vec![T::zero(); network.len()], network, below }
    }

    /// x ≈ A⁻¹ b.
    fn cycle(&mut self, b: &[T], x: &mut [T]) {
        let Self { network, scratch, below } = self;
        if let Below::Factors(factors) = below {
            return factors.solve(b, x);
        }
        network.sweep_forward(b, x, scratch);
        if let Below::Coarse(coarse) = below {
            coarse.b.fill(T::zero());
            coarse
                .parents
                .iter()
                .zip(&*scratch)
                .for_each(|(&parent, &r)| coarse.b[parent as usize] += r);
            coarse.solve();
            x.iter_mut()
                .zip(&coarse.parents)
                .for_each(|(x, &parent)| *x += coarse.x[parent as usize]);
        }
        scratch.copy_from_slice(b);
        network.sweep_backward(x, scratch);
    }
}

/// `top / bottom`, or zero if `bottom` is not positive.
fn quotient(top: f64, bottom: f64) -> f64 {
    if bottom > 0.0 { top / bottom } else { 0.0 }
}

impl<T: Real> Coarse<T> {
    fn solve(&mut self) {
        let Self { level, product, second, .. } = self;
        let (b, x) = (&mut self.b[..product.len()], &mut self.x[..product.len()]);
        level.cycle(b, x);
        let energy = level.network.apply(x, product);
        let step = quotient(dot(x, b), energy);
        if second.is_empty() {
            return x.iter_mut().for_each(|x| *x *= T::of(LENGTHENING * step));
        }
        b.iter_mut().zip(&*product).for_each(|(b, &product)| *b -= T::of(step) * product);
        level.cycle(b, second);
        let (overlap, gain) = (dot(second, product), dot(second, b));
        let whole = level.network.apply(second, product);
        let rest = whole - quotient(overlap * overlap, energy);
        // A second direction that differs from the first only by rounding adds nothing.
        let next = if rest > T::epsilon().wide().sqrt() * whole { gain / rest } else { 0.0 };
        let [first, next] =
            [step - next * quotient(overlap, energy), next].map(|own| T::of(LENGTHENING * own));
        x.iter_mut().zip(&*second).for_each(|(x, &second)| *x = first * *x + next * second);
    }
}

pub(super) struct KCycle<T> {
    finest: Level<T>,
    z: Vec<T>,
}

impl<T: Real> KCycle<T> {
    pub fn new(finest: Arc<Network<T>>) -> Self {
        let allowance = DECAY * finest.work() as f64;
        Self { z: vec![T::zero(); finest.len()], finest: Level::new(finest, allowance) }
    }
}

impl<T: Real> Preconditioner<T> for KCycle<T> {
    type Output = T;
    const IS_LINEAR: bool = false;

    fn apply<'a>(&'a mut self, r: &'a [T], _: f64) -> (&'a [T], f64) {
        self.finest.cycle(r, &mut self.z);
        (&self.z, dot(r, &self.z))
    }
}
