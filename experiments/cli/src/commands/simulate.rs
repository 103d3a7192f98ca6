//! `eddylab simulate`.

use clap::Args;
use eddylab_lab::harness::{Limits, Simulation, Solved, Twin};
use eddylab_lab::record::{Code, Precision};
use eddylab_lab::scene::{Picture, Scene};
use eddylab_lab::statistics::mean;
use eddylab_solvers::Real;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::Stop;
use image::imageops::{FilterType, resize};
use serde_json::json;

use super::Context;
use super::flags::{self, Destination, Staging, count};
use crate::console::{self, Progress};
use crate::failure::{Failure, Result};
use crate::files::animation::{self, Animation};
use crate::files::output::Folder;
use crate::files::{picture, system};
use crate::{format, memory};

const ANIMATION: &str = "animation.gif";
/// Small grids are enlarged to at least this many pixels.
const VIEWABLE: usize = 384;
const MAX_PIXELS: usize = 1 << 26;

#[derive(Args)]
pub struct Simulate {
    /// The scene
    #[arg(default_value = "smoke")]
    scene: String,
    /// Cells along x and y, and z for 3D [default: 128, in the proportions of any --image]
    #[arg(long, value_name = "64x64")]
    grid: Option<Shape>,
    /// Frames to run, at 30 a second
    #[arg(long, value_name = "N", default_value = "150", value_parser = count(1..=100_000))]
    frames: usize,
    /// A method with its guess
    #[arg(long, value_name = "NAME", default_value = "auto+previous")]
    solver: String,
    /// The relative residual to solve to [default: 1e-4, unless there is --max-iters]
    #[arg(long, value_name = "T", value_parser = flags::tolerance)]
    tol: Option<f64>,
    /// Iterations a frame. With --tol too, it is the most
    #[arg(long, alias = "cap", value_name = "N", value_parser = count(1..=1_000_000_000))]
    max_iters: Option<usize>,
    /// The scalar type
    #[arg(long, default_value = "f64", value_parser = flags::precision())]
    precision: Precision,
    /// The most threads to use [default: all]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// Varies the scene's touches and the crop of its picture
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Pixels a cell [default: enough for 384 pixels]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    scale: Option<usize>,
    /// Draw only every Nth frame
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(1..=1000))]
    every: usize,
    /// Also write the last frame's system, as matrix.mtx, rhs.npy and any mask.npy
    #[arg(long)]
    export: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    staging: Staging,
}

fn is_output(name: &str) -> bool {
    let number = name.strip_prefix("frame-").and_then(|rest| rest.strip_suffix(".png"));
    name == ANIMATION
        || system::is_export(name)
        || number.is_some_and(|number| number.parse::<u32>().is_ok())
}

impl Simulate {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let props = self.staging.props(self.grid.map_or(2, |grid| grid.dimensions()))?;
        let framed =
            || props.picture.as_ref().map_or(Shape::new(&[128; 2]), |picture| picture.grid(128));
        let shape = self.grid.map_or_else(framed, Ok)?;
        Scene::check(&self.scene, shape)?;
        memory::require(shape.cells() as u64, 500, "cells").map_err(Failure::Input)?;
        let [nx, ny, _] = shape.size();
        let scale = self.scale.unwrap_or(VIEWABLE.div_ceil(nx.max(ny)));
        let size = [nx * scale, ny * scale];
        if size[0].max(size[1]) > animation::LONGEST || size[0] * size[1] > MAX_PIXELS {
            let limit = format!("{} along a side and {MAX_PIXELS} in all", animation::LONGEST);
            return Err(Failure::Input(format!(
                "frames of {} pixels are too large: the limit is {limit}",
                format::grid(&size)
            )));
        }
        let scene = Scene::new(&self.scene, shape, self.seed, &props)?;
        match self.precision {
            Precision::F32 => self.run_in::<f32>(context, &scene, size),
            Precision::F64 => self.run_in::<f64>(context, &scene, size),
        }
    }

    fn run_in<T: Real>(&self, context: &Context, scene: &Scene, size: [usize; 2]) -> Result<()> {
        let cpu = Code::Tuned.cpu(self.threads.unwrap_or_else(flags::all_threads))?;
        let mut simulation = Simulation::<T>::new(scene, &context.registry, &self.solver, &cpu)?;
        simulation.prepare()?;
        let tolerance = self.tol.or(self.max_iters.is_none().then_some(1e-4));
        let limits = Limits { tolerance, cap: self.max_iters };
        // Only a solve that is cut short can blow up, and it takes an exact run to tell.
        let mut twin = self.max_iters.map(|_| Twin::<T>::new(scene, &cpu)).transpose()?;
        let folder = self.destination.claim(&self.scene, is_output)?;
        let mut animation = Animation::create(&folder.path(ANIMATION), size)?;
        let (progress, mut solves) = (Progress::new(Some(self.frames)), Vec::new());
        progress.say("frames");
        let ran = (0..self.frames).try_for_each(|frame| {
            let failed = |cause: String| Failure::Work(format!("frame {frame}: {cause}"));
            let solved =
                simulation.advance(frame, limits).map_err(|cause| failed(cause.to_string()))?;
            twin.as_mut().map_or(Ok(()), |twin| twin.advance(frame))?;
            let smoke = simulation.smoke();
            if !solved.relative_residual.is_finite()
                || twin.as_ref().is_some_and(|twin| twin.finds_unstable(smoke))
            {
                return Err(failed(format!(
                    "`{}` is unstable: give it more iterations or another guess",
                    self.solver
                )));
            }
            if frame % self.every == 0 {
                let image = picture::to_image(&Picture::of_smoke(smoke));
                let image = resize(&image, size[0] as u32, size[1] as u32, FilterType::CatmullRom);
                let digits = (self.frames - 1).to_string().len().max(4);
                folder.write(
                    &format!("frame-{:0digits$}.png", frame / self.every),
                    &picture::png(&image),
                )?;
                animation.add(&image, self.every as f64 * scene.time_step())?;
            }
            solves.push(solved);
            progress.tick();
            Ok(())
        });
        drop(progress);
        animation.finish()?;
        ran?;
        if self.export {
            let problem = simulation.smoke().pressure();
            system::export(&folder, problem.operator(), problem.rhs())?;
        }
        self.summarise(context, &mut simulation, &solves, (&folder, tolerance));
        Ok(())
    }

    fn summarise<T: Real>(
        &self,
        context: &Context,
        simulation: &mut Simulation<T>,
        solves: &[Solved],
        (folder, tolerance): (&Folder, Option<f64>),
    ) {
        let missed: Vec<_> =
            solves.iter().filter(|solved| solved.stop != Stop::Converged).collect();
        if let (Some(tolerance), Some(first)) = (tolerance, missed.first()) {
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
                "frames": self.frames,
                "solver": self.solver,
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
            self.frames, self.scene, self.solver
        ));
    }
}
