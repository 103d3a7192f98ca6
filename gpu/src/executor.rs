//! An adapter, as an executor. `adapters` finds those of a machine, and `browser` that of a page.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use eddylab_simulation::executor::{Adapter, Opened, Session, Setup, State};
use eddylab_simulation::play::View;
use eddylab_solvers::Error;

use crate::device::{Capabilities, Context, Counts, IS_BROWSER, Storage, failure};
use crate::session::GpuSession;

/// One adapter. Clones share its device.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) adapter: wgpu::Adapter,
    /// As it is described before it is opened.
    pub(crate) offered: Adapter,
    capabilities: Capabilities,
    context: Arc<Mutex<Option<Arc<Context>>>>,
}

impl Gpu {
    pub(crate) fn new(adapter: wgpu::Adapter, capabilities: Capabilities) -> Self {
        let (info, features) = (adapter.get_info(), adapter.features());
        let offered = Adapter {
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            api: info.backend.to_str().to_owned(),
            software: info.device_type == wgpu::DeviceType::Cpu,
            timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
            native_f16: features.contains(wgpu::Features::SHADER_F16),
            name: info.name,
        };
        Self { adapter, offered, capabilities, context: Arc::default() }
    }

    pub(crate) async fn open_device(&self) -> Result<Arc<Context>, Error> {
        let context = Context::open(&self.adapter, &self.offered.name, self.capabilities).await?;
        *self.context.lock().unwrap_or_else(PoisonError::into_inner) = Some(context.clone());
        Ok(context)
    }

    /// The open device. Outside a browser, one that has failed is opened anew, so only its own
    /// sessions fail.
    pub(crate) fn context(&self) -> Result<Arc<Context>, Error> {
        static OPENING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = OPENING.lock();
        let last = self.context.lock().unwrap_or_else(PoisonError::into_inner).clone();
        match last {
            Some(own) if IS_BROWSER || own.check().is_ok() => own.check().map(|()| own),
            _ => eddylab_simulation::block_on(self.open_device()),
        }
    }

    /// As its open device has proved to be.
    pub(crate) fn description(&self) -> Adapter {
        let opened = |own: Arc<Context>| Adapter {
            timestamps: own.has_timestamps(),
            native_f16: own.half_storage() == Storage::Half,
            ..self.offered.clone()
        };
        self.context().map_or_else(|_| self.offered.clone(), opened)
    }

    /// What has been asked of its device.
    pub fn counts(&self) -> Result<Counts, Error> {
        Ok(*self.context()?.counts())
    }

    /// Ends its device, as a driver's watchdog would.
    pub fn lose_device(&self) -> Result<(), Error> {
        self.context().map(|own| own.destroy())
    }

    pub(crate) fn storage(&self, setup: Setup) -> Result<Storage, Error> {
        Ok(if setup.is_half { self.context()?.half_storage() } else { Storage::Single })
    }

    /// Whether a state is a gas with no cut cells, or a system on a grid.
    pub(crate) fn holds(state: &State<f32>) -> bool {
        match state {
            State::Flow(flow) => flow.has_gpu_form(),
            State::System { problem, .. } => {
                problem.operator().domain().is_some() && problem.operator().is_standard()
            }
            _ => false,
        }
    }

    /// For a state that it [`holds`](Self::holds).
    pub(crate) fn open_on_device(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        Ok(Box::new(GpuSession::new(&self.context()?, self.storage(setup)?, start, setup)?))
    }

    /// Paints a session's gas on the device, and reads the RGBA8 pixels back, in rows from the top.
    pub async fn pixels(session: &mut dyn Session<f32>, view: View) -> Result<Vec<u8>, Error> {
        on_device(session)?.read_picture(view).await
    }
}

pub(crate) fn on_device(session: &mut dyn Session<f32>) -> Result<&mut GpuSession, Error> {
    let own: &mut dyn Any = session;
    own.downcast_mut().ok_or_else(|| failure("this scene does not stay on the GPU"))
}
