//! Figures, drawn with plotters as SVG and PNG and converted to PDF, each with its data as CSV.
//! Nothing here knows of measurements: the rest of the crate turns those into figures.

mod axis;
mod bars;
mod canvas;
mod lines;
mod map;
mod panels;
mod style;

use std::sync::LazyLock;

pub use axis::{Axis, Scale};
pub use bars::Bars;
use base64::prelude::{BASE64_STANDARD, Engine};
pub use canvas::missing_letters;
use canvas::{Canvas, DETAIL, TEXT_HEIGHT};
use eddylab_lab::record::PlotStyle;
use image::RgbImage;
use image::imageops::{self, FilterType};
pub use lines::{HOLLOW, Lines, Mark, Series};
pub use map::Map;
pub use panels::{Panel, Panels};
use plotters::prelude::{BitMapBackend, DrawingBackend, SVGBackend};
use svg2pdf::usvg;

use eddylab_formats::picture;
use eddylab_formats::table::Table;

pub struct Figure {
    /// The stem of the figure's file names.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub body: Body,
    pub look: PlotStyle,
    /// Drawn across the top of the figure, so that every copy of it carries the warning.
    pub warning: Option<&'static str>,
    /// The figure shows the user's own picture, so its pixels stay out of pages and tables.
    pub is_private: bool,
}

pub enum Body {
    Lines(Lines),
    /// One above the other.
    Stacked(Vec<Lines>),
    Bars(Bars),
    Panels(Panels),
    Map(Map),
}

/// The pixels of a PNG for each unit of the layout.
const PNG_DETAIL: f64 = 2.0;
const POINTS_PER_MM: f64 = 72.0 / 25.4;
/// The default font size, in points.
const FONT_SIZE: f64 = 8.0;
/// The smallest and largest layout width. Outside them, the text is scaled with the figure.
const LAYOUT_WIDTHS: [f64; 2] = [230.0, 2400.0];

