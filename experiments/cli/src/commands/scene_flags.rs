//! The flags that change the scene of a flow.

use std::path::{Path, PathBuf};

use clap::Args;
use eddylab_simulation::scene::{MovingShape, NUMBERS, SceneOptions};
use eddylab_simulation::syntax::Parsed;

use super::flags::within;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::sides::Sides;
use eddylab_formats::{picture, shapes, touches};
use eddylab_lab::experiment::{Block, Value};

/// The user's changes to the scene of a flow.
#[derive(Args, Clone)]
#[command(next_help_heading = "The scene of a flow")]
pub struct SceneFlags {
    /// A picture to use as the initial smoke: PNG, JPEG, WebP, GIF or BMP
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// A CSV script of touches, in place of the scene's own
    #[arg(long, value_name = "FILE")]
    touches: Option<PathBuf>,
    /// Obstacles: a picture's dark pixels, or a .npy of 0 and 1 or of signed distances. With --rhs,
    /// the cell types, in the shape of b: 0 fluid, 1 solid, 2 air
    #[arg(long, value_name = "FILE")]
    pub(super) mask: Option<PathBuf>,
    /// Add a ball, cylinder, block, mesh, mask or sdf, such as ball:x=0.5,y=0.6,radius=0.1,
    /// block:width=0.05,height=0.3,swing-x=0.2,period=4 or mesh:file=bunny.obj. May be repeated
    #[arg(long, value_name = "SHAPE")]
    obstacle: Vec<Parsed<MovingShape>>,
    /// Add this many balls and blocks, which the seed places. A sweep takes a list, here and below
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = number("random_obstacles"))]
    random_obstacles: Vec<f64>,
    /// The density around a bubble, over that within it
    #[arg(long, value_name = "RATIO", value_delimiter = ',', value_parser = number("density_ratio"))]
    density_ratio: Vec<f64>,
    /// The strength of buoyancy: above zero thin smoke rises, and below zero thick smoke rises
    #[arg(long, value_name = "ALPHA", value_delimiter = ',', allow_hyphen_values = true, value_parser = number("buoyancy"))]
    buoyancy: Vec<f64>,
    /// The kinematic viscosity of a gas, in box lengths squared per second
    #[arg(long, value_name = "NU", value_delimiter = ',', value_parser = number("viscosity"))]
    viscosity: Vec<f64>,
    /// The strength of vorticity confinement in a gas, in 1/s
    #[arg(long, value_name = "EPSILON", value_delimiter = ',', value_parser = number("vorticity"))]
    vorticity: Vec<f64>,
    /// Boundary conditions: closed, open or periodic, for all sides or as in x=periodic,y+=open
    #[arg(long)]
    pub(super) sides: Option<Sides>,
}

/// The parser of one of a scene's [`NUMBERS`].
fn number(key: &str) -> impl Fn(&str) -> Result<f64, String> + Clone + use<> {
    let number = NUMBERS.into_iter().find(|own| own.key == key).expect("it is a number of a scene");
    let (parse, is_whole) = (within(number.range), number.is_whole);
    move |text| {
        parse(text).and_then(|own| {
            if is_whole && own.fract() != 0.0 {
                Err("it must be a whole number".to_owned())
            } else {
                Ok(own)
            }
        })
    }
}

impl SceneFlags {
    fn numbers(&mut self) -> [(&'static str, &mut Vec<f64>); 5] {
        [
            ("random_obstacles", &mut self.random_obstacles),
            ("density_ratio", &mut self.density_ratio),
            ("buoyancy", &mut self.buoyancy),
            ("viscosity", &mut self.viscosity),
            ("vorticity", &mut self.vorticity),
        ]
    }

    pub fn is_given(&self) -> bool {
        self.image.is_some() || self.changes_the_flow()
    }

    /// Whether anything but the picture is given.
    pub fn changes_the_flow(&self) -> bool {
        let files = self.touches.is_some() || self.mask.is_some();
        files
            || !self.obstacle.is_empty()
            || self.clone().numbers().iter().any(|own| !own.1.is_empty())
            || self.sides.is_some()
    }

    /// Makes each list of several numbers an axis, and returns the other flags. A single number takes
    /// the place of an axis too.
    pub fn into_axes(mut self, blocks: &mut [Block]) -> Self {
        for (key, values) in self.numbers().into_iter().filter(|own| !own.1.is_empty()) {
            let axis = if values.len() > 1 { std::mem::take(values) } else { Vec::new() };
            blocks
                .iter_mut()
                .for_each(|block| block.set(key, axis.iter().copied().map(Value::Number)));
        }
        self
    }

    /// Reads the files that the flags name, for grids of up to `dimensions` dimensions.
    pub fn options(&self, dimensions: usize) -> Result<SceneOptions> {
        let sides = self.sides.as_ref().map(|sides| sides.resolve(dimensions)).transpose();
        let mut options = SceneOptions {
            picture: self.image.as_deref().map(picture::read_shrunk).transpose()?,
            touches: self.touches.as_deref().map(touches::read).transpose()?,
            sides: sides.map_err(|cause| Failure::flag("--sides", cause))?,
            ..SceneOptions::default()
        };
        for (key, values) in self.clone().numbers() {
            if values.len() > 1 {
                return Err(Failure::flag(
                    &format!("--{}", key.replace('_', "-")),
                    "only a sweep takes a list",
                ));
            }
            NUMBERS
                .iter()
                .filter(|own| own.key == key)
                .for_each(|own| *(own.slot)(&mut options) = values.first().copied());
        }
        self.obstacle
            .iter()
            .try_for_each(|own| shapes::add(&mut options, own.clone(), Path::new("")))?;
        self.mask.iter().try_for_each(|path| shapes::add_mask(&mut options, path))?;
        Ok(options)
    }
}
