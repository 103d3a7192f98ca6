//! What the Python package needs of the command line. It is no part of the stable interface.

use std::path::{Path, PathBuf};

use eddylab_simulation::executor::Platform;
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::{GridSize, SceneOptions};
use eddylab_simulation::trace::TraceFrame;
use eddylab_solvers::Registry;
use serde_json::json;

pub use eddylab_formats::failure::Failure;
use eddylab_formats::failure::Result;
pub use eddylab_formats::invocation::{Host, Invocation};
use eddylab_formats::merging::{self, Merged};
use eddylab_formats::scenes::SceneFiles;
pub use eddylab_formats::sides::{Sides, text as sides_text};

/// Runs a command as the program would, and gives its exit status.
pub fn main(registry: Registry, invocation: Invocation) -> u8 {
    invocation.enter(|| crate::status(registry))
}

/// Runs a command for a host program, and returns any failure instead of printing it.
pub fn call(registry: Registry, invocation: Invocation) -> Result<()> {
    invocation.enter(|| crate::commands::run(registry))
}

/// This machine's processor, from which its GPUs can be chosen.
pub fn platform(registry: &Registry) -> Platform<'_> {
    crate::platform(registry)
}

/// A built-in scene, or the one in a file.
pub fn scene(registry: &Registry, name: &str) -> Result<SceneSource> {
    let mut scenes = SceneFiles::new(registry);
    let name = scenes.add(name, Path::new(""))?;
    Ok(scenes.library.source(&name)?)
}

/// The system of one frame of a scene, a trace or an exported system.
pub fn system(
    registry: &Registry,
    name: &str,
    grid: Option<GridSize>,
    seed: u64,
    frame: usize,
) -> Result<TraceFrame> {
    let mut scenes = SceneFiles::new(registry);
    let name = scenes.add(name, Path::new(""))?;
    scenes.system(&name, grid, seed, frame)
}

/// Reads the files that some obstacles name.
pub fn load_shapes(options: &mut SceneOptions) -> Result<()> {
    std::mem::take(&mut options.obstacles)
        .into_iter()
        .try_for_each(|own| eddylab_formats::shapes::add(options, own, Path::new("")))
}

/// Visits each record of the runs as JSON, with its `repeat` number and its `digests`, the summary
/// values that a report uses.
pub fn for_records(
    runs: &[PathBuf],
    invocation: Invocation,
    visit: &mut dyn FnMut(String) -> Result<()>,
) -> Result<()> {
    let mut describe = |Merged { record, repeat, .. }: Merged| {
        let digests = eddylab_report::digests(&record);
        visit(json!({ "digests": digests, "record": record, "repeat": repeat }).to_string())
    };
    invocation.enter(|| merging::read(runs, &mut describe)).map(drop)
}
