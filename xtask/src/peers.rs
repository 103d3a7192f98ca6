//! `cargo xtask peers`.

use crate::shell::{self, Result, cargo, command};

/// Each adapter in C: its name, its compiler, its flags, and the Debian package that it needs.
const ADAPTERS: [(&str, &str, &str, &str); 2] = [
    ("hypre", "mpicc", "-isystem /usr/include/hypre -lHYPRE", "libhypre-dev"),
    ("fftw", "cc", "-lfftw3 -lm", "libfftw3-dev"),
];

/// Installs the peers in `target/peers`, and runs the benchmarks. A peer that cannot be installed
/// shows as missing in the table.
pub fn run(arguments: &[&str]) -> Result {
    let warn = |cause: String| eprintln!("warning: {cause}");
    if !arguments.contains(&"--help") {
        shell::python("peers", "benches/peers/requirements.txt").map_or_else(warn, drop);
        if shell::exists("nvidia-smi") {
            shell::python("peers", "benches/peers/requirements-cuda.txt").map_or_else(warn, drop);
        }
        std::fs::create_dir_all(shell::root().join("target/peers/bin"))
            .map_err(|cause| cause.to_string())?;
        for (name, compiler, flags, package) in ADAPTERS {
            let files = format!("benches/peers/{name}.c -o target/peers/bin/{name}");
            let build = || {
                shell::run(&mut command(compiler, &format!("-O3 -Wall -Wextra {files} {flags}")))
            };
            build()
                .or_else(|_| shell::install(package).and_then(|()| build()))
                .unwrap_or_else(warn);
        }
    }
    shell::run(&mut cargo(
        "build --release --package eddylab --package eddylab-benches --package eddylab-python",
    ))?;
    let mut benches = command(shell::root().join("target/release/eddylab-benches"), "");
    // OpenBLAS picks its best kernels unless this pins it to older ones.
    shell::run(
        benches
            .args(arguments)
            .env("PYTHONPATH", crate::python::stage("release")?)
            .env_remove("OPENBLAS_CORETYPE"),
    )
}
