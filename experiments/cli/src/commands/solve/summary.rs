//! What `solve` prints.

use eddylab_lab::record::Precision;
use serde::Serialize;

use crate::{console, format};

#[derive(Serialize)]
pub(super) struct Summary {
    pub solver: String,
    /// The method that did the work, if the solver handed it on.
    pub delegate: Option<String>,
    pub precision: Precision,
    pub tolerance: f64,
    pub iterations: usize,
    pub relative_residual: f64,
    pub stop: &'static str,
    pub setup_seconds: f64,
    pub solve_seconds: f64,
    /// What is wrong with the timings, if anything.
    pub caveat: Option<&'static str>,
}

impl Summary {
    pub fn print(&self, json: bool) {
        if json {
            return console::print_json(&serde_json::json!(self));
        }
        self.caveat.into_iter().for_each(console::warn);
        let delegate =
            self.delegate.as_ref().map(|method| format!(" ({method})")).unwrap_or_default();
        console::print(format!("solver             {}{delegate}", self.solver));
        console::print(format!("stop               {}", self.stop));
        console::print(format!("iterations         {}", self.iterations));
        console::print(format!("relative residual  {:.2e}", self.relative_residual));
        console::print(format!("set-up             {}", format::seconds(self.setup_seconds)));
        console::print(format!("solve              {}", format::seconds(self.solve_seconds)));
    }
}
