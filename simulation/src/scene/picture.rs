//! Pictures, and how they map onto grids.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use eddylab_solvers::flow::{Flow, Layers};
use eddylab_solvers::grid::{Cell, Shape};
use eddylab_solvers::{Error, Real};
use serde::{Deserialize, Serialize};

/// 8-bit RGB pixels, in rows from the top.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Picture {
    size: [usize; 2],
    rgb: Arc<[u8]>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    size: [usize; 2],
    base64: String,
}

impl From<Picture> for Stored {
    fn from(picture: Picture) -> Self {
        Self { size: picture.size, base64: BASE64_STANDARD.encode(picture.rgb) }
    }
}

impl TryFrom<Stored> for Picture {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self, Error> {
        let rgb = BASE64_STANDARD.decode(stored.base64);
        Self::new(stored.size, rgb.map_err(|cause| Error::value("a picture", cause, "base64"))?)
    }
}

/// The part of a picture that a grid shows.
#[derive(Debug, Clone, Copy)]
pub(super) struct View {
    /// The size of the crop, relative to the largest that has the grid's proportions.
    pub share: f64,
    /// The position of the crop within the spare margin, from 0 to 1.
    pub offset: [f64; 2],
    pub mirrored: bool,
}

impl View {
    pub const CENTRE: Self = Self { share: 1.0, offset: [0.5; 2], mirrored: false };
}

impl Picture {
    /// A picture of `[width, height]` pixels.
    pub fn new(size: [usize; 2], rgb: Vec<u8>) -> Result<Self, Error> {
        if rgb.is_empty() || size[0].saturating_mul(size[1]).saturating_mul(3) != rgb.len() {
            let what = format!("the data of a {} by {} picture", size[0], size[1]);
            return Err(Error::value(what, format!("{} bytes", rgb.len()), "3 for each pixel"));
        }
        Ok(Self { size, rgb: rgb.into() })
    }

    /// The picture that scenes start from when the user gives none.
    pub fn sunset() -> Self {
        super::sunset::SUNSET.clone()
    }

    /// A picture from the colour, from 0 to 1, of each `[column, row from the bottom]`.
    ///
    /// # Panics
    /// If it would have no pixels.
    pub fn paint(size: [usize; 2], colour: impl Fn([usize; 2]) -> [f64; 3]) -> Self {
        assert!(!size.contains(&0), "a picture has pixels");
        let pixels = (0..size[1]).rev().flat_map(|j| (0..size[0]).map(move |i| [i, j]));
        let rgb = pixels.flat_map(|at| colour(at).map(|value| (value * 255.0).round() as u8));
        Self { size, rgb: rgb.collect() }
    }

    /// One pixel a cell, with obstacles in grey. A 3D grid shows the brightest
    /// cell along z.
    pub fn of_flow<T: Real>(flow: &Flow<T>) -> Self {
        let domain = flow.domain();
        let [nx, ny, nz] = domain.shape().size();
        Self::paint([nx, ny], |[i, j]| {
            let cell = |k| domain.shape().index([i, j, k]);
            if domain.cell(cell(nz / 2)) == Cell::Solid {
                return Layers::OBSTACLE;
            }
            let brighter = |a: [f64; 3], b: [f32; 3]| [0, 1, 2].map(|n| a[n].max(b[n].into()));
            (0..nz).map(|k| flow.colour(cell(k))).fold([0.0; 3], brighter)
        })
    }

    /// `[width, height]`.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The bytes.
    pub fn rgb(&self) -> &[u8] {
        &self.rgb
    }

    /// A grid with the picture's proportions and `longest` cells along its longer side.
    pub fn grid(&self, longest: usize) -> Result<Shape, Error> {
        let scale = longest as f64 / self.size[0].max(self.size[1]) as f64;
        Shape::new(&self.size.map(|n| ((n as f64 * scale).round() as usize).max(1)))
    }

    /// Its size and its FNV-1a hash, which tell records of different pictures apart.
    pub fn fingerprint(&self) -> String {
        format!("{}x{} fnv1a:{}", self.size[0], self.size[1], crate::fingerprint(&self.rgb))
    }

    /// A copy of at most `longest` pixels a side, so that a large photo is averaged only once.
    pub fn shrunk(&self, longest: usize) -> Self {
        match self.grid(longest) {
            Ok(grid) if self.size[0].max(self.size[1]) > longest => {
                let (colours, [nx, ny, _]) = (self.stretch(grid), grid.size());
                Self::paint([nx, ny], |[i, j]| colours[j * nx + i])
            }
            _ => self.clone(),
        }
    }

    /// The colour of each cell in one plane of a grid, for a part of the picture that has the
    /// grid's proportions.
    pub(super) fn crop(&self, shape: Shape, view: View) -> Vec<[f64; 3]> {
        let [cells, pixels] = [&shape.size()[..], &self.size].map(|n| [n[0] as f64, n[1] as f64]);
        let scale = view.share * (pixels[0] / cells[0]).min(pixels[1] / cells[1]);
        let first = [0, 1].map(|a| view.offset[a] * (pixels[a] - scale * cells[a]));
        self.resample(shape, first, [scale; 2], view.mirrored)
    }

    /// Like [`crop`](Self::crop), for the whole picture stretched over the plane.
    pub(crate) fn stretch(&self, shape: Shape) -> Vec<[f64; 3]> {
        let scale = [0, 1].map(|axis| self.size[axis] as f64 / shape.size()[axis] as f64);
        self.resample(shape, [0.0; 2], scale, false)
    }

    /// Averages the pixels under each cell. A cell smaller than a pixel takes a pixel's worth,
    /// which interpolates linearly.
    fn resample(
        &self,
        shape: Shape,
        first: [f64; 2],
        scale: [f64; 2],
        mirrored: bool,
    ) -> Vec<[f64; 3]> {
        let [mut columns, rows] = [0, 1].map(|axis| -> Vec<Vec<(usize, f64)>> {
            let cover = |cell: usize| {
                let middle = first[axis] + (cell as f64 + 0.5) * scale[axis];
                let half = scale[axis].max(1.0) / 2.0;
                let (low, high) = (middle - half, middle + half);
                let overlap = |n: usize| (n, high.min(n as f64 + 1.0) - low.max(n as f64));
                (low as usize..self.size[axis].min(high.ceil() as usize)).map(overlap).collect()
            };
            (0..shape.size()[axis]).map(cover).collect()
        });
        if mirrored {
            columns.reverse();
        }
        let average = |rows: &[(usize, f64)], columns: &[(usize, f64)]| {
            // Summing differences keeps a uniform picture exactly uniform.
            let (mut sum, mut area) = ([0.0; 3], 0.0);
            for (&(j, high), &(i, wide)) in
                rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
            {
                let pixel = &self.rgb[3 * (j * self.size[0] + i)..][..3];
                for channel in 0..3 {
                    let difference = f64::from(pixel[channel]) - f64::from(self.rgb[channel]);
                    sum[channel] += high * wide * difference;
                }
                area += high * wide;
            }
            [0, 1, 2].map(|channel| (f64::from(self.rgb[channel]) + sum[channel] / area) / 255.0)
        };
        let cells = rows.iter().rev().flat_map(|row| columns.iter().map(move |at| (row, at)));
        cells.map(|(rows, columns)| average(rows, columns)).collect()
    }
}
