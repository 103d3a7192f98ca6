//! Pictures and fields, side by side.

use eddylab_simulation::scene::Picture;

use super::canvas::{Align, Canvas, LINE, shortened, text_width};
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
    /// Each part between commas or colons gets a line of its own.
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
const GAP: f64 = 4.0;
/// The least width of a panel, and the most that its label may ask for.
const PANEL_WIDTHS: [f64; 2] = [60.0, 160.0];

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

    fn lines(&self) -> Vec<String> {
        let peak =
            self.field.iter().map(|field| format!("peak {}", format::number(largest(field))));
        self.label.split([',', ':']).map(|own| own.trim().to_owned()).chain(peak).collect()
    }
}

impl Panels {
    fn has_fields(&self) -> bool {
        self.panels.iter().flatten().any(|panel| panel.field.is_some())
    }

    pub(super) fn draw(&self, width: f64) -> Canvas {
        let (shown, columns) = (|| self.panels.iter().flatten(), self.columns as f64);
        let size = shown().next().map_or([1; 2], |panel| panel.picture.size()).map(|n| n as f64);
        let widest = shown().flat_map(Panel::lines).map(|own| text_width(&own)).fold(0.0, f64::max);
        let room =
            ((width + GAP) / columns - GAP).max(widest.clamp(PANEL_WIDTHS[0], PANEL_WIDTHS[1]));
        let [wide, high] = size.map(|side| side * (room / size[0]).min(1.5 * room / size[1]));
        let lines = shown().map(|panel| panel.lines().len()).max().unwrap_or(0);
        let cell = [room + GAP, high + GAP + LINE * lines as f64];
        let bottom = cell[1] * self.panels.len().div_ceil(self.columns) as f64;
        let mut canvas = Canvas::new([
            cell[0] * columns - GAP,
            bottom + if self.has_fields() { LINE } else { 0.0 },
        ]);
        for (n, panel) in self.panels.iter().enumerate() {
            let Some(panel) = panel else { continue };
            let (middle, top) = (
                cell[0] * (n % self.columns) as f64 + room / 2.0,
                cell[1] * (n / self.columns) as f64,
            );
            canvas.bitmap([middle - wide / 2.0, top, wide, high], &to_image(&panel.picture));
            for (line, text) in panel.lines().iter().enumerate() {
                let y = top + high + 1.0 + LINE * (line as f64 + 0.5);
                canvas.text(&shortened(text, cell[0]), [middle, y], Align::Centre);
            }
        }
        if self.has_fields() {
            let [middle, y] = [canvas.size[0] / 2.0, bottom + LINE / 2.0];
            let ramp = Picture::paint([129, 1], |[i, _]| shade(i as f64 / 64.0 - 1.0));
            canvas.bitmap([middle - 60.0, y - 4.0, 120.0, 8.0], &to_image(&ramp));
            canvas.text("− peak", [middle - 66.0, y], Align::Right);
            canvas.text("+ peak", [middle + 66.0, y], Align::Left);
        }
        canvas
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
