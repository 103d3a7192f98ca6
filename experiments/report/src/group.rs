//! The measurements of one case over its seeds.

use std::hash::Hash;

use eddylab_lab::record::{Case, Code, Pass, Run, Stage, Status};
use eddylab_lab::statistics::{Estimate, mean};
use indexmap::IndexMap;

use crate::figures::{Mark, Series};
use eddylab_formats::format;

/// A measurement of one seed.
pub(super) trait Seeded {
    fn case(&self) -> &Case;

    fn is_complete(&self) -> bool {
        true
    }

    /// A caveat on its values, such as a missed tolerance or an early end.
    fn flaw(&self) -> Option<String> {
        None
    }
}

impl Seeded for Run {
    fn case(&self) -> &Case {
        &self.case
    }

    fn is_complete(&self) -> bool {
        self.status == Status::Completed
    }

    fn flaw(&self) -> Option<String> {
        Run::flaw(self)
    }
}

impl Seeded for Pass {
    fn case(&self) -> &Case {
        &self.case
    }
}

pub(super) struct Group<'a, R = Run> {
    /// The case of the first seed.
    pub case: &'a Case,
    pub runs: Vec<&'a R>,
}

/// A value, NaN if there is none, and its 95% interval.
pub(super) type ValueWithInterval = (f64, Option<[f64; 2]>);

/// Groups items by a key, in the order in which the keys first appear.
pub(super) fn group_by_key<K: Hash + Eq, V>(
    items: impl IntoIterator<Item = V>,
    key: impl Fn(&V) -> K,
) -> Vec<(K, Vec<V>)> {
    let mut heaps: IndexMap<K, Vec<V>> = IndexMap::new();
    items.into_iter().for_each(|item| heaps.entry(key(&item)).or_default().push(item));
    heaps.into_iter().collect()
}

/// Groups measurements by their case, and by anything else that must not be pooled.
pub(super) fn groups_by<'a, R: Seeded, K: Hash + Eq>(
    runs: impl IntoIterator<Item = &'a R>,
    key: impl Fn(&R) -> K,
) -> Vec<Group<'a, R>> {
    let heaps = group_by_key(runs, |&run| (run.case().setting(), &run.case().backend, key(run)));
    heaps.into_iter().map(|(_, runs)| Group { case: runs[0].case(), runs }).collect()
}

pub(super) fn groups<R: Seeded>(runs: Vec<&R>) -> Vec<Group<'_, R>> {
    groups_by(runs, |_| ())
}

/// One series for each backend, with a mark for each of its groups, from left to right.
pub(super) fn by_backend<'a, R: 'a>(
    groups: impl IntoIterator<Item = &'a Group<'a, R>>,
    mark: impl Fn(&Group<R>) -> Mark,
) -> Vec<Series> {
    let series = |(backend, groups): (&String, Vec<&Group<R>>)| {
        Series::sorted(backend, groups.into_iter().map(&mark).collect())
    };
    group_by_key(groups, |group| &group.case.backend).into_iter().map(series).collect()
}

/// The mean over a run's frames of the divergence that it left.
pub(super) fn divergence(run: &Run) -> f64 {
    run.mean(|frame| frame.divergence.into())
}

/// The mean over a run's frames of its distance from the exactly solved reference run.
pub(super) fn distance(run: &Run) -> f64 {
    run.mean(|frame| frame.distance.into())
}

/// The mean time of a run's solves, in milliseconds.
pub(super) fn solve_time(code: Code) -> impl Fn(&Run) -> f64 + Copy {
    move |run| 1e3 * run.seconds(code, Stage::SOLVE)
}

impl<R: Seeded> Group<'_, R> {
    pub fn is_complete(&self) -> bool {
        self.runs.iter().all(|run| run.is_complete())
    }

    /// The worst flaw of any seed.
    pub fn flaw(&self) -> Option<String> {
        let broken = self.runs.iter().filter(|run| !run.is_complete());
        broken.chain(&self.runs).find_map(|run| run.flaw())
    }

    /// The geometric mean of `figure` over the seeds, with its interval, or the arithmetic mean if
    /// some values are zero. NaN if any run ended early.
    pub fn estimate(&self, figure: impl Fn(&R) -> f64) -> ValueWithInterval {
        estimate(self.runs.iter().filter(|_| self.is_complete()).map(|run| figure(run)).collect())
    }

    /// The ratio of `figure` in `other` to that in `self`, paired over the seeds that both have.
    /// Two zeros give 1.
    pub fn paired_ratio(&self, other: &Self, figure: impl Fn(&R) -> f64) -> ValueWithInterval {
        let ratio = |own: &&R| {
            let partner = other.runs.iter().find(|run| run.case().seed == own.case().seed)?;
            Some(if figure(partner) == figure(own) { 1.0 } else { figure(partner) / figure(own) })
        };
        let is_whole = self.is_complete() && other.is_complete();
        estimate(self.runs.iter().filter(|_| is_whole).filter_map(ratio).collect())
    }

    pub fn mark(&self, x: f64, figure: impl Fn(&R) -> f64) -> Mark {
        let (y, interval) = self.estimate(figure);
        Mark { x, y, interval, flaw: self.flaw() }
    }
}

pub(super) fn estimate(figures: Vec<f64>) -> ValueWithInterval {
    let geometric = Estimate::geometric(figures.iter().copied());
    geometric.map_or_else(|| (mean(figures), None), |estimate| (estimate.value, estimate.interval))
}

/// Formats an estimate with its unit and its interval.
pub(super) fn show((value, interval): ValueWithInterval, unit: &str) -> String {
    // Seeds that only repeat a trace give the same counts, and an interval would say nothing.
    let interval = interval.filter(|[low, high]| high - low > 1e-12 * high.abs());
    format::estimate(value.is_finite().then_some(value), interval, unit)
}
