//! A drawn figure, as SVG, PDF and PNG.

use std::sync::LazyLock;

use eddylab_formats::picture;
use image::{DynamicImage, RgbaImage};
use resvg::tiny_skia::{Pixmap, Transform};
use svg2pdf::usvg;

/// The pixels of a PNG for each layout unit, which at 8 pt is 305 to an inch.
const PNG_DETAIL: f64 = 3.0;

pub struct Drawing {
    pub svg: String,
    /// In layout units.
    pub size: [f64; 2],
}

impl Drawing {
    fn tree(&self) -> Result<usvg::Tree, String> {
        static OPTIONS: LazyLock<usvg::Options> = LazyLock::new(|| {
            let mut options = usvg::Options::default();
            options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
            options
        });
        usvg::Tree::from_str(&self.svg, &OPTIONS).map_err(|cause| cause.to_string())
    }

    /// As vectors, with the font embedded.
    pub fn pdf(&self) -> Result<Vec<u8>, String> {
        let page = svg2pdf::PageOptions { dpi: usvg::Options::default().dpi };
        svg2pdf::to_pdf(&self.tree()?, svg2pdf::ConversionOptions::default(), page)
            .map_err(|cause| cause.to_string())
    }

    pub fn png(&self) -> Result<Vec<u8>, String> {
        let (tree, [width, height]) =
            (self.tree()?, self.size.map(|own| (own * PNG_DETAIL) as u32));
        let mut pixels = Pixmap::new(width, height).ok_or("the figure has no area")?;
        let scale = width as f32 / tree.size().width();
        pixels.fill(resvg::tiny_skia::Color::WHITE);
        resvg::render(&tree, Transform::from_scale(scale, scale), &mut pixels.as_mut());
        let image = RgbaImage::from_raw(width, height, pixels.take()).expect("it has that size");
        Ok(picture::png(&DynamicImage::from(image).into_rgb8()))
    }
}
