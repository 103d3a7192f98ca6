//! Runs cases and writes records.
//!
//! Each case is first counted, untimed, on the tuned code, with every residual recomputed
//! (`count`). Then some of its frames are run again from snapshots, against the clock and with no
//! checks (`timing`). Cases that are compared with each other take turns in a random order, so that
//! a change in the machine's speed falls on all of them (`rounds`). Work that other programs
//! disturb is timed again (`disturbance`).

mod check;
mod count;
mod disturbance;
mod draw;
mod frame;
mod guard;
mod live;
mod memory;
mod particles;
mod replay;
mod roughness;
mod rounds;
mod runs;
mod simulation;
mod stability;
mod still;
mod stopwatch;
mod system;
mod timing;
mod twin;
mod venue;

use std::cell::RefCell;
use std::collections::HashMap;

pub use draw::{Painter, Repetition, Technique};
use eddylab_solvers::{Error, Real, Registry};
pub use frame::Laps;
pub(crate) use frame::timed_frame;
use guard::Guard;
pub use guard::Observer;
pub use simulation::{GoOn, Limits, Simulation, Solved};
pub use stability::CheckedSimulation;
pub(crate) use stability::wildness;
use still::still;
pub use stopwatch::Stopwatch;
use system::System;
pub use twin::Twin;
use venue::Anywhere;
pub use venue::{Sensors, Venue, Visit};

use crate::plan::{Batch, Kind, Scenery, Setting};
use crate::record::{
    Case, Live, Lost, Measurement, Precision, Provenance, Record, Run, SCHEMA, Status,
};
use crate::scene::Scene;

/// The methods, the user's scenes and the machine.
#[non_exhaustive]
pub struct Harness<'a> {
    registry: &'a Registry,
    scenery: &'a Scenery,
    /// What each scene's records say of it.
    described: RefCell<HashMap<String, serde_json::Value>>,
    /// What its records say of the build and the machine. By default the machine has no name.
    pub provenance: Provenance,
    /// How many untimed cases run at once. The default is one, which starts no thread.
    pub jobs: usize,
    /// The cells that the cases in flight and their snapshots may hold between them. The default
    /// is about a gigabyte of snapshots.
    pub snapshot_cells: usize,
    /// Where timed work runs. The default is wherever the system puts it.
    pub venue: &'a dyn Venue,
    /// What draws, or why nothing can.
    pub painter: Result<&'a dyn Painter, String>,
    /// Who hears of each case.
    pub observer: &'a dyn Observer,
}

/// Takes each record as soon as it is made. An error ends the batch.
pub type Keep<'a> = &'a mut dyn FnMut(Record) -> Result<(), Error>;

/// Measurements, each with the place of its case.
type Placed = Vec<(usize, Measurement)>;

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

impl<'a> Harness<'a> {
    /// A harness on this machine.
    pub fn new(registry: &'a Registry, scenery: &'a Scenery) -> Self {
        Self {
            registry,
            scenery,
            described: RefCell::default(),
            provenance: Provenance::unnamed(),
            jobs: 1,
            snapshot_cells: 8 << 20,
            venue: &Anywhere,
            painter: Err("there is no renderer".to_owned()),
            observer: &(),
        }
    }

    /// Measures a batch. A backend that fails, panics or runs out of time is not an error: its
    /// record says so.
    pub fn measure(&self, batch: &Batch, keep: Keep) -> Result<(), Error> {
        self.check(batch)?;
        let keep = &mut |record| guard::interruption(self.observer).and_then(|()| keep(record));
        match batch.first().precision {
            Precision::F32 => self.measure_in::<f32>(batch, keep),
            Precision::F64 => self.measure_in::<f64>(batch, keep),
        }
    }

    /// The records of some batches, in the order of their cases.
    pub fn records(&self, batches: &[Batch]) -> Result<Vec<Record>, Error> {
        let mut records = Vec::new();
        for batch in batches {
            let before = records.len();
            self.measure(batch, &mut |record| {
                records.push(record);
                Ok(())
            })?;
            records[before..].sort_by_key(|record| record.place);
        }
        Ok(records)
    }

    /// The record of a case that gave no result.
    pub fn failure(&self, batch: &Batch, place: usize, reason: &str) -> Option<Record> {
        let case = &batch.cases.iter().find(|entry| entry.0 == place)?.1;
        Some(self.record(batch, (place, failed(batch.kind, case, reason.to_owned())), None))
    }

