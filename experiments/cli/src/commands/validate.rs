//! `eddylab validate`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use eddylab_lab::validation::Study;
use eddylab_solvers::Cpu;
use eddylab_solvers::grid::Shape;

use super::Context;
use super::flags::{DeviceFlag, within};
use eddylab_formats::console::Progress;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{Destination, OutputKind};
use eddylab_simulation::executor::Platform;

const SIDES: std::ops::RangeInclusive<usize> = 8..=2048;

#[derive(Args)]
pub struct Validate {
    /// The cases to run [default: all, or the cavity if there is --reynolds]
    #[arg(value_parser = PossibleValuesParser::new(Study::cases()))]
    cases: Vec<String>,
    /// Reynolds numbers for the cavity. Only 100 and 1000 have a reference [default: those two]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = within(1e-3..=1e6))]
    reynolds: Vec<f64>,
    /// The cells along a side, in place of each case's own
    #[arg(long, value_name = "128")]
    grid: Option<Shape>,
    /// The pressure solver and its initial guess, as METHOD+GUESS
    #[arg(long, value_name = "NAME", default_value = "auto+previous")]
    solver: String,
    /// Coarser grids or shorter runs, held to the same tolerances
    #[arg(long, conflicts_with = "grid")]
    quick: bool,
    #[command(flatten)]
    device: DeviceFlag,
    #[command(flatten)]
    destination: Destination,
}

impl Validate {
    fn study<'a>(&self, platform: Platform<'a>) -> Result<Study<'a>> {
        let mut study = Study::new(platform, Cpu::new());
        platform.backend::<f64>(&self.solver, &Cpu::new())?;
        (study.solver, study.reynolds, study.is_quick) =
            (self.solver.clone(), self.reynolds.clone(), self.quick);
        study.side = match self.grid.as_ref().map(Shape::extents) {
            None => None,
            Some(&[width, height]) if width == height && SIDES.contains(&width) => Some(width),
            Some(_) => {
                let expected = format!(
                    "it must be a square with a side from {} to {}",
                    SIDES.start(),
                    SIDES.end()
                );
                return Err(Failure::flag("--grid", expected));
            }
        };
        Ok(study)
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let is_asked = |name: &&str| match (&self.cases[..], &self.reynolds[..]) {
            ([], []) => true,
            ([], _) => *name == "cavity",
            (cases, _) => cases.iter().any(|own| own == name),
        };
        let platform = self.device.untimed(context.platform())?;
        let (study, names) =
            (self.study(platform)?, Vec::from_iter(Study::cases().into_iter().filter(is_asked)));
        if !self.reynolds.is_empty() && !names.contains(&"cavity") {
            return Err(Failure::flag("--reynolds", "it applies only to the cavity"));
        }
        let folder = self.destination.open("validate", OutputKind::Report)?;
        eddylab_report::check(&folder)?;
        let (progress, mut findings) = (Progress::new(Some(names.len())), Vec::new());
        for name in names {
            progress.say(name);
            findings.push((name, study.run(name)));
            progress.tick();
        }
        drop(progress);
        match &eddylab_report::publish_findings(
            &findings,
            platform.executor.adapter(),
            &folder,
            context.json,
        )?[..]
        {
            [] => Ok(()),
            failed => Err(Failure::Work(format!("validation failed: {}", failed.join(", ")))),
        }
    }
}
