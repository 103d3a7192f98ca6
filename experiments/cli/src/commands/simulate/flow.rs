//! Simulates smoke, fire and liquids.

use clap::Args;
use eddylab_lab::record::Precision;
use eddylab_lab::statistics::mean;
use eddylab_simulation::executor::{Limits, Platform, Scalar};
use eddylab_simulation::scene::{GridSize, Scene, SceneOptions, Variation};
use eddylab_simulation::{CheckedSimulation, Solved, block_on};
use eddylab_solvers::Real;
use eddylab_solvers::flow::{Droplet, Flow, Matter};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::Stop;
use serde_json::json;

use super::{ANIMATION, FrameWriter, Simulate};
use crate::commands::Context;
use crate::commands::flags::{self, count};
use crate::render;
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::Folder;
use eddylab_formats::particles::BYTES_EACH;
use eddylab_formats::{fields, trace};
use eddylab_formats::{format, memory};

#[derive(Args)]
#[command(next_help_heading = "Flows")]
pub struct FlowFlags {
    /// The pressure solver and its initial guess, as METHOD+GUESS
    #[arg(long, value_name = "NAME", default_value = "auto+previous")]
    solver: String,
    /// The relative residual to solve to [default: 1e-4, or 0.1 in f16, unless there is --max-iters]
    #[arg(long, value_name = "T", value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Solver iterations per frame. With --tol, this is an upper limit
    #[arg(long, value_name = "N", value_parser = count(1..=1_000_000_000))]
    max_iters: Option<usize>,
    /// The advection scheme for smoke or fire [default: the scene's own]
    #[arg(long, value_name = "NAME")]
    advection: Option<String>,
    /// Also write the last frame's system, as a matrix and as a grid
    #[arg(long)]
    export: bool,
    /// Also record every frame's system and answer as a trace, which `sweep --scene DIR` replays
    #[arg(long)]
    trace: bool,
}

impl Simulate {
    pub(super) fn run_flow(&self, context: &Context, base: &str, own: &SceneOptions) -> Result<()> {
        let known = Scene::options(base, own)?;
        let given = GridSize::or_own(self.grid, known.grid.as_deref())?;
        let mut options = self.scene_flags.options(given.map_or(2, |grid| grid.dimensions()))?;
        (options.advection, options.transfer, options.gravity) =
            (self.flow.advection.clone(), self.transfer.clone(), self.gravity);
        let (options, registry) = (options.over(own), &context.registry);
        let framed =
            || options.picture.as_ref().map_or(Shape::new(&[128; 2]), |picture| picture.grid(128));
        let shape = given.map_or_else(framed, Ok)?;
        Scene::check(registry, base, shape, &options)?;
        if !known.is_liquid() && self.formats.iter().any(|format| format == "ply") {
            return Err(Failure::flag("--formats", "a gas has no particles to write as PLY"));
        }
        let bytes = 500 + if known.is_liquid() { BYTES_EACH << shape.dimensions() } else { 0 };
        let bytes = bytes + memory::solver_bytes(&self.flow.solver, shape.extents());
        memory::require(shape.cells() as u64, bytes, "cells").map_err(Failure::Input)?;
        let ([nx, ny, nz], viewable) = (shape.size(), if known.grid.is_some() { 512 } else { 384 });
        let size = self
            .pixels(if nz > 1 { [nx + nz / 2, ny + (nx + nz) / 5] } else { [nx, ny] }, viewable)?;
        let variation = Variation { time_step: self.dt, ..Variation::default() };
        let scene =
            Scene::new(registry, base, shape, self.seed, &options)?.varied(registry, variation)?;
        let platform = self.device.untimed(context.platform())?;
        let precision =
            self.precision.unwrap_or(Precision::usual(platform.executor.adapter().is_some()));
        let run = if precision == Precision::F64 {
            Self::run_flow_in::<f64>
        } else {
            Self::run_flow_in::<f32>
        };
        run(self, (context, platform.in_half(precision == Precision::F16)), &scene, size)
    }

    fn limits(&self) -> Limits {
        let usual = self.precision.unwrap_or(Precision::F32).usual_tolerance().max(1e-4);
        Limits::new(
            self.flow.tol.or(self.flow.max_iters.is_none().then_some(usual)),
            self.flow.max_iters,
        )
    }

