//! The command line, run as a user runs it, on files that each test makes.

mod curves;
mod devices;
mod experiments;
mod export;
mod fixture;
mod flows;
mod gates;
mod interface;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod matrices;
mod merging;
mod outputs;
mod outside;
mod particles;
#[cfg(target_os = "linux")]
mod phones;
mod pictures;
mod played;
#[cfg(unix)]
mod privacy;
mod problems;
mod reports;
#[cfg(unix)]
mod rerun;
#[cfg(unix)]
mod resuming;
mod shapes;
mod simulate;
#[cfg(target_os = "linux")]
mod slurm;
mod solids;
mod solve;
mod tables;
mod unused_flags;
mod usage;
mod walls;
