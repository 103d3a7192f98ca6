//! Uploads what the host has changed, and reads back what the device has.

use eddylab_simulation::executor::State;
use eddylab_solvers::Error;
use eddylab_solvers::poisson::{Operator, Poisson};

use super::{GpuSession, Latest};
use crate::device::{Storage, failure};
use crate::flow::Gas;
use crate::grid::{self, Grid};
use crate::pressure::{Regions, Solver};

fn grid_of(operator: &Operator) -> Result<Grid, Error> {
    let domain = operator.domain().filter(|_| operator.is_standard());
    domain
        .map(Grid::of)
        .ok_or_else(|| failure("this session holds only grids, with coefficients near 1"))
}

impl GpuSession {
    /// # Panics
    /// Before [`check_room`](Self::check_room) has passed.
    pub(super) fn grid(&self) -> Grid {
        grid_of(self.state.pressure().operator()).expect("the state has been checked")
    }

    /// From a pressure to its stored value.
    pub(super) fn scale(&self) -> f64 {
        self.state.pressure().half_scale().unwrap_or(1.0)
    }

    /// Takes in a new state on the host.
    pub(super) fn adopt_state(&mut self) {
        (self.latest, self.gas) = (Latest::Host, None);
        if self.stream.storage != Storage::Single {
            self.state.store_in_half();
        }
        if let State::Flow(flow) = &mut self.state {
            flow.use_threads(&self.cpu);
        }
    }

    /// Refuses a state that the device cannot hold.
    pub(super) fn check_room(&self) -> Result<(), Error> {
        let grid = grid_of(self.state.pressure().operator())?;
        let largest = match &self.state {
            State::Flow(flow) if !flow.has_gpu_form() => {
                return Err(failure("a session on a gas was given a flow with weights"));
            }
            State::Flow(flow) => Gas::new(flow)
                .buffers(&self.stream, flow)
                .into_iter()
                .fold(0, |most, own| own.1.max(most)),
            _ if grid.is_weighted || self.guess.follows_flow() => 4 * grid.faces(),
            _ => 0,
        };
        grid.check_room(&self.stream, largest.max(4 * grid.cells()).max(self.guess.bytes(grid)))
    }

    /// Uploads the state, if the host has a new one.
    pub(super) fn upload(&mut self) -> Result<(), Error> {
        self.check()?;
        if self.latest != Latest::Host {
            return Ok(());
        }
        self.check_room().and_then(|()| self.state.check_range())?;
        let (grid, scale, stream, problem) =
            (self.grid(), self.scale(), &mut self.stream, self.state.pressure());
        grid.upload_vector(stream, "x", (problem.solution(), scale), &self.cpu)?;
        grid.upload_vector(stream, "b", (problem.rhs(), scale), &self.cpu)?;
        self.guess.reserve(stream, grid)?;
        if let State::Flow(flow) = &self.state {
            let gas = self.gas.insert(Gas::new(flow));
            gas.upload(stream, flow).and_then(|()| gas.upload_obstacles(stream, flow))?;
        } else if let Some(motion) = problem.motion().filter(|_| self.guess.follows_flow()) {
            grid::upload_stored(stream, "motion", &Vec::from_iter(motion.velocity.values()))?;
        }
        self.latest = Latest::Both;
        self.upload_operator(&self.state.pressure().operator().clone())?;
        self.stream.synchronise()
    }

    /// Uploads the flags and the regions of an operator, unless they are there. Says if it did.
    pub(super) fn upload_operator(&mut self, operator: &Operator) -> Result<bool, Error> {
        let is_new = !self.uploaded.as_ref().is_some_and(|own| own.0.is(operator));
        if is_new {
            self.uploaded = None;
            self.uploaded =
                Some((operator.clone(), Regions::upload(&mut self.stream, operator, &self.cpu)?));
        }
        Ok(is_new)
    }

    /// Sets the solver up for the state's operator, unless it is. Says if that took any work.
    pub(super) fn set_solver_up(&mut self) -> Result<bool, Error> {
        let (operator, grid) = (self.state.pressure().operator().clone(), self.grid());
        let is_uploaded = self.upload_operator(&operator)?;
        if self.solver.as_ref().is_some_and(|own| own.0.is(&operator)) {
            return Ok(is_uploaded);
        }
        let before = self.solver.take();
        let mut solver = Solver::new(&mut self.stream, grid, (self.set_up)(&operator, &self.cpu)?)?;
        solver.expected = before.map_or(solver.expected, |own| own.1.expected);
        self.solver = Some((operator, solver));
        Ok(true)
    }

    /// Adds another system's answer to the history. Its walls may differ from the state's.
    pub(super) fn remember_from_host(&mut self, pressure: &Poisson<f32>) -> Result<(), Error> {
        let grid = grid_of(pressure.operator())?;
        if self.guess.is_forgetful() {
            return Ok(());
        }
        self.upload()?;
        self.upload_operator(pressure.operator())?;
        let storage = std::mem::replace(&mut self.stream.storage, Storage::Single);
        let uploaded = (self.guess.reserve(&mut self.stream, grid)).and_then(|()| {
            grid.upload_vector(&mut self.stream, "given", (pressure.solution(), 1.0), &self.cpu)
        });
        if uploaded.is_ok() {
            self.stream.swap("x", "given");
            self.guess.remember(&mut self.stream, grid, 1.0);
            self.stream.swap("x", "given");
        }
        self.stream.storage = storage;
        self.stream.release("given");
        uploaded
            .and_then(|()| self.upload_operator(&self.state.pressure().operator().clone()))
            .map(drop)
    }

    /// Reads the fields back, if the device has newer ones.
    pub(super) async fn download(&mut self) -> Result<(), Error> {
        self.check()?;
        if self.latest == Latest::Device {
            let (grid, scale, stream) = (self.grid(), self.scale(), &mut self.stream);
            let problem = match (&mut self.state, &self.gas) {
                (State::Flow(flow), Some(gas)) => {
                    gas.read(stream, flow).await?;
                    let b = grid::read_stored(stream, "b", grid.cells()).await?;
                    flow.pressure_mut()
                        .update_projected_rhs(|own| grid.unpack((&b, scale), own, &self.cpu));
                    flow.pressure_mut()
                }
                (State::System { problem, .. }, _) => problem,
                _ => unreachable!("a flow on the device has its gas"),
            };
            let x = grid::read_stored(stream, "x", grid.cells()).await?;
            grid.unpack((&x, scale), problem.solution_mut(), &self.cpu);
            self.latest = Latest::Both;
        }
        self.state.check_range()
    }
}
