//! `eddylab reproduce`.

use std::path::PathBuf;

use clap::Args;
use eddylab_lab::paper::{self, Effort};
use eddylab_lab::scene::Props;
use eddylab_lab::solids;

use super::flags::Destination;
use super::{Context, measure};
use crate::failure::Result;
use crate::files::picture;

#[derive(Args)]
pub struct Reproduce {
    /// The picture to dissolve: PNG, JPEG, WebP, GIF or BMP [default: a drawn sunset]
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// Lift the caps on work, with longer runs and more seeds
    #[arg(long)]
    full: bool,
    /// Run a few frames of small grids, only to see that everything works
    #[arg(long, conflicts_with = "full")]
    trial: bool,
    /// Run one section: the paper on smoke, or the particle transfers
    #[arg(long, value_name = "SECTION", value_parser = ["paper", "mpm"])]
    only: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

impl Reproduce {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut props = Props::default();
        props.picture = self.image.as_deref().map(picture::read).transpose()?;
        let effort = match (self.full, self.trial) {
            (true, _) => Effort::Full,
            (_, true) => Effort::Trial,
            _ => Effort::Standard,
        };
        let sections = [
            ("paper", paper::plan(effort, &context.registry, props.picture.as_ref())?),
            ("mpm", solids::plan(effort)),
        ];
        let wanted = sections
            .into_iter()
            .filter(|(name, _)| self.only.as_ref().is_none_or(|only| only == name));
        let plan: Vec<_> = wanted.flat_map(|(_, plan)| plan).collect();
        measure::run(context, &plan, &props, (&self.destination, "reproduce"))
    }
}
