//! The runs of one case over its seeds.

use eddylab_lab::record::{Case, Code, Run, Stage, Status};
use eddylab_lab::statistics::{Estimate, mean};

use crate::figures::{Mark, Series};
use crate::format;

pub(super) struct Group<'a> {
    /// With seed 0.
    pub case: Case,
    pub runs: Vec<&'a Run>,
}

/// Sorts items by a key, keeping the order in which the keys first come.
pub(super) fn gather<K: PartialEq, V>(
    items: impl IntoIterator<Item = V>,
    key: impl Fn(&V) -> K,
) -> Vec<(K, Vec<V>)> {
    let mut heaps: Vec<(K, Vec<V>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match heaps.iter_mut().rfind(|heap| heap.0 == key) {
            Some(heap) => heap.1.push(item),
            None => heaps.push((key, vec![item])),
        }
    }
    heaps
}

pub(super) fn groups(runs: Vec<&Run>) -> Vec<Group<'_>> {
    let unseeded = |run: &&Run| {
        let mut case = run.case.clone();
        case.seed = 0;
        case
    };
    gather(runs, unseeded).into_iter().map(|(case, runs)| Group { case, runs }).collect()
}

/// One series for each backend, with a mark for each of its groups, from left to right.
pub(super) fn by_backend<'a>(
    groups: impl IntoIterator<Item = &'a Group<'a>>,
    mark: impl Fn(&Group) -> Mark,
) -> Vec<Series> {
    let series = |(backend, groups): (String, Vec<&Group>)| {
        let mut marks: Vec<Mark> = groups.into_iter().map(&mark).collect();
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        Series { backend, marks }
    };
    gather(groups, |group| group.case.backend.clone()).into_iter().map(series).collect()
}

/// The mean over a run's frames of the divergence that it left.
pub(super) fn divergence(run: &Run) -> f64 {
    run.mean(|frame| frame.divergence.into())
}

/// The same for its distance from the exactly solved run.
pub(super) fn distance(run: &Run) -> f64 {
    run.mean(|frame| frame.distance.into())
}

/// The mean time of a run's solves, in milliseconds.
pub(super) fn solve_time(code: Code) -> impl Fn(&Run) -> f64 + Copy {
    move |run| 1e3 * run.seconds(code, Stage::SOLVE)
}

impl Group<'_> {
    pub fn is_complete(&self) -> bool {
        self.runs.iter().all(|run| run.status == Status::Completed)
    }

    /// The worst flaw of any seed.
    pub fn flaw(&self) -> Option<String> {
        let broken = self.runs.iter().filter(|run| run.status != Status::Completed);
        broken.chain(&self.runs).find_map(|run| run.flaw())
    }

    /// The geometric mean of a figure with its interval, or the plain mean if some are zero.
    /// NaN if any run broke off.
    pub fn estimate(&self, figure: impl Fn(&Run) -> f64) -> (f64, Option<[f64; 2]>) {
        let figures =
            || self.runs.iter().map(|run| if self.is_complete() { figure(run) } else { f64::NAN });
        Estimate::geometric(figures())
            .map_or_else(|| (mean(figures()), None), |estimate| (estimate.value, estimate.interval))
    }

    /// How many times larger a figure is in `other`, pairing runs by their seed.
    pub fn advantage(&self, other: &Self, figure: impl Fn(&Run) -> f64) -> (f64, Option<[f64; 2]>) {
        let partner = |own: &Run| {
            other.runs.iter().find(|run| other.is_complete() && run.case.seed == own.case.seed)
        };
        self.estimate(|own| partner(own).map_or(f64::NAN, |run| figure(run) / figure(own)))
    }

    pub fn mark(&self, x: f64, figure: impl Fn(&Run) -> f64) -> Mark {
        let (y, interval) = self.estimate(figure);
        Mark { x, y, interval, flaw: self.flaw() }
    }
}

/// An estimate in words.
pub(super) fn show((value, interval): (f64, Option<[f64; 2]>), unit: &str) -> String {
    format::estimate(value.is_finite().then_some(value), interval, unit)
}
