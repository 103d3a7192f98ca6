//! The commands on a GPU, and in f16.

use serde_json::Value;

use crate::fixture::{Fixture, rough, stored};

/// The first word of the software adapter's name.
pub fn software(fixture: &Fixture) -> String {
    let adapters = fixture.succeed("list --json").json()["adapters"].clone();
    let own = adapters.as_array().unwrap().iter().find(|own| own["software"] == true);
    own.expect("a software adapter")["name"].as_str().unwrap().split(' ').next().unwrap().to_owned()
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_adapter_nothing_falls_back_on_the_cpu() {
    // Its programs find no driver.
    let fixture = Fixture::new().with("VK_ICD_FILENAMES", "none").with("VK_DRIVER_FILES", "none");
    fixture.write_array("b.npy", &[6, 5], &rough(30));
    for line in [
        "solve --rhs b.npy",
        "simulate --out o",
        "sweep --out o",
        "tune --budget 1ms --out o",
        "validate --out o",
        "export --solver mgpcg --max-iters 2 --out o",
        "reproduce --out o",
    ] {
        fixture.fail(&format!("{line} --device gpu"), 2, &["no adapter was found"]);
        assert!(!fixture.path("o").exists(), "{line}");
    }
    assert_eq!(fixture.succeed("list --json").json()["adapters"], serde_json::json!([]));
    fixture.succeed("sweep --device gpu --dry-run");
}

#[test]
fn what_has_no_gpu_or_f16_form_is_refused() {
    let fixture = Fixture::new();
    fixture.fail("simulate disc --precision f16", 2, &["--precision", "f32 or f64"]);
    fixture.fail("sweep --transfers apic --precision f16", 2, &["f16", "f32 or f64"]);
    fixture.fail("sweep --device gpu --implementation plain", 2, &["plain"]);
    fixture.fail(
        "tune --budget 1ms --device gpu --methods gauss-seidel",
        2,
        &["--methods", "`red-black`"],
    );
    fixture.fail("reproduce --only mpm --device gpu", 2, &["--device"]);
}

#[test]
fn f16_stagnates_at_its_own_floor_and_says_so() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[16, 16], &rough(256));
    assert_eq!(
        fixture.succeed("solve --rhs b.npy --precision f16 --json").json()["stop"],
        "converged"
    );
    for solver in ["auto", "mgpcg", "red-black"] {
        fixture.fail(
            &format!("solve --rhs b.npy --precision f16 --tol 1e-6 --solver {solver}"),
            1,
            &["rounding x to f16"],
        );
    }
    fixture.succeed("sweep --precision f16,f32 --methods mgpcg+previous --caps 4 --grids 24 --frames 4 --seeds 1 --untimed --out run");
    let left = Vec::from_iter(
        fixture
            .records("run")
            .iter()
            .map(|own| own["run"]["frames"][3]["divergence"].as_f64().unwrap()),
    );
    assert!(left[0] > 100.0 * left[1], "{left:?}");
}

