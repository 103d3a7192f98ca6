//! The data of a plot, placed between its axes, and the room that it leaves free.

use super::axis::FittedAxis;
use super::canvas::{Canvas, Point};
use super::series::{Mark, Series, SeriesKind};
use super::style::{MARKER_ROOM, Style};

/// The upper left and the lower right corner.
pub(super) type Rectangle = [Point; 2];

/// The height of each series' row of crosses, above the plot.
pub(super) const CROSS_ROW: f64 = 9.0;
/// A series with more marks than this, or a curve, gets only about [`FEW_MARKERS`].
const MOST_MARKERS: usize = 14;
const FEW_MARKERS: usize = 5;

/// One series, placed.
#[derive(Default)]
struct Placed {
    lines: Vec<Vec<Point>>,
    band: Vec<Point>,
    /// Whiskers, and the leaders of markers that were moved aside.
    thin: Vec<[Point; 2]>,
    /// Each with whether it is hollow.
    markers: Vec<(Point, bool)>,
    crosses: Vec<Point>,
}

pub(super) struct PlotArea<'a> {
    pub x: FittedAxis<'a>,
    pub y: FittedAxis<'a>,
    pub frame: Rectangle,
    series: Vec<Placed>,
    /// Rules and text, which a legend may not cover.
    reserved: Vec<[Point; 2]>,
}

/// The part of a segment that lies in a box (Liang and Barsky 1984).
fn clipped([from, to]: [Point; 2], [low, high]: Rectangle) -> Option<[Point; 2]> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for axis in 0..2 {
        let [a, b] = [low[axis] - 0.01, high[axis] + 0.01]
            .map(|side| (side - from[axis]) / (to[axis] - from[axis]));
        (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
    }
    (enter <= leave).then(|| {
        [enter, leave].map(|share| [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis])))
    })
}

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

