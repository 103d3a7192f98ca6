//! What made a measurement, and on what.

use std::process::Command;

use eddylab_solvers::Cpu;
use serde::{Deserialize, Serialize};

/// The build and the machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// Of eddylab.
    pub version: String,
    /// The commit that was checked out. Empty outside a checkout.
    pub commit: String,
    /// As `rustc --version` names it.
    pub compiler: String,
    /// The compiler's `opt-level`. Timings mean little below 3.
    pub optimisation: String,
    /// The target triple.
    pub target: String,
    /// The processor's name.
    pub cpu: String,
    /// The vector instructions of the tuned code.
    pub simd: String,
    /// The threads that the machine offers. A case says how many it used.
    pub threads: usize,
    /// The processor was emulated, so timings say nothing of a real one.
    pub emulated: bool,
}

impl Provenance {
    /// This build on this machine. Set `EDDYLAB_EMULATED=1` under an emulator that hides itself.
    pub fn here() -> Self {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let field = |key: &str| {
            let mut fields = info.lines().filter_map(|line| line.split_once(':'));
            fields.find(|field| field.0.trim() == key).map(|field| field.1.trim().to_owned())
        };
        let cpu = ["model name", "Hardware", "CPU part"].into_iter().find_map(field);
        let cpu = cpu.or_else(name_elsewhere).unwrap_or_else(|| "unknown".to_owned());
        // User-mode emulators show the host's processor, which only x86 describes by `flags`.
        let is_x86 = cfg!(any(target_arch = "x86", target_arch = "x86_64"));
        let foreign = !info.is_empty() && field("flags").is_some() != is_x86;
        let declared = std::env::var("EDDYLAB_EMULATED").is_ok_and(|value| value == "1");
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: env!("EDDYLAB_COMMIT").to_owned(),
            compiler: env!("EDDYLAB_COMPILER").to_owned(),
            optimisation: env!("EDDYLAB_OPTIMISATION").to_owned(),
            target: env!("EDDYLAB_TARGET").to_owned(),
            emulated: foreign || declared || cpu.contains("TCG") || cpu.contains("VirtualApple"),
            cpu,
            simd: Cpu::new().simd().to_owned(),
            threads: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    /// A warning to show beside timings, if they need one.
    pub fn caveat(&self) -> Option<&'static str> {
        if self.emulated {
            Some("Emulated processor: these timings say nothing of a real one.")
        } else {
            let fast = self.optimisation == "3";
            (!fast).then_some("Unoptimised build: use `--release` for timings that mean anything.")
        }
    }
}

fn name_elsewhere() -> Option<String> {
    if cfg!(target_os = "macos") {
        let output = Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output();
        return Some(String::from_utf8_lossy(&output.ok()?.stdout).trim().to_owned());
    }
    std::env::var("PROCESSOR_IDENTIFIER").ok()
}
