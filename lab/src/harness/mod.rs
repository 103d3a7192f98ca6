//! Runs cases and writes records.
//!
//! Each case first runs untimed on the tuned code, to count iterations and recompute residuals
//! (`count`). Then some of its frames are timed from snapshots, with no checks (`timing`). Cases
//! that are compared with each other are interleaved in a random order, so that a change in the
//! machine's speed affects all of them (`rounds`). Work that other programs disturb is timed again
//! (`disturbance`).
//!
//! Frames run in an executor's sessions, so measuring is `async`.

mod check;
mod chunks;
mod count;
mod disturbance;
mod draw;
mod guard;
mod live;
mod memory;
mod motion;
mod particles;
mod passes;
mod placement;
mod replay;
mod roughness;
mod rounds;
mod runs;
mod still;
mod study;
mod system;
mod timing;
mod trace_loop;

use std::cell::RefCell;
use std::collections::HashMap;

use chunks::run_chunk;
pub use draw::{DrawTimer, Repetition};
use eddylab_simulation::Simulation;
use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_simulation::library::{SceneLibrary, SceneSource};
use eddylab_simulation::scene::Scene;
use eddylab_solvers::Error;
use guard::Guard;
pub use guard::Observer;
use placement::Unpinned;
pub use placement::{CorePlacement, Visit, Work};
use still::still;
use system::System;
use trace_loop::SolvedFrames;

use crate::plan::{Batch, Kind};
use crate::record::{
    Case, Code, Live, Lost, Measurement, Motion, Precision, Provenance, Record, Run, SCHEMA, Status,
};

/// Measures batches, on one executor and with the user's scenes.
pub struct Harness<'a> {
    platform: Platform<'a>,
    library: &'a SceneLibrary,
    /// A cache of each scene's description, for [`Record::props`].
    described: RefCell<HashMap<String, serde_json::Value>>,
    /// What its records say of the build and the machine. By default the machine has no name.
    pub provenance: Provenance,
    /// How many untimed cases run at once. The default is one, which starts no thread.
    pub jobs: usize,
    /// The cells that the cases in flight and their snapshots may hold between them. The default
    /// is about a gigabyte of snapshots.
    pub snapshot_cells: usize,
    /// Where timed work runs. The default is wherever the system puts it.
    pub placement: &'a dyn CorePlacement,
    /// The renderer that times draws, or why there is none.
    pub draw_timer: Result<&'a dyn DrawTimer, String>,
    /// Receives the progress of each case.
    pub observer: &'a dyn Observer,
}

/// Takes each record as soon as it is made. An error ends the batch.
pub type RecordSink<'a> = &'a mut dyn FnMut(Record) -> Result<(), Error>;

/// Measurements, each with the index of its case in the plan.
type Placed = Vec<(usize, Measurement)>;

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

impl<'a> Harness<'a> {
    /// A harness on this machine.
    pub fn new(platform: Platform<'a>, library: &'a SceneLibrary) -> Self {
        Self {
            platform,
            library,
            described: RefCell::default(),
            provenance: Provenance::unnamed(),
            jobs: 1,
            snapshot_cells: 8 << 20,
            placement: &Unpinned,
            draw_timer: Err("there is no renderer".to_owned()),
            observer: &(),
        }
    }

