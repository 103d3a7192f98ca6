//! Traces: recorded pressure systems, as a manifest and `.npy` files for each frame. See
//! `docs/experiment-files.md`.

mod pattern;
mod recording;

use std::hash::Hasher;
use std::path::Path;

use eddylab_lab::document::{self, Node};
use eddylab_simulation::library::{Trace, TraceFrame};
use eddylab_solvers::Error;
use eddylab_solvers::grid::{Cell, Domain, Shape, Velocity};
use eddylab_solvers::poisson::{Dropped, Operator, Poisson};
pub(crate) use pattern::Pattern;
pub use recording::{record, recorded_names};

use super::{Array, ArrayFile, system};
use crate::failure::{Failure, Result};
use crate::sides::Sides;
use crate::{console, memory};

pub const MANIFEST: &str = "trace.toml";
const KEYS: &[&str] = &[
    "version",
    "name",
    "time_step",
    "spacing",
    "axis_order",
    "sign",
    "first_frame",
    "frames",
    "sides",
    "rhs",
    "mask",
    "velocity",
    "least_squares",
];
const MAX_FRAMES: usize = 1_000_000;
/// The memory needed to read and check a frame.
const BYTES_PER_CELL: u64 = 100;

#[derive(Debug)]
pub struct TraceFiles {
    /// The grid, its spacing and its sides, without any frame's mask.
    domain: Domain,
    /// For each axis of an array, the axis of the grid that it runs along.
    order: Vec<usize>,
    time_step: f64,
    sign: f64,
    frames: std::ops::Range<usize>,
    rhs: Pattern,
    mask: Option<Pattern>,
    velocity: Vec<Pattern>,
    fingerprint: u64,
}

/// The same array with its axes in C order, x last.
fn reordered(array: Array, order: &[usize]) -> Array {
    let mut size = [1; 3];
    order.iter().zip(&array.shape).for_each(|(&axis, &extent)| size[axis] = extent);
    let cells = (0..size[2])
        .flat_map(|k| (0..size[1]).flat_map(move |j| (0..size[0]).map(move |i| [i, j, k])));
    let value = |at: [usize; 3]| {
        array.values[order.iter().fold(0, |place, &axis| place * size[axis] + at[axis])]
    };
    Array {
        shape: size[..order.len()].iter().rev().copied().collect(),
        values: cells.map(value).collect(),
    }
}

