//! Peak resident memory, each in a process of its own.

use std::process::Command;

use eddylab_solvers::poisson::StopRule;

use crate::Result;
use crate::race::{self, digits, heading, ours, problem, row};

pub fn of_solves() -> Result {
    heading(
        "Peak memory at 256x256x256 in f32, with b, x and the mask",
        &["Problem", "Bytes a cell"],
    );
    for geometry in ["box", "bodies", "porous", "walls"] {
        let bytes = peak_of(&["--memory-of", geometry])?;
        row(&[&format!("`auto`, {geometry}"), &digits(bytes)]);
    }
    Ok(())
}

/// What this program prints when it is run again with some arguments.
pub fn peak_of(arguments: &[&str]) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?).args(arguments).output()?;
    Ok(String::from_utf8(output.stdout)?
        .trim()
        .parse()
        .map_err(|_| String::from_utf8_lossy(&output.stderr))?)
}

/// This process's peak resident memory. It needs Linux.
pub fn own_peak_bytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    Ok(1024.0 * peak.ok_or("no peak in /proc/self/status")?.parse::<f64>()?)
}

/// Solves, and prints the peak for each cell. The tolerance is one that f32 reaches at this size.
pub fn print_own_memory(geometry: &str) -> Result {
    let mut problem = problem::<f32>(geometry, "256x256x256")?;
    race::solve(&mut ours("auto", 1)?, &mut problem, StopRule::tolerance(0.2))?;
    println!("{}", own_peak_bytes()? / problem.rhs().len() as f64);
    Ok(())
}
