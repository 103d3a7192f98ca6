//! `eddylab simulate`: the flags and the output that flows and solids share.

mod flow;
mod played;
mod solid;

use clap::{ArgMatches, Args};
use eddylab_lab::record::{Code, Precision};

use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::GridSize;
use eddylab_solvers::Cpu;
use image::RgbImage;

use super::Context;
use super::flags::{self, count};
use super::scene_flags::SceneFlags;
use eddylab_formats::animation::{self, Animation};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{Destination, Folder, OutputKind};
use eddylab_formats::particles::frames;
use eddylab_formats::picture;
use eddylab_formats::scenes::SceneFiles;
use eddylab_formats::{console, format, memory};

const ANIMATION: &str = "animation.gif";
const MAX_PIXELS: usize = 1 << 26;
/// The memory needed to draw a frame and to encode its PNG and GIF.
const BYTES_PER_PIXEL: u64 = 16;

#[derive(Args)]
pub struct Simulate {
    /// A built-in scene, a scene file, or a recording that the web page saved (.json)
    #[arg(default_value = "smoke")]
    scene: String,
    /// Cells along x and y, and z for 3D. One number is a square, or a cube for a 3D scene
    /// [default: the scene's own, or the proportions of --image]
    #[arg(long, value_name = "64x64")]
    grid: Option<GridSize>,
    /// Frames to run [default: 150 of a gas, 300 of a viscous one or a liquid, 60 of a solid]
    #[arg(long, value_name = "N", value_parser = count(1..=100_000))]
    frames: Option<usize>,
    /// The floating-point precision. f16 is for storage only [default: f64 for a flow on the CPU,
    /// otherwise f32]
    #[arg(long, value_parser = flags::precision())]
    precision: Option<Precision>,
    /// The most threads to use [default: all]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    /// The random seed that varies the scene
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Pixels per cell in the pictures [default: enough to see]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    scale: Option<usize>,
    /// Write only every Nth frame
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(1..=1000))]
    every: usize,
    /// The time step of a flow, or the longest substep of a solid [default: the scene's own, or the
    /// longest that is stable]
    #[arg(long, value_name = "TIME", value_parser = flags::seconds)]
    dt: Option<f64>,
    /// The particle-grid transfer scheme, with any spline and stencil options [default:
    /// apic:spline=linear for a liquid, mls:spline=quadratic for a solid]
    #[arg(long, value_name = "NAME")]
    transfer: Option<String>,
    /// Downward gravity on a liquid or a solid, in m/s²
    #[arg(long, value_name = "G", allow_negative_numbers = true, value_parser = flags::within(-1e4..=1e4))]
    gravity: Option<f64>,
    /// Data files to write with each picture: fields as VTK, particles and colliders as VTK or PLY
    /// [default: none for a flow, vtk,ply for a solid]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = ["vtk", "ply", "none"])]
    formats: Vec<String>,
    #[command(flatten)]
    device: flags::DeviceFlag,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    flow: flow::FlowFlags,
    #[command(flatten)]
    scene_flags: SceneFlags,
    #[command(flatten)]
    solid: solid::SolidFlags,
}

impl Simulate {
    pub(super) fn run(self, context: &Context, matches: &ArgMatches) -> Result<()> {
        if self.scene.to_lowercase().ends_with(".json") {
            return self.replay(context, matches);
        }
        let (mut scenes, why) = (
            SceneFiles::new(&context.registry),
            format!("it does not apply to the scene `{}`", self.scene),
        );
        let name = scenes.add(&self.scene, std::path::Path::new(""))?;
        match scenes.library.source(&name)? {
            SceneSource::Flow(base, options) => {
                flags::refuse::<solid::SolidFlags>(matches, &why)?;
                self.run_flow(context, &base, &options)
            }
            SceneSource::Solid(scene) => {
                flags::refuse::<flow::FlowFlags>(matches, &why)
                    .and(flags::refuse::<SceneFlags>(matches, &why))?;
                self.run_solid(context, scene)
            }
            _ => Err(Failure::Input(format!(
                "{0}: a trace or a system can only be replayed, as by `eddylab sweep --scene {0}`",
                self.scene
            ))),
        }
    }

