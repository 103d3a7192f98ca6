//! What `solve` prints.

use eddylab_lab::record::{Adapter, Precision, Provenance};
use eddylab_report::ResidualCurve;
use eddylab_solvers::poisson::{Convention, Dropped};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use eddylab_formats::table::Table;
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
    /// On the relative residual. An absolute tolerance is converted.
    pub tolerance: f64,
    pub iterations: usize,
    pub relative_residual: f64,
    pub absolute_residual: f64,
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
    /// The relative residual at the start, and after each iteration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<f64>>,
    /// It has points only if it is to be plotted.
    #[serde(skip)]
    pub curve: ResidualCurve,
    /// Why it missed the tolerance.
    #[serde(skip)]
    pub shortfall: Option<String>,
}

fn names<S: Serializer>(conventions: &[Convention], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(conventions.iter().map(Convention::name))
}

/// Prints one method's result in full, or a table of several. A method that failed has its reason.
pub(super) fn print_all(names: &[String], results: &[Result<Summary, String>], as_json: bool) {
    let each = || names.iter().zip(results);
    match (results, as_json) {
        ([Ok(one)], true) => console::print_json(&json!(one)),
        ([Ok(one)], false) => one.print(),
        (_, true) => {
            let row = |(name, result): (&String, &Result<Summary, String>)| match result {
                Ok(own) => json!(own),
                Err(cause) => json!({ "solver": name, "failure": cause }),
            };
            console::print_json(&json!({ "results": each().map(row).collect::<Value>() }));
        }
        (_, false) => {
            let mut table = Table::new(&[
                "solver",
                "stop",
                "iterations",
                "relative residual",
                "set-up",
                "solve",
            ]);
            each().for_each(|(name, result)| {
                table.add(result.as_ref().map_or_else(
                    |_| [name, "failed", "", "", "", ""].map(str::to_owned),
                    Summary::row,
                ))
            });
            results.iter().flatten().take(1).for_each(Summary::print_system);
            console::print(table);
        }
    }
}

impl Summary {
    /// What a plot of its times must say, if they cannot be trusted.
    pub fn warning(&self, provenance: &Provenance) -> Option<&'static str> {
        let is_software = self.adapter.as_ref().is_some_and(|own| own.software);
        eddylab_report::figure_warning(provenance, is_software)
            .or(self.self_reported.then_some("Outside solvers report their own times"))
    }

    fn name(&self) -> String {
        let delegate =
            self.delegate.as_ref().map(|method| format!(" ({method})")).unwrap_or_default();
        format!("{}{delegate}", self.solver)
    }

    fn times(&self) -> [String; 2] {
        let label = match &self.adapter {
            Some(own) if own.software => " (software adapter, with its copies)",
            Some(_) => " (with its copies)",
            None if self.self_reported => " (self-reported)",
            None => "",
        };

        [self.setup_seconds, self.solve_seconds].map(|seconds| format::seconds(seconds) + label)
    }

    fn row(&self) -> [String; 6] {
        let ([set_up, solve], residual) = (self.times(), format!("{:.2e}", self.relative_residual));
        [self.name(), self.stop.to_owned(), self.iterations.to_string(), residual, set_up, solve]
    }

    /// Prints what is the same for every method.
    fn print_system(&self) {
        self.caveat.iter().for_each(console::warn);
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
    }

    fn print(&self) {
        console::print(format!("solver             {}", self.name()));
        self.print_system();
        console::print(format!("stop               {}", self.stop));
        console::print(format!("iterations         {}", self.iterations));
        console::print(format!("relative residual  {:.2e}", self.relative_residual));
        console::print(format!("absolute residual  {:.2e}", self.absolute_residual));
        console::print(format!("scaled residual    {:.2e}", self.scaled_residual));
        if let Some(seconds) = self.warm_up_seconds {
            console::print(format!(
                "warm-up            {} (with compiling)",
                format::seconds(seconds)
            ));
        }
        for (name, time) in ["set-up", "solve"].into_iter().zip(self.times()) {
            console::print(format!("{name:19}{time}"));
        }
    }
}
