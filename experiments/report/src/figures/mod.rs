//! Figures, drawn as SVG and converted to PDF and PNG, each with its caption and its data as CSV.
//! Nothing here knows of measurements: the rest of the crate turns those into figures.

mod axis;
mod bars;
mod canvas;
mod export;
mod legend;
mod lines;
mod map;
mod panels;
mod plot_area;
mod series;
mod style;

pub use axis::{Axis, Scale};
pub use bars::{Bar, Bars};
pub use canvas::missing_letters;
use canvas::{Align, Canvas, LINE};
use eddylab_formats::table::Table;
use eddylab_lab::record::PlotStyle;
pub use export::Drawing;
pub use lines::Lines;
pub use map::Map;
pub use panels::{Panel, Panels};
pub use series::{Mark, Series};

pub struct Figure {
    /// The stem of the figure's file names.
    pub name: String,
    pub title: String,
    /// What is particular to this figure. See [`Figure::full_caption`].
    pub caption: String,
    /// What its whiskers or bands mean, if it has any.
    pub band: String,
    /// The seeds behind it, in words.
    pub seeds: String,
    /// The machines that measured it.
    pub machine: String,
    pub body: Body,
    pub look: PlotStyle,
    /// Drawn across the top of the figure, so that every copy of it carries the warning.
    pub warning: Option<&'static str>,
    /// The figure shows the user's own picture, so its pixels stay out of pages and tables.
    pub is_private: bool,
    /// A page shows it only among its section's details.
    pub is_folded: bool,
}

pub enum Body {
    /// One plot above the other, with one legend.
    Lines(Vec<Lines>),
    Bars(Bars),
    Panels(Panels),
    Map(Map),
}

impl From<Lines> for Body {
    fn from(lines: Lines) -> Self {
        Self::Lines(vec![lines])
    }
}

/// The default width, which is a journal's column, and the default font size in points.
const COLUMN_MM: f64 = 85.0;
const POINTS: f64 = 8.0;
const MM_PER_POINT: f64 = 25.4 / 72.0;
/// The smallest and largest layout width. Outside them, the text is scaled with the figure.
const LAYOUT_WIDTHS: [f64; 2] = [230.0, 2400.0];

impl Figure {
    /// A figure of one seed.
    pub fn new(
        name: impl Into<String>,
        title: impl Into<String>,
        caption: impl Into<String>,
        body: impl Into<Body>,
    ) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            caption: caption.into(),
            band: "Whiskers are 95% intervals over the seeds.".to_owned(),
            seeds: "one seed".to_owned(),
            machine: String::new(),
            body: body.into(),
            look: PlotStyle::default(),
            warning: None,
            is_private: false,
            is_folded: false,
        }
    }

    pub fn with_seeds(self, seeds: String) -> Self {
        Self { seeds, ..self }
    }

    pub fn with_band(self, band: impl Into<String>) -> Self {
        Self { band: band.into(), ..self }
    }

    pub fn folded(self) -> Self {
        Self { is_folded: true, ..self }
    }

    /// The caption, the meaning of any band, and where the data came from.
    pub fn full_caption(&self) -> String {
        let has_band = match &self.body {
            Body::Lines(plots) => {
                plots.iter().flat_map(Lines::marks).any(|own| own.interval.is_some())
            }
            Body::Bars(bars) => bars.bars.iter().any(|bar| bar.whisker.is_some()),
            Body::Panels(_) | Body::Map(_) => false,
        };
        let source = match &*self.seeds {
            "" => format!("Run on {}.", self.machine),
            seeds => format!("From {seeds}, on {}.", self.machine),
        };
        let parts = [self.caption.trim(), if has_band { &self.band } else { "" }, &source];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
    }

    fn plots(&mut self) -> &mut [Lines] {
        if let Body::Lines(plots) = &mut self.body { plots } else { &mut [] }
    }

    /// The names of its series.
    pub fn series(&self) -> Vec<&str> {
        match &self.body {
            Body::Lines(plots) => {
                plots.iter().flat_map(|own| &own.series).map(|own| &*own.backend).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Applies `look` on top of the current one. Series that the figure lacks are ignored.
    pub fn restyle(&mut self, look: &PlotStyle) {
        (self.look.width_mm, self.look.font_size) =
            (look.width_mm.or(self.look.width_mm), look.font_size.or(self.look.font_size));
        self.plots().iter_mut().for_each(|lines| lines.restyle(look));
    }

    /// A figure that needs more than the default width gets it. One that needs more than the user's
    /// width shrinks.
    pub fn draw(&self) -> Drawing {
        let unit = self.look.font_size.unwrap_or(POINTS) * MM_PER_POINT / canvas::FONT_SIZE;
        let asked = self.look.width_mm.unwrap_or(COLUMN_MM);
        let width = (asked / unit).clamp(LAYOUT_WIDTHS[0], LAYOUT_WIDTHS[1]);
        let mut whole = Canvas::new([width, self.warning.map_or(0.0, |_| LINE + 2.0)]);
        if let Some(warning) = self.warning {
            whole.text(warning, [4.0, LINE / 2.0 + 1.0], Align::Left);
        }
        whole.append(match &self.body {
            Body::Lines(plots) => lines::draw(plots, width),
            Body::Bars(bars) => bars.draw(width),
            Body::Panels(panels) => panels.draw(width),
            Body::Map(map) => map.draw(width),
        });
        let unit = self.look.width_mm.map_or(unit, |mm| mm / whole.size[0]);
        Drawing { svg: whole.svg(&self.title, &self.full_caption(), unit), size: whole.size }
    }

    pub fn data(&self) -> Table {
        match &self.body {
            Body::Lines(plots) => lines::data(plots),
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
