//! Real-time loops: frame after frame, as fast as they go or paced by a display.

use std::time::Duration;

use eddylab_simulation::cpu::seconds_of;
use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_simulation::scene::Scene;
use eddylab_solvers::Error;
use eddylab_solvers::flow::Layers;
use web_time::Instant;

use super::guard::{Deadline, Observer};
use super::{CorePlacement, Harness, RecordSink, nanoseconds, simulation};
use crate::plan::{Batch, Timing};
use crate::record::{Case, Live, Measurement, Stage, Status};

/// A scene starts again after this many frames, before its flow has settled.
const SCENE_FRAMES: usize = 300;
/// The fewest frames of a loop that runs out of time.
const FEWEST_FRAMES: usize = 5;

/// One frame: the seconds of its stages, its iterations, and the divergence that it left.
pub(super) type Stepped = (Vec<(Stage, f64)>, usize, Option<f64>);
/// Runs one frame, given its number.
pub(super) trait Stepper: AsyncFnMut(usize) -> Result<Stepped, Error> {}

impl<F: AsyncFnMut(usize) -> Result<Stepped, Error>> Stepper for F {}

pub(super) fn flow<T: Scalar>(
    platform: Platform,
    scene: &Scene,
    case: &Case,
) -> Result<impl Stepper + use<T>, Error> {
    let mut own = simulation::<T>(platform, scene, case)?;
    let limits = case.limits(own.scene.settings().time_step);
    let (first, mut layers) = (own.scene.start::<T>()?, Layers::new(case.shape()?));
    Ok(async move |number| {
        let frame = number % SCENE_FRAMES;
        if frame == 0 {
            own.session.write_state(first.clone().into());
        }
        let mut stats = own.advance(frame, limits).await?;
        let flow = own.session.flow().await?;
        // An app draws fields that are on a GPU from there.
        if stats.device_bytes.is_none() {
            stats.seconds.push((Stage::Pixels, seconds_of(|| layers.show(flow)).1));
        }
        Ok((stats.seconds, stats.iterations, Some(flow.divergence())))
    })
}

impl Harness<'_> {
    pub(super) async fn measure_loops<S: Stepper>(
        &self,
        batch: &Batch,
        keep: RecordSink<'_>,
        begin: impl Fn(&Case) -> Result<S, Error>,
    ) -> Result<(), Error> {
        for (place, case) in &batch.cases {
            let work = async || {
                let mut live =
                    Live { rate: batch.timing.rate, ..Live::new(case, Status::Completed) };
                let outside = (self.placement, self.observer);
                let played = async |deadline| {
                    run_loop(begin(case)?, &mut live, &batch.timing, deadline, outside).await
                };
                let status = self.guard(batch).run(*place, played).await;
                live.status = status.unwrap_or_else(Status::Failed);
                Ok(vec![(*place, Measurement::Live(live))])
            };
            self.on_each_core(batch, keep, work).await?;
            self.observer.advanced(1);
        }
        Ok(())
    }
}

/// Runs the loop. A paced frame begins at a display refresh (a tick), and a late one waits for the
/// next.
async fn run_loop(
    mut step: impl Stepper,
    live: &mut Live,
    timing: &Timing,
    deadline: Deadline<'_>,
    (placement, observer): (&dyn CorePlacement, &dyn Observer),
) -> Result<Status, Error> {
    let (lead_in, frames) = (live.case.lead_in, live.case.frames);
    for frame in 0..lead_in {
        step(frame).await?;
    }
    let (start, mut tick) = (Instant::now(), 0);
    while tick < frames {
        let (number, began) = (live.iterations.len(), start.elapsed().as_secs_f64());
        let (laps, iterations, divergence) = step(lead_in + number).await?;
        if divergence.is_some_and(|divergence| !(divergence as f32).is_finite()) {
            return Ok(Status::Unstable(lead_in + number));
        }
        let ended = began + laps.iter().map(|lap| lap.1).sum::<f64>();
        for (stage, seconds) in laps {
            live.nanoseconds.entry(stage).or_default().push(nanoseconds(seconds));
        }
        live.iterations.push(iterations);
        live.divergence.extend(divergence.map(|divergence| divergence as f32));
        deadline.check()?;
        let Some(rate) = timing.rate else {
            let is_up =
                timing.seconds > 0.0 && ended > timing.seconds && number + 1 >= FEWEST_FRAMES;
            tick = if is_up || number + 1 == Live::MAX_FRAMES { frames } else { tick + 1 };
            continue;
        };
        if live.readings.last().is_none_or(|last| (tick - last.0) as f64 >= rate) {
            live.readings.push((tick, placement.read_sensors()));
            observer.remark(&format!(
                "{began:.0} of {:.0} s, {} missed",
                frames as f64 / rate,
                live.missed.len()
            ));
        }
        live.ticks.push(tick);
        let next = (ended * rate) as usize + 1;
        live.missed.extend((next > tick + 1).then_some(number));
        tick = next.max(tick + 1);
        std::thread::sleep(
            Duration::from_secs_f64(tick as f64 / rate).saturating_sub(start.elapsed()),
        );
    }
    Ok(Status::Completed)
}

#[cfg(test)]
mod tests {
    use super::super::{Guard, Unpinned};
    use super::*;

    #[test]
    fn a_frame_that_overruns_its_tick_is_missed_and_waits_for_a_later_one() {
        let mut live =
            Live::new(&Case { lead_in: 0, frames: 6, ..Case::default() }, Status::Completed);
        // These frames report made-up times, so the result does not depend on the machine.
        let step = async |frame| {
            Ok((vec![(Stage::Forces, if frame == 0 { 0.125 } else { 0.0 })], 1, None))
        };
        let timing = Timing { rate: Some(20.0), ..Timing::default() };
        let work =
            async |deadline| run_loop(step, &mut live, &timing, deadline, (&Unpinned, &())).await;
        let played =
            futures_lite::future::block_on(Guard { observer: &(), timeout: None }.run(0, work));
        assert_eq!((played, live.missed[0], live.ticks[0]), (Ok(Status::Completed), 0, 0));
        assert!(live.ticks.iter().skip(1).all(|tick| (3..6).contains(tick)), "{:?}", live.ticks);
    }
}
