//! A heat map of ratios, coloured by how far each is from 1.

use plotters::prelude::{DrawingBackend, RGBColor};

use super::canvas::{Align, Canvas, shortened, text_width};
use super::datum;
use super::panels::shade;
use eddylab_formats::table::Table;

pub struct Map {
    /// The title above the columns, and the label of each column.
    pub across: (String, Vec<String>),
    /// The label of each row, and for each column any ratio with its interval.
    pub rows: Vec<(String, Vec<Option<Ratio>>)>,
    /// What blue and red mean.
    pub key: String,
}

/// A ratio and its interval. The ratio is NaN where a run ended early.
pub type Ratio = (f64, Option<[f64; 2]>);

const ROW: f64 = 24.0;
const TOP: f64 = 56.0;
const FOOT: f64 = 48.0;
/// The ratio that gets the strongest colour, as does its inverse.
const STRONGEST: f64 = 1.5;
const UNSURE: &str = "In brackets: the 95% interval includes 1.";

impl Map {
    /// Where the first column begins, and the width of each.
    fn columns(&self, width: Option<f64>) -> [f64; 2] {
        let left =
            16.0 + self.rows.iter().map(|row| text_width(&row.0)).fold(0.0, f64::max).min(300.0);
        let room = width.unwrap_or(left + 360.0) - left - 8.0;
        [left, (room / self.across.1.len() as f64).max(56.0)]
    }

    pub(super) fn size(&self, width: Option<f64>) -> [f64; 2] {
        let [left, column] = self.columns(width);
        [
            (left + column * self.across.1.len() as f64 + 8.0).ceil(),
            TOP + ROW * self.rows.len() as f64 + FOOT,
        ]
    }

    pub(super) fn draw(&self, canvas: &Canvas<impl DrawingBackend>, width: Option<f64>) {
        let ([left, column], [right, bottom]) = (self.columns(width), self.size(width));
        let middle = |n: usize| left + column * (n as f64 + 0.5);
        canvas.text(&self.across.0, [(left + right) / 2.0, TOP - 32.0], Align::Centre);
        for (n, label) in self.across.1.iter().enumerate() {
            canvas.text(label, [middle(n), TOP - 12.0], Align::Centre);
        }
        for (row, (label, ratios)) in self.rows.iter().enumerate() {
            let y = TOP + ROW * (row as f64 + 0.5);
            canvas.text(&shortened(label, left - 12.0), [left - 8.0, y], Align::Right);
            for (n, (ratio, interval)) in
                ratios.iter().enumerate().filter_map(|(n, own)| Some((n, (*own)?)))
            {
                let share =
                    if ratio.is_nan() { 0.0 } else { 0.6 * ratio.log(STRONGEST).clamp(-1.0, 1.0) };
                let [red, green, blue] = shade(share).map(|channel| (255.0 * channel) as u8);
                let corner = |side: f64| {
                    [middle(n) + side * (column / 2.0 - 1.0), y + side * (ROW / 2.0 - 1.0)]
                };
                canvas.rectangle(corner(-1.0), corner(1.0), RGBColor(red, green, blue));
                let text = match interval.is_some_and(|[low, high]| (low..=high).contains(&1.0)) {
                    _ if ratio.is_nan() => "failed".to_owned(),
                    true => format!("({ratio:.2})"),
                    false => format!("{ratio:.2}"),
                };
                canvas.text(&text, [middle(n), y], Align::Centre);
            }
        }
        canvas.text(&self.key, [right / 2.0, bottom - 32.0], Align::Centre);
        canvas.text(UNSURE, [right / 2.0, bottom - 14.0], Align::Centre);
    }

    pub(super) fn data(&self) -> Table {
        let mut table = Table::new(&["row", &self.across.0, "ratio", "low", "high"]);
        for (label, ratios) in &self.rows {
            for (column, (ratio, interval)) in
                self.across.1.iter().zip(ratios).filter_map(|(n, own)| Some((n, (*own)?)))
            {
                let [low, high] = interval.unwrap_or([f64::NAN; 2]);
                table.add([label.clone(), column.clone(), datum(ratio), datum(low), datum(high)]);
            }
        }
        table
    }
}
