//! A page's adapter and canvas. A page cannot block, so only what stays on the device runs there.

use std::sync::Arc;

use eddylab_simulation::executor::{Adapter, Executor, Gpus, Opened, Session, Setup, State};
use eddylab_simulation::play::View;
use eddylab_solvers::Error;
use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};

use crate::device::{Capabilities, Context, failure};
use crate::executor::{Gpu, on_device};

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle())
}

impl Gpu {
    /// Opens the browser's adapter. The page names it, as wgpu leaves out its vendor.
    pub async fn in_browser(name: String, is_software: bool) -> Result<Self, Error> {
        let adapter = instance().request_adapter(&Default::default()).await.map_err(failure)?;
        let mut own = Self::new(adapter, Capabilities::Best);
        own.offered.name = name;
        own.offered.software |= is_software;
        own.open_device().await.map(|_| own)
    }
}

impl Gpus for Gpu {
    fn adapters(&self) -> Vec<Adapter> {
        vec![self.offered.clone()]
    }

    fn open(&self, _: usize) -> Result<&dyn Executor, Error> {
        self.context().map(|_| self as &dyn Executor)
    }
}

impl Executor for Gpu {
    fn adapter(&self) -> Option<Adapter> {
        Some(self.description())
    }

    fn open_f32(&self, start: State<f32>, setup: Setup) -> Opened<f32> {
        match Self::holds(&start) {
            true => self.open_on_device(start, setup),
            false => Err(failure("in a browser, only smoke and fire run on the GPU")),
        }
    }
}

/// A canvas with one pixel a cell, which the browser stretches.
pub struct Canvas {
    surface: wgpu::Surface<'static>,
    adapter: wgpu::Adapter,
    context: Arc<Context>,
    size: [u32; 2],
}

impl Canvas {
    pub fn new(gpu: &Gpu, canvas: wgpu::web_sys::HtmlCanvasElement) -> Result<Self, Error> {
        let surface = instance().create_surface(wgpu::SurfaceTarget::Canvas(canvas));
        let (adapter, context) = (gpu.adapter.clone(), gpu.context()?);
        Ok(Self { surface: surface.map_err(failure)?, adapter, context, size: [0; 2] })
    }

    /// Draws square flows of `side` cells, side by side along an axis. Each is submitted with its frame.
    pub fn draw(
        &mut self,
        sessions: Vec<&mut dyn Session<f32>>,
        (side, axis): (u32, usize),
        view: View,
    ) -> Result<(), Error> {
        let mut size = [side; 2];
        size[axis] *= sessions.len() as u32;
        if std::mem::replace(&mut self.size, size) != size {
            let usual = self.surface.get_default_config(&self.adapter, size[0], size[1]);
            let configuration = wgpu::SurfaceConfiguration {
                usage: wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::RENDER_ATTACHMENT,
                format: wgpu::TextureFormat::Rgba8Unorm,
                ..usual.ok_or_else(|| failure("the canvas does not take this adapter"))?
            };
            self.surface.configure(&self.context.device, &configuration);
        }
        let (Success(frame) | Suboptimal(frame)) = self.surface.get_current_texture() else {
            return Err(failure("the canvas is lost"));
        };
        for (number, session) in (0..).zip(sessions) {
            let mut corner = [0; 2];
            corner[axis] = number * side;
            on_device(session)?.show(view, &frame.texture, corner)?;
        }
        self.context.queue.present(frame);
        Ok(())
    }
}
