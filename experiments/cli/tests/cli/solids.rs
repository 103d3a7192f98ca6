//! Materials, colliders and meshes in solids, and the study of transfers on a scene.

use serde_json::Value;

use crate::fixture::{Fixture, example};

/// An octahedron.
const MESH: &str = "v 1 0 0\nv -1 0 0\nv 0 1 0\nv 0 -1 0\nv 0 0 1\nv 0 0 -1\n\
    f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n";

/// The vertices of a binary PLY file, whose rows have some floats.
fn vertices<const N: usize>(fixture: &Fixture, file: &str) -> Vec<[f32; N]> {
    let bytes = fixture.read(file);
    let text = String::from_utf8_lossy(&bytes);
    let count =
        text.split("element vertex ").nth(1).unwrap().lines().next().unwrap().parse().unwrap();
    let numbers = Vec::from_iter(
        bytes[text.find("end_header\n").unwrap() + 11..]
            .as_chunks()
            .0
            .iter()
            .map(|own| f32::from_le_bytes(*own)),
    );
    numbers.as_chunks().0[..count].to_vec()
}

#[test]
fn a_mesh_is_a_body_with_its_own_material_and_a_collider_that_moves_and_is_exported() {
    let fixture = Fixture::new();
    fixture.write("a+b.obj", MESH);
    let body = "--body mesh:file=a+b.obj,y=0.75,width=0.3,vy=-3e+0+sand:density=1200";
    let line = format!(
        "simulate collide --grid 24x24x24 {body} --collider mesh:file=a+b.obj,y=0.3,width=0.5,vx=0.6 --frames 13 --every 12 --scale 3 --out run"
    );
    fixture.succeed(&line);
    let first = vertices::<9>(&fixture, "run/particles-0000.ply");
    let mass: f32 = first.iter().map(|own| own[6]).sum();
    assert!(
        (mass / (1200.0 * 4.0 / 3.0 * 0.15_f32.powi(3)) - 1.0).abs() < 0.12
            && first.iter().all(|own| own[8] == 1.0),
        "{mass}"
    );
    let beyond = |at: &[f32]| {
        ((at[0] - 0.56).abs() + (at[1] - 0.3).abs() + (at[2] - 0.5).abs() - 0.25) / 3_f32.sqrt()
    };
    let nearest = vertices::<9>(&fixture, "run/particles-0001.ply")
        .iter()
        .map(|own| beyond(own))
        .fold(1.0, f32::min);
    assert!((-0.004..0.02).contains(&nearest), "{nearest}");
    let surface = vertices::<3>(&fixture, "run/colliders-0001.ply");
    assert!(surface.len() > 300 && surface.iter().all(|own| beyond(own).abs() < 0.015));
    assert!(
        String::from_utf8_lossy(&fixture.read("run/colliders-0001.vtk"))
            .contains(&format!("POINTS {} float", surface.len()))
    );
}

#[test]
fn a_sheet_with_no_thickness_holds_water() {
    let fixture = Fixture::new();
    fixture.write("sheet.obj", "v -1 -0.3 -1\nv 1 0.3 -1\nv 1 0.3 1\nv -1 -0.3 1\nf 1 2 3 4\n");
    fixture.succeed("simulate collide --grid 32x32 --body ball:y=0.75,vy=-6 --material water --collider mesh:file=sheet.obj,width=1.3,fill=0 --frames 41 --every 40 --scale 2 --out run");
    assert!(
        vertices::<9>(&fixture, "run/particles-0001.ply")
            .iter()
            .all(|own| own[1] > 0.5 + 0.3 * (own[0] - 0.5))
    );
}

#[test]
fn bad_materials_and_shapes_are_refused_before_any_output() {
    let fixture = Fixture::new();
    fixture.write("own.toml", "version = 1\nbodies = [\"ball+sand:friction_angle=95\"]");
    fixture.fail("simulate own.toml", 2, &["own.toml", "line 2", "`friction_angle` of `sand`"]);
    fixture.fail("simulate wall --material snad", 2, &["did you mean `sand`"]);
    fixture.fail(
        "simulate wall --body ball+sand --material water",
        2,
        &["--material", "no effect"],
    );
    fixture.fail("simulate wall --collider mesh:file=lost.obj", 2, &["lost.obj"]);
    fixture.fail("simulate wall --body plane", 2, &["unknown shape"]);
    fixture.write("wet.toml", "version = 1\nliquid = [\"ball+sand\"]");
    fixture.fail("simulate wet.toml", 2, &["no material"]);
    fixture.fail("check sandd", 2, &["did you mean `sand`"]);
    assert!(!fixture.path("runs").exists());
}

