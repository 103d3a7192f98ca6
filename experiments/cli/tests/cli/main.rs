//! The command line, run as a user runs it, on files that each test makes.

mod desk;
mod experiments;
mod flows;
mod manual;
mod matrices;
mod merging;
mod outside;
mod particles;
#[cfg(target_os = "linux")]
mod phones;
mod pictures;
mod reports;
#[cfg(unix)]
mod resuming;
mod simulate;
#[cfg(target_os = "linux")]
mod slurm;
mod solve;
mod tables;
mod unheeded;
mod usage;
mod walls;
