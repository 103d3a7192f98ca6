//! The flags that give `solve`, `sweep`, `tune` and `phone` a problem of the user's own.

use std::path::{Path, PathBuf};

use clap::Args;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::scenes::SceneFiles;
use eddylab_formats::trace::SystemFiles;

use super::scene_flags::SceneFlags;

#[derive(Args)]
#[command(next_help_heading = "Your own system")]
pub struct ProblemFlags {
    /// The right-hand side b: a 2D or 3D .npy whose last axis is x, or with --matrix a vector (.npy
    /// or .mtx). A grid also takes --mask and --sides
    #[arg(long, value_name = "FILE")]
    pub(super) rhs: Option<PathBuf>,
    /// The matrix A as a Matrix Market file, in place of a grid
    #[arg(long, value_name = "FILE", requires = "rhs", conflicts_with_all = ["mask", "sides", "spacing", "weights"])]
    pub(super) matrix: Option<PathBuf>,
    /// The cell size, for all axes or along x, y and z [default: 1]
    #[arg(
        long,
        value_name = "H,…",
        requires = "rhs",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    spacing: Vec<f64>,
    /// Face weights, as one .npy per axis that is one longer along it, or one .npy of cell weights
    #[arg(long, value_name = "FILE,…", requires = "rhs", value_delimiter = ',', num_args = 1..=3)]
    weights: Vec<PathBuf>,
    /// The initial guess for x. In a sweep or a search, it is the `previous` pressure [default: zero]
    #[arg(long, value_name = "FILE", requires = "rhs")]
    pub(super) x0: Option<PathBuf>,
    /// Solve even if most of b has to be dropped, because it lies outside the fluid or does not
    /// sum to zero in a sealed region
    #[arg(long, requires = "rhs")]
    least_squares: bool,
    #[command(flatten)]
    scene: SceneFlags,
}

impl ProblemFlags {
    /// The flags that change a flow. A system takes the mask and the sides for itself.
    pub fn scene(&self) -> SceneFlags {
        let mut own = self.scene.clone();
        if self.rhs.is_some() {
            (own.mask, own.sides) = (None, None);
        }
        own
    }

    /// The system, if there is one. It cannot be given beside a scene, or beside a scene's flags.
    pub fn system(&self, has_scene: bool) -> Result<Option<SystemFiles>> {
        let Some(rhs) = self.rhs.clone() else { return Ok(None) };
        if has_scene || self.scene().is_given() {
            return Err(Failure::flag(
                "--rhs",
                "it gives the whole problem, so it cannot be used with a scene, or with any flag of a flow but --mask and --sides",
            ));
        }
        Ok(Some(SystemFiles {
            rhs,
            matrix: self.matrix.clone(),
            mask: self.scene.mask.clone(),
            weights: self.weights.clone(),
            spacing: self.spacing.clone(),
            sides: self.scene.sides.clone(),
            x0: self.x0.clone(),
            least_squares: self.least_squares,
        }))
    }

    /// Adds the one problem of a command: the system, or the scene that was `typed`, or the `usual` one.
    pub fn add(&self, scenes: &mut SceneFiles, typed: Option<&str>, usual: &str) -> Result<String> {
        match self.system(typed.is_some())? {
            Some(files) => scenes.add_system(&files),
            None => scenes.add(typed.unwrap_or(usual), Path::new("")),
        }
    }
}
