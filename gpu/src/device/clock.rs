//! The time of each stage of a frame.

use std::sync::Arc;

use eddylab_simulation::executor::Stage;
use eddylab_solvers::Error;
use web_time::Instant;
use wgpu::BufferUsages;

use super::{Context, IS_BROWSER};

/// The most intervals in a frame.
const INTERVALS: usize = 16;
/// The seconds to which a browser may round its timestamps.
const BROWSER_STEP: f64 = 1e-4;
/// Two timestamps for each.
pub(super) const STAMP_BYTES: u64 = 16 * INTERVALS as u64;

/// Consecutive dispatches of one stage. It runs from the start of its first pass to the end of its
/// last, so it includes any wait for the host between them.
struct Interval {
    stage: Stage,
    has_begun: bool,
    seconds: f64,
}

pub(super) struct Clock {
    context: Arc<Context>,
    /// `None` if the wall clock times each stage, which then needs a submission of its own.
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    intervals: Vec<Interval>,
    /// The stage of the next dispatch, if it is timed, and whether that is the last interval's.
    next: Option<(Stage, bool)>,
    first_submission: Option<Instant>,
}

impl Clock {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        let queries = || {
            let count = 2 * INTERVALS as u32;
            let set =
                wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
            let stamps = context.buffer(
                "stamps",
                STAMP_BYTES,
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            )?;
            Ok((context.device.create_query_set(&set), stamps))
        };
        let queries = context.has_timestamps().then(queries).transpose()?;
        Ok(Self {
            context: context.clone(),
            queries,
            intervals: Vec::new(),
            next: None,
            first_submission: None,
        })
    }

    pub fn begin(&mut self, stage: Option<Stage>) {
        self.next = stage.map(|stage| (stage, false));
    }

    /// The interval that a new dispatch belongs to. None is ever empty, as an empty pass has no time.
    pub fn interval(&mut self) -> Option<usize> {
        let (stage, is_open) = self.next.as_mut()?;
        if !std::mem::replace(is_open, true) {
            self.intervals.push(Interval { stage: *stage, has_begun: false, seconds: 0.0 });
        }
        Some(self.intervals.len() - 1)
    }

    /// Whether each interval is submitted alone, and waited for.
    pub fn is_wall(&self) -> bool {
        self.queries.is_none() && !IS_BROWSER
    }

    /// Whether the stages so far are timed only by [`Stream::lap`](super::Stream::lap).
    pub fn needs_laps(&self) -> bool {
        self.queries.is_none() && IS_BROWSER && self.next.is_some()
    }

    /// Replaces the intervals that have no time yet by one.
    pub fn add_lap(&mut self, stage: Stage, seconds: f64) {
        self.intervals.retain(|own| own.seconds > 0.0);
        self.intervals.push(Interval {
            stage,
            has_begun: true,
            seconds: seconds.max(BROWSER_STEP / 2.0),
        });
    }

    /// The timestamps that the next pass of an interval writes.
    pub fn writes(&mut self, interval: usize) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        self.first_submission.get_or_insert_with(Instant::now);
        let is_first = !std::mem::replace(&mut self.intervals[interval].has_begun, true);
        self.queries.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: is_first.then_some(2 * interval as u32),
            end_of_pass_write_index: Some(2 * interval as u32 + 1),
        })
    }

    pub fn add_wall_time(&mut self, interval: usize, seconds: f64) {
        self.intervals[interval].seconds += seconds;
    }

    /// Copies the timestamps so far to the start of a buffer.
    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder, to: &wgpu::Buffer) {
        if let Some((set, stamps)) = self.queries.as_ref().filter(|_| !self.intervals.is_empty()) {
            encoder.resolve_query_set(set, 0..2 * self.intervals.len() as u32, stamps, 0);
            encoder.copy_buffer_to_buffer(stamps, 0, to, 0, STAMP_BYTES);
        }
    }

    /// Takes in what [`resolve`](Self::resolve) copied.
    pub fn read(&mut self, stamps: &[[u64; 2]]) {
        let tick = 1e-9 * f64::from(self.context.queue.get_timestamp_period());
        for (interval, [start, end]) in
            self.intervals.iter_mut().zip(stamps).filter(|_| self.queries.is_some())
        {
            interval.seconds = match end.wrapping_sub(*start) as i64 {
                0 if IS_BROWSER => BROWSER_STEP / 2.0,
                ticks => tick * ticks as f64,
            };
        }
    }

    /// Ends a frame, and returns the seconds of its intervals as they were read, with the wall time
    /// since its first submission.
    pub fn take(&mut self) -> (Vec<(Stage, f64)>, f64) {
        self.next = None;
        let wall = self.first_submission.take().map_or(0.0, |start| start.elapsed().as_secs_f64());
        (self.intervals.drain(..).map(|own| (own.stage, own.seconds)).collect(), wall)
    }
}

/// Whether a time can be that of work which took `wall` seconds in all.
pub(super) fn is_possible(seconds: f64, wall: f64) -> bool {
    // A page's own clock may be rounded to a millisecond.
    seconds > 0.0 && seconds <= 1.05 * wall + if IS_BROWSER { 1e-3 } else { 0.0 }
}

/// Replaces each impossible time, as after a counter's reset, by the most that it can have been.
pub(super) fn bound(times: &mut [(Stage, f64)], wall: f64) {
    let known: f64 = times.iter().map(|own| own.1).filter(|&own| is_possible(own, wall)).sum();
    let rest = if known < wall { wall - known } else { wall };
    times.iter_mut().filter(|own| !is_possible(own.1, wall)).for_each(|own| own.1 = rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_never_zero_negative_or_longer_than_the_frame() {
        let mut times = [2.0, 0.0, -3.0, 99.0, 1.0].map(|seconds| (Stage::Guess, seconds));
        bound(&mut times, 10.0);
        assert_eq!(times.map(|own| own.1), [2.0, 7.0, 7.0, 7.0, 1.0]);
    }
}
