//! `transfer`, and solids in `simulate` and `sweep`.

use crate::fixture::{Fixture, assert_close};

const GRID: &str = "--origin -1,0,0 --size 1,1,1 --nodes 8,10,5";
const CLEAN: &str = "x,y,z,mass\n-0.5,0.5,0.5,1\n-0.45,0.48,0.62,2\n-0.6,0.6,0.45,0.5\n";
const ROWS: [f64; 12] = [-0.5, 0.5, 0.5, 1.0, -0.45, 0.48, 0.62, 2.0, -0.6, 0.6, 0.45, 0.5];
/// From exact rational arithmetic.
const DENSITIES: [f64; 3] = [115.04155548, 122.31881254, 41.27120144];

fn ply(format: &str, data: &[u8]) -> Vec<u8> {
    let properties =
        ["x", "y", "z", "mass"].map(|name| format!("property double {name}\n")).concat();
    [format!("ply\nformat {format} 1.0\ncomment made by hand\nelement vertex 3\n{properties}end_header\n").as_bytes(), data].concat()
}

#[test]
fn every_kind_of_particle_file_gives_the_same_densities() {
    let (fixture, rows) = (Fixture::new(), CLEAN.split_once('\n').unwrap().1);
    fixture.write_array("array", &[3, 4], &ROWS);
    for bytes in [
        CLEAN.into(),
        format!("Snow sample;;\r\n\r\n{}", CLEAN.to_uppercase().replace(',', ";").replace('.', ",")).into(),
        format!("# {}", CLEAN.replace(',', " ")).into(),
        "id\tMass (kg)\tz\ty\tx\n1\t1\t0.5\t0.5\t-0.5\n2\t2\t0.62\t0.48\t-0.45\n3\t0.5\t0.45\t0.6\t-0.6".into(),
        ply("ascii", rows.replace(',', " ").as_bytes()),
        ply("ascii", rows.replace([',', '\n'], " ").as_bytes()),
        ply("ascii", rows.replace(',', "\n").as_bytes()),
        String::from_utf8(ply("ascii", rows.replace(',', " ").as_bytes())).unwrap().replace('\n', "\r").into(),
        String::from_utf8(ply("ascii", rows.replace(',', " ").as_bytes())).unwrap().replace('\n', " \r\n\r\n").into(),
        ply("binary_little_endian", ROWS.map(f64::to_le_bytes).as_flattened()),
        ply("binary_big_endian", ROWS.map(f64::to_be_bytes).as_flattened()),
        fixture.read("array"),
    ] {
        fixture.write("particles", bytes);
        fixture.succeed(&format!("transfer --particles particles {GRID} --out run --force"));
        assert_close(&fixture.read_array("run/density.npy"), &DENSITIES);
    }
    assert_close(
        &fixture.read_array("run/volume.npy"),
        &[1.0 / DENSITIES[0], 2.0 / DENSITIES[1], 0.5 / DENSITIES[2]],
    );
}

#[test]
fn a_particle_on_a_corner_gives_its_share_to_the_ghost_nodes() {
    let fixture = Fixture::new();
    fixture.write("corner.csv", "x,y,mass,vx,vy\n2,0,36,3,-1\n");
    fixture
        .succeed("transfer --particles corner.csv --origin 0,0 --size 2,1 --nodes 2,1 --out run");
    let masses =
        [[0.0; 4], [0.0; 4], [1.0, 4.0, 1.0, 0.0], [4.0, 16.0, 4.0, 0.0], [1.0, 4.0, 1.0, 0.0]];
    assert_close(&fixture.read_array("run/mass.npy"), masses.as_flattened());
    assert_close(
        &fixture.read_array("run/momentum.npy"),
        &Vec::from_iter(masses.as_flattened().iter().flat_map(|mass| [3.0 * mass, -mass])),
    );
}

#[test]
fn velocities_are_read_under_every_spelling_and_other_columns_are_named() {
    let fixture = Fixture::new();
    let transfer = format!("transfer --particles p.csv {GRID} --out run --force");
    for names in [
        "vx,vy,vz",
        "velocity_x,velocity_y,velocity_z",
        "U,V,W",
        "\"velocity:0\",\"velocity:1\",\"velocity:2\"",
    ] {
        fixture.write("p.csv", format!("x,y,z,mass,{names},heat\n-0.5,0.5,0.5,2,1,2,3,4\n"));
        assert!(fixture.succeed(&transfer).stderr.contains("`heat` is not used"));
        let momenta = fixture.read_array("run/momentum.npy");
        assert_close(
            &[0, 1, 2].map(|axis| momenta[axis..].iter().step_by(3).sum()),
            &[2.0, 4.0, 6.0],
        );
    }
}

#[test]
fn a_point_cloud_without_masses_has_one_for_each_point() {
    let fixture = Fixture::new();
    let header = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    fixture.write("cloud.ply", format!("{header}-0.5 0.5 0.5\n-0.4 0.5 0.5\n"));
    let ran = fixture.succeed(&format!("transfer --particles cloud.ply {GRID} --json"));
    assert!(ran.stderr.contains("mass"));
    assert_close(&[ran.json()["grid_mass"].as_f64().unwrap()], &[2.0]);
}

