//! The search for the most accurate solver whose 99th-percentile solve fits a budget.
//!
//! It takes one parameter at a time: the cost of each method, then its relaxation factor, then its
//! guess, then the cap.

use eddylab_solvers::Error;
use eddylab_solvers::registry::{method_of, split_backend};

use super::{
    ATTEMPTS, CONFIRMATION, FINALISTS, Goal, Measure, Score, Tuning, by_accuracy, papers_method,
    variants, with,
};

/// The largest ratio of 99th percentile to median that one overrun may imply for other candidates.
const LONGEST_TAIL: f64 = 1.5;
/// The most times that the cap of the paper's method is raised.
const REFITS: usize = 5;

impl Tuning {
    pub(super) async fn search_within(
        &self,
        measure: &mut impl Measure,
        budget: f64,
    ) -> Result<(), Error> {
        let (frames, papers, usual) =
            (self.base.frames, papers_method(&self.base), self.usual_guess());
        let refit = |score: &Score| (score.backend.clone(), score.cap_for(score.median, budget));

        // Estimate the cost of an iteration. A single iteration overstates it, so this runs twice.
        let names =
            self.methods.iter().map(|method| with(&method.0, usual)).chain([papers.to_owned()]);
        let costs =
            self.trials(measure, frames.min(6), names.map(|name| (name, 1)).collect()).await?;
        let is_viable = |score: &&Score| {
            score.divergence.is_finite() && (score.median <= budget || score.backend == papers)
        };
        let mut costs = self
            .trials(measure, frames.min(8), costs.iter().filter(is_viable).map(refit).collect())
            .await?;
        // A coarse clock needs a longer solve.
        for cost in &mut costs {
            while cost.median < 2.0 * self.clock_step
                && cost.may_improve()
                && refit(cost).1 > cost.cap
            {
                *cost =
                    self.trials(measure, frames.min(6), vec![refit(cost)]).await?.swap_remove(0);
            }
        }

        let mut leaders = Vec::new();
        for declared @ (method, _) in &self.methods {
            let Some(cost) = costs.iter().find(|score| score.backend == with(method, usual)) else {
                continue;
            };
            let cap = refit(cost).1;
            let variants = variants(declared).map(|name| (with(&name, usual), cap));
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
            Some(own) => Some(self.raise_cap_to_budget(measure, own.clone(), budget).await?),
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
        self.confirm(measure, scores, budget).await?;
        self.confirm(measure, paper.into_iter().collect(), budget).await
    }

    /// Raises a cap until the solve fills the budget. A short trial spreads the fixed cost of
    /// loading over few iterations, so each estimate is too low. Other methods' caps are estimated
    /// again at each step of the search, and this gives the paper's method the same treatment.
    async fn raise_cap_to_budget(
        &self,
        measure: &mut impl Measure,
        mut score: Score,
        budget: f64,
    ) -> Result<Score, Error> {
        for _ in 0..REFITS {
            let cap = score.cap_for(score.median, budget);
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
        budget: f64,
    ) -> Result<(), Error> {
        for _ in 0..ATTEMPTS {
            let Some(chosen) = Score::best(scores.iter()).cloned() else { break };
            scores.retain(|score| *score != chosen);
            let lives = measure(CONFIRMATION, self.unseen(&chosen.backend, chosen.cap)).await?;
            let confirmed = Score::of(&Vec::from_iter(&lives));
            if Goal::Budget(budget).is_met_by(&confirmed) {
                break;
            }
            let cap = confirmed.cap_for(confirmed.p99, budget).min(chosen.cap - 1);
            // The others are likely to have as long a tail, unless this one's was an outlier.
            let tail = (confirmed.p99 / confirmed.median).clamp(1.0, LONGEST_TAIL);
            let is_open = |score: &Score| score.backend != chosen.backend || score.cap < cap;
            scores.retain(|score| {
                is_open(score)
                    && (tail * score.median <= budget || !confirmed.divergence.is_finite())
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
