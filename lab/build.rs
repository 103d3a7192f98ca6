//! Notes the compiler, the target and the commit, for the provenance of records.

use std::process::Command;

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    // A packaged copy may lie inside someone else's repository, which does not track this file.
    let commit = output("git", &["ls-files", "--error-unmatch", "build.rs"])
        .and_then(|_| output("git", &["rev-parse", "--short=12", "HEAD"]));
    let log = output("git", &["rev-parse", "--path-format=absolute", "--git-path", "logs/HEAD"]);
    if let Some(log) = log.filter(|log| std::path::Path::new(log).exists()) {
        println!("cargo::rerun-if-changed={log}");
    }
    let compiler = output(&variable("RUSTC"), &["--version"]);
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=EDDYLAB_COMMIT={}", commit.unwrap_or_default());
    println!("cargo::rustc-env=EDDYLAB_COMPILER={}", compiler.unwrap_or_default());
    println!("cargo::rustc-env=EDDYLAB_TARGET={}", variable("TARGET"));
    println!("cargo::rustc-env=EDDYLAB_OPTIMISATION={}", variable("OPT_LEVEL"));
}