#[test]
fn transfers_on_a_scene_are_studied_and_the_run_can_be_repeated_without_its_files() {
    let fixture = Fixture::new();
    fixture.write("shape.obj", MESH);
    fixture.write("own.toml", "version = 1\nbase = \"disc\"\ngrid = 32\nbodies = [\"mesh:file=shape.obj,width=0.5,spin=10+elastic:youngs=5e4\"]");
    let printed = fixture.succeed("sweep --transfers pic,mls:spline=quadratic --scene own.toml --frames 12 --out run --json").json();
    let [_, _, pic, mls] = &printed["studies"].as_array().unwrap()[..] else { panic!("{printed}") };
    let number = |row: &Value, key: &str| row[key].as_f64().unwrap();
    assert!(
        (number(mls, "angular_momentum_percent") - 100.0).abs() < 1e-8
            && number(pic, "angular_momentum_percent") < 70.0
    );
    assert!(
        number(mls, "energy_percent") > 97.0
            && number(pic, "error_mm") > 5.0 * number(mls, "error_mm")
    );
    assert!(
        (0.5..2.0).contains(&number(mls, "stable_cfl")) && number(mls, "frame_ms") > 0.0,
        "{mls}"
    );
    for name in ["error-by-cost", "noise", "conservation-energy", "conservation-angular-momentum"] {
        assert!(fixture.path(&format!("run/figures/{name}.csv")).exists(), "{name}");
    }
    ["shape.obj", "own.toml"]
        .into_iter()
        .for_each(|name| std::fs::remove_file(fixture.path(name)).unwrap());
    fixture.succeed("rerun run --out again");
    let errors = |run: &str| {
        Vec::from_iter(
            fixture.records(run).iter().map(|own| own["motion"]["study"]["error"].clone()),
        )
    };
    assert_eq!(errors("run"), errors("again"));
}

#[test]
fn a_faulty_transfer_fails_its_own_case_with_the_cause() {
    let fixture = Fixture::new().with_program(example("faulty"));
    for (n, flags) in [
        "--grids 8x8",
        "--scene sand-column --grids 16x10 --frames 2",
        "--scene dam-break --grids 16 --frames 3 --methods cg --guesses zero",
    ]
    .into_iter()
    .enumerate()
    {
        let printed = fixture
            .succeed(&format!(
                "sweep --transfers panics,diverges,leaks,pic {flags} --seeds 1 --out run{n}"
            ))
            .stdout;
        let records =
            Vec::from_iter(fixture.records(&format!("run{n}")).iter().map(Value::to_string));
        for (record, cause) in records.iter().zip(["out of luck", "NaN", "does not conserve mass"])
        {
            assert!(
                record.contains(cause) && printed.contains(cause),
                "{flags}: {cause}\n{record}\n{printed}"
            );
        }
        assert!(!records[3].contains("failed") && !records[3].contains("\"lost\""), "{flags}");
    }
    fixture.fail(
        "simulate sand-column --grid 16x10 --transfer leaks --scale 2",
        1,
        &["frame 1", "`leaks` does not conserve mass"],
    );
}

#[test]
#[ignore = "needs an adapter"]
fn a_gpu_transfers_simulates_and_sweeps_particles() {
    let fixture = Fixture::new();
    let device = format!("--device {}", crate::devices::software(&fixture));
    fixture.write("shape.obj", MESH);
    let scene = "simulate collide --grid 24x24 --body ball:y=0.7,vy=-3+sand --collider mesh:file=shape.obj,y=0.3,width=0.5,spin=2 --frames 9 --every 8 --scale 2";
    let transfer = "transfer --particles cpu/particles-0001.ply --origin 0,0,0 --size 1,1,1 --nodes 9,7,2 --spline quadratic";
    for (name, device) in [("cpu", ""), ("gpu", &device)] {
        fixture.succeed(&format!("{scene} {device} --out {name}"));
        fixture.succeed(&format!("{transfer} {device} --out {name}-grid"));
    }
    let [expected, found] =
        ["cpu", "gpu"].map(|own| vertices::<9>(&fixture, &format!("{own}/particles-0001.ply")));
    assert!(found.iter().zip(&expected).all(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) < 2e-3));
    for file in ["mass", "momentum", "density"] {
        let [expected, found] =
            ["cpu", "gpu"].map(|own| fixture.read_array(&format!("{own}-grid/{file}.npy")));
        let size = expected.iter().fold(0.0, |most, own| own.abs().max(most));
        assert!(
            found.len() == expected.len()
                && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5 * size),
            "{file}"
        );
    }
    for flags in ["--grids 16", "--scene disc --grids 12 --frames 2"] {
        let printed = fixture.succeed(&format!("sweep --transfers pic,mls:spline=quadratic {flags} --seeds 1 {device} --json --out run --force"));
        assert_eq!(fixture.records("run")[0]["adapter"]["software"], true);
        assert!(
            !printed.stdout.contains("failed")
                && !fixture.text("run/records.jsonl").contains("\"lost\""),
            "{}",
            printed.stdout
        );
    }
    fixture.fail(&format!("simulate disc --semi-implicit {device}"), 2, &["explicit steps"]);
    fixture.fail(&format!("simulate disc --precision f64 {device}"), 2, &["f32"]);
    let added = fixture.with_program(example("faulty"));
    added.fail(
        &format!("simulate sand-column --transfer leaks {device}"),
        2,
        &["`leaks`", "no GPU form"],
    );
}

#[test]
fn a_collider_takes_the_place_of_a_bodys_particles_unless_it_is_sticky() {
    let fixture = Fixture::new();
    let scene =
        "simulate bar --grid 32x32 --body block:width=0.5,height=0.5 --frames 1 --formats ply";
    let count = |friction: &str| {
        fixture.succeed(&format!(
            "{scene} --collider block:width=0.25,height=0.25,friction={friction} --out {friction}"
        ));
        vertices::<9>(&fixture, &format!("{friction}/particles-0000.ply")).len()
    };
    assert_eq!(count("inf") - count("0.4"), 16 * 16);
    fixture.fail(&format!("{scene} --collider ball:radius=0.45"), 2, &["within a collider"]);
}
