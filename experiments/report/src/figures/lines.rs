//! One line for each series. The legend stands beside the plot, or below it on a narrow page.

use eddylab_lab::record::PlotStyle;
use plotters::prelude::DrawingBackend;

use super::canvas::{Align, Canvas, INK, Point, shortened, text_width};
use super::style::Style;
use super::{Axis, datum};
use eddylab_formats::table::Table;

pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

pub struct Series {
    /// Its name, which also chooses its style.
    pub backend: String,
    /// The legend's label, if it differs from the name.
    label: Option<String>,
    pub marks: Vec<Mark>,
    /// Whether a line joins the marks.
    is_joined: bool,
    /// Whether each point is drawn with a marker.
    is_marked: bool,
}

#[derive(Debug, Clone)]
pub struct Mark {
    pub x: f64,
    /// NaN where the run was unstable or failed, which shows as a cross above the plot.
    pub y: f64,
    /// The interval of y, drawn as an error bar.
    pub interval: Option<[f64; 2]>,
    /// A caveat on y, such as a missed tolerance. It makes the marker hollow.
    pub flaw: Option<String>,
}

impl Series {
    pub fn new(backend: impl Into<String>, marks: Vec<Mark>) -> Self {
        Self { backend: backend.into(), label: None, marks, is_joined: true, is_marked: true }
    }

    /// A series with its points sorted by x.
    pub fn sorted(backend: impl Into<String>, mut marks: Vec<Mark>) -> Self {
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        Self::new(backend, marks)
    }

    pub fn labelled(self, label: String) -> Self {
        Self { label: Some(label), ..self }
    }

    /// With no line between its marks.
    pub fn scattered(self) -> Self {
        Self { is_joined: false, ..self }
    }

    /// Only a line.
    pub fn unmarked(self) -> Self {
        Self { is_marked: false, ..self }
    }

    fn label(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.backend)
    }
}

impl Mark {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, interval: None, flaw: None }
    }

    fn is_lost(&self) -> bool {
        self.y.is_nan() && self.flaw.is_some()
    }

    fn is_hollow(&self) -> bool {
        !self.y.is_nan() && self.flaw.is_some()
    }
}

const LEFT: f64 = 72.0;
const TOP: f64 = 20.0;
/// The room for the x axis.
const FOOT: f64 = 48.0;
/// The plot's default right edge, and the smallest at which the legend still goes beside it.
const USUAL_RIGHT: f64 = 560.0;
const LEAST_RIGHT: f64 = 420.0;
/// The room in the legend for a sample of a line, with its margins.
const SAMPLE: f64 = 62.0;
const ROW: f64 = 19.0;
/// The height of each series' row of crosses.
const CROSS_ROW: f64 = 10.0;
pub const HOLLOW: &str = "stopped short of the tolerance";
const LOST: &str = "unstable or failed";

struct Layout {
    size: [f64; 2],
    /// The lower right corner of the plot.
    corner: Point,
    /// The first entry of the legend, the width of each, and how many stand side by side.
    legend: (Point, f64, usize),
}

