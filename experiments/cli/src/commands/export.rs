//! `eddylab export`.

use clap::{ArgMatches, Args};
use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::memory;
use eddylab_formats::output::{Destination, OutputKind};
use eddylab_formats::scenes::SceneFiles;
use eddylab_gpu::{Language, Systems};
use eddylab_lab::record::Precision;
use eddylab_lab::tune::Score;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{DOWN, GPU};
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::{GridSize, Scene, Variation};
use eddylab_solvers::grid::Shape;
use serde_json::json;

use super::Context;
use super::flags::{self, choice, count};
use super::problem_flags::ProblemFlags;
use crate::shell::quote;

/// The host holds the scene, every buffer, and the frames of the test vector.
const BYTES_PER_CELL: u64 = 1000;

/// It writes readable shaders, a manifest of buffers and dispatches, and a test vector.
#[derive(Args)]
pub struct Export {
    /// The pressure solver and its initial guess, as METHOD+GUESS
    #[arg(long, value_name = "NAME")]
    solver: String,
    /// Solver iterations per frame
    #[arg(long, value_name = "N", value_parser = count(1..=eddylab_gpu::Export::MOST_ITERATIONS as u64))]
    max_iters: usize,
    /// The shading language. glsl is ES 3.1
    #[arg(long, value_name = "LANGUAGE", default_value = "wgsl", value_parser = choice(&Language::ALL))]
    to: Language,
    /// The scene that gives the walls and the test vector: a built-in one, a scene file, a trace or
    /// an exported system [default: smoke, which has no obstacles]
    #[arg(long)]
    scene: Option<String>,
    /// Cells along x and y, and z for 3D [default: the scene's own, or 128]
    #[arg(long, value_name = "128x128")]
    grid: Option<GridSize>,
    /// The seconds of a frame, such as 1/60 [default: the scene's own]
    #[arg(long, value_name = "TIME", value_parser = flags::seconds)]
    dt: Option<f64>,
    /// How the pressure is stored
    #[arg(long, default_value = "f32", value_parser = choice(&[("f32", Precision::F32), ("f16", Precision::F16)]))]
    precision: Precision,
    /// The adapter that computes the test vector: gpu, or part of a name in `eddylab list`
    #[arg(long, value_name = "NAME", default_value = GPU)]
    device: String,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    problem: ProblemFlags,
}

impl Export {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (registry, mut scenes) = (&context.registry, SceneFiles::new(&context.registry));
        registry.gpu_backend(&self.solver).map_err(|cause| Failure::flag("--solver", cause))?;
        let name = self.problem.add(&mut scenes, self.scene.as_deref(), "smoke")?;
        let source = scenes.library.source(&name)?;
        let (systems, cells) = match &source {
            SceneSource::Flow(base, own) => {
                let grid = GridSize::or_own(self.grid, scenes.own_grid(&name)?.as_deref())?;
                let shape = grid.map_or_else(|| Shape::new(&[128; 2]), Ok)?;
                let options = self.problem.scene().options(shape.dimensions())?.over(own);
                let variation = Variation { time_step: self.dt, ..Variation::default() };
                let scene =
                    Scene::new(registry, base, shape, 0, &options)?.varied(registry, variation)?;
                if scene.inputs(0, DOWN).obstacles != scene.inputs(1, DOWN).obstacles {
                    console::warn("the obstacles move, but the shaders hold them where they start");
                }
                (Systems::Scene(scene.into()), shape.cells())
            }
            SceneSource::Trace(_)
                if self.grid.is_some() || self.dt.is_some() || self.problem.scene().is_given() =>
            {
                return Err(Failure::Input(
                    "a trace or a system has its own grid, time step and walls: leave those flags out".to_owned(),
                ));
            }
            SceneSource::Trace(trace) if trace.initial().is_some() => {
                return Err(Failure::flag(
                    "--x0",
                    "an exported solver starts from zero, and then from its own guess",
                ));
            }
            SceneSource::Trace(trace) => {
                (Systems::Trace(&**trace), trace.header().grid.iter().product())
            }
            SceneSource::Solid(_) => {
                return Err(Failure::flag("--scene", "a solid has no pressure to solve for"));
            }
        };
        memory::require(cells as u64, BYTES_PER_CELL, "cells").map_err(Failure::Input)?;
        systems.check()?;
        let platform =
            context.platform().on(&self.device)?.in_half(self.precision == Precision::F16);
        let export = eddylab_gpu::Export {
            solver: &self.solver,
            iterations: self.max_iters,
            language: self.to,
        };
        let files = block_on(export.files(platform, systems))?;

        let folder = self.destination.open("export", OutputKind::Export)?;
        folder.check(files.iter().map(|own| &own.0)).and_then(|()| folder.begin())?;
        files.iter().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
        folder.finish()?;
        let shaders = files.iter().filter(|own| own.0.starts_with("shaders/")).count();
        let caveat = if self.to == Language::Msl { " MSL is untested." } else { "" };
        match context.json {
            true => console::print_json(&json!({
                "manifest": folder.path("manifest.json"), "language": self.to.name(), "shaders": shaders,
            })),
            false => console::print(format!(
                "Wrote {shaders} shaders, their manifest and a test vector. {} says how to run them.{caveat}",
                folder.path("README.md").display()
            )),
        }
        Ok(())
    }
}

/// How to export the winner of a search on a problem, given the arguments of `tune`.
pub(super) fn advice(
    context: &Context,
    matches: &ArgMatches,
    source: &SceneSource,
    winner: &Score,
) -> String {
    let is_fixed = match source {
        SceneSource::Flow(base, own) => {
            Scene::options(base, own).is_ok_and(|all| !all.is_liquid() && all.bubbles.is_empty())
        }
        SceneSource::Trace(trace) => Systems::Trace(&**trace).check().is_ok(),
        SceneSource::Solid(_) => false,
    };
    if !is_fixed {
        return "`eddylab export` writes shaders only for a grid whose operator stays the same."
            .to_owned();
    } else if let Err(cause) = context.registry.gpu_backend(&winner.backend) {
        return format!(
            "The winner cannot be exported: {cause}. `--device gpu` searches only what can."
        );
    }
    let mut line =
        format!("eddylab export --solver {} --max-iters {}", quote(&winner.backend), winner.cap);
    if winner.precision == Precision::F16 {
        line += " --precision f16";
    }
    if !matches.contains_id("scene") && !matches.contains_id("rhs") {
        line += &format!(" --scene {}", super::tune::USUAL_SCENE);
    }
    let problem = ProblemFlags::augment_args(clap::Command::new("problem"));
    let ids = problem.get_arguments().map(|flag| flag.get_id().as_str()).filter(|&id| id != "x0");
    for id in
        ["scene", "grid", "dt"].into_iter().chain(ids).filter(|id| flags::is_typed(matches, id))
    {
        for value in
            matches.get_raw(id).into_iter().flatten().map(|own| quote(&own.to_string_lossy()))
        {
            line += &format!(" --{}", id.replace('_', "-"));
            if id != "least_squares" {
                line += &format!("{}{value}", if value.starts_with('-') { '=' } else { ' ' });
            }
        }
    }
    format!("To write it as shaders:\n{line} --to wgsl")
}
