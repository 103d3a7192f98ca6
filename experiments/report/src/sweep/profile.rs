//! The performance profile of a sweep over several problems (Dolan and Moré 2002).

use eddylab_lab::plan::Kind;

use super::plots::{MAX_SERIES, sourced};
use super::{Row, Rows};
use crate::digest::Measure;
use crate::figures::{Axis, Figure, Lines, Mark, Scale, Series};
use crate::group::group_by_key;
use crate::{RecordSet, caveats};

const FEWEST_PROBLEMS: usize = 3;

/// Each backend, with its cost over the least in each setting that has a tolerance. It is `None`
/// where the backend missed that tolerance.
pub(super) fn ratios<'a>(rows: &'a Rows, measure: Measure) -> Vec<(&'a String, Vec<Option<f64>>)> {
    // A guess may be good enough already, which is taken as one iteration.
    let least = if measure == Measure::Iterations { 1.0 } else { 0.0 };
    let cost = |row: &Row| {
        Some(row.get(measure).0)
            .filter(|own| *own >= 0.0 && row.group.flaw().is_none())
            .map(|own| own.max(least))
            .filter(|own| *own > 0.0)
    };
    let each =
        rows.rivals().filter(|own| own[0].group.case.tolerance.is_some()).flat_map(|rivals| {
            let best = rivals.iter().filter_map(cost).reduce(f64::min);
            rivals.iter().map(move |row| {
                (&row.group.case.backend, cost(row).zip(best).map(|(own, best)| own / best))
            })
        });
    group_by_key(each, |own| own.0)
        .into_iter()
        .map(|(backend, own)| (backend, own.into_iter().map(|own| own.1).collect()))
        .collect()
}

/// The corners of the share of the problems that are solved within each ratio, up to `end`.
fn steps(ratios: &[Option<f64>], end: f64) -> Vec<Mark> {
    let mut solved = Vec::from_iter(ratios.iter().flatten().copied());
    solved.sort_by(f64::total_cmp);
    let share = |ratio: f64| {
        100.0 * solved.partition_point(|&own| own <= ratio) as f64 / ratios.len() as f64
    };
    let mut marks = vec![Mark::at(1.0, share(1.0))];
    for ratio in solved.iter().copied().chain([end]) {
        let last = &marks[marks.len() - 1];
        if ratio > last.x {
            marks.extend([Mark::at(ratio, last.y), Mark::at(ratio, share(ratio))]);
        }
    }
    marks
}

/// Of the times, or of the iterations if nothing was timed. `None` if there are too few problems.
pub(super) fn figure(rows: &Rows, record_set: &RecordSet) -> Option<Figure> {
    let is_timed = rows.rows.iter().any(|row| row.get(Measure::Time).0.is_finite());
    let (measure, cost) =
        if is_timed { (Measure::Time, "time") } else { (Measure::Iterations, "iterations") };
    let all = ratios(rows, measure);
    let problems = all.iter().map(|own| own.1.len()).max().filter(|&own| own >= FEWEST_PROBLEMS)?;
    let end = 1.5
        * all
            .iter()
            .flat_map(|own| own.1.iter().flatten())
            .fold(1.5_f64, |most, own| own.max(most));
    let series = all
        .iter()
        .take(MAX_SERIES)
        .map(|(backend, own)| Series::curve(*backend, steps(own, end), false));
    let rest = if all.len() > MAX_SERIES {
        format!(" Only {MAX_SERIES} of {} backends are drawn.", all.len())
    } else {
        String::new()
    };
    let caption = format!(
        "The share of {problems} problems that each backend solves to the tolerance within a factor of the least {cost} (Dolan and Moré 2002). A line that ends below 100% missed some.{rest}"
    );
    let lines = Lines {
        x: Axis::new(
            &format!("{cost} over the least"),
            if end > 64.0 { Scale::Log } else { Scale::Doubling },
        ),
        y: Axis::new("problems solved (%)", Scale::Linear).with_limits([-3.0, 103.0]),
        series: series.collect(),
    };
    let used = Vec::from_iter(rows.rows.iter().filter(|row| row.first().kind == Kind::Run));
    let heading = used
        .iter()
        .map(|row| row.first())
        .find_map(|own| caveats::heading(record_set, own.machine, own.is_software));
    let replay = used.iter().any(|row| rows.is_trace[row.first().props]).then_some("Replay only");
    let figure = Figure::new("performance-profile", "Performance profile", caption, lines);
    Some(sourced(
        Figure { warning: heading.filter(|_| is_timed).or(replay), ..figure },
        record_set,
        &used,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_rises_by_a_share_at_each_ratio_and_never_counts_a_miss() {
        let marks = steps(&[Some(3.0), None, Some(1.0), Some(3.0)], 8.0);
        let corners = Vec::from_iter(marks.iter().map(|own| [own.x, own.y]));
        assert_eq!(corners, [[1.0, 25.0], [3.0, 25.0], [3.0, 75.0], [8.0, 75.0], [8.0, 75.0]]);
    }
}
