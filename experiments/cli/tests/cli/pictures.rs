//! Pictures must start the smoke as a viewer shows them.

use image::{DynamicImage, ImageFormat, Rgb, RgbImage, RgbaImage};
use jpeg_encoder::ColorType;

use crate::fixture::Fixture;

/// The quarters of a picture that is twice as wide as high, from the top left.
const QUARTERS: [[u8; 3]; 4] = [[250, 0, 0], [0, 200, 0], [0, 0, 250], [255, 255, 255]];

fn flag(height: u32) -> RgbImage {
    RgbImage::from_fn(2 * height, height, |x, y| {
        Rgb(QUARTERS[(x / height + 2 * (2 * y / height)) as usize])
    })
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn jpeg(data: &[u8], size: [u16; 2], colours: ColorType, orientation: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, 98);
    let exif = [
        &b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"[..],
        &[orientation, 0, 0, 0, 0, 0, 0, 0],
    ]
    .concat();
    encoder.add_app_segment(1, &exif).unwrap();
    encoder.encode(data, size[0], size[1], colours).unwrap();
    bytes
}

fn paletted() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 4, 2);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(QUARTERS.as_flattened());
    encoder.write_header().unwrap().write_image_data(&[0, 0, 1, 1, 2, 2, 3, 3]).unwrap();
    bytes
}

/// The corners of the first frame. Every file is called a PNG, whatever it is.
fn corners(bytes: &[u8]) -> [[u8; 3]; 4] {
    let fixture = Fixture::new();
    fixture.write("picture.png", bytes);
    fixture.succeed("simulate dissolve --image picture.png --frames 1 --scale 1 --out run");
    let frame = image::open(fixture.path("run/frame-0000.png")).unwrap().into_rgb8();
    assert_eq!(frame.dimensions(), (128, 64));
    [(2, 2), (125, 2), (2, 61), (125, 61)].map(|(x, y)| frame.get_pixel(x, y).0)
}

#[test]
fn every_kind_of_file_shows_the_same_picture_the_right_way_up() {
    let clear_corner = RgbaImage::from_fn(64, 32, |x, y| match flag(32).get_pixel(x, y).0 {
        [255, 255, 255] => [9, 9, 9, 0].into(),
        [red, green, blue] => [red, green, blue, 255].into(),
    });
    let inks: Vec<u8> = flag(32)
        .pixels()
        .flat_map(|pixel| [255 - pixel[0], 255 - pixel[1], 255 - pixel[2], 0])
        .collect();
    for (kind, bytes) in [
        ("PNG", encode(flag(300), ImageFormat::Png)),
        ("16 bits", encode(DynamicImage::from(flag(32)).into_rgb16(), ImageFormat::Png)),
        ("transparent", encode(clear_corner, ImageFormat::Png)),
        ("paletted and tiny", paletted()),
        ("BMP", encode(flag(32), ImageFormat::Bmp)),
        ("WebP", encode(flag(32), ImageFormat::WebP)),
        ("JPEG", jpeg(&flag(32), [64, 32], ColorType::Rgb, 1)),
        ("EXIF", jpeg(&image::imageops::rotate270(&flag(32)), [32, 64], ColorType::Rgb, 6)),
        ("CMYK", jpeg(&inks, [64, 32], ColorType::Cmyk, 1)),
        ("YCCK", jpeg(&inks, [64, 32], ColorType::CmykAsYcck, 1)),
    ] {
        let found = corners(&bytes);
        let mut pairs = found.as_flattened().iter().zip(QUARTERS.as_flattened());
        assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= 4), "{kind}: {found:?}");
    }
    let grey =
        image::GrayImage::from_fn(64, 32, |x, y| [if x < 32 && y < 16 { 200 } else { 30 }].into());
    assert_eq!(corners(&encode(grey, ImageFormat::Png)), [[200; 3], [30; 3], [30; 3], [30; 3]]);
}

#[test]
fn a_uniform_picture_stays_still() {
    let fixture = Fixture::new();
    fixture.write(
        "flat.png",
        encode(RgbImage::from_pixel(7, 5, Rgb([77, 140, 203])), ImageFormat::Png),
    );
    let ran = fixture.succeed(
        "simulate dissolve --image flat.png --grid 24x16 --frames 5 --scale 1 --out run --json",
    );
    assert_eq!(
        (&ran.json()["divergence"], &ran.json()["mean_iterations"]),
        (&0.0.into(), &0.0.into())
    );
    assert_eq!(fixture.read("run/frame-0000.png"), fixture.read("run/frame-0004.png"));
}

#[test]
fn a_file_that_is_no_whole_picture_is_refused_before_any_output() {
    let (fixture, png, jpeg) = (
        Fixture::new(),
        encode(flag(32), ImageFormat::Png),
        jpeg(&flag(32), [64, 32], ColorType::Rgb, 1),
    );
    for (bytes, cause) in [
        (&b"words"[..], "not a PNG"),
        (b"", "empty"),
        (&png[..png.len() / 2], "truncated"),
        (&jpeg[..jpeg.len() - 30], "truncated"),
    ] {
        fixture.write("photo.jpg", bytes);
        fixture.fail("reproduce --image photo.jpg --out run", 2, &["photo.jpg", cause]);
        assert!(!fixture.path("run").exists());
    }
}
