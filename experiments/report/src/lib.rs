//! Reports: tables and figures as functions of records alone, and the pages that hold them.
//!
//! Records are sorted into a [`RecordSet`]. The user's experiments make one report, with the
//! machine as one more axis (`sweep`). All else gets a report per machine and kind of core.
//!
//! The crate is a private part of `eddylab`, which depends on its exact version.
#![doc(hidden)]

mod budget;
mod cases;
mod caveats;
mod comparison;
mod curves;
mod digest;
mod figures;
mod gate;
mod gpu;
mod group;
mod motions;
mod overview;
mod own_curves;
mod page;
mod paper;
mod pictures;
mod plots;
mod publication;
mod record_set;
mod remarks;
mod replication;
mod residual_plot;
mod restyle;
mod section;
mod settings;
mod studies;
mod sustained;
mod sweep;
mod transfers;
mod tuning;
mod validation;
mod winner;
mod words;

pub use cases::list_cases;
pub use caveats::figure_warning;
pub use comparison::compare;
pub use digest::digests;
pub use gate::Gate;
pub use words::hardware;

pub use page::PAGE;
pub use publication::{Publication, check, compose};
pub use record_set::RecordSet;
pub use replication::Original;
pub use residual_plot::{ResidualCurve, ResidualPlot, ResidualPoint};
pub use restyle::Restyle;
use section::{Report, Section};
pub use validation::publish_findings;
