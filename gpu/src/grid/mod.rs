//! A grid on the device: its description, the flags of its cells, and vectors in its layout.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::grid::{Cell, Domain, Shape, Side, Velocity};
use eddylab_solvers::{Cpu, Error, Real};
use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::device::{LANES, Launch, Shader, Storage, Stream};

pub const GRID: &str = include_str!("grid.wgsl");
pub const SUMS: &str = include_str!("sums.wgsl");
pub const SAMPLING: &str = include_str!("sampling.wgsl");
static VECTORS: Shader = Shader(&[GRID, include_str!("vectors.wgsl")]);

/// The most workgroups of a sum. It is about what the largest GPUs run at once.
pub const MOST_PARTIALS: usize = 1024;
/// The most sums that are under way at once, as for the Gram matrix of a guess.
const MOST_SUMS: usize = 24;
const FLUID: u8 = 64;
pub const SEALED: u8 = 128;

/// `Grid` in WGSL.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    size: [i32; 3],
    cells: i32,
    face_starts: [i32; 3],
    faces: i32,
    periodic: [i32; 3],
    groups: i32,
    closed_below: [i32; 3],
    longest: i32,
    closed_above: [i32; 3],
    first_fluid: i32,
    couplings: [f32; 3],
    fluid_cells: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub shape: Shape,
    pub is_weighted: bool,
    /// Some neighbours have one colour, across a periodic side of odd length.
    pub has_odd_period: bool,
}

impl Grid {
    pub fn of(domain: &Domain) -> Self {
        let shape = domain.shape();
        let is_odd = |axis: usize| {
            domain.is_periodic(axis) && shape.size()[axis] > 1 && shape.size()[axis] % 2 == 1
        };
        Self { shape, is_weighted: domain.weights(0).is_some(), has_odd_period: (0..3).any(is_odd) }
    }

    pub fn cells(self) -> usize {
        self.shape.cells()
    }

    /// The faces across the axes before `axis`.
    pub fn face_start(self, axis: usize) -> usize {
        (0..axis.min(self.shape.dimensions())).map(|a| self.shape.faces(a).cells()).sum()
    }

    pub fn faces(self) -> usize {
        self.face_start(3)
    }

    /// The place of a cell in the vectors of a pressure system: see `slot` in WGSL.
    pub fn slot(self, cell: usize) -> usize {
        let width = self.shape.size()[0];
        cell - cell % width + slot_in_row(cell % width, width)
    }

    fn groups(self) -> usize {
        self.cells().div_ceil(LANES).min(MOST_PARTIALS)
    }

    /// Runs a kernel that writes partial sums over the cells, or adds such sums up in each workgroup.
    pub fn sum(self, launch: Launch) {
        launch.run_groups(self.groups(), self.cells());
    }

    /// Refuses a grid that needs a larger buffer than the adapter has, before anything is allocated.
    pub fn check_room(self, stream: &Stream, largest: usize) -> Result<(), Error> {
        let (context, dimensions) = (stream.context(), self.shape.dimensions());
        // Kernels index with i32.
        let room =
            (context.largest_buffer() as usize).min(stream.storage.bytes().saturating_mul(1 << 30));
        if largest <= room {
            return Ok(());
        }
        let cells = self.cells() as f64 * room as f64 / largest as f64;
        let side = cells.powf(1.0 / dimensions as f64).floor().to_string();
        let limit = format!(
            "about {} on {}, whose buffers hold {} MB",
            vec![side; dimensions].join("x"),
            context.name(),
            room >> 20
        );
        Err(Error::TooLarge { what: format!("a grid of {}", self.shape), limit })
    }

    /// Uploads the description of a domain, and its weights.
    pub fn upload(self, stream: &mut Stream, domain: &Domain) -> Result<(), Error> {
        let (shape, axes) = (self.shape, [0, 1, 2]);
        let is = |end: usize, side| {
            axes.map(|a| domain.sides().get(a).map_or(Side::Closed, |own| own[end]) == side)
                .map(i32::from)
        };
        // Along a periodic axis of one cell, a cell's only neighbour is itself.
        let is_linked = |axis: usize| !domain.is_periodic(axis) || shape.size()[axis] > 1;
        let couplings = axes.map(|a| {
            domain.spacing().get(a).filter(|_| is_linked(a)).map_or(0.0, |h| 1.0 / (h * h))
        });
        let fluid = |cells: &[Cell]| {
            let is_fluid = |cell: &Cell| *cell == Cell::Fluid;
            (
                cells.iter().position(is_fluid).unwrap_or(0),
                cells.iter().filter(|cell| is_fluid(cell)).count(),
            )
        };
        let (first_fluid, fluid_cells) = domain.cells().map_or((0, self.cells()), fluid);
        let uniform = Uniform {
            size: shape.size().map(|n| n as i32),
            cells: self.cells() as i32,
            face_starts: axes.map(|axis| self.face_start(axis) as i32),
            faces: self.faces() as i32,
            periodic: is(0, Side::Periodic),
            groups: self.groups() as i32,
            closed_below: is(0, Side::Closed),
            longest: shape.longest() as i32,
            closed_above: is(1, Side::Closed),
            first_fluid: first_fluid as i32,
            couplings: couplings.map(|own| own as f32),
            fluid_cells: fluid_cells as f32,
        };
        stream.define("DIMENSIONS", shape.dimensions() as u32);
        stream.define("IS_WEIGHTED", self.is_weighted);
        stream.upload("grid", &[uniform])?;
        stream.reserve("partials", 16 * MOST_SUMS * self.groups())?;

        let mut weights = Vec::new();
        for (axis, own) in axes.into_iter().filter_map(|axis| Some((axis, domain.weights(axis)?))) {
            let faces = shape.faces(axis);
            weights.extend(faces.positions().map(|mut at| {
                // Both ends of a periodic axis use its first face.
                at[axis] = if domain.is_periodic(axis) && at[axis] == shape.size()[axis] {
                    0
                } else {
                    at[axis]
                };
                (couplings[axis] * own[faces.index(at)]) as f32
            }));
        }
        stream.upload("weights", &weights)
    }

