//! Vectorised advection in batches along a row: trace back, then gather. Threads share the rows.

use fearless_simd::{Level, dispatch};

use super::origins::{BATCH, Batch, Origins};
use super::{Lattice, Pass, Targets};
use crate::grid::Velocity;
use crate::obstacles::barriers::Barriers;
use crate::{Cpu, Real};

/// The points that a thread takes at once.
const CHUNK: usize = 8192;
/// A point is as much work as this many cells of a Poisson sweep, for the choice of threads.
const WORK: usize = 4;

/// Scratch for one batch of points. Loops run over the whole batch, and unused lanes are harmless.
struct Tracer<T> {
    level: Level,
    origins: Origins<T>,
    places: [Batch<T>; 3],
    speeds: [Batch<T>; 3],
    /// A bit for each cell whose backtrace may hit a wall.
    near_walls: u64,
}

pub(super) fn run<T: Real>(cpu: &Cpu, pass: &Pass<T>, to: Targets<T>) {
    let (points, nx) = (pass.lattice.points, pass.lattice.points.size()[0]);
    let rows = CHUNK.div_ceil(nx);
    let mut chunks = to.map(|field| field.chunks_mut(rows * nx));
    let parts = (0..points.rows())
        .step_by(rows)
        .map(|first| (first, chunks.each_mut().map(|own| own.next().unwrap_or_default())));
    // The two end faces of a row have a cell on one side only.
    let ends = usize::from(pass.lattice.across == Some(0));
    cpu.for_each(WORK * points.cells(), parts, |(first, mut to)| {
        let mut tracer = Tracer::new(cpu, &pass.lattice);
        for row in first..points.rows().min(first + rows) {
            let ([_, j, k], mut i) = (points.position(row * nx), 0);
            while i < nx {
                let len = if i < ends || i + ends == nx { 1 } else { BATCH.min(nx - ends - i) };
                let start = (row - first) * nx + i;
                tracer.advect(pass, ([i, j, k], len), &mut to, start);
                if let Some(barriers) = pass.barriers {
                    for n in bits(std::mem::take(&mut tracer.near_walls)) {
                        let cell = ([i + n, j, k], tracer.place(pass, n));
                        pass.advect_cell(barriers, cell, &mut to, start + n);
                    }
                }
                i += len;
            }
        }
    });
}

pub(super) fn move_points<T: Real>(
    cpu: &Cpu,
    lattice: &Lattice,
    velocity: &Velocity<T>,
    (step, steps): (T, usize),
    points: &mut [T],
) {
    let dimensions = lattice.cells.dimensions();
    cpu.for_each(WORK * steps * points.len(), points.chunks_mut(CHUNK * dimensions), |points| {
        let (mut tracer, mut starts) = (Tracer::new(cpu, lattice), [[T::zero(); BATCH]; 3]);
        for points in points.chunks_mut(BATCH * dimensions) {
            for (n, point) in points.chunks(dimensions).enumerate() {
                starts.iter_mut().zip(point).for_each(|(starts, &x)| starts[n] = x);
            }
            tracer.places = starts;
            for _ in 0..steps {
                for time in [T::of(0.5) * step, step] {
                    tracer.sample_velocity(lattice, velocity, [0.0; 3]);
                    let moves = starts.as_flattened().iter().zip(tracer.speeds.as_flattened());
                    for (place, (&start, &speed)) in
                        tracer.places.as_flattened_mut().iter_mut().zip(moves)
                    {
                        *place = start + time * speed;
                    }
                }
                starts = tracer.places;
            }
            for (n, point) in points.chunks_mut(dimensions).enumerate() {
                point.iter_mut().zip(&starts).for_each(|(x, ends)| *x = ends[n]);
            }
        }
    });
}

impl<T: Real> Tracer<T> {
    fn new(cpu: &Cpu, lattice: &Lattice) -> Self {
        let (level, zeros) = (cpu.level, [[T::zero(); BATCH]; 3]);
        Self {
            level,
            origins: Origins::new(level, *lattice),
            places: zeros,
            speeds: zeros,
            near_walls: 0,
        }
    }

    /// Advects `len` points of a row from `at`, and writes them to the targets from index `start`.
    fn advect(
        &mut self,
        pass: &Pass<T>,
        (at, len): ([usize; 3], usize),
        to: &mut Targets<T>,
        start: usize,
    ) {
        let (point, time_step) = (pass.lattice.points.index(at), T::of(pass.motion.time_step));
        let mut each = |work: &mut dyn FnMut(usize, &mut [T])| {
            for (n, to) in to.iter_mut().enumerate().filter(|own| !own.1.is_empty()) {
                work(n, &mut to[start..][..len]);
            }
        };
        if pass.lattice.is_on_closed_side(at) {
            return each(&mut |n, out| out.copy_from_slice(&pass.from[n][point..][..len]));
        }
        let sample = if pass.scheme.is_cubic { Origins::cubic } else { Origins::linear };
        let Some(forward) = &pass.forward else {
            self.trace(pass, (at, len), time_step);
            return each(&mut |n, out| sample(&self.origins, pass.from[n], out));
        };
        self.trace(pass, (at, len), -time_step);
        each(&mut |n, out| {
            sample(&self.origins, forward[n], out);
            let pairs = forward[n][point..].iter().zip(&pass.from[n][point..]);
            for (out, (&forward, &from)) in out.iter_mut().zip(pairs) {
                *out = forward - T::of(0.5) * (*out - from);
            }
        });
        self.trace(pass, (at, len), time_step);
        each(&mut |n, out| self.origins.limit(pass.from[n], out));
    }

