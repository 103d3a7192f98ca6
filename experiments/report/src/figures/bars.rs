//! Stacked bars of times, each split into its stages, with its label above it.

use eddylab_formats::format;
use eddylab_formats::table::Table;

use super::axis::FOOT;
use super::canvas::{Align, Canvas, Colour, INK, LINE, WHITE, shortened, text_width};
use super::legend::Legend;
use super::{Axis, Scale, datum};

pub struct Bars {
    /// The name of each part.
    pub parts: Vec<&'static str>,
    pub bars: Vec<Bar>,
    /// An axis of time, and how many of its units make a second. Without it, bars show shares.
    pub absolute: Option<(Axis, f64)>,
}

pub struct Bar {
    pub label: String,
    /// Of each part.
    pub seconds: Vec<f64>,
    /// In seconds, for the whole bar.
    pub whisker: Option<[f64; 2]>,
}

/// From Paul Tol's palettes, light and dark in turn, so that neighbours differ in grey too.
const COLOURS: [u32; 6] = [0x77aadd, 0x225555, 0xeedd88, 0x882255, 0xbbcc33, 0x332288];
const MARGIN: f64 = 8.0;
const THICKNESS: f64 = 12.0;
const ROW: f64 = LINE + THICKNESS + 5.0;

impl Bars {
    pub(super) fn draw(&self, width: f64) -> Canvas {
        let (left, right) = (MARGIN, width - MARGIN);
        let named = self.parts.iter().copied().zip(COLOURS.map(Colour));
        let legend = Legend::of_parts(named.filter(|_| self.parts.len() > 1));
        let shares =
            (Axis::new("share of the frame (%)", Scale::Linear).with_limits([0.0, 100.0]), 0.0);
        let (axis, factor) = self.absolute.as_ref().unwrap_or(&shares);
        let top = legend.size(right - left)[1] + 2.0 + if axis.has_rules() { LINE } else { 0.0 };
        let bottom = top + ROW * self.bars.len() as f64;
        let total = |bar: &Bar| bar.seconds.iter().sum::<f64>();
        let ends =
            self.bars.iter().map(|bar| factor * bar.whisker.map_or(total(bar), |own| own[1]));
        let (fitted, mut canvas) =
            (axis.fitted(ends, [left, right]), Canvas::new([width, bottom + FOOT]));
        legend.draw(&mut canvas, [left, 0.0], right - left);
        fitted.draw_below(&mut canvas, [bottom, top], true);
        fitted.name_rules_above(&mut canvas, top - LINE / 2.0);
        for (row, bar) in self.bars.iter().enumerate() {
            let (y, mut before) = (top + ROW * row as f64 + LINE + THICKNESS / 2.0, 0.0);
            let scale = if self.absolute.is_some() { *factor } else { 100.0 / total(bar) };
            let place = |seconds: f64| fitted.place(scale * seconds).map(|at| at.min(right));
            for (seconds, hex) in bar.seconds.iter().zip(COLOURS) {
                if let [Some(from), Some(to)] = [before, before + seconds].map(place) {
                    canvas.rectangle(
                        [from, y - THICKNESS / 2.0],
                        [to, y + THICKNESS / 2.0],
                        Colour(hex),
                    );
                }
                before += seconds;
            }
            if let Some([Some(from), Some(to)]) = bar.whisker.map(|ends| ends.map(place)) {
                let line = [[from, y], [to, y], [to, y - 4.0], [to, y + 4.0]];
                canvas.line(&line[..if to < right { 4 } else { 2 }], INK, 0.75);
            }
            let (time, y) = (format::seconds(total(bar)), y - (THICKNESS + LINE) / 2.0);
            let label = shortened(&bar.label, right - left - text_width(&time) - 12.0);
            let text = format!("{label}: {time}");
            canvas.rectangle(
                [left + 1.0, y - 5.5],
                [left + 3.0 + text_width(&text), y + 5.5],
                WHITE,
            );
            canvas.text(&text, [left + 2.0, y], Align::Left);
        }
        canvas
    }

    pub(super) fn data(&self) -> Table {
        let mut table = Table::new(&["bar", "stage", "seconds", "low", "high"]);
        for bar in &self.bars {
            let [low, high] = bar.whisker.unwrap_or([f64::NAN; 2]).map(datum);
            for (name, &seconds) in self.parts.iter().zip(&bar.seconds) {
                table.add([
                    bar.label.clone(),
                    (*name).to_owned(),
                    datum(seconds),
                    low.clone(),
                    high.clone(),
                ]);
            }
        }
        table
    }
}
