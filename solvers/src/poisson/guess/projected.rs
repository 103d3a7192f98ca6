//! Projection onto earlier answers.

use fearless_simd::dispatch;

use super::gram::{DEEPEST, Gram, eliminate, rounding_noise};
use super::history::History;
use super::{Guess, GuessMethod};
use crate::entry::{Entry, Options};
use crate::poisson::{Operator, Poisson};
use crate::real::dot;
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
        for (i, pressure) in pressures.iter().enumerate().take(std::mem::take(&mut self.unknown)) {
            let row = &mut self.gram[i];
            row.fill(0.0);
            problem.operator().for_products(pressure, &mut |first, products| {
                for (j, other) in pressures.iter().enumerate().skip(i) {
                    row[j] += dispatch!(cpu.level, _ => dot(products, &other[first..first + products.len()]));
                }
            });
        }
        let mut weights = [0.0; DEEPEST];
        for (weight, pressure) in weights.iter_mut().zip(pressures) {
            *weight = dispatch!(cpu.level, _ => dot(pressure, problem.rhs()));
        }
        eliminate(self.gram, &mut weights[..pressures.len()], rounding_noise::<T>());
        let x = problem.solution_mut();
        x.fill(T::zero());
        for (pressure, weight) in pressures.iter().zip(weights.map(T::of)) {
            x.iter_mut().zip(pressure).for_each(|(x, &p)| *x += weight * p);
        }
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
