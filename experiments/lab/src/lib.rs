//! The portable half of the laboratory: scenes, protocols, timing, records and verdicts.
//!
//! Data flows one way: a [`scene`] poses problems, the [`harness`] measures kernels on them and
//! writes [`record`]s, and [`statistics`] and the [`paper`]'s verdicts are functions of records
//! alone. Nothing here draws, or reads a user's file.

pub mod gallery;
pub mod harness;
pub mod paper;
pub mod record;
pub mod scene;
pub mod solids;
pub mod statistics;
