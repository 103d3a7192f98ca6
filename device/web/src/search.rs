//! `tune`, for one device and precision, sized for a phone.

use eddylab_lab::harness::Harness;
use eddylab_lab::plan::{Batch, Kind, Plan, Timing};
use eddylab_lab::record::{
    Case, Conditions, Live, Measurement, Precision, Provenance, Record, Records, ReportSpec, Stage,
};
use eddylab_lab::tune::{CONFIRMATION, Goal, RECIPE, SEARCH, Score, Tuning};
use eddylab_simulation::executor::{CPU, GPU, Platform};
use eddylab_simulation::library::SceneLibrary;
use eddylab_solvers::Error;
use eddylab_solvers::registry::method_of;
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::errors::parsed;

/// A GPU leaves out those that have no form there.
const METHODS: [&str; 7] =
    ["jacobi", "chebyshev", "red-black", "sor:order=red-black", "pcg", "multigrid", "mgpcg"];
const GUESSES: [&str; 4] = ["zero", "previous", "previous:scale=0.8", "extrapolated"];
const FRAMES: usize = 8;
/// A device is throttled if fixed work takes this many times as long as it did at its best.
const THROTTLED: f64 = 1.1;
/// The most waits for it to cool, in a search.
const WAITS: usize = 2;

#[derive(Deserialize)]
struct Request {
    provenance: Provenance,
    scene: String,
    side: usize,
    /// In seconds.
    budget: f64,
    precision: Precision,
    /// The number of cases in earlier searches.
    first_place: usize,
    is_trial: bool,
}

#[wasm_bindgen]
extern "C" {
    /// What watches a search.
    #[wasm_bindgen(
        typescript_type = "{ between(share: number, waits: boolean): Promise<boolean> }"
    )]
    pub type Watcher;

    /// Takes the share that is done, and whether to wait for the device to cool. It resolves once the
    /// page is in view, to whether it has been hidden since the last call.
    #[wasm_bindgen(method)]
    fn between(this: &Watcher, share: f64, waits: bool) -> js_sys::Promise;
}

/// Measures the cases of a search.
struct Bench<'a> {
    harness: Harness<'a>,
    request: &'a Request,
    watcher: Watcher,
    /// Fixed work, and the least time that it has taken.
    reference: (Case, f64),
    share: f64,
    waits: usize,
    records: Vec<Record>,
}

fn lives(records: &[Record]) -> impl Iterator<Item = &Live> {
    records.iter().filter_map(|record| match &record.measurement {
        Measurement::Live(live) => Some(live),
        _ => None,
    })
}

impl Bench<'_> {
    async fn was_hidden(&self, waits: bool) -> bool {
        JsFuture::from(self.watcher.between(self.share, waits))
            .await
            .is_ok_and(|own| own.is_truthy())
    }

    /// Runs some cases until the page has been in view for all of them.
    async fn run(&self, experiment: &str, cases: &[Case]) -> Result<Vec<Record>, Error> {
        let mut timing = Timing::default();
        (timing.trial, timing.timeout) = (self.request.is_trial, Some(30.0));
        let batches = Batch::of(experiment, Kind::Live, &timing, cases.iter().cloned());
        let plan = Plan::new(
            SceneLibrary::default(),
            batches,
            self.request.first_place + self.records.len(),
        );
        loop {
            let mut records = Vec::new();
            for batch in &plan.batches {
                let mut keep = |record| {
                    records.push(record);
                    Ok(())
                };
                self.harness.measure_flow_loops(batch, &mut keep).await?;
            }
            // A lost device has failed every case since.
            crate::device::platform()?;
            if !self.was_hidden(false).await {
                records.sort_by_key(|record: &Record| record.place);
                return Ok(records);
            }
        }
    }

    /// The least time of the fixed work, over a few frames.
    async fn reference_seconds(&mut self) -> Result<f64, Error> {
        let records = self.run(SEARCH, std::slice::from_ref(&self.reference.0)).await?;
        let seconds =
            lives(&records).flat_map(|live| live.seconds(|stage| *stage == Stage::Iterations));
        Ok(seconds.fold(f64::INFINITY, f64::min))
    }

    /// Makes the fixed work long enough that the clock resolves 5% of it.
    async fn calibrate(&mut self, clock_step: f64) -> Result<(), Error> {
        while self.reference_seconds().await? < 20.0 * clock_step.max(2e-4) {
            self.reference.0.cap = self.reference.0.cap.map(|cap| 2 * cap);
        }
        self.reference_seconds().await.map(|seconds| self.reference.1 = seconds)
    }

    async fn measure(&mut self, experiment: &str, cases: Vec<Case>) -> Result<Vec<Live>, Error> {
        let mut attempts = 0;
        let (mut records, slowdown) = loop {
            let (records, seconds) =
                (self.run(experiment, &cases).await?, self.reference_seconds().await?);
            (self.reference.1, attempts) = (self.reference.1.min(seconds), attempts + 1);
            let slowdown = seconds / self.reference.1;
            // Only the figures that are reported are worth a wait.
            if slowdown <= THROTTLED || experiment == SEARCH || self.waits == WAITS {
                break (records, slowdown);
            }
            self.waits += 1;
            self.was_hidden(true).await;
        };
        for record in &mut records {
            let (throttled, slowdown) = (slowdown > THROTTLED, slowdown as f32);
            record.conditions =
                Some(Conditions { slowdown, throttled, attempts, ..Default::default() });
            record.outline =
                Some(ReportSpec { budget: Some(self.request.budget), ..Default::default() });
        }
        // The number of steps is not known beforehand.
        self.share += (1.0 - self.share) / 12.0;
        let measured = lives(&records).cloned().collect();
        self.records.append(&mut records);
        Ok(measured)
    }
}

