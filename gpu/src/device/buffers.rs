//! The buffers of a stream, by name.

use std::sync::Arc;

use eddylab_solvers::Error;
use fnv::FnvHashMap;
use wgpu::BufferUsages;

use super::Context;
use super::shader::{PARAMS, Pipeline};

/// The room for the params of one dispatch, which is WebGPU's alignment for their offsets.
pub const PARAM_BYTES: usize = 256;
/// A kernel has at most 8 storage buffers, the grid and its params.
const MOST_BINDINGS: usize = 10;

pub(super) struct Buffers {
    context: Arc<Context>,
    /// Each with a number that no other has had.
    named: FnvHashMap<&'static str, (u64, wgpu::Buffer)>,
    created: u64,
    /// By the address of the pipeline, which lives as long as the context, and the buffers' numbers.
    groups: FnvHashMap<(usize, [u64; MOST_BINDINGS]), wgpu::BindGroup>,
}

impl Buffers {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            named: Default::default(),
            created: 0,
            groups: Default::default(),
        }
    }

    /// # Panics
    /// If it has not been reserved.
    pub fn get(&self, name: &str) -> &wgpu::Buffer {
        &self.entry(name).1
    }

    fn entry(&self, name: &str) -> &(u64, wgpu::Buffer) {
        self.named.get(name).unwrap_or_else(|| panic!("there is no buffer `{name}`"))
    }

    /// Makes sure that a buffer has some size. If it has to grow, its contents are lost.
    pub fn reserve(&mut self, name: &'static str, bytes: usize) -> Result<(), Error> {
        let (bytes, largest) =
            (bytes.max(1).next_multiple_of(16) as u64, self.context.largest_buffer());
        let before = self.named.get(name).map(|own| own.1.size());
        if before >= Some(bytes) {
            return Ok(());
        } else if bytes > largest {
            let what = format!("the buffer `{name}`, of {} MB,", bytes >> 20);
            return Err(Error::TooLarge {
                what,
                limit: format!("{} MB on {}", largest >> 20, self.context.name()),
            });
        }
        // What has grown once follows moving obstacles, and would grow again by a little each frame.
        let size = before.map_or(bytes, |_| (bytes + bytes / 4).next_multiple_of(16).min(largest));
        self.release(name);
        let usage = BufferUsages::STORAGE
            | BufferUsages::UNIFORM
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST;
        self.created += 1;
        self.named.insert(name, (self.created, self.context.buffer(name, size, usage)?));
        Ok(())
    }

    pub fn release(&mut self, name: &str) {
        if let Some((number, _)) = self.named.remove(name) {
            self.groups.retain(|key, _| !key.1.contains(&number));
        }
    }

    pub fn swap(&mut self, a: &'static str, b: &'static str) {
        let (first, second) = (self.entry(a).clone(), self.entry(b).clone());
        self.named.extend([(a, second), (b, first)]);
    }

    /// Without the params, whose size is fixed.
    pub fn bytes(&self) -> u64 {
        self.named.iter().filter(|own| *own.0 != PARAMS).map(|(_, own)| own.1.size()).sum()
    }

    /// The number and the name of each, without the params.
    pub fn all(&self) -> Vec<(u64, &'static str)> {
        self.named.iter().filter(|own| *own.0 != PARAMS).map(|(&name, own)| (own.0, name)).collect()
    }

    /// The buffer of a variable's name, or the one that `renamed` gives, with its number.
    pub fn of_variable(&self, name: &str, renamed: &[(&str, &str)]) -> &(u64, wgpu::Buffer) {
        self.entry(renamed.iter().find(|own| own.0 == name).map_or(name, |own| own.1))
    }

    /// Binds each variable of a kernel to its buffer.
    pub fn bind(&mut self, pipeline: &Arc<Pipeline>, renamed: &[(&str, &str)]) -> wgpu::BindGroup {
        let buffer = |name: &str| self.of_variable(name, renamed);
        let mut key = (Arc::as_ptr(pipeline) as usize, [0; MOST_BINDINGS]);
        key.1
            .iter_mut()
            .zip(&pipeline.bindings)
            .for_each(|(number, own)| *number = buffer(&own.1).0);
        if let Some(group) = self.groups.get(&key) {
            return group.clone();
        }
        let entries = Vec::from_iter(pipeline.bindings.iter().map(|(binding, name)| {
            let size = wgpu::BufferSize::new(if name == PARAMS { PARAM_BYTES as u64 } else { 0 });
            let part = wgpu::BufferBinding { buffer: &buffer(name).1, offset: 0, size };
            wgpu::BindGroupEntry {
                binding: *binding,
                resource: wgpu::BindingResource::Buffer(part),
            }
        }));
        let wanted =
            wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries: &entries };
        let group = self.context.device.create_bind_group(&wanted);
        self.context.counts().allocations += 1;
        self.groups.insert(key, group.clone());
        group
    }
}
