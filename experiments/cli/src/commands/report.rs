//! `eddylab report`.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use super::flags::Destination;
use crate::failure::Result;
use crate::files::records;
use crate::report;

#[derive(Args)]
pub struct Report {
    /// The folder of a run of `reproduce` or `sweep`, or its file of records
    #[arg(value_name = "DIR")]
    run: PathBuf,
    #[command(flatten)]
    destination: Destination,
}

impl Report {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let records = records::read(&self.run)?;
        report::check(&records).map_err(|cause| crate::failure::Failure::file(&self.run, cause))?;
        report::publish(
            &records,
            &self.destination.claim("report", report::is_drawn)?,
            context.json,
        )
    }
}
