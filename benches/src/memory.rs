//! Peak resident memory, each in a process of its own.

use std::process::Command;

use eddylab_solvers::poisson::{Poisson, StopRule};

use crate::peers::{Peer, tight};
use crate::race::{self, digits, heading, ours, problem, row};
use crate::{Result, systems};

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

/// With this threshold, freed arrays go back to the system, so they do not hide later ones.
const NO_REUSE: [&str; 2] = ["MALLOC_MMAP_THRESHOLD_", "65536"];

/// The bytes that `auto` and a peer take beyond the system itself. NaN for a peer that does not say.
pub fn of_matrix(name: &str, peer: &Peer, problem: &Poisson<f64>) -> Result<[f64; 2]> {
    let file = "target/peers/peak";
    std::fs::write(file, "NaN")?;
    let peer = peer.with(&format!("PEAK_FILE={file} {}", NO_REUSE.join("=")));
    race::from_scratch(peer.backend()?, problem, tight())()?;
    Ok([peak_of(&["--memory-of-matrix", name])?, std::fs::read_to_string(file)?.parse()?])
}

pub fn print_matrix_memory(name: &str) -> Result {
    let mut problem = systems::matrix(name, 1_000_000)?;
    // This resets the peak to what is resident now.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let before = own_peak_bytes()?;
    race::solve(&mut ours("auto", 1)?, &mut problem, tight())?;
    println!("{}", own_peak_bytes()? - before);
    Ok(())
}

/// What this program prints when it is run again with some arguments.
pub fn peak_of(arguments: &[&str]) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .args(arguments)
        .env(NO_REUSE[0], NO_REUSE[1])
        .output()?;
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
