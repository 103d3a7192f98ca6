//! A peer that is a whole simulation in Python. It takes some steps for each line of its input, and
//! prints `seconds` and how long they took.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use crate::Result;
use crate::race::{Contender, Lap};

/// Starts a script in `benches/peers`. Its laps are its seconds times `share`, and it ends when the
/// contender is dropped.
pub fn start(arguments: &str, share: f64) -> Result<(Child, Contender<'static>)> {
    let mut child = Command::new("target/peers/bin/python")
        .args(format!("benches/peers/{arguments}").split(' '))
        .env("TI_SKIP_VERSION_CHECK", "ON")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = child.stdin.take().ok_or("no pipe")?;
    let mut lines = BufReader::new(child.stdout.take().ok_or("no pipe")?).lines();
    let turn = move || {
        writeln!(input)?;
        let seconds =
            lines.find_map(|line| line.ok()?.strip_prefix("seconds ")?.parse::<f64>().ok());
        Ok(Lap { solve: seconds.ok_or("missing or crashed")? * share, ..Lap::default() })
    };
    Ok((child, Box::new(turn)))
}
