//! Simulates smoke, fire and liquids.

use clap::Args;
use eddylab_lab::harness::{CheckedSimulation, Limits, Simulation, Solved};
use eddylab_lab::record::{Case, Precision};
use eddylab_lab::scene::{GridSize, Props, Scene};
use eddylab_lab::statistics::mean;
use eddylab_solvers::Real;
use eddylab_solvers::flow::{Droplet, Flow, Matter};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::Stop;
use serde_json::json;

use super::{ANIMATION, Film, Simulate};
use crate::commands::Context;
use crate::commands::flags::{self, count};
use crate::render;
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::Folder;
use eddylab_formats::particles::BYTES_EACH;
use eddylab_formats::{fields, system, trace};
use eddylab_formats::{format, memory};

#[derive(Args)]
#[command(next_help_heading = "Flows")]
pub struct FlowFlags {
    /// A method with its guess
    #[arg(long, value_name = "NAME", default_value = "auto+previous")]
    solver: String,
    /// The relative residual to solve to [default: 1e-4, unless there is --max-iters]
    #[arg(long, value_name = "T", value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Iterations a frame. With --tol too, it is the most
    #[arg(long, value_name = "N", value_parser = count(1..=1_000_000_000))]
    max_iters: Option<usize>,
    /// The scheme that carries smoke or fire [default: the scene's own]
    #[arg(long, value_name = "NAME")]
    advection: Option<String>,
    /// Also write the last frame's system, as matrix.mtx, rhs.npy and any mask.npy
    #[arg(long)]
    export: bool,
    /// Also record every frame's system as a trace, which `sweep --scene DIR` replays
    #[arg(long)]
    trace: bool,
}

impl FlowFlags {
    fn limits(&self) -> Limits {
        Limits {
            tolerance: self.tol.or(self.max_iters.is_none().then_some(1e-4)),
            cap: self.max_iters,
        }
    }
}

impl Simulate {
    pub(super) fn run_flow(&self, context: &Context, base: &str, own: &Props) -> Result<()> {
        let known = Scene::props(base, own)?;
        let given = GridSize::or_own(self.grid, known.grid.as_deref())?;
        let mut props = self.staging.props(given.map_or(2, |grid| grid.dimensions()))?;
        (props.advection, props.transfer, props.gravity) =
            (self.flow.advection.clone(), self.transfer.clone(), self.gravity);
        let (props, mut case) = (props.over(own), Case::default());
        let framed =
            || props.picture.as_ref().map_or(Shape::new(&[128; 2]), |picture| picture.grid(128));
        let shape = given.map_or_else(framed, Ok)?;
        Scene::check(base, shape, &props)?;
        if !known.is_liquid() && self.formats.iter().any(|format| format == "ply") {
            return Err(Failure::flag("--formats", "a gas has no particles to write as PLY"));
        }
        let bytes = 500 + if known.is_liquid() { BYTES_EACH << shape.dimensions() } else { 0 };
        let bytes = bytes + memory::solver_bytes(&self.flow.solver, shape.extents());
        memory::require(shape.cells() as u64, bytes, "cells").map_err(Failure::Input)?;
        let ([nx, ny, nz], viewable) = (shape.size(), if known.grid.is_some() { 512 } else { 384 });
        let size = self
            .pixels(if nz > 1 { [nx + nz / 2, ny + (nx + nz) / 5] } else { [nx, ny] }, viewable)?;
        case.time_step = self.dt;
        let scene = Scene::new(base, shape, self.seed, &props)?.varied(&case)?;
        match self.precision.unwrap_or(Precision::F64) {
            Precision::F32 => self.run_flow_in::<f32>(context, &scene, size),
            Precision::F64 => self.run_flow_in::<f64>(context, &scene, size),
        }
    }

