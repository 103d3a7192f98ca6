//! `cargo xtask web`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{self, Result, cargo, command};
use crate::toolchain::{Toolchain, WASM};

const FLAGS: &str = "-C target-feature=+simd128";

/// A build of the page's crate.
struct Module {
    name: &'static str,
    profile: &'static str,
    features: &'static str,
    /// The most that it may weigh with gzip.
    limit: usize,
}

/// Its limit includes the rest of the page.
const PLAY: Module = Module { name: "eddylab", profile: "mobile", features: "", limit: 1_200_000 };
const LAB: Module =
    Module { name: "eddylab_lab", profile: "mobile", features: "--features lab", limit: 1_800_000 };
const GPU: Module = Module {
    name: "eddylab_gpu",
    profile: "compact",
    features: "--features gpu",
    limit: 1_000_000,
};

pub fn folder() -> PathBuf {
    shell::root().join("target/web")
}

pub fn wasm_cargo(arguments: &str) -> Result<Command> {
    Ok(Toolchain::with(WASM)?.cargo(arguments, WASM, FLAGS))
}

impl Module {
    /// Builds it, and copies it into the page's folder with some other files.
    fn build(&self, mut files: Vec<PathBuf>) -> Result {
        let Self { name, profile, features, limit } = *self;
        // wasm-bindgen needs the sections that stripping would remove, and removes them itself.
        shell::run(&mut wasm_cargo(&format!(
            "rustc --locked --profile {profile} --package eddylab-web {features} -- -Cstrip=debuginfo"
        ))?)?;
        let module = format!("target/cross/{WASM}/{profile}/eddylab_web.wasm");
        shell::run(&mut cargo(&format!(
            "run --quiet --locked --package xtask --features bindgen --bin bindgen -- {module} target/web-bindings {name}"
        )))?;
        files.extend(
            [".js", "_bg.wasm"]
                .map(|end| shell::root().join(format!("target/web-bindings/{name}{end}"))),
        );
        for file in &files {
            fs::create_dir_all(folder())
                .and_then(|()| fs::copy(file, folder().join(file.file_name().unwrap_or_default())))
                .map_err(|cause| format!("cannot write {}: {cause}", folder().display()))?;
        }
        // Static hosts compress with gzip at least.
        let weight =
            command("gzip", "--stdout").args(files).output().map(|output| output.stdout.len());
        let shown =
            weight.as_ref().map_or(String::new(), |own| format!(", {} kB with gzip", own / 1000));
        println!("{}: {name}{shown}", folder().display());
        match weight {
            Ok(bytes) if bytes >= limit => Err(format!("{name} must stay under {limit} bytes")),
            _ => Ok(()),
        }
    }
}

/// Builds the page into its folder, and says what it weighs.
pub fn build() -> Result {
    let _ = fs::remove_dir_all(folder());
    let page =
        fs::read_dir(shell::root().join("device/web/page")).map_err(|cause| cause.to_string())?;
    // Linking takes one core, and cargo can build two profiles at once.
    Toolchain::with(WASM)?;
    let files = page.flatten().map(|entry| entry.path()).collect();
    shell::together(
        || GPU.build(Vec::new()),
        || PLAY.build(files).and_then(|()| LAB.build(Vec::new())),
    )
}

/// Runs Node or one of its tools in the page's folder.
fn node(program: &str, arguments: &str) -> Result {
    let own = std::env::current_exe().map_err(|cause| cause.to_string())?;
    shell::run(
        command(program, arguments)
            .current_dir(shell::root().join("device/web"))
            .env("EDDYLAB_XTASK", own),
    )
}

fn install_tools() -> Result {
    shell::require("npm", "nodejs npm")?;
    if std::env::var_os("CHROMIUM").is_none()
        && !["chromium-browser", "google-chrome"].into_iter().any(shell::exists)
    {
        shell::require("chromium", "chromium fonts-dejavu-core")?;
    }
    node("npm", "ci --no-audit --no-fund --loglevel error")
}

pub fn lint_and_build() -> Result {
    for Module { features, .. } in [PLAY, LAB, GPU] {
        shell::run(&mut wasm_cargo(&format!(
            "clippy --locked --package eddylab-web {features} -- --deny warnings"
        ))?)?;
    }
    build().and_then(|()| install_tools())?;
    let eslint = shell::root().join("device/web/node_modules/.bin/eslint");
    shell::run(&mut command(
        eslint,
        "--max-warnings 0 --config device/web/eslint.config.js device/web gpu/src/export",
    ))?;
    node("npx", "tsc")
}

/// Tests the page in Chromium, beside the `eddylab` that the tests have built.
pub fn test() -> Result {
    let files = "tests/play.test.js tests/measure.test.js tests/gpu.test.js";
    node("node", &format!("--test --test-reporter=spec --test-concurrency=2 {files}"))
}

/// The smoke test in Firefox, of the page that has been built.
pub fn test_in_firefox() -> Result {
    if std::env::var_os("FIREFOX").is_none() && !shell::exists("firefox") {
        shell::require("firefox-esr", "firefox-esr")?;
    }
    node("node", "--test --test-reporter=spec tests/firefox.test.js")
}

pub fn bench() -> Result {
    build().and_then(|()| install_tools())?;
    shell::run(&mut cargo("build --locked --release --package eddylab-web --example native"))?;
    node("node", "tests/bench.js")
}
