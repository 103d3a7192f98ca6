//! `cargo xtask estimate`: what the kernels would cost on ARM cores, by `llvm-mca`.
//!
//! Each kernel runs under qemu, which logs the blocks that it executes. The instructions between
//! two marks, loop overheads and all, then go through the model of each core as straight-line code.
//! The models know nothing of cache misses or mispredicted branches.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::cross::linux_cargo;
use crate::shell::{self, Result, command};
use crate::toolchain::LINUX;

/// Each kernel with its unit of work.
const KERNELS: [(&str, &str); 11] = [
    ("red-black", "cell"),
    ("cubic-transfer", "particle"),
    ("jacobi", "cell"),
    ("gauss-seidel", "cell"),
    ("cg", "cell"),
    ("pcg", "cell"),
    ("mgpcg", "cell"),
    ("spectral", "cell"),
    ("advection", "cell"),
    ("pixels", "cell"),
    ("snow", "particle"),
];
/// The Neoverse V2 is the server's twin of the Cortex-X3, and has the fuller model.
const CORES: [&str; 2] = ["cortex-a55", "neoverse-v2"];
/// The model takes this many instructions at a time.
const PIECE: usize = 20_000;
/// A longer trace is sampled evenly.
const MOST_PIECES: usize = 40;

/// The example that runs the kernels, with its instructions by address.
struct Program {
    path: PathBuf,
    instructions: HashMap<u64, String>,
    mark: u64,
}

impl Program {
    fn build(name: &str, features: &str, flags: &str) -> Result<Self> {
        let arguments = format!(
            "rustc --locked --profile mobile --package eddylab-probe --example kernels {features} -- -C strip=none {flags}"
        );
        shell::run(&mut linux_cargo(&arguments)?)?;
        let folder = shell::root().join(format!("target/cross/{LINUX}/mobile/examples"));
        let path = folder.join(format!("kernels-{name}"));
        std::fs::copy(folder.join("kernels"), &path).map_err(|cause| cause.to_string())?;
        let listing = shell::output(
            command("aarch64-linux-gnu-objdump", "--disassemble --no-show-raw-insn").arg(&path),
        )?;
        let address = |text: &str| u64::from_str_radix(text.trim(), 16).ok();
        let mark =
            listing.lines().find(|line| line.ends_with(">:") && line.contains("traced_mark"));
        let mark = mark
            .and_then(|line| address(line.split(' ').next()?))
            .ok_or("the mark was optimised away")?;
        let instruction = |line: &str| {
            line.split_once(":\t").and_then(|(at, text)| Some((address(at)?, for_model(text))))
        };
        Ok(Self { path, instructions: listing.lines().filter_map(instruction).collect(), mark })
    }

