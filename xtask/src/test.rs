//! `cargo xtask test`.

use std::path::{Path, PathBuf};

use crate::shell::{self, Result, cargo, command, succeeds};
use crate::toolchain::{ANDROID, DESKTOPS, LINUX, Toolchain};
use crate::{cross, peers, web};

/// The program or the library that shows each set of Debian packages to be installed.
const TOOLS: [(&str, &str); 4] = [
    ("glslangValidator", "glslang-tools"),
    ("qemu-aarch64", "qemu-user"),
    ("ssh-keygen", "openssh-client"),
    ("/usr/sbin/sshd", "openssh-server"),
];
const WORKFLOWS: &str = ".github/workflows/test.yml .github/workflows/pages.yml";
const MESA: &str = "libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri libvulkan1 mesa-vulkan-drivers";
/// What a Rust library needs of the system, in C.
const SYSTEM_LIBRARIES: &str = "-lm -lpthread -ldl";

fn lint(python: &Path) -> Result {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !succeeds(&mut cargo(&format!("{subcommand} --version"))) {
            shell::run(&mut command("rustup", &format!("component add {component}")))?;
        }
    }
    shell::run(&mut cargo("fmt --all --check"))?;
    for check in [
        "ruff check",
        "ruff format --check",
        "mypy --strict --ignore-missing-imports benches/peers python/eddylab",
    ] {
        shell::run(&mut command(python, &format!("-m {check}")))?;
    }
    shell::run(&mut cargo("clippy --locked --workspace --all-targets -- --deny warnings"))?;
    // Without an NDK, Android can be checked but not linked.
    let android = "clippy --locked --package eddylab-probe --package eddylab-c -- --deny warnings";
    shell::run(&mut Toolchain::with(ANDROID)?.cargo(android, ANDROID, ""))?;
    lint_workflows()
}

/// Checks that the command and the C interface compile for Windows and macOS.
fn check_desktops() -> Result {
    for target in DESKTOPS {
        let check = "check --locked --package eddylab --package eddylab-c --all-targets";
        let mut cargo = Toolchain::with(target)?.cargo(check, target, "--deny warnings");
        let stand_in = shell::root().join("xtask/no-compiler.sh");
        shell::run(cargo.envs(["CC", "AR"].map(|tool| (format!("{tool}_{target}"), &stand_in))))?;
    }
    Ok(())
}

fn lint_workflows() -> Result {
    let prefix = shell::root().join("target/actionlint");
    let own = prefix.join("bin/actionlint");
    if shell::exists("actionlint") {
        return shell::run(&mut command("actionlint", WORKFLOWS));
    } else if !own.exists() {
        let Some(installed) = shell::from_conda(&prefix, "actionlint") else {
            eprintln!("warning: the workflows are not linted: install actionlint or micromamba");
            return Ok(());
        };
        installed?;
    }
    shell::run(&mut command(own, WORKFLOWS))
}

