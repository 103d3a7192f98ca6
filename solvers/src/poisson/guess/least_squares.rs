//! Extrapolation along a polynomial fitted to the last few pressures.

use super::gram::{self, DEEPEST, Gram, eliminate};
use super::history::FromHistory;
use super::{Guess, GuessMethod};
use crate::entry::{Entry, Options};
use crate::poisson::gpu_form::{GpuGuess, combination};
use crate::{Error, Real};

/// Fits a polynomial in time to each cell's last pressures by least squares, and evaluates it at the
/// next frame (Austin, Chalmers and Warburton 2021).
///
/// Any fixed weights that are exact on a line amplify the smooth error that a capped solve leaves.
/// So by default x is the best combination of that extrapolation and the last pressure in the energy
/// norm. It is then no worse than zero, so a solve that lowers the error adds no kinetic energy.
pub(crate) struct LeastSquares {
    degree: usize,
    depth: usize,
    is_safeguarded: bool,
}

impl LeastSquares {
    pub const ENTRY: Entry =
        Entry::new("least-squares", "Continues a polynomial fitted to the last few pressures")
            .citing("Austin, Chalmers and Warburton 2021")
            .with_options(&[
                ("degree", "of the polynomial, 1 to 3; default 1"),
                ("depth", "pressures kept, from degree + 1 to 8; default 4, or 8 above degree 1"),
                ("safeguard", "`energy` (default), or `none`, which can blow up under a cap"),
            ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        let degree = options.count("degree", 1..=3)?.unwrap_or(1);
        let depth = options.count("depth", degree + 1..=DEEPEST)?;
        Ok(Self {
            degree,
            depth: depth.unwrap_or(DEEPEST.min(4 * degree)),
            is_safeguarded: options.choice("safeguard", &[("energy", true), ("none", false)])?,
        })
    }
}

impl GuessMethod for LeastSquares {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        let Self { degree, depth, is_safeguarded } = *self;
        FromHistory::boxed(depth, move |pressures: &[Vec<T>], problem, cpu| {
            let (last, weights) = (&pressures[0], weights(degree, pressures.len()));
            // The weights sum to 1. Working with the change from the last pressure keeps its digits.
            cpu.for_runs(problem.solution_mut(), |first, change| {
                change.fill(T::zero());
                for (pressure, weight) in pressures.iter().zip(weights.map(T::of)).skip(1) {
                    for ((change, &earlier), &last) in
                        change.iter_mut().zip(&pressure[first..]).zip(&last[first..])
                    {
                        *change += weight * (earlier - last);
                    }
                }
            });
            let [of_last, of_change, ..] = if is_safeguarded {
                let (basis, mut matrix) = ([last, problem.solution()], Gram::default());
                (0..2).for_each(|i| matrix[i] = gram::row(cpu, problem, &basis, i));
                gram::best_weights(cpu, problem, &basis, matrix)
            } else {
                [T::one(); DEEPEST]
            };
            cpu.update_with(problem.solution_mut(), last, |change, last| {
                of_last * last + of_change * change
            });
        })
    }

    fn on_gpu(&self) -> Option<GpuGuess> {
        let fit = |count: usize, of_last: f64| {
            let mut fit = combination(&weights(self.degree, count)[..count]);
            fit[0] = of_last;
            fit
        };
        let basis = |count| vec![combination(&[1.0]), fit(count, 0.0)];
        Some(match self.is_safeguarded {
            true => GpuGuess::Projected((1..=self.depth).map(basis).collect()),
            false => GpuGuess::Fixed((1..=self.depth).map(|count| fit(count, 1.0)).collect()),
        })
    }
}

/// The weight of each of `count` pressures, newest first, in the fit's value at the next frame.
fn weights(degree: usize, count: usize) -> [f64; DEEPEST] {
    let terms = count.min(degree + 1);
    // Time is counted back from the next frame, where only the constant term is not zero.
    let power = |age: usize, term: usize| ((age + 1) as f64).powi(term as i32);
    let gram: Gram = std::array::from_fn(|i| {
        std::array::from_fn(|j| (0..count).map(|age| power(age, i + j)).sum())
    });
    let mut constant = [1.0, 0.0, 0.0, 0.0];
    eliminate(gram, &mut constant[..terms], 0.0);
    std::array::from_fn(|age| (0..terms).map(|term| constant[term] * power(age, term)).sum())
}