impl Figure {
    pub fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        caption: impl Into<String>,
        body: Body,
    ) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            caption: caption.into(),
            body,
            look: PlotStyle::default(),
            warning: None,
            is_private: false,
        }
    }

    /// The name with unsafe characters replaced. Names come from records, which may be edited.
    pub fn file_name(&self) -> String {
        self.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")
    }

    /// The names of its series.
    pub fn series(&self) -> Vec<&str> {
        match &self.body {
            Body::Lines(lines) => lines.series.iter().map(|series| &*series.backend).collect(),
            _ => Vec::new(),
        }
    }

    /// Applies `look` on top of the current one. Series that the figure lacks are ignored.
    pub fn restyle(&mut self, look: &PlotStyle) {
        (self.look.width_mm, self.look.font_size) =
            (look.width_mm.or(self.look.width_mm), look.font_size.or(self.look.font_size));
        if let Body::Lines(lines) = &mut self.body {
            lines.restyle(look);
        }
    }

    /// The points on paper for each unit of the layout.
    fn points(&self) -> f64 {
        self.look.width_mm.map_or(self.look.font_size.unwrap_or(FONT_SIZE) / TEXT_HEIGHT, |mm| {
            mm * POINTS_PER_MM / self.size()[0]
        })
    }

    /// The width and height in layout units, in which text has a fixed size.
    fn size(&self) -> [f64; 2] {
        let units =
            |mm: f64| mm * POINTS_PER_MM * TEXT_HEIGHT / self.look.font_size.unwrap_or(FONT_SIZE);
        let width = self
            .look
            .width_mm
            .map(|mm| units(mm).clamp(LAYOUT_WIDTHS[0], LAYOUT_WIDTHS[1]).round());
        let [width, height] = match &self.body {
            Body::Lines(lines) => lines.size(width),
            Body::Stacked(plots) => plots
                .iter()
                .map(|own| own.size(width))
                .fold([0.0_f64; 2], |all, own| [all[0].max(own[0]), all[1] + own[1]]),
            Body::Bars(bars) => bars.size(width),
            Body::Panels(panels) => panels.size(width),
            Body::Map(map) => map.size(width),
        };
        [width, height + self.warning.map_or(0.0, |_| canvas::HEADING)]
    }

    /// Draws all but the bitmaps, and returns those.
    fn draw(&self, backend: impl DrawingBackend) -> Vec<canvas::Bitmap> {
        let (mut canvas, width) =
            (Canvas::new(backend), self.look.width_mm.map(|_| self.size()[0]));
        if let Some(warning) = self.warning {
            canvas.head(warning);
        }
        match &self.body {
            Body::Lines(lines) => lines.draw(&canvas, width),
            Body::Stacked(plots) => {
                for lines in plots {
                    lines.draw(&canvas, width);
                    canvas.move_down(lines.size(width)[1]);
                }
            }
            Body::Bars(bars) => bars.draw(&canvas, width),
            Body::Panels(panels) => panels.draw(&mut canvas, width),
            Body::Map(map) => map.draw(&canvas, width),
        }
        canvas.finish()
    }

    fn pixels(&self) -> (u32, u32) {
        self.size().map(|units| (units * DETAIL) as u32).into()
    }

    /// The figure as SVG, sized in millimetres if the user set a width or a font size.
    pub fn svg(&self) -> String {
        let mut drawn = String::new();
        let bitmaps = self.draw(SVGBackend::with_string(&mut drawn, self.pixels()));
        let inside =
            drawn.split_once('>').and_then(|(_, rest)| rest.trim_end().strip_suffix("</svg>"));
        let ((wide, high), is_sized) =
            (self.pixels(), self.look.width_mm.or(self.look.font_size).is_some());
        let [width, height] = self.size().map(|units| match is_sized {
            true => format!("{}mm", (units * self.points() / POINTS_PER_MM) as f32),
            false => units.to_string(),
        });
        let svg = maud::html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (wide) " " (high) }
                role="img" stroke-linejoin="round" {
                title { (canvas::printable(&self.title)) }
                (maud::PreEscaped(inside.unwrap_or_default()))
                @for bitmap in bitmaps {
                    @let [x, y, width, height] = bitmap.place.map(|units| units * DETAIL);
                    image x=(x) y=(y) width=(width) height=(height) preserveAspectRatio="none"
                        href={ "data:image/png;base64," (BASE64_STANDARD.encode(picture::png(&bitmap.image))) } {}
                }
            }
        };
        svg.into_string()
    }

    /// Its [`svg`](Self::svg) as vectors, with the font embedded.
    pub fn pdf(&self, svg: &str) -> Result<Vec<u8>, String> {
        static OPTIONS: LazyLock<usvg::Options> = LazyLock::new(|| {
            let mut options = usvg::Options::default();
            options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
            options
        });
        let tree = usvg::Tree::from_str(svg, &OPTIONS).map_err(|cause| cause.to_string())?;
        let page = svg2pdf::PageOptions {
            dpi: 72.0 * tree.size().width() / (self.size()[0] * self.points()) as f32,
        };
        svg2pdf::to_pdf(&tree, svg2pdf::ConversionOptions::default(), page)
            .map_err(|cause| cause.to_string())
    }

    /// The figure as PNG, supersampled to smooth the lines.
    pub fn png(&self) -> Vec<u8> {
        let (wide, high) = self.pixels();
        let mut large = RgbImage::new(wide, high);
        let bitmaps = self.draw(BitMapBackend::with_buffer(&mut large, (wide, high)));
        let [width, height] = self.size().map(|units| (units * PNG_DETAIL) as u32);
        let mut image = imageops::thumbnail(&large, width, height);
        for bitmap in bitmaps {
            let [x, y, width, height] =
                bitmap.place.map(|units| (units * PNG_DETAIL).round() as u32);
            let sized =
                imageops::resize(&bitmap.image, width.max(1), height.max(1), FilterType::Triangle);
            imageops::replace(&mut image, &sized, x.into(), y.into());
        }
        picture::png(&image)
    }

    pub fn data(&self) -> Table {
        match &self.body {
            Body::Lines(lines) => Lines::data(std::slice::from_ref(lines)),
            Body::Stacked(plots) => Lines::data(plots),
            Body::Bars(bars) => bars.data(),
            Body::Panels(panels) if self.is_private => panels.labels(),
            Body::Panels(panels) => panels.data(),
            Body::Map(map) => map.data(),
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
