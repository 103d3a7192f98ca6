//! A heat map of ratios, coloured by how far each is from 1.

use super::canvas::{Align, Canvas, Colour, LINE, shortened, text_width};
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

const ROW: f64 = 19.0;
const TOP: f64 = 2.0 * LINE + 4.0;
const FOOT: f64 = 2.0 * LINE + 6.0;
/// The ratio that gets the strongest colour, as does its inverse.
const STRONGEST: f64 = 1.5;
const UNSURE: &str = "In brackets: the 95% interval includes 1.";

impl Map {
    pub(super) fn draw(&self, width: f64) -> Canvas {
        let left =
            8.0 + self.rows.iter().map(|row| text_width(&row.0)).fold(0.0, f64::max).min(300.0);
        let column = ((width - left) / self.across.1.len() as f64).max(42.0);
        let (right, bottom) =
            (left + column * self.across.1.len() as f64, TOP + ROW * self.rows.len() as f64 + FOOT);
        let mut canvas = Canvas::new([right, bottom]);
        let middle = |n: usize| left + column * (n as f64 + 0.5);
        canvas.text(&self.across.0, [(left + right) / 2.0, LINE / 2.0], Align::Centre);
        for (n, label) in self.across.1.iter().enumerate() {
            canvas.text(label, [middle(n), TOP - 9.0], Align::Centre);
        }
        for (row, (label, ratios)) in self.rows.iter().enumerate() {
            let y = TOP + ROW * (row as f64 + 0.5);
            canvas.text(&shortened(label, left - 7.9), [left - 6.0, y], Align::Right);
            for (n, (ratio, interval)) in
                ratios.iter().enumerate().filter_map(|(n, own)| Some((n, (*own)?)))
            {
                let share =
                    if ratio.is_nan() { 0.0 } else { 0.6 * ratio.log(STRONGEST).clamp(-1.0, 1.0) };
                let [red, green, blue] = shade(share).map(|channel| (255.0 * channel) as u8);
                let corner = |side: f64| {
                    [middle(n) + side * (column / 2.0 - 1.0), y + side * (ROW / 2.0 - 1.0)]
                };
                canvas.rectangle(
                    corner(-1.0),
                    corner(1.0),
                    Colour(u32::from_be_bytes([0, red, green, blue])),
                );
                let text = match interval.is_some_and(|[low, high]| (low..=high).contains(&1.0)) {
                    _ if ratio.is_nan() => "failed".to_owned(),
                    true => format!("({ratio:.2})"),
                    false => format!("{ratio:.2}"),
                };
                canvas.text(&text, [middle(n), y], Align::Centre);
            }
        }
        canvas.text(&self.key, [right / 2.0, bottom - 1.5 * LINE], Align::Centre);
        canvas.text(UNSURE, [right / 2.0, bottom - 0.5 * LINE], Align::Centre);
        canvas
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
