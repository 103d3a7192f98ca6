//! The command line, run as a user runs it, on files that each test makes.

mod desk;
mod matrices;
mod outside;
mod particles;
mod pictures;
mod reports;
mod simulate;
mod solve;