impl TraceFiles {
    /// Reads the manifest, and every frame once, so that a bad one is found before any work.
    pub fn new(root: Node, folder: &Path) -> document::Result<Self> {
        root.known(KEYS, &[])?;
        let (named, first) = (
            root.require("rhs")?,
            root.get("first_frame").map_or(Ok(0), |node| node.whole(0..=1_000_000_000))?,
        );
        let rhs = Pattern::new(named, folder)?;
        let path = rhs.path(first);
        let sample = ArrayFile::open(&path).map_err(|cause| named.error(cause))?;
        let dimensions =
            system::shape(&path, &sample.shape).map_err(|cause| named.error(cause))?.dimensions();
        memory::require(sample.count() as u64, BYTES_PER_CELL, "cells")
            .map_err(|cause| named.error(cause))?;
        let order = match root.get("axis_order") {
            None => (0..dimensions).rev().collect(),
            Some(node) => {
                let order: Vec<usize> = node
                    .text()?
                    .to_lowercase()
                    .chars()
                    .map(|axis| "xyz".find(axis).unwrap_or(3))
                    .collect();
                let is_whole =
                    order.len() == dimensions && (0..dimensions).all(|axis| order.contains(&axis));
                let expected = if dimensions == 2 {
                    "\"yx\" or \"xy\", as the arrays are 2D"
                } else {
                    "x, y and z in some order, such as \"zyx\""
                };
                is_whole.then_some(order).ok_or_else(|| node.wrong(expected))?
            }
        };
        let mut extents = vec![1; dimensions];
        order.iter().zip(&sample.shape).for_each(|(&axis, &extent)| extents[axis] = extent);
        let mut domain = Domain::closed(Shape::new(&extents).map_err(|cause| named.error(cause))?);
        if let Some(node) = root.get("spacing") {
            let given = node.each(|node| node.number(0.0..=f64::MAX))?;
            let spacing = if given.len() == 1 { given.repeat(dimensions) } else { given };
            domain = domain.with_spacing(&spacing).map_err(|cause| node.error(cause))?;
        }
        if let Some(node) = root.get("sides") {
            let sides =
                node.parsed::<Sides>()?.resolve(dimensions).map_err(|cause| node.error(cause))?;
            domain = domain.with_sides(&sides[..dimensions]).map_err(|cause| node.error(cause))?;
        }
        let sign = root.get("sign").map_or(Ok(1.0), |node| {
            node.number(-1.0..=1.0)
                .ok()
                .filter(|sign| sign.abs() == 1.0)
                .ok_or_else(|| node.wrong("1 or -1"))
        })?;
        let velocity = root.get("velocity").map(|node| {
            match node.each(|node| Pattern::new(node, folder))? {
                patterns if patterns.len() == dimensions => Ok(patterns),
                _ => Err(node.wrong(format!("{dimensions} file names, for the components from x"))),
            }
        });
        let mut trace = Self {
            domain,
            order,
            time_step: root.require("time_step")?.number(1e-12..=1e12)?,
            sign,
            frames: first..first,
            rhs,
            mask: root.get("mask").map(|node| Pattern::new(node, folder)).transpose()?,
            velocity: velocity.transpose()?.unwrap_or_default(),
            fingerprint: 0,
        };
        let count = root.get("frames").map(|node| node.whole(1..=MAX_FRAMES)).transpose()?;
        trace.frames.end = count.map_or_else(|| trace.end_of_files(), |count| Ok(first + count))?;
        trace.fingerprint =
            trace.check(root.get("least_squares").map_or(Ok(false), Node::flag)?)?;
        Ok(trace)
    }

    /// One past the last frame that has a right-hand side file. Fails if an earlier one is missing.
    fn end_of_files(&self) -> document::Result<usize> {
        let end = self.rhs.last_frame().unwrap_or(0).max(self.frames.start) + 1;
        match (self.frames.start..end)
            .take(MAX_FRAMES + 1)
            .find(|&frame| !self.rhs.path(frame).exists())
        {
            Some(frame) => Err(format!(
                "frame {frame}: {} is missing, but there are files up to frame {}. To end before the gap, set `frames = {}`",
                self.rhs.path(frame).display(),
                end - 1,
                frame - self.frames.start
            )),
            None if end - self.frames.start > MAX_FRAMES => {
                Err(format!("it is too long: the limit is {MAX_FRAMES} frames"))
            }
            None => Ok(end),
        }
    }

    /// Reads every frame, and returns a hash of them all.
    fn check(&self, least_squares: bool) -> document::Result<u64> {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(format!("{:?} {}", self.domain, self.time_step).as_bytes());
        // The largest |b|, and the frame with the largest |b| of those where most of b is dropped.
        let (mut largest, mut worst) = (0.0_f64, (0.0, String::new()));
        let (mut has_fluid, mut most_means) = (false, (Dropped::default(), 0));
        for frame in self.frames.clone() {
            let at_frame = |cause: &dyn std::fmt::Display| format!("frame {frame}: {cause}");
            let TraceFrame { domain, rhs, velocity, .. } =
                self.read(frame).map_err(|cause| at_frame(&cause))?;
            let values = rhs.iter().copied().chain(velocity.iter().flat_map(Velocity::values));
            values.for_each(|value| hasher.write(&value.to_le_bytes()));
            domain.cells().unwrap_or_default().iter().for_each(|&cell| hasher.write_u8(cell as u8));
            has_fluid |= domain.cells().is_none_or(|cells| cells.contains(&Cell::Fluid));
            let size = rhs.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
            let dropped = Poisson::new(Operator::grid(domain), rhs)
                .map_err(|cause| at_frame(&cause))?
                .dropped();
            largest = largest.max(size);
            if dropped.is_most() && size > worst.0 {
                worst = (size, at_frame(&format!("{}: {dropped}", self.rhs.path(frame).display())));
            } else if dropped.means > most_means.0.means {
                most_means = (dropped, frame);
            }
        }
        // In a frame at rest b is only rounding error, so any share of it may be dropped.
        let refusal = match worst {
            (size, cause) if size > Dropped::NOTABLE * largest => Some(cause),
            _ => (!has_fluid).then(|| "the mask leaves no fluid in any frame".to_owned()),
        };
        if let Some(cause) = refusal.filter(|_| !least_squares) {
            return Err(format!(
                "{cause}. To drop that part and solve for the rest, set `least_squares = true`"
            ));
        }
        if let Some(warning) = most_means.0.warning() {
            console::warn(format!("{}: {warning}", self.rhs.path(most_means.1).display()));
        }
        Ok(hasher.finish())
    }

