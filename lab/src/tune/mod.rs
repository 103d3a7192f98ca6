//! The search for the most accurate solver whose 99th-percentile solve fits a budget.
//!
//! Every candidate drives its own simulation. The search takes one parameter at a time: the cost of
//! each method, then its relaxation factor, then its guess, then the cap. The best is then
//! confirmed on longer runs from seeds that the search never saw, beside the paper's method at the
//! same budget, and the recipe that games usually ship.

mod score;

use eddylab_solvers::Error;
use eddylab_solvers::registry::{method_of, split_backend, with_option};
pub use score::Score;

use crate::paper::{GPU_METHOD, METHOD};
use crate::record::{Case, Live};

/// The experiment name of the search's records.
pub const SEARCH: &str = "tune-search";
/// The experiment name of the confirmation's records.
pub const CONFIRMATION: &str = "tune-confirmation";
/// The experiment name of the records of [`USUAL_RECIPE`].
pub const RECIPE: &str = "tune-recipe";
/// What many games ship, as a backend and its cap.
pub const USUAL_RECIPE: (&str, usize) = ("jacobi+previous:scale=0.8", 20);
/// The guesses with options that a search of all guesses includes.
pub const SCALED_GUESSES: [&str; 2] = ["previous:scale=0.8", "previous:scale=0.95"];

/// The values that are tried for each option of a method.
const OPTIONS: [(&str, &[f64]); 2] = [
    ("omega", &[0.8, 1.3, 1.6, 1.8, 1.9, 1.95, 1.98]),
    ("rho", &[0.7, 0.9, 0.97, 0.99, 0.997, 0.999]),
];
/// How many of the most accurate candidates have their caps refined, besides each method's best.
const FINALISTS: usize = 4;
/// How often a confirmation that fails is tried again with a lower cap or the next candidate.
const ATTEMPTS: usize = 6;
/// The largest ratio of 99th percentile to median that one overrun may imply for other candidates.
const LONGEST_TAIL: f64 = 1.5;
const UNSEEN_SEEDS: u64 = 3;
/// The most times that the cap of the paper's method is raised.
const REFITS: usize = 5;

/// What to search.
#[derive(Debug, Clone)]
pub struct Tuning {
    /// The seconds that a solve may take, with its guess and any set-up.
    pub budget: f64,
    /// The scene, grid, device, precision, threads and seed, and the frames of each trial.
    pub base: Case,
    /// Each method, with the names of the options that it declares.
    pub methods: Vec<(String, Vec<String>)>,
    /// The guesses.
    pub guesses: Vec<String>,
}