    /// Measures a batch. A backend that fails, panics or runs out of time is not an error: its
    /// record says so.
    ///
    /// The future is boxed, so that the harness is compiled here and not in each caller.
    pub fn measure<'b>(
        &'b self,
        batch: &'b Batch,
        keep: RecordSink<'b>,
    ) -> Work<'b, Result<(), Error>> {
        match batch.first().precision {
            Precision::F32 | Precision::F16 => self.measure_f32(batch, keep),
            Precision::F64 => Box::pin(self.measure_in::<f64>(batch, keep)),
        }
    }

    /// The same for a batch in f32 or f16, so that the linker can leave f64 out.
    pub fn measure_f32<'b>(
        &'b self,
        batch: &'b Batch,
        keep: RecordSink<'b>,
    ) -> Work<'b, Result<(), Error>> {
        Box::pin(self.measure_in::<f32>(batch, keep))
    }

    /// The same for real-time loops of a flow, so that the linker can leave all other kinds out.
    pub async fn measure_flow_loops(
        &self,
        batch: &Batch,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let (first, platform) = (batch.first(), batch.first().platform(self.platform)?);
        let SceneSource::Flow(base, options) = first.source(self.library)? else {
            return Err(Error::value("the scene", &first.scene, "a flow"));
        };
        let scene = &Scene::new(platform.registry, &base, first.shape()?, first.seed, &options)?;
        self.measure_loops(batch, keep, |case| live::flow::<f32>(platform, scene, case)).await
    }

    /// The records of some batches, in the order of their cases.
    pub async fn records(&self, batches: &[Batch]) -> Result<Vec<Record>, Error> {
        let mut records = Vec::new();
        for batch in batches {
            let before = records.len();
            self.measure(batch, &mut |record| {
                records.push(record);
                Ok(())
            })
            .await?;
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
        let adapter =
            batch.first().platform(self.platform).ok().and_then(|own| own.executor.adapter());
        let has_gpu_form = || match batch.first().source(self.library) {
            Ok(SceneSource::Flow(base, own)) => Scene::options(&base, &own)
                .is_ok_and(|all| all.has_gpu_form(self.platform.registry)),
            _ => true,
        };
        let is_one_system = matches!(batch.kind, Kind::Curve | Kind::Pressure);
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
            pressure_only: adapter.is_some()
                && (batch.first().precision == Precision::F64 || !is_one_system && !has_gpu_form()),
            adapter,
            core: visit.and_then(|visit| visit.core.clone()),
            conditions: visit.and_then(|visit| visit.conditions.clone()),
            props: described
                .entry(scene.clone())
                .or_insert_with(|| self.library.describe(scene))
                .clone(),
            outline: None,
            measurement,
        }
    }

    fn guard<'b>(&'b self, batch: &'b Batch) -> Guard<'b> {
        Guard { observer: self.observer, timeout: batch.timing.timeout }
    }

    /// Does timed work on each kind of core, and passes the records to `keep`.
    async fn on_each_core(
        &self,
        batch: &Batch,
        keep: RecordSink<'_>,
        work: impl AsyncFn() -> Result<Placed, Error>,
    ) -> Result<(), Error> {
        let threads = batch.cases().map(|case| case.threads).fold(1, usize::max);
        let is_sustained = batch.timing.rate.is_some();
        for core in 0..self.placement.cores() {
            // What the last attempt gave.
            let last = RefCell::new((Ok(Vec::new()), None));
            let attempt = async || {
                let watched = disturbance::watch(!is_sustained, &work).await;
                *last.borrow_mut() = watched;
            };
            let visit =
                self.placement.visit(core, threads, is_sustained, &|| Box::pin(attempt())).await;
            let (placed, load) = last.into_inner();
            let visit = Visit { load, ..visit };
            placed?.into_iter().try_for_each(|own| keep(self.record(batch, own, Some(&visit))))?;
        }
        Ok(())
    }

    /// Measures each case independently, without timing it.
    async fn one_by_one(
        &self,
        batch: &Batch,
        keep: RecordSink<'_>,
        work: impl AsyncFn(&Case) -> Result<Measurement, Error> + Sync,
    ) -> Result<(), Error> {
        let (guard, mut rest) = (self.guard(batch), &batch.cases[..]);
        while !rest.is_empty() {
            let measure = async |(place, case): &(usize, Case)| {
                let made = guard.run(*place, async |_| work(case).await).await;
                (*place, made.unwrap_or_else(|reason| failed(batch.kind, case, reason)))
            };
            let chunk = run_chunk(&mut rest, self.jobs, 0.0, usize::MAX, measure).await;
            self.observer.advanced(chunk.len());
            chunk.into_iter().try_for_each(|own| keep(self.record(batch, own, None)))?;
        }
        Ok(())
    }

    async fn curves<T: Scalar>(
        &self,
        platform: Platform<'_>,
        batch: &Batch,
        system: System<T>,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        let curves = async || Ok(system.curves(platform, batch, self.guard(batch)).await);
        self.on_each_core(batch, keep, curves).await?;
        self.observer.advanced(batch.cases.len());
        Ok(())
    }

    async fn measure_in<T: Scalar>(
        &self,
        batch: &Batch,
        keep: RecordSink<'_>,
    ) -> Result<(), Error> {
        self.check(batch)?;
        let keep: RecordSink =
            &mut |record| guard::interruption(self.observer).and_then(|()| keep(record));
        let first = batch.first();
        let platform = first.platform(self.platform)?;
        let scene = &match first.source(self.library) {
            Ok(SceneSource::Flow(base, options)) => {
                Scene::new(platform.registry, &base, first.shape()?, first.seed, &options)?
                    .varied(platform.registry, first.variation())?
            }
            Ok(SceneSource::Trace(trace)) if batch.kind == Kind::Curve => {
                return self
                    .curves(platform, batch, System::<T>::of_trace(&*trace, first)?, keep)
                    .await;
            }
            Ok(SceneSource::Trace(trace)) if batch.kind == Kind::Live => {
                let longest = batch.cases().max_by_key(|case| case.frames).unwrap_or(first);
                let frames = SolvedFrames::<T>::new(&*trace, longest, self.snapshot_cells)?;
                return self
                    .measure_loops(batch, keep, |case| frames.stepper(platform, case))
                    .await;
            }
            Ok(SceneSource::Trace(trace)) => {
                return self.runs::<T>(platform, batch, count::Source::Trace(&*trace), keep).await;
            }
            Ok(SceneSource::Solid(scene)) => {
                return self.particles::<T>(platform, batch, Some(&scene), keep).await;
            }
            Err(_) => return self.particles::<T>(platform, batch, None, keep).await,
        };
        match batch.kind {
            Kind::Curve => {
                self.curves(platform, batch, System::<T>::new(scene, first)?, keep).await
            }
            Kind::Pressure => {
                let system = System::<T>::new(scene, first)?;
                self.one_by_one(batch, keep, async |case| system.pressure(platform, case).await)
                    .await
            }
            Kind::Still => {
                self.one_by_one(batch, keep, async |case| still::<T>(platform, scene, case).await)
                    .await
            }
            Kind::Live => {
                self.measure_loops(batch, keep, |case| live::flow::<T>(platform, scene, case)).await
            }
            Kind::Draw => self.draws(batch, scene, keep).await,
            _ => self.runs::<T>(platform, batch, count::Source::Scene(scene), keep).await,
        }
    }
}

/// A case's variation of a scene, with its backend on the tuned code.
fn simulation<T: Scalar>(
    platform: Platform,
    scene: &Scene,
    case: &Case,
) -> Result<Simulation<T>, Error> {
    let scene = scene.varied(platform.registry, case.variation())?;
    Simulation::new(platform, scene, &case.backend, &Code::Tuned.cpu(case.threads)?)
}

fn failed(kind: Kind, case: &Case, reason: String) -> Measurement {
    match kind {
        Kind::Run => Measurement::Run(Run::new(case, Status::Failed(reason))),
        Kind::Live => Measurement::Live(Live::new(case, Status::Failed(reason))),
        Kind::Study => Measurement::Motion(Motion {
            case: case.clone(),
            status: Status::Failed(reason),
            moments: Vec::new(),
            study: None,
        }),
        _ => Measurement::Lost(Lost { case: case.clone(), reason }),
    }
}
