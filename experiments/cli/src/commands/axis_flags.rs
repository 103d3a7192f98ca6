//! A flag for each axis of an experiment that declares one.

use clap::builder::{PossibleValuesParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::scenes::SceneFiles;
use eddylab_lab::experiment::{AXES, Axis, Block, Value, Values};
use eddylab_solvers::registry::split_list;

use super::flags;

/// Each axis that was given, with its flag and its values.
pub struct AxisFlags(Vec<(&'static Axis, &'static str, Vec<Value>)>);

/// Whether a value may have commas of its own: between options, or in an adapter's name.
fn has_commas(axis: &Axis) -> bool {
    matches!(
        axis.values,
        Values::Methods
            | Values::Guesses
            | Values::Transfers
            | Values::Advections
            | Values::Devices
    )
}

fn parser(values: &'static Values) -> ValueParser {
    match values {
        Values::Choice(names) => PossibleValuesParser::new(names()).map(Value::Name).into(),
        Values::Grids | Values::Screens => (|text: &str| text.parse().map(Value::Grid)).into(),
        Values::Number(range) => flags::within(range.clone()).map(Value::Number).into(),
        Values::Seconds(_) => flags::seconds.map(Value::Number).into(),
        Values::Whole(range) => ValueParser::new(move |text: &str| {
            let (low, high) = (*range.start(), *range.end());
            let whole =
                flags::within(low as f64..=high as f64)(text).ok().filter(|own| own.fract() == 0.0);
            whole
                .map(Value::Number)
                .ok_or(format!("it must be a whole number from {low} to {high}"))
        }),
        _ => clap::builder::StringValueParser::new().map(Value::Name).into(),
    }
}

impl Args for AxisFlags {
    fn augment_args(command: Command) -> Command {
        let argument = |axis: &'static Axis| {
            let flag = axis.flag.as_ref()?;
            let named =
                Arg::new(flag.names[0]).long(flag.names[0]).visible_aliases(&flag.names[1..]);
            let list = named
                .value_name("LIST")
                .action(ArgAction::Append)
                .value_delimiter((!has_commas(axis)).then_some(','));
            Some(list.value_parser(parser(&axis.values)).help(flag.help))
        };
        command.args(AXES.iter().filter_map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for AxisFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |axis: &'static Axis| {
            let flag = axis.flag.as_ref()?.names[0];
            Some((axis, flag, matches.get_many(flag)?.cloned().collect()))
        };
        Ok(Self(AXES.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl AxisFlags {
    /// Whether the flag of the axis `name` was given.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|own| own.0.name == name)
    }

    /// Replaces the axes that were given. It reads any scene files among them.
    pub fn apply(&self, block: &mut Block, scenes: &mut SceneFiles) -> Result<()> {
        for (axis, flag, given) in &self.0 {
            let names = || given.iter().map(Value::name);
            let values = match axis.values {
                Values::Scenes => {
                    let each = names()
                        .map(|name| scenes.add_all(name, "".as_ref()))
                        .collect::<Result<Vec<_>>>()?;
                    each.concat().into_iter().map(Value::Name).collect()
                }
                _ if has_commas(axis) => split_list(&Vec::from_iter(names()).join(","))
                    .into_iter()
                    .map(Value::Name)
                    .collect(),
                _ => given.clone(),
            };
            if values.is_empty() {
                return Err(Failure::flag(&format!("--{flag}"), "it needs at least one name"));
            }
            block.set(axis.name, values);
        }
        Ok(())
    }
}
