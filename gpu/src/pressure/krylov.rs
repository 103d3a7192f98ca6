//! Conjugate gradients, and the simpler iterations around a multigrid cycle.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::poisson::gpu_form::{SparseCycle, Step};
use eddylab_solvers::{Error, Pace};

use super::OPERATOR;
use super::method::{Method, NEW_STATUS};
use super::multigrid::Cycle;
use crate::device::{Launch, Shader, Storage, Stream};
use crate::grid::{self, GRID, Grid, SUMS};

static KRYLOV: Shader = Shader(&[GRID, SUMS, OPERATOR, include_str!("krylov.wgsl")]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    goal: f32,
    is_conjugate: u32,
    has_line_search: u32,
    is_preconditioned: u32,
}

/// Preconditioned conjugate gradients (Saad 2003, algorithm 9.1). Its own vectors are in f32, so in
/// f16 it rounds x only at the end.
pub(super) struct Krylov {
    grid: Grid,
    params: Params,
    cycle: Option<Cycle>,
    /// The buffer of x in f32.
    iterate: &'static str,
}

impl Krylov {
    pub fn new(
        stream: &mut Stream,
        grid: Grid,
        step: Step,
        cycle: Option<SparseCycle>,
    ) -> Result<Self, Error> {
        let iterate = if stream.storage == Storage::Single { "x" } else { "wide_x" };
        for name in [iterate, "residual", "direction"] {
            stream.reserve(name, 4 * grid.cells())?;
        }
        let params = Params {
            goal: 0.0,
            is_conjugate: (step == Step::Conjugate).into(),
            has_line_search: (step != Step::Whole).into(),
            is_preconditioned: cycle.is_some().into(),
        };
        let cycle = cycle.map(|levels| Cycle::new(stream, grid, &levels)).transpose()?;
        Ok(Self { grid, params, cycle, iterate })
    }

    fn launch<'a>(&'a self, stream: &'a mut Stream, entry: &'static str) -> Launch<'a> {
        stream.launch(&KRYLOV, entry).storing(Storage::Single).with(&self.params)
    }

    /// Finishes a sum, and updates the status from it.
    fn update(&self, stream: &mut Stream, entry: &'static str) {
        self.launch(stream, entry).binding(&NEW_STATUS).run(1);
    }
}

impl Method for Krylov {
    fn start(&mut self, stream: &mut Stream, target: f64) {
        self.params.goal = (target * target) as f32;
        if self.iterate != "x" {
            grid::widen(stream, ["x", self.iterate], self.grid.cells());
        }
        self.grid.sum(stream.launch(&KRYLOV, "first_residual"));
        self.update(stream, "begin_iterating");
    }

    fn iterate(&mut self, stream: &mut Stream, count: usize) {
        let (grid, along) = (self.grid, [("x", "direction"), ("iterate", self.iterate)]);
        let z = [("z", if self.cycle.is_some() { Cycle::ANSWER } else { "residual" })];
        for _ in 0..count {
            if let Some(cycle) = &self.cycle {
                cycle.apply(stream);
                grid.sum(self.launch(stream, "sum_rho"));
            }
            grid.sum(self.launch(stream, "update_direction").binding(&z));
            grid.sum(self.launch(stream, "sum_curvature").binding(&along));
            grid.sum(self.launch(stream, "advance").binding(&along));
            self.update(stream, "end_iteration");
        }
    }

    fn finish(&mut self, stream: &mut Stream) {
        if self.iterate != "x" {
            grid::narrow(stream, ["x", self.iterate], self.grid.cells());
        }
    }

    fn pace(&self) -> Pace {
        Pace::SelfChecked
    }

    fn dispatches(&self) -> usize {
        4 + self.cycle.as_ref().map_or(0, |cycle| 1 + cycle.dispatches())
    }
}