/// Measures some cases of an experiment as real-time loops, and returns them in the same order.
pub trait Measure: AsyncFnMut(&'static str, Vec<Case>) -> Result<Vec<Live>, Error> {}

impl<F: AsyncFnMut(&'static str, Vec<Case>) -> Result<Vec<Live>, Error>> Measure for F {}

/// The paper's method, in the form that a case's device can run.
pub fn papers_method(case: &Case) -> &'static str {
    if case.device.is_some() { GPU_METHOD } else { METHOD }
}

fn by_accuracy(a: &Score, b: &Score) -> std::cmp::Ordering {
    a.divergence.total_cmp(&b.divergence)
}

impl Tuning {
    /// A search of no methods yet.
    pub fn new(budget: f64, base: Case) -> Self {
        Self { budget, base, methods: Vec::new(), guesses: Vec::new() }
    }

    fn case(&self, (backend, cap): (String, usize), frames: usize) -> Case {
        Case { backend, cap: Some(cap), tolerance: None, frames, ..self.base.clone() }
    }

    async fn trials(
        &self,
        measure: &mut impl Measure,
        frames: usize,
        candidates: Vec<(String, usize)>,
    ) -> Result<Vec<Score>, Error> {
        let lives =
            measure(SEARCH, candidates.into_iter().map(|own| self.case(own, frames)).collect())
                .await?;
        Ok(lives.iter().map(|live| Score::of(&[live])).collect())
    }

    /// Runs the search. Its findings are in the records that `measure` makes.
    pub async fn search(&self, measure: &mut impl Measure) -> Result<(), Error> {
        let (budget, frames, papers) = (self.budget, self.base.frames, papers_method(&self.base));
        let with = |method: &str, guess: &str| match guess {
            "zero" => method.to_owned(),
            _ => format!("{method}+{guess}"),
        };
        let usual =
            self.guesses.iter().find(|guess| *guess == "previous").unwrap_or(&self.guesses[0]);
        let refit = |score: &Score| (score.backend.clone(), score.cap_for(score.median, budget));

        // Estimate the cost of an iteration. A single iteration overstates it, so this runs twice.
        let names =
            self.methods.iter().map(|method| with(&method.0, usual)).chain([papers.to_owned()]);
        let costs =
            self.trials(measure, frames.min(6), names.map(|name| (name, 1)).collect()).await?;
        let is_viable = |score: &&Score| {
            score.divergence.is_finite() && (score.median <= budget || score.backend == papers)
        };
        let costs = self
            .trials(measure, frames.min(8), costs.iter().filter(is_viable).map(refit).collect())
            .await?;

        let mut leaders = Vec::new();
        for (method, options) in &self.methods {
            let Some(cost) = costs.iter().find(|score| score.backend == with(method, usual)) else {
                continue;
            };
            let cap = refit(cost).1;
            let declared = OPTIONS.iter().filter(|(key, _)| options.iter().any(|own| own == key));
            let relaxed = declared.flat_map(|(key, values)| {
                values.iter().filter_map(|&value| with_option(method, key, value))
            });
            let variants =
                [method.clone()].into_iter().chain(relaxed).map(|name| (with(&name, usual), cap));
            let Some(best) = self
                .trials(measure, frames, variants.collect())
                .await?
                .into_iter()
                .min_by(by_accuracy)
            else {
                continue;
            };
            let (method, cap) = (split_backend(&best.backend).0, refit(&best).1);
            let others = self
                .guesses
                .iter()
                .filter(|&guess| guess != usual)
                .map(|guess| (with(method, guess), cap));
            leaders.extend(self.trials(measure, frames, others.collect()).await?);
            leaders.push(best);
        }
        // Guesses differ in cost, so those that overran are ranked again at a cap that fits.
        leaders.retain(|score| score.divergence.is_finite());
        leaders.sort_by(by_accuracy);
        let mut methods = Vec::new();
        let is_finalist = |(rank, score): &(usize, &Score)| {
            let method = method_of(&score.backend).to_owned();
            let is_first = !methods.contains(&method);
            methods.push(method);
            is_first || *rank < FINALISTS
        };
        let finalists = leaders.iter().enumerate().filter(is_finalist).map(|own| own.1);
        let mut cap_candidates: Vec<(String, usize)> = Vec::new();
        let paper = costs.iter().find(|own| own.backend == papers);
        let paper = match paper {
            Some(own) => Some(self.raise_cap_to_budget(measure, own.clone()).await?),
            None => None,
        };
        for (backend, cap) in finalists.chain(&paper).map(refit) {
            for step in [1, 2, 4, 8].map(|share| (backend.clone(), cap.div_ceil(share))) {
                if !cap_candidates.contains(&step) {
                    cap_candidates.push(step);
                }
            }
        }
        let mut scores = self.trials(measure, frames, cap_candidates).await?;
        scores.retain(|score| score.divergence.is_finite());
        let paper = scores
            .iter()
            .filter(|score| score.backend == papers)
            .max_by_key(|score| score.cap)
            .cloned();
        scores.retain(|score| {
            score.median <= budget && leaders.iter().any(|own| own.backend == score.backend)
        });
        self.confirm(measure, scores).await?;
        self.confirm(measure, paper.into_iter().collect()).await?;
        measure(RECIPE, self.unseen(USUAL_RECIPE.0, USUAL_RECIPE.1)).await.map(drop)
    }

    /// Longer runs of a configuration, from seeds that the search never uses.
    fn unseen(&self, backend: &str, cap: usize) -> Vec<Case> {
        let case = self.case((backend.to_owned(), cap), 3 * self.base.frames);
        (1..=UNSEEN_SEEDS).map(|n| Case { seed: case.seed + n, ..case.clone() }).collect()
    }

    /// Raises a cap until the solve fills the budget. A short trial spreads the fixed cost of
    /// loading over few iterations, so each estimate is too low. Other methods' caps are estimated
    /// again at each step of the search, and this gives the paper's method the same treatment.
    async fn raise_cap_to_budget(
        &self,
        measure: &mut impl Measure,
        mut score: Score,
    ) -> Result<Score, Error> {
        for _ in 0..REFITS {
            let cap = score.cap_for(score.median, self.budget);
            if cap <= score.cap + score.cap / 20 {
                break;
            }
            let tried =
                self.trials(measure, self.base.frames, vec![(score.backend.clone(), cap)]).await?;
            let Some(next) = tried.into_iter().find(|own| own.divergence.is_finite()) else {
                break;
            };
            score = next;
        }
        Ok(score)
    }

    /// Tries the most accurate candidates on unseen seeds until one fits. One that overruns becomes
    /// a candidate again, at a lower cap.
    async fn confirm(
        &self,
        measure: &mut impl Measure,
        mut scores: Vec<Score>,
    ) -> Result<(), Error> {
        for _ in 0..ATTEMPTS {
            let Some(chosen) = Score::best(scores.iter()).cloned() else { break };
            scores.retain(|score| *score != chosen);
            let lives = measure(CONFIRMATION, self.unseen(&chosen.backend, chosen.cap)).await?;
            let confirmed = Score::of(&Vec::from_iter(&lives));
            if confirmed.fits(self.budget) {
                break;
            }
            let cap = confirmed.cap_for(confirmed.p99, self.budget).min(chosen.cap - 1);
            // The others are likely to have as long a tail, unless this one's was an outlier.
            let tail = (confirmed.p99 / confirmed.median).clamp(1.0, LONGEST_TAIL);
            let is_open = |score: &Score| score.backend != chosen.backend || score.cap < cap;
            scores.retain(|score| {
                is_open(score)
                    && (tail * score.median <= self.budget || !confirmed.divergence.is_finite())
            });
            if cap > 0 && confirmed.divergence.is_finite() {
                let retried =
                    self.trials(measure, self.base.frames, vec![(chosen.backend, cap)]).await?;
                scores.extend(retried.into_iter().filter(|score| score.divergence.is_finite()));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Stage, Status};

    #[test]
    fn of_solves_that_differ_by_rounding_the_fastest_is_best() {
        let scores = [(1.0, 900), (1.05, 50), (1.2, 10)].map(|(divergence, nanoseconds)| {
            let mut live = Live::new(&Case::default(), Status::Completed);
            live.nanoseconds.insert(Stage::Iterations, vec![nanoseconds]);
            (live.iterations, live.divergence) = (vec![1], vec![divergence]);
            Score::of(&[&live])
        });
        assert_eq!(Score::best(scores.iter()), Some(&scores[1]));
    }

    #[test]
    fn the_papers_method_fills_the_budget_even_if_loading_costs_many_iterations() {
        let nanoseconds = |cap: usize| 1_000_000 + 30_000 * cap as u64;
        let mut tuning = Tuning::new(4e-3, Case::default());
        (tuning.methods, tuning.guesses) =
            (vec![("cg".into(), Vec::new())], vec!["previous".into()]);
        let mut confirmed = Vec::new();
        let mut measure = async |experiment: &str, cases: Vec<Case>| {
            let live = |case: &Case| {
                let (mut live, cap) = (Live::new(case, Status::Completed), case.cap.unwrap());
                live.nanoseconds.insert(Stage::Iterations, vec![nanoseconds(cap); case.frames]);
                live.iterations = vec![cap; case.frames];
                live.divergence = vec![1.0 / cap as f32; case.frames];
                if experiment == CONFIRMATION && case.backend == METHOD {
                    confirmed.push(nanoseconds(cap));
                }
                live
            };
            Ok(cases.iter().map(live).collect())
        };
        futures_lite::future::block_on(tuning.search(&mut measure)).unwrap();
        assert!((3_500_000..=4_000_000).contains(confirmed.last().unwrap()), "{confirmed:?}");
    }
}
