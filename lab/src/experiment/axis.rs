//! What an axis of an experiment is. The table in `axes` declares each one.

use std::ops::RangeInclusive;

use eddylab_simulation::scene::GridSize;
use eddylab_solvers::Error;

use crate::plan::Kind;
use crate::record::Case;

/// One way in which the cases of an experiment differ.
pub struct Axis {
    /// Its key in experiment files, and its column in reports.
    pub name: &'static str,
    pub values: Values,
    /// Its flag in `sweep`.
    pub flag: Option<Flag>,
    /// Writes a value into a case.
    pub set: fn(&mut Case, &Value) -> Result<(), Error>,
    /// Formats a case's value, or gives "" if it has none. `None` for an axis with no column.
    pub label: Option<fn(&Case) -> String>,
    /// How it is drawn as the x axis of a figure, if it has numbers.
    pub plot: Option<Plotted>,
    /// Whether the axis has an effect in a scope. Where it has none, it adds no cases.
    pub applies: fn(Scope) -> bool,
    /// `applies` in words, for the error when the axis has no effect on any case.
    pub needs: &'static str,
    /// The axis changes the flow itself, so it varies slowest, and each flow's cases stay together.
    pub varies_scene: bool,
    /// The smaller value that a trial uses.
    pub shrink: fn(&Value) -> Value,
}

/// What an axis takes, which decides how files and flags are read.
pub enum Values {
    Methods,
    Guesses,
    Transfers,
    Advections,
    Scenes,
    Devices,
    Grids,
    /// Grids of pixels.
    Screens,
    Choice(fn() -> Vec<&'static str>),
    Whole(RangeInclusive<usize>),
    Number(RangeInclusive<f64>),
    /// A time in seconds. On the command line it may have a unit.
    Seconds(RangeInclusive<f64>),
}

pub struct Flag {
    /// Without its dashes. Any further names are aliases.
    pub names: &'static [&'static str],
    pub help: &'static str,
}

pub struct Plotted {
    pub label: &'static str,
    /// The ticks are at powers of two, not of ten.
    pub is_doubling: bool,
    pub value: fn(&Case) -> Option<f64>,
}

/// What some cases measure, and on what.
#[derive(Clone, Copy)]
pub struct Scope {
    pub kind: Kind,
    /// Their backends are pressure solvers.
    pub solves: bool,
    pub subject: Subject,
}

/// What a case runs on.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Gas,
    TwoFluids,
    Liquid,
    Solid,
    Cloud,
    Trace {
        /// The experiment asks for no other grid.
        has_own_grid: bool,
        /// It is one system.
        is_single: bool,
        /// The user has given an x to start from.
        has_initial: bool,
    },
}

impl Scope {
    pub fn is_flow(self) -> bool {
        matches!(self.subject, Subject::Gas | Subject::TwoFluids | Subject::Liquid)
    }

    /// Whether its flow is advected on the grid.
    pub fn is_eulerian(self) -> bool {
        matches!(self.subject, Subject::Gas | Subject::TwoFluids)
    }

    pub fn is_one_system(self) -> bool {
        matches!(self.kind, Kind::Curve | Kind::Pressure)
    }
}

/// One value along an axis. The accessors panic on a kind that the axis does not take.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Name(String),
    Number(f64),
    Grid(GridSize),
}

impl Value {
    pub fn name(&self) -> &str {
        match self {
            Self::Name(name) => name,
            _ => panic!("{self:?} is not a name"),
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            _ => panic!("{self:?} is not a number"),
        }
    }

    pub fn whole(&self) -> usize {
        self.number() as usize
    }

    pub fn grid(&self) -> GridSize {
        match self {
            Self::Grid(grid) => *grid,
            _ => panic!("{self:?} is not a grid"),
        }
    }

    /// The entry of `choices` that this value names.
    pub fn choice<V: Copy>(&self, choices: &[(&str, V)]) -> Result<V, Error> {
        let found = choices.iter().find(|choice| choice.0 == self.name()).map(|choice| choice.1);
        found.ok_or_else(|| Error::unknown("value", self.name(), choices.iter().map(|own| own.0)))
    }
}

impl From<&str> for Value {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<usize> for Value {
    fn from(whole: usize) -> Self {
        Self::Number(whole as f64)
    }
}
