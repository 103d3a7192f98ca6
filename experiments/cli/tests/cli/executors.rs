//! The commands on an executor that waits in every step and keeps its fields to itself.

use serde_json::{Value, json};

use crate::fixture::{Fixture, example, stored};

/// The time of every stage on that executor.
const STAGE_NANOSECONDS: u64 = 1_234_000;

fn fixtures() -> [Fixture; 2] {
    [Fixture::new(), Fixture::new().with_program(example("remote_executor"))]
}

/// Removes all that depends on a clock or a machine, and returns the times of the stages.
fn take_times(value: &mut Value) -> Vec<u64> {
    let mut times = Vec::new();
    if let Value::Object(fields) = value {
        if let Some(Value::Object(mut stages)) = fields.remove("nanoseconds") {
            stages.remove("pixels");
            times.extend(
                stages.values().flat_map(|own| own.as_array().unwrap()).flat_map(Value::as_u64),
            );
        }
        for key in ["provenance", "plan", "load", "conditions", "peak_bytes"] {
            fields.remove(key);
        }
        times.extend(fields.values_mut().flat_map(take_times));
    }
    times.extend(value.as_array_mut().into_iter().flatten().flat_map(take_times));
    times
}

/// The records of a command on the CPU and on the other executor, without their times.
fn records_of(fixtures: &[Fixture; 2], line: &str) -> [Vec<Value>; 2] {
    let [mut cpu, mut remote] = fixtures.each_ref().map(|fixture| {
        fixture.succeed(&format!("{line} --out run --force"));
        fixture.records("run")
    });
    assert!(remote.iter().all(|own| own["provenance"]["device"] == "test executor"));
    assert!(remote.iter().all(|own| own["provenance"]["emulated"] == true));
    assert!(!json!(remote).to_string().contains("\"failed\""), "{line}");
    let times = Vec::from_iter(remote.iter_mut().flat_map(take_times));
    assert!(!times.is_empty() && times.iter().all(|&time| time == STAGE_NANOSECONDS), "{line}");
    cpu.iter_mut().for_each(|record| drop(take_times(record)));
    [cpu, remote]
}

const EVERY_MEASURE: &str = r#"version = 1
[axes]
grid = "18x13"
seeds = 2
[protocol]
frames = 5
rounds = 2
seconds = 0
[[variant]]
method = ["jacobi+advected", "mgpcg+projected"]
scene = ["paddle", "dam-break"]
protocol = ["closed-loop", "replay"]
precision = ["f32", "f64"]
[[variant]]
measure = "live"
method = "red-black+previous"
cap = 7
[[variant]]
measure = "curve"
method = "cg+previous"
frames = 1
[[variant]]
measure = "pressure"
method = "jacobi"
cap = 3
frames = 1
[[variant]]
measure = "still"
method = "auto"
[[variant]]
measure = "motion"
transfer = "apic"
scene = "disc"
frames = 2
"#;

#[test]
fn a_sweep_gives_the_same_counts_and_errors() {
    let fixtures = fixtures();
    fixtures.iter().for_each(|fixture| fixture.write("all.toml", EVERY_MEASURE));
    let trace = format!("sweep --scene {} --methods cg --seeds 1", stored("trace-1"));
    for (line, count) in [("sweep all.toml --jobs 2", 42), (&*trace, 2)] {
        let [cpu, remote] = records_of(&fixtures, line);
        assert_eq!(cpu.len(), count);
        assert_eq!(cpu, remote);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_probe_gives_the_same_counts_and_errors() {
    let line = "phone --via local --cool-down 0 sweep --methods jacobi,mgpcg --grids 12 --frames 4 --seeds 1";
    let [cpu, remote] = records_of(&fixtures(), line);
    assert_eq!(cpu, remote);
}

/// Later trials depend on the times, but the first take one iteration of each method.
#[test]
fn a_search_starts_with_the_same_trials_and_finds_a_winner() {
    let line = "tune --budget 50ms --grid 12 --frames 3 --methods mgpcg,cg --guesses previous";
    let [cpu, remote] = records_of(&fixtures(), line);
    assert_eq!(cpu[..3], remote[..3]);
    assert!(remote.iter().any(|record| record["experiment"] == "tune-confirmation"));
}

#[test]
fn simulations_and_validation_give_the_same_files() {
    for line in [
        "simulate paddle --grid 20x14 --frames 4 --formats vtk",
        "simulate disc --grid 16 --frames 3",
        "validate still-tank --grid 8",
    ] {
        let [cpu, remote] = fixtures().map(|fixture| {
            fixture.succeed(&format!("{line} --out out"));
            let mut files = fixture.files("out");
            files.retain(|name, _| name.ends_with(".vtk") || name.ends_with(".csv"));
            files
        });
        assert!(!cpu.is_empty() && cpu == remote, "{line}");
    }
}