    fn run_flow_in<T: Scalar>(
        &self,
        (context, platform): (&Context, Platform),
        scene: &Scene,
        size: [usize; 2],
    ) -> Result<()> {
        let is_slow =
            matches!(scene.settings().matter, Matter::Liquid(_) | Matter::TwoFluids { .. })
                || scene.settings().viscosity > 0.0;
        let usual = if is_slow { 300 } else { 150 };
        let (cpu, frames, solver, limits) =
            (self.cpu()?, self.frames.unwrap_or(usual), &self.flow.solver, self.limits());
        let mut checked = CheckedSimulation::<T>::new(platform, scene, (solver, limits), &cpu)?;
        let (mut writer, progress, mut solves) = (
            self.writer_for(block_on(checked.flow())?, frames)?,
            Progress::new(Some(frames)),
            Vec::new(),
        );
        progress.say("frames");
        let ran: Result<()> = (0..frames).try_for_each(|frame| {
            let solved = block_on(checked.advance(frame, &|| Ok(()))).map_err(|cause| {
                let kept = if frame > 0 {
                    format!(". The frames before it are in {}", writer.folder.path("").display())
                } else {
                    String::new()
                };
                Failure::Work(format!("frame {frame}: {cause}{kept}"))
            })?;
            let flow = &*block_on(checked.flow())?;
            if let Some(number) = writer.number(frame) {
                writer.add(&number, &render::flow::draw(flow, size, scene.tilt(frame)))?;
                self.write_fields(&writer, &number, flow)?;
            }
            if self.flow.trace {
                trace::record(&writer.folder, frame, flow.pressure())?;
            }
            solves.push(solved);
            progress.tick();
            Ok(())
        });
        drop(progress);
        let folder = writer.close()?;
        ran?;
        if self.flow.export {
            let problem = block_on(checked.flow())?.pressure();
            trace::export(&folder, problem.operator(), problem.rhs())?;
        }
        folder.finish()?;
        self.summarise((context, platform), block_on(checked.flow())?, &solves, &folder);
        Ok(())
    }

    fn writer_for<T: Real>(&self, flow: &Flow<T>, frames: usize) -> Result<FrameWriter> {
        let is_liquid = flow.field("fill").is_some();
        let kinds = [("fields", "vtk"), ("particles", "vtk"), ("particles", "ply")].into_iter();
        let kinds = kinds.filter(|(stem, end)| {
            self.formats.iter().any(|own| own == end) && (is_liquid || *stem == "fields")
        });
        let traced =
            trace::recorded_names(frames, flow.pressure().operator()).filter(|_| self.flow.trace);
        let has_mask = is_liquid || flow.domain().cells().is_some();
        let exported = trace::export_names(flow.pressure().operator(), has_mask)
            .into_iter()
            .filter(|_| self.flow.export);
        self.writer(frames, &Vec::from_iter(kinds), traced.chain(exported))
    }

    fn write_fields<T: Real>(
        &self,
        writer: &FrameWriter,
        number: &str,
        flow: &Flow<T>,
    ) -> Result<()> {
        if self.formats.iter().any(|format| format == "vtk") {
            writer
                .folder
                .fill(&format!("fields-{number}.vtk"), &mut |out| fields::write_vtk(out, flow))?;
        }
        if self.formats.is_empty() || flow.field("fill").is_none() {
            return Ok(());
        }
        // Particle masses assume the density of water, and a 2D box that is one metre deep.
        let shape = flow.domain().shape();
        let mass = 1e3 * (0.5 / shape.longest() as f64).powi(shape.dimensions() as i32);
        let row = |Droplet { position: [x, y, z], velocity: [u, v, w], .. }| {
            [x, y, z, u, v, w, mass, 1.0, 0.0].map(|own| own as f32)
        };
        writer.add_particles(
            number,
            &Vec::from_iter(flow.droplets().into_iter().map(row)),
            &self.formats,
        )
    }

    fn summarise<T: Real>(
        &self,
        (context, platform): (&Context, Platform),
        flow: &mut Flow<T>,
        solves: &[Solved],
        folder: &Folder,
    ) {
        let missed: Vec<_> =
            solves.iter().filter(|solved| solved.stop != Stop::Converged).collect();
        if let (Some(tolerance), Some(first)) = (self.limits().tolerance, missed.first()) {
            console::warn(format!(
                "{} frames stopped short of {tolerance:e} ({})",
                missed.len(),
                first.stop.name()
            ));
        }
        let iterations = mean(solves.iter().map(|solved| solved.iterations as f64));
        let residual = solves.iter().map(|solved| solved.relative_residual).fold(0.0, f64::max);
        let (shape, divergence) = (flow.domain().shape(), flow.divergence());
        let (method, animation) = (
            solves.last().and_then(|last| last.delegate.as_ref()),
            folder.path(ANIMATION).display().to_string(),
        );
        let adapter = platform.executor.adapter();
        if context.json {
            return console::print_json(&json!({
                "scene": self.scene,
                "grid": shape.extents(),
                "frames": solves.len(),
                "solver": self.flow.solver,
                "delegate": method,
                "adapter": adapter,
                "mean_iterations": iterations,
                "largest_relative_residual": residual,
                "divergence": divergence,
                "animation": animation,
            }));
        }
        let method = method.map(|method| format!(" ({method})")).unwrap_or_default();
        let stays = size_of::<T>() == size_of::<f32>() && flow.has_gpu_form();
        let part = if stays { "" } else { ", for the pressure only" };
        let device = adapter.map(|own| format!(" on {}{part}", own.label())).unwrap_or_default();
        let [iterations, residual] = [iterations, residual].map(format::number);
        console::print(format!(
            "{} frames of {} at {shape} with {}{method}{device}\n\
             Iterations a frame: {iterations}. Largest relative residual: {residual}.\n\
             Wrote {animation} and its frames as PNG.",
            solves.len(),
            self.scene,
            self.flow.solver
        ));
    }
}
