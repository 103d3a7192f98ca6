//! Simulates solids.

use std::path::{Path, PathBuf};

use clap::Args;
use eddylab_lab::record::Precision;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Scalar, Session, StepInputs};
use eddylab_simulation::solids::{
    Body, ColliderShape, FRAME_TIME, SolidScene, USUAL_TRANSFER, unit_grid,
};
use eddylab_simulation::syntax::Parsed;
use eddylab_solvers::Error;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Particles, SolidSettings};
use serde_json::json;

use super::{ANIMATION, Simulate};
use crate::commands::Context;
use crate::commands::flags;
use crate::render::Renderer;
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::particles::colliders::ColliderMesh;
use eddylab_formats::particles::{self, BYTES_EACH, OutOfBounds, frames};
use eddylab_formats::{memory, shapes};

#[derive(Args)]
#[command(next_help_heading = "Solids")]
pub struct SolidFlags {
    /// Replace the scene's bodies with a shape such as ball:x=0.3,y=0.6,radius=0.1,vx=2 or
    /// mesh:file=bunny.obj. A material of its own follows a plus, as in ball+sand. May be repeated
    #[arg(long, value_name = "SHAPE")]
    body: Vec<Parsed<Body>>,
    /// Replace the scene's bodies with a file of particles, in a box whose longest side is 1 metre
    #[arg(long, value_name = "FILE")]
    particles: Option<PathBuf>,
    /// What to do with particles outside the box
    #[arg(long, default_value = "refuse", requires = "particles", value_parser = flags::strays())]
    strays: OutOfBounds,
    /// Replace the scene's colliders with a plane or any obstacle, such as
    /// plane:y=0.2,nx=0.3,friction=0.2 or mesh:file=gear.obj,spin=3. May be repeated
    #[arg(long, value_name = "SHAPE")]
    collider: Vec<Parsed<ColliderShape>>,
    /// A material in `eddylab list`, with options as in sand:friction_angle=35
    #[arg(long, value_name = "NAME")]
    material: Option<String>,
    /// Take longer substeps, with a solve on the grid in each. It is faster for stiff materials
    #[arg(long)]
    semi_implicit: bool,
}

impl Simulate {
    pub(super) fn run_solid(&self, context: &Context, mut scene: SolidScene) -> Result<()> {
        let flags = &self.solid;
        if !flags.body.is_empty() || flags.particles.is_some() {
            scene.bodies.clear();
            flags
                .body
                .iter()
                .try_for_each(|own| shapes::add_body(&mut scene, own, Path::new("")))?;
            scene.particles.clear();
        }
        if !flags.collider.is_empty() {
            scene.barriers.clear();
            flags
                .collider
                .iter()
                .try_for_each(|own| shapes::add_collider(&mut scene, own, Path::new("")))?;
        }
        if flags.material.is_some() && flags.particles.is_none() && !scene.uses_own_material() {
            return Err(Failure::flag(
                "--material",
                "it has no effect, as each body names its own",
            ));
        }
        scene.substance = flags.material.clone().unwrap_or(scene.substance);
        scene.gravity = self.gravity.unwrap_or(scene.gravity);
        if let Some(grid) = self.grid {
            scene.grid = grid.shape(scene.grid.len())?.extents().to_vec();
        }
        match (self.precision.unwrap_or(Precision::F32), scene.grid.len()) {
            (Precision::F16, _) => Err(Failure::flag("--precision", "a solid runs in f32 or f64")),
            (Precision::F32, 2) => self.run_solid_in::<f32, 2>(context, &scene),
            (Precision::F64, 2) => self.run_solid_in::<f64, 2>(context, &scene),
            (Precision::F32, _) => self.run_solid_in::<f32, 3>(context, &scene),
            (Precision::F64, _) => self.run_solid_in::<f64, 3>(context, &scene),
        }
    }

    fn solid_transfer(&self) -> &str {
        self.transfer.as_deref().unwrap_or(USUAL_TRANSFER)
    }

