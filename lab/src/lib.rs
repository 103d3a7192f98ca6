//! Experiments, timing, records and verdicts, shared by the desktop, the phone and the browser.
//!
//! Data flows one way. An [`experiment`] expands to a [`plan`]. The [`harness`] runs its cases on
//! an executor and writes [`record`]s, and [`statistics`] and the [`paper`]'s verdicts are
//! functions of records alone. Nothing here draws, or opens a user's file.
//!
//! The crate is a private part of `eddylab` and `eddylab-probe`, which depend on its exact version.
#![doc(hidden)]

pub mod budget;
pub mod document;
pub mod experiment;
pub mod harness;
pub mod paper;
pub mod plan;
pub mod record;
pub mod salt;
pub mod statistics;
pub mod tune;
pub mod validation;
