//! One line for each backend, with the legend beside the plot.

use plotters::prelude::DrawingBackend;

use super::canvas::{Align, Canvas, INK, Point, text_width};
use super::style::Style;
use super::{Axis, datum};
use crate::table::Table;

pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

pub struct Series {
    pub backend: String,
    pub marks: Vec<Mark>,
}

#[derive(Debug, Clone)]
pub struct Mark {
    pub x: f64,
    /// NaN where the run was unstable or failed, which shows as a cross above the plot.
    pub y: f64,
    /// Of y.
    pub interval: Option<[f64; 2]>,
    /// Why y does not tell the whole story. It makes the marker hollow.
    pub flaw: Option<String>,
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
const RIGHT: f64 = 560.0;
const TOP: f64 = 20.0;
const ROW: f64 = 19.0;
/// The height of each backend's row of crosses.
const CROSS_ROW: f64 = 10.0;
const HOLLOW: &str = "stopped short of the tolerance";
const LOST: &str = "unstable or failed";

impl Lines {
    fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.series.iter().flat_map(|series| &series.marks)
    }

    fn notes(&self) -> Vec<&str> {
        let notes =
            [(HOLLOW, self.marks().any(Mark::is_hollow)), (LOST, self.marks().any(Mark::is_lost))];
        notes.into_iter().filter(|note| note.1).map(|note| note.0).collect()
    }

    pub(super) fn size(&self) -> [f64; 2] {
        let labels: Vec<&str> =
            self.series.iter().map(|series| &*series.backend).chain(self.notes()).collect();
        let legend = labels.iter().map(|label| text_width(label)).fold(0.0, f64::max).min(600.0);
        [(RIGHT + 76.0 + legend).ceil(), (ROW * (labels.len() + 3) as f64).max(380.0)]
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) {
        let losing =
            self.series.iter().filter(|series| series.marks.iter().any(Mark::is_lost)).count();
        let (top, bottom) = (TOP + CROSS_ROW * losing as f64, self.size()[1] - 48.0);
        let x = self.x.ruler(self.marks().map(|mark| mark.x), [LEFT, RIGHT]);
        let y = self.y.ruler(
            self.marks().flat_map(|mark| mark.interval.into_iter().flatten().chain([mark.y])),
            [bottom, top],
        );
        x.draw_below(canvas, [bottom, top]);
        y.draw_beside(canvas, [LEFT, RIGHT]);
        let styles = Style::of_each(self.series.iter().map(|series| &*series.backend));
        let (mut cross_y, mut legend_y) = (TOP + 2.0, TOP + 8.0);
        for (series, style) in self.series.iter().zip(styles) {
            let place =
                |mark: &Mark| -> Option<Point> { Some([x.place(mark.x)?, y.place(mark.y)?]) };
            let places: Vec<Option<Point>> = series.marks.iter().map(place).collect();
            for stretch in places.split(Option::is_none) {
                style.line(canvas, &Vec::from_iter(stretch.iter().flatten().copied()));
            }
            let every = series.marks.len().div_ceil(14).max(1);
            for (n, (mark, place)) in series.marks.iter().zip(&places).enumerate() {
                if let (Some([at, _]), Some([Some(low), Some(high)])) =
                    (place, mark.interval.map(|ends| ends.map(|end| y.place(end))))
                {
                    canvas.line(&[[*at, low], [*at, high]], style.colour, 0.75);
                }
                match (place, x.place(mark.x)) {
                    (Some(at), _) if n % every == 0 || mark.is_hollow() => {
                        style.marker(canvas, *at, mark.is_hollow())
                    }
                    (None, Some(at)) if mark.is_lost() => style.cross(canvas, [at, cross_y]),
                    _ => {}
                }
            }
            cross_y += if series.marks.iter().any(Mark::is_lost) { CROSS_ROW } else { 0.0 };
            style.line(canvas, &[[RIGHT + 14.0, legend_y], [RIGHT + 54.0, legend_y]]);
            style.marker(canvas, [RIGHT + 34.0, legend_y], false);
            canvas.text(&series.backend, [RIGHT + 60.0, legend_y], Align::Left);
            legend_y += ROW;
        }
        let mut neutral = Style::of("");
        neutral.colour = INK;
        for note in self.notes() {
            let at = [RIGHT + 34.0, legend_y + 8.0];
            if note == LOST {
                neutral.cross(canvas, at)
            } else {
                neutral.marker(canvas, at, true)
            }
            canvas.text(note, [RIGHT + 60.0, at[1]], Align::Left);
            legend_y += ROW;
        }
    }

    pub(super) fn data(&self) -> Table {
        let mut table =
            Table::new(&["backend", &self.x.label, &self.y.label, "low", "high", "note"]);
        for series in &self.series {
            for mark in &series.marks {
                let [low, high] = mark.interval.unwrap_or([f64::NAN; 2]);
                let numbers = [mark.x, mark.y, low, high].map(datum);
                table.add(
                    [series.backend.clone()]
                        .into_iter()
                        .chain(numbers)
                        .chain([mark.flaw.clone().unwrap_or_default()]),
                );
            }
        }
        table
    }
}
