//! The GPU: what a frame asks of it, and its speed beside plain CUDA kernels on the same card.

mod counts;
mod snow;
mod speed;

use std::sync::LazyLock;

pub use counts::{memory, per_frame};
use eddylab_gpu::{Capabilities, Gpu};
use eddylab_simulation::Simulation;
use eddylab_simulation::executor::{Adapter, Executor, Platform};
use eddylab_simulation::scene::{Scene, SceneOptions};
use eddylab_solvers::{Cpu, Registry};
pub use snow::{snow_memory, snow_steps};
pub use speed::{frames, solves, sweeps};

use crate::Result;

static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);

/// The machine's best adapter, with every core for the work of its host.
pub struct Card {
    gpu: Gpu,
    adapter: Adapter,
    cpu: Cpu,
}

impl Card {
    /// `None`, after saying so, if there is no adapter, or only software and that is not wanted.
    pub fn find(takes_software: bool) -> Result<Option<Self>> {
        let described = Gpu::all(Capabilities::Best)
            .into_iter()
            .next()
            .and_then(|own| Some((own.adapter()?, own)));
        let Some((adapter, gpu)) = described.filter(|own| takes_software || !own.0.software) else {
            println!("\nNot measured: there is no GPU.");
            return Ok(None);
        };
        println!(
            "\n{}: {}, {}. {}",
            adapter.label(),
            adapter.driver,
            adapter.api,
            adapter.caveat().unwrap_or_default()
        );
        Ok(Some(Self { gpu, adapter, cpu: Cpu::new().with_threads(crate::scaling::cores())? }))
    }

    fn platform(&self) -> Platform<'_> {
        Platform { executor: &self.gpu, ..Platform::cpu(&REGISTRY) }
    }

    /// A scene with no touches.
    fn simulation(&self, scene: &str, grid: &str, backend: &str) -> Result<Simulation<f32>> {
        let options = SceneOptions { touches: Some(Vec::new()), ..SceneOptions::default() };
        let scene = Scene::new(&REGISTRY, scene, grid.parse()?, 0, &options)?;
        Ok(Simulation::new(self.platform(), scene, backend, &self.cpu)?)
    }

    /// A grid, or on a software adapter one with an eighth of each side.
    fn sized(&self, grid: &str) -> String {
        let divisor = if self.adapter.software { 8 } else { 1 };
        Vec::from_iter(
            grid.split('x').flat_map(str::parse).map(|side: usize| (side / divisor).to_string()),
        )
        .join("x")
    }
}
