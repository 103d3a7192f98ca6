//! Exported solvers, run without eddylab. The page's tests run the WGSL.

use std::process::Command;

use serde_json::Value;

use crate::devices::software;
use crate::fixture::{Fixture, rough};

fn manifest(fixture: &Fixture, folder: &str) -> Value {
    serde_json::from_str(&fixture.text(&format!("{folder}/manifest.json"))).unwrap()
}

/// The largest error over the tolerance, when Mesa runs a folder of GLSL.
fn on_mesa(fixture: &Fixture, folder: &str) -> f64 {
    fixture.write("run.py", include_str!("run_glsl.py"));
    let python = std::env::var("EDDYLAB_PYTHON").unwrap_or("python3".to_owned());
    let ran = Command::new(python)
        .args(["run.py", folder])
        .current_dir(fixture.path(""))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{folder}: {}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8_lossy(&ran.stdout).trim().parse().unwrap()
}

#[test]
fn what_cannot_be_exported_is_refused_before_any_file() {
    let fixture = Fixture::new();
    for (flags, words) in [
        ("--solver gauss-seidel", "`red-black`"),
        ("--solver mgpcg --scene dam-break", "changes from frame to frame"),
        ("--solver mgpcg --scene snowball", "no pressure"),
        ("--solver mgpcg --device cpu", "a GPU"),
        ("--solver mgpcg --grid 100000", "too large"),
    ] {
        fixture.fail(&format!("export --max-iters 2 --out o {flags}"), 2, &[words]);
        assert!(!fixture.path("o").exists(), "{flags}");
    }
}

#[test]
#[ignore = "needs Mesa and NumPy; `cargo xtask test` installs them and runs this"]
fn glsl_gives_the_measured_iterates_from_its_manifest_alone() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[9, 14], &rough(126));
    fixture.write_array(
        "w.npy",
        &[9, 14],
        &Vec::from_iter(rough(126).iter().map(|own| 0.5 + own.abs())),
    );
    let cases = [
        "mgpcg+previous --max-iters 2 --grid 70x45 --scene obstacles",
        "jacobi+previous:scale=0.8 --max-iters 15 --grid 33x20",
        "red-black+advected --max-iters 3 --grid 9x8x7",
        "chebyshev+projected --max-iters 5 --grid 24 --scene wake",
        "multigrid+extrapolated --max-iters 1 --grid 40 --precision f16",
        "cg+previous --max-iters 4 --rhs b.npy --weights w.npy --sides x=periodic,y+=open",
    ];
    for (number, flags) in cases.iter().enumerate() {
        fixture.succeed(&format!("export --to glsl --out {number} --solver {flags}"));
        let error = on_mesa(&fixture, &number.to_string());
        assert!(error < 0.5, "{flags}: {error} of the tolerance");
    }
    // The test can fail: without its last pass of sweeps, the solver gives other iterates.
    let mut cut = manifest(&fixture, "1");
    let first = cut["solves"][0].as_array_mut().unwrap();
    first.remove(first.len() - 2);
    fixture.write("1/manifest.json", cut.to_string());
    assert!(on_mesa(&fixture, "1") > 10.0);
}

#[test]
#[ignore = "needs an adapter and glslang; `cargo xtask test` installs them and runs this"]
fn hlsl_compiles_and_msl_says_that_it_is_untested() {
    let (fixture, line) =
        (Fixture::new(), "export --solver mgpcg+advected --max-iters 2 --grid 64");
    let other = "export --solver chebyshev+projected --max-iters 3 --grid 8x8x8";
    let kernels = [(line, "hlsl"), (other, "other")].map(|(line, folder)| {
        fixture.succeed(&format!("{line} --to hlsl --out {folder}"));
        let own = manifest(&fixture, folder)["kernels"].as_object().unwrap().clone();
        Vec::from_iter(own.into_values().map(|kernel| (folder, kernel)))
    });
    assert!(kernels.iter().all(|own| own.len() > 8));
    for (folder, kernel) in kernels.concat() {
        let [file, entry] = ["file", "entry"].map(|key| kernel[key].as_str().unwrap());
        let mut compiler = Command::new("glslangValidator");
        compiler
            .args(["-D", "-V", "-S", "comp", "-e", entry, file])
            .current_dir(fixture.path(folder));
        let ran = compiler.output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stdout));
    }
    assert!(fixture.succeed(&format!("{line} --to msl --out msl")).stdout.contains("untested"));
    assert!(fixture.text("msl/README.md").contains("untested"));
    for kernel in manifest(&fixture, "msl")["kernels"].as_object().unwrap().values() {
        let source = fixture.text(&format!("msl/{}", kernel["file"].as_str().unwrap()));
        let slots = kernel["bindings"].as_array().unwrap().len();
        assert!(
            source.contains("[[buffer(0)]]") && !source.contains(&format!("[[buffer({slots})]]"))
        );
    }
    fixture.fail(&format!("{line} --to wgsl --out msl"), 2, &["--force"]);
}

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn tune_ends_with_a_command_that_exports_its_winner() {
    let fixture = Fixture::new();
    let flags = "--grid 16 --frames 2 --methods multigrid --guesses previous --precision f32 --obstacle ball:x=0.2";
    let tuned = fixture
        .succeed(&format!("tune --max-divergence 1 {flags} --device {}", software(&fixture)));
    let command = tuned.stdout.lines().last().unwrap().strip_prefix("eddylab ").unwrap();
    assert!(command.contains("--scene obstacles") && command.contains("ball:x=0.2"), "{command}");
    fixture.succeed(&format!("{command} --out o"));
    let written = manifest(&fixture, "o");
    let (solver, cap) = (written["solver"].as_str().unwrap(), &written["iterations"]);
    assert!(tuned.stdout.contains(&format!("use `--solver {solver} --max-iters {cap} ")));
    assert_eq!(written["grid"][0], 16);
}
