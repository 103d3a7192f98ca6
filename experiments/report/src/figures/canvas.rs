//! Lines, shapes and text on a plotters backend, placed in units from the top left.

use std::sync::Once;

use image::RgbImage;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Backend pixels per layout unit. Plotters rounds to whole pixels, so a unit is several of them.
pub const DETAIL: f64 = 4.0;
pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const FONT: &str = "DejaVu Sans, Verdana, sans-serif";
const FONT_SIZE: f64 = 14.0;

/// Plotters takes a font's size to be the height of its line, which is 1.24 times that of its text.
pub const TEXT_HEIGHT: f64 = FONT_SIZE / 1.24;

/// The height of the strip that a heading takes.
pub const HEADING: f64 = 18.0;

pub type Point = [f64; 2];

pub enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and rotated to read upwards.
    Upright,
}

/// A picture to lay over a drawing.
pub struct Bitmap {
    /// Left, top, width and height.
    pub place: [f64; 4],
    pub image: RgbImage,
}

pub struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    bitmaps: Vec<Bitmap>,
}

fn pixel(point: Point) -> (i32, i32) {
    point.map(|points| (points * DETAIL).round() as i32).into()
}

fn font() -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let registered =
            plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular());
        assert!(registered.is_ok(), "the embedded font is valid");
    });
    FontDesc::new(FontFamily::Name(FONT), FONT_SIZE * DETAIL, FontStyle::Normal)
}

/// The letters of some text that the font does not have.
pub fn missing_letters(text: &str) -> impl Iterator<Item = char> {
    let face =
        ttf_parser::Face::parse(dejavu::sans::regular(), 0).expect("the embedded font is valid");
    text.chars().filter(move |&c| !c.is_ascii() && face.glyph_index(c).is_none())
}

/// The width of `text`, in layout units.
pub fn text_width(text: &str) -> f64 {
    font().box_size(&printable(text)).map_or(0.0, |size| f64::from(size.0) / DETAIL)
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

const IN_MEMORY: &str = "drawing in memory cannot fail";

impl<B: DrawingBackend> Canvas<B> {
    pub fn new(backend: B) -> Self {
        let area = backend.into_drawing_area();
        area.fill(&WHITE).expect(IN_MEMORY);
        Self { area, bitmaps: Vec::new() }
    }

    /// Writes a heading, and moves the origin below it, so that nothing is drawn over it.
    pub fn head(&mut self, heading: &str) {
        self.text(heading, [4.0, HEADING / 2.0], Align::Left);
        self.move_down(HEADING);
    }

    /// Moves the origin down.
    pub fn move_down(&mut self, height: f64) {
        self.area = self.area.margin((height * DETAIL) as u32, 0, 0, 0);
    }

    pub fn text(&self, text: &str, at: Point, align: Align) {
        let (side, turn) = match align {
            Align::Left => (HPos::Left, FontTransform::None),
            Align::Centre => (HPos::Center, FontTransform::None),
            Align::Right => (HPos::Right, FontTransform::None),
            Align::Upright => (HPos::Center, FontTransform::Rotate270),
        };
        let style = font().transform(turn).color(&INK).pos(Pos::new(side, VPos::Center));
        self.area.draw_text(&printable(text), &style, pixel(at)).expect(IN_MEMORY);
    }

    pub fn line(&self, points: &[Point], colour: RGBColor, width: f64) {
        let mut pixels: Vec<_> = points.iter().copied().map(pixel).collect();
        pixels.dedup();
        // A bitmap's thick paths spike at sharp corners, so each segment is drawn alone.
        for segment in pixels.windows(2) {
            let style = colour.stroke_width((width * DETAIL).round() as u32);
            self.area.draw(&PathElement::new(segment, style)).expect(IN_MEMORY);
        }
    }

    /// A line that is on and off for the lengths in `pattern`, in turn. No lengths make it solid.
    pub fn dashes(&self, points: &[Point], colour: RGBColor, width: f64, pattern: &[f64]) {
        let mut lengths = pattern.iter().copied().cycle();
        let (mut left, mut is_on) = (lengths.next().unwrap_or(f64::INFINITY), true);
        for pair in points.windows(2) {
            let (mut from, to) = (pair[0], pair[1]);
            loop {
                let length = (to[0] - from[0]).hypot(to[1] - from[1]);
                let end = if length <= left {
                    to
                } else {
                    [0, 1].map(|a| from[a] + (to[a] - from[a]) * left / length)
                };
                if is_on {
                    self.line(&[from, end], colour, width);
                }
                if length <= left {
                    left -= length;
                    break;
                }
                (from, left, is_on) = (end, lengths.next().unwrap_or(f64::INFINITY), !is_on);
            }
        }
    }

    pub fn polygon(&self, corners: impl IntoIterator<Item = Point>, colour: RGBColor) {
        let corners: Vec<_> = corners.into_iter().map(pixel).collect();
        self.area.draw(&Polygon::new(corners, colour.filled())).expect(IN_MEMORY);
    }

    pub fn rectangle(&self, from: Point, to: Point, colour: RGBColor) {
        self.area
            .draw(&Rectangle::new([pixel(from), pixel(to)], colour.filled()))
            .expect(IN_MEMORY);
    }

    pub fn bitmap(&mut self, mut place: [f64; 4], image: RgbImage) {
        place[1] += f64::from(self.area.get_base_pixel().1) / DETAIL;
        self.bitmaps.push(Bitmap { place, image });
    }

    pub fn finish(self) -> Vec<Bitmap> {
        self.area.present().expect(IN_MEMORY);
        self.bitmaps
    }
}
