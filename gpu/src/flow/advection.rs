//! The advection of a gas.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::flow::Flow;
use eddylab_solvers::flow::gpu_form::BarrierTable;

use super::{Gas, PATHS};
use crate::device::{Shader, Stream};
use crate::grid::{GRID, SAMPLING};

static ADVECTION: Shader = Shader(&[GRID, SAMPLING, PATHS, include_str!("advection.wgsl")]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stages {
    axes: [i32; 3],
    axis_count: i32,
    first: i32,
    pub last: i32,
    padding: [i32; 2],
}

impl Stages {
    pub fn of(table: &BarrierTable) -> Self {
        let axes = [0, 1, 2].map(|turn| table.axes.get(turn).map_or(0, |&axis| axis as i32));
        Self {
            axes,
            axis_count: table.axes.len() as i32,
            last: table.last_stage as i32,
            ..Self::zeroed()
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    stages: Stages,
    time_step: f32,
    fields: i32,
}

impl Gas {
    /// Advects the fields and the velocity.
    pub fn advect(&mut self, stream: &mut Stream, flow: &Flow<f32>) {
        let (settings, mut stages) = (flow.settings(), self.stages.unwrap_or(Stages::zeroed()));
        // Once the obstacles have moved, they stay at the last stage of the table.
        stages.first = if flow.has_motion() { 0 } else { stages.last };
        let params =
            Params { stages, time_step: settings.time_step as f32, fields: self.fields as i32 };
        let advect =
            |stream: &mut Stream, [first, correction]: [&'static str; 2], source, count| {
                let mut pass = |entry, forward, result| {
                    let renamed = [("source", source), ("forward", forward), ("result", result)];
                    stream.launch(&ADVECTION, entry).binding(&renamed).with(&params).run(count);
                };
                if settings.advection.is_corrected {
                    pass(first, source, "forward");
                    pass(correction, "forward", "motion");
                } else {
                    pass(first, source, "motion");
                }
            };
        advect(stream, ["advect_cells", "correct_cells"], "fields", self.grid.cells());
        stream.swap("fields", "motion");

        let half_step = settings.time_step / 2.0;
        if settings.carry_pressure {
            self.add_gradient(stream, flow, "write_kicked", -half_step);
            self.impose_walls(stream, "kicked");
        }
        let carried = if settings.carry_pressure { "kicked" } else { "velocity" };
        advect(stream, ["advect_faces", "correct_faces"], carried, self.grid.faces());
        stream.swap("velocity", "motion");
        if settings.carry_pressure {
            self.add_gradient(stream, flow, "add_gradient", half_step);
        }
        self.has_moved = true;
    }
}
