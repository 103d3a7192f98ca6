//! A folder to work in.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some tests run only on Linux"))]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_eddylab");

pub struct Fixture {
    folder: tempfile::TempDir,
    program: PathBuf,
    environment: Vec<(&'static str, OsString)>,
}

/// A server on loopback, which ends with the test.
pub struct Server(Child);

impl Server {
    pub fn free_port() -> u16 {
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
    }

    pub fn start(command: &mut Command, port: u16) -> Self {
        let server = Self(command.spawn().unwrap());
        let is_up = |_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        };
        assert!((0..600).any(is_up), "{command:?} does not listen");
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Asked to end, a server takes its helpers with it.
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

/// One of the crate's example programs. `cargo test` builds them, unless it is told one test to build.
pub fn example(name: &str) -> PathBuf {
    let path = PathBuf::from(PROGRAM)
        .with_file_name("examples")
        .join(name)
        .with_extension(std::env::consts::EXE_EXTENSION);
    assert!(path.exists(), "run `cargo build --example {name}` first");
    path
}

/// A sample of a stored format, as a word of a command.
pub fn stored(name: &str) -> String {
    shlex::try_quote(&format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .into_owned()
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            status: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")),
            stdout,
            stderr,
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}", self.stderr))
    }
}

impl Fixture {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            program: PROGRAM.into(),
            environment: Vec::new(),
        }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.environment.push((name, value.into()));
        self
    }

    pub fn with_program(self, program: PathBuf) -> Self {
        Self { program, ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Another process writes it, so that no other test's child can hold it open while it runs.
    pub fn write_script(&self, name: &str, text: &str) {
        self.write(&format!("{name}.draft"), text);
        let paths = [self.path(&format!("{name}.draft")), self.path(name)];
        assert!(Command::new("install").args(paths).status().unwrap().success());
    }

    /// The records of a run, in the order of its plan.
    pub fn records(&self, run: &str) -> Vec<Value> {
        let text = self.text(&format!("{run}/records.jsonl"));
        let mut records: Vec<Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        records.sort_by_key(|record| record["place"].as_u64());
        records
    }

    /// Writes the records of a run again, with each changed. One that becomes null is left out.
    pub fn rewrite(&self, run: &str, to: &str, change: impl Fn(&mut Value)) {
        let mut records = self.records(run);
        records.iter_mut().for_each(change);
        let kept = records.iter().filter(|record| !record.is_null());
        self.write(to, kept.map(|record| format!("{record}\n")).collect::<String>());
    }

    /// Every file in a folder and those within it, by its name from the fixture.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.path(folder)).unwrap().flatten() {
            let name = format!("{folder}/{}", entry.file_name().display());
            match entry.path().is_dir() {
                true => files.extend(self.files(&name)),
                false => drop(files.insert(name.clone(), self.read(&name))),
            }
        }
        files
    }

    /// Runs a command from a shell script, which calls it as `"$@"`.
    #[cfg(unix)]
    pub fn run_within(&self, script: &str, line: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh"]).arg(&self.program).args(shlex::split(line).unwrap());
        Ran::of(shell.current_dir(&self.folder).envs(self.environment.clone()))
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Writes a `.npy` by hand, so that its header may say anything.
    pub fn write_raw(&self, name: &str, dtype: &str, fortran: bool, shape: &[usize], data: &[u8]) {
        let shape: String = shape.iter().map(|n| format!("{n},")).collect();
        let order = if fortran { "True" } else { "False" };
        let header =
            format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
        self.write(
            name,
            [
                b"\x93NUMPY\x01\x00",
                &(header.len() as u16).to_le_bytes()[..],
                header.as_bytes(),
                data,
            ]
            .concat(),
        );
    }

    pub fn write_array(&self, name: &str, shape: &[usize], values: &[f64]) {
        let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.write_raw(name, "<f8", false, shape, &data);
    }

    pub fn read_array(&self, name: &str) -> Vec<f64> {
        let bytes = self.read(name);
        let open = || npyz::NpyFile::new(&bytes[..]).unwrap();
        open().into_vec().unwrap_or_else(|_| {
            open().into_vec::<f32>().unwrap().into_iter().map(f64::from).collect()
        })
    }

    /// The values of an array in a legacy VTK file.
    pub fn field(&self, file: &str, name: &str, count: usize) -> Vec<f32> {
        let bytes = self.read(file);
        let after = |heading: String| {
            bytes
                .windows(heading.len())
                .position(|own| own == heading.as_bytes())
                .map(|start| start + heading.len())
        };
        let start =
            after(format!("{name} 1 {count} float\n")).or(after(format!("VECTORS {name} float\n")));
        bytes[start.unwrap()..].as_chunks().0[..count]
            .iter()
            .map(|bytes| f32::from_be_bytes(*bytes))
            .collect()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(&self.folder)
            .envs(self.environment.clone());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn succeed(&self, line: &str) -> Ran {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
        ran
    }

    /// The command must end with `status`, and say each of `words`.
    #[track_caller]
    pub fn fail(&self, line: &str, status: i32, words: &[&str]) -> Ran {
        let ran = self.run(line);
        assert_eq!(ran.status, status, "{line}: {}", ran.stderr);
        assert!(
            words.iter().all(|word| ran.stderr.contains(word)),
            "{line}: {words:?} in {}",
            ran.stderr
        );
        ran
    }

    /// The x of `solve` with some flags.
    #[track_caller]
    pub fn solve(&self, flags: &str) -> Vec<f64> {
        self.succeed(&format!("solve {flags} --tol 1e-11 --out x.npy --force"));
        self.read_array("x.npy")
    }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let size = expected.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-8 * size);
    assert!(is_close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// Whole numbers from -5 to 5 with no pattern along a row.
pub fn rough(count: usize) -> Vec<f64> {
    (0..count).map(|n| ((n * n * 7 + n * 3) % 11) as f64 - 5.0).collect()
}

/// Waits until something holds, for up to two minutes.
#[cfg(unix)]
#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let pause = |_: &usize| std::thread::sleep(std::time::Duration::from_millis(10));
    assert!((0..12_000).inspect(pause).any(|_| holds()), "it never came about that {what}");
}

/// Sends a signal to a process.
#[cfg(unix)]
pub fn signal(name: &str, process: &Child) {
    let script = format!("kill -{name} {}", process.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}
