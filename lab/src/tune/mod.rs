//! The search for the best solver: the most accurate `within_budget`, or the `cheapest` that is
//! accurate enough.
//!
//! Every candidate drives its own simulation, or replays a trace. The best is then confirmed on
//! longer runs from seeds that the search never saw, beside the paper's method with the same goal,
//! and the recipe that games usually ship.

mod cheapest;
mod score;
mod within_budget;

use eddylab_solvers::Error;
use eddylab_solvers::registry::with_option;
pub use score::{Goal, Score};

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
/// How many of the best candidates have their caps refined, besides each method's best.
const FINALISTS: usize = 4;
/// How often a confirmation that fails is tried again with another cap or the next candidate.
const ATTEMPTS: usize = 6;
const UNSEEN_SEEDS: u64 = 3;

/// What to search.
#[derive(Debug, Clone)]
pub struct Tuning {
    pub goal: Goal,
    /// The scene, grid, device, precision, threads and seed, and the frames of each trial.
    pub base: Case,
    /// Each method, with the names of the options that it declares.
    pub methods: Vec<(String, Vec<String>)>,
    /// The guesses.
    pub guesses: Vec<String>,
    /// The seconds between two readings of a coarse clock, or zero.
    pub clock_step: f64,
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

/// The name of a backend.
fn with(method: &str, guess: &str) -> String {
    if guess == "zero" { method.to_owned() } else { format!("{method}+{guess}") }
}

/// A method as it is named, and with each of the [`OPTIONS`] that it declares.
fn variants((method, options): &(String, Vec<String>)) -> impl Iterator<Item = String> {
    let declared = OPTIONS.iter().filter(|(key, _)| options.iter().any(|own| own == key));
    let relaxed = declared.flat_map(|(key, values)| {
        values.iter().filter_map(|&value| with_option(method, key, value))
    });
    [method.clone()].into_iter().chain(relaxed)
}

impl Tuning {
    /// A search of no methods yet.
    pub fn new(goal: Goal, base: Case) -> Self {
        Self { goal, base, methods: Vec::new(), guesses: Vec::new(), clock_step: 0.0 }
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
        Ok(lives.iter().map(|live| Score::of(&[live]).no_faster_than(self.clock_step)).collect())
    }

    /// Runs the search. Its findings are in the records that `measure` makes.
    pub async fn search(&self, measure: &mut impl Measure) -> Result<(), Error> {
        match self.goal {
            Goal::Budget(budget) => self.search_within(measure, budget).await?,
            Goal::Divergence(most) => self.search_cheapest(measure, most).await?,
        }
        measure(RECIPE, self.unseen(USUAL_RECIPE.0, USUAL_RECIPE.1)).await.map(drop)
    }

    /// The guess with which methods are compared first.
    fn usual_guess(&self) -> &String {
        self.guesses.iter().find(|guess| *guess == "previous").unwrap_or(&self.guesses[0])
    }

    /// Longer runs of a configuration, from seeds that the search never uses.
    fn unseen(&self, backend: &str, cap: usize) -> Vec<Case> {
        let case = self.case((backend.to_owned(), cap), 3 * self.base.frames);
        (1..=UNSEEN_SEEDS).map(|n| Case { seed: case.seed + n, ..case.clone() }).collect()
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
    fn the_cheapest_search_finds_the_least_cap_of_the_fastest_backend_that_is_accurate_enough() {
        // The nanoseconds of an iteration, and the share of the divergence that it leaves.
        let law = |backend: &str| match backend.split('+').next().unwrap() {
            "slow" => (900, 0.1_f32),
            "quick" => (100, 0.7),
            _ => (50, 0.99),
        };
        let mut tuning = Tuning::new(Goal::Divergence(1e-4), Case::default());
        tuning.methods = ["weak", "slow", "quick"].map(|own| (own.into(), Vec::new())).into();
        tuning.guesses = vec!["previous".into(), "good".into()];
        let mut confirmed = Vec::new();
        let mut measure = async |experiment: &str, cases: Vec<Case>| {
            let live = |case: &Case| {
                let (mut live, cap) = (Live::new(case, Status::Completed), case.cap.unwrap());
                let (cost, share) = law(&case.backend);
                // Unseen seeds are twice as hard, so the first confirmation fails.
                let first = if case.backend.ends_with("good") { 0.1 } else { 1.0 }
                    * if case.seed > 0 { 2.0 } else { 1.0 };
                live.nanoseconds.insert(Stage::Iterations, vec![cost * cap as u64; case.frames]);
                live.iterations = vec![cap; case.frames];
                live.divergence = vec![first * share.powi(cap as i32); case.frames];
                if experiment == CONFIRMATION {
                    confirmed.push(Score::of(&[&live]));
                }
                live
            };
            Ok(cases.iter().map(live).collect())
        };
        futures_lite::future::block_on(tuning.search(&mut measure)).unwrap();
        let winner = tuning.goal.winner(confirmed.iter()).unwrap();
        // 0.2 × 0.7ⁿ ≤ 10⁻⁴ from n = 22.
        assert_eq!((&*winner.backend, winner.cap), ("quick+good", 22));
    }

    #[test]
    fn a_clock_that_reads_zero_never_leads_to_a_huge_cap() {
        let mut tuning = Tuning::new(Goal::Budget(4e-3), Case::default());
        (tuning.methods, tuning.guesses) =
            (vec![("cg".into(), Vec::new())], vec!["previous".into()]);
        tuning.clock_step = 1e-3;
        let mut most = 0;
        let mut measure = async |_: &str, cases: Vec<Case>| {
            let live = |case: &Case| {
                let (mut live, cap) = (Live::new(case, Status::Completed), case.cap.unwrap());
                // An iteration takes 10 µs.
                let rounded = cap as u64 / 100 * 1_000_000;
                live.nanoseconds.insert(Stage::Iterations, vec![rounded; case.frames]);
                live.iterations = vec![cap; case.frames];
                live.divergence = vec![1.0 / cap as f32; case.frames];
                most = most.max(if case.backend == "cg+previous" { cap } else { 0 });
                live
            };
            Ok(cases.iter().map(live).collect())
        };
        futures_lite::future::block_on(tuning.search(&mut measure)).unwrap();
        assert!((250..800).contains(&most), "{most}");
    }

    #[test]
    fn the_papers_method_fills_the_budget_even_if_loading_costs_many_iterations() {
        let nanoseconds = |cap: usize| 1_000_000 + 30_000 * cap as u64;
        let mut tuning = Tuning::new(Goal::Budget(4e-3), Case::default());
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