    /// The instructions that run between the marks, and the units of work that they do.
    fn trace(&self, kernel: &str, code: &str) -> Result<(Vec<&str>, f64)> {
        let mut qemu = command("qemu-aarch64", "-cpu cortex-a72 -d exec,nochain");
        qemu.arg(&self.path).args([kernel, code]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut running =
            qemu.spawn().map_err(|cause| format!("cannot run qemu-aarch64: {cause}"))?;
        let (log, mut marks, mut trace) =
            (running.stderr.take().ok_or("qemu has no log")?, 0, Vec::new());
        let start_of = |line: String| u64::from_str_radix(line.split('/').nth(1)?, 16).ok();
        for start in BufReader::new(log).lines().map_while(std::io::Result::ok).filter_map(start_of)
        {
            marks += usize::from(start == self.mark);
            // One of qemu's blocks ends at a branch, at the end of a page, or at 512 instructions.
            for address in (start..).step_by(4).take(if marks == 1 { 512 } else { 0 }) {
                let instruction =
                    self.instructions.get(&address).ok_or("the trace leaves the program")?;
                trace.push(&**instruction);
                if is_branch(instruction) || (address + 4) % 4096 == 0 {
                    break;
                }
            }
        }
        let printed = running.wait_with_output().map_err(|cause| cause.to_string())?.stdout;
        let units = String::from_utf8_lossy(&printed)
            .trim()
            .parse()
            .map_err(|_| format!("{kernel} did not run"))?;
        Ok((trace, units))
    }
}

fn is_branch(instruction: &str) -> bool {
    let name = instruction.split('\t').next().unwrap_or_default();
    name.starts_with("b.") || ["b", "br", "cbz", "cbnz", "tbz", "tbnz"].contains(&name)
}

/// An instruction as the model takes it. Addresses become one label. Calls and returns become
/// jumps, because the model would charge each a hundred cycles for what it cannot see.
fn for_model(text: &str) -> String {
    let text = text.split("//").next().unwrap_or_default().trim();
    match (text.split('\t').next().unwrap_or_default(), text.split_once(" <")) {
        ("bl" | "blr" | "ret", _) => "b\tthere".to_owned(),
        (_, Some((before, _))) => {
            format!("{}there", before.trim_end_matches(|c: char| c.is_ascii_hexdigit()))
        }
        _ => text.to_owned(),
    }
}

/// Arithmetic on whole vectors of floats.
fn is_vector_arithmetic(instruction: &&&str) -> bool {
    instruction.starts_with('f') && (instruction.contains(".4s") || instruction.contains(".2d"))
}

fn cycles(mca: &Path, core: &str, trace: &[&str]) -> Result<f64> {
    let file = shell::root().join("target/cross/trace.s");
    let piece = |piece: &[&str]| {
        std::fs::write(&file, format!("there:\n{}\n", piece.join("\n")))
            .map_err(|cause| cause.to_string())?;
        let flags =
            format!("-mtriple=aarch64 -mcpu={core} -iterations=1 -all-views=false -summary-view");
        let summary = shell::output(command(mca, &flags).arg(&file))?;
        let total = summary
            .lines()
            .find_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse::<f64>().ok());
        total.ok_or_else(|| "llvm-mca gave no total".to_owned())
    };
    let sample: Vec<&[&str]> =
        trace.chunks(PIECE).step_by(trace.len().div_ceil(PIECE * MOST_PIECES)).collect();
    let share = sample.iter().map(|piece| piece.len()).sum::<usize>() as f64 / trace.len() as f64;
    Ok(sample.into_iter().map(piece).sum::<Result<f64>>()? / share)
}

/// Estimates the kernels that are named, or all of them.
pub fn run(names: &[&str]) -> Result {
    shell::require("qemu-aarch64", "qemu-user")?;
    // Older releases have no model of the big core.
    let is_recent = |name: &&str| {
        let version = shell::output(&mut command(name, "--version")).unwrap_or_default();
        let major = version
            .split("version ")
            .nth(1)
            .and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        major.is_some_and(|major| major >= 19)
    };
    let mca = ["llvm-mca-19", "llvm-mca"].into_iter().find(is_recent);
    let mca = Path::new(mca.map_or_else(|| shell::install("llvm-19").map(|()| "llvm-mca-19"), Ok)?);
    let neon = Program::build("neon", "", "")?;
    let unvectorised = "-C no-vectorize-loops -C no-vectorize-slp";
    let scalar = Program::build("scalar", "--features eddylab-solvers/scalar", unvectorised)?;
    println!("Estimates by llvm-mca, in f32, for each unit of work. They are not measurements.\n");
    println!(
        "| Kernel | Build | Instructions | Vector arithmetic | Cycles, {} | Cycles, {} |\n|---|---|---|---|---|---|",
        CORES[0], CORES[1]
    );
    for (rank, (kernel, unit)) in KERNELS
        .into_iter()
        .enumerate()
        .filter(|(_, own)| names.is_empty() || names.contains(&own.0))
    {
        let (builds, mut tuned) = (
            [("NEON", &neon, "tuned"), ("scalar", &scalar, "tuned"), ("plain", &scalar, "plain")],
            None,
        );
        for (build, program, code) in builds.into_iter().take(if rank < 2 { 3 } else { 2 }) {
            let (trace, units) = program.trace(kernel, code)?;
            let vectors = trace.iter().filter(is_vector_arithmetic).count();
            if build == "NEON" && vectors == 0 {
                return Err(format!("{kernel} has no NEON arithmetic"));
            }
            let own =
                [cycles(mca, CORES[0], &trace)? / units, cycles(mca, CORES[1], &trace)? / units];
            let [little, big] = [0, 1].map(|core| match tuned {
                Some::<[f64; 2]>(tuned) => {
                    format!("{:.2} ({:.2}×)", own[core], own[core] / tuned[core])
                }
                None => format!("{:.2}", own[core]),
            });
            let (all, vectors) = (trace.len() as f64 / units, vectors as f64 / units);
            println!(
                "| `{kernel}`, a {unit} | {build} | {all:.2} | {vectors:.2} | {little} | {big} |"
            );
            tuned.get_or_insert(own);
        }
    }
    Ok(())
}
