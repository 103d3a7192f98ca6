//! Times the render pass through a [`DrawTimer`].

use eddylab_simulation::Simulation;
use eddylab_simulation::executor::{Limits, Platform};
use eddylab_simulation::scene::Scene;
use eddylab_solvers::flow::Layers;
use eddylab_solvers::{Cpu, Error};

use super::rounds::interleave_rounds;
use super::{Harness, RecordSink, Visit, disturbance, nanoseconds};
use crate::plan::Batch;
use crate::record::{Case, Draw, Graphics, Measurement, Status, Technique};
use crate::statistics::noise;

/// Uploads and draws once, and gives the seconds of each, unless the clock was disturbed.
pub type Repetition<'a> = Box<dyn FnMut() -> Option<[f64; 2]> + 'a>;

/// A renderer that can time the upload and the draw of smoke.
pub trait DrawTimer {
    /// The graphics driver, and how it is timed.
    fn graphics(&self) -> Graphics;

    /// Creates the textures and a render target of `screen` pixels, and returns the timed pass.
    fn prepare<'a>(
        &'a self,
        layers: &'a Layers,
        technique: Technique,
        screen: [usize; 2],
    ) -> Result<Repetition<'a>, String>;
}

/// The smoke after a case's lead-in.
async fn layers(platform: Platform<'_>, scene: &Scene, case: &Case) -> Result<Layers, Error> {
    let mut simulation = Simulation::<f32>::new(platform, scene.clone(), "auto", &Cpu::new())?;
    for frame in 0..case.lead_in {
        simulation.advance(frame, Limits::iterations(2)).await?;
    }
    let mut layers = Layers::new(case.shape()?);
    layers.show(simulation.session.flow().await?);
    Ok(layers)
}

impl Harness<'_> {
    pub(super) async fn draws(
        &self,
        batch: &Batch,
        scene: &Scene,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let ready = match self.draw_timer.clone() {
            Ok(draw_timer) => Ok((draw_timer, layers(self.platform, scene, batch.first()).await?)),
            Err(reason) => Err(reason),
        };
        let mut rivals = Vec::new();
        for (place, case) in &batch.cases {
            let (technique, screen) =
                (Technique::named(&case.backend)?, case.screen.unwrap_or([1; 2]));
            let ready = ready.as_ref().map_err(String::clone);
            let mut repeat = ready
                .and_then(|(draw_timer, layers)| draw_timer.prepare(layers, technique, screen));
            // The first draw compiles the shaders.
            let status = repeat.as_mut().map_or_else(
                |reason| Status::Failed(reason.clone()),
                |repeat| {
                    repeat();
                    Status::Completed
                },
            );
            let graphics = self.draw_timer.as_ref().ok().map(|draw_timer| draw_timer.graphics());
            let draw =
                Draw { case: case.clone(), status, graphics, upload: Vec::new(), draw: Vec::new() };
            rivals.push((*place, draw, repeat.ok()));
        }
        let turn = async |(_, own, repeat): &mut (usize, Draw, Option<Repetition>)| {
            if let Some([upload, draw]) = repeat.as_mut().and_then(|repeat| repeat()) {
                own.upload.push(nanoseconds(upload));
                own.draw.push(nanoseconds(draw));
            }
        };
        let ((), load) = disturbance::watch(true, async || {
            rivals.iter_mut().for_each(|own| (own.1.upload, own.1.draw) = Default::default());
            interleave_rounds(&mut rivals, &batch.timing, turn, |own| {
                noise(own.1.seconds().collect())
            })
            .await;
        })
        .await;
        let visit = Visit { load, ..Visit::default() };
        self.observer.advanced(rivals.len());
        rivals.into_iter().try_for_each(|(place, mut draw, _)| {
            if draw.status == Status::Completed && draw.draw.is_empty() {
                draw.status = Status::Failed("the GPU's timer was disturbed in every round".into());
            }
            keep(self.record(batch, (place, Measurement::Draw(draw)), Some(&visit)))
        })
    }
}
