//! Flags that several commands take, and the parsers of their values.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use eddylab_lab::record::Precision;
use eddylab_lab::scene::{Mover, Props};

use super::sides::Sides;
use crate::failure::{Failure, Result};
use crate::files::output::Folder;
use crate::files::particles::Strays;
use crate::files::{picture, touches};

/// What a user brings to a scene.
#[derive(Args)]
#[command(next_help_heading = "The scene of smoke")]
pub struct Staging {
    /// The picture that the smoke starts as: PNG, JPEG, WebP, GIF or BMP
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// A CSV script of touches, in place of the scene's own
    #[arg(long, value_name = "FILE")]
    touches: Option<PathBuf>,
    /// A picture that is dark where the box is solid
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// Add a shape, such as ball:x=0.5,y=0.6,radius=0.1 or
    /// block:width=0.05,height=0.3,swing-x=0.2,period=4. May be repeated
    #[arg(long, value_name = "SHAPE")]
    obstacle: Vec<Mover>,
    /// How strongly thin smoke rises; below zero, thick smoke does
    #[arg(long, value_name = "ALPHA", allow_negative_numbers = true, value_parser = within(-1e3..=1e3))]
    buoyancy: Option<f64>,
    /// closed, open or periodic, for all sides or as in x=periodic,y+=open
    #[arg(long)]
    sides: Option<Sides>,
}

impl Staging {
    /// Reads the files, for grids of up to so many dimensions.
    pub fn props(&self, dimensions: usize) -> Result<Props> {
        let mut props = Props::default();
        props.picture = self.image.as_deref().map(picture::read).transpose()?;
        props.touches = self.touches.as_deref().map(touches::read).transpose()?;
        props.mask = self.mask.as_deref().map(picture::read).transpose()?;
        props.sides = self.sides.as_ref().map(|sides| sides.resolve(dimensions)).transpose()?;
        (props.obstacles, props.buoyancy) = (self.obstacle.clone(), self.buoyancy);
        Ok(props)
    }
}

/// The folder that a command fills.
#[derive(Args)]
pub struct Destination {
    /// The folder to write to [default: a new one in runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace an earlier run's output there
    #[arg(long)]
    force: bool,
}

impl Destination {
    pub fn claim(&self, name: &str, is_output: fn(&str) -> bool) -> Result<Folder> {
        Folder::claim(self.out.as_deref(), name, self.force, is_output)
    }
}

pub fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let value = text.trim().parse().ok().filter(|value| range.contains(value));
        value
            .ok_or_else(|| format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    within(0.0..=1.0)(text)
}

/// Seconds, or a number with `s`, `ms` or `us`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let units = [("ms", 1e-3), ("us", 1e-6), ("µs", 1e-6), ("s", 1.0), ("", 1.0)];
    let read = |(suffix, unit): (&str, f64)| {
        Some(text.strip_suffix(suffix)?.trim().parse::<f64>().ok()? * unit)
    };
    let seconds =
        units.into_iter().find_map(read).filter(|seconds| *seconds > 0.0 && *seconds <= 1e7);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "it must be a positive time, such as 2.5 or 4ms".to_owned())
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
    choice(&[("f32", Precision::F32), ("f64", Precision::F64)])
}

pub fn strays() -> impl TypedValueParser<Value = Strays> {
    choice(&[("refuse", Strays::Refuse), ("drop", Strays::Drop), ("clamp", Strays::Clamp)])
}

/// Refuses any flag of a group that the user typed.
pub fn refuse<Group: Args>(matches: &ArgMatches, why: &str) -> Result<()> {
    let group = Group::augment_args(Command::new("group"));
    let mut typed = group.get_arguments().filter(|flag| {
        matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
    });
    typed.next().map_or(Ok(()), |flag| {
        Err(Failure::flag(&format!("--{}", flag.get_long().unwrap_or_default()), why))
    })
}

/// The threads that the machine offers.
pub fn all_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What "converged" means unless the user says: f32 has a floor under its residual.
pub fn default_tolerance(precision: Precision) -> f64 {
    match precision {
        Precision::F32 => 1e-4,
        Precision::F64 => 1e-6,
    }
}
