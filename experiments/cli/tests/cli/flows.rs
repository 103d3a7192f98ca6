use crate::fixture::Fixture;

#[test]
fn every_kind_of_flow_runs_in_2d_and_3d_and_moves() {
    let fixture = Fixture::new();
    for scene in ["plume", "wake", "torch", "fireball", "dam-break", "drop", "tank"] {
        for grid in ["32x24", "16x12x8"] {
            let line = format!(
                "simulate {scene} --grid {grid} --frames 12 --every 11 --scale 2 --out o --force --json"
            );
            assert!(
                fixture.succeed(&line).json()["largest_relative_residual"].as_f64().unwrap()
                    <= 1e-4,
                "{line}"
            );
            assert!(fixture.read("o/frame-0000.png") != fixture.read("o/frame-0001.png"), "{line}");
        }
    }
}

#[test]
fn a_scene_file_of_a_still_pool_gives_hydrostatic_fields() {
    let fixture = Fixture::new();
    fixture.write("pool.toml", "version = 1\ngrid = \"8x8\"\nliquid = \"block:y=0,width=1,height=1\"\ngravity = 2\ntransfer = \"flip\"\n");
    fixture.succeed("simulate pool.toml --frames 2 --tol 1e-8 --formats vtk,ply --out o");
    let field = |name, count| fixture.field("o/fields-0001.vtk", name, count);
    let [pressure, kind] = ["pressure", "kind"].map(|name| field(name, 64));
    assert!((pressure[0] - 2.0 * (0.5 - 1.0 / 16.0)).abs() < 1e-5, "{}", pressure[0]);
    assert_eq!([kind[31], kind[32]], [0.0, 2.0]);
    assert!(field("velocity", 192).iter().all(|speed| speed.abs() < 1e-6));
    assert!(
        String::from_utf8_lossy(&fixture.read("o/particles-0001.ply"))
            .contains("element vertex 128")
    );
}

#[test]
fn settings_of_another_matter_are_refused() {
    let fixture = Fixture::new();
    fixture.fail("simulate drop --solver spectral", 2, &["does not apply"]);
    fixture.fail("simulate drop --viscosity 0.1", 2, &["viscosity", "liquid"]);
    fixture.fail("simulate drop --advection maccormack", 2, &["advection", "liquid"]);
    fixture.fail("simulate torch --transfer flip", 2, &["transfer", "liquid"]);
    fixture.fail("simulate torch --advection mccormack", 2, &["did you mean `maccormack`"]);
    fixture.fail("sweep --scene drop --advection maccormack", 2, &["smoke or fire"]);
    fixture.write("f.toml", "version = 1\nbase = \"torch\"\nfire = \"rat=2\"\n");
    fixture.fail("simulate f.toml", 2, &["f.toml", "line 3", "did you mean `rate`"]);
}

#[test]
fn an_unstable_scene_names_its_frame_and_a_cure_and_keeps_its_frames() {
    let fixture = Fixture::new();
    fixture.fail(
        "simulate torch --grid 24 --vorticity 500 --scale 1 --out a",
        1,
        &["frame ", "unstable", "--vorticity 6"],
    );
    fixture.fail(
        "simulate dam-break --grid 24 --dt 0.25 --scale 1 --out b",
        1,
        &["frame ", "unstable", "--dt 1/16"],
    );
    assert!(
        fixture.path("a/frame-0001.png").exists()
            && image::open(fixture.path("a/animation.gif")).is_ok()
    );
    fixture.succeed("simulate torch --grid 24 --vorticity 6 --scale 1 --out c");
    fixture.succeed("simulate dam-break --grid 24 --dt 1/16 --frames 40 --scale 1 --out d");
}

#[test]
fn a_sweep_crosses_schemes_and_time_steps_and_maps_the_advected_guess() {
    let fixture = Fixture::new();
    let axes = "--scenes torch,drop --advection semi-lagrangian,maccormack --transfers flip --dt 1/60,1/30";
    let found = fixture.succeed(&format!("sweep {axes} --methods gauss-seidel --guesses previous,advected --grids 16 --frames 6 --seeds 2 --out o --json")).json();
    let rows = found["results"].as_array().unwrap();
    assert_eq!(rows.len(), (2 + 1) * 2 * 2);
    assert!(rows.iter().all(|row| row["advection"].is_null() == (row["scene"] == "drop")
        && row["step_seconds"].as_f64() > row["solve_seconds"].as_f64()));
    let iterations = |backend: &str| {
        let row = rows.iter().find(|row| {
            row["scene"] == "drop" && row["time_step"] == 1.0 / 30.0 && row["backend"] == backend
        });
        row.unwrap()["iterations"].as_f64().unwrap()
    };
    let map = fixture.text("o/figures/advecting-gauss-seidel.csv");
    let cell: f64 = map
        .lines()
        .find_map(|line| line.strip_prefix("drop,1/30,"))
        .unwrap()
        .split(',')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(
        (cell - iterations("gauss-seidel+advected") / iterations("gauss-seidel+previous")).abs()
            < 1e-4
    );
    assert_eq!((map.lines().count(), fixture.text("o/tables/ranking.csv").lines().count()), (7, 3));
}

#[test]
fn a_liquid_can_be_tuned_for() {
    let fixture = Fixture::new();
    fixture.succeed("tune --budget 1s --scene drop --grid 16 --methods mgpcg --guesses previous --frames 2 --out o");
    assert!(fixture.records("o").iter().all(|record| record.to_string().contains("\"drop\"")));
}

#[test]
fn the_quick_validation_holds() {
    let fixture = Fixture::new();
    let found = fixture.succeed("validate --quick --out o --json").json();
    let cases = found["cases"].as_array().unwrap();
    assert!(cases.len() == 10 && cases.iter().all(|case| case["holds"] == true));
    assert!(
        fixture.text("o/report.html").contains("Ghia")
            && fixture.path("o/figures/standing-wave.pdf").exists()
    );
}

#[test]
fn a_cavity_gives_its_profile_at_any_reynolds_number_and_fails_when_too_coarse() {
    let fixture = Fixture::new();
    let found = fixture.succeed("validate cavity --reynolds 1 --grid 24 --json").json();
    let [y, u] =
        ["y", "u"].map(|key| serde_json::from_value::<Vec<f64>>(found[key].clone()).unwrap());
    assert_eq!([y[0], u[0], y[25], u[25]], [0.0, 0.0, 1.0, 1.0]);
    // As much flows back as forth, and Stokes flow returns at 0.207 of the lid's speed.
    assert!(u[1..25].iter().sum::<f64>().abs() < 1e-6);
    assert!((u.iter().copied().fold(0.0, f64::min) + 0.207).abs() < 0.01, "{u:?}");
    fixture.fail("validate cavity --reynolds 1000 --grid 16", 1, &["validation failed: cavity"]);
    fixture.fail("validate dam-break --reynolds 10", 2, &["--reynolds"]);
}
