//! The devices of a program, and the one that is chosen.

use eddylab_solvers::mpm::{Grid, Particles, Solid, SolidSettings};
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Cpu, Error, Registry};
use serde::{Deserialize, Serialize};

use super::{Executor, Opened, Scalar, Setup, State};

/// The name of the machine's own processor.
pub const CPU: &str = "cpu";
/// The name of its best GPU.
pub const GPU: &str = "gpu";

/// Whether a name that a user typed is [`CPU`].
pub fn is_cpu(device: &str) -> bool {
    device.trim().eq_ignore_ascii_case(CPU)
}

/// What records say of a GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub driver: String,
    /// `vulkan`, `metal`, `dx12` or `webgpu`.
    pub api: String,
    /// The CPU does its work, so its timings say nothing of a GPU.
    pub software: bool,
    /// Its timestamp queries agreed with the wall clock. Otherwise the wall clock times it.
    pub timestamps: bool,
    /// It stores f16 in two bytes. Otherwise the same rounded values take four.
    pub native_f16: bool,
}

impl Adapter {
    /// Its name, with a label if it is software.
    pub fn label(&self) -> String {
        format!("{}{}", self.name, if self.software { " (software)" } else { "" })
    }

    /// A warning to show beside its timings, if they need one.
    pub fn caveat(&self) -> Option<String> {
        let why = match (self.software, self.timestamps) {
            (true, _) => "is a software adapter, which runs on the CPU: its times are not a GPU's",
            (_, false) => "has no usable timestamps, so its times include each submission",
            _ => return None,
        };
        Some(format!("{} {why}.", self.name))
    }
}

/// The GPUs that a program can use.
pub trait Gpus: Sync {
    /// The best comes first.
    fn adapters(&self) -> Vec<Adapter>;

    /// Opens the adapter at an index in [`adapters`](Self::adapters).
    fn open(&self, index: usize) -> Result<&dyn Executor, Error>;
}

/// An executor and a way to store fields, with the registry that names its backends.
#[derive(Clone, Copy)]
pub struct Platform<'a> {
    pub executor: &'a dyn Executor,
    pub registry: &'a Registry,
    /// `None` in a program that was built without them.
    pub gpus: Option<&'a dyn Gpus>,
    pub is_half: bool,
}

impl Platform<'_> {
    /// The same on a device: [`CPU`], [`GPU`], or any part of an adapter's name.
    pub fn on(self, device: &str) -> Result<Self, Error> {
        if is_cpu(device) {
            return Ok(self);
        }
        let wanted = device.trim().to_lowercase();
        let missing =
            |why: &str| Error::value("the device", format!("`{device}`"), format!("`cpu`: {why}"));
        let gpus =
            self.gpus.ok_or_else(|| missing("this program was built without GPU support"))?;
        let adapters = gpus.adapters();
        if adapters.is_empty() {
            return Err(missing(
                "no adapter was found. A GPU needs a Vulkan, Metal or Direct3D 12 driver",
            ));
        }
        let names = || adapters.iter().map(|own| &*own.name);
        let fits = |name: &&str| !wanted.is_empty() && name.to_lowercase().contains(&wanted);
        let exact = names().position(|name| wanted == GPU || name.to_lowercase() == wanted);
        let index = exact.or(names().position(|name| fits(&name)));
        let index = index.ok_or_else(|| {
            Error::unknown("device", device, [CPU, GPU].into_iter().chain(names()))
        })?;
        let first = &adapters[index].name;
        if let Some(other) = names().filter(fits).find(|name| exact.is_none() && name != first) {
            let expected = format!("a name that tells `{first}` from `{other}`");
            return Err(Error::value("the device", format!("`{device}`"), expected));
        }
        Ok(Self { executor: gpus.open(index)?, ..self })
    }

    /// [`on`](Self::on) for work that is timed, where a software adapter must be asked for by name.
    pub fn timed_on(self, device: &str) -> Result<Self, Error> {
        let chosen = self.on(device)?;
        match chosen
            .executor
            .adapter()
            .filter(|own| own.software && device.trim().eq_ignore_ascii_case(GPU))
        {
            None => Ok(chosen),
            Some(Adapter { name, .. }) => {
                let word = name.split_whitespace().next().unwrap_or_default();
                let expected = format!(
                    "`cpu`: there is no GPU, only the software adapter {name}. To time that, name it as `{word}`"
                );
                Err(Error::value("the device", format!("`{device}`"), expected))
            }
        }
    }

    /// The same with or without f16 storage.
    pub fn in_half(self, is_half: bool) -> Self {
        Self { is_half, ..self }
    }

    /// A backend for systems that the host holds.
    pub fn backend<T: Scalar>(self, backend: &str, cpu: &Cpu) -> Result<Backend<T>, Error> {
        T::backend(
            self.executor,
            Setup { registry: self.registry, backend, cpu, is_half: self.is_half },
        )
    }

    /// Opens a session on a flow or a single system.
    pub fn open<T: Scalar>(
        self,
        start: impl Into<State<T>>,
        backend: &str,
        cpu: &Cpu,
    ) -> Opened<T> {
        T::open(
            self.executor,
            start.into(),
            Setup { registry: self.registry, backend, cpu, is_half: self.is_half },
        )
    }

    /// Opens a session on a solid, with the transfer of that name.
    pub fn open_solid<T: Scalar, const D: usize>(
        self,
        (grid, particles, settings): (Grid<D>, Particles<T, D>, SolidSettings<D>),
        transfer: &str,
        cpu: &Cpu,
    ) -> Opened<T> {
        let solid = Solid::new(grid, particles, self.registry.transfer(transfer)?, settings, cpu)?;
        self.open(solid, transfer, cpu)
    }
}
