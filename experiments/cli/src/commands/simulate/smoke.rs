//! Simulates smoke.

use clap::Args;
use eddylab_lab::harness::{Limits, Simulation, Solved, Twin};
use eddylab_lab::record::Precision;
use eddylab_lab::scene::{Picture, Props, Scene};
use eddylab_lab::statistics::mean;
use eddylab_solvers::Real;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::Stop;
use image::imageops::{FilterType, resize};
use serde_json::json;

use super::{ANIMATION, Simulate};
use crate::commands::Context;
use crate::commands::flags::{self, count};
use crate::console::{self, Progress};
use crate::failure::{Failure, Result};
use crate::files::output::Folder;
use crate::files::{picture, system, trace};
use crate::{format, memory};

#[derive(Args)]
#[command(next_help_heading = "The pressure of smoke")]
pub struct SmokeFlags {
    /// A method with its guess
    #[arg(long, value_name = "NAME", default_value = "auto+previous")]
    solver: String,
    /// The relative residual to solve to [default: 1e-4, unless there is --max-iters]
    #[arg(long, value_name = "T", value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Iterations a frame. With --tol too, it is the most
    #[arg(long, alias = "cap", value_name = "N", value_parser = count(1..=1_000_000_000))]
    max_iters: Option<usize>,
    /// Also write the last frame's system, as matrix.mtx, rhs.npy and any mask.npy
    #[arg(long)]
    export: bool,
    /// Also record every frame's system as a trace, which `sweep --scene DIR` replays
    #[arg(long, alias = "record")]
    trace: bool,
}

impl SmokeFlags {
    fn limits(&self) -> Limits {
        Limits {
            tolerance: self.tol.or(self.max_iters.is_none().then_some(1e-4)),
            cap: self.max_iters,
        }
    }
}

impl Simulate {
    pub(super) fn run_smoke(&self, context: &Context, base: &str, own: &Props) -> Result<()> {
        let given = self.grid.map(Ok).or(own.grid.as_deref().map(Shape::new)).transpose()?;
        let props = self.staging.props(given.map_or(2, |grid| grid.dimensions()))?.over(own);
        let framed =
            || props.picture.as_ref().map_or(Shape::new(&[128; 2]), |picture| picture.grid(128));
        let shape = given.map_or_else(framed, Ok)?;
        Scene::check(base, shape)?;
        memory::require(shape.cells() as u64, 500, "cells").map_err(Failure::Input)?;
        let size = self.pixels([shape.size()[0], shape.size()[1]], 384)?;
        let scene = Scene::new(base, shape, self.seed, &props)?;
        match self.precision.unwrap_or(Precision::F64) {
            Precision::F32 => self.run_smoke_in::<f32>(context, &scene, size),
            Precision::F64 => self.run_smoke_in::<f64>(context, &scene, size),
        }
    }

    fn run_smoke_in<T: Real>(
        &self,
        context: &Context,
        scene: &Scene,
        size: [usize; 2],
    ) -> Result<()> {
        let (cpu, frames, solver, limits) =
            (self.cpu()?, self.frames.unwrap_or(150), &self.smoke.solver, self.smoke.limits());
        let mut simulation = Simulation::<T>::new(scene, &context.registry, solver, &cpu)?;
        simulation.prepare()?;
        // Only a solve that is cut short can blow up, and it takes an exact run to tell.
        let mut twin = limits.cap.map(|_| Twin::<T>::new(scene, &cpu)).transpose()?;
        let (mut film, progress, mut solves) =
            (self.film(frames, size)?, Progress::new(Some(frames)), Vec::new());
        progress.say("frames");
        let ran = (0..frames).try_for_each(|frame| {
            let failed = |cause: String| Failure::Work(format!("frame {frame}: {cause}"));
            let solved =
                simulation.advance(frame, limits).map_err(|cause| failed(cause.to_string()))?;
            twin.as_mut().map_or(Ok(()), |twin| twin.advance(frame))?;
            let smoke = simulation.smoke();
            if !solved.relative_residual.is_finite()
                || twin.as_ref().is_some_and(|twin| twin.finds_unstable(smoke))
            {
                return Err(failed(format!(
                    "`{solver}` is unstable: give it more iterations or another guess"
                )));
            }
            if self.smoke.trace {
                trace::record(&film.folder, frame, smoke.pressure())?;
            }
            if let Some(number) = film.number(frame) {
                let image = picture::to_image(&Picture::of_smoke(smoke));
                film.add(
                    &number,
                    &resize(&image, size[0] as u32, size[1] as u32, FilterType::CatmullRom),
                )?;
            }
            solves.push(solved);
            progress.tick();
            Ok(())
        });
        drop(progress);
        let folder = film.finish()?;
        ran?;
        if self.smoke.export {
            let problem = simulation.smoke().pressure();
            system::export(&folder, problem.operator(), problem.rhs())?;
        }
        self.summarise(context, &mut simulation, &solves, &folder);
        Ok(())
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
        if let (Some(tolerance), Some(first)) = (self.smoke.limits().tolerance, missed.first()) {
            console::warn(format!(
                "{} frames stopped short of {tolerance:e} ({})",
                missed.len(),
                first.stop.name()
            ));
        }
        let iterations = mean(solves.iter().map(|solved| solved.iterations as f64));
        let residual = solves.iter().map(|solved| solved.relative_residual).fold(0.0, f64::max);
        let (shape, divergence) =
            (simulation.smoke().domain().shape(), simulation.smoke().divergence());
        let (method, animation) =
            (simulation.delegate(), folder.path(ANIMATION).display().to_string());
        if context.json {
            return console::print_json(&json!({
                "scene": self.scene,
                "grid": shape.extents(),
                "frames": solves.len(),
                "solver": self.smoke.solver,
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
            self.smoke.solver
        ));
    }
}
