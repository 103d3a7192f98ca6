//! Traces: a manifest, and `.npy` files for each frame. See `docs/experiment-files.md`.

mod pattern;
mod recording;

use std::hash::Hasher;
use std::path::Path;

use eddylab_lab::document::{self, Node};
use eddylab_lab::plan::{Trace, TraceFrame};
use eddylab_solvers::Error;
use eddylab_solvers::grid::{Domain, Shape, Velocity};
use pattern::Pattern;
pub use recording::{is_recorded, record};

use super::{Array, system};
use crate::failure::{Failure, Result};
use crate::sides::Sides;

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
];
const MAX_FRAMES: usize = 1_000_000;

#[derive(Debug)]
pub struct TraceFiles {
    /// With no mask.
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
        let sample = Array::read(&rhs.path(first))
            .and_then(|array| Ok((system::shape(&rhs.path(first), &array)?.dimensions(), array)));
        let (dimensions, sample) = sample.map_err(|cause| named.error(cause))?;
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
        let mut domain = Domain::closed(
            system::shape(&rhs.path(first), &reordered(sample, &order))
                .map_err(|cause| named.error(cause))?,
        );
        if let Some(node) = root.get("spacing") {
            let given = node.each(|node| node.number(1e-9..=1e9))?;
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
        let found = || {
            (first..)
                .take(if rhs.is_numbered() { MAX_FRAMES } else { 1 })
                .take_while(|&frame| rhs.path(frame).exists())
                .count()
        };
        let count =
            root.get("frames").map_or_else(|| Ok(found()), |node| node.whole(1..=MAX_FRAMES))?;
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
            frames: first..first + count,
            rhs,
            mask: root.get("mask").map(|node| Pattern::new(node, folder)).transpose()?,
            velocity: velocity.transpose()?.unwrap_or_default(),
            fingerprint: 0,
        };
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(format!("{:?} {}", trace.domain, trace.time_step).as_bytes());
        for frame in trace.frames.clone() {
            let TraceFrame { domain, rhs, velocity, .. } =
                trace.read(frame).map_err(|cause| format!("frame {frame}: {cause}"))?;
            rhs.into_iter()
                .chain(velocity.iter().flat_map(Velocity::values))
                .for_each(|value| hasher.write(&value.to_le_bytes()));
            domain.cells().unwrap_or_default().iter().for_each(|&cell| hasher.write_u8(cell as u8));
        }
        trace.fingerprint = hasher.finish();
        Ok(trace)
    }

    /// An array over one of some lattices, in C order, with the number of that lattice.
    fn array(&self, path: &Path, lattices: &[Shape]) -> Result<(usize, Array)> {
        let array = Array::read(path)?;
        let stored =
            |lattice: &Shape| Vec::from_iter(self.order.iter().map(|&axis| lattice.size()[axis]));
        let expected = lattices
            .iter()
            .map(|lattice| format!("{:?}", stored(lattice)))
            .collect::<Vec<_>>()
            .join(" or ");
        match lattices.iter().position(|lattice| stored(lattice) == array.shape) {
            Some(number) => Ok((number, reordered(array, &self.order))),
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
