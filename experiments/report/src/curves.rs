//! How methods converge: the residual or the error of their solves, over frames and seeds.

use std::collections::BTreeSet;

use eddylab_formats::format;
use eddylab_formats::table::Table;
use eddylab_lab::record::{Case, Curve, Point, Status};
use eddylab_lab::statistics::{mean, median};

use super::group::{Seeded, group_by_key};
use super::words::{listed, seeds, span};
use crate::figures::{Axis, Figure, Lines, Mark, Scale, Series};

/// One series: the longest curve of each frame and seed. Under a lower cap or a looser tolerance, a
/// curve is only the start of that one.
pub(super) struct Curves<'a> {
    pub name: String,
    pub curves: Vec<&'a Curve>,
}

/// The mean cost of reaching the tolerance, over the frames of one seed.
pub(super) struct Reached {
    pub case: Case,
    pub iterations: f64,
    pub seconds: f64,
}

impl Seeded for Reached {
    fn case(&self) -> &Case {
        &self.case
    }

    fn flaw(&self) -> Option<String> {
        self.iterations.is_nan().then(|| "stopped short".to_owned())
    }
}

/// A point's value along an axis.
type Value = fn(&Point) -> f64;

/// The axis label and the value of a figure's `x` or `y`.
fn quantity(name: &str) -> Option<(&'static str, Value)> {
    Some(match name {
        "iterations" => ("iterations", |point| point.iterations as f64),
        "time" => ("time (ms)", |point| 1e3 * point.seconds()),
        "residual" => ("relative residual", |point| point.relative_residual.into()),
        "error" => ("relative error of the pressure", |point| point.error.into()),
        _ => return None,
    })
}

/// With three digits of its distance from 1, on which the speed depends.
fn factor(value: f64) -> String {
    match (1.0 - value).abs() {
        gap @ 1e-9..0.5 => format!("{value:.*}", (2.0 - gap.log10().floor()) as usize),
        _ => format::number(value),
    }
}

impl<'a> Curves<'a> {
    pub fn new(name: String, all: impl IntoIterator<Item = &'a Curve>) -> Self {
        let systems = group_by_key(all, |own| (own.case.seed, own.case.lead_in)).into_iter();
        let length =
            |own: &&Curve| (own.points.len(), own.case.tolerance.map(|own| !own.to_bits()));
        Self {
            name,
            curves: systems.filter_map(|own| own.1.into_iter().max_by_key(length)).collect(),
        }
    }

    pub fn by_backend(all: impl IntoIterator<Item = &'a Curve>) -> Vec<Self> {
        let each = group_by_key(all, |own| own.case.backend.clone());
        each.into_iter().map(|(name, own)| Self::new(name, own)).collect()
    }

    pub fn failure(&self) -> Option<&'a str> {
        self.curves.iter().find_map(|own| match &own.status {
            Status::Failed(reason) => Some(&**reason),
            _ => None,
        })
    }

    fn is_short(&self) -> bool {
        self.curves.iter().any(|own| own.case.tolerance.is_some() && own.to_tolerance().is_none())
    }

    /// The median, the least and the greatest convergence factor. NaN where there is none.
    pub fn factors(&self) -> [f64; 3] {
        let each = || self.curves.iter().filter_map(|own| own.convergence_factor());
        [median(each()), each().fold(f64::NAN, f64::min), each().fold(f64::NAN, f64::max)]
    }

    pub fn reached(&self) -> Vec<Reached> {
        let of_seed = |(_, curves): (u64, Vec<&&Curve>)| {
            let cost = |n: usize| {
                mean(curves.iter().map(|own| own.to_tolerance().map_or(f64::NAN, |own| own[n])))
            };
            Reached { case: curves[0].case.clone(), iterations: cost(0), seconds: cost(1) }
        };
        group_by_key(&self.curves, |own| own.case.seed).into_iter().map(of_seed).collect()
    }

    /// The medians and the range, as far as every curve goes.
    fn series(&self, [x, y]: [Value; 2]) -> Series {
        let shortest = self.curves.iter().map(|own| own.points.len()).min().unwrap_or(0);
        let mark = |n: usize| {
            let each = |value: Value| self.curves.iter().map(move |own| value(&own.points[n]));
            let ends = [each(y).fold(f64::NAN, f64::min), each(y).fold(f64::NAN, f64::max)];
            Mark {
                interval: (self.curves.len() > 1).then_some(ends),
                ..Mark::at(median(each(x)), median(each(y)))
            }
        };
        Series::curve(&self.name, (0..shortest).map(mark).collect(), self.is_short())
    }
}

