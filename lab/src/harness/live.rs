//! Real-time loops: frame after frame, as fast as they go or paced by a display.

use std::time::Duration;

use eddylab_solvers::{Error, Real, Registry};
use web_time::Instant;

use super::guard::{Deadline, Observer};
use super::stopwatch::seconds_of;
use super::{Harness, Keep, Limits, Sensors, nanoseconds, timed_frame};
use crate::plan::{Batch, Timing};
use crate::record::{Case, Code, Live, Measurement, Stage, Status};
use crate::scene::{DOWN, Scene};
use eddylab_solvers::flow::Layers;

/// A scene starts again after this many frames, before its flow has settled.
const SCENE_FRAMES: usize = 300;
/// The fewest frames of a loop that runs out of time.
const FEWEST_FRAMES: usize = 5;

/// One frame: the seconds of its stages, its iterations, and the divergence that it left.
pub(super) type Stepped = (Vec<(Stage, f64)>, usize, Option<f64>);
/// Runs the frame of some number.
pub(super) type Stepper<'a> = Box<dyn FnMut(usize) -> Result<Stepped, Error> + 'a>;

pub(super) fn flow<'a, T: Real>(
    registry: &Registry,
    scene: &Scene,
    case: &Case,
) -> Result<Stepper<'a>, Error> {
    let (scene, cpu, limits) =
        (scene.varied(case)?, Code::Tuned.cpu(case.threads)?, Limits::of(case));
    let (mut backend, first) = (registry.backend::<T>(&case.backend, &cpu)?, scene.start::<T>()?);
    let (mut flow, mut layers) = (first.clone(), Layers::new(case.shape()?));
    Ok(Box::new(move |number| {
        let frame = number % SCENE_FRAMES;
        if frame == 0 {
            flow.clone_from(&first);
        }

        let laps = timed_frame(&mut flow, &mut backend, &cpu, &scene.cue(frame, DOWN), limits)?;
        let pixels = (Stage::Pixels, seconds_of(|| layers.show(&flow)).1);
        Ok((
            laps.seconds.into_iter().chain([pixels]).collect(),
            laps.iterations,
            Some(flow.divergence()),
        ))
    }))
}

impl Harness<'_> {
    pub(super) fn lives<'a>(
        &self,
        batch: &Batch,
        keep: Keep,
        begin: &dyn Fn(&Case) -> Result<Stepper<'a>, Error>,
    ) -> Result<(), Error> {
        for (place, case) in &batch.cases {
            self.on_each_core(batch, keep, &|sensors| {
                let mut live =
                    Live { rate: batch.timing.rate, ..Live::new(case, Status::Completed) };
                let status = self.guard(batch).run(*place, |deadline| {
                    play(begin(case)?, &mut live, &batch.timing, deadline, (sensors, self.observer))
                });
                live.status = status.unwrap_or_else(Status::Failed);
                Ok(vec![(*place, Measurement::Live(live))])
            })?;
            self.observer.advanced(1);
        }
        Ok(())
    }
}

/// A paced frame begins at a tick of the display, and one that is late waits for the next tick.
fn play(
    mut step: Stepper,
    live: &mut Live,
    timing: &Timing,
    deadline: Deadline,
    (sensors, observer): (&Sensors, &dyn Observer),
) -> Result<Status, Error> {
    let (lead_in, frames) = (live.case.lead_in, live.case.frames);
    (0..lead_in).try_for_each(|frame| step(frame).map(drop))?;
    let (start, mut tick) = (Instant::now(), 0);
    while tick < frames {
        let (number, began) = (live.iterations.len(), start.elapsed().as_secs_f64());
        let (laps, iterations, divergence) = step(lead_in + number)?;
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
            live.readings.push((tick, sensors()));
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
    use super::super::Guard;
    use super::*;

    #[test]
    fn a_frame_that_overruns_its_tick_is_missed_and_waits_for_a_later_one() {
        let mut live =
            Live::new(&Case { lead_in: 0, frames: 6, ..Case::default() }, Status::Completed);
        // These frames only claim their times, so no slow machine can shorten them.
        let step = Box::new(|frame| {
            Ok((vec![(Stage::Forces, if frame == 0 { 0.125 } else { 0.0 })], 1, None))
        });
        let timing = Timing { rate: Some(20.0), ..Timing::default() };
        let played = Guard { observer: &(), timeout: None }
            .run(0, |deadline| play(step, &mut live, &timing, deadline, (&Default::default, &())));
        assert_eq!((played, live.missed[0], live.ticks[0]), (Ok(Status::Completed), 0, 0));
        assert!(live.ticks.iter().skip(1).all(|tick| (3..6).contains(tick)), "{:?}", live.ticks);
    }
}
