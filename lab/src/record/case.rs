//! The full configuration of a measurement.

use std::collections::BTreeMap;

use eddylab_simulation::executor::{CPU, Limits, Platform, is_cpu};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::{NUMBERS, Variation};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::{Cpu, Error, Implementation};
use serde::{Deserialize, Serialize};

/// One backend on one scene.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The name of a built-in scene, a scene file or a trace.
    pub scene: String,
    /// Cells along each axis, x first, or the rows of a matrix.
    pub grid: Vec<usize>,
    /// Varies the scene.
    pub seed: u64,
    /// A method with a guess, such as `gauss-seidel+advected`, a transfer, or a way to draw.
    pub backend: String,
    /// Who drives the simulation.
    pub protocol: Protocol,
    /// The scalar type of the simulation and the solver.
    pub precision: Precision,
    /// The most threads that a kernel may use.
    pub threads: usize,
    /// Frames at the start that are solved exactly, added to the guess's history, and not measured.
    pub lead_in: usize,
    /// Frames measured after those.
    pub frames: usize,
    /// The relative residual at which a solve stops.
    pub tolerance: Option<f64>,
    /// Or the ‖b − A x‖₂ at which it stops, if that comes first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub atol: Option<f64>,
    /// Or the root mean square of the divergence that it may leave, in 1 / s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_divergence: Option<f64>,
    /// The iterations after which a solve stops. With a tolerance, it is a limit on the work.
    pub cap: Option<usize>,
    /// How many particles a transfer is timed on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub particles: Option<usize>,
    /// The pixels that a render pass fills.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screen: Option<[usize; 2]>,
    /// The advection scheme of a gas, in place of the scene's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advection: Option<String>,
    /// The transfer of a liquid, in place of the scene's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transfer: Option<String>,
    /// Δt in seconds, in place of the scene's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_step: Option<f64>,
    /// `gpu`, or part of an adapter's name. `None` is the CPU.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// Some of the scene's [`NUMBERS`], in place of its own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub numbers: BTreeMap<String, f64>,
}

impl Default for Case {
    /// The paper's method on the paper's scene, for two seconds.
    fn default() -> Self {
        Self {
            scene: "smoke".to_owned(),
            grid: vec![64, 64],
            seed: 0,
            backend: "gauss-seidel+advected".to_owned(),
            protocol: Protocol::ClosedLoop,
            precision: Precision::F64,
            threads: 1,
            lead_in: 1,
            frames: 60,
            tolerance: Some(1e-2),
            cap: None,
            particles: None,
            screen: None,
            advection: None,
            transfer: None,
            time_step: None,
            device: None,
            atol: None,
            max_divergence: None,
            numbers: BTreeMap::new(),
        }
    }
}

impl Case {
    /// The grid. A matrix has none.
    pub fn shape(&self) -> Result<Shape, Error> {
        Shape::new(&self.grid)
    }

    pub fn is_matrix(&self) -> bool {
        self.grid.len() == 1
    }

    /// Its scene, with its numbers.
    pub fn source(&self, library: &SceneLibrary) -> Result<SceneSource, Error> {
        let mut source = library.source(&self.scene)?;
        for (key, &value) in &self.numbers {
            match (&mut source, NUMBERS.iter().find(|own| own.key == key)) {
                (SceneSource::Flow(_, options), Some(number)) => {
                    *(number.slot)(options) = Some(value)
                }
                (SceneSource::Solid(scene), _) if key == "gravity" => scene.gravity = value,
                _ => return Err(Error::value("a case's number", key, "a key of its scene")),
            }
        }
        Ok(source)
    }

    /// Whether its solves stop at an absolute residual.
    pub fn is_absolute(&self) -> bool {
        self.atol.or(self.max_divergence).is_some()
    }

    /// Its device, as the user named it.
    pub fn device(&self) -> &str {
        self.device.as_deref().unwrap_or(CPU)
    }

    pub fn set_device(&mut self, name: &str) {
        self.device = Some(name.trim()).filter(|name| !is_cpu(name)).map(str::to_owned);
    }

    /// A platform on its device, with its way to store fields.
    pub fn platform<'a>(&self, host: Platform<'a>) -> Result<Platform<'a>, Error> {
        Ok(host.timed_on(self.device())?.in_half(self.precision == Precision::F16))
    }

    /// When each of its solves stops, in frames of `time_step` seconds.
    pub fn limits(&self, time_step: f64) -> Limits {
        let left = self.max_divergence.unwrap_or(0.0) * (self.cells() as f64).sqrt() / time_step;
        Limits {
            absolute: left.max(self.atol.unwrap_or(0.0)),
            ..Limits::new(self.tolerance, self.cap)
        }
    }

    /// What it changes of its scene.
    pub fn variation(&self) -> Variation<'_> {
        Variation {
            advection: self.advection.as_deref(),
            transfer: self.transfer.as_deref(),
            time_step: self.time_step,
        }
    }

    /// A key that is equal for cases that differ only in their seed and their backend.
    pub fn setting(&self) -> String {
        format!("{:?}", Self { seed: 0, backend: String::new(), ..self.clone() })
    }

    /// The side of the square or cube that has as many cells.
    pub fn side(&self) -> f64 {
        ((self.cells() as f64).powf(1.0 / self.grid.len() as f64) * 1e3).round() / 1e3
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.grid.iter().fold(1, |cells, &n| n.saturating_mul(cells))
    }
}

/// Who drives the simulation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// The backend under test, so the divergence that it leaves carries into the next frame.
    ClosedLoop,
    /// An exact solver. The backend solves copies of its systems, and the guess sees exact
    /// pressures.
    Replay,
}

impl Protocol {
    /// Each with its name.
    pub const ALL: [(&str, Self); 2] =
        [("closed-loop", Self::ClosedLoop), ("replay", Self::Replay)];

    /// `"closed-loop"` or `"replay"`.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// The scalar type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
    /// Fields are stored in f16, and the arithmetic is in f32.
    F16,
}

impl Precision {
    /// Each with its name.
    pub const ALL: [(&str, Self); 3] = [("f32", Self::F32), ("f64", Self::F64), ("f16", Self::F16)];

    /// What a flow runs in unless the user says otherwise. A GPU's kernels have no f64.
    pub fn usual(has_gpu: bool) -> Self {
        if has_gpu { Self::F32 } else { Self::F64 }
    }

    /// A relative residual that a single solve can reach. Rounding limits it in f32 and f16.
    pub fn usual_tolerance(self) -> f64 {
        match self {
            Self::F16 => 1e-1,
            Self::F32 => 1e-4,
            Self::F64 => 1e-6,
        }
    }

    /// As in flags and records.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// Which implementation was timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    /// The scalar reference.
    Plain,
    /// The vectorised one.
    Tuned,
}

impl Code {
    /// Each with its name.
    pub const ALL: [(&str, Self); 2] = [("plain", Self::Plain), ("tuned", Self::Tuned)];

    /// `"plain"` or `"tuned"`.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    /// The processor that runs this code on up to `threads` threads. It starts no more than there
    /// are cores, as those would only wait for each other.
    pub fn cpu(self, threads: usize) -> Result<Cpu, Error> {
        let implementation = match self {
            Self::Plain => Implementation::Plain,
            Self::Tuned => Implementation::Tuned,
        };
        let cores = || std::thread::available_parallelism().map_or(threads, usize::from);
        let threads = if threads > 1 { threads.min(cores()) } else { threads };
        Cpu::new().with_implementation(implementation).with_threads(threads)
    }
}
