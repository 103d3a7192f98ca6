//! The walls, the divergence before a pressure solve, and the gradient after it.

use eddylab_solvers::flow::Flow;

use super::{Gas, is_fire};
use crate::device::{Shader, Stream};
use crate::grid::GRID;

static PROJECTION: Shader = Shader(&[GRID, include_str!("projection.wgsl")]);

fn params(factor: f64, count: usize) -> [u32; 2] {
    [(factor as f32).to_bits(), count as u32]
}

fn scale(flow: &Flow<f32>) -> f64 {
    flow.pressure().half_scale().unwrap_or(1.0)
}

impl Gas {
    pub(super) fn impose_walls(&self, stream: &mut Stream, velocity: &str) {
        let (renamed, params) = ([("velocity", velocity)], params(0.0, self.wall_faces));
        stream
            .launch(&PROJECTION, "impose_walls")
            .binding(&renamed)
            .with(&params)
            .run(self.wall_faces);
    }

    /// b ← −div u / Δt.
    pub fn write_divergence(&self, stream: &mut Stream, flow: &Flow<f32>) {
        let params = params(-scale(flow) / flow.settings().time_step, is_fire(flow).into());
        stream.launch(&PROJECTION, "write_divergence").with(&params).run(self.grid.cells());
    }

    /// Runs a kernel that adds `time` times the pressure gradient, on the faces that are not walls.
    pub(super) fn add_gradient(
        &self,
        stream: &mut Stream,
        flow: &Flow<f32>,
        entry: &'static str,
        time: f64,
    ) {
        stream
            .launch(&PROJECTION, entry)
            .with(&params(time / scale(flow), 0))
            .run(self.grid.faces());
    }

    /// u ← u − Δt grad p.
    pub fn project(&self, stream: &mut Stream, flow: &Flow<f32>) {
        self.add_gradient(stream, flow, "add_gradient", -flow.settings().time_step);
    }
}
