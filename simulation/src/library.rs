//! The user's scenes, by the names that cases give.

use std::collections::BTreeMap;
use std::sync::Arc;

use eddylab_solvers::Error;
use eddylab_solvers::grid::{Domain, Shape, Velocity};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::scene::{self, SceneOptions};
use crate::solids::{self, SolidScene};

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
    /// Snow, or an elastic solid.
    Solid(SolidScene),
    /// Systems from another simulator. They can only be replayed.
    #[serde(serialize_with = "describe_trace", skip_deserializing)]
    Trace(Arc<dyn Trace>),
}

fn describe_trace<S: Serializer>(trace: &Arc<dyn Trace>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&trace.describe())
}

/// A recorded sequence of pressure systems, read one at a time.
pub trait Trace: Send + Sync + std::fmt::Debug {
    /// The grid of every frame.
    fn shape(&self) -> Shape;
    /// The number of frames.
    fn frames(&self) -> usize;
    /// The seconds between frames.
    fn time_step(&self) -> f64;
    /// Reads one frame.
    fn frame(&self, number: usize) -> Result<TraceFrame, Error>;
    /// A short description that tells traces apart.
    fn describe(&self) -> String;
}

/// One system A p = b, with b = −div u / Δt.
#[derive(Debug, Clone)]
pub struct TraceFrame {
    /// The domain, which defines A.
    pub domain: Domain,
    /// The right-hand side b.
    pub rhs: Vec<f64>,
    /// The velocity that advected the fluid since the previous frame.
    pub velocity: Option<Velocity<f64>>,
}

impl TraceFrame {
    /// A frame with no velocity.
    pub fn new(domain: Domain, rhs: Vec<f64>) -> Self {
        Self { domain, rhs, velocity: None }
    }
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
                let mut described = json!(scene);
                let hash = crate::fingerprint(described["particles"].to_string().as_bytes());
                described["particles"] = json!(format!("{} fnv1a:{hash}", scene.particles.len()));
                described
            }
            Some(SceneSource::Trace(trace)) => json!({ "trace": trace.describe() }),
        }
    }
}
