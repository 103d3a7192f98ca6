//! The sequence of a frame on a GPU.

use eddylab_simulation::cpu::seconds_of;
use eddylab_simulation::executor::{Clock, Stage, State, StepInputs, StepStats};
use eddylab_solvers::Error;
use eddylab_solvers::poisson::Stop;

use super::{GpuSession, Latest};
use crate::device::Stream;
use crate::grid;
use crate::pressure::{Status, measure_rhs};

/// Begins a stage.
fn begin(stream: &mut Stream, inputs: &StepInputs, stage: Stage) {
    let stage = match (inputs.clock, stage) {
        (Clock::Off, _) => None,
        (Clock::Wall, Stage::Load) => Some(Stage::Iterations),
        _ => Some(stage),
    };
    stream.time_as(stage);
}

impl GpuSession {
    pub(super) async fn run_frame(&mut self, inputs: &StepInputs<'_>) -> Result<StepStats, Error> {
        self.upload()?;
        let mut seconds = Vec::new();
        if self.gas.is_some() {
            seconds
                .push((Stage::Obstacles, self.on_host(inputs, |own| own.move_obstacles(inputs))?));
        } else if let State::System { is_new: is_new @ true, .. } = &mut self.state {
            (*is_new, self.uploaded, self.solver) = (false, None, None);
        }
        seconds.push((Stage::SetUp, self.on_host(inputs, Self::set_solver_up)?));
        self.latest = Latest::Device;
        let ended = self.dispatch_frame(inputs).await;
        let ended = match ended {
            Ok(ended) => self.finish_frame(inputs, ended).await,
            Err(cause) => Err(cause),
        };
        for (stage, time) in self.stream.take_times() {
            match seconds.iter_mut().find(|own| own.0 == stage) {
                Some(own) => own.1 += time,
                None => seconds.push((stage, time)),
            }
        }
        let (iterations, stop) = ended?;
        let delegate = self.solver.as_ref().and_then(|own| own.1.delegate).map(str::to_owned);
        Ok(StepStats {
            seconds,
            iterations,
            stop,
            delegate,
            is_self_timed: false,
            device_bytes: Some(self.stream.bytes()),
        })
    }

    /// The wall time of some work on the host, until what it has uploaded, if anything, has arrived.
    fn on_host(
        &mut self,
        inputs: &StepInputs,
        work: impl FnOnce(&mut Self) -> Result<bool, Error>,
    ) -> Result<f64, Error> {
        let (result, seconds) = seconds_of(|| match work(self)? && inputs.clock != Clock::Off {
            true => self.stream.synchronise(),
            false => Ok(()),
        });
        result.map(|()| seconds)
    }

    /// Says whether they have changed.
    fn move_obstacles(&mut self, inputs: &StepInputs) -> Result<bool, Error> {
        let (flow, Some(gas)) = (self.state.flow(), &mut self.gas) else { return Ok(false) };
        let have_changed = flow.obstacles() != inputs.frame.obstacles;
        inputs.frame.apply_to(flow)?;
        if have_changed {
            gas.upload_obstacles(&mut self.stream, flow)?;
            let operator = flow.pressure().operator().clone();
            self.upload_operator(&operator)?;
        }
        Ok(have_changed)
    }

    /// Advects, adds forces, and projects. Returns how the solve ended, if that is known yet.
    async fn dispatch_frame(
        &mut self,
        inputs: &StepInputs<'_>,
    ) -> Result<Option<(usize, Stop)>, Error> {
        let stream = &mut self.stream;
        if let (State::Flow(flow), Some(gas), Some((_, regions))) =
            (&mut self.state, &mut self.gas, &self.uploaded)
        {
            begin(stream, inputs, Stage::Advection);
            gas.advect(stream, flow);
            flow.end_motion();
            begin(stream, inputs, Stage::Forces);
            gas.add_forces(stream, flow, &inputs.frame.touches)?;
            begin(stream, inputs, Stage::Divergence);
            gas.write_divergence(stream, flow);
            regions.remove_means(stream);
        }
        self.stream.lap(Stage::Advection).await;
        let ended = self.solve(inputs).await?;
        self.stream.lap(Stage::Iterations).await;
        if let (State::Flow(flow), Some(gas)) = (&self.state, &self.gas) {
            begin(&mut self.stream, inputs, Stage::Gradient);
            gas.project(&mut self.stream, flow);
            self.stream.lap(Stage::Gradient).await;
        }
        Ok(ended)
    }

    async fn solve(&mut self, inputs: &StepInputs<'_>) -> Result<Option<(usize, Stop)>, Error> {
        let (grid, scale, mut limits) = (self.grid(), self.scale(), inputs.limits);
        if limits.absolute > 0.0 {
            let (b, mut values) = (
                grid::read_stored(&mut self.stream, "b", grid.cells()).await?,
                vec![0.0_f64; self.state.pressure().rhs().len()],
            );
            grid.unpack((&b, scale), &mut values, &self.cpu);
            limits.tolerance =
                limits.relative(values.iter().map(|own| own * own).sum::<f64>().sqrt());
        }
        let time_step = match &self.state {
            State::Flow(flow) => Some(flow.settings().time_step),
            other => other
                .pressure()
                .motion()
                .filter(|own| own.velocity.shape() == grid.shape)
                .map(|own| own.time_step),
        };
        let (stream, solver) =
            (&mut self.stream, &mut self.solver.as_mut().expect("it has been set up").1);
        begin(stream, inputs, Stage::Guess);
        if self.guess.takes_sums() {
            measure_rhs(stream, grid);
        }
        self.guess.predict(stream, grid, scale, time_step);
        begin(stream, inputs, Stage::Load);
        if !self.guess.takes_sums() && (solver.checks_itself() || limits.tolerance.is_some()) {
            measure_rhs(stream, grid);
        }
        solver.start(stream, limits.tolerance.unwrap_or(0.0));
        begin(stream, inputs, Stage::Iterations);
        let ended = match (limits.tolerance, limits.cap.unwrap_or(1)) {
            (Some(tolerance), _) => Some(
                solver
                    .converge(stream, (tolerance, limits.cap.unwrap_or(usize::MAX)), inputs.check)
                    .await?,
            ),
            (None, cap) => {
                solver.iterate(stream, [cap; 2], inputs.check).await?;
                (!solver.checks_itself() || inputs.clock == Clock::Off)
                    .then_some((cap, Stop::IterationCap))
            }
        };
        if inputs.remembers {
            begin(stream, inputs, Stage::Guess);
            self.guess.remember(stream, grid, scale);
        }
        Ok(ended)
    }

    /// Submits the frame. Unless it is untimed, its timestamps and status are then read back.
    async fn finish_frame(
        &mut self,
        inputs: &StepInputs<'_>,
        ended: Option<(usize, Stop)>,
    ) -> Result<(usize, Stop), Error> {
        if let Some(ended) = ended.clone().filter(|_| inputs.clock == Clock::Off) {
            if !self.is_shown {
                self.stream.submit();
            }
            return self.check().map(|()| ended);
        }
        let status = Status::read(&mut self.stream).await?;
        let stop = if status.is_done() { Stop::Converged } else { Stop::IterationCap };
        Ok(ended.unwrap_or((status.iterations as usize, stop)))
    }
}
