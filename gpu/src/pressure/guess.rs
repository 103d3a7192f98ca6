//! Initial guesses, and the pressures that they remember.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::Error;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::gpu_form::{Combination, DEEPEST, GpuGuess};

use super::OPERATOR;
use crate::device::{Shader, Storage, Stream};
use crate::grid::{self, GRID, Grid, SAMPLING, SUMS};

static GUESS: Shader = Shader(&[GRID, SUMS, SAMPLING, OPERATOR, include_str!("guess.wgsl")]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    combination: [f32; DEEPEST],
    newest: i32,
    depth: i32,
    count: i32,
    basis: i32,
    scale: f32,
    time_step: f32,
}

/// How the buffer `history` is filled.
#[derive(Clone, Copy)]
struct Ring {
    shape: Shape,
    newest: usize,
    count: usize,
}

/// A copy of a history. `None` if it is empty.
pub struct SavedHistory(Option<(Ring, wgpu::Buffer)>);

pub struct Guess {
    form: GpuGuess,
    ring: Option<Ring>,
}

impl Guess {
    pub fn new(form: GpuGuess) -> Self {
        Self { form, ring: None }
    }

    /// Whether it needs [`measure_rhs`](super::measure_rhs) first.
    pub fn takes_sums(&self) -> bool {
        matches!(self.form, GpuGuess::Projected(_))
    }

    pub fn follows_flow(&self) -> bool {
        matches!(self.form, GpuGuess::Advected)
    }

    /// The size of its largest buffer.
    pub fn bytes(&self, grid: Grid) -> usize {
        4 * self.form.depth() * grid.cells()
    }

    pub fn reserve(&self, stream: &mut Stream, grid: Grid) -> Result<(), Error> {
        stream.reserve("history", self.bytes(grid))?;
        stream.reserve("basis", if self.takes_sums() { self.bytes(grid) } else { 0 })?;
        stream.reserve("factors", 4 * DEEPEST)
    }

    fn params(&self, ring: Ring, scale: f64) -> Params {
        let [newest, depth, count] = [ring.newest, self.form.depth(), ring.count].map(|n| n as i32);
        Params { newest, depth, count, scale: scale as f32, ..Params::zeroed() }
    }

    /// Overwrites x, which is stored at `scale`. With a `time_step`, the buffer `motion` holds the
    /// velocity that advected the fluid.
    pub fn predict(&self, stream: &mut Stream, grid: Grid, scale: f64, time_step: Option<f64>) {
        let Some(ring) = self.ring.filter(|ring| ring.shape == grid.shape) else {
            return grid::clear(stream, ("x", stream.storage), grid.cells());
        };
        let params = self.params(ring, scale);
        let combining = |own: &Combination| Params { combination: own.map(|c| c as f32), ..params };
        match (&self.form, time_step) {
            (GpuGuess::Advected, Some(time_step)) => {
                let params = Params { time_step: time_step as f32, ..params };
                let launch =
                    stream.launch(&GUESS, "predict_advected").binding(&[("velocity", "motion")]);
                launch.with(&params).run(grid.cells());
            }
            (GpuGuess::Projected(bases), _) => {
                let basis = &bases[ring.count - 1];
                for (number, vector) in basis.iter().enumerate() {
                    let params = Params { basis: number as i32, ..combining(vector) };
                    grid.sum(stream.launch(&GUESS, "write_basis").with(&params));
                }
                let params = Params { basis: basis.len() as i32, ..params };
                let launch = stream.launch(&GUESS, "sum_gram").storing(Storage::Single);
                grid.sum(launch.binding(&[("x", "basis")]).with(&params));
                stream.launch(&GUESS, "solve_gram").with(&params).run(1);
                stream.launch(&GUESS, "predict_projected").with(&params).run(grid.cells());
            }
            (form, _) => {
                let last = std::array::from_fn(|age| f64::from(age == 0));
                let own =
                    if let GpuGuess::Fixed(each) = form { each[ring.count - 1] } else { last };
                stream.launch(&GUESS, "predict_fixed").with(&combining(&own)).run(grid.cells());
            }
        }
    }

    /// Adds x to the history.
    pub fn remember(&mut self, stream: &mut Stream, grid: Grid, scale: f64) {
        let depth = self.form.depth();
        if depth == 0 {
            return;
        }
        let next = |ring: Ring| Ring {
            newest: (ring.newest + 1) % depth,
            count: depth.min(ring.count + 1),
            ..ring
        };
        let first = Ring { shape: grid.shape, newest: 0, count: 1 };
        let ring = *self
            .ring
            .insert(self.ring.filter(|ring| ring.shape == grid.shape).map_or(first, next));
        stream.launch(&GUESS, "remember").with(&self.params(ring, scale)).run(grid.cells());
    }

    pub fn is_forgetful(&self) -> bool {
        self.form.depth() == 0
    }

    pub fn save(&self, stream: &mut Stream) -> Result<SavedHistory, Error> {
        self.ring.map(|ring| Ok((ring, stream.save("history")?))).transpose().map(SavedHistory)
    }

    pub fn restore(&mut self, stream: &mut Stream, saved: &SavedHistory) -> Result<(), Error> {
        self.ring = saved.0.as_ref().map(|own| own.0);
        saved.0.iter().try_for_each(|own| stream.restore("history", &own.1))
    }
}
