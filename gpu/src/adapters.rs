//! The machine's adapters.

use std::sync::{Arc, LazyLock};

use eddylab_simulation::block_on;
use eddylab_simulation::cpu::open_on_host;
use eddylab_simulation::executor::{Adapter, DeviceTransfer, Executor, Gpus, Opened, Setup, State};
use eddylab_solvers::mpm::gpu_form::GpuCloud;
use eddylab_solvers::poisson::Backend;
use eddylab_solvers::{Error, Real};
use wgpu::DeviceType;

use crate::device::Capabilities;
use crate::executor::Gpu;
use crate::particles::{Cloud, SolidSession};
use crate::pressure::Hosted;

/// Every adapter that can run compute shaders. Drivers are loaded only when one is asked for.
pub struct Adapters;

static ALL: LazyLock<Vec<Gpu>> = LazyLock::new(|| Gpu::all(Capabilities::Best));

impl Gpus for Adapters {
    fn adapters(&self) -> Vec<Adapter> {
        ALL.iter().map(|own| own.offered.clone()).collect()
    }

    fn open(&self, index: usize) -> Result<&dyn Executor, Error> {
        ALL[index].context().map(|_| &ALL[index] as &dyn Executor)
    }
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
        adapters.into_iter().map(|adapter| Self::new(adapter, capabilities)).collect()
    }

    fn backend<T: Real>(&self, setup: Setup) -> Result<Backend<T>, Error> {
        let set_up = setup.registry.gpu_backend(setup.backend)?.0;
        let method = Hosted::new(self.context()?, self.storage(setup)?, set_up);
        Ok(setup.registry.backend(setup.backend, setup.cpu)?.with_method(method))
    }
}

impl Executor for Gpu {
    fn adapter(&self) -> Option<Adapter> {
        Some(self.description())
    }

    /// A solid, a gas with no cut cells, or a system on a grid, stays on the device. For the rest, only
    /// the iterations run there.
    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        if start.is_solid() && !setup.is_half {
            Ok(Box::new(SolidSession::new(self.context()?, start)?))
        } else if Self::holds(&start) {
            self.open_on_device(start, setup)
        } else {
            open_on_host(Arc::new(self.clone()), start, setup)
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