    fn run_flow_in<T: Real>(
        &self,
        context: &Context,
        scene: &Scene,
        size: [usize; 2],
    ) -> Result<()> {
        let is_slow = matches!(scene.settings().matter, Matter::Liquid(_))
            || scene.settings().viscosity > 0.0;
        let usual = if is_slow { 300 } else { 150 };
        let (cpu, frames, solver, limits) =
            (self.cpu()?, self.frames.unwrap_or(usual), &self.flow.solver, self.flow.limits());
        let mut checked =
            CheckedSimulation::<T>::new(scene, &context.registry, (solver, limits), &cpu)?;
        let (mut film, progress, mut solves) = (
            self.film_of(checked.simulation.flow(), frames)?,
            Progress::new(Some(frames)),
            Vec::new(),
        );
        progress.say("frames");
        let ran: Result<()> = (0..frames).try_for_each(|frame| {
            let solved = checked.advance(frame, &|| Ok(())).map_err(|cause| {
                let kept = if frame > 0 {
                    format!(". The frames before it are in {}", film.folder.path("").display())
                } else {
                    String::new()
                };
                Failure::Work(format!("frame {frame}: {cause}{kept}"))
            })?;
            let flow = &*checked.simulation.flow();
            if let Some(number) = film.number(frame) {
                film.add(&number, &render::flow::draw(flow, size, scene.tilt(frame)))?;
                self.write_fields(&film, &number, flow)?;
            }
            if self.flow.trace {
                trace::record(&film.folder, frame, flow.pressure())?;
            }
            solves.push(solved);
            progress.tick();
            Ok(())
        });
        drop(progress);
        let folder = film.close()?;
        ran?;
        if self.flow.export {
            let problem = checked.simulation.flow().pressure();
            system::export(&folder, problem.operator(), problem.rhs())?;
        }
        folder.finish()?;
        self.summarise(context, &mut checked.simulation, &solves, &folder);
        Ok(())
    }

    fn film_of<T: Real>(&self, flow: &Flow<T>, frames: usize) -> Result<Film> {
        let is_liquid = flow.field("fill").is_some();
        let kinds = [("fields", "vtk"), ("particles", "vtk"), ("particles", "ply")].into_iter();
        let kinds = kinds.filter(|(stem, end)| {
            self.formats.iter().any(|own| own == end) && (is_liquid || *stem == "fields")
        });
        let traced = trace::recorded_names(frames, flow.domain().shape().dimensions())
            .filter(|_| self.flow.trace);
        let has_mask = is_liquid || flow.domain().cells().is_some();
        let exported = system::export_names(has_mask).into_iter().filter(|_| self.flow.export);
        self.film(frames, &Vec::from_iter(kinds), traced.chain(exported))
    }

    fn write_fields<T: Real>(&self, film: &Film, number: &str, flow: &Flow<T>) -> Result<()> {
        if self.formats.iter().any(|format| format == "vtk") {
            film.folder
                .fill(&format!("fields-{number}.vtk"), &mut |out| fields::write_vtk(out, flow))?;
        }
        if self.formats.is_empty() || flow.field("fill").is_none() {
            return Ok(());
        }
        // It is water, and a 2D box is a metre deep.
        let shape = flow.domain().shape();
        let mass = 1e3 * (0.5 / shape.longest() as f64).powi(shape.dimensions() as i32);
        let row = |Droplet { position: [x, y, z], velocity: [u, v, w], .. }| {
            [x, y, z, u, v, w, mass, 1.0].map(|own| own as f32)
        };
        film.add_particles(
            number,
            &Vec::from_iter(flow.droplets().into_iter().map(row)),
            &self.formats,
        )
    }

    fn summarise<T: Real>(
        &self,
        context: &Context,
        simulation: &mut Simulation<T>,
        solves: &[Solved],
        folder: &Folder,
    ) {
        let missed: Vec<_> =
            solves.iter().filter(|solved| solved.stop != Stop::Converged).collect();
        if let (Some(tolerance), Some(first)) = (self.flow.limits().tolerance, missed.first()) {
            console::warn(format!(
                "{} frames stopped short of {tolerance:e} ({})",
                missed.len(),
                first.stop.name()
            ));
        }
        let iterations = mean(solves.iter().map(|solved| solved.iterations as f64));
        let residual = solves.iter().map(|solved| solved.relative_residual).fold(0.0, f64::max);
        let (shape, divergence) =
            (simulation.flow().domain().shape(), simulation.flow().divergence());
        let (method, animation) =
            (simulation.delegate(), folder.path(ANIMATION).display().to_string());
        if context.json {
            return console::print_json(&json!({
                "scene": self.scene,
                "grid": shape.extents(),
                "frames": solves.len(),
                "solver": self.flow.solver,
                "delegate": method,
                "mean_iterations": iterations,
                "largest_relative_residual": residual,
                "divergence": divergence,
                "animation": animation,
            }));
        }
        let method = method.map(|method| format!(" ({method})")).unwrap_or_default();
        let [iterations, residual] = [iterations, residual].map(format::number);
        console::print(format!(
            "{} frames of {} at {shape} with {}{method}\n\
             Iterations a frame: {iterations}. Largest relative residual: {residual}.\n\
             Wrote {animation} and its frames as PNG.",
            solves.len(),
            self.scene,
            self.flow.solver
        ));
    }
}
