//! Finds the probe, and checks that it suits the machine.

use std::path::{Path, PathBuf};

use super::link::Via;
use super::machine::Machine;
use eddylab_formats::failure::{Failure, Result};

/// ELF's number for each architecture, with the names that machines give it.
const ARCHITECTURES: [(u8, &[&str]); 2] =
    [(183, &["aarch64", "arm64"]), (62, &["x86_64", "amd64"])];
const MAX_BYTES: u64 = 1 << 30;

/// The probe that is given, or the one that `cargo xtask cross` built near this folder or program.
pub fn choose(given: Option<&Path>, via: &Via) -> Result<PathBuf> {
    let (here, program) = (
        std::env::current_dir().unwrap_or_default(),
        eddylab_formats::invocation::Invocation::current().binary,
    );
    let systems: &[&str] = if *via == Via::Adb { &["android", "linux"] } else { &["linux"] };
    let within = |folder: &Path| {
        systems
            .iter()
            .map(|system| folder.join(format!("target/probes/eddylab-probe-{system}")))
            .find(|path| path.exists())
    };
    match given {
        Some(path) => Ok(path.to_owned()),
        None if *via == Via::Local => Ok(program),
        None => here.ancestors().chain(program.ancestors()).find_map(within).ok_or_else(|| {
            Failure::Input("there is no probe: run `cargo xtask cross` in eddylab's folder, or name one with --probe".to_owned())
        }),
    }
}

pub fn read(path: &Path, machine: &Machine) -> Result<Vec<u8>> {
    let unreadable = |cause| Failure::file(path, format!("cannot read it: {cause}"));
    if path.metadata().map_err(unreadable)?.len() > MAX_BYTES {
        return Err(Failure::file(path, "it is too large to be a probe"));
    }
    let (bytes, offered) = (std::fs::read(path).map_err(unreadable)?, machine.architecture.trim());
    let built_for = ARCHITECTURES
        .iter()
        .find(|own| bytes.starts_with(b"\x7fELF") && bytes.get(18) == Some(&own.0));
    match built_for {
        Some((_, names))
            if !offered.is_empty() && !names.iter().any(|name| offered.contains(name)) =>
        {
            Err(Failure::Work(format!(
                "the probe {} is built for {}, but the device runs {offered}: use a device with a 64-bit ARM system, \
             or build eddylab-probe for this one and name it with --probe",
                path.display(),
                names[0]
            )))
        }
        _ => Ok(bytes),
    }
}
