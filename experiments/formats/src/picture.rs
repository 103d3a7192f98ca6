//! Reads pictures as an image viewer shows them, and encodes PNG.

use std::io::{Cursor, Read};
use std::path::Path;

use eddylab_simulation::scene::Picture;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbImage};

use super::Input;
use crate::failure::{Failure, Result};
use crate::memory;

const MAX_PIXELS: u64 = 250_000_000;
const MAX_BYTES: u64 = 1 << 30;

/// Reads a picture of any supported format, applies its orientation, and composites it over white.
pub fn read(path: &Path) -> Result<Picture> {
    let image = decode(path).map_err(|cause| Failure::file(path, cause))?;
    let size = [image.width(), image.height()].map(|n| n as usize);
    let over_white = |pixel: &image::Rgba<u8>| {
        let [red, green, blue, alpha] = pixel.0.map(u32::from);
        [red, green, blue].map(|value| ((value * alpha + 255 * (255 - alpha) + 127) / 255) as u8)
    };
    let rgb = match image.color().has_alpha() {
        true => image.into_rgba8().pixels().flat_map(over_white).collect(),
        false => image.into_rgb8().into_raw(),
    };
    Picture::new(size, rgb).map_err(|cause| Failure::file(path, cause))
}

/// [`read`], shrunk to at most 1536 pixels a side, so an experiment downsamples a photo only once.
pub fn read_shrunk(path: &Path) -> Result<Picture> {
    read(path).map(|picture| picture.shrunk(1536))
}

fn decode(path: &Path) -> Result<DynamicImage, String> {
    let mut bytes = Vec::new();
    let most = MAX_BYTES.min(memory::max_items(4) as u64);
    let read = Input::open(path)?.bytes.take(most + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| format!("cannot read it: {cause}"))? as u64 > most {
        memory::require(bytes.len() as u64, 4, "bytes or more")?;
        return Err("the file is too large: the limit is 1 GB".to_owned());
    }
    let unknown =
        || "it is not a PNG, JPEG, WebP, GIF or BMP picture: convert it to one".to_owned();
    let format = image::guess_format(&bytes).ok().filter(|format| format.reading_enabled());
    let format = format.ok_or_else(unknown)?;
    if format == image::ImageFormat::Jpeg && is_cut_short(&bytes) {
        return Err("the picture is truncated".to_owned());
    }
    let damaged = |cause: ImageError| format!("the picture is damaged or truncated: {cause}");
    let mut decoder =
        ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(format!(
            "{width} by {height} pixels is too large: the limit is {MAX_PIXELS} pixels"
        ));
    }
    // Two copies exist at once: the decoded image, and the rotated or converted one.
    let (pixels, each) =
        (u64::from(width) * u64::from(height), decoder.color_type().bytes_per_pixel());
    memory::require(pixels, 2 * u64::from(each).max(5), "pixels")?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Whether a JPEG is truncated, which the decoder would silently fill in. A complete file has an
/// end marker after its first scan.
fn is_cut_short(jpeg: &[u8]) -> bool {
    let mut rest = &jpeg[2..];
    loop {
        rest = match *rest {
            [0xff, 0xda, ..] => return !rest.windows(2).any(|pair| pair == [0xff, 0xd9]),
            [0xff, 0xff, ..] => &rest[1..],
            [0xff, _, high, low, ..] => {
                rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or(&[])
            }
            _ => return false,
        };
    }
}

pub fn to_image(picture: &Picture) -> RgbImage {
    let [width, height] = picture.size().map(|n| n as u32);
    RgbImage::from_raw(width, height, picture.rgb().to_vec()).expect("a picture has all its pixels")
}

pub fn png(image: &RgbImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Level(3), FilterType::Adaptive);
    image.write_with_encoder(encoder).expect("writing to memory cannot fail");
    bytes
}