#[test]
fn bad_particles_are_refused_with_their_row_or_column() {
    let fixture = Fixture::new();
    for (bytes, cause) in [
        (b"x,y,z,mass\n".to_vec(), "no particles"),
        (CLEAN.replace("0.48", "nan").into(), "line 3 (row 2): `y` is NaN"),
        (CLEAN.replace("0.48", "").into(), "line 3 (row 2): `y` is empty"),
        (CLEAN.replace(",2\n", ",-2\n").into(), "line 3 (row 2): the mass is -2"),
        (CLEAN.replace(",2\n", ",\"1,200\"\n").into(), "ambiguous"),
        (CLEAN.replace("mass", "weight").into(), "no `mass` column"),
        (CLEAN.replace("mass", "mass,vx").into(), "no `vy` column"),
        (CLEAN.replace("0.62", "1.62").into(), "line 3 (row 2): the position"),
        (
            ply("binary_little_endian", &ROWS.map(f64::to_le_bytes).as_flattened()[..70]),
            "vertex row 3",
        ),
        (
            String::from_utf8(ply("ascii", b"")).unwrap().replace(" 3\n", " 99999999999\n").into(),
            "more than the file holds",
        ),
    ] {
        fixture.write("bad", bytes);
        fixture.fail(&format!("transfer --particles bad {GRID} --out run"), 2, &["bad", cause]);
    }
    fixture.fail(
        "transfer --particles bad --origin 0,0,0 --size 1,1,1 --nodes 99999,99999,99999",
        2,
        &["too large"],
    );
    assert!(!fixture.path("run").exists());
}

#[test]
fn strays_are_dropped_or_clamped_only_when_asked() {
    let fixture = Fixture::new();
    fixture.write("stray.csv", CLEAN.replace("mass\n", "mass\n7,7,7,4\n"));
    let run = |strays: &str| {
        fixture
            .succeed(&format!(
                "transfer --particles stray.csv {GRID} --strays {strays} --out {strays} --json"
            ))
            .json()
    };
    assert_close(
        &["drop", "clamp"].map(|strays| run(strays)["grid_mass"].as_f64().unwrap()),
        &[3.5, 7.5],
    );
    let densities = fixture.read_array("drop/density.npy");
    assert!(densities[0].is_nan());
    assert_close(&densities[1..], &DENSITIES);
}

#[test]
fn every_solid_scene_runs_in_both_dimensions_and_its_frames_read_back() {
    let fixture = Fixture::new();
    for (scene, _) in eddylab_simulation::solids::SCENES {
        for grid in ["24x24", "24x18", "12x10x12"] {
            let ran = fixture.succeed(&format!(
                "simulate {scene} --grid {grid} --frames 3 --scale 4 --out run --force --json"
            ));
            assert!(ran.json()["substeps"].as_u64().unwrap() >= 2);
            assert!(
                fixture.read("run/frame-0000.png") != fixture.read("run/frame-0002.png"),
                "{scene} {grid}"
            );
        }
    }
    let count = fixture.succeed("transfer --particles run/particles-0002.ply --origin 0,0,0 --size 1,1,1 --nodes 4,4,4 --json").json()["particles"].clone();
    assert!(
        String::from_utf8_lossy(&fixture.read("run/particles-0002.vtk"))
            .contains(&format!("POINTS {count} float"))
    );
    let [ply, vtk] = ["ply", "vtk"].map(|kind| {
        fixture.succeed(&format!("transfer --particles run/particles-0002.{kind} --origin 0,0,0 --size 1,1,1 --nodes 4,4,4 --out {kind}"));
        fixture.read_array(&format!("{kind}/momentum.npy"))
    });
    assert!(ply == vtk && ply.iter().any(|&momentum| momentum != 0.0));
    let again = fixture.succeed("simulate snowball --particles run/particles-0002.ply --grid 12x10x12 --frames 2 --scale 2 --semi-implicit --json");
    assert_eq!(again.json()["particles"], count);
}

#[test]
fn impossible_solids_are_refused_before_any_output() {
    let fixture = Fixture::new();
    fixture.fail("simulate wall --grid 32 --dt 0.01", 2, &["time step", "to be stable"]);
    fixture.fail("simulate wall --body ball:x=0.99", 2, &["body 1", "outside"]);
    fixture.fail("simulate wall --transfer apik", 2, &["did you mean `apic`"]);
    fixture.fail("simulate wall --solver cg", 2, &["--solver", "does not apply"]);
    fixture.fail("simulate smoke --semi-implicit", 2, &["--semi-implicit", "does not apply"]);
    fixture.fail("sweep --transfers pic --caps 3", 2, &["--caps"]);
    assert!(!fixture.path("runs").exists());
}

#[test]
fn transfers_are_swept_and_reproduced_alone() {
    let fixture = Fixture::new();
    let sweep = "sweep --transfers pic:stencil=window,flip:blend=0.5,spline=linear --particles 100,1e3 --grids 8x8x8 --seeds 2 --out run --json";
    let printed = fixture.succeed(sweep).json();
    let rows = printed["results"].as_array().unwrap();
    assert_eq!(
        (rows.len(), &rows[3]["transfer"], &rows[3]["particles"]),
        (4, &"flip:blend=0.5,spline=linear".into(), &1000.into())
    );
    assert!(rows.iter().all(|row| row["to_grid_ns"].as_f64().unwrap() > 0.0
        && row["momentum_error"].as_f64().unwrap() < 1e-12));
    assert!(fixture.path("run/figures/time-by-particles.svg").exists());
    fixture.succeed("reproduce --trial --only mpm --out mpm");
    assert!(
        fixture.text("mpm/report.html").contains("Angular momentum")
            && !fixture.path("mpm/claims.json").exists()
    );
}
