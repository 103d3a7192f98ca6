//! Every way to install, each outside the checkout and each ending with `eddylab reproduce`. Those
//! from a git URL take the last commit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{self, Result, cargo, command};

const CRATES: [&str; 9] = [
    "eddylab-solvers",
    "eddylab-simulation",
    "eddylab-gpu",
    "eddylab-lab",
    "eddylab-render",
    "eddylab-probe",
    "eddylab-formats",
    "eddylab-report",
    "eddylab",
];
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The most crates that the solver library may bring, without its default features.
const MOST_DEPENDENCIES: usize = 40;

/// A folder outside the checkout. All builds share one `target`, and use the dev profile, which
/// makes them several times quicker.
struct Elsewhere(PathBuf);

impl Drop for Elsewhere {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl Elsewhere {
    fn enter<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", shell::root().join("target/installs"))
            .env_remove("PYTHONPATH")
    }

    fn run(&self, command: &mut Command) -> Result {
        shell::run(self.enter(command))
    }

    fn reproduce(&self, root: &str) -> Result {
        let (program, claims) =
            (self.0.join(root).join("bin/eddylab"), format!("{root}/run/claims.json"));
        self.run(&mut command(program, &format!("reproduce --trial --out {root}/run")))?;
        let found =
            fs::read_to_string(self.0.join(&claims)).is_ok_and(|text| text.contains("speedup-4x"));
        found.then_some(()).ok_or(format!("{claims} has no verdicts"))
    }

    fn url() -> String {
        format!("file://{}", shell::root().display())
    }

    fn by_git(&self) -> Result {
        self.run(cargo("install --debug --locked --root by-git eddylab --git").arg(Self::url()))?;
        self.reproduce("by-git")
    }

    /// The crates stand in for the registry's, which they are not yet in.
    fn by_crates(&self) -> Result {
        let packages = CRATES.map(|name| format!("--package {name}")).join(" ");
        shell::run(&mut cargo(&format!("package --locked --allow-dirty --no-verify {packages}")))?;
        let mut install =
            cargo(&format!("install --debug --root by-crates --path eddylab-{VERSION}"));
        for name in CRATES {
            self.run(
                command("tar", "xzmf")
                    .arg(shell::root().join(format!("target/package/{name}-{VERSION}.crate"))),
            )?;
            install.arg(format!("--config=patch.crates-io.{name}.path='{name}-{VERSION}'"));
        }
        self.run(&mut install).and_then(|()| self.reproduce("by-crates"))
    }

    /// The example that opens the library's documentation, as a user's program.
    fn library_alone(&self) -> Result {
        let write = || -> std::io::Result<()> {
            let documented =
                fs::read_to_string(self.0.join(format!("eddylab-solvers-{VERSION}/src/lib.rs")))?;
            let example = documented
                .split("```")
                .nth(1)
                .unwrap_or_default()
                .replace("//! # ", "")
                .replace("//!", "");
            fs::create_dir_all(self.0.join("user/src"))?;
            fs::write(
                self.0.join("user/src/main.rs"),
                format!("fn main() -> Result<(), eddylab_solvers::Error> {{{example}}}"),
            )?;
            let dependency = format!(
                "eddylab-solvers = {{ path = '../eddylab-solvers-{VERSION}', default-features = false }}"
            );
            fs::write(
                self.0.join("user/Cargo.toml"),
                format!(
                    "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\n{dependency}\n"
                ),
            )
        };
        write().map_err(|cause| cause.to_string())?;
        self.run(&mut cargo("run --manifest-path user/Cargo.toml"))?;
        let tree = shell::output(self.enter(&mut cargo(
            "tree --edges normal --prefix none --manifest-path user/Cargo.toml",
        )))?;
        let count = tree
            .lines()
            .filter_map(|line| line.split(' ').next())
            .collect::<std::collections::HashSet<_>>()
            .len()
            - 2;
        println!("The solver library brings {count} crates.");
        (count <= MOST_DEPENDENCIES)
            .then_some(())
            .ok_or(format!("that is more than {MOST_DEPENDENCIES}"))
    }

    fn by_pip(&self, root: &str, what: &str) -> Result {
        self.run(&mut command("python3", &format!("-m venv {root}")))?;
        let python = self.0.join(root).join("bin/python");
        self.run(
            command(&python, "-m pip install --quiet")
                .arg(what)
                .env("MATURIN_PEP517_ARGS", "--profile dev"),
        )?;
        self.run(
            command(python, "-c")
                .arg("import eddylab; assert abs(eddylab.solve([[1, -1]]).x[0, 0] - 0.5) < 1e-9"),
        )?;
        self.reproduce(root)
    }

    fn by_wheel(&self, python: &Path) -> Result {
        let mut build = command(python, "-m maturin build --out");
        shell::run(self.enter(build.arg(self.0.join("wheels"))).current_dir(shell::root()))?;
        let wheels = fs::read_dir(self.0.join("wheels")).into_iter().flatten().flatten();
        match &Vec::from_iter(wheels.map(|entry| entry.path().display().to_string()))[..] {
            [wheel] if wheel.contains("abi3") => self.by_pip("by-wheel", wheel),
            wheels => Err(format!("there must be one abi3 wheel, not {wheels:?}")),
        }
    }
}

pub fn run(python: &Path) -> Result {
    let elsewhere =
        Elsewhere(std::env::temp_dir().join(format!("eddylab-installs-{}", std::process::id())));
    fs::create_dir_all(&elsewhere.0).map_err(|cause| cause.to_string())?;
    elsewhere.by_wheel(python)?;
    elsewhere.by_pip("by-pip-git", &format!("git+{}", Elsewhere::url()))?;
    elsewhere.by_git()?;
    elsewhere.by_crates()?;
    elsewhere.library_alone()
}
