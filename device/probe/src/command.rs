//! The probe's command line.

use std::fs::File;
use std::io::{Read, Write, stderr, stdin, stdout};
use std::path::{Path, PathBuf};

use eddylab_lab::harness::{DrawTimer, Harness, Observer};
use eddylab_lab::plan::{Kind, Plan};
use eddylab_lab::record::Provenance;
use eddylab_render::Screen;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Platform;
use eddylab_solvers::Error;
use eddylab_solvers::poisson::conformance;
use lexopt::prelude::*;

use crate::description::Description;
use crate::isolation::Isolation;
use crate::log::{ADVANCED, MEASURING, say};

const USAGE: &str = "\
Measures a plan on each kind of core, and writes its records to standard output.

Usage: eddylab-probe PLAN [OPTIONS] > records.jsonl
       eddylab-probe --describe    The machine and the methods, as JSON
       eddylab-probe --check       The conformance checks of every method

`eddylab phone --save-plan PLAN` writes a plan, and `eddylab report` draws the records.
A PLAN of - is read from standard input.

Options:
  --core NAME          Measure only this kind of core. May be repeated
  --unpinned           Leave the choice of core to the system
  --cool-down SECONDS  The longest wait for a throttled core [default: 60]
  --pictures           Keep images that reveal the plan's picture or mask in the records";

/// The exit status, and the message.
type Failure = (u8, String);

fn write(line: &str) -> Result<(), Error> {
    let mut out = stdout().lock();
    let written = out.write_all(line.as_bytes()).and_then(|()| out.flush());
    written.map_err(|cause| Error::Failed { reason: format!("cannot write a record: {cause}") })
}

fn failure(error: Error) -> Failure {
    (if matches!(error, Error::Failed { .. }) { 1 } else { 2 }, error.to_string())
}

enum Job {
    Measure(PathBuf),
    Describe,
    Check,
    Print(&'static str),
}

struct Options {
    job: Job,
    cores: Vec<String>,
    is_pinned: bool,
    cool_down: f64,
    keeps_pictures: bool,
}

fn parse(mut parser: lexopt::Parser) -> Result<Options, lexopt::Error> {
    let (mut job, mut cores, mut is_pinned, mut cool_down) = (None, Vec::new(), true, 60.0);
    let mut keeps_pictures = false;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("core") => cores.push(parser.value()?.string()?),
            Long("unpinned") => is_pinned = false,
            Long("cool-down") => cool_down = parser.value()?.parse()?,
            Long("pictures") => keeps_pictures = true,
            Long("describe") => job = Some(Job::Describe),
            Long("check") => job = Some(Job::Check),
            Short('h') | Long("help") => job = Some(Job::Print(USAGE)),
            Short('V') | Long("version") => {
                job = Some(Job::Print(concat!("eddylab-probe ", env!("CARGO_PKG_VERSION"))))
            }
            Value(path) if job.is_none() => job = Some(Job::Measure(path.into())),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(Options { job: job.ok_or("there is no plan")?, cores, is_pinned, cool_down, keeps_pictures })
}

pub fn run(platform: Platform, parser: lexopt::Parser) -> Result<(), Failure> {
    let registry = platform.registry;
    let options = parse(parser).map_err(|cause| (2, format!("{cause}\n\n{USAGE}")))?;
    // Tests point this at a fake `/sys` and `/proc`.
    let root = PathBuf::from(std::env::var_os("EDDYLAB_SYSTEM_ROOT").unwrap_or("/".into()));
    let isolate = || {
        Isolation::new(&root, &options.cores, options.is_pinned, options.cool_down).map_err(failure)
    };
    match &options.job {
        Job::Print(text) => write(&format!("{text}\n")),
        Job::Describe => write(&format!(
            "{}\n",
            serde_json::json!(Description::new(registry, isolate()?.kinds()).with_memory(&root))
        )),
        Job::Check => registry.methods().try_for_each(|entry| {
            write(&format!(
                "{}: solved {} problems\n",
                entry.name,
                conformance::check(registry, entry.name)?
            ))
        }),
        Job::Measure(path) => {
            let plan = read(path).map_err(|cause| (2, format!("{}: {cause}", path.display())))?;
            measure(platform, &plan, &isolate()?, options.keeps_pictures)
        }
    }
    .map_err(failure)
}

fn read(path: &Path) -> Result<Plan, Box<dyn std::error::Error>> {
    let (mut text, file) = (String::new(), path != Path::new("-"));
    let source: Box<dyn Read> = if file { Box::new(File::open(path)?) } else { Box::new(stdin()) };
    if source.take(Plan::MAX_BYTES as u64 + 1).read_to_string(&mut text)? > Plan::MAX_BYTES {
        return Err(format!("it is too large: the limit is {} MB", Plan::MAX_BYTES >> 20).into());
    }
    Ok(Plan::parse(text.trim_start_matches('\u{feff}'))?)
}

struct Log;

impl Observer for Log {
    fn advanced(&self, cases: usize) {
        say(format_args!("{ADVANCED}{cases}"));
    }

    fn remark(&self, text: &str) {
        // A sustained run writes nothing else, so only this notices a lost connection.
        if stderr().write_all(format!("{MEASURING}{text}\n").as_bytes()).is_err() {
            std::process::exit(1);
        }
    }
}

fn measure(
    platform: Platform,
    plan: &Plan,
    isolation: &Isolation,
    keeps_pictures: bool,
) -> Result<(), Error> {
    let screen = std::cell::OnceCell::new();
    let mut harness = Harness::new(platform, &plan.library);
    (harness.placement, harness.observer, harness.jobs) =
        (isolation, &Log, harness.provenance.threads);
    harness.provenance = Provenance::here();
    for batch in &plan.batches {
        harness.check(batch)?;
        if batch.first().device.is_some() && platform.gpus.is_none() {
            let expected =
                "`cpu`: only the probe that is built with an Android NDK can reach a GPU";
            return Err(Error::value(
                "the device",
                format!("`{}`", batch.first().device()),
                expected,
            ));
        }
        batch.first().platform(platform)?;
    }
    isolation.calibrate();
    // The cores are measured first, before any driver has started its threads.
    let (draws, others): (Vec<_>, Vec<_>) =
        plan.batches.iter().partition(|batch| batch.kind == Kind::Draw);
    for batch in others.into_iter().chain(draws) {
        let case = batch.first();
        say(format_args!(
            "{MEASURING}{}: {} at {}, seed {}",
            batch.experiment,
            case.scene,
            case.shape().map_or(format!("{} rows", case.cells()), |own| own.to_string()),
            case.seed
        ));
        if batch.kind == Kind::Draw {
            let opened = screen.get_or_init(|| Screen::headless(plan.gpu_clock)).as_ref();
            harness.draw_timer =
                opened.map(|screen| screen as &dyn DrawTimer).map_err(String::clone);
        }
        block_on(harness.measure(batch, &mut |mut record| {
            if record.shows_users_picture() && !keeps_pictures {
                record.measurement.remove_picture();
            }
            write(&record.line())
        }))?;
    }
    Ok(())
}
