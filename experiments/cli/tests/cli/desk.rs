//! A folder to work in.

use std::fs;
use std::path::PathBuf;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

pub struct Desk(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}", self.stderr))
    }
}

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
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

    pub fn run(&self, line: &str) -> Ran {
        let output = cargo_bin_cmd!("eddylab")
            .args(shlex::split(line).unwrap())
            .current_dir(&self.0)
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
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

/// Whole numbers from 0 to 10 with no pattern along a row.
pub fn rough(count: usize) -> Vec<f64> {
    (0..count).map(|n| ((n * n * 7 + n * 3) % 11) as f64).collect()
}
