//! Lines, shapes and text as SVG, placed in layout units from the top left.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use eddylab_formats::picture;
use image::RgbImage;
use maud::{Markup, PreEscaped, html};
use ttf_parser::Face;

/// The size of all text, in layout units.
pub const FONT_SIZE: f64 = 11.25;
/// The distance between lines of text.
pub const LINE: f64 = 14.0;
pub const INK: Colour = Colour(0x222222);
pub const WHITE: Colour = Colour(0xffffff);

pub type Point = [f64; 2];

/// As `0xrrggbb`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub u32);

impl maud::Render for Colour {
    fn render(&self) -> Markup {
        PreEscaped(format!("#{:06x}", self.0))
    }
}

pub enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and rotated to read upwards.
    Upright,
}

pub struct Canvas {
    pub size: [f64; 2],
    elements: String,
}

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the embedded font is valid"));

/// The letters of some text that the font does not have.
pub fn missing_letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|&c| !c.is_ascii() && FACE.glyph_index(c).is_none())
}

/// The width of `text`, in layout units.
pub fn text_width(text: &str) -> f64 {
    let em = FACE.units_per_em();
    let advance = |c| FACE.glyph_index(c).and_then(|own| FACE.glyph_hor_advance(own)).unwrap_or(em);
    FONT_SIZE * text.chars().map(|c| f64::from(advance(c))).sum::<f64>() / f64::from(em)
}

/// Text without the characters that XML cannot hold.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Text that is cut to fit a width.
pub fn shortened(text: &str, width: f64) -> String {
    let cut = |length: usize| text.chars().take(length).chain(['…']).collect::<String>();
    let mut candidates =
        [text.to_owned()].into_iter().chain((1..text.chars().count().min(200)).rev().map(cut));
    candidates.find(|own| text_width(own) <= width).unwrap_or_default()
}

fn rounded(units: f64) -> f64 {
    (units * 100.0).round() / 100.0
}

fn listed(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(|&own| rounded(own).to_string())).join(" ")
}

impl Canvas {
    pub fn new(size: [f64; 2]) -> Self {
        Self { size, elements: String::new() }
    }

    fn add(&mut self, element: Markup) {
        self.elements += &element.0;
    }

    /// Grows downwards, to hold another canvas below this one.
    pub fn append(&mut self, below: Self) {
        let top = rounded(self.size[1]);
        self.add(
            html! { g transform={ "translate(0 " (top) ")" } { (PreEscaped(below.elements)) } },
        );
        self.size = [self.size[0].max(below.size[0]), top + below.size[1]];
    }

    /// Writes one line, with the middle of its height at `at`.
    pub fn text(&mut self, text: &str, at: Point, align: Align) {
        let (anchor, turn) = match align {
            Align::Left => (None, None),
            Align::Centre => (Some("middle"), None),
            Align::Right => (Some("end"), None),
            Align::Upright => (Some("middle"), Some(format!("rotate(-90 {})", listed(&at)))),
        };
        let [x, y] = [at[0], at[1] + 0.33 * FONT_SIZE].map(rounded);
        self.add(
            html! { text x=(x) y=(y) text-anchor=[anchor] transform=[turn] { (printable(text)) } },
        );
    }

    pub fn line(&mut self, points: &[Point], colour: Colour, width: f64) {
        self.dashes(points, colour, width, &[]);
    }

    /// A line that is on and off for the lengths in `pattern`, in turn. No lengths make it solid.
    pub fn dashes(&mut self, points: &[Point], colour: Colour, width: f64, pattern: &[f64]) {
        let pattern = (!pattern.is_empty()).then(|| listed(pattern));
        self.add(html! {
            polyline points=(listed(points.as_flattened())) fill="none" stroke=(colour)
                stroke-width=(width) stroke-dasharray=[pattern] {}
        });
    }

    pub fn polygon(&mut self, corners: &[Point], fill: Colour, outline: Colour, width: f64) {
        self.add(html! {
            polygon points=(listed(corners.as_flattened())) fill=(fill) stroke=(outline) stroke-width=(width) {}
        });
    }

    /// A polygon that lets what is below it show.
    pub fn tint(&mut self, corners: &[Point], colour: Colour) {
        self.add(html! { polygon points=(listed(corners.as_flattened())) fill=(colour) fill-opacity="0.18" {} });
    }

    pub fn rectangle(&mut self, from: Point, to: Point, colour: Colour) {
        self.polygon(&[from, [to[0], from[1]], to, [from[0], to[1]]], colour, WHITE, 0.5);
    }

    /// `place` is its left, its top, its width and its height.
    pub fn bitmap(&mut self, place: [f64; 4], image: &RgbImage) {
        let [x, y, width, height] = place.map(rounded);
        self.add(html! {
            image x=(x) y=(y) width=(width) height=(height) preserveAspectRatio="none"
                href={ "data:image/png;base64," (BASE64_STANDARD.encode(picture::png(image))) } {}
        });
    }

    /// The whole SVG file, with `unit` millimetres to a layout unit.
    pub fn svg(&self, title: &str, description: &str, unit: f64) -> String {
        let [width, height] = self.size;
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width={ ((width * unit) as f32) "mm" } height={ ((height * unit) as f32) "mm" }
                viewBox={ "0 0 " (listed(&self.size)) } role="img" stroke-linejoin="round" fill=(INK)
                font-family="DejaVu Sans, Verdana, sans-serif" font-size=(FONT_SIZE) {
                title { (printable(title)) }
                desc { (printable(description)) }
                rect width=(width) height=(height) fill=(WHITE) {}
                (PreEscaped(&self.elements))
            }
        };
        svg.into_string()
    }
}
