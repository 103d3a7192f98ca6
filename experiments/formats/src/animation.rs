//! A looping GIF.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use image::RgbImage;

use super::output::Folder;
use crate::failure::{Failure, Result};

/// The most pixels along a side of a GIF.
pub const LONGEST: usize = u16::MAX as usize;

pub struct Animation {
    path: PathBuf,
    encoder: gif::Encoder<BufWriter<File>>,
    seconds: f64,
}

impl Animation {
    /// Creates a GIF for frames of `[width, height]` pixels, each at most [`LONGEST`].
    pub fn create(folder: &Folder, name: &str, size: [usize; 2]) -> Result<Self> {
        let (file, path) = (BufWriter::new(folder.create(name)?), &folder.path(name));
        let create = || -> Result<_, gif::EncodingError> {
            let mut encoder = gif::Encoder::new(file, size[0] as u16, size[1] as u16, &[])?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            Ok(encoder)
        };
        let encoder = create().map_err(|cause| Failure::writing(path, cause))?;
        Ok(Self { path: path.to_owned(), encoder, seconds: 0.0 })
    }

    /// Adds a frame that shows for about `seconds`. Delays are whole hundredths, so the rounding
    /// is carried to the next frame.
    pub fn add(&mut self, image: &RgbImage, seconds: f64) -> Result<()> {
        let mut frame =
            gif::Frame::from_rgb_speed(image.width() as u16, image.height() as u16, image, 10);
        frame.delay =
            ((100.0 * (self.seconds + seconds)).round() - (100.0 * self.seconds).round()) as u16;
        self.seconds += seconds;
        self.encoder.write_frame(&frame).map_err(|cause| Failure::writing(&self.path, cause))
    }

    pub fn finish(self) -> Result<()> {
        let finished = self.encoder.into_inner().and_then(|mut file| Ok(file.flush()?));
        finished.map_err(|cause| Failure::writing(&self.path, cause))
    }
}
