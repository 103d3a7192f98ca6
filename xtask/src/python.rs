//! The Python package, as the tests and the benchmarks import it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::shell::{self, Result, command};

/// Puts the package beside the library that cargo has built under a profile's folder, and returns
/// what `PYTHONPATH` must hold. This spares a wheel's own build.
pub fn stage(profile: &str) -> Result<PathBuf> {
    let built = shell::root().join("target").join(profile);
    let (folder, package) = (built.join("python"), built.join("python/eddylab"));
    let copy = || -> std::io::Result<()> {
        let _ = fs::remove_dir_all(&package);
        fs::create_dir_all(&package)?;
        for entry in fs::read_dir(shell::root().join("python/eddylab"))?.flatten() {
            if entry.file_type()?.is_file() {
                fs::copy(entry.path(), package.join(entry.file_name()))?;
            }
        }
        fs::copy(built.join("libeddylab_python.so"), package.join("_native.abi3.so")).map(drop)
    };
    copy().map_err(|cause| format!("cannot write {}: {cause}", package.display())).map(|()| folder)
}

/// Tests the package, and runs the notebooks.
pub fn test(python: &Path) -> Result {
    shell::run(
        command(python, "-m pytest -q -p no:cacheprovider python/tests notebooks/tests")
            .env("PYTHONPATH", stage("debug")?),
    )
}
