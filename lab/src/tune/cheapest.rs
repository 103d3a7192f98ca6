//! The search for the fastest solver that leaves at most a given divergence.
//!
//! All methods get the same time, which doubles until one is accurate enough. So a slow method never
//! runs much longer than the winner. The guesses are tried in that time, and then the caps of the
//! best candidates are bisected.

use eddylab_solvers::Error;
use eddylab_solvers::registry::{method_of, split_backend};

use super::{
    ATTEMPTS, CONFIRMATION, FINALISTS, Goal, Measure, Score, Tuning, by_accuracy, papers_method,
    variants, with,
};

/// The time stops doubling once that has not cut the divergence by 2% this many times in a row.
const PATIENCE: usize = 3;
/// A finalist is given up at this many times the fastest one's time, and the paper's method at the
/// square of it.
const SLOWEST: f64 = 4.0;

impl Tuning {
    pub(super) async fn search_cheapest(
        &self,
        measure: &mut impl Measure,
        most: f64,
    ) -> Result<(), Error> {
        let (frames, usual) = (self.base.frames, self.usual_guess());
        let names = self.methods.iter().flat_map(variants).map(|name| (with(&name, usual), 1));
        let mut leaders = self.trials(measure, frames, names.collect()).await?;
        leaders.retain(|own| own.divergence.is_finite());
        let mut time = leaders.iter().map(|own| own.median).fold(f64::INFINITY, f64::min);
        let (mut least, mut fruitless) = (f64::INFINITY, 0);
        while fruitless < PATIENCE
            && !leaders.iter().any(|own| own.divergence <= most && own.median <= time)
        {
            time *= 2.0;
            for leader in
                leaders.iter_mut().filter(|own| own.may_improve() && own.divergence > most)
            {
                let cap = leader.cap_for(leader.median, time);
                if cap > leader.cap {
                    *leader = self.trial(measure, &leader.backend, cap).await?;
                }
            }
            let now = leaders.iter().map(|own| own.divergence).fold(f64::INFINITY, f64::min);
            let is_waiting =
                leaders.iter().any(|own| own.median > time && own.divergence.is_finite());
            fruitless = if now < 0.98 * least || is_waiting { 0 } else { fruitless + 1 };
            least = now;
        }

        leaders.retain(|own| own.divergence.is_finite() && own.median <= 2.0 * time);
        leaders.sort_by(by_accuracy);
        let mut methods = Vec::new();
        leaders.retain(|own| {
            let method = method_of(&own.backend).to_owned();
            let is_first = !methods.contains(&method);
            methods.push(method);
            is_first
        });
        let guessed = leaders.iter().flat_map(|own| {
            let others = self.guesses.iter().filter(|&guess| guess != usual);
            others.map(|guess| (with(split_backend(&own.backend).0, guess), own.cap))
        });
        let guessed = self.trials(measure, frames, guessed.collect()).await?;
        leaders.extend(guessed.into_iter().filter(|own| own.divergence.is_finite()));
        // Those that are accurate enough come first, the fastest before the others.
        leaders.sort_by(|a, b| match a.divergence.max(b.divergence) <= most {
            true => a.median.total_cmp(&b.median),
            false => by_accuracy(a, b),
        });
        leaders.truncate(3 * FINALISTS);
        self.confirm_cheapest(measure, leaders, most, SLOWEST * time).await?;
        let papers = self.trial(measure, papers_method(&self.base), 1).await?;
        self.confirm_cheapest(measure, vec![papers], most, SLOWEST * SLOWEST * time).await
    }

    async fn trial(
        &self,
        measure: &mut impl Measure,
        backend: &str,
        cap: usize,
    ) -> Result<Score, Error> {
        Ok(self
            .trials(measure, self.base.frames, vec![(backend.to_owned(), cap)])
            .await?
            .swap_remove(0))
    }

    /// The trial at the least cap that leaves at most `most`, to within 3%, unless a solve would then
    /// take longer than `time`.
    async fn least_cap(
        &self,
        measure: &mut impl Measure,
        mut score: Score,
        most: f64,
        time: f64,
    ) -> Result<Option<Score>, Error> {
        let mut short = 0;
        while score.divergence > most {
            if !score.may_improve() || score.median > time {
                return Ok(None);
            }
            (short, score) = (score.cap, self.trial(measure, &score.backend, 2 * score.cap).await?);
        }
        while score.cap - short > (score.cap / 32).max(1) {
            match self.trial(measure, &score.backend, score.cap.midpoint(short)).await? {
                own if own.divergence <= most => score = own,
                own => short = own.cap,
            }
        }
        Ok(Some(score))
    }

    /// Tries the fastest candidate on unseen seeds. If it leaves too much there, all must leave that
    /// much less in their trials.
    async fn confirm_cheapest(
        &self,
        measure: &mut impl Measure,
        mut scores: Vec<Score>,
        most: f64,
        mut time: f64,
    ) -> Result<(), Error> {
        let mut aim = most;
        for _ in 0..ATTEMPTS {
            for score in std::mem::take(&mut scores) {
                scores.extend(self.least_cap(measure, score, aim, time).await?);
            }
            let Some(chosen) = Goal::Divergence(aim).winner(scores.iter()).cloned() else { break };
            let lives = measure(CONFIRMATION, self.unseen(&chosen.backend, chosen.cap)).await?;
            match Score::of(&Vec::from_iter(&lives)).divergence {
                left if left <= most => break,
                left if left.is_finite() && chosen.may_improve() => {
                    (aim, time) = (chosen.divergence * (most / left).min(0.95), 2.0 * time);
                }
                _ => scores.retain(|own| own.backend != chosen.backend),
            }
        }
        Ok(())
    }
}