    fn cpu(&self) -> Result<Cpu> {
        Ok(Code::Tuned.cpu(flags::threads_or_all(self.threads))?)
    }

    /// The picture size for `cells`, with at least `viewable` pixels along the longer side unless
    /// the user sets the scale.
    fn pixels(&self, cells: [usize; 2], viewable: usize) -> Result<[usize; 2]> {
        let scale = self.scale.unwrap_or(viewable.div_ceil(cells[0].max(cells[1])));
        let size = cells.map(|cells| cells * scale);
        if size[0].max(size[1]) > animation::LONGEST || size[0] * size[1] > MAX_PIXELS {
            let limit = format!("{} along a side and {MAX_PIXELS} in all", animation::LONGEST);
            return Err(Failure::Input(format!(
                "frames of {} pixels are too large: the limit is {limit}",
                format::grid(&size)
            )));
        }
        memory::require((size[0] * size[1]) as u64, BYTES_PER_PIXEL, "pixels")
            .map_err(Failure::Input)?;
        Ok(size)
    }

    /// Locks the output folder, and checks that it can take each written frame's PNG and `kinds` of
    /// file (stem and extension), and the `others`. Call it once the input has been checked.
    fn writer(
        &self,
        frames: usize,
        kinds: &[(&str, &str)],
        others: impl Iterator<Item = String>,
    ) -> Result<FrameWriter> {
        let name =
            std::path::Path::new(&self.scene).file_stem().unwrap_or_default().to_string_lossy();
        let folder = self.destination.open(&name, OutputKind::Simulation)?;
        let digits = (frames - 1).to_string().len().max(4);
        let writer = FrameWriter { folder, animation: None, every: self.every, digits };
        let of_frame = |number: String| {
            [("frame", "png")]
                .iter()
                .chain(kinds)
                .map(|(stem, end)| format!("{stem}-{number}.{end}"))
                .collect::<Vec<_>>()
        };
        let numbered = (0..frames).filter_map(|frame| writer.number(frame)).flat_map(of_frame);
        writer.folder.check([ANIMATION.to_owned()].into_iter().chain(numbered).chain(others))?;
        if writer.folder.is_unfinished() {
            console::note("This run was interrupted, and starts again from its first frame.");
        }
        Ok(writer)
    }
}

/// Writes numbered frames and their animation, at 30 frames per second.
struct FrameWriter {
    folder: Folder,
    /// Created with the first frame. Until then, an earlier run's output is kept.
    animation: Option<Animation>,
    every: usize,
    digits: usize,
}

impl FrameWriter {
    /// The number in the names of a frame's files, if it is one to write.
    fn number(&self, frame: usize) -> Option<String> {
        frame.is_multiple_of(self.every).then(|| format!("{:01$}", frame / self.every, self.digits))
    }

    /// Writes a frame's picture. The first call clears earlier output, so write no file before it.
    fn add(&mut self, number: &str, image: &RgbImage) -> Result<()> {
        let animation = match &mut self.animation {
            Some(animation) => animation,
            none => {
                self.folder.begin()?;
                let size = [image.width(), image.height()].map(|side| side as usize);
                none.insert(Animation::create(&self.folder, ANIMATION, size)?)
            }
        };
        self.folder.write(&format!("frame-{number}.png"), &picture::png(image))?;
        animation.add(image, self.every as f64 / 30.0)
    }

    fn add_particles(&self, number: &str, rows: &[frames::Row], formats: &[String]) -> Result<()> {
        formats.iter().filter(|format| *format != "none").try_for_each(|format| {
            let write = if format == "vtk" { frames::write_vtk } else { frames::write_ply };
            self.folder.fill(&format!("particles-{number}.{format}"), &mut |out| write(out, rows))
        })
    }

    /// Ends the animation.
    fn close(self) -> Result<Folder> {
        if let Some(animation) = self.animation {
            animation.finish().and_then(|()| self.folder.close(ANIMATION))?;
        }
        Ok(self.folder)
    }
}
