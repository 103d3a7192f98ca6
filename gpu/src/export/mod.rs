//! A pressure solve as files that run without eddylab.
//!
//! The executor solves a few systems while its dispatches are recorded, so what is written is what is
//! measured. Buffers that take turns and the history of a guess make successive solves differ, so they
//! are recorded until they repeat.

mod language;
mod manifest;
mod source;
mod systems;

use std::any::Any;

use eddylab_simulation::executor::{Platform, Setup};
use eddylab_solvers::{Cpu, Error};
pub use language::Language;
pub use systems::Systems;

use crate::device::{Contents, Recorded, Storage, failure};
use crate::executor::Gpu;
use crate::session::GpuSession;

/// The fewest solves of the test vector.
const TEST_SOLVES: usize = 3;
/// Solves repeat well before this many.
const MOST_SOLVES: usize = 64;

/// What to export.
pub struct Export<'a> {
    pub solver: &'a str,
    pub iterations: usize,
    pub language: Language,
}

/// What the device did.
struct Observed {
    adapter: String,
    grid: Vec<usize>,
    storage: Storage,
    buffers: Vec<Contents>,
    /// After the last come those from `repeat_from` again.
    solves: Vec<Vec<Recorded>>,
    repeat_from: usize,
    /// The buffers that the app writes and reads, each with its values in successive solves.
    test: Vec<(&'static str, Vec<Vec<f32>>)>,
    /// That of the velocity, if the guess reads one.
    time_step: Option<f64>,
}

impl Export<'_> {
    /// The most iterations, each of which lengthens the manifest.
    pub const MOST_ITERATIONS: usize = 10_000;

    /// The path and the contents of each file. The platform is a GPU's.
    pub async fn files(
        &self,
        platform: Platform<'_>,
        systems: Systems<'_>,
    ) -> Result<Vec<(String, Vec<u8>)>, Error> {
        if !(1..=Self::MOST_ITERATIONS).contains(&self.iterations) {
            let expected = format!("from 1 to {}", Self::MOST_ITERATIONS);
            return Err(Error::value("the number of iterations", self.iterations, expected));
        }
        manifest::files(self, &self.observe(platform, systems).await?)
    }

    async fn observe(
        &self,
        platform: Platform<'_>,
        systems: Systems<'_>,
    ) -> Result<Observed, Error> {
        let executor: &dyn Any = platform.executor;
        let gpu: &Gpu = (executor.downcast_ref())
            .ok_or_else(|| Error::value("the device of an export", "`cpu`", "a GPU"))?;
        let mut source = systems.open(platform, self)?;
        let first = source.next().await?;
        let grid = match first.operator().domain() {
            Some(domain) if first.operator().is_standard() => domain.shape().extents().to_vec(),
            _ => {
                return Err(Error::not_applicable(
                    "export",
                    "it takes a grid, with weights near 1",
                ));
            }
        };
        let (registry, is_half) = (platform.registry, platform.is_half);
        let setup = Setup { registry, backend: self.solver, cpu: &Cpu::new(), is_half };
        let storage = match gpu.storage(setup)? {
            Storage::Half if self.language == Language::Glsl => Storage::Rounded,
            storage => storage,
        };
        let mut session = GpuSession::new(&gpu.context()?, storage, first.clone().into(), setup)?;
        let buffers = session.begin_recording(&first).await?;
        let time_step = first.motion().filter(|_| session.follows_flow()).map(|own| own.time_step);
        if session.follows_flow() && time_step.is_none() {
            return Err(Error::not_applicable(self.solver, "this problem has no velocity"));
        }

        let (mut solves, mut repeat_from) = (Vec::new(), None);
        let [mut rhs, mut pressure, mut velocity] = [const { Vec::new() }; 3];
        while repeat_from.is_none() || rhs.len() < TEST_SOLVES {
            if rhs.len() == MOST_SOLVES {
                return Err(failure("the solver's dispatches do not repeat"));
            }
            let mut problem = if rhs.is_empty() { first.clone() } else { source.next().await? };
            problem.set_operator(first.operator().clone())?;
            rhs.push(problem.rhs().to_vec());
            velocity.extend(problem.motion().map(|own| Vec::from_iter(own.velocity.values())));
            let (dispatches, x) = session.record(problem, self.iterations).await?;
            if !x.iter().all(|own| own.is_finite()) {
                return Err(failure(format!("`{}` blows up on this problem", self.solver)));
            }
            pressure.push(x);
            repeat_from = repeat_from.or(solves.iter().position(|own| *own == dispatches));
            solves.extend(repeat_from.is_none().then_some(dispatches));
        }
        if rhs.iter().flatten().all(|&own| own == 0.0) {
            let reason =
                "nothing moves in the first frames of this scene, so its test would be empty";
            return Err(Error::not_applicable("export", reason));
        }
        let mut test = vec![("rhs", rhs), ("pressure", pressure)];
        test.extend(time_step.map(|_| ("velocity", velocity)));
        let (adapter, repeat_from) = (gpu.offered.label(), repeat_from.unwrap_or_default());
        Ok(Observed { adapter, grid, storage, buffers, solves, repeat_from, test, time_step })
    }
}
