//! What a run's folder holds so that it can be run again: its command, its inputs and its plan.

use std::path::{Path, PathBuf};

use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::inputs::Inputs;
use eddylab_formats::output::Folder;
use eddylab_formats::scenes::SceneFiles;
use eddylab_formats::{picture, records, stays_within};
use eddylab_lab::plan::Plan;
use eddylab_lab::record::ReportSpec;
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::Picture;
use eddylab_solvers::Registry;
use serde::{Deserialize, Serialize};

use super::command_line;

const NAME: &str = "rerun.json";
const COMMAND: &str = "command.txt";
pub(super) const FILES: [&str; 2] = [NAME, COMMAND];
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct StoredRun {
    version: u32,
    pub outline: Option<ReportSpec>,
    /// The manifest of each trace, from the run's folder.
    trace_files: Vec<String>,
    /// The name and the description of each scene that is a trace. The plan does not have them.
    traces: Vec<(String, String)>,
    /// The photos and masks that were taken out of the plan.
    images: Vec<Image>,
    pub plan: Plan,
}

#[derive(Serialize, Deserialize)]
struct Image {
    /// `None` if it was given by a flag, for every scene.
    scene: Option<String>,
    is_mask: bool,
    fingerprint: String,
}

/// Each place for a picture, with its scene and whether it is a mask.
fn pictures(
    library: &mut SceneLibrary,
) -> impl Iterator<Item = (Option<&String>, bool, &mut Option<Picture>)> {
    let named = library.named.iter_mut().filter_map(|(name, source)| match source {
        SceneSource::Flow(_, options) => Some((Some(name), options)),
        _ => None,
    });
    named
        .chain([(None, &mut library.options)])
        .flat_map(|(scene, own)| [(scene, false, &mut own.picture), (scene, true, &mut own.mask)])
}

impl StoredRun {
    pub(super) fn write(
        folder: &Folder,
        plan: &Plan,
        outline: Option<ReportSpec>,
        keeps_images: bool,
    ) -> Result<()> {
        let (mut inputs, mut plan, mut traces) =
            (Inputs::new(keeps_images), plan.clone(), Vec::new());
        plan.library.named.retain(|name, source| {
            let SceneSource::Trace(trace) = source else { return true };
            inputs.add_trace(name, &**trace);
            traces.push((name.clone(), trace.header().description.clone()));
            false
        });
        let command = command_line::shareable(&mut inputs)?;
        let images = pictures(&mut plan.library).filter(|_| !keeps_images).filter_map(
            |(scene, is_mask, own)| {
                Some(Image {
                    scene: scene.cloned(),
                    is_mask,
                    fingerprint: own.take()?.fingerprint(),
                })
            },
        );
        let images = images.collect();
        inputs.write(folder)?;
        folder.write(COMMAND, format!("{command}\n").as_bytes())?;
        let stored =
            Self { version: VERSION, outline, trace_files: inputs.traces, traces, images, plan };
        folder.fill(NAME, &mut |out| Ok(serde_json::to_writer(out, &stored)?))
    }

    /// Reads the run in a folder, or in the first of its shards. `images` are the user's copies of
    /// any photos and masks that it does not hold.
    pub fn read(folder: &Path, images: &[PathBuf], registry: &Registry) -> Result<Self> {
        let absent = || {
            Failure::file(
                folder,
                format!(
                    "there is no {NAME} in it. A first release's run has none, nor has a rerun or any shard but the first: run the command again, and use `eddylab compare`"
                ),
            )
        };
        let path = records::find(folder)?
            .iter()
            .map(|own| own.with_file_name(NAME))
            .find(|own| own.exists())
            .ok_or_else(absent)?;
        let bytes = std::fs::read(&path)
            .map_err(|cause| Failure::file(&path, format!("cannot read it: {cause}")))?;
        #[derive(Deserialize)]
        struct Version {
            version: u32,
        }
        let malformed = |cause| Failure::file(&path, format!("not a stored run: {cause}"));
        let Version { version } = serde_json::from_slice(&bytes).map_err(malformed)?;
        if version != VERSION {
            return Err(Failure::file(
                &path,
                format!(
                    "the version is {version}, but this eddylab reads {VERSION}; a newer one may read it"
                ),
            ));
        }
        let mut stored: Self = serde_json::from_slice(&bytes).map_err(malformed)?;
        stored.plan = stored.plan.filtered(|_, _| true);
        stored
            .restore_traces(&path, registry)
            .and_then(|()| stored.restore_images(images))
            .map(|()| stored)
    }

    fn restore_traces(&mut self, path: &Path, registry: &Registry) -> Result<()> {
        let mut scenes = SceneFiles::new(registry);
        for file in self.trace_files.iter().filter(|own| stays_within(Path::new(own))) {
            scenes.add(file, path.parent().unwrap_or(Path::new("")))?;
        }
        for (name, described) in &self.traces {
            let is_same = |own: &&SceneSource| matches!(own, SceneSource::Trace(trace) if trace.header().description == *described);
            let changed = || {
                Failure::file(
                    path,
                    format!("no trace in inputs/ is the `{name}` that was measured, {described}"),
                )
            };
            let trace = scenes.library.named.values().find(is_same).ok_or_else(changed)?;
            self.plan.library.named.insert(name.clone(), trace.clone());
        }
        Ok(())
    }

    fn restore_images(&mut self, files: &[PathBuf]) -> Result<()> {
        for file in files {
            let (photo, mask, mut is_used) =
                (picture::read_shrunk(file)?, picture::read(file)?, false);
            for (scene, is_mask, own) in pictures(&mut self.plan.library) {
                let given = if is_mask { &mask } else { &photo };
                let is_wanted = |own: &Image| {
                    (own.scene.as_ref(), own.is_mask) == (scene, is_mask)
                        && own.fingerprint == given.fingerprint()
                };
                if let Some(at) = self.images.iter().position(is_wanted) {
                    (*own, is_used) = (Some(given.clone()), true);
                    self.images.remove(at);
                }
            }
            if !is_used {
                return Err(Failure::file(
                    file,
                    "it is not a photo or a mask that the run used and does not hold",
                ));
            }
        }
        self.images.first().map_or(Ok(()), |Image { scene, is_mask, fingerprint }| {
            let (what, scene) = (if *is_mask { "mask" } else { "photo" }, scene.as_ref().map(|own| format!(" in `{own}`")));
            Err(Failure::flag("--image", format!(
                "the run used a {what}{} ({fingerprint}), and was made without --keep-images: give that file here", scene.unwrap_or_default()
            )))
        })
    }
}
