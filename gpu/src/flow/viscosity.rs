//! Implicit viscosity.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::Error;
use eddylab_solvers::flow::Flow;
use eddylab_solvers::flow::gpu_form::VISCOUS_TOLERANCE;
use eddylab_solvers::poisson::gpu_form::Weights;

use crate::device::{Shader, Stream};
use crate::grid::{self, GRID, Grid};

static VISCOSITY: Shader = Shader(&[GRID, include_str!("viscosity.wgsl")]);

/// The largest ν Δt / h². Beyond it, f32 would round the identity out of the matrix.
const MOST_COUPLING: f64 = 1e5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    sides: [[f32; 4]; 6],
    coupling: f32,
    damping: f32,
    omega: f32,
}

/// Solves the CPU's system to the same tolerance, by Chebyshev's iteration. The eigenvalues are
/// known, so the number of sweeps is too, and nothing has to be read back.
pub(super) struct Sweeps {
    params: Params,
    weights: Weights,
}

impl Sweeps {
    /// `None` for a gas with no viscosity.
    pub fn of(flow: &Flow<f32>) -> Result<Option<Self>, Error> {
        let (settings, shape) = (flow.settings(), flow.domain().shape());
        let scale = shape.longest() as f64;
        let coupling = settings.viscosity * settings.time_step * scale * scale;
        if coupling > MOST_COUPLING {
            let most = settings.viscosity * MOST_COUPLING / coupling;
            let expected = format!("at most {most:.3e} on a GPU, at this grid and time step");
            return Err(Error::value("the viscosity", settings.viscosity, expected));
        }
        let weights = Weights::new(1.0, 1.0 + 4.0 * shape.dimensions() as f64 * coupling);
        let side = |n: usize| {
            let [x, y, z] =
                settings.side_velocities[n / 2][n % 2].map(|speed| (speed * scale) as f32);
            [x, y, z, 0.0]
        };
        let (coupling, damping) = (coupling as f32, weights.damping as f32);
        let params = Params { sides: std::array::from_fn(side), coupling, damping, omega: 0.0 };
        Ok((settings.viscosity > 0.0).then_some(Self { params, weights }))
    }

    /// Diffuses the velocity, which has its walls.
    pub fn diffuse(&self, stream: &mut Stream, grid: Grid) {
        grid::widen(stream, ["velocity", "diffused"], grid.faces());
        for sweep in 0..self.weights.sweeps_to(VISCOUS_TOLERANCE) as usize {
            let omega = if sweep == 0 { 0.0 } else { self.weights.omega(sweep) };
            stream
                .launch(&VISCOSITY, "diffuse")
                .with(&Params { omega, ..self.params })
                .run(grid.faces());
            stream.swap("diffused", "next_diffused");
        }
        grid::narrow(stream, ["velocity", "diffused"], grid.faces());
    }
}
