//! Times the render pass, on whatever can draw.

use eddylab_solvers::{Cpu, Error, Registry};

use super::rounds::take_turns;
use super::{Harness, Keep, Limits, Simulation, Visit, disturbance, nanoseconds};
use crate::plan::Batch;
use crate::record::{Case, Draw, Graphics, Measurement, Status};
use crate::scene::Scene;
use crate::statistics::noise;
use eddylab_solvers::flow::Layers;

/// A way to draw layers of smoke.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Technique {
    /// The paper's: a texture for each layer, blended from the back to the front.
    Slices,
    /// The one that it rejects: a shader that steps along each pixel's ray.
    RayMarch,
}

impl Technique {
    /// Each with its name.
    pub const ALL: [(&str, Self); 2] = [("slices", Self::Slices), ("ray-march", Self::RayMarch)];

    /// As in experiment files and records.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub(super) fn named(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|own| own.0 == name).map(|own| own.1);
        found.ok_or_else(|| Error::unknown("technique", name, Self::ALL.map(|own| own.0)))
    }
}

/// Uploads and draws once, and gives the seconds of each, unless the clock was disturbed.
pub type Repetition<'a> = Box<dyn FnMut() -> Option<[f64; 2]> + 'a>;

/// Something that can draw smoke, and time it.
pub trait Painter {
    /// What it draws with.
    fn graphics(&self) -> Graphics;

    /// Makes the textures and the screen for some layers.
    fn prepare<'a>(
        &'a self,
        layers: &'a Layers,
        technique: Technique,
        screen: [usize; 2],
    ) -> Result<Repetition<'a>, String>;
}

/// The smoke after a case's lead-in.
fn layers(scene: &Scene, case: &Case) -> Result<Layers, Error> {
    let mut simulation = Simulation::<f32>::new(scene, &Registry::standard(), "auto", &Cpu::new())?;
    for frame in 0..case.lead_in {
        simulation.advance(frame, Limits { tolerance: None, cap: Some(2) })?;
    }
    let mut layers = Layers::new(case.shape()?);
    layers.show(simulation.flow());
    Ok(layers)
}

impl Harness<'_> {
    pub(super) fn draws(&self, batch: &Batch, scene: &Scene, keep: Keep) -> Result<(), Error> {
        let ready = match self.painter.clone() {
            Ok(painter) => Ok((painter, layers(scene, batch.first())?)),
            Err(reason) => Err(reason),
        };
        let mut rivals = Vec::new();
        for (place, case) in &batch.cases {
            let (technique, screen) =
                (Technique::named(&case.backend)?, case.screen.unwrap_or([1; 2]));
            let ready = ready.as_ref().map_err(String::clone);
            let mut repeat =
                ready.and_then(|(painter, layers)| painter.prepare(layers, technique, screen));
            // The first draw compiles the shaders.
            let status = repeat.as_mut().map_or_else(
                |reason| Status::Failed(reason.clone()),
                |repeat| {
                    repeat();
                    Status::Completed
                },
            );
            let graphics = self.painter.as_ref().ok().map(|painter| painter.graphics());
            let draw =
                Draw { case: case.clone(), status, graphics, upload: Vec::new(), draw: Vec::new() };
            rivals.push((*place, draw, repeat.ok()));
        }
        let turn = |(_, own, repeat): &mut (usize, Draw, Option<Repetition>)| {
            if let Some([upload, draw]) = repeat.as_mut().and_then(|repeat| repeat()) {
                own.upload.push(nanoseconds(upload));
                own.draw.push(nanoseconds(draw));
            }
        };
        let load = disturbance::watch(true, &mut || {
            rivals.iter_mut().for_each(|own| (own.1.upload, own.1.draw) = Default::default());
            take_turns(&mut rivals, &batch.timing, turn, |own| noise(own.1.seconds().collect()));
        });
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
