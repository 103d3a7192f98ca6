//! Flags that several commands take, and the parsers of their values.

use std::ops::RangeInclusive;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use eddylab_lab::document::fraction;
use eddylab_lab::experiment::Effort;
use eddylab_lab::plan::{Kind, Plan};
use eddylab_lab::record::{GpuClock, Precision};
use eddylab_simulation::executor::{CPU, Platform};

use eddylab_formats::console;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::particles::OutOfBounds;

#[derive(Args)]
pub struct EffortFlags {
    /// Remove the limits on work, and use longer runs and more seeds if the experiment has them
    #[arg(long)]
    full: bool,
    /// Run a few frames of small grids, only to see that everything works
    #[arg(long, conflicts_with = "full")]
    trial: bool,
}

impl EffortFlags {
    pub fn chosen(&self) -> Effort {
        match (self.full, self.trial) {
            (true, _) => Effort::Full,
            (_, true) => Effort::Trial,
            _ => Effort::Standard,
        }
    }
}

#[derive(Args)]
pub struct ClockFlags {
    /// How to time a render pass: GPU timer queries, or many frames that end with a readback. auto
    /// uses queries where the driver's can be trusted [default: auto]
    #[arg(long, value_name = "CLOCK", value_parser = choice(&GpuClock::ALL))]
    gpu_clock: Option<GpuClock>,
}

impl ClockFlags {
    pub fn apply(&self, plan: &mut Plan) -> Result<()> {
        if self.gpu_clock.is_some() && plan.batches.iter().all(|batch| batch.kind != Kind::Draw) {
            return Err(Failure::flag("--gpu-clock", "no render pass is timed here"));
        }
        plan.gpu_clock = self.gpu_clock.unwrap_or_default();
        Ok(())
    }
}

#[derive(Args)]
pub struct DeviceFlag {
    /// cpu, gpu, or part of the name of an adapter in `eddylab list`
    #[arg(long, value_name = "NAME", default_value = CPU)]
    pub device: String,
}

impl DeviceFlag {
    /// The device for work that is not timed, which may be a software adapter.
    pub fn untimed<'a>(&self, host: Platform<'a>) -> Result<Platform<'a>> {
        let chosen = host.on(&self.device)?;
        if let Some(adapter) = chosen.executor.adapter().filter(|own| own.software) {
            console::warn(format!("{} is a software adapter, which runs on the CPU", adapter.name));
        }
        Ok(chosen)
    }
}

pub fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = text.trim().parse().ok().filter(|value| range.contains(value));
        value.ok_or_else(|| {
            let [low, high] =
                [range.start(), range.end()].map(|&end| eddylab_formats::format::exact(end));
            format!("it must be a number from {low} to {high}")
        })
    }
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    within(0.0..=1.0)(text)
}

/// A number of seconds or a fraction of one, or a number with `h`, `min`, `s`, `ms` or `us`.
pub fn seconds(text: &str) -> Result<f64, String> {
    let units = [
        ("ms", 1e-3),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("s", 1.0),
        ("min", 60.0),
        ("m", 60.0),
        ("h", 3600.0),
        ("", 1.0),
    ];
    let read = |(suffix, unit): (&str, f64)| Some(fraction(text.strip_suffix(suffix)?)? * unit);
    let seconds =
        units.into_iter().find_map(read).filter(|seconds| *seconds > 0.0 && *seconds <= 1e7);
    seconds.ok_or_else(|| "it must be a positive time, such as 4ms, 1/60, 2.5s or 5min".to_owned())
}

pub fn duration(text: &str) -> Result<Duration, String> {
    seconds(text).map(Duration::from_secs_f64)
}

pub fn count(range: RangeInclusive<u64>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(range)
}

/// One of some named values.
pub fn choice<V: Copy + Send + Sync + 'static>(
    choices: &'static [(&str, V)],
) -> impl TypedValueParser<Value = V> {
    let value =
        move |name: String| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0))
        .map(move |name| value(name).expect("it is one of them"))
}

pub fn precision() -> impl TypedValueParser<Value = Precision> {
    choice(&Precision::ALL)
}

pub fn strays() -> impl TypedValueParser<Value = OutOfBounds> {
    choice(&[
        ("refuse", OutOfBounds::Refuse),
        ("drop", OutOfBounds::Drop),
        ("clamp", OutOfBounds::Clamp),
    ])
}

/// Refuses any flag of a group that the user typed.
pub fn refuse<Group: Args>(matches: &ArgMatches, why: &str) -> Result<()> {
    let group = Group::augment_args(Command::new("group"));
    refuse_named(
        matches,
        &Vec::from_iter(group.get_arguments().map(|flag| flag.get_id().as_str())),
        why,
    )
}

pub fn is_typed(matches: &ArgMatches, field: &str) -> bool {
    matches.value_source(field) == Some(ValueSource::CommandLine)
}

/// Refuses any flag that the user typed among those with these field names.
pub fn refuse_named(matches: &ArgMatches, fields: &[&str], why: &str) -> Result<()> {
    match fields.iter().find(|field| is_typed(matches, field)) {
        Some(field) => Err(Failure::flag(&format!("--{}", field.replace('_', "-")), why)),
        None => Ok(()),
    }
}

/// The threads that were asked for, or all that the machine offers.
pub fn threads_or_all(asked: Option<usize>) -> usize {
    asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}
