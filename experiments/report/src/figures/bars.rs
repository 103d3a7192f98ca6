//! Stacked bars of times, each split into its stages.

use plotters::prelude::DrawingBackend;

use super::canvas::{Align, Canvas, INK, text_width};
use super::style::colour;
use super::{Axis, Scale, datum};
use eddylab_formats::format;
use eddylab_formats::table::Table;

pub struct Bars {
    /// The name of each part.
    pub parts: Vec<&'static str>,
    /// The label of each bar, and the seconds of each of its parts.
    pub bars: Vec<(String, Vec<f64>)>,
    /// An axis in milliseconds, and each bar's 99th percentile. Without them, bars show shares.
    pub absolute: Option<(Axis, Vec<f64>)>,
}

/// Paul Tol's light palette, which no method uses.
const COLOURS: [u32; 7] = [0x77aadd, 0x44bb99, 0xbbcc33, 0x99ddff, 0xeedd88, 0xffaabb, 0xee8866];
const USUAL_WIDE: f64 = 340.0;
const TOP: f64 = 20.0;
const ROW: f64 = 26.0;

impl Bars {
    /// Where the bars begin, and the room after them.
    fn margins(&self) -> [f64; 2] {
        let widest = |labels: Vec<&str>| labels.into_iter().map(text_width).fold(0.0, f64::max);
        [
            16.0 + widest(self.bars.iter().map(|bar| &*bar.0).collect()),
            120.0 + widest(self.parts.clone()),
        ]
    }

    pub(super) fn size(&self, width: Option<f64>) -> [f64; 2] {
        let margins: f64 = self.margins().into_iter().sum();
        let width = width.map_or(margins + USUAL_WIDE, |width| width.max(margins + 160.0));
        [width.ceil(), TOP + 48.0 + ROW * self.bars.len().max(self.parts.len()) as f64]
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>, width: Option<f64>) {
        let ([left, after], [width, height]) = (self.margins(), self.size(width));
        let (shares, right) = (Axis::new("share of the frame (%)", Scale::Linear), width - after);
        let fitted = match &self.absolute {
            Some((axis, _)) => axis.fitted(std::iter::empty(), [left, right]),
            None => shares.fitted([100.0].into_iter(), [left, right]),
        };
        let middle = |row: usize| TOP + ROW * (row as f64 + 0.5);
        fitted.draw_below(canvas, [height - 48.0, TOP]);
        for (row, (label, parts)) in self.bars.iter().enumerate() {
            let (y, total, mut before) = (middle(row), parts.iter().sum::<f64>(), 0.0);
            let scale = if self.absolute.is_some() { 1e3 } else { 100.0 / total };
            let place = |seconds: f64| fitted.place(scale * seconds).map(|at| at.min(right));
            for (seconds, hex) in parts.iter().zip(COLOURS) {
                if let [Some(from), Some(to)] = [before, before + seconds].map(place) {
                    canvas.rectangle([from, y - 9.0], [to, y + 9.0], colour(hex));
                }
                before += seconds;
            }
            if let Some((from, to)) =
                self.absolute.as_ref().and_then(|own| place(total).zip(place(own.1[row])))
            {
                canvas.line(
                    &[[from, y], [to, y], [to, y - 5.0], [to, y + 5.0]]
                        [..if to < right { 4 } else { 2 }],
                    INK,
                    0.75,
                );
            }
            canvas.text(label, [left - 8.0, y], Align::Right);
            canvas.text(&format::seconds(total), [right + 6.0, y], Align::Left);
        }
        for (row, (part, hex)) in self.parts.iter().zip(COLOURS).enumerate() {
            let [x, y] = [right + 86.0, TOP + 19.0 * (row as f64 + 0.5)];
            canvas.rectangle([x, y - 6.0], [x + 14.0, y + 6.0], colour(hex));
            canvas.text(part, [x + 20.0, y], Align::Left);
        }
    }

    pub(super) fn data(&self) -> Table {
        let mut table = Table::new(&["bar", "stage", "seconds"]);
        for (label, parts) in &self.bars {
            for (name, &seconds) in self.parts.iter().zip(parts) {
                table.add([label.clone(), (*name).to_owned(), datum(seconds)]);
            }
        }
        table
    }
}
