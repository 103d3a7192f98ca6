//! `cargo xtask peers`.

use crate::shell::{self, Result, cargo, command};

/// Each adapter: its source, its compiler, its flags, and the Debian package that it needs.
const ADAPTERS: [(&str, &str, &str, &str); 4] = [
    ("hypre.c", "mpicc", "-isystem /usr/include/hypre -lHYPRE", "libhypre-dev"),
    ("fftw.c", "cc", "-lfftw3 -lm", "libfftw3-dev"),
    (
        "boomeramg.c",
        "cc",
        "-isystem target/peers/hypre/include -Ltarget/peers/hypre/lib -Wl,-rpath,$ORIGIN/../hypre/lib -lHYPRE -lmpi",
        "gcc",
    ),
    (
        "amgcl.cpp",
        "c++",
        "-march=native -DNDEBUG -DBOOST_BIND_GLOBAL_PLACEHOLDERS -DVERSION=\"1.0.0\" -isystem target/peers/pyamgcl-1.0.0.post4",
        "g++ libboost-dev",
    ),
];

/// Debian has only hypre 2.
fn install_hypre() -> Result {
    let prefix = shell::root().join("target/peers/hypre");
    if prefix.join("include/HYPRE.h").exists() {
        return Ok(());
    }
    shell::from_conda(&prefix, "hypre=3.2.0")
        .unwrap_or(Err("hypre 3 needs micromamba, mamba or conda".into()))
}

/// AMGCL's headers are in the source of its Python package, and in no other package.
fn install_amgcl() -> Result {
    let download = "-m pip download -q --disable-pip-version-check --no-deps --no-binary pyamgcl --no-build-isolation --dest target/peers pyamgcl==1.0.0.post4";
    shell::run(&mut command(shell::root().join("target/peers/bin/python"), download))?;
    shell::run(&mut command("tar", "-xf target/peers/pyamgcl-1.0.0.post4.tar.gz -C target/peers"))
}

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
        install_hypre().unwrap_or_else(warn);
        install_amgcl().unwrap_or_else(warn);
        for (source, compiler, flags, package) in ADAPTERS {
            let name = source.split_once('.').map_or(source, |own| own.0);
            let files = format!("benches/peers/{source} -o target/peers/bin/{name}");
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
