//! Touches, combustion and the forces on a gas.

use bytemuck::{Pod, Zeroable};
use eddylab_solvers::Error;
use eddylab_solvers::flow::gpu_form::Footprint;
use eddylab_solvers::flow::{Combustion, Flow, Matter, Touch};

use super::viscosity::Sweeps;
use super::{Gas, PATHS, is_fire};
use crate::device::{Shader, Stream};
use crate::grid::{GRID, SUMS};

static TOUCH: Shader = Shader(&[GRID, PATHS, include_str!("touch.wgsl")]);
static FIRE: Shader = Shader(&[GRID, include_str!("fire.wgsl")]);
static CONFINEMENT: Shader = Shader(&[GRID, include_str!("confinement.wgsl")]);
static BUOYANCY: Shader = Shader(&[GRID, SUMS, include_str!("buoyancy.wgsl")]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TouchParams {
    middle: [i32; 3],
    stage: i32,
    corner: [i32; 3],
    fields: i32,
    extents: [i32; 3],
    is_stirring: i32,
    centre: [f32; 3],
    squared_radius: f32,
    stir: [f32; 3],
    padding: f32,
    added: [f32; 4],
    least: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BuoyancyParams {
    by_density: [f32; 3],
    is_fire: i32,
    by_temperature: [f32; 3],
    temperature: i32,
}

impl Gas {
    /// Adds the touches, burns fuel, and applies the forces and the viscosity.
    pub fn add_forces(
        &self,
        stream: &mut Stream,
        flow: &Flow<f32>,
        touches: &[Touch],
    ) -> Result<(), Error> {
        let settings = flow.settings();
        touches.iter().for_each(|touch| self.touch(stream, flow, touch));
        if let Matter::Fire(combustion) = settings.matter {
            self.burn(stream, combustion, settings.time_step);
        }
        if settings.vorticity > 0.0 {
            self.impose_walls(stream, "velocity");
            stream.launch(&CONFINEMENT, "write_curls").run(self.grid.cells());
            let gain = (settings.vorticity * settings.time_step) as f32;
            stream.launch(&CONFINEMENT, "add_confinement").with(&gain).run(self.grid.faces());
        }
        self.add_buoyancy(stream, flow);
        self.impose_walls(stream, "velocity");
        Sweeps::of(flow)?.into_iter().for_each(|sweeps| sweeps.diffuse(stream, self.grid));
        Ok(())
    }

    fn touch(&self, stream: &mut Stream, flow: &Flow<f32>, touch: &Touch) {
        let Footprint { centre, radius, first, last, middle, is_near_walls } =
            flow.footprint(touch);
        let (shape, axes) = (self.grid.shape, [0, 1, 2]);
        let [red, green, blue] = touch.source.map(|rate| (rate * flow.settings().time_step) as f32);
        let (mean, any) = ((red + green + blue) / 3.0, f32::MIN);
        let (added, least) = match flow.settings().matter {
            Matter::Fire(own) => (
                [0.0, mean, 0.0, 0.0],
                [if mean > 0.0 { own.ignition as f32 } else { 0.0 }, 0.0, any, any],
            ),
            _ => ([red, green, blue, mean], [any; 4]),
        };
        let extents =
            axes.map(|a| last[a].saturating_sub(first[a]).saturating_add(1).max(0) as i32);
        let params = TouchParams {
            middle: axes.map(|a| middle[a].rem_euclid(shape.size()[a] as i64) as i32),
            stage: self.stages.filter(|_| is_near_walls).map_or(-1, |own| own.last),
            corner: axes.map(|a| first[a].saturating_sub(middle[a]) as i32),
            fields: self.fields as i32,
            extents,
            is_stirring: touch.stir.is_some().into(),
            centre: axes.map(|a| (centre[a] - middle[a] as f64) as f32),
            squared_radius: (radius * radius) as f32,
            stir: touch
                .stir
                .unwrap_or_default()
                .map(|speed| (speed * shape.longest() as f64) as f32),
            padding: 0.0,
            added,
            least,
        };
        let launch = stream.launch(&TOUCH, "touch").binding(&[("stirred", "velocity")]);
        launch.with(&params).run(extents.map(|n| n as usize).iter().product());
    }

    fn burn(&self, stream: &mut Stream, combustion: Combustion, time_step: f64) {
        let params = combustion.constants(time_step).map(|own| own as f32);
        stream.launch(&FIRE, "burn").with(&params).run(self.grid.cells());
    }

    fn add_buoyancy(&self, stream: &mut Stream, flow: &Flow<f32>) {
        let (settings, grid) = (flow.settings(), self.grid);
        let half_step = settings.time_step * grid.shape.longest() as f64 / 2.0;
        let along_up = |strength: f64| flow.up().map(|up| (half_step * strength * up) as f32);
        let params = BuoyancyParams {
            // The kernels add the three colours up, where the density is their mean.
            by_density: along_up(-settings.buoyancy / if is_fire(flow) { 1.0 } else { 3.0 }),
            is_fire: is_fire(flow).into(),
            by_temperature: along_up(settings.lift),
            temperature: flow
                .fields()
                .position(|own| own.0 == "temperature")
                .map_or(-1, |n| n as i32),
        };
        if settings.buoyancy != 0.0 {
            grid.sum(stream.launch(&BUOYANCY, "sum_density").with(&params));
            stream.launch(&BUOYANCY, "set_mean_density").run(1);
        }
        if settings.buoyancy != 0.0 || settings.lift != 0.0 {
            stream.launch(&BUOYANCY, "add_buoyancy").with(&params).run(grid.faces());
        }
    }
}