    /// The byte of each slot, as `grid.wgsl` describes it, without [`SEALED`].
    pub fn flags(self, domain: &Domain, cpu: &Cpu) -> Vec<u8> {
        let (shape, width, mut flags) = (self.shape, self.shape.size()[0], vec![0; self.cells()]);
        let [fluid, solid, air] =
            [Cell::Fluid, Cell::Solid, Cell::Air].map(|kind| vec![kind; width]);
        let row_at = |at: [usize; 3]| {
            domain.cells().map_or(&fluid[..], |cells| &cells[shape.index(at)..][..width])
        };
        cpu.for_rows(&mut flags, width, |row, flags| {
            let at = shape.position(row * width);
            let beside = |axis: usize, upper: usize| {
                let (mut other, count) = (at, shape.size()[axis]);
                other[axis] = (at[axis] + count + 2 * upper - 1) % count;
                match domain.sides().get(axis).map(|own| own[upper]) {
                    Some(side) if side == Side::Periodic || at[axis] != upper * (count - 1) => {
                        row_at(other)
                    }
                    Some(Side::Open) => &air,
                    _ => &solid,
                }
            };
            let (own, rows) =
                (row_at(at), [beside(1, 0), beside(1, 1), beside(2, 0), beside(2, 1)]);
            let ends = [0, 1].map(|upper| match domain.sides()[0][upper] {
                Side::Periodic => own[(1 - upper) * (width - 1)],
                Side::Open => Cell::Air,
                _ => Cell::Solid,
            });
            for (i, &cell) in own.iter().enumerate() {
                let along_x = [
                    *own.get(i.wrapping_sub(1)).unwrap_or(&ends[0]),
                    *own.get(i + 1).unwrap_or(&ends[1]),
                ];
                let around = along_x.into_iter().chain(rows.map(|row| row[i])).enumerate();
                flags[slot_in_row(i, width)] = match cell {
                    Cell::Fluid => around
                        .fold(FLUID, |bits, (n, other)| bits | u8::from(other != Cell::Solid) << n),
                    Cell::Solid => around
                        .fold(0, |bits, (n, other)| bits | u8::from(other == Cell::Fluid) << n),
                    Cell::Air => 0,
                };
            }
        });
        flags
    }

    /// Uploads a vector of a pressure system, multiplied by `scale`.
    pub fn upload_vector<T: Real>(
        self,
        stream: &mut Stream,
        name: &'static str,
        (values, scale): (&[T], f64),
        cpu: &Cpu,
    ) -> Result<(), Error> {
        let (width, mut slots) = (self.shape.size()[0], vec![0.0; self.cells()]);
        cpu.for_rows(&mut slots, width, |row, slots| {
            for (i, value) in values[row * width..][..width].iter().enumerate() {
                slots[slot_in_row(i, width)] = (scale * value.wide()) as f32;
            }
        });
        upload_stored(stream, name, &slots)
    }

    /// Puts what was read of such a vector back in C order, divided by `scale`.
    pub fn unpack<T: Real>(self, (slots, scale): (&[f32], f64), values: &mut [T], cpu: &Cpu) {
        let width = self.shape.size()[0];
        cpu.for_rows(values, width, |row, values| {
            for (i, value) in values.iter_mut().enumerate() {
                *value = T::of(f64::from(slots[row * width + slot_in_row(i, width)]) / scale);
            }
        });
    }

    pub async fn read_velocity(
        self,
        stream: &mut Stream,
        name: &str,
        velocity: &mut Velocity<f32>,
    ) -> Result<(), Error> {
        let faces = read_stored(stream, name, self.faces()).await?;
        for axis in 0..self.shape.dimensions() {
            velocity
                .component_mut(axis)
                .copy_from_slice(&faces[self.face_start(axis)..self.face_start(axis + 1)]);
        }
        Ok(())
    }
}

fn slot_in_row(i: usize, width: usize) -> usize {
    i % 2 * width.div_ceil(2) + i / 2
}

/// Uploads values in the stream's storage.
pub fn upload_stored(stream: &mut Stream, name: &'static str, values: &[f32]) -> Result<(), Error> {
    if stream.storage != Storage::Half {
        return stream.upload(name, values);
    }
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(values);
    stream.upload(name, &halves)
}

pub async fn read_stored(stream: &mut Stream, name: &str, count: usize) -> Result<Vec<f32>, Error> {
    match stream.storage {
        Storage::Half => Ok(stream.read::<f16>(name, count).await?.to_f32_vec()),
        _ => stream.read(name, count).await,
    }
}

pub fn clear(stream: &mut Stream, (name, storage): (&str, Storage), count: usize) {
    let renamed = [("vector", name)];
    stream
        .launch(&VECTORS, "clear")
        .storing(storage)
        .binding(&renamed)
        .with(&(count as i32))
        .run(count);
}

/// Copies a stored vector to one in f32.
pub fn widen(stream: &mut Stream, [stored, wide]: [&str; 2], count: usize) {
    let renamed = [("vector", stored), ("wide", wide)];
    stream.launch(&VECTORS, "widen").binding(&renamed).with(&(count as i32)).run(count);
}

/// Copies it back.
pub fn narrow(stream: &mut Stream, [stored, wide]: [&str; 2], count: usize) {
    let renamed = [("vector", stored), ("wide", wide)];
    stream.launch(&VECTORS, "narrow").binding(&renamed).with(&(count as i32)).run(count);
}
