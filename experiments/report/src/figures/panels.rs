//! Pictures and fields, side by side.

use eddylab_simulation::scene::Picture;
use plotters::prelude::DrawingBackend;

use super::canvas::{Align, Canvas};
use super::datum;
use eddylab_formats::format;
use eddylab_formats::picture::to_image;
use eddylab_formats::table::Table;

pub struct Panels {
    pub columns: usize,
    /// By rows. `None` leaves a gap.
    pub panels: Vec<Option<Panel>>,
}

pub struct Panel {
    label: String,
    picture: Picture,
    /// The scalar field behind the picture, from the bottom row. `None` for a colour image.
    field: Option<Vec<f32>>,
}

/// From the most negative to the most positive: ColorBrewer's red-blue, reversed.
const RAMP: [[f64; 3]; 5] = [
    [0.02, 0.19, 0.38],
    [0.26, 0.58, 0.76],
    [0.97, 0.97, 0.97],
    [0.84, 0.38, 0.30],
    [0.40, 0.0, 0.12],
];
const GAP: f64 = 8.0;
const LINE: f64 = 16.0;

/// The colour of a value from −1 to 1.
pub(super) fn shade(share: f64) -> [f64; 3] {
    let along = 2.0 * (share + 1.0);
    let step = (along as usize).min(RAMP.len() - 2);
    [0, 1, 2].map(|c| RAMP[step][c] + (along - step as f64) * (RAMP[step + 1][c] - RAMP[step][c]))
}

fn largest(field: &[f32]) -> f64 {
    field.iter().fold(0.0, |largest, value| value.abs().max(largest)).into()
}

impl Panel {
    pub fn picture(label: String, picture: Picture) -> Self {
        Self { label, picture, field: None }
    }

    /// A field on its own scale, blue below zero and red above. It has a value for each cell.
    pub fn field(label: String, size: [usize; 2], values: Vec<f32>) -> Self {
        let scale = largest(&values).max(f64::MIN_POSITIVE);
        let picture =
            Picture::paint(size, |[i, j]| shade(f64::from(values[j * size[0] + i]) / scale));
        Self { label, picture, field: Some(values) }
    }
}

impl Panels {
    fn has_fields(&self) -> bool {
        self.panels.iter().flatten().any(|panel| panel.field.is_some())
    }

    /// The size of a picture, and of its grid cell with the labels.
    fn cell(&self, page: Option<f64>) -> [[f64; 2]; 2] {
        let [width, height] = self
            .panels
            .iter()
            .flatten()
            .next()
            .map_or([1; 2], |panel| panel.picture.size())
            .map(|n| n as f64);
        let room = page.map_or((800.0 / self.columns as f64 - GAP).min(400.0).floor(), |page| {
            ((page - GAP) / self.columns as f64 - GAP).max(8.0)
        });
        let scale = (room / width).min(400.0 / height);
        let picture = [width, height].map(|side| (side * scale).round().max(1.0));
        [picture, [room + GAP, picture[1] + GAP + LINE * if self.has_fields() { 2.5 } else { 1.5 }]]
    }

    pub(super) fn size(&self, page: Option<f64>) -> [f64; 2] {
        let ([_, cell], rows) = (self.cell(page), self.panels.len().div_ceil(self.columns));
        [
            GAP + cell[0] * self.columns as f64,
            GAP + cell[1] * rows as f64 + if self.has_fields() { 24.0 } else { 0.0 },
        ]
    }

    pub(super) fn draw(&self, canvas: &mut Canvas<impl DrawingBackend>, page: Option<f64>) {
        let [[width, height], cell] = self.cell(page);
        for (n, panel) in self.panels.iter().enumerate() {
            let Some(panel) = panel else { continue };
            let middle = GAP / 2.0 + cell[0] * ((n % self.columns) as f64 + 0.5);
            let top = GAP + cell[1] * (n / self.columns) as f64;
            canvas.bitmap([middle - width / 2.0, top, width, height], to_image(&panel.picture));
            canvas.text(&panel.label, [middle, top + height + 12.0], Align::Centre);
            if let Some(field) = &panel.field {
                let scale = format!("peak {}", format::number(largest(field)));
                canvas.text(&scale, [middle, top + height + 12.0 + LINE], Align::Centre);
            }
        }
        if self.has_fields() {
            let [middle, y] = [self.size(page)[0] / 2.0, self.size(page)[1] - 16.0];
            let ramp = Picture::paint([129, 1], |[i, _]| shade(i as f64 / 64.0 - 1.0));
            canvas.bitmap([middle - 100.0, y - 6.0, 200.0, 12.0], to_image(&ramp));
            canvas.text("− peak", [middle - 106.0, y], Align::Right);
            canvas.text("+ peak", [middle + 106.0, y], Align::Left);
        }
    }

    pub(super) fn labels(&self) -> Table {
        let mut table = Table::new(&["panel"]);
        self.panels.iter().flatten().for_each(|panel| table.add([panel.label.clone()]));
        table
    }

    pub(super) fn data(&self) -> Table {
        let values: &[&str] =
            if self.has_fields() { &["value"] } else { &["red", "green", "blue"] };
        let mut table = Table::new(&[&["panel", "x", "y"], values].concat());
        for panel in self.panels.iter().flatten() {
            let [width, height] = panel.picture.size();
            for (i, j) in (0..height).flat_map(|j| (0..width).map(move |i| (i, j))) {
                let colour = || {
                    panel.picture.rgb()[3 * ((height - 1 - j) * width + i)..][..3]
                        .iter()
                        .map(u8::to_string)
                        .collect()
                };
                let values: Vec<String> = panel
                    .field
                    .as_ref()
                    .map_or_else(colour, |field| vec![datum(field[j * width + i].into())]);
                table.add(
                    [panel.label.clone(), i.to_string(), j.to_string()].into_iter().chain(values),
                );
            }
        }
        table
    }
}
