//! `cargo xtask web`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{self, Result, cargo, command};
use crate::toolchain::{Toolchain, WASM};

const FLAGS: &str = "-C target-feature=+simd128";
const MAX_BYTES: usize = 1_500_000;

pub fn folder() -> PathBuf {
    shell::root().join("target/web")
}

pub fn wasm_cargo(arguments: &str) -> Result<Command> {
    Ok(Toolchain::with(WASM)?.cargo(arguments, WASM, FLAGS))
}

/// Builds the page into its folder, and says what it weighs.
pub fn build() -> Result {
    // wasm-bindgen needs the sections that stripping would remove, and removes them itself.
    shell::run(&mut wasm_cargo(
        "rustc --locked --profile mobile --package eddylab-web -- -Cstrip=debuginfo",
    )?)?;
    let module = format!("target/cross/{WASM}/mobile/eddylab_web.wasm");
    shell::run(&mut cargo(&format!(
        "run --quiet --locked --package xtask --features bindgen --bin bindgen -- {module} target/web-bindings"
    )))?;
    let copy = || -> std::io::Result<Vec<PathBuf>> {
        let _ = fs::remove_dir_all(folder());
        fs::create_dir_all(folder())?;
        let page = fs::read_dir(shell::root().join("device/web/page"))?
            .flatten()
            .map(|entry| entry.path());
        let sources = page.chain(
            ["eddylab.js", "eddylab_bg.wasm"]
                .map(|name| shell::root().join("target/web-bindings").join(name)),
        );
        sources
            .map(|source| {
                fs::copy(&source, folder().join(source.file_name().unwrap_or_default()))
                    .map(|_| source)
            })
            .collect()
    };
    let files = copy().map_err(|cause| format!("cannot write {}: {cause}", folder().display()))?;
    // Static hosts compress with gzip at least.
    let Ok(compressed) =
        command("gzip", "--stdout").args(files).output().map(|output| output.stdout.len())
    else {
        println!("{}", folder().display());
        return Ok(());
    };
    println!("{}: {} kB with gzip", folder().display(), compressed / 1000);
    if compressed < MAX_BYTES {
        Ok(())
    } else {
        Err(format!("the page must stay under {MAX_BYTES} bytes"))
    }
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

/// Lints the page, and tests it in Chromium beside the `eddylab` that the tests have built.
pub fn test() -> Result {
    shell::run(&mut wasm_cargo("clippy --locked --package eddylab-web -- --deny warnings")?)?;
    build().and_then(|()| install_tools())?;
    node("npx", "eslint --max-warnings 0 .").and_then(|()| node("npx", "tsc"))?;
    node("node", "--test --test-reporter=spec tests/page.test.js")
}

/// The smoke test in Firefox, of the page that [`test`] has built.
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
