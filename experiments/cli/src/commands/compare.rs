//! `eddylab compare`.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use eddylab_formats::failure::Result;

/// Prints the ratio B/A for each case, and exits with 1 if any is worse or cannot be compared.
#[derive(Args)]
pub struct Compare {
    /// The run before the change
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The run after the change
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Fail if the whole 95% interval of B/A lies more than this above 1, as in 10% or 0.1
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = share)]
    threshold: f64,
    /// The measures that may not get worse. Only time depends on the machine
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "time,iterations,divergence", value_parser = ["time", "iterations", "divergence", "memory"])]
    measures: Vec<String>,
    /// Skip cases that one run lacks, that failed in both, or that have no value to compare
    #[arg(long)]
    subset: bool,
}

pub(super) fn share(text: &str) -> Result<f64, String> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
        // A bare 5 could mean 500% or 5%, so only values below 1 are accepted.
        None => text.trim().parse().ok().filter(|share| *share < 1.0),
    };
    share
        .filter(|share| (0.0..1e6).contains(share))
        .ok_or_else(|| "it must be like 10%, or a share below 1 such as 0.1".to_owned())
}

impl Compare {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let gate = eddylab_report::Gate {
            measures: self.measures,
            threshold: self.threshold,
            allows_subset: self.subset,
        };
        eddylab_report::compare([&self.before, &self.after], &gate, context.json)
    }
}
