//! `eddylab reproduce`.

use std::path::PathBuf;

use clap::Args;
use eddylab_lab::experiment::{BUILT_IN, Effort, Value};
use eddylab_lab::plan::{Batch, Plan};
use eddylab_simulation::executor::{CPU, GPU, Gpus, is_cpu};
use eddylab_simulation::library::SceneLibrary;
use eddylab_simulation::scene::{GridSize, SceneOptions};

use super::Context;
use super::flags::{ClockFlags, EffortFlags};
use crate::experiment_reader::ExperimentReader;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::picture;

use crate::run::{RunFolder, Runner};

const SECTIONS: [&str; 3] = ["paper", "gpu", "mpm"];

#[derive(Args)]
pub struct Reproduce {
    /// The picture that dissolves into smoke: PNG, JPEG, WebP, GIF or BMP [default: a drawn sunset]
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// Run only one section: the paper's smoke experiments, its question on a GPU, or the particle
    /// transfers (mpm)
    #[arg(long, value_name = "SECTION", value_parser = SECTIONS)]
    only: Option<String>,
    /// The adapter of the GPU section, or cpu to leave that out [default: the best real GPU, if there
    /// is one]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    #[command(flatten)]
    effort: EffortFlags,
    #[command(flatten)]
    clock: ClockFlags,
    /// List the cases, and measure nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    folder: RunFolder,
}

/// The batches of the built-in experiments of one section.
pub(super) fn section(
    name: &str,
    (effort, device): (Effort, Option<&str>),
    reader: &mut ExperimentReader,
) -> Result<Vec<Batch>> {
    let mut batches = Vec::new();
    for own in BUILT_IN.iter().filter(|own| own.0 == name) {
        let (mut experiment, library) = (reader.built_in(own.1, effort)?, &reader.scenes.library);
        for (block, device) in experiment.blocks.iter_mut().zip(device.iter().cycle()) {
            block.set("device", [*device]);
        }
        // Give the grid the aspect ratio of the user's picture, so that none of it is cropped.
        let dissolving =
            experiment.blocks.iter_mut().filter(|block| block.get("scene") == ["dissolve".into()]);
        for (grid, picture) in dissolving
            .flat_map(|block| block.get_mut("grid"))
            .zip(library.options.picture.iter().cycle())
        {
            *grid = Value::Grid(GridSize::Exact(picture.grid(grid.grid().longest())?));
        }
        batches.extend(experiment.batches(library)?);
    }
    Ok(batches)
}

impl Reproduce {
    /// The device of the GPU section, if that is to run.
    fn gpu(&self, context: &Context, runner: &Runner) -> Result<Option<&str>> {
        let is_real = |gpus: &dyn Gpus| gpus.adapters().first().is_some_and(|own| !own.software);
        let device = self.device.as_deref().map(|name| if is_cpu(name) { CPU } else { name });
        match (self.only.as_deref(), device) {
            (Some("gpu"), Some(CPU)) | (Some("paper" | "mpm"), Some(_)) => Err(Failure::flag(
                "--device",
                "it names the adapter of the GPU section, which does not run",
            )),
            (_, Some(CPU)) | (Some("paper" | "mpm"), _) => Ok(None),
            (_, Some(name)) => Ok(Some(name)),
            (Some(_), None) => Ok(Some(GPU)),
            (None, None) => Ok((matches!(runner, Runner::Here(..))
                && context.platform().gpus.is_some_and(is_real))
            .then_some(GPU)),
        }
    }

    pub(super) fn run(self, context: &Context, runner: &Runner) -> Result<()> {
        let (mut reader, mut options, mut batches) =
            (context.reader(runner), SceneOptions::default(), Vec::new());
        options.picture = self.image.as_deref().map(picture::read_shrunk).transpose()?;
        reader.scenes.library = SceneLibrary::with(options);
        let gpu = self.gpu(context, runner)?;
        for name in
            SECTIONS.into_iter().filter(|name| self.only.as_ref().is_none_or(|only| only == name))
        {
            if name != "gpu" || gpu.is_some() {
                let device = gpu.filter(|_| name == "gpu");
                batches.extend(section(name, (self.effort.chosen(), device), &mut reader)?);
            }
        }
        let mut plan = Plan::new(reader.scenes.library, batches, 0);
        self.clock.apply(&mut plan)?;
        runner.check(&plan)?;
        if self.dry_run {
            eddylab_report::list_cases(&plan, context.json);
            return Ok(());
        }
        runner.run(&plan, &self.folder, "reproduce", context.json)
    }
}
