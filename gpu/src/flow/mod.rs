//! The stages of a frame of smoke or fire, apart from the pressure solve.
//!
//! Three buffers of one size take turns as `velocity`, `fields` and `motion`. Each advection writes
//! into the one that is free, and `motion` ends up with the velocity that the frame began with.

mod advection;
mod forces;
mod projection;
mod viscosity;

use eddylab_solvers::Error;
use eddylab_solvers::flow::{Flow, Matter};
use eddylab_solvers::grid::{Motion, Velocity};

use self::advection::Stages;
use crate::device::Stream;
use crate::grid::{self, Grid};

const PATHS: &str = include_str!("paths.wgsl");

/// What the stages know of the flow on the device. The host's [`Flow`] has the rest.
pub struct Gas {
    grid: Grid,
    fields: usize,
    wall_faces: usize,
    /// Those of the uploaded barriers, if there are any.
    stages: Option<Stages>,
    /// Whether `motion` has been written.
    has_moved: bool,
}

fn is_fire(flow: &Flow<f32>) -> bool {
    matches!(flow.settings().matter, Matter::Fire(_))
}

impl Gas {
    pub fn new(flow: &Flow<f32>) -> Self {
        let (grid, fields) = (Grid::of(flow.domain()), flow.fields().count());
        Self { grid, fields, wall_faces: 0, stages: None, has_moved: false }
    }

    /// The name and the size of each buffer that the stages need.
    pub fn buffers(&self, stream: &Stream, flow: &Flow<f32>) -> [(&'static str, usize); 10] {
        let (settings, cells, faces) = (flow.settings(), self.grid.cells(), self.grid.faces());
        let either = stream.storage.bytes() * faces.max(self.fields * cells);
        let only_if = |is_used: bool, bytes: usize| if is_used { bytes } else { 0 };
        [
            ("velocity", either),
            ("fields", either),
            ("motion", either),
            ("forward", only_if(settings.advection.is_corrected, either)),
            ("kicked", only_if(settings.carry_pressure, stream.storage.bytes() * faces)),
            ("expansion", only_if(is_fire(flow), 4 * cells)),
            ("curls", only_if(settings.vorticity > 0.0, 16 * cells)),
            ("diffused", only_if(settings.viscosity > 0.0, 4 * faces)),
            ("next_diffused", only_if(settings.viscosity > 0.0, 4 * faces)),
            ("mean_excess", 4),
        ]
    }

    /// Uploads the velocity and the fields.
    pub fn upload(&mut self, stream: &mut Stream, flow: &Flow<f32>) -> Result<(), Error> {
        viscosity::Sweeps::of(flow)?;
        self.buffers(stream, flow)
            .into_iter()
            .try_for_each(|(name, bytes)| stream.reserve(name, bytes))?;
        stream.define("IS_CUBIC", flow.settings().advection.is_cubic);
        stream.define("IS_MIDPOINT", flow.settings().advection.is_midpoint);
        grid::upload_stored(stream, "velocity", &Vec::from_iter(flow.velocity().values()))?;
        grid::upload_stored(
            stream,
            "fields",
            &Vec::from_iter(flow.fields().map(|own| own.1)).concat(),
        )
    }

    /// Uploads the walls and the motion of the obstacles.
    pub fn upload_obstacles(&mut self, stream: &mut Stream, flow: &Flow<f32>) -> Result<(), Error> {
        let of_axis = |(axis, faces): (usize, &Vec<(u32, f32)>)| {
            let start = self.grid.face_start(axis) as u32;
            Vec::from_iter(faces.iter().map(|&(face, speed)| [start + face, speed.to_bits()]))
        };
        let walls = Vec::from_iter(flow.wall_faces().iter().enumerate().map(of_axis)).concat();
        stream.upload("walls", &walls)?;
        let table = flow.barrier_table();
        stream.upload("barriers", table.as_ref().map_or(&[], |own| &own.words[..]))?;
        stream.define("HAS_WALLS", table.is_some());
        (self.wall_faces, self.stages) = (walls.len(), table.as_ref().map(Stages::of));
        Ok(())
    }

    /// Puts the device's velocity and fields into the host's flow.
    pub async fn read(&self, stream: &mut Stream, flow: &mut Flow<f32>) -> Result<(), Error> {
        let (grid, cells) = (self.grid, self.grid.cells());
        grid.read_velocity(stream, "velocity", flow.velocity_mut()).await?;
        let values = grid::read_stored(stream, "fields", self.fields * cells).await?;
        flow.fields_mut()
            .zip(values.chunks(cells))
            .for_each(|((_, field), own)| field.copy_from_slice(own));
        if !self.has_moved {
            return Ok(());
        } else if is_fire(flow) {
            flow.expansion_mut().copy_from_slice(&stream.read("expansion", cells).await?);
        }
        let time_step = flow.settings().time_step;
        let at_rest = || Motion::new(Velocity::zero(grid.shape), time_step);
        let motion = flow.pressure_mut().motion_mut().get_or_insert_with(at_rest);
        grid.read_velocity(stream, "motion", &mut motion.velocity).await
    }
}
