//! Interleaves the timing of cases that are compared, in a new random order each round.

use std::hash::{BuildHasher, RandomState};

use fastrand::Rng;
use web_time::Instant;

use crate::plan::Timing;

/// More rounds than this tighten the interval too slowly to be worth storing.
const MOST_ROUNDS: usize = 30;

/// A generator that differs from run to run, so that no order is favoured.
pub(super) fn unbiased_rng() -> Rng {
    Rng::with_seed(RandomState::new().hash_one(0))
}

/// Calls `turn` on each case for `timing.rounds` rounds, and then until every `noise` is within
/// `timing.tightness` or the time is up. A case whose noise is NaN needs no more rounds.
pub(super) async fn interleave_rounds<R>(
    rivals: &mut [R],
    timing: &Timing,
    mut turn: impl AsyncFnMut(&mut R),
    noise: impl Fn(&R) -> f64,
) {
    let (start, mut rng, mut order) =
        (Instant::now(), unbiased_rng(), Vec::from_iter(0..rivals.len()));
    for round in 0..timing.rounds.max(MOST_ROUNDS) {
        let is_tight = || round >= 6 && !rivals.iter().any(|rival| noise(rival) > timing.tightness);
        if round >= timing.rounds && (start.elapsed().as_secs_f64() >= timing.seconds || is_tight())
        {
            return;
        }
        rng.shuffle(&mut order);
        for &n in &order {
            turn(&mut rivals[n]).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_lite::future::block_on;

    use super::*;
    use crate::statistics::{Estimate, least_seconds, noise};

    fn rounds_taken(timing: &Timing, time: impl Fn(usize) -> f64) -> usize {
        let mut rivals = [Vec::new()];
        block_on(interleave_rounds(
            &mut rivals,
            timing,
            async |own| own.push(time(own.len())),
            |own| noise(own.clone()),
        ));
        rivals[0].len()
    }

    #[test]
    fn rounds_go_on_until_the_interval_is_tight_or_the_time_is_up() {
        let (patient, hurried) = (Timing { seconds: 1e9, ..Timing::default() }, Timing::default());
        assert_eq!(rounds_taken(&patient, |_| 1.0), 6);
        assert_eq!(rounds_taken(&patient, |round| if round == 0 { 2.0 } else { 1.0 }), 9);
        assert_eq!(rounds_taken(&patient, |round| round as f64 + 1.0), MOST_ROUNDS);
        assert_eq!(rounds_taken(&hurried, |round| round as f64 + 1.0), 5);
    }

    /// A machine that only ever gets slower always favours whoever goes first, so a fixed order
    /// would find a difference in every trial.
    #[test]
    fn a_method_differs_from_itself_in_about_one_trial_of_twenty_on_a_drifting_machine() {
        let mut rng = Rng::with_seed(1);
        let mut ratio = || {
            let (mut rivals, mut speed) = ([Vec::new(), Vec::new()], 1e6);
            let turn = async |own: &mut Vec<u64>| {
                speed *= 1.0 + 0.05 * rng.f64();
                own.push((speed * (1.0 + 0.1 * rng.f64().powi(3))) as u64);
            };
            block_on(interleave_rounds(&mut rivals, &Timing::default(), turn, |_| f64::NAN));
            least_seconds(&rivals[0]) / least_seconds(&rivals[1])
        };
        let differs = |_: &usize| {
            let [low, high] =
                Estimate::geometric([(); 5].map(|()| ratio())).unwrap().interval.unwrap();
            !(low..=high).contains(&1.0)
        };
        let share = (0..20_000).filter(differs).count() as f64 / 20_000.0;
        assert!((0.02..0.075).contains(&share), "{share}");
    }
}
