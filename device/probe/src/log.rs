//! Lines on standard error, which `eddylab phone` reads as progress.

use std::fmt::Display;
use std::io::{Write, stderr};

/// How a line of standard error starts that counts more cases as done.
pub const ADVANCED: &str = "done: ";
/// How one starts that says what is being measured.
pub const MEASURING: &str = "measuring: ";

pub fn say(text: impl Display) {
    let _ = stderr().write_all(format!("{text}\n").as_bytes());
}
