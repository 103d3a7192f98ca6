//! Lines on standard error, which `eddylab phone` reads as progress.

use std::fmt::Display;
use std::io::{Write, stderr};

/// The prefix of a line that gives the number of newly finished cases.
pub const ADVANCED: &str = "done: ";
/// The prefix of a line that says what is being measured.
pub const MEASURING: &str = "measuring: ";

pub fn say(text: impl Display) {
    let _ = stderr().write_all(format!("{text}\n").as_bytes());
}
