//! `eddylab reproduce`.

use std::path::PathBuf;

use clap::Args;
use eddylab_lab::paper::{self, Effort};
use eddylab_lab::scene::Props;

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
        let plan = paper::plan(effort, &context.registry, props.picture.as_ref())?;
        measure::run(context, &plan, &props, (&self.destination, "reproduce"))
    }
}