    /// Traces `len` points back, and computes the stencils at their departure points.
    #[inline(never)]
    fn trace(&mut self, pass: &Pass<T>, (at, len): ([usize; 3], usize), time_step: T) {
        let (lattice, velocity) = (&pass.lattice, &pass.motion.velocity);
        let dimensions = lattice.cells.dimensions();
        dispatch!(self.level, _ => for (axis, speeds) in self.speeds.iter_mut().enumerate().take(dimensions) {
            let (faces, values) = (lattice.cells.faces(axis), velocity.component(axis));
            if lattice.across == Some(axis) {
                speeds[..len].copy_from_slice(&values[faces.index(at)..][..len]);
                continue;
            }
            let ([below, above], next) = (lattice.cells_beside(at), faces.strides()[axis]);
            let (below, above) = (&values[faces.index(below)..], &values[faces.index(above)..]);
            let (a, b, c, d) = (&below[..len], &below[next..][..len], &above[..len], &above[next..][..len]);
            for (n, speed) in speeds[..len].iter_mut().enumerate() {
                *speed = T::of(0.25) * ((a[n] + b[n]) + (c[n] + d[n]));
            }
        });
        if pass.scheme.is_midpoint {
            self.step_back(&at[..dimensions], T::of(0.5) * time_step);
            self.sample_velocity(lattice, velocity, lattice.inset());
        }
        self.step_back(&at[..dimensions], time_step);
        if let Some(barriers) = pass.barriers {
            self.clip_at_walls(pass, barriers, (at, len));
        }
        self.origins.locate(lattice, &self.places, [0.0; 3]);
    }

    /// On faces, stops the backtraces at walls. In cells, only sets `near_walls`.
    #[inline(never)]
    fn clip_at_walls(
        &mut self,
        pass: &Pass<T>,
        barriers: &Barriers,
        (at, len): ([usize; 3], usize),
    ) {
        let (lattice, margin) = (&pass.lattice, pass.margin());
        let [below, above] = lattice
            .cells_beside(at)
            .map(|at| &barriers.clearance()[lattice.cells.index(at)..][..len]);
        let (mut rooms, mut is_near) = ([T::infinity(); BATCH], [false; BATCH]);
        dispatch!(self.level, _ => {
            for ((room, &below), &above) in rooms.iter_mut().zip(below).zip(above) {
                *room = T::from_index(below.min(above).into()) - margin;
            }
            for (axis, &first) in at.iter().enumerate().take(lattice.cells.dimensions()) {
                let (start, along) = (T::of(first as f64), T::of(f64::from(axis == 0)));
                for n in 0..BATCH {
                    let is_clear = (self.places[axis][n] - (start + along * T::from_index(n as i32))).abs() < rooms[n];
                    is_near[n] |= !is_clear;
                }
            }
        });
        // The product gathers the lowest bit of each of eight bytes into the highest byte.
        let byte = |flags: &[bool; 8]| {
            u64::from_le_bytes(flags.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56
        };
        let near =
            is_near.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | byte(flags));
        let near = near & u64::MAX >> (BATCH - len);
        if lattice.across.is_none() {
            return self.near_walls |= near;
        }
        for n in bits(near) {
            let origin = pass.face_origin(barriers, [at[0] + n, at[1], at[2]], self.place(pass, n));
            self.places.iter_mut().zip(origin).for_each(|(places, place)| places[n] = place);
        }
    }

    fn place(&self, pass: &Pass<T>, n: usize) -> [T; 3] {
        let is_used = |axis: usize| axis < pass.lattice.cells.dimensions();
        std::array::from_fn(|axis| if is_used(axis) { self.places[axis][n] } else { T::zero() })
    }

    #[inline(never)]
    fn step_back(&mut self, at: &[usize], time: T) {
        dispatch!(self.level, _ => for (axis, &first) in at.iter().enumerate() {
            let (start, along) = (T::of(first as f64), T::of(f64::from(axis == 0)));
            for (n, (place, &speed)) in self.places[axis].iter_mut().zip(&self.speeds[axis]).enumerate() {
                *place = start + along * T::from_index(n as i32) - time * speed;
            }
        });
    }

    /// Interpolates `speeds` at `places`, whose coordinates start `inset` cells from the corner.
    #[inline(never)]
    fn sample_velocity(&mut self, lattice: &Lattice, velocity: &Velocity<T>, inset: [f64; 3]) {
        for axis in 0..lattice.cells.dimensions() {
            let faces = lattice.faces(axis);
            let shift = std::array::from_fn(|a| inset[a] - faces.inset()[a]);
            self.origins.locate(&faces, &self.places, shift);
            self.origins.linear(velocity.component(axis), &mut self.speeds[axis]);
        }
    }
}

/// The numbers of the bits that are set.
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