fn tuning(platform: Platform, request: &Request) -> Tuning {
    let adapter = platform.executor.adapter();
    let mut base = Case {
        scene: request.scene.clone(),
        grid: vec![request.side; 2],
        precision: request.precision,
        frames: if request.is_trial { 2 } else { FRAMES },
        lead_in: 2,
        ..Case::default()
    };
    // A software adapter is timed only under its own name.
    base.set_device(adapter.as_ref().map_or(CPU, |own| if own.software { &own.name } else { GPU }));
    let mut own = Tuning::new(Goal::Budget(request.budget), base);
    let methods = METHODS
        .into_iter()
        .filter(|name| adapter.is_none() || platform.registry.gpu_backend(name).is_ok());
    for name in methods.step_by(if request.is_trial { 5 } else { 1 }) {
        let entry = platform.registry.methods().find(|entry| entry.name == method_of(name));
        let options =
            entry.into_iter().flat_map(|own| own.options).map(|option| option.0.to_owned());
        own.methods.push((name.to_owned(), options.collect()));
    }
    own.guesses =
        GUESSES[..if request.is_trial { 2 } else { 4 }].iter().map(|&own| own.to_owned()).collect();
    own.clock_step = match adapter {
        Some(adapter) if adapter.timestamps => 1e-4,
        _ => 1e-9 * request.provenance.clock_step.unwrap_or(0) as f64,
    };
    own
}

/// Runs a search, given as JSON. Its records, its winner and the games' recipe come back as JSON.
#[wasm_bindgen]
pub async fn search(request: String, watcher: Watcher) -> Result<String, JsError> {
    let (request, platform, library) =
        (&parsed(&request)?, crate::device::platform()?, SceneLibrary::default());
    let (tuning, mut harness) = (tuning(platform, request), Harness::new(platform, &library));
    harness.provenance = request.provenance.clone();
    let fixed = Case {
        backend: "jacobi".to_owned(),
        cap: Some(8),
        tolerance: None,
        lead_in: 1,
        frames: 3,
        ..tuning.base.clone()
    };
    let mut bench = Bench {
        harness,
        request,
        watcher,
        reference: (fixed, 0.0),
        share: 0.0,
        waits: 0,
        records: Vec::new(),
    };
    bench.calibrate(tuning.clock_step).await?;
    tuning.search(&mut async |experiment, cases| bench.measure(experiment, cases).await).await?;

    let all = Vec::from_iter(&bench.records);
    let [confirmed, recipe] = [CONFIRMATION, RECIPE].map(|name| Score::all(Records(&all), name));
    let reported =
        all.iter().filter(|own| own.experiment != SEARCH).filter_map(|own| own.conditions.as_ref());
    Ok(json!({
        "records": String::from_iter(all.iter().map(|own| own.line())),
        "cases": all.len(),
        "winner": tuning.goal.winner(confirmed.iter()),
        "recipe": recipe.first(),
        "adapter": platform.executor.adapter(),
        "clock_step": tuning.clock_step,
        "slowdown": reported.filter(|own| own.throttled).map(|own| own.slowdown).reduce(f32::max),
    })
    .to_string())
}
