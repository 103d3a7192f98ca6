//! Records the dispatches of a solve, between kernels that take b and give x in C order.

use eddylab_simulation::executor::{Clock, Limits, State, StepInputs};
use eddylab_solvers::Error;
use eddylab_solvers::poisson::Poisson;

use super::{GpuSession, Latest};
use crate::device::{Contents, Recorded, Shader};
use crate::grid::{self, GRID};

static LAYOUT: Shader = Shader(&[GRID, include_str!("layout.wgsl")]);

impl GpuSession {
    /// Whether its guess reads the buffer `velocity`.
    pub fn follows_flow(&self) -> bool {
        self.guess.follows_flow()
    }

    /// Sets the solver up for a system, and reads every buffer as it is before the first solve.
    pub async fn begin_recording(
        &mut self,
        problem: &Poisson<f32>,
    ) -> Result<Vec<Contents>, Error> {
        let (mut problem, grid) = (problem.clone(), self.grid());
        problem.solution_mut().fill(0.0);
        problem.update_projected_rhs(|b| b.fill(0.0));
        *problem.motion_mut() = None;
        // Unlike `write_state`, this keeps the scale of f16.
        (self.state, self.latest) = (problem.into(), Latest::Host);
        self.upload().and_then(|()| self.set_solver_up())?;
        for name in ["rhs", "pressure"] {
            self.stream.reserve(name, 4 * grid.cells())?;
        }
        if self.follows_flow() {
            self.stream.reserve("velocity", 4 * grid.faces())?;
            self.stream.reserve("motion", self.stream.storage.bytes() * grid.faces())?;
        }
        self.stream.read_all().await
    }

    /// Solves the next system of that operator as any replay does. Returns its dispatches and its x.
    pub async fn record(
        &mut self,
        problem: Poisson<f32>,
        cap: usize,
    ) -> Result<(Vec<Recorded>, Vec<f32>), Error> {
        let (grid, scale) = (self.grid(), self.scale() as f32);
        // These only stand in for the upload below, so they run first, and on zeros.
        self.stream.start_recording();
        self.stream.launch(&LAYOUT, "load_rhs").with(&scale).run(grid.cells());
        self.uploaded.iter().for_each(|own| own.1.remove_means(&mut self.stream));
        if self.follows_flow() {
            grid::narrow(&mut self.stream, ["motion", "velocity"], grid.faces());
        }
        (self.state, self.latest) = (State::from(problem), Latest::Host);
        let inputs = StepInputs { clock: Clock::Off, ..StepInputs::new(Limits::iterations(cap)) };
        self.run_frame(&inputs).await?;
        self.stream.launch(&LAYOUT, "store_pressure").with(&scale).run(grid.cells());
        let dispatches = self.stream.take_recording();
        self.download().await?;
        Ok((dispatches, self.state.pressure().solution().to_vec()))
    }
}
