//! `cargo xtask test`.

use crate::peers;
use crate::shell::{self, Result, cargo, command, succeeds};

pub fn run(full: bool) -> Result {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !succeeds(&mut cargo(&format!("{subcommand} --version"))) {
            shell::run(&mut command("rustup", &format!("component add {component}")))?;
        }
    }
    shell::run(&mut cargo("fmt --all --check"))?;
    let python = shell::python("lint", "xtask/lint-requirements.txt")?;
    for check in [
        "ruff check",
        "ruff format --check",
        "mypy --strict --ignore-missing-imports benches/peers",
    ] {
        shell::run(&mut command(&python, &format!("-m {check}")))?;
    }
    shell::run(&mut cargo("clippy --locked --workspace --all-targets -- --deny warnings"))?;
    shell::run(&mut cargo("test --locked --workspace --no-fail-fast"))?;
    if full { peers::run(&["adapters", "snow"]) } else { Ok(()) }
}
