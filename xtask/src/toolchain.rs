//! A Rust toolchain that can build for another target.

use std::path::PathBuf;
use std::process::Command;

use crate::shell::{self, Result, command, succeeds};

pub const LINUX: &str = "aarch64-unknown-linux-gnu";
pub const ANDROID: &str = "aarch64-linux-android";
pub const WASM: &str = "wasm32-unknown-unknown";
/// The other desktops, which can be checked from Linux but not linked.
pub const DESKTOPS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// The newest Rust for which conda-forge has the standard libraries of all these targets.
const CONDA_RUST: &str = "1.93.1";

/// Where its programs are, unless they are the ones on the path.
pub struct Toolchain(Option<PathBuf>);

impl Toolchain {
    /// Asks rustup for the target. Where that fails, it installs Rust in `target/toolchain`.
    pub fn with(target: &str) -> Result<Self> {
        let (usual, prefix) = (Self(None), shell::root().join("target/toolchain"));
        let own = Self(Some(prefix.join("bin")));
        if usual.has(target) {
            return Ok(usual);
        } else if own.has(target) {
            return Ok(own);
        } else if succeeds(&mut command("rustup", &format!("target add {target}"))) {
            return Ok(usual);
        }
        let targets = [LINUX, ANDROID, WASM].into_iter().chain(DESKTOPS);
        let libraries =
            String::from_iter(targets.map(|target| format!(" rust-std-{target}={CONDA_RUST}")));
        let installed = shell::from_conda(&prefix, &format!("rust={CONDA_RUST}{libraries}"));
        installed.unwrap_or_else(|| Err(format!("cannot get Rust for {target}: run `rustup target add {target}`, or install micromamba")))?;
        Ok(own)
    }

    fn program(&self, name: &str, arguments: &str) -> Command {
        let Some(bin) = &self.0 else { return command(name, arguments) };
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path =
            std::env::join_paths([bin.clone()].into_iter().chain(std::env::split_paths(&path)));
        let mut command = command(bin.join(name), arguments);
        command.env("PATH", path.unwrap_or_default()).env_remove("CARGO").env_remove("RUSTC");
        command
    }

    fn has(&self, target: &str) -> bool {
        let folder = shell::output(
            &mut self.program("rustc", &format!("--print target-libdir --target {target}")),
        );
        folder.is_ok_and(|folder| std::path::Path::new(folder.trim()).exists())
    }

    /// Its cargo, building for a target under `target/cross` with some flags for the compiler.
    pub fn cargo(&self, arguments: &str, target: &str, flags: &str) -> Command {
        let mut cargo = self.program("cargo", arguments);
        cargo
            .env("CARGO_BUILD_TARGET", target)
            .env("CARGO_TARGET_DIR", shell::root().join("target/cross"));
        cargo
            .env(setting(target, "RUSTFLAGS"), flags)
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        cargo
    }
}

/// The variable that holds one of cargo's settings for a target.
pub fn setting(target: &str, name: &str) -> String {
    format!("CARGO_TARGET_{}_{name}", target.to_uppercase().replace('-', "_"))
}
