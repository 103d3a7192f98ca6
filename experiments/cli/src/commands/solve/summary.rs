//! What `solve` prints.

use eddylab_lab::record::{Adapter, Precision};
use eddylab_solvers::poisson::{Convention, Dropped};
use serde::{Serialize, Serializer};

use eddylab_formats::{console, format};

#[derive(Serialize)]
pub(super) struct Summary {
    pub solver: String,
    /// The method that did the work, if the solver chose another, as `auto` does.
    pub delegate: Option<String>,
    #[serde(serialize_with = "names")]
    pub recognised: Vec<Convention>,
    /// The part of b that was dropped as unsolvable, as a share of its norm.
    pub dropped_share: f64,
    pub precision: Precision,
    pub tolerance: f64,
    pub iterations: usize,
    pub relative_residual: f64,
    pub scaled_residual: f64,
    /// The residual that rounding allows, if the solve stagnated there.
    pub rounding_floor: Option<f64>,
    pub stop: &'static str,
    /// On a GPU: a first set-up and a few iterations, in which the shaders are compiled.
    pub warm_up_seconds: Option<f64>,
    pub setup_seconds: f64,
    pub solve_seconds: f64,
    /// The times were reported by an outside solver, not measured here.
    pub self_reported: bool,
    /// What is wrong with the timings, if anything.
    pub caveat: Option<String>,
    pub adapter: Option<Adapter>,
}

fn names<S: Serializer>(conventions: &[Convention], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(conventions.iter().map(Convention::name))
}

impl Summary {
    pub fn print(&self, json: bool) {
        if json {
            return console::print_json(&serde_json::json!(self));
        }
        self.caveat.iter().for_each(console::warn);
        let delegate =
            self.delegate.as_ref().map(|method| format!(" ({method})")).unwrap_or_default();
        console::print(format!("solver             {}{delegate}", self.solver));
        self.adapter
            .iter()
            .for_each(|own| console::print(format!("device             {}", own.label())));
        for convention in &self.recognised {
            console::print(format!("recognised         {convention}"));
        }
        if self.dropped_share > Dropped::NOTABLE {
            let share = format::number(self.dropped_share);
            console::print(format!("dropped from b     {share} of its norm"));
        }
        console::print(format!("stop               {}", self.stop));
        console::print(format!("iterations         {}", self.iterations));
        console::print(format!("relative residual  {:.2e}", self.relative_residual));
        console::print(format!("scaled residual    {:.2e}", self.scaled_residual));
        if let Some(seconds) = self.warm_up_seconds {
            console::print(format!(
                "warm-up            {} (with compiling)",
                format::seconds(seconds)
            ));
        }
        let label = match &self.adapter {
            Some(own) if own.software => " (software adapter, with its copies)",
            Some(_) => " (with its copies)",
            None if self.self_reported => " (self-reported)",
            None => "",
        };
        for (name, seconds) in [("set-up", self.setup_seconds), ("solve", self.solve_seconds)] {
            console::print(format!("{name:19}{}{label}", format::seconds(seconds)));
        }
    }
}
