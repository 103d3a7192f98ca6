//! Runs cases and writes records.
//!
//! Each case is first counted, untimed, on the tuned code, with every residual recomputed
//! (`count`). Then some of its frames are run again from snapshots, against the clock and with no
//! checks (`timing`). Cases that are compared with each other take turns, so that a change in the
//! machine's speed falls on all of them.

mod count;
mod particles;
mod roughness;
mod simulation;
mod stopwatch;
mod system;
mod timing;
mod twin;

use eddylab_solvers::{Error, Real, Registry};
use rayon::prelude::*;
pub use simulation::{Limits, Simulation, Solved};
pub use stopwatch::Stopwatch;
use system::System;
use timing::Entrant;
pub use twin::Twin;

use crate::record::{Case, Code, Measurement, Precision, Provenance, Record, SCHEMA, Still};
use crate::scene::{Picture, Props, Scene};

/// How cases are timed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// The implementations to time. None times nothing.
    pub implementations: Vec<Code>,
    /// The frames to time, spread evenly over the run. Large grids get fewer, to save memory.
    pub frames: usize,
    /// Repetitions, after a warm-up.
    pub rounds: usize,
    /// The most cells × iterations to time in one frame. The rest is scaled up from those.
    pub work: Option<usize>,
}

impl Default for Timing {
    fn default() -> Self {
        Self { implementations: vec![Code::Tuned], frames: 6, rounds: 5, work: Some(4_000_000) }
    }
}

/// What to measure of each case in a [`Batch`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named for the measurement that it makes")]
pub enum Kind {
    Run,
    Curve,
    Pressure,
    Still,
    Pass,
    Motion,
}

/// Cases that are measured together. They share the scene, grid, seed, lead-in, precision and
/// particles.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Batch {
    /// The name under which its records are filed.
    pub experiment: String,
    /// What to measure.
    pub kind: Kind,
    /// How to time it.
    pub timing: Timing,
    cases: Vec<Case>,
}

impl Batch {
    /// Sorts cases into batches, in the order in which they come.
    pub fn of(
        experiment: &str,
        kind: Kind,
        timing: &Timing,
        cases: impl IntoIterator<Item = Case>,
    ) -> Vec<Self> {
        let key = |c: &Case| {
            (c.scene.clone(), c.grid.clone(), c.seed, c.lead_in, c.precision, c.particles)
        };
        let mut batches: Vec<Self> = Vec::new();
        for case in cases {
            match batches.iter_mut().find(|batch| key(&batch.cases[0]) == key(&case)) {
                Some(batch) => batch.cases.push(case),
                None => {
                    let (experiment, timing) = (experiment.to_owned(), timing.clone());
                    batches.push(Self { experiment, kind, timing, cases: vec![case] });
                }
            }
        }
        batches
    }

    fn has_particles(&self) -> bool {
        matches!(self.kind, Kind::Pass | Kind::Motion)
    }

    /// Its cases.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }
}

/// The cells that the snapshots of a batch may hold between them: about a gigabyte.
const SNAPSHOT_CELLS: usize = 8 << 20;

/// The methods, the user's inputs and the machine.
pub struct Harness<'a> {
    registry: &'a Registry,
    props: Props,
    described: serde_json::Value,
    provenance: Provenance,
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

impl<'a> Harness<'a> {
    /// A harness on this machine.
    pub fn new(registry: &'a Registry, props: &Props) -> Self {
        let picture = props.picture.as_ref().map(|picture| picture.shrunk(1536));
        let (described, provenance) = (props.describe(), Provenance::here());
        Self { registry, props: Props { picture, ..props.clone() }, described, provenance }
    }

    /// Refuses a batch with an unknown name or a value out of range, before any work.
    pub fn check(&self, batch: &Batch) -> Result<(), Error> {
        batch.cases.iter().try_for_each(|case| {
            if batch.has_particles() {
                return self.registry.transfer(&case.backend).and(case.shape()).map(drop);
            }
            Scene::check(&case.scene, case.shape()?)?;
            self.registry.backend::<f32>(&case.backend, &Code::Tuned.cpu(1)?).map(drop)
        })
    }