    fn record(
        &self,
        batch: &Batch,
        (place, measurement): (usize, Measurement),
        visit: Option<&Visit>,
    ) -> Record {
        let (mut described, scene) = (self.described.borrow_mut(), &batch.first().scene);
        Record {
            schema: SCHEMA,
            experiment: batch.experiment.clone(),
            place,
            plan: None,
            trial: batch.timing.trial,
            origins: Vec::new(),
            load: visit.and_then(|visit| visit.load),
            file: None,
            provenance: self.provenance.clone(),
            core: visit.and_then(|visit| visit.core.clone()),
            conditions: visit.and_then(|visit| visit.conditions.clone()),
            props: described
                .entry(scene.clone())
                .or_insert_with(|| self.scenery.describe(scene))
                .clone(),
            outline: None,
            measurement,
        }
    }

    fn guard<'b>(&'b self, batch: &'b Batch) -> Guard<'b> {
        Guard { observer: self.observer, timeout: batch.timing.timeout }
    }

    /// Does timed work on each kind of core, and keeps what it gives there.
    fn on_each_core(
        &self,
        batch: &Batch,
        keep: Keep,
        work: &dyn Fn(&Sensors) -> Result<Placed, Error>,
    ) -> Result<(), Error> {
        let threads = batch.cases().map(|case| case.threads).fold(1, usize::max);
        for core in 0..self.venue.cores() {
            let (mut placed, mut load) = (Ok(Vec::new()), None);
            let is_sustained = batch.timing.rate.is_some();
            let visit = self.venue.visit(core, threads, is_sustained, &mut |at| {
                load = disturbance::watch(!is_sustained, &mut || placed = work(at))
            });
            let visit = Visit { load, ..visit };
            placed?.into_iter().try_for_each(|own| keep(self.record(batch, own, Some(&visit))))?;
        }
        Ok(())
    }

    /// Measures each case alone, with no clock.
    fn one_by_one(
        &self,
        batch: &Batch,
        keep: Keep,
        work: &(dyn Fn(&Case) -> Result<Measurement, Error> + Sync),
    ) -> Result<(), Error> {
        let (guard, mut rest) = (self.guard(batch), &batch.cases[..]);
        while !rest.is_empty() {
            let measure = |(place, case): &(usize, Case)| {
                let made = guard.run(*place, |_| work(case));
                (*place, made.unwrap_or_else(|reason| failed(batch.kind, case, reason)))
            };
            let heat = runs::heat(&mut rest, self.jobs, 0.0, usize::MAX, measure);
            self.observer.advanced(heat.len());
            heat.into_iter().try_for_each(|own| keep(self.record(batch, own, None)))?;
        }
        Ok(())
    }

    fn measure_in<T: Real>(&self, batch: &Batch, keep: Keep) -> Result<(), Error> {
        let (first, registry, guard) = (batch.first(), self.registry, self.guard(batch));
        let scene = &match self.scenery.setting(&first.scene) {
            Ok(Setting::Flow(base, props)) => {
                Scene::new(&base, first.shape()?, first.seed, &props)?.varied(first)?
            }
            Ok(Setting::Trace(trace)) => {
                return self.runs::<T>(batch, count::Source::Trace(&*trace), keep);
            }
            Ok(Setting::Solid(scene)) => return self.particles::<T>(batch, Some(&scene), keep),
            Err(_) => return self.particles::<T>(batch, None, keep),
        };
        match batch.kind {
            Kind::Curve => {
                let system = System::<T>::new(scene, first)?;
                self.on_each_core(batch, keep, &|_| Ok(system.curves(registry, batch, guard)))?;
                self.observer.advanced(batch.cases.len());
                Ok(())
            }
            Kind::Pressure => {
                let system = System::<T>::new(scene, first)?;
                self.one_by_one(batch, keep, &|case| {
                    system.pressure(registry, case).map(Measurement::Pressure)
                })
            }
            Kind::Still => self.one_by_one(batch, keep, &|case| still::<T>(registry, scene, case)),
            Kind::Live => self.lives(batch, keep, &|case| live::flow::<T>(registry, scene, case)),
            Kind::Draw => self.draws(batch, scene, keep),
            _ => self.runs::<T>(batch, count::Source::Scene(scene), keep),
        }
    }
}

fn failed(kind: Kind, case: &Case, reason: String) -> Measurement {
    match kind {
        Kind::Run => Measurement::Run(Run::new(case, Status::Failed(reason))),
        Kind::Live => Measurement::Live(Live::new(case, Status::Failed(reason))),
        _ => Measurement::Lost(Lost { case: case.clone(), reason }),
    }
}
