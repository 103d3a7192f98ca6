//! The portable half of the laboratory: scenes, protocols, timing, records and verdicts.
//!
//! Data flows one way. An [`experiment`] expands to a [`plan`], whose [`scene`]s pose problems. The
//! [`harness`] measures kernels on them and writes [`record`]s, and [`statistics`] and the
//! [`paper`]'s verdicts are functions of records alone. Nothing here draws, or opens a user's file.

pub mod budget;
pub mod document;
pub mod engine;
pub mod experiment;
pub mod gallery;
pub mod harness;
pub mod paper;
pub mod plan;
pub mod record;
pub mod scene;
pub mod solids;
pub mod statistics;
pub mod tune;
pub mod validation;

use std::hash::Hasher;

/// The FNV-1a hash of some bytes, in 16 digits. It is the same in every release.
pub fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}
