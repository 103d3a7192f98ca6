//! The portable half of the laboratory: scenes, protocols, timing, records and verdicts.
//!
//! Data flows one way. An [`experiment`] expands to a [`plan`], whose [`scene`]s pose problems. The
//! [`harness`] measures kernels on them and writes [`record`]s, and [`statistics`] and the
//! [`paper`]'s verdicts are functions of records alone. Nothing here draws, or opens a user's file.
//!
//! The crate is a private part of `eddylab` and `eddylab-probe`, which depend on its exact version.
//! It has no public interface: use those two, or `eddylab-solvers`.

#[doc(hidden)]
pub mod budget;
#[doc(hidden)]
pub mod document;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod experiment;
#[doc(hidden)]
pub mod gallery;
#[doc(hidden)]
pub mod harness;
#[doc(hidden)]
pub mod paper;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod salt;
#[doc(hidden)]
pub mod scene;
#[doc(hidden)]
pub mod solids;
#[doc(hidden)]
pub mod statistics;
#[doc(hidden)]
pub mod tune;
#[doc(hidden)]
pub mod validation;

use std::hash::Hasher;

/// The FNV-1a hash of some bytes, in 16 digits. It is the same in every release.
#[doc(hidden)]
pub fn fingerprint(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}
