//! Dispatches in order, which are submitted together.

use std::sync::Arc;

use bytemuck::{NoUninit, Pod};
use eddylab_simulation::executor::Stage;
use eddylab_solvers::Error;
use fnv::FnvHashMap;
use web_time::Instant;
use wgpu::{BufferUsages, PollType};

use super::buffers::{Buffers, PARAM_BYTES};
use super::clock::{self, Clock, STAMP_BYTES};
use super::shader::{PARAMS, Pipeline};
use super::{Contents, Context, Kernel, Recorded, Shader, Storage, failure};

/// The threads of every workgroup.
pub const LANES: usize = 256;
/// WebGPU's limit on the workgroups along one axis of a dispatch.
const MOST_GROUPS: usize = 65_535;
/// A submission ends after this many dispatches or threads, so that no watchdog ends it.
const MOST_DISPATCHES: usize = 2048;
const MOST_THREADS: usize = 1 << 31;

/// A dispatch that has not been submitted.
struct Dispatch {
    pipeline: Arc<Pipeline>,
    bindings: wgpu::BindGroup,
    groups: u32,
    interval: Option<usize>,
}

pub struct Stream {
    context: Arc<Context>,
    buffers: Buffers,
    pub(super) clock: Clock,
    /// Where readbacks arrive: the timestamps, and then the data.
    staging: Option<wgpu::Buffer>,
    /// What `Stored` is, unless a launch says otherwise.
    pub storage: Storage,
    constants: Vec<(&'static str, u32)>,
    /// The context's pipelines for those constants.
    pipelines: FnvHashMap<(&'static str, Storage), Arc<Pipeline>>,
    pending: Vec<Dispatch>,
    params: Vec<u8>,
    threads: usize,
    last_submission: Option<wgpu::SubmissionIndex>,
    recording: Option<Vec<Recorded>>,
}

/// A dispatch in the making.
#[must_use]
pub struct Launch<'a> {
    stream: &'a mut Stream,
    shader: &'static Shader,
    entry: &'static str,
    storage: Storage,
    renamed: &'a [(&'a str, &'a str)],
    params: &'a [u8],
}

impl<'a> Launch<'a> {
    /// Binds some variables to buffers of other names.
    pub fn binding(self, renamed: &'a [(&'a str, &'a str)]) -> Self {
        Self { renamed, ..self }
    }

    pub fn with(self, params: &'a impl NoUninit) -> Self {
        Self { params: bytemuck::bytes_of(params), ..self }
    }