impl<'a> PlotArea<'a> {
    pub fn new([x, y]: [FittedAxis<'a>; 2], frame: Rectangle, series: &[Series]) -> Self {
        let rules = x.rules().into_iter().map(|(x, _)| frame.map(|own| [x, own[1]]));
        let rules =
            rules.chain(y.rules().into_iter().map(|(y, _)| frame.map(|own| [own[0], y]))).collect();
        let mut area = Self { x, y, frame, series: Vec::new(), reserved: rules };
        let mut row = frame[0][1] + CROSS_ROW / 2.0;
        for own in series {
            let lost = own.marks.iter().filter(|mark| mark.is_lost());
            row -= if lost.clone().next().is_some() { CROSS_ROW } else { 0.0 };
            let across = lost.filter_map(|mark| area.x.place(mark.x));
            let crosses =
                across.filter(|&x| area.holds([x, frame[0][1]])).map(|x| [x, row]).collect();
            area.series.push(Placed {
                crosses,
                lines: area.lines(own),
                band: area.band(own),
                ..Placed::default()
            });
        }
        // Hollow markers say the most, so they take their places first.
        for is_hollow in [true, false] {
            series
                .iter()
                .enumerate()
                .for_each(|(number, own)| area.add_markers(number, own, is_hollow));
        }
        area
    }

    fn holds(&self, at: Point) -> bool {
        clipped([at; 2], self.frame).is_some()
    }

    fn place(&self, x: f64, y: f64) -> Option<Point> {
        Some([self.x.place(x)?, self.y.place(y)?])
    }

    fn lines(&self, series: &Series) -> Vec<Vec<Point>> {
        let place = |mark: &Mark| self.place(mark.x, mark.y).filter(|_| series.joins(mark));
        let segment = |pair: &[Mark]| clipped([place(&pair[0])?, place(&pair[1])?], self.frame);
        let segments = Vec::from_iter(series.marks.windows(2).filter_map(segment));
        let stretches = segments.chunk_by(|a, b| distance(a[1], b[0]) < 1e-6);
        stretches
            .map(|own| [own[0][0]].into_iter().chain(own.iter().map(|own| own[1])).collect())
            .collect()
    }

    fn band(&self, series: &Series) -> Vec<Point> {
        let edge = |end: usize| {
            let corner = move |mark: &Mark| {
                let at = self.place(
                    mark.x,
                    mark.interval.filter(|_| series.kind == SeriesKind::Curve)?[end],
                )?;
                Some([0, 1].map(|axis| at[axis].clamp(self.frame[0][axis], self.frame[1][axis])))
            };
            series.marks.iter().filter_map(corner)
        };
        edge(0).chain(edge(1).rev()).collect()
    }

    /// Where a marker would hide another, it is moved sideways with its whisker, and a thin line
    /// leads back to its point. Among many, it is left out or put at a later point.
    fn add_markers(&mut self, number: usize, series: &Series, is_hollow: bool) {
        let count = series.marks.len();
        let is_thinned = match series.kind {
            SeriesKind::Unmarked => return,
            SeriesKind::Points => count > MOST_MARKERS,
            kind => kind == SeriesKind::Curve && count > 1,
        };
        let (every, mut wait) =
            (count.div_ceil(FEW_MARKERS), number % count.div_ceil(FEW_MARKERS).max(1));
        let may_move = if is_thinned {
            is_hollow && series.kind == SeriesKind::Curve
        } else {
            series.kind != SeriesKind::Scattered
        };
        for mark in series.marks.iter().filter(|mark| mark.is_hollow() == is_hollow) {
            let Some(point) = self.place(mark.x, mark.y).filter(|&at| self.holds(at)) else {
                continue;
            };
            let is_free = |at: &Point| {
                let mut others = self.series.iter().flat_map(|own| &own.markers);
                self.holds(*at) && others.all(|other| distance(other.0, *at) >= MARKER_ROOM)
            };
            let steps = (0..=if may_move { 60 } else { 0 }).flat_map(|step| [step, -step]);
            let found = steps.map(|step| [point[0] + f64::from(step), point[1]]).find(is_free);
            let found = found.filter(|_| is_hollow || !is_thinned || wait == 0);
            wait = if found.is_some() { every - 1 } else { wait.saturating_sub(1) };
            let x = found.unwrap_or(point)[0];
            let ends = mark.interval.filter(|_| series.kind != SeriesKind::Curve);
            let whisker = ends.and_then(|[low, high]| {
                clipped([[x, self.y.place(low)?], [x, self.y.place(high)?]], self.frame)
            });
            let own = &mut self.series[number];
            own.thin.extend(
                whisker.into_iter().chain(found.filter(|at| *at != point).map(|at| [point, at])),
            );
            own.markers.extend(found.map(|at| (at, is_hollow)));
        }
    }

    /// Whether nothing is drawn in a rectangle or near it.
    pub fn is_free(&self, [low, high]: Rectangle) -> bool {
        let around = [low.map(|own| own - 4.0), high.map(|own| own + 4.0)];
        let drawn = self.series.iter().flat_map(|own| {
            let lines = own.lines.iter().chain([&own.band]).flat_map(|line| line.windows(2));
            let markers = own.markers.iter().map(|own| [own.0; 2]);
            lines.map(|pair| [pair[0], pair[1]]).chain(markers).chain(own.thin.iter().copied())
        });
        drawn.chain(self.reserved.iter().copied()).all(|segment| clipped(segment, around).is_none())
    }

    /// Keeps a legend off some text.
    pub fn reserve(&mut self, [low, high]: Rectangle) {
        self.reserved.extend([[low, [high[0], low[1]]], [[low[0], high[1]], high]]);
    }

    pub fn draw(&self, canvas: &mut Canvas, styles: &[Style]) {
        let each = || self.series.iter().zip(styles);
        each()
            .filter(|own| !own.0.band.is_empty())
            .for_each(|(own, style)| canvas.tint(&own.band, style.colour));
        for (own, style) in each() {
            own.lines.iter().for_each(|line| style.line(canvas, line));
            own.thin.iter().for_each(|line| canvas.line(line, style.colour, 0.7));
            if let Some((first, last)) = own.crosses.first().zip(own.crosses.last()) {
                style.line(canvas, &[[first[0] - 16.0, first[1]], [last[0] + 8.0, last[1]]]);
            }
            own.crosses.iter().for_each(|&at| style.cross(canvas, at));
        }
        for (own, style) in each() {
            own.markers.iter().for_each(|&(at, is_hollow)| style.marker(canvas, at, is_hollow));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Axis, Scale};
    use super::*;

    fn placed(series: &[Series]) -> Vec<Placed> {
        let axis = Axis::new("", Scale::Linear).with_limits([0.0, 10.0]);
        let fitted = || axis.fitted(std::iter::empty(), [0.0, 300.0]);
        PlotArea::new([fitted(), fitted()], [[0.0; 2], [300.0; 2]], series).series
    }

    #[test]
    fn series_on_top_of_each_other_keep_every_marker_in_sight() {
        let marks = || Vec::from_iter([2.0, 5.0, 8.0].map(|x| Mark::at(x, x)));
        let all = placed(&["a", "b", "c", "d"].map(|name| Series::new(name, marks())));
        let markers = Vec::from_iter(all.iter().flat_map(|own| &own.markers).map(|own| own.0));
        assert_eq!(markers.len(), 12);
        assert!(
            (0..12).all(|n| markers[..n]
                .iter()
                .all(|&other| distance(other, markers[n]) >= MARKER_ROOM))
        );
        assert!(all.iter().all(|own| own.lines == [[[60.0; 2], [150.0; 2], [240.0; 2]]]));
    }

    #[test]
    fn a_capped_run_is_a_hollow_marker_off_the_line() {
        let capped = Mark { flaw: Some("capped".to_owned()), ..Mark::at(3.0, 2.0) };
        let all = placed(&[Series::new("a", vec![Mark::at(1.0, 1.0), Mark::at(2.0, 2.0), capped])]);
        assert_eq!(all[0].lines, [[[30.0; 2], [60.0; 2]]]);
        assert!(all[0].markers.contains(&([90.0, 60.0], true)));
    }
}
