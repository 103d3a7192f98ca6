//! A report over very many records.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;

use eddylab::embedding::{self, Host, Invocation};
use eddylab_lab::record::{Measurement, Record};
use eddylab_solvers::Registry;

use crate::Result;
use crate::memory::{own_peak_bytes, peak_of};
use crate::race::{Lap, digits, heading, race, row};

const FOLDER: &str = "target/peers/report";
const CASES: usize = 20_000;
const SEEDS: usize = 5;

/// One record of a default sweep, copied to every case and seed. The cases differ in their cap.
fn write_records(path: &str) -> Result {
    let mut sweep = Command::new("target/release/eddylab");
    sweep.args(["sweep", "--methods=gauss-seidel", "--guesses=advected", "--seeds=1", "--force"]);
    if !sweep.arg(format!("--out={FOLDER}/sample")).stdout(Stdio::null()).status()?.success() {
        return Err("the sample sweep failed".into());
    }
    let mut record = Record::parse(&fs::read_to_string(format!("{FOLDER}/sample/records.jsonl"))?)?;
    let mut file = BufWriter::new(File::create(path)?);
    for place in 0..CASES * SEEDS {
        let Measurement::Run(run) = &mut record.measurement else { return Err("no run".into()) };
        (run.case.cap, run.case.seed) = (Some(1000 + place / SEEDS), (place % SEEDS) as u64);
        record.place = place;
        file.write_all(record.line().as_bytes())?;
    }
    Ok(file.into_inner()?.sync_all()?)
}

pub fn run() -> Result {
    heading("A report over 100,000 records", &["Records", "Time", "Memory"]);
    let path = format!("{FOLDER}/records.jsonl");
    write_records(&path)?;
    let mut peak = 0.0;
    let turn = || {
        let mut found = Ok(0.0);
        let lap = Lap::of_work(|| found = peak_of(&["--memory-of-report", &path]));
        peak = found? / 1e6;
        Ok(lap)
    };
    let [laps] = race(3, [Box::new(turn)]);
    row(&[
        &format!("{} GB", digits(fs::metadata(&path)?.len() as f64 / 1e9)),
        &laps.show(),
        &format!("{} MB", digits(peak)),
    ]);
    Ok(fs::remove_dir_all(FOLDER)?)
}

/// Under a host, a command prints nothing.
struct Silent;

impl Host for Silent {
    fn origins(&self) -> Vec<eddylab_lab::record::Origin> {
        Vec::new()
    }

    fn warn(&self, _: String) {}

    fn is_interrupted(&self) -> bool {
        false
    }
}

/// Runs `eddylab report` in this process, and prints its peak.
pub fn print_own_memory(path: &str) -> Result {
    let (binary, out) = (std::env::current_exe()?, format!("--out={FOLDER}/out"));
    let arguments = ["report", path, &out, "--force"].map(Into::into).into();
    let (program, host) = (vec![binary.clone().into()], Some(Arc::new(Silent) as _));
    embedding::call(Registry::standard(), Invocation { program, binary, arguments, host })?;
    println!("{}", own_peak_bytes()?);
    Ok(())
}
