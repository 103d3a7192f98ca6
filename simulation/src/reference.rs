//! The exactly solved run that others are measured against.

use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Cpu, Error, Real};

use crate::cpu::CpuSession;
use crate::executor::{DOWN, Limits, State, StepInputs};
use crate::scene::Scene;

/// What counts as exact. In f32 a solve ends sooner, at the limit of the precision.
const EXACT: Limits = Limits::new(Some(1e-11), Some(200));

/// A run is unstable once its pressure is this many times the largest that the reference has had. A
/// solve that merely stops early leaves a pressure of the reference's size or less.
const MAX_PRESSURE_RATIO: f64 = 10.0;

/// A run is also unstable once it must remove this many times the divergence that the reference has
/// removed in all frames together. That sum is about what never projecting would leave.
const MAX_DIVERGENCE_RATIO: f64 = 2.0;

/// Solves a sequence of systems exactly, on the CPU, whatever executor is being measured.
pub struct ExactSolver<T: Real>(CpuSession<T>);

impl<T: Real> ExactSolver<T> {
    pub fn new(start: impl Into<State<T>>, cpu: &Cpu) -> Self {
        Self(CpuSession::exact(start.into(), cpu))
    }

    /// Solves the next system.
    pub fn solve(&mut self, problem: Poisson<T>) -> Result<&Poisson<T>, Error> {
        self.0.state = problem.into();
        // A user's small matrix gets incomplete Cholesky, which takes more iterations than multigrid.
        self.0
            .run_frame(&StepInputs::new(Limits { cap: Some(10_000), ..EXACT }))
            .map(|_| self.0.state.pressure())
    }
}

/// A scene with every pressure solved exactly.
pub struct ReferenceRun<T: Real> {
    scene: Scene,
    solver: ExactSolver<T>,
    largest_pressure: f64,
    /// The sum of ‖b‖₂ over the frames.
    all_divergence: f64,
}

impl<T: Real> ReferenceRun<T> {
    /// The scene before frame 0.
    pub fn new(scene: &Scene, cpu: &Cpu) -> Result<Self, Error> {
        let solver = ExactSolver::new(scene.start()?, cpu);
        Ok(Self { scene: scene.clone(), solver, largest_pressure: 0.0, all_divergence: 0.0 })
    }

    /// Runs one frame.
    pub fn advance(&mut self, frame: usize) -> Result<(), Error> {
        let frame = self.scene.inputs(frame, DOWN);
        self.solver.0.run_frame(&StepInputs { frame, ..StepInputs::new(EXACT) })?;
        self.largest_pressure = pressure_size(self.flow()).max(self.largest_pressure);
        self.all_divergence += self.flow().pressure().rhs_norm();
        Ok(())
    }

    /// Whether another run of the scene, at the same frame, has blown up.
    pub fn finds_unstable(&self, other: &Flow<T>) -> bool {
        let size = pressure_size(other);
        size.is_nan()
            || size > MAX_PRESSURE_RATIO * self.largest_pressure
            || other.pressure().rhs_norm() > MAX_DIVERGENCE_RATIO * self.all_divergence
    }

    /// The flow as it is now.
    pub fn flow(&mut self) -> &mut Flow<T> {
        self.solver.0.state.flow()
    }

    /// The root mean square of the difference in velocity, in box units a second.
    pub fn distance(&mut self, other: &Flow<T>) -> f64 {
        let (a, b, shape) = (self.flow().velocity(), other.velocity(), other.domain().shape());
        let along = |axis| -> f64 {
            let pairs = a.component(axis).iter().zip(b.component(axis));
            pairs.map(|(a, b)| (a.wide() - b.wide()).powi(2)).sum()
        };
        let squares: f64 = (0..shape.dimensions()).map(along).sum();
        (squares / shape.cells() as f64).sqrt() / shape.longest() as f64
    }
}

/// The norm of the pressure, with the operator's null space removed.
fn pressure_size<T: Real>(flow: &Flow<T>) -> f64 {
    let mut pressure = flow.pressure().solution().to_vec();
    flow.pressure().operator().project(&mut pressure);
    pressure.iter().map(|p| p.wide().powi(2)).sum::<f64>().sqrt()
}
