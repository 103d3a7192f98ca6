//! Contenders that take turns, and the table of their times.

use eddylab_lab::record::Code;
use eddylab_lab::statistics::{Estimate, median};
use eddylab_simulation::cpu::Stopwatch;
use eddylab_simulation::gallery;
use eddylab_solvers::poisson::{Backend, Poisson, Stop, StopRule, converge};
use eddylab_solvers::{Kernel, Real, Registry};

use crate::Result;

pub const TOLERANCE: f64 = 1e-6;

/// One turn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Lap {
    pub set_up: f64,
    pub solve: f64,
    pub iterations: usize,
}

impl Lap {
    pub fn of_work(work: impl FnOnce()) -> Self {
        let start = std::time::Instant::now();
        work();
        Self { solve: start.elapsed().as_secs_f64(), ..Self::default() }
    }

    pub fn total(&self) -> f64 {
        self.set_up + self.solve
    }
}

pub type Contender<'a> = Box<dyn FnMut() -> Result<Lap> + 'a>;

/// A contender's turns, or why it dropped out.
pub struct Laps(pub std::result::Result<Vec<Lap>, String>);

/// Gives each a turn in every round, after one round of warm-up.
pub fn race<const N: usize>(rounds: usize, mut contenders: [Contender; N]) -> [Laps; N] {
    let mut all = [(); N].map(|()| Laps(Ok(Vec::new())));
    for round in 0..=rounds {
        for (contender, Laps(own)) in contenders.iter_mut().zip(&mut all) {
            let Ok(laps) = own else { continue };
            match contender() {
                Ok(lap) => laps.extend((round > 0).then_some(lap)),
                Err(cause) => *own = Err(cause.to_string()),
            }
        }
    }
    all
}

impl Laps {
    pub fn median(&self, of: impl Fn(&Lap) -> f64) -> f64 {
        median(self.0.iter().flatten().map(of))
    }

    /// The median times, in words.
    pub fn show(&self) -> String {
        let (set_up, solve) = (self.median(|lap| lap.set_up), time(self.median(|lap| lap.solve)));
        let iterations = self.median(|lap| lap.iterations as f64);
        let count = if iterations > 1.0 { format!(" ({iterations})") } else { String::new() };
        match &self.0 {
            Err(cause) => cause.clone(),
            Ok(_) if set_up > 0.0 => format!("{} + {solve}{count}", time(set_up)),
            Ok(_) => format!("{solve}{count}"),
        }
    }

    /// How many times as fast these are as the `other`'s of the same rounds.
    pub fn speed(&self, other: &Self, of: impl Fn(&Lap) -> f64) -> Option<Estimate> {
        let pairs = self.0.iter().flatten().zip(other.0.iter().flatten());
        Estimate::geometric(pairs.map(|(own, other)| of(other) / of(own)))
    }
}

pub fn digits(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize)
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", digits(seconds * 1e6)),
        ..1.0 => format!("{} ms", digits(seconds * 1e3)),
        _ => format!("{} s", digits(seconds)),
    }
}

/// A ratio with its interval.
pub fn ratio(estimate: Option<Estimate>) -> String {
    let Some(estimate) = estimate else { return "none".to_owned() };
    let interval = estimate.interval.map(|ends| format!(" ({})", ends.map(digits).join("–")));
    format!("{}×{}", digits(estimate.value), interval.unwrap_or_default())
}

pub fn heading(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

pub fn problem<T: Real>(geometry: &str, grid: &str) -> Result<Poisson<T>> {
    Ok(gallery::problem(gallery::domain(geometry, grid.parse()?, 0.0)?)?)
}

pub fn ours<T: Real>(name: &str, threads: usize) -> Result<Backend<T>> {
    Ok(Registry::standard().backend(name, &Code::Tuned.cpu(threads)?)?)
}

/// Solves from the backend's guess, with any set-up that it needs, and checks the answer.
pub fn solve<T: Real>(
    backend: &mut Backend<T>,
    problem: &mut Poisson<T>,
    rule: StopRule,
) -> Result<Lap> {
    let mut watch = Stopwatch::new(backend);
    watch.prepare(problem.operator())?;
    let set_up = watch.lap();
    backend.predict(problem);
    let mut watch = Stopwatch::new(backend);
    let outcome = converge(&mut watch, problem, rule)?;
    match outcome.stop {
        Stop::Converged => Ok(Lap { set_up, solve: watch.lap(), iterations: outcome.iterations }),
        Stop::Breakdown(cause) => Err(cause.into()),
        stop => Err(format!("{} at {:.0e}", stop.name(), outcome.relative_residual).into()),
    }
}

/// Sets up and solves from nothing in every turn.
pub fn from_scratch<'a>(
    mut backend: Backend<f64>,
    problem: &Poisson<f64>,
    rule: StopRule,
) -> Contender<'a> {
    let mut problem = problem.clone();
    Box::new(move || {
        backend.forget_set_up();
        solve(&mut backend, &mut problem, rule)
    })
}

/// Sets up once. A turn is the fastest of `repeats` solves.
pub fn solves_only<'a>(
    mut backend: Backend<f64>,
    problem: &Poisson<f64>,
    repeats: usize,
) -> Contender<'a> {
    let mut problem = problem.clone();
    Box::new(move || {
        let mut best = Lap { solve: f64::INFINITY, ..Lap::default() };
        for _ in 0..repeats {
            let lap = solve(&mut backend, &mut problem, StopRule::tolerance(TOLERANCE))?;
            (best.solve, best.iterations) = (best.solve.min(lap.solve), lap.iterations);
        }
        Ok(best)
    })
}

/// A turn is `count` sweeps, and its time is that of one.
pub fn sweeping<'a, T: Real>(
    mut backend: Backend<T>,
    problem: &Poisson<T>,
    count: usize,
) -> Contender<'a> {
    let (mut problem, mut is_started) = (problem.clone(), false);
    Box::new(move || {
        if !std::mem::replace(&mut is_started, true) {
            backend.start(&mut problem)?;
        }
        let mut watch = Stopwatch::new(&mut backend);
        match watch.step(&mut problem, count) {
            progress if progress.steps == count => {
                Ok(Lap { solve: watch.lap() / count as f64, ..Lap::default() })
            }
            progress => Err(format!("{:?}", progress.halt).into()),
        }
    })
}
