//! The machine's adapters, as executors.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use eddylab_simulation::block_on;
use eddylab_simulation::cpu::open_on_host;
use eddylab_simulation::executor::{Adapter, DeviceTransfer, Executor, Gpus, Opened, Setup, State};
use eddylab_solvers::mpm::gpu_form::GpuCloud;
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Error, Real};
use wgpu::DeviceType;

use crate::device::{Capabilities, Context, Counts, Storage};
use crate::particles::{Cloud, SolidSession};
use crate::pressure::Hosted;
use crate::session::GpuSession;

/// Every adapter that can run compute shaders. Drivers are loaded only when one is asked for.
pub struct Adapters;

static ALL: LazyLock<Vec<Gpu>> = LazyLock::new(|| Gpu::all(Capabilities::Best));

impl Gpus for Adapters {
    fn adapters(&self) -> Vec<Adapter> {
        ALL.iter().map(Gpu::offered).collect()
    }

    fn open(&self, index: usize) -> Result<&dyn Executor, Error> {
        ALL[index].context().map(|_| &ALL[index] as &dyn Executor)
    }
}

/// One adapter. Clones share its device.
#[derive(Clone)]
pub struct Gpu {
    adapter: wgpu::Adapter,
    capabilities: Capabilities,
    context: Arc<Mutex<Option<Arc<Context>>>>,
}

impl Gpu {
    /// Discrete cards come first, and software last.
    pub fn all(capabilities: Capabilities) -> Vec<Self> {
        let mut wanted = wgpu::InstanceDescriptor::new_without_display_handle();
        // The same in every build. The environment may still ask for the driver's validation.
        wanted.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(wanted.with_env());
        let mut adapters = block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY));
        let kinds = [
            DeviceType::DiscreteGpu,
            DeviceType::IntegratedGpu,
            DeviceType::VirtualGpu,
            DeviceType::Other,
            DeviceType::Cpu,
        ];
        adapters
            .sort_by_key(|own| kinds.iter().position(|&kind| kind == own.get_info().device_type));
        adapters
            .into_iter()
            .map(|adapter| Self { adapter, capabilities, context: Arc::default() })
            .collect()
    }

    /// The open device. One that has failed is opened anew, so only its own sessions fail.
    fn context(&self) -> Result<Arc<Context>, Error> {
        let mut slot = self.context.lock().unwrap_or_else(PoisonError::into_inner);
        match slot.take().filter(|own| own.check().is_ok()) {
            Some(context) => Ok(slot.insert(context).clone()),
            None => {
                Ok(slot.insert(block_on(Context::open(&self.adapter, self.capabilities))?).clone())
            }
        }
    }

    /// As the driver describes it, before it is opened.
    fn offered(&self) -> Adapter {
        let (info, features) = (self.adapter.get_info(), self.adapter.features());
        Adapter {
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            api: info.backend.to_str().to_owned(),
            software: info.device_type == DeviceType::Cpu,
            timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
            native_f16: features.contains(wgpu::Features::SHADER_F16),
            name: info.name,
        }
    }

    /// What has been asked of its device.
    pub fn counts(&self) -> Result<Counts, Error> {
        Ok(*self.context()?.counts())
    }

    /// Ends its device, as a driver's watchdog would.
    pub fn lose_device(&self) -> Result<(), Error> {
        self.context().map(|own| own.destroy())
    }

    fn storage(&self, setup: Setup) -> Result<Storage, Error> {
        Ok(if setup.is_half { self.context()?.half_storage() } else { Storage::Single })
    }

    fn backend<T: Real>(&self, setup: Setup) -> Result<Backend<T>, Error> {
        let set_up = setup.registry.gpu_backend(setup.backend)?.0;
        let method = Hosted::new(self.context()?, self.storage(setup)?, set_up);
        Ok(setup.registry.backend(setup.backend, setup.cpu)?.with_method(method))
    }
}

impl Executor for Gpu {
    fn adapter(&self) -> Option<Adapter> {
        let opened = |own: Arc<Context>| Adapter {
            timestamps: own.has_timestamps(),
            native_f16: own.half_storage() == Storage::Half,
            ..self.offered()
        };
        Some(self.context().map_or_else(|_| self.offered(), opened))
    }

    /// A solid, a gas with no cut cells, or a system on a grid, stays on the device. For the rest, only
    /// the iterations run there.
    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        if start.is_solid() && !setup.is_half {
            return Ok(Box::new(SolidSession::new(self.context()?, start)?));
        }
        let stays = match &start {
            State::Flow(flow) => flow.has_gpu_form(),
            State::System { problem, .. } => {
                problem.operator().domain().is_some() && problem.operator().is_standard()
            }
            _ => false,
        };
        match stays {
            true => {
                Ok(Box::new(GpuSession::new(&self.context()?, self.storage(setup)?, start, setup)?))
            }
            false => open_on_host(Arc::new(self.clone()), start, setup),
        }
    }

    fn open_f64(&self, start: State<f64>, setup: Setup) -> Opened<f64> {
        open_on_host(Arc::new(self.clone()), start, setup)
    }

    fn transfer(&self, cloud: GpuCloud) -> Result<Box<dyn DeviceTransfer>, Error> {
        Ok(Box::new(Cloud::new(&self.context()?, cloud, None)?))
    }

    fn backend_f32(&self, setup: Setup) -> Result<Backend<f32>, Error> {
        self.backend(setup)
    }

    fn backend_f64(&self, setup: Setup) -> Result<Backend<f64>, Error> {
        self.backend(setup)
    }
}
