//! What made a measurement, and on what.

use std::process::Command;

use eddylab_solvers::Cpu;
use serde::{Deserialize, Serialize};

/// The build and the machine.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Provenance {
    /// The version of eddylab.
    pub version: String,
    /// The commit that was checked out. Empty outside a checkout.
    pub commit: String,
    /// As `rustc --version` names it.
    pub compiler: String,
    /// The compiler's `opt-level`. Timings mean little below 3. Earlier probes say `z`, and had
    /// fully optimised solvers.
    pub optimisation: String,
    /// The target triple.
    pub target: String,
    /// A salted hash of the host's name, which tells two machines of one make apart.
    #[serde(default)]
    pub machine: String,
    /// The model of the phone or the board, or the browser.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The processor's name.
    pub cpu: String,
    /// The vector instructions of the tuned code.
    pub simd: String,
    /// The threads that the machine offers. A case says how many it used.
    pub threads: usize,
    /// The processor was emulated, so timings say nothing of a real one.
    pub emulated: bool,
    /// The nanoseconds between two ticks of the clock, where that is coarse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_step: Option<u64>,
}

impl Provenance {
    /// This build on this machine. Set `EDDYLAB_EMULATED=1` under an emulator that hides itself.
    pub fn here() -> Self {
        let host = match cfg!(any(target_os = "linux", target_os = "android")) {
            true => read("/proc/sys/kernel/hostname"),
            false => output_of("hostname", &[]),
        };
        Self { machine: crate::salt::hash(&host.unwrap_or_default()), ..Self::unnamed() }
    }

    /// Like [`here`](Self::here), with an empty [`machine`](Self::machine).
    pub fn unnamed() -> Self {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let field = |key: &str| {
            let mut fields = info.lines().filter_map(|line| line.split_once(':'));
            fields.find(|field| field.0.trim() == key).map(|field| field.1.trim().to_owned())
        };
        let cpu = ["model name", "Hardware"].into_iter().find_map(field).or_else(name_elsewhere);
        let cpu = cpu.unwrap_or_else(|| std::env::consts::ARCH.to_owned());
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
            machine: String::new(),
            clock_step: None,
            device: read("/proc/device-tree/model"),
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
            let fast = ["3", "z"].contains(&&*self.optimisation);
            (!fast).then_some("Unoptimised build: use `--release` for timings that mean anything.")
        }
    }
}

fn read(path: &str) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim_matches(['\0', '\n']).to_owned())
}

fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn name_elsewhere() -> Option<String> {
    match cfg!(target_os = "macos") {
        true => output_of("sysctl", &["-n", "machdep.cpu.brand_string"]),
        false => std::env::var("PROCESSOR_IDENTIFIER").ok(),
    }
}