/// The lines of C in the manual, as a program that fails if they do.
fn manual_in_c() -> Result<String> {
    let page = std::fs::read_to_string(shell::root().join("docs/apps.md"))
        .map_err(|cause| cause.to_string())?;
    let lines = page
        .split("```c\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .ok_or("the manual has no C")?;
    Ok(format!(
        "#include <stdio.h>\n#include <eddylab.h>\nint main(void) {{\n\
         static uint8_t photo[4 * 8 * 8], pixels[4 * 128 * 256];\n\
         uint32_t width = 8, height = 8;\n\
         float x = 0.5f, y = 0.5f, dx = 0, dy = 0, right = 0, down = 1;\n\
         {lines}return *eddylab_last_error() != 0 || pixels[4 * (128 * 128 + 64)] == 0;\n}}\n"
    ))
}

/// Runs the tests that compare tuned kernels with plain ones under valgrind, which finds reads and
/// writes out of bounds. It hides AVX-512, so it checks the AVX2 and SSE2 builds of the same source.
pub fn memory_safety() -> Result {
    shell::require("valgrind", "valgrind")?;
    // The crate never makes uninitialised memory. Valgrind would report the optimiser's harmless
    // branches on the payload of a `None`.
    let runner = "target.'cfg(unix)'.runner=['valgrind','--quiet','--error-exitcode=1','--undef-value-errors=no']";
    let tests = "odd_and_tiny weights_repeat tuned_advection wild_velocity three_stencils results_are_bit_identical";
    shell::run(&mut cargo(&format!(
        "test --locked --workspace --test solvers --config {runner} -- {tests}"
    )))
}

const C_EXAMPLE: &str = "device/c/examples/smoke.c";

fn compile_c(compiler: &str, source: &str, library: &str, program: &str) -> Result {
    let sources = format!("-I device/c/include {source} {library}/libeddylab_c.a");
    shell::run(&mut command(
        compiler,
        &format!("-std=c11 -Wall -Wextra -Werror {sources} {SYSTEM_LIBRARIES} -o {program}"),
    ))
}

/// Builds the examples in C against the library, and runs them.
fn c_examples() -> Result {
    std::fs::write(shell::root().join("target/debug/manual.c"), manual_in_c()?)
        .map_err(|cause| cause.to_string())?;
    for source in [C_EXAMPLE, "target/debug/manual.c"] {
        compile_c("cc", source, "target/debug", "target/debug/example-in-c")?;
        shell::run(&mut command(shell::root().join("target/debug/example-in-c"), ""))?;
    }
    Ok(())
}

fn c_example_on_arm() -> Result {
    shell::run(&mut cross::linux_cargo("build --locked --package eddylab-c")?)?;
    let (library, program) = (format!("target/cross/{LINUX}/debug"), "target/cross/smoke-in-c");
    compile_c(
        cross::COMPILER,
        C_EXAMPLE,
        &library,
        &format!("{program} -static -Wl,--gc-sections"),
    )?;
    shell::run(&mut command("qemu-aarch64", program))
}

/// Copies the example crate out of the repository, builds its probe there, and runs that through
/// the stock `eddylab`, which has never heard of its method.
fn outside_crate() -> Result {
    let (folder, root) =
        (std::env::temp_dir().join(format!("my-method-{}", std::process::id())), shell::root());
    shell::run(command("cp", "-r examples/my-method").arg(&folder))?;
    let manifest =
        std::fs::read_to_string(folder.join("Cargo.toml")).map_err(|cause| cause.to_string())?;
    let written = std::fs::write(
        folder.join("Cargo.toml"),
        manifest.replace("../..", &root.display().to_string()),
    );
    written
        .and_then(|()| std::fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")))
        .map_err(|cause| cause.to_string())?;
    let printed = cross::run(Some(&folder)).and_then(|()| {
        let mut phone = cargo("run --quiet -- phone --via qemu --probe");
        phone.arg(folder.join("target/probes/eddylab-probe-linux")).args([
            "sweep",
            "--methods",
            "descent",
            "--trial",
            "--out",
        ]);
        shell::output(phone.arg(folder.join("run")))
    });
    let _ = std::fs::remove_dir_all(&folder);
    match printed? {
        table if table.contains("descent+advected") && !table.contains("failed") => Ok(()),
        table => Err(format!("the outside crate's probe did not measure its method:\n{table}")),
    }
}

/// The Python that has the linters and all that the tests import.
pub fn tools() -> Result<PathBuf> {
    shell::python("tools", "xtask/requirements.txt")
}

pub fn run(full: bool) -> Result {
    let python = tools()?;
    lint(&python)?;
    TOOLS.into_iter().try_for_each(|(program, packages)| shell::require(program, packages))?;
    if !succeeds(&mut command("dpkg", &format!("--status {MESA}"))) {
        shell::install(MESA).unwrap_or_else(|cause| eprintln!("warning: {cause}"));
    }
    // Much of each build takes only one core.
    shell::together(
        || cross::run(None).and_then(|()| web::lint_and_build()),
        || shell::run(&mut cargo("test --locked --workspace --no-run")),
    )?;
    let skipped = if full {
        shell::require("/usr/sbin/slurmd", "slurm-wlm").map(|()| "")?
    } else {
        "--skip real_slurm"
    };
    shell::run(
        cargo(&format!("test --locked --workspace --no-fail-fast -- --include-ignored {skipped}"))
            .env("EDDYLAB_PYTHON", &python),
    )?;
    // With the tests, it reuses what they have built.
    shell::run(&mut cargo("build --locked --workspace --lib --tests"))?;
    crate::python::test(&python)?;
    c_examples().and_then(|()| web::test())?;
    if full {
        check_desktops().and_then(|()| c_example_on_arm())?;
        let mut under_qemu = cross::linux_cargo(
            "test --locked --package eddylab-solvers --no-default-features --test solvers",
        )?;
        shell::run(
            under_qemu.env(crate::toolchain::setting(LINUX, "RUNNER"), "qemu-aarch64").args([
                "--",
                "twins::tuned",
                "particles::",
            ]),
        )?;
        memory_safety()?;
        web::test_in_firefox()?;
        outside_crate()?;
        crate::installs::run(&python)?;
        peers::run(&["adapters", "snow", "smoke"])?;
    }
    Ok(())
}
