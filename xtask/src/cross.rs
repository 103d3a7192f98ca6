//! `cargo xtask cross`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{self, Result};
use crate::toolchain::{ANDROID, LINUX, Toolchain, setting};

pub const COMPILER: &str = "aarch64-linux-gnu-gcc";
/// For the static probe. That for Android also holds the GPU executor.
const MAX_BYTES: u64 = 8_000_000;
/// The `mobile` profile of a user's crate. Its panics unwind, so that they end only their own case.
const PROFILE: [&str; 4] = ["inherits='release'", "lto=true", "codegen-units=1", "strip=true"];
/// Android 15 may use 16 KB pages.
const ANDROID_FLAGS: &str = "-C link-arg=-Wl,-z,max-page-size=16384";

/// Cargo for static ARM Linux programs.
pub fn linux_cargo(arguments: &str) -> Result<Command> {
    let linker = setting(LINUX, "LINKER");
    let mut cargo =
        Toolchain::with(LINUX)?.cargo(arguments, LINUX, "-C target-feature=+crt-static");
    if std::env::var_os(&linker).is_none() {
        shell::require(COMPILER, "gcc-aarch64-linux-gnu libc6-dev-arm64-cross")?;
        cargo.env(linker, COMPILER);
    }
    Ok(cargo)
}

/// The NDK's linker for Android 7 and later, if there is an NDK.
fn android_linker() -> Option<PathBuf> {
    let entries = |folder: PathBuf| {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let newest_in = |sdk: PathBuf| entries(sdk.join("ndk")).max();
    let ndk =
        ["ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK"].into_iter().find_map(variable);
    let ndk = ndk.or_else(|| {
        ["ANDROID_HOME", "ANDROID_SDK_ROOT"].into_iter().filter_map(variable).find_map(newest_in)
    })?;
    let name = if cfg!(windows) {
        "aarch64-linux-android24-clang.cmd"
    } else {
        "aarch64-linux-android24-clang"
    };
    entries(ndk.join("toolchains/llvm/prebuilt"))
        .map(|host| host.join("bin").join(name))
        .find(|linker| linker.exists())
}

/// Builds the probe into `target/probes`. For the folder of a user's crate, it builds that crate's
/// program `probe` into its own `target/probes`.
pub fn run(own: Option<&Path>) -> Result {
    let own = own
        .map(|folder| {
            fs::canonicalize(folder).map_err(|cause| format!("{}: {cause}", folder.display()))
        })
        .transpose()?;
    let build = |mut cargo: Command, target: &str, system: &str| {
        let program = match &own {
            None => {
                cargo.args(["--locked", "--package=eddylab-probe"]);
                "eddylab-probe"
            }
            Some(folder) => {
                cargo
                    .args(["--no-default-features", "--bin", "probe", "--manifest-path"])
                    .arg(folder.join("Cargo.toml"));
                cargo.args(PROFILE.map(|setting| format!("--config=profile.mobile.{setting}")));
                "probe"
            }
        };
        shell::run(&mut cargo)?;
        let built = shell::root().join(format!("target/cross/{target}/mobile/{program}"));
        let folder = own.as_deref().unwrap_or(shell::root()).join("target/probes");
        let probe = folder.join(format!("eddylab-probe-{system}"));
        let copied = fs::create_dir_all(&folder).and_then(|()| fs::copy(built, &probe));
        let bytes = copied.map_err(|cause| format!("cannot write {}: {cause}", probe.display()))?;
        println!("{}: {:.2} MB", probe.display(), bytes as f64 / 1e6);
        match own.is_none() && target == LINUX && bytes >= MAX_BYTES {
            true => Err(format!("the probe must stay under {MAX_BYTES} bytes")),
            false => Ok(()),
        }
    };
    let arguments = "build --profile mobile";
    let linux = linux_cargo(arguments).and_then(|cargo| build(cargo, LINUX, "linux"));
    let Some(linker) = android_linker() else {
        eprintln!(
            "There is no Android NDK, so phones get the static probe, which has no render pass. To add it, set ANDROID_NDK_HOME."
        );
        return linux;
    };
    // With an NDK, a phone does not need the static probe, which macOS and Windows seldom can link.
    linux
        .unwrap_or_else(|cause| eprintln!("warning: there is no static probe for boards: {cause}"));
    let mut cargo = Toolchain::with(ANDROID)?.cargo(arguments, ANDROID, ANDROID_FLAGS);
    cargo.env(setting(ANDROID, "LINKER"), linker);
    build(cargo, ANDROID, "android")
}