/// Plots `y` against `x`, unless the curves lack one of them. Failures are named in the caption.
pub(super) fn figure(
    all: &[Curves],
    [x, y]: [&str; 2],
    [name, title]: [&str; 2],
) -> Option<Figure> {
    let (Curve { case, implementation, .. }, (x, y)) =
        (all.first()?.curves[0], quantity(x).zip(quantity(y))?);
    let series = all.iter().filter(|own| own.failure().is_none()).map(|own| own.series([x.1, y.1]));
    let (x, y) = (Axis::new(x.0, Scale::Log), Axis::new(y.0, Scale::Log).cut_off(1e-12));
    let lines = Lines { x, y, series: series.collect() };
    lines.series.iter().flat_map(|own| &own.marks).find(|mark| mark.x.is_finite())?;
    let frames =
        BTreeSet::from_iter(all.iter().flat_map(|own| &own.curves).map(|own| own.case.lead_in));
    let ends = span(frames.iter().map(|&own| own as f64), |own| own.to_string());
    let mut caption = format!(
        "{} {ends} of “{}” at {}, in {} on the {} code, with the guess and without the set-up.",
        if frames.len() > 1 { format!("{} frames from", frames.len()) } else { "Frame".to_owned() },
        case.scene,
        format::grid(&case.grid),
        case.precision.name(),
        implementation.name()
    );
    if lines.series.iter().flat_map(|own| &own.marks).any(|mark| mark.y < 1e-12) {
        caption += " Anything below 10⁻¹² is drawn there.";
    }
    for own in all {
        caption.extend(
            own.failure()
                .map(|reason| format!(" {} is not shown: {}.", own.name, reason.replace('`', ""))),
        );
    }
    let band = "Lines are medians over the frames and seeds, and bands reach from the least to the greatest.";
    let counts =
        all.iter().map(|own| BTreeSet::from_iter(own.curves.iter().map(|own| own.case.seed)).len());
    Some(Figure::new(name, title, caption, lines).with_band(band).with_seeds(seeds(counts)))
}

pub(super) const FACTOR: &str = "The convergence factor is the share of the residual that an iteration leaves, late in a \
    solve. A method that takes one iteration has none.";

/// The convergence factors, each row after some cells that say where it was measured.
pub(super) fn table<'a>(
    head: &[&str],
    rows: impl IntoIterator<Item = (Vec<String>, &'a Curves<'a>)>,
) -> Table {
    let own =
        ["backend", "convergence factor", "its range", "to the tolerance", "in iterations", "note"];
    let mut table = Table::new(&[head, &own].concat());
    for (first, own) in rows {
        let ([usual, least, greatest], reached) = (own.factors(), own.reached());
        let range = (own.curves.len() > 1 && usual.is_finite())
            .then(|| span([least, greatest].into_iter(), factor));
        let note =
            own.failure().map(str::to_owned).or(own.is_short().then(|| "stopped short".to_owned()));
        let costs = [
            format::seconds(mean(reached.iter().map(|own| own.seconds))),
            format::number(mean(reached.iter().map(|own| own.iterations))),
        ];
        table.add(
            first
                .into_iter()
                .chain([own.name.clone(), factor(usual), range.unwrap_or_default()])
                .chain(costs)
                .chain([note.unwrap_or_default()]),
        );
    }
    table.without_empty_columns()
}

/// The methods that gain the most and the least in an iteration.
pub(super) fn extremes(all: &[Curves]) -> Option<String> {
    let mut each = Vec::from_iter(
        all.iter().map(|own| (own.factors()[0], &own.name)).filter(|own| own.0.is_finite()),
    );
    each.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ends =
        [each.first()?, each.last()?].map(|own| format!("{} with `{}`", factor(own.0), own.1));
    Some(format!("The share of the residual that an iteration leaves is {}.", listed(ends)))
}