    pub fn storing(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Runs a thread for each of some items, or fewer threads that take several.
    pub fn run(self, items: usize) {
        self.run_groups(items.div_ceil(LANES), items);
    }

    /// Runs some workgroups, which have `items` to do between them.
    pub fn run_groups(self, groups: usize, items: usize) {
        let Self { stream, shader, entry, storage, renamed, params } = self;
        if groups == 0 {
            return;
        } else if stream.pending.len() == MOST_DISPATCHES || stream.threads > MOST_THREADS {
            stream.submit();
        }
        let compile =
            || stream.context.pipeline(shader, (entry, storage, stream.constants.clone()));
        let pipeline = stream.pipelines.entry((entry, storage)).or_insert_with(compile).clone();
        let padded = |bytes: usize| bytes.next_multiple_of(16);
        assert!(
            pipeline.params.is_none_or(|own| padded(own) == padded(params.len())),
            "the params of `{entry}`"
        );
        stream.params.extend_from_slice(params);
        stream.params.resize(PARAM_BYTES * (stream.pending.len() + 1), 0);
        let (bindings, interval) =
            (stream.buffers.bind(&pipeline, renamed), stream.clock.interval());
        let groups = groups.min(MOST_GROUPS) as u32;
        if let Some(recording) = &mut stream.recording {
            let number =
                |name: &String| (name.clone(), stream.buffers.of_variable(name, renamed).0);
            recording.push(Recorded {
                kernel: Kernel { shader, entry, storage, constants: stream.constants.clone() },
                groups,
                params: params.to_vec(),
                buffers: pipeline.bindings.iter().map(|own| number(&own.1)).collect(),
            });
        }
        stream.pending.push(Dispatch { pipeline, bindings, groups, interval });
        stream.threads += items;
    }
}

impl Stream {
    pub fn new(context: &Arc<Context>, storage: Storage) -> Result<Self, Error> {
        let mut buffers = Buffers::new(context);
        buffers.reserve(PARAMS, MOST_DISPATCHES * PARAM_BYTES)?;
        Ok(Self {
            context: context.clone(),
            buffers,
            clock: Clock::new(context)?,
            staging: None,
            storage,
            constants: Vec::new(),
            pipelines: Default::default(),
            pending: Vec::new(),
            params: Vec::new(),
            threads: 0,
            last_submission: None,
            recording: None,
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Sets an `override` of the kernels.
    pub fn define(&mut self, name: &'static str, value: impl Into<u32>) {
        let constant = (name, value.into());
        if !self.constants.contains(&constant) {
            self.constants.retain(|own| own.0 != name);
            self.constants.push(constant);
            self.constants.sort_unstable();
            self.pipelines.clear();
        }
    }

    pub fn launch(&mut self, shader: &'static Shader, entry: &'static str) -> Launch<'_> {
        Launch { storage: self.storage, stream: self, shader, entry, renamed: &[], params: &[] }
    }

    /// Makes sure that a buffer has some size. If it has to grow, its contents are lost.
    pub fn reserve(&mut self, name: &'static str, bytes: usize) -> Result<(), Error> {
        self.buffers.reserve(name, bytes)
    }

    pub fn release(&mut self, name: &str) {
        self.buffers.release(name);
    }

    /// Exchanges the names of two buffers, for later dispatches.
    pub fn swap(&mut self, a: &'static str, b: &'static str) {
        self.buffers.swap(a, b);
    }

    /// The bytes of all buffers.
    pub fn bytes(&self) -> u64 {
        self.buffers.bytes()
    }

    /// Fills a buffer, after the dispatches so far.
    pub fn upload<T: Pod>(&mut self, name: &'static str, values: &[T]) -> Result<(), Error> {
        self.submit();
        self.reserve(name, size_of_val(values))?;
        // Copies are in whole words.
        let (words, rest) = bytemuck::cast_slice::<T, u8>(values).as_chunks::<4>();
        self.write(name, 0, words.as_flattened());
        if !rest.is_empty() {
            self.write(name, 4 * words.len(), &[rest, &[0; 3]].concat()[..4]);
        }
        Ok(())
    }

    fn write(&self, name: &str, offset: usize, bytes: &[u8]) {
        self.context.queue.write_buffer(self.buffers.get(name), offset as u64, bytes);
        self.context.counts().bytes_written += bytes.len() as u64;
    }

    /// Times the next dispatches as a stage, or not at all.
    pub fn time_as(&mut self, stage: Option<Stage>) {
        self.clock.begin(stage);
    }

    /// The seconds of each timed interval up to the last readback, which ends the frame.
    pub fn take_times(&mut self) -> Vec<(Stage, f64)> {
        let (mut times, wall) = self.clock.take();
        clock::bound(&mut times, wall);
        times
    }

    /// Submits the dispatches so far, if there are any.
    pub fn submit(&mut self) {
        if !self.pending.is_empty() {
            self.submit_with(|_, _| {});
        }
    }

    /// Submits the dispatches so far, and after them some commands on a buffer.
    pub fn submit_then(
        &mut self,
        name: &str,
        last: impl FnOnce(&wgpu::Buffer, &mut wgpu::CommandEncoder),
    ) {
        self.submit_with(|own, encoder| last(own.buffers.get(name), encoder));
    }

    /// In a browser with no timestamps, waits for the dispatches so far and times them as one stage.
    pub async fn lap(&mut self, stage: Stage) {
        if self.clock.needs_laps() {
            let (start, (sender, done)) = (Instant::now(), futures_channel::oneshot::channel());
            self.submit();
            self.context.queue.on_submitted_work_done(|| _ = sender.send(()));
            _ = done.await;
            self.clock.add_lap(stage, start.elapsed().as_secs_f64());
        }
    }

    fn submit_with(&mut self, last: impl FnOnce(&Self, &mut wgpu::CommandEncoder)) {
        self.write(PARAMS, 0, &self.params);
        let new_encoder =
            |context: &Context| context.device.create_command_encoder(&Default::default());
        let (mut pending, mut encoder, mut offset) =
            (std::mem::take(&mut self.pending), new_encoder(&self.context), 0);
        for dispatches in pending.chunk_by(|a, b| a.interval == b.interval) {
            let interval = dispatches[0].interval;
            let timestamp_writes = interval.and_then(|own| self.clock.writes(own));
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            for Dispatch { pipeline, bindings, groups, .. } in dispatches {
                pass.set_pipeline(&pipeline.pipeline);
                pass.set_bind_group(0, bindings, pipeline.params.map(|_| offset).as_slice());
                pass.dispatch_workgroups(*groups, 1, 1);
                offset += PARAM_BYTES as u32;
            }
            drop(pass);
            if let Some(interval) = interval.filter(|_| self.clock.is_wall()) {
                let commands = std::mem::replace(&mut encoder, new_encoder(&self.context)).finish();
                self.wait();
                let start = Instant::now();
                self.enqueue(commands);
                self.wait();
                self.clock.add_wall_time(interval, start.elapsed().as_secs_f64());
            }
        }
        last(self, &mut encoder);
        self.enqueue(encoder.finish());
        self.context.counts().dispatches += pending.len() as u64;
        pending.clear();
        self.params.clear();
        (self.pending, self.threads) = (pending, 0);
    }

    /// Submits, and waits for the submission before, so that the host is never far ahead.
    fn enqueue(&mut self, commands: wgpu::CommandBuffer) {
        let index = self.context.queue.submit([commands]);
        self.context.counts().submissions += 1;
        if let Some(before) = std::mem::replace(&mut self.last_submission, index) {
            _ = self
                .context
                .device
                .poll(PollType::Wait { submission_index: Some(before), timeout: None });
        }
    }

    /// Waits for what has been submitted. A failure shows in the context.
    fn wait(&mut self) {
        let submission_index = self.last_submission.take();
        _ = self.context.device.poll(PollType::Wait { submission_index, timeout: None });
    }

    /// Waits until all uploads and dispatches are done.
    pub fn synchronise(&mut self) -> Result<(), Error> {
        self.submit_with(|_, _| {});
        self.wait();
        self.context.check()
    }

    /// Reads the first `count` values of a buffer, after the dispatches so far.
    pub async fn read<T: Pod>(&mut self, name: &str, count: usize) -> Result<Vec<T>, Error> {
        let bytes = (count * size_of::<T>()).next_multiple_of(16) as u64;
        let staging = match self.staging.take().filter(|own| own.size() >= STAMP_BYTES + bytes) {
            Some(staging) => staging,
            None => self.context.buffer(
                "staging",
                STAMP_BYTES + bytes,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            )?,
        };
        self.submit_with(|own, encoder| {
            own.clock.resolve(encoder, &staging);
            encoder.copy_buffer_to_buffer(own.buffers.get(name), 0, &staging, STAMP_BYTES, bytes);
        });
        let (part, (sender, mapped)) =
            (staging.slice(..STAMP_BYTES + bytes), futures_channel::oneshot::channel());
        part.map_async(wgpu::MapMode::Read, |result| _ = sender.send(result));
        self.wait();
        self.context.check()?;
        let unread = |cause: &dyn ToString| {
            failure(format!("cannot read from {}: {}", self.context.name(), cause.to_string()))
        };
        mapped.await.map_err(|cause| unread(&cause))?.map_err(|cause| unread(&cause))?;
        let view = part.get_mapped_range().map_err(|cause| unread(&cause))?;
        let (stamps, data) = view.split_at(STAMP_BYTES as usize);
        self.clock.read(&bytemuck::pod_collect_to_vec(stamps));
        let values = bytemuck::pod_collect_to_vec(&data[..count * size_of::<T>()]);
        drop(view);
        staging.unmap();
        self.staging = Some(staging);
        let mut counts = self.context.counts();
        (counts.readbacks, counts.bytes_read) =
            (counts.readbacks + 1, counts.bytes_read + STAMP_BYTES + bytes);
        Ok(values)
    }

    pub async fn read_all(&mut self) -> Result<Vec<Contents>, Error> {
        let mut all = Vec::new();
        for (number, name) in self.buffers.all() {
            let bytes = self.read(name, self.buffers.get(name).size() as usize).await?;
            all.push(Contents { number, name, bytes });
        }
        Ok(all)
    }

    pub fn start_recording(&mut self) {
        self.recording = Some(Vec::new());
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// Ends the recording.
    pub fn take_recording(&mut self) -> Vec<Recorded> {
        self.recording.take().unwrap_or_default()
    }

    /// A copy of a buffer, on the device.
    pub fn save(&mut self, name: &str) -> Result<wgpu::Buffer, Error> {
        let size = self.buffers.get(name).size();
        let copy =
            self.context.buffer(name, size, BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?;
        self.submit_then(name, |own, encoder| {
            encoder.copy_buffer_to_buffer(own, 0, &copy, 0, size)
        });
        Ok(copy)
    }

    /// Restores what any stream of this context has [saved](Self::save).
    pub fn restore(&mut self, name: &'static str, copy: &wgpu::Buffer) -> Result<(), Error> {
        self.reserve(name, copy.size() as usize)?;
        self.submit_then(name, |own, encoder| {
            encoder.copy_buffer_to_buffer(copy, 0, own, 0, copy.size())
        });
        Ok(())
    }
}