const EVERY_MEASURE: &str = r#"version = 1
[axes]
grid = "18x13"
seeds = 1
[protocol]
frames = 4
rounds = 2
timed_frames = 2
seconds = 0
[[variant]]
method = ["jacobi+advected", "mgpcg+projected"]
scene = ["paddle", "dam-break"]
protocol = ["closed-loop", "replay"]
precision = ["f32", "f64"]
[[variant]]
measure = "live"
method = "red-black+previous"
precision = "f16"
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
"#;

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_sweep_gives_the_cpus_counts_and_labels_a_software_adapter() {
    let fixture = Fixture::new();
    let name = software(&fixture);
    fixture.write("all.toml", EVERY_MEASURE);
    let trace = format!("sweep --scene {} --methods cg,gauss-seidel --seeds 1", stored("trace-1"));
    for (line, count) in [("sweep all.toml --jobs 2", 20), (&*trace, 4)] {
        let printed =
            fixture.succeed(&format!("{line} --device cpu,{name} --out run --force")).stdout;
        assert!(
            printed.contains("is a software adapter") && printed.contains("(software)"),
            "{printed}"
        );
        let (gpu, cpu): (Vec<Value>, _) =
            fixture.records("run").into_iter().partition(|own| own["adapter"].is_object());
        assert_eq!([cpu.len(), gpu.len()], [count; 2]);
        for record in &gpu {
            assert!(record["adapter"]["software"] == true && record["adapter"]["api"] == "vulkan");
            let (run, mut case) = (&record["run"], record["run"]["case"].clone());
            let Some(backend) = case["backend"].as_str().map(str::to_owned) else {
                assert!(
                    !record.to_string().contains("failed") && record["lost"].is_null(),
                    "{record}"
                );
                continue;
            };
            assert_eq!(
                record["pressure_only"] == true,
                case["precision"] == "f64" || case["scene"] == "dam-break"
            );
            if backend.starts_with("gauss-seidel") {
                assert!(run["status"]["failed"].as_str().unwrap().contains("`red-black`"));
                continue;
            }
            case.as_object_mut().unwrap().remove("device");
            let twin = &cpu.iter().find(|own| own["run"]["case"] == case).unwrap()["run"];
            let total = |run: &Value| {
                run["frames"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|own| own["iterations"].as_f64().unwrap())
                    .sum::<f64>()
            };
            assert!(
                run["status"] == "completed"
                    && (total(run) - total(twin)).abs() <= 1.0 + 0.02 * total(twin),
                "{run}\n{twin}"
            );
        }
    }
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_solve_simulation_and_validation_run_there() {
    let fixture = Fixture::new();
    let device = format!("--device {}", software(&fixture));
    fixture.write_array("b.npy", &[16, 19], &rough(304));
    let solved = fixture.succeed(&format!("solve --rhs b.npy --tol 1e-11 {device} --json")).json();
    assert!(
        solved["relative_residual"].as_f64().unwrap() <= 1e-11
            && solved["delegate"] == "mgpcg:cycle=v"
    );
    assert!(
        solved["caveat"].as_str().unwrap().contains("software")
            && solved["warm_up_seconds"].is_number()
    );
    fixture.succeed(&format!("solve --rhs b.npy --precision f16 --solver jacobi {device}"));
    fixture.fail(
        &format!("solve --rhs b.npy --solver pcg {device}"),
        2,
        &["no GPU form", "`mgpcg`"],
    );
    fixture.fail("solve --rhs b.npy --device voodoo", 2, &["unknown device `voodoo`", "cpu, gpu"]);
    let simulated = fixture
        .succeed(&format!("simulate torch --grid 20x24 --frames 4 --trace {device} --json --out s"))
        .json();
    assert!(
        simulated["largest_relative_residual"].as_f64().unwrap() <= 1e-4
            && simulated["adapter"]["software"] == true
    );
    fixture.succeed(&format!("validate slotted-disc still-tank --grid 12 {device} --out v"));
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_search_covers_devices_and_precisions_and_reproduce_asks_the_papers_question() {
    let fixture = Fixture::new();
    let name = software(&fixture);
    let line = format!(
        "tune --budget 20ms --grid 12 --frames 2 --methods mgpcg --guesses previous --device cpu,{name} --json --out t"
    );
    let found = fixture.succeed(&line).json();
    assert!(
        found["tuning"]["winner"]["device"].is_string()
            && found["tuning"]["recipe"]["device"] == found["tuning"]["winner"]["device"]
    );
    let recipes = fixture.records("t").into_iter().filter(|own| own["experiment"] == "tune-recipe");
    let settings = std::collections::HashSet::<_>::from_iter(recipes.map(|own| {
        format!("{} {}", own["live"]["case"]["device"], own["live"]["case"]["precision"])
    }));
    assert_eq!(settings.len(), 4);
    let table = std::fs::read_to_string(fixture.path("t/tables/confirmation.csv")).unwrap();
    assert!(table.contains(" f16 (software),") && table.contains("cpu f16,"), "{table}");
    let report = fixture
        .succeed(&format!("reproduce --only gpu --trial --device {name} --json --out r"))
        .json();
    assert!(report["gpu"]["findings"][0]["iterations_ratio"].as_f64().unwrap() > 0.0);
    assert!(report["caveat"].as_str().unwrap().contains("software adapter"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn a_probe_measures_a_gpu() {
    let fixture = Fixture::new();
    let (name, phone) = (software(&fixture), "phone --via local --unpinned --trial --grids 16");
    fixture.succeed(&format!("{phone} --device {name} --out run"));
    let records = fixture.records("run");
    let loops = Vec::from_iter(records.iter().filter(|own| own["experiment"] == "budget"));
    assert!(
        loops
            .iter()
            .all(|own| own["adapter"]["software"] == true && own["live"]["status"] == "completed")
    );
    assert_eq!(loops[0]["live"]["case"]["backend"], "red-black+advected");
    let ran = fixture.run(&format!("{phone} --device voodoo --out none"));
    assert!(ran.status != 0 && ran.stderr.contains("voodoo"), "{}", ran.stderr);
}
