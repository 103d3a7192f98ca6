//! One open device, which sessions share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use eddylab_solvers::Error;
use wgpu::{BufferUsages, Features};

use super::shader::{Pipeline, Shader, Storage};
use super::{IS_BROWSER, failure};

/// What is asked of an adapter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capabilities {
    /// Its largest buffers, and timestamps and f16 if it has them. Other limits are the defaults.
    Best,
    /// What WebGPU guarantees: its default limits, and no optional feature.
    Least,
}

/// What the host has asked of a device since it was opened.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    pub dispatches: u64,
    pub submissions: u64,
    pub readbacks: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    /// Buffers and bind groups.
    pub allocations: u64,
    pub compile_seconds: f64,
}

/// An entry point, with the storage and the constants that it was compiled for.
type Variant = (&'static str, Storage, Vec<(&'static str, u32)>);

pub struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    name: String,
    /// The first error. The device is not used again after one.
    failure: Arc<OnceLock<String>>,
    pipelines: Mutex<HashMap<Variant, Arc<Pipeline>>>,
    counts: Mutex<Counts>,
    /// Unset until the timestamps have been checked.
    pub(super) has_timestamps: OnceLock<bool>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub async fn open(
        adapter: &wgpu::Adapter,
        name: &str,
        capabilities: Capabilities,
    ) -> Result<Arc<Self>, Error> {
        let (mut wanted, offered) = (wgpu::DeviceDescriptor::default(), adapter.limits());
        if capabilities == Capabilities::Best {
            wanted.required_features =
                adapter.features() & (Features::TIMESTAMP_QUERY | Features::SHADER_F16);
            wanted.required_limits.max_buffer_size = offered.max_buffer_size;
            wanted.required_limits.max_storage_buffer_binding_size =
                offered.max_storage_buffer_binding_size;
        }
        let name = name.to_owned();
        let (device, queue) = (adapter.request_device(&wanted).await)
            .map_err(|cause| failure(format!("cannot open {name}: {cause}")))?;
        let first = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (first.clone(), first.clone());
        device.on_uncaptured_error(Arc::new(move |cause: wgpu::Error| {
            _ = on_error.set(cause.to_string())
        }));
        device.set_device_lost_callback(move |reason, message| {
            _ = on_loss
                .set(format!("the device was lost ({reason:?}) {message}").trim().to_owned());
        });
        let (pipelines, counts, has_timestamps) = Default::default();
        let own = Arc::new(Self {
            device,
            queue,
            name,
            failure: first,
            pipelines,
            counts,
            has_timestamps,
        });
        let is_trusted = own.device.features().contains(Features::TIMESTAMP_QUERY)
            && super::calibration::timestamps_agree(&own).await?;
        _ = own.has_timestamps.set(is_trusted);
        Ok(own)
    }

    pub fn has_timestamps(&self) -> bool {
        self.has_timestamps.get() != Some(&false)
    }

    /// How f16 is stored.
    pub fn half_storage(&self) -> Storage {
        match self.device.features().contains(Features::SHADER_F16) {
            true => Storage::Half,
            false => Storage::Rounded,
        }
    }

    /// The most bytes in one buffer.
    pub fn largest_buffer(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) / 16 * 16
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The error that has ended the device, if any has.
    pub fn check(&self) -> Result<(), Error> {
        self.failure
            .get()
            .map_or(Ok(()), |cause| Err(failure(format!("{} failed: {cause}", self.name))))
    }

    /// Ends the device, as a driver's watchdog would.
    pub fn destroy(&self) {
        self.device.destroy();
        _ = self.device.poll(wgpu::PollType::wait_indefinitely());
    }

    pub fn counts(&self) -> MutexGuard<'_, Counts> {
        lock(&self.counts)
    }

    pub(super) fn buffer(
        &self,
        label: &str,
        size: u64,
        usage: BufferUsages,
    ) -> Result<wgpu::Buffer, Error> {
        self.check()?;
        // A browser cannot wait for the answer, so there a lack of memory ends the device.
        let scope =
            (!IS_BROWSER).then(|| self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory));
        let wanted =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        let buffer = self.device.create_buffer(&wanted);
        self.counts().allocations += 1;
        match scope.and_then(|scope| eddylab_simulation::block_on(scope.pop())) {
            None => Ok(buffer),
            Some(_) => Err(Error::TooLarge {
                what: "the grid".to_owned(),
                limit: format!(
                    "the free memory of {}, which has no room for {} MB more",
                    self.name,
                    size >> 20
                ),
            }),
        }
    }

    /// Compiles a kernel, unless that has been done. Constants that its source lacks are ignored.
    pub(super) fn pipeline(&self, shader: &Shader, mut variant: Variant) -> Arc<Pipeline> {
        variant.2.retain(|(name, _)| shader.has_constant(name));
        let compile = |(entry, storage, constants): &Variant| {
            let start = web_time::Instant::now();
            let pipeline = shader.compile(&self.device, entry, *storage, constants);
            self.counts().compile_seconds += start.elapsed().as_secs_f64();
            Arc::new(pipeline)
        };
        lock(&self.pipelines).entry(variant).or_insert_with_key(compile).clone()
    }
}
