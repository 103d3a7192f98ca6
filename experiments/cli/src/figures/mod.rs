//! Figures, drawn with plotters as SVG and PNG, each with its data as CSV. Nothing here knows of
//! records: `report` turns those into figures.

mod axis;
mod bars;
mod canvas;
mod lines;
mod panels;
mod style;

pub use axis::{Axis, Scale};
pub use bars::Bars;
use base64::prelude::{BASE64_STANDARD, Engine};
use canvas::{Canvas, DETAIL};
use image::RgbImage;
use image::imageops::{self, FilterType};
pub use lines::{Lines, Mark, Series};
pub use panels::{Panel, Panels};
use plotters::prelude::{BitMapBackend, DrawingBackend, SVGBackend};

use crate::files::picture;
use crate::table::Table;

pub struct Figure {
    /// Of its files.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub body: Body,
}

pub enum Body {
    Lines(Lines),
    Bars(Bars),
    Panels(Panels),
}

/// The pixels of a PNG for each point.
const PNG_DETAIL: f64 = 2.0;

impl Figure {
    /// In points.
    fn size(&self) -> [f64; 2] {
        match &self.body {
            Body::Lines(lines) => lines.size(),
            Body::Bars(bars) => bars.size(),
            Body::Panels(panels) => panels.size(),
        }
    }

    /// Draws all but the bitmaps, and returns those.
    fn draw(&self, backend: impl DrawingBackend, warning: Option<&str>) -> Vec<canvas::Bitmap> {
        let mut canvas = Canvas::new(backend);
        match &self.body {
            Body::Lines(lines) => lines.draw(&canvas),
            Body::Bars(bars) => bars.draw(&canvas),
            Body::Panels(panels) => panels.draw(&mut canvas),
        }
        warning
            .into_iter()
            .for_each(|warning| canvas.text(warning, [4.0, 7.0], canvas::Align::Left));
        canvas.finish()
    }

    fn pixels(&self) -> (u32, u32) {
        self.size().map(|points| (points * DETAIL) as u32).into()
    }

    /// A `warning` is written across the top.
    pub fn svg(&self, warning: Option<&str>) -> String {
        let mut drawn = String::new();
        let bitmaps = self.draw(SVGBackend::with_string(&mut drawn, self.pixels()), warning);
        let inside =
            drawn.split_once('>').and_then(|(_, rest)| rest.trim_end().strip_suffix("</svg>"));
        let ([width, height], (wide, high)) = (self.size(), self.pixels());
        let svg = maud::html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (wide) " " (high) }
                role="img" stroke-linejoin="round" {
                title { (self.title) }
                (maud::PreEscaped(inside.unwrap_or_default()))
                @for bitmap in bitmaps {
                    @let [x, y, width, height] = bitmap.place.map(|points| points * DETAIL);
                    image x=(x) y=(y) width=(width) height=(height) preserveAspectRatio="none"
                        href={ "data:image/png;base64," (BASE64_STANDARD.encode(picture::png(&bitmap.image))) } {}
                }
            }
        };
        svg.into_string()
    }

    /// It is drawn larger and shrunk, which smooths the lines.
    pub fn png(&self, warning: Option<&str>) -> Vec<u8> {
        let (wide, high) = self.pixels();
        let mut large = RgbImage::new(wide, high);
        let bitmaps = self.draw(BitMapBackend::with_buffer(&mut large, (wide, high)), warning);
        let [width, height] = self.size().map(|points| (points * PNG_DETAIL) as u32);
        let mut image = imageops::thumbnail(&large, width, height);
        for bitmap in bitmaps {
            let [x, y, width, height] =
                bitmap.place.map(|points| (points * PNG_DETAIL).round() as u32);
            let sized =
                imageops::resize(&bitmap.image, width.max(1), height.max(1), FilterType::Triangle);
            imageops::replace(&mut image, &sized, x.into(), y.into());
        }
        picture::png(&image)
    }

    pub fn data(&self) -> Table {
        match &self.body {
            Body::Lines(lines) => lines.data(),
            Body::Bars(bars) => bars.data(),
            Body::Panels(panels) => panels.data(),
        }
    }
}

/// A number for a CSV file, to six digits. It is empty if there is none.
pub fn datum(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => String::new(),
        size if size < 1e9 && size.fract() == 0.0 => value.to_string(),
        _ => format!("{value:.5e}"),
    }
}
