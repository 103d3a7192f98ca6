//! The user's scenes, by the names that cases give.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use eddylab_solvers::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::scene::{self, SceneOptions};
use crate::solids::{self, SolidScene};
use crate::trace::{Recording, Trace};

/// Maps names to the user's scenes, and holds the options that apply to every flow.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SceneLibrary {
    /// Applied on top of every scene of a flow.
    #[serde(rename = "props")]
    pub options: SceneOptions,
    /// From scene files and traces.
    pub named: BTreeMap<String, SceneSource>,
}

/// What happens in a scene.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::large_enum_variant, reason = "a plan has only a few")]
pub enum SceneSource {
    /// A built-in scene of smoke, fire or liquid, by name, with changes.
    Flow(String, SceneOptions),
    /// Bodies for the material point method.
    Solid(SolidScene),
    /// The user's own systems. They can only be replayed.
    #[serde(serialize_with = "store_trace", deserialize_with = "load_trace")]
    Trace(Arc<dyn Trace>),
}

/// A trace in files appears only by its description, and cannot be read back.
fn store_trace<S: Serializer>(trace: &Arc<dyn Trace>, serializer: S) -> Result<S::Ok, S::Error> {
    match (&**trace as &dyn Any).downcast_ref::<Recording>() {
        Some(recording) => recording.serialize(serializer),
        None => serializer.serialize_str(&trace.header().description),
    }
}

fn load_trace<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<dyn Trace>, D::Error> {
    Ok(Arc::new(Recording::deserialize(deserializer)?))
}

impl SceneLibrary {
    /// The built-in scenes, with some options.
    pub fn with(options: SceneOptions) -> Self {
        Self { options, named: BTreeMap::new() }
    }

    /// Looks a scene up by name, among the user's and then the built-in ones.
    pub fn source(&self, name: &str) -> Result<SceneSource, Error> {
        let is_among = |scenes: &[(&str, &str)]| scenes.iter().any(|scene| scene.0 == name);
        match self.named.get(name) {
            Some(SceneSource::Flow(base, own)) => {
                Ok(SceneSource::Flow(base.clone(), self.options.over(own)))
            }
            Some(other) => Ok(other.clone()),
            None if is_among(&scene::SCENES) => {
                Ok(SceneSource::Flow(name.to_owned(), self.options.clone()))
            }
            None if is_among(&solids::SCENES) => SolidScene::new(name).map(SceneSource::Solid),
            None => {
                let built_in = scene::SCENES.into_iter().chain(solids::SCENES).map(|scene| scene.0);
                Err(Error::unknown(
                    "scene",
                    name,
                    built_in.chain(self.named.keys().map(|name| &**name)),
                ))
            }
        }
    }

    /// The trace or the single system of a name, if it is one.
    pub fn trace(&self, name: &str) -> Option<&dyn Trace> {
        match self.named.get(name)? {
            SceneSource::Trace(trace) => Some(&**trace),
            _ => None,
        }
    }

    /// The user's options for a scene, as its records store them.
    pub fn describe(&self, name: &str) -> Value {
        match self.named.get(name) {
            None => self.options.describe(),
            Some(SceneSource::Flow(base, own)) => {
                let mut described = self.options.over(own).describe();
                described["base"] = json!(base);
                described
            }
            Some(SceneSource::Solid(scene)) => {
                // The names of its shapes hold their hashes.
                let mut described =
                    json!(SolidScene { shapes: Default::default(), ..scene.clone() });
                let hash = crate::fingerprint(described["particles"].to_string().as_bytes());
                described["particles"] = json!(format!("{} fnv1a:{hash}", scene.particles.len()));
                described
            }
            Some(SceneSource::Trace(trace)) => {
                json!({ if trace.header().is_single() { "system" } else { "trace" }: trace.header().description })
            }
        }
    }
}
