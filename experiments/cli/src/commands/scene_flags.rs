//! The flags that change the scene of a flow.

use std::path::PathBuf;

use clap::Args;
use eddylab_simulation::scene::{MovingShape, SceneOptions};
use eddylab_simulation::syntax::Parsed;

use super::flags::within;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::sides::Sides;
use eddylab_formats::{picture, touches};

/// The user's changes to the scene of a flow.
#[derive(Args)]
#[command(next_help_heading = "The scene of a flow")]
pub struct SceneFlags {
    /// A picture to use as the initial smoke: PNG, JPEG, WebP, GIF or BMP
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// A CSV script of touches, in place of the scene's own
    #[arg(long, value_name = "FILE")]
    touches: Option<PathBuf>,
    /// A picture whose dark pixels are solid obstacles
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// Add a ball, a cylinder or a block, such as ball:x=0.5,y=0.6,radius=0.1 or
    /// block:width=0.05,height=0.3,swing-x=0.2,period=4. May be repeated
    #[arg(long, value_name = "SHAPE")]
    obstacle: Vec<Parsed<MovingShape>>,
    /// The strength of buoyancy: above zero thin smoke rises, and below zero thick smoke rises
    #[arg(long, value_name = "ALPHA", allow_negative_numbers = true, value_parser = within(-1e3..=1e3))]
    buoyancy: Option<f64>,
    /// The kinematic viscosity of a gas, in box lengths squared per second
    #[arg(long, value_name = "NU", value_parser = within(0.0..=1e3))]
    viscosity: Option<f64>,
    /// The strength of vorticity confinement in a gas, in 1/s
    #[arg(long, value_name = "EPSILON", value_parser = within(0.0..=1e6))]
    vorticity: Option<f64>,
    /// Boundary conditions: closed, open or periodic, for all sides or as in x=periodic,y+=open
    #[arg(long)]
    sides: Option<Sides>,
}

impl SceneFlags {
    pub fn is_given(&self) -> bool {
        self.image.is_some() || self.changes_the_flow()
    }

    /// Whether anything but the picture is given.
    pub fn changes_the_flow(&self) -> bool {
        let files = self.touches.is_some() || self.mask.is_some();
        files
            || !self.obstacle.is_empty()
            || self.buoyancy.or(self.viscosity).or(self.vorticity).is_some()
            || self.sides.is_some()
    }

    /// Reads the files that the flags name, for grids of up to `dimensions` dimensions.
    pub fn options(&self, dimensions: usize) -> Result<SceneOptions> {
        let sides = self.sides.as_ref().map(|sides| sides.resolve(dimensions)).transpose();
        Ok(SceneOptions {
            picture: self.image.as_deref().map(picture::read_shrunk).transpose()?,
            touches: self.touches.as_deref().map(touches::read).transpose()?,
            mask: self.mask.as_deref().map(picture::read).transpose()?,
            sides: sides.map_err(|cause| Failure::flag("--sides", cause))?,
            obstacles: self.obstacle.clone(),
            buoyancy: self.buoyancy,
            viscosity: self.viscosity,
            vorticity: self.vorticity,
            ..SceneOptions::default()
        })
    }
}
