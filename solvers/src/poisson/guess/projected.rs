//! Projection onto earlier answers.

use super::gram::{self, DEEPEST, Gram};
use super::history::History;
use super::{Guess, GuessMethod};
use crate::entry::{Entry, Options};
use crate::poisson::gpu_form::GpuGuess;
use crate::poisson::{Operator, Poisson};
use crate::{Cpu, Error, Real};

/// The combination of the last few pressures that is nearest to the answer in the energy norm
/// (Fischer 1998). Its weights c solve (Pᵀ A P) c = Pᵀ b.
pub(crate) struct Projected {
    depth: usize,
}

impl Projected {
    pub const ENTRY: Entry =
        Entry::new("projected", "The best combination of the last few pressures")
            .citing("Fischer 1998")
            .with_options(&[("depth", "pressures kept, 1 to 8; default 4")]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self { depth: options.count("depth", 1..=DEEPEST)?.unwrap_or(4) })
    }
}

impl GuessMethod for Projected {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        Box::new(Projection {
            history: History::new(self.depth),
            gram: Gram::default(),
            unknown: 0,
            gram_of: None,
        })
    }

    fn on_gpu(&self) -> Option<GpuGuess> {
        // Backward differences span the same space as the pressures, and f32 can tell them apart.
        let difference = |order: usize| {
            let mut binomial = 1.0;
            std::array::from_fn(|age| match age {
                0 => f64::from(order == 0),
                _ => {
                    binomial *= (age as f64 - order as f64 - 1.0) / age as f64;
                    binomial
                }
            })
        };
        let basis = |count: usize| (0..count).map(difference).collect();
        Some(GpuGuess::Projected((1..=self.depth).map(basis).collect()))
    }
}

#[derive(Clone)]
struct Projection<T> {
    history: History<T>,
    /// pᵢ · A pⱼ for j ≥ i. Only the rows of new pressures need computing, while A stays.
    gram: Gram,
    /// How many rows, from the first, are out of date.
    unknown: usize,
    gram_of: Option<Operator>,
}

impl<T: Real> Guess<T> for Projection<T> {
    fn predict(&mut self, problem: &mut Poisson<T>, cpu: &Cpu) {
        let pressures = self.history.of(problem);
        if !self.gram_of.as_ref().is_some_and(|operator| operator.is(problem.operator())) {
            (self.gram_of, self.unknown) = (Some(problem.operator().clone()), DEEPEST);
        }
        for i in 0..pressures.len().min(std::mem::take(&mut self.unknown)) {
            self.gram[i] = gram::row(cpu, problem, pressures, i);
        }
        let weights = gram::best_weights(cpu, problem, pressures, self.gram);
        cpu.for_runs(problem.solution_mut(), |first, x| {
            x.fill(T::zero());
            for (pressure, weight) in pressures.iter().zip(weights) {
                x.iter_mut().zip(&pressure[first..]).for_each(|(x, &p)| *x += weight * p);
            }
        });
    }

    fn remember(&mut self, problem: &Poisson<T>) {
        self.history.push(problem);
        self.gram.rotate_right(1);
        self.gram.iter_mut().for_each(|row| row.rotate_right(1));
        self.unknown += 1;
    }

    fn fork(&self) -> Box<dyn Guess<T>> {
        Box::new(self.clone())
    }
}