    /// Reads an array that has one of the shapes in `lattices`, in C order, with that one's index.
    fn array(&self, path: &Path, lattices: &[Shape]) -> Result<(usize, Array)> {
        let array = ArrayFile::open(path)?;
        let stored =
            |lattice: &Shape| Vec::from_iter(self.order.iter().map(|&axis| lattice.size()[axis]));
        let expected = lattices
            .iter()
            .map(|lattice| format!("{:?}", stored(lattice)))
            .collect::<Vec<_>>()
            .join(" or ");
        match lattices.iter().position(|lattice| stored(lattice) == array.shape) {
            Some(number) => Ok((number, reordered(array.read()?, &self.order))),
            None => Err(Failure::file(
                path,
                format!("its shape is {:?}, but must be {expected}", array.shape),
            )),
        }
    }

    fn read(&self, frame: usize) -> Result<TraceFrame> {
        let (shape, mut domain) = (self.domain.shape(), self.domain.clone());
        if let Some(path) = self.mask.as_ref().map(|mask| mask.path(frame)) {
            domain = system::with_mask_of(domain, &path, &self.array(&path, &[shape])?.1)?;
        }
        let rhs = self
            .array(&self.rhs.path(frame), &[shape])?
            .1
            .values
            .iter()
            .map(|value| self.sign * value)
            .collect();
        let mut read = TraceFrame::new(domain, rhs);
        for (axis, pattern) in self.velocity.iter().enumerate() {
            let (faces, last) = (shape.faces(axis), shape.size()[axis] - 1);
            let (lattice, Array { values, .. }) =
                self.array(&pattern.path(frame), &[faces, shape])?;
            let beside = |mut at: [usize; 3], cell: usize| {
                at[axis] = cell.min(last);
                values[shape.index(at)]
            };
            let component =
                read.velocity.get_or_insert_with(|| Velocity::zero(shape)).component_mut(axis);
            for ((face, own), at) in component.iter_mut().enumerate().zip(faces.positions()) {
                let speed = if lattice == 0 {
                    values[face]
                } else {
                    (beside(at, at[axis].saturating_sub(1)) + beside(at, at[axis])) / 2.0
                };
                *own = speed / self.domain.spacing()[axis];
            }
        }
        Ok(read)
    }
}

impl Trace for TraceFiles {
    fn shape(&self) -> Shape {
        self.domain.shape()
    }

    fn frames(&self) -> usize {
        self.frames.len()
    }

    fn time_step(&self) -> f64 {
        self.time_step
    }

    fn frame(&self, number: usize) -> Result<TraceFrame, Error> {
        self.read(self.frames.start + number)
            .map_err(|cause| Error::Failed { reason: cause.to_string() })
    }

    fn describe(&self) -> String {
        format!("{} frames of {} fnv1a:{:016x}", self.frames.len(), self.shape(), self.fingerprint)
    }
}
