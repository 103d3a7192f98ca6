//! Running other programs from the root of the repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub type Result<T = ()> = std::result::Result<T, String>;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

pub fn cargo(arguments: &str) -> Command {
    command(std::env::var_os("CARGO").unwrap_or("cargo".into()), arguments)
}

pub fn run(command: &mut Command) -> Result {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let shown = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    eprintln!("$ {shown}");
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{shown}` failed ({status})")),
        Err(cause) => Err(format!("cannot run `{shown}`: {cause}")),
    }
}

/// Runs two tasks at once, each to its end.
pub fn together(first: impl FnOnce() -> Result + Send, second: impl FnOnce() -> Result) -> Result {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(second)
    })
}

pub fn succeeds(command: &mut Command) -> bool {
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .is_ok_and(|status| status.success())
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|cause| format!("cannot run `{name}`: {cause}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(format!("`{name}` failed: {}", String::from_utf8_lossy(&output.stderr))),
    }
}

/// Whether there is such a program on the path, or such a file.
pub fn exists(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&path).any(|folder| folder.join(&name).exists())
}

/// Installs the Debian packages that hold a program, unless it is there.
pub fn require(program: &str, packages: &str) -> Result {
    if exists(program) { Ok(()) } else { install(packages) }
}

/// Installs Debian packages, if that needs no password. Otherwise it says what to install.
pub fn install(packages: &str) -> Result {
    let is_root = command("id", "-u").output().is_ok_and(|output| output.stdout == b"0\n");
    let apt = |arguments: &str| match is_root {
        true => run(command("apt-get", arguments).env("DEBIAN_FRONTEND", "noninteractive")),
        false => run(&mut command("sudo", &format!("--non-interactive apt-get {arguments}"))),
    };
    let installed = apt("update -qq")
        .and_then(|()| apt(&format!("install -qq --yes --no-install-recommends {packages}")));
    installed.map_err(|cause| format!("{cause}; install {packages}, or their equivalents"))
}

/// The Python of the virtual environment `target/<name>`, with a file of requirements installed.
pub fn python(name: &str, requirements: &str) -> Result<PathBuf> {
    let python = root().join(format!("target/{name}/bin/python"));
    if !succeeds(&mut command(&python, "-m pip --version")) {
        let create = || run(&mut command("python3", &format!("-m venv --clear target/{name}")));
        create().or_else(|_| install("python3-venv").and_then(|()| create()))?;
    }
    run(&mut command(
        &python,
        &format!("-m pip install -q --disable-pip-version-check -r {requirements}"),
    ))?;
    Ok(python)
}

/// Installs packages from conda-forge in a folder. `None` if there is nothing to do that with.
pub fn from_conda(prefix: &Path, packages: &str) -> Option<Result> {
    let program = ["micromamba", "mamba", "conda"].into_iter().find(|program| exists(program))?;
    let arguments =
        format!("create --yes --quiet --override-channels --channel conda-forge {packages}");
    Some(run(command(program, &arguments).arg("--prefix").arg(prefix)))
}