    /// Measures a batch, and calls `tick` once for each case. A backend that fails is not an
    /// error: its record says so.
    pub fn measure(&self, batch: &Batch, tick: &(dyn Fn() + Sync)) -> Result<Vec<Record>, Error> {
        self.check(batch)?;
        let first = &batch.cases[0];
        let measurements = match first.precision {
            Precision::F32 => self.measure_in::<f32>(batch, tick)?,
            Precision::F64 => self.measure_in::<f64>(batch, tick)?,
        };
        let record = |measurement| Record {
            schema: SCHEMA,
            experiment: batch.experiment.clone(),
            provenance: self.provenance.clone(),
            props: self.described.clone(),
            measurement,
        };
        Ok(measurements.into_iter().map(record).collect())
    }

    fn measure_in<T: Real>(
        &self,
        batch: &Batch,
        tick: &(dyn Fn() + Sync),
    ) -> Result<Vec<Measurement>, Error> {
        let (Batch { kind, timing, cases, .. }, first) = (batch, &batch.cases[0]);
        match first.grid.len() {
            2 if batch.has_particles() => {
                return particles::measure::<T, 2>(self.registry, batch, tick);
            }
            _ if batch.has_particles() => {
                return particles::measure::<T, 3>(self.registry, batch, tick);
            }
            _ => {}
        }
        let scene = &Scene::new(&first.scene, first.shape()?, first.seed, &self.props)?;
        let ticking = || cases.iter().inspect(|_| tick());
        match kind {
            Kind::Run => {
                // A case holds its simulation, its twin and a snapshot at least.
                let together = (SNAPSHOT_CELLS / (3 * cases[0].cells())).max(1);
                let groups =
                    cases.chunks(together).map(|cases| self.runs::<T>(scene, cases, timing, tick));
                Ok(groups.collect::<Result<Vec<_>, _>>()?.concat())
            }
            Kind::Curve => {
                let codes = &timing.implementations;
                let entrants = ticking().flat_map(|c| codes.iter().map(|&code| (c.clone(), code)));
                let system = System::<T>::new(scene, &cases[0])?;
                let curves = system.curves(self.registry, entrants, timing.rounds);
                Ok(curves.into_iter().map(Measurement::Curve).collect())
            }
            Kind::Pressure => {
                let system = System::<T>::new(scene, &cases[0])?;
                let pressure = |case| system.pressure(self.registry, case);
                ticking().map(|case| pressure(case).map(Measurement::Pressure)).collect()
            }
            _ => {
                let stills = cases.par_iter().map(|case| self.still::<T>(scene, case));
                stills.inspect(|_| tick()).collect()
            }
        }
    }

    fn runs<T: Real>(
        &self,
        scene: &Scene,
        cases: &[Case],
        timing: &Timing,
        tick: &(dyn Fn() + Sync),
    ) -> Result<Vec<Measurement>, Error> {
        let room = (SNAPSHOT_CELLS / (cases.len() * cases[0].cells())).max(1);
        let wanted = if timing.implementations.is_empty() { 0 } else { timing.frames.min(room) };
        let count = |case: &Case| count::count(self.registry, scene, case, wanted.min(case.frames));
        let counted = cases.par_iter().with_max_len(1).map(count).inspect(|_| tick());
        let (mut runs, snapshots): (Vec<_>, Vec<_>) = counted.unzip();
        let mut entrants = Vec::new();
        for (n, (run, snapshots)) in runs.iter().zip(&snapshots).enumerate() {
            for &code in &timing.implementations {
                let entrant =
                    Entrant::<T>::new(self.registry, scene, (run, snapshots), code, timing);
                entrants.push((n, entrant?));
            }
        }
        for round in 0..=timing.rounds {
            entrants.iter_mut().for_each(|(_, entrant)| entrant.round(round == 0));
        }
        entrants.into_iter().for_each(|(n, entrant)| entrant.report(&mut runs[n]));
        Ok(runs.into_iter().map(Measurement::Run).collect())
    }

    fn still<T: Real>(&self, scene: &Scene, case: &Case) -> Result<Measurement, Error> {
        let cpu = Code::Tuned.cpu(case.threads)?;
        let mut simulation = Simulation::<T>::new(scene, self.registry, &case.backend, &cpu)?;
        for frame in 0..case.frames {
            simulation.advance(frame, Limits { tolerance: case.tolerance, cap: case.cap })?;
        }
        let picture = Picture::of_smoke(simulation.smoke());
        Ok(Measurement::Still(Still { case: case.clone(), picture }))
    }
}
