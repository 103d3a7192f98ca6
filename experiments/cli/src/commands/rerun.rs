//! `eddylab rerun`.

use std::path::PathBuf;

use clap::Args;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::Destination;
use eddylab_report::{Original, Restyle};

use super::Context;
use super::compare::share;
use crate::run::{Job, Journal, Runner, StoredRun};

/// Measures the cases of a run again, and says whether its iterations and its speed-ups replicate.
#[derive(Args)]
pub struct Rerun {
    /// The folder of the run
    folder: PathBuf,
    /// A photo or a mask that the run used, and that its folder does not hold. May be repeated
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// A speed-up replicates if it is neither larger nor smaller by more than this
    #[arg(long, value_name = "SHARE", default_value = "25%", value_parser = share)]
    threshold: f64,
    #[command(flatten)]
    destination: Destination,
}

impl Rerun {
    pub(super) fn run(self, context: &Context, runner: &Runner) -> Result<()> {
        let StoredRun { plan, outline, .. } =
            StoredRun::read(&self.folder, &self.image, &context.registry)?;
        let original = Original::read(&self.folder)?;
        let place = |path: &PathBuf| path.canonicalize().ok();
        if self.destination.out.as_ref().and_then(place) == place(&self.folder) {
            return Err(Failure::flag("--out", "it would replace the run that is to be compared"));
        }
        let reader = context.reader(runner);
        if let Some(cause) =
            original.own_methods().find_map(|backend| reader.check_backend(backend).err())
        {
            return Err(Failure::file(
                &self.folder,
                format!(
                    "it measured a method of its user's own: add that with --outside, or if it is in Python, sweep again and use `eddylab compare` ({cause})"
                ),
            ));
        }
        runner.check(&plan).and_then(|()| runner.check_devices(&plan))?;
        let backends = || plan.batches.iter().flat_map(|own| own.cases()).map(|case| &case.backend);
        let can_start = || context.methods.check_any_starts(backends());
        let job = runner.job("rerun", &plan.to_json(), Some(plan.cases()));
        let mut journal = Journal::open(&self.destination, Job { can_start: &can_start, ..job })?;
        journal.outline = outline;
        runner.complete(&plan, &mut journal)?;
        let replication = original.replication(&journal.folder().path(""), self.threshold)?;
        journal
            .publish_with(|record_set| {
                Ok(eddylab_report::compose(record_set, &Restyle::default(), context.json)?
                    .opening_with(replication))
            })
            .map(drop)
    }
}