/// The part of a segment that lies in a box (Liang and Barsky 1984).
fn clipped([from, to]: [Point; 2], [low, high]: [Point; 2]) -> Option<[Point; 2]> {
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

impl Lines {
    pub(super) fn restyle(&mut self, look: &PlotStyle) {
        let rank = |series: &Series| look.only.iter().position(|name| *name == series.backend);
        if self.series.iter().any(|series| rank(series).is_some()) {
            self.series.retain(|series| rank(series).is_some());
            self.series.sort_by_key(rank);
        }
        for (name, label) in &look.labels {
            self.series
                .iter_mut()
                .filter(|series| series.backend == *name)
                .for_each(|series| series.label = Some(label.clone()));
        }
        self.x.restyle(look, 0);
        self.y.restyle(look, 1);
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.series.iter().flat_map(|series| &series.marks)
    }

    fn notes(&self) -> Vec<&str> {
        let notes =
            [(HOLLOW, self.marks().any(Mark::is_hollow)), (LOST, self.marks().any(Mark::is_lost))];
        notes.into_iter().filter(|note| note.1).map(|note| note.0).collect()
    }

    fn layout(&self, width: Option<f64>) -> Layout {
        let labels: Vec<&str> = self.series.iter().map(Series::label).chain(self.notes()).collect();
        let entry =
            SAMPLE + labels.iter().map(|label| text_width(label)).fold(0.0, f64::max).min(500.0);
        let width = width.unwrap_or((USUAL_RIGHT + 14.0 + entry).ceil());
        let right = width - 14.0 - entry;
        if right >= LEAST_RIGHT {
            let height =
                (ROW * (labels.len() + 3) as f64).max((right * 380.0 / USUAL_RIGHT).round());
            return Layout {
                size: [width, height],
                corner: [right, height - FOOT],
                legend: ([right + 14.0, TOP + 8.0], entry, 1),
            };
        }
        let (bottom, entry) = ((0.62 * width).round(), entry.min(width - 8.0));
        let columns = ((width - 8.0) / entry) as usize;
        let height = bottom + FOOT + 6.0 + ROW * labels.len().div_ceil(columns) as f64;
        let first =
            [(width - entry * columns.min(labels.len()) as f64) / 2.0, bottom + FOOT + 10.0];
        Layout {
            size: [width, height],
            corner: [width - 14.0, bottom],
            legend: (first, entry, columns),
        }
    }

    pub(super) fn size(&self, width: Option<f64>) -> [f64; 2] {
        self.layout(width).size
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>, width: Option<f64>) {
        let Layout { corner: [right, bottom], legend: (first, entry, columns), .. } =
            self.layout(width);
        let is_losing = |series: &Series| series.marks.iter().any(Mark::is_lost);
        let top =
            TOP + CROSS_ROW * self.series.iter().filter(|series| is_losing(series)).count() as f64;
        let x = self.x.fitted(self.marks().map(|mark| mark.x), [LEFT, right]);
        let y = self.y.fitted(
            self.marks().flat_map(|mark| mark.interval.into_iter().flatten().chain([mark.y])),
            [bottom, top],
        );
        x.draw_below(canvas, [bottom, top]);
        y.draw_beside(canvas, [LEFT, right]);
        let within = |segment| clipped(segment, [[LEFT, top], [right, bottom]]);
        let is_inside = |at: &Point| within([*at, [at[0] + 1e-6, at[1] + 1e-6]]).is_some();
        let mut slots = (0..).map(|n: usize| {
            [first[0] + entry * (n % columns) as f64, first[1] + ROW * (n / columns) as f64]
        });
        let mut enter = |label: &str| {
            let [x, y] = slots.next().unwrap_or_default();
            canvas.text(&shortened(label, entry - SAMPLE + 8.0), [x + 46.0, y], Align::Left);
            [x + 20.0, y]
        };
        let (styles, mut cross_y) =
            (Style::of_each(self.series.iter().map(|series| &*series.backend)), TOP + 2.0);
        for (series, style) in self.series.iter().zip(styles) {
            let place =
                |mark: &Mark| -> Option<Point> { Some([x.place(mark.x)?, y.place(mark.y)?]) };
            let places: Vec<Option<Point>> = series.marks.iter().map(place).collect();
            let segments: Vec<[Point; 2]> =
                places.windows(2).filter_map(|pair| within([pair[0]?, pair[1]?])).collect();
            let is_linked = |a: &[Point; 2], b: &[Point; 2]| {
                (a[1][0] - b[0][0]).hypot(a[1][1] - b[0][1]) < 1e-6
            };
            for stretch in segments.chunk_by(is_linked).filter(|_| series.is_joined) {
                style.line(
                    canvas,
                    &Vec::from_iter(
                        [stretch[0][0]].into_iter().chain(stretch.iter().map(|own| own[1])),
                    ),
                );
            }
            let every = if series.is_joined { series.marks.len().div_ceil(14).max(1) } else { 1 };
            for (n, (mark, place)) in series.marks.iter().zip(&places).enumerate() {
                let end = |end: usize| Some([(*place)?[0], y.place(mark.interval?[end])?]);
                let whisker = || within([end(0)?, end(1)?]);
                whisker().into_iter().for_each(|whisker| canvas.line(&whisker, style.colour, 0.75));
                match (place.filter(is_inside), x.place(mark.x).filter(|&at| is_inside(&[at, top])))
                {
                    (Some(at), _) if series.is_marked && n % every == 0 || mark.is_hollow() => {
                        style.marker(canvas, at, mark.is_hollow())
                    }
                    (None, Some(at)) if mark.is_lost() => style.cross(canvas, [at, cross_y]),
                    _ => {}
                }
            }
            cross_y += if is_losing(series) { CROSS_ROW } else { 0.0 };
            let [x, y] = enter(series.label());
            if series.is_joined {
                style.line(canvas, &[[x - 20.0, y], [x + 20.0, y]]);
            }
            if series.is_marked {
                style.marker(canvas, [x, y], false);
            }
        }
        let mut neutral = Style::of("");
        neutral.colour = INK;
        for note in self.notes() {
            if note == LOST {
                neutral.cross(canvas, enter(note))
            } else {
                neutral.marker(canvas, enter(note), true)
            }
        }
    }

    /// The data of plots that differ only in x, with a column for each x.
    pub(super) fn data(plots: &[Self]) -> Table {
        let (first, xs) = (&plots[0], plots.iter().map(|own| &*own.x.label));
        let head =
            ["backend"].into_iter().chain(xs).chain([&*first.y.label, "low", "high", "note"]);
        let mut table = Table::new(&Vec::from_iter(head));
        for (number, series) in first.series.iter().enumerate() {
            for (n, mark) in series.marks.iter().enumerate() {
                let [low, high] = mark.interval.unwrap_or([f64::NAN; 2]);
                let xs = plots.iter().map(|own| own.series[number].marks[n].x);
                let numbers = xs.chain([mark.y, low, high]).map(datum);
                table.add(
                    [series.label().to_owned()]
                        .into_iter()
                        .chain(numbers)
                        .chain([mark.flaw.clone().unwrap_or_default()]),
                );
            }
        }
        table
    }
}