    fn start<T: Scalar, const D: usize>(
        &self,
        context: &Context,
        scene: &SolidScene,
    ) -> Result<(Grid<D>, SolidSettings<D>, Box<dyn Session<T>>)> {
        let (grid, flags) = (unit_grid::<D>(Shape::new(&scene.grid)?)?, &self.solid);
        context.registry.transfer(self.solid_transfer())?;
        let mut settings = scene.settings(&context.registry, &grid)?;
        (settings.semi_implicit, settings.time_step) = (flags.semi_implicit, self.dt);
        memory::require(scene.most_particles(&grid) as u64, BYTES_EACH, "particles")
            .map_err(Failure::Input)?;
        let mut particles = match &flags.particles {
            Some(path) => {
                particles::read(path, &grid, flags.strays, Some(settings.materials[0].density()))?.0
            }
            None => Particles::default(),
        };
        scene.fill(&context.registry, &grid, self.seed, &mut particles)?;
        let start = (grid, particles, settings.clone());
        let mut session = self.device.untimed(context.platform())?.open_solid(
            start,
            self.solid_transfer(),
            &self.cpu()?,
        )?;
        let solid = block_on(session.solid::<D>())?;
        solid.longest_step(FRAME_TIME).map_err(|cause| Failure::Input(cause.to_string()))?;
        Ok((grid, settings, session))
    }

    fn run_solid_in<T: Scalar, const D: usize>(
        &self,
        context: &Context,
        scene: &SolidScene,
    ) -> Result<()> {
        let shape = Shape::new(&scene.grid)?;
        let ([nx, ny, _], count) = (shape.size(), self.frames.unwrap_or(60));
        let size = self.pixels(
            if D == 2 { [nx, ny] } else { [shape.longest(), (3 * shape.longest()).div_ceil(4)] },
            560,
        )?;
        let (grid, settings, mut session) = self.start::<T, D>(context, scene)?;
        let first = block_on(session.solid::<D>())?.particles();
        let (mut renderer, particles) = (Renderer::new(&grid, &settings, first, size), first.len());
        let (colliders, mut mesh) = (&settings.colliders, ColliderMesh::default());
        let usual = ["vtk", "ply"].map(str::to_owned);
        let formats = if self.formats.is_empty() { &usual } else { &self.formats[..] };
        let stems = &["particles", "colliders"][..1 + usize::from(!colliders.is_empty())];
        let kinds = Vec::from_iter(
            stems
                .iter()
                .flat_map(|&stem| formats.iter().map(move |end| (stem, &**end)))
                .filter(|own| own.1 != "none"),
        );
        let (mut writer, progress, mut substeps) =
            (self.writer(count, &kinds, std::iter::empty())?, Progress::new(Some(count)), 0);
        progress.say("frames");
        let ran = (0..count).try_for_each(|frame| {
            let failed = |cause: Error| Failure::Work(format!("frame {frame}: {cause}"));
            if frame > 0 {
                let inputs = StepInputs::lasting(FRAME_TIME);
                substeps += block_on(session.step(&inputs)).map_err(failed)?.iterations;
            }
            progress.tick();
            let Some(number) = writer.number(frame) else { return Ok(()) };
            let solid = block_on(session.solid::<D>())?;
            let (rows, time) = (frames::rows(solid.particles()), solid.time());
            if frame == 0 || colliders.iter().any(|own| !own.motion.is_still()) {
                renderer.place(&grid, colliders, time);
                if kinds.iter().any(|own| own.0 == "colliders") {
                    mesh = ColliderMesh::new(&grid, colliders, time);
                }
            }
            writer.add(&number, &renderer.draw(&rows))?;
            writer.add_particles(&number, &rows, formats)?;
            kinds.iter().filter(|own| own.0 == "colliders").try_for_each(|&(stem, end)| {
                let write =
                    if end == "vtk" { ColliderMesh::write_vtk } else { ColliderMesh::write_ply };
                writer.folder.fill(&format!("{stem}-{number}.{end}"), &mut |out| write(&mesh, out))
            })
        });
        drop(progress);
        let folder = writer.close()?;
        ran.and_then(|()| folder.finish())?;
        let animation = folder.path(ANIMATION).display().to_string();
        let transfer = self.solid_transfer();
        if context.json {
            console::print_json(&json!({
                "scene": self.scene, "grid": shape.extents(), "frames": count, "transfer": transfer,
                "particles": particles, "substeps": substeps, "animation": animation,
            }));
        } else {
            console::print(format!(
                "{count} frames of {} at {} with {transfer}\n{particles} particles took {substeps} substeps.\nWrote {animation} and its frames.",
                self.scene, shape
            ));
        }
        Ok(())
    }
}
