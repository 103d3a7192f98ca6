//! Traces: a manifest, and `.npy` files for each frame. See `docs/experiment-files.md`.

use std::hash::Hasher;
use std::path::{Path, PathBuf};

use eddylab_lab::document::{self, Node};
use eddylab_lab::plan::{Trace, TraceFrame};
use eddylab_solvers::grid::{Domain, Shape, Side, Velocity};
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Error, Real};

use super::output::Folder;
use super::{Array, system};
use crate::failure::{Failure, Result};
use crate::sides::{self, Sides};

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

/// A file name in which `{frame}` or `{frame:04}` stands for the number.
#[derive(Debug)]
struct Pattern {
    folder: PathBuf,
    before: String,
    /// The digits of the number and what follows it, unless all frames share the file.
    numbered: Option<(usize, String)>,
}

impl Pattern {
    fn new(node: Node, folder: &Path) -> document::Result<Self> {
        let (text, folder) = (node.text()?, folder.to_owned());
        let Some((before, rest)) = text.split_once('{') else {
            return Ok(Self { folder, before: text.to_owned(), numbered: None });
        };
        let numbered = rest.split_once('}').and_then(|(field, after)| {
            let digits =
                field.trim_start_matches("frame").trim_start_matches(':').trim_end_matches('d');
            Some((
                if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()?.into() },
                after.to_owned(),
            ))
        });
        let numbered = numbered
            .ok_or_else(|| node.wrong("a file name with {frame} or {frame:04} for the number"))?;
        Ok(Self { folder, before: before.to_owned(), numbered: Some(numbered) })
    }

    fn path(&self, frame: usize) -> PathBuf {
        let rest = self.numbered.as_ref().map(|(digits, after)| format!("{frame:0digits$}{after}"));
        self.folder.join(format!("{}{}", self.before, rest.unwrap_or_default()))
    }
}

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
                .take(if rhs.numbered.is_some() { MAX_FRAMES } else { 1 })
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

const STEMS: [&str; 5] = ["rhs", "mask", "u", "v", "w"];

/// Whether [`record`] writes a file of this name.
pub fn is_recorded(name: &str) -> bool {
    let numbered = name.strip_suffix(".npy").and_then(|stem| stem.split_once('-'));
    name == MANIFEST
        || numbered
            .is_some_and(|(stem, number)| STEMS.contains(&stem) && number.parse::<u32>().is_ok())
}

/// Writes one frame of a simulation, and then the manifest of the frames so far.
pub fn record<T: Real>(folder: &Folder, frame: usize, problem: &Poisson<T>) -> Result<()> {
    let (Some(domain), Some(motion)) = (problem.operator().domain(), problem.motion()) else {
        return Ok(());
    };
    let (shape, path) =
        (domain.shape(), |stem: &str| folder.path(&format!("{stem}-{frame:04}.npy")));
    let (cells, dimensions) = (system::array_shape(shape), shape.dimensions());
    Array::write(&path("rhs"), &cells, problem.rhs())?;
    Array::write(
        &path("mask"),
        &cells,
        &Vec::from_iter((0..shape.cells()).map(|cell| f32::from(domain.cell(cell) as u8))),
    )?;
    for (axis, stem) in STEMS[2..][..dimensions].iter().enumerate() {
        Array::write(
            &path(stem),
            &system::array_shape(shape.faces(axis)),
            motion.velocity.component(axis),
        )?;
    }
    let velocity = Vec::from_iter(
        STEMS[2..][..dimensions].iter().map(|stem| format!("{stem}-{{frame:04}}.npy")),
    );
    let sides = domain
        .sides()
        .as_flattened()
        .iter()
        .map(|&side: &Side| sides::name(side))
        .collect::<Vec<_>>()
        .join(",");
    let manifest = format!(
        "version = 1\nframes = {}\ntime_step = {:?}\nspacing = 1\naxis_order = \"{}\"\nsign = 1\nsides = \"{sides}\"\n\
         rhs = \"rhs-{{frame:04}}.npy\"\nmask = \"mask-{{frame:04}}.npy\"\nvelocity = {velocity:?}\n",
        frame + 1,
        motion.time_step,
        &"zyx"[3 - dimensions..]
    );
    folder.write(MANIFEST, manifest.as_bytes())
}
