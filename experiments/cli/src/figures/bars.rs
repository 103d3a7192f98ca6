//! Times, each split into its shares.

use plotters::prelude::DrawingBackend;

use super::canvas::{Align, Canvas, text_width};
use super::style::colour;
use super::{Axis, Scale, datum};
use crate::format;
use crate::table::Table;

pub struct Bars {
    /// The name of each part.
    pub parts: Vec<&'static str>,
    /// The label of each bar, and the seconds of each of its parts.
    pub bars: Vec<(String, Vec<f64>)>,
}

/// Paul Tol's light palette, which no method uses.
const COLOURS: [u32; 7] = [0x77aadd, 0x44bb99, 0xbbcc33, 0x99ddff, 0xeedd88, 0xffaabb, 0xee8866];
const WIDE: f64 = 340.0;
const TOP: f64 = 20.0;
const ROW: f64 = 26.0;

impl Bars {
    fn left(&self) -> f64 {
        16.0 + self.bars.iter().map(|bar| text_width(&bar.0)).fold(0.0, f64::max)
    }

    pub(super) fn size(&self) -> [f64; 2] {
        let legend = self.parts.iter().map(|part| text_width(part)).fold(0.0, f64::max);
        [
            (self.left() + WIDE + 110.0 + legend).ceil(),
            TOP + 48.0 + ROW * self.bars.len().max(self.parts.len()) as f64,
        ]
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>) {
        let (left, axis) = (self.left(), Axis::new("share of the frame (%)", Scale::Linear));
        let ruler = axis.ruler([100.0].into_iter(), [left, left + WIDE]);
        ruler.draw_below(canvas, [self.size()[1] - 48.0, TOP]);
        let middle = |row: usize| TOP + ROW * (row as f64 + 0.5);
        for (row, (label, parts)) in self.bars.iter().enumerate() {
            let (y, total, mut before) = (middle(row), parts.iter().sum::<f64>(), 0.0);
            for (seconds, hex) in parts.iter().zip(COLOURS) {
                if let [Some(from), Some(to)] =
                    [before, before + seconds].map(|at| ruler.place(100.0 * at / total))
                {
                    canvas.rectangle([from, y - 9.0], [to, y + 9.0], colour(hex));
                }
                before += seconds;
            }
            canvas.text(label, [left - 8.0, y], Align::Right);
            canvas.text(&format::seconds(total), [left + WIDE - 6.0, y], Align::Left);
        }
        for (row, (part, hex)) in self.parts.iter().zip(COLOURS).enumerate() {
            let [x, y] = [left + WIDE + 76.0, TOP + 19.0 * (row as f64 + 0.5)];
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
