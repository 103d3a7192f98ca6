//! The built-in experiments that give the verdicts and the frame budget, sized for a browser.

use eddylab_lab::budget;
use eddylab_lab::experiment::{BUDGET, BUDGET_RENDERING, Effort, Experiment};
use eddylab_lab::harness::{DrawTimer, Harness, Repetition};
use eddylab_lab::paper::{self, CLAIMS, HEADLINE, experiment};
use eddylab_lab::plan::{Kind, Plan};
use eddylab_lab::record::Technique;
use eddylab_lab::record::{Graphics, Provenance, Record, Records};
use eddylab_lab::tune::Score;
use eddylab_render::Screen;
use eddylab_simulation::block_on;
use eddylab_simulation::library::SceneLibrary;
use eddylab_solvers::flow::Layers;
use eddylab_solvers::{Error, Registry};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use super::platform;
use crate::errors::{parsed, thrown};

/// Work is repeated for this many ticks of the clock, but for no longer than [`LONGEST`] seconds.
const TICKS: f64 = 50.0;
const LONGEST: f64 = 0.025;
const LARGEST_GRID: usize = 512;

/// A plan, measured a batch at a time so that the page can throw a disturbed one away.
#[wasm_bindgen]
pub struct Benchmark {
    plan: Plan,
    provenance: Provenance,
    screen: Result<Box<dyn DrawTimer>, String>,
    records: Vec<Record>,
}

/// Stands in for a lost WebGL context. The budget then treats frame times as unknown, whereas with
/// no renderer at all it leaves drawing out.
struct LostContext(Graphics);

impl DrawTimer for LostContext {
    fn graphics(&self) -> Graphics {
        self.0.clone()
    }

    fn prepare<'a>(
        &'a self,
        _: &'a Layers,
        _: Technique,
        _: [usize; 2],
    ) -> Result<Repetition<'a>, String> {
        Err("the WebGL context was lost".to_owned())
    }
}

fn plan(registry: &Registry, effort: Effort, tick: f64) -> Result<Plan, Error> {
    let (library, mut batches) = (SceneLibrary::default(), Vec::new());
    for name in
        [BUDGET, BUDGET_RENDERING, experiment::CLAIMS, experiment::EARLY, experiment::RENDERING]
    {
        let mut own = Experiment::built_in(name, effort, &mut &*registry)?;
        own.blocks.retain(|block| {
            block.kind() != Kind::Pressure
                && (name != experiment::RENDERING || block.get("seed").len() > 1)
        });
        for block in &mut own.blocks {
            block.get_mut("grid").retain(|grid| grid.grid().longest() <= LARGEST_GRID);
            block.set("precision", ["f32"]);
            block.timing.shortest =
                if effort == Effort::Trial { 5.0 * tick } else { (TICKS * tick).min(LONGEST) };
            if name == experiment::CLAIMS {
                block.set("tolerance", [eddylab_lab::experiment::Value::Number(HEADLINE)]);
            }
            if block.kind() != Kind::Draw {
                (block.timing.frames, block.timing.rounds) =
                    (block.timing.frames.min(2), block.timing.rounds.min(3));
            }
        }
        batches.extend(own.batches(&library)?);
    }
    Ok(Plan::new(library, batches, 0))
}

#[wasm_bindgen]
impl Benchmark {
    /// A benchmark of the device with that [`provenance`].
    #[wasm_bindgen(constructor)]
    pub fn new(provenance: &str, is_trial: bool) -> Result<Self, JsError> {
        let provenance: Provenance = parsed(provenance)?;
        let effort = if is_trial { Effort::Trial } else { Effort::Standard };
        let plan =
            plan(platform()?.registry, effort, 1e-9 * provenance.clock_step.unwrap_or(0) as f64)?;
        let screen = Err("this browser has no WebGL in a worker".to_owned());
        Ok(Self { plan, provenance, screen, records: Vec::new() })
    }

    /// Times the render pass on this context, whose real name is `renderer`.
    pub fn attach(&mut self, webgl: web_sys::WebGlRenderingContext, renderer: String) {
        self.screen = Ok(Box::new(Screen::new(super::context(webgl), Some(renderer))));
    }

    /// Says that the context is gone, so that nothing more is timed on it.
    pub fn detach(&mut self) {
        if let Ok(screen) = &mut self.screen {
            *screen = Box::new(LostContext(screen.graphics()));
        }
    }

    /// The experiment of each batch.
    pub fn batches(&self) -> Vec<String> {
        self.plan.batches.iter().map(|batch| batch.experiment.clone()).collect()
    }

    /// Measures a batch, in place of any earlier attempt at it.
    pub fn measure(&mut self, number: usize) -> Result<(), JsError> {
        let (batch, mut harness) =
            (&self.plan.batches[number], Harness::new(platform()?, &self.plan.library));
        harness.provenance = self.provenance.clone();
        harness.draw_timer = self.screen.as_ref().map(|screen| &**screen).map_err(String::clone);
        self.records.retain(|record| batch.places().all(|place| place != record.place));
        let before = self.records.len();
        let mut keep = |record| {
            self.records.push(record);
            Ok(())
        };
        block_on(harness.measure_f32(batch, &mut keep)).map_err(thrown)?;
        self.records[before..].sort_by_key(|record| record.place);
        Ok(())
    }

    /// The records, as `eddylab report` reads them.
    pub fn records(&self) -> String {
        self.records.iter().map(Record::line).collect()
    }

    /// The verdicts and the frame budget, as JSON.
    pub fn summary(&self) -> String {
        let all = Vec::from_iter(&self.records);
        let (records, claims) = (Records(&all), paper::judge(Records(&all)));
        let verdict = |(id, statement): (&str, &str)| {
            let own: Vec<_> = claims
                .iter()
                .filter(|claim| claim.id == id && (claim.implementation.name() == "tuned"))
                .collect();
            json!({ "statement": statement, "verdict": paper::summary(&claims, id), "figures": own })
        };
        let frame = |frame: budget::Frame| {
            let holds = budget::RATES.into_iter().rfind(|&rate| frame.fits(rate));
            json!({ "solver": frame.solver(), "side": frame.live.case.grid[0], "seconds": frame.total, "holds": holds, "notes": frame.notes() })
        };
        json!({
            "verdicts": CLAIMS.map(verdict),
            "frames": budget::frames(records).into_values().flatten().map(frame).collect::<Value>(),
            "largest": budget::largest(records),
            "rule": format!("{} {}", budget::RULE, budget::drawing(records)),
            "isTrial": all.iter().any(|record| record.trial),
        })
        .to_string()
    }
}

/// What records say of `device`, which a random `token` identifies, as JSON. `tick` is the
/// resolution of its clock, in seconds.
#[wasm_bindgen]
pub fn provenance(device: String, token: &str, threads: usize, tick: f64) -> String {
    let mut own = Provenance::unnamed();
    own.machine = eddylab_simulation::fingerprint(token.as_bytes())[8..].to_owned();
    (own.device, own.threads, own.clock_step) = (Some(device), threads, Some((tick * 1e9) as u64));
    json!(own).to_string()
}

/// The place of the best in a JSON list of the winners of searches.
#[wasm_bindgen]
pub fn best(winners: &str) -> Result<Option<usize>, JsError> {
    let all: Vec<Score> = parsed(winners)?;
    Ok(Score::best(all.iter()).and_then(|best| all.iter().position(|own| own == best)))
}
