//! Obstacles from meshes and arrays.

use std::f64::consts::{PI, TAU};

use crate::fixture::Fixture;

type Mesh = (Vec<[f32; 3]>, Vec<[usize; 3]>);

/// A sphere of radius 7, far from the origin.
fn sphere() -> Mesh {
    let (rings, around) = (40, 80);
    let vertex = |n: usize| {
        let (polar, turn) =
            (PI * (n / around) as f64 / rings as f64, TAU * (n % around) as f64 / around as f64);
        [polar.sin() * turn.cos(), polar.cos(), polar.sin() * turn.sin()]
            .map(|own| (100.0 + 7.0 * own) as f32)
    };
    let quad = |n: usize| {
        let next = n / around * around + (n + 1) % around;
        [[n, next, next + around], [n, next + around, n + around]]
    };
    ((0..(rings + 1) * around).map(vertex).collect(), (0..rings * around).flat_map(quad).collect())
}

fn obj((vertices, faces): &Mesh) -> String {
    let vertices = vertices.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    vertices
        .chain(faces.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)))
        .collect()
}

/// The mask and the x weights of an empty box with some obstacles.
fn cells(fixture: &Fixture, flags: &str) -> [Vec<f64>; 2] {
    fixture.succeed(&format!("solve --scene empty {flags} --export cells --force"));
    ["cells/mask.npy", "cells/weights-x.npy"]
        .map(|name| if fixture.path(name).exists() { fixture.read_array(name) } else { Vec::new() })
}

/// The area of the middle plane across x of a cube or a square that is closed to the fluid, in cells.
fn blocked([mask, weights]: &[Vec<f64>; 2], side: usize) -> f64 {
    let closed = |(cells, faces): (&[f64], &[f64])| {
        1.0 - faces[side / 2] * (1.0 - cells[side / 2]) * (1.0 - cells[side / 2 - 1])
    };
    mask.chunks(side).zip(weights.chunks(side + 1)).map(closed).sum()
}

#[test]
fn every_format_of_a_mesh_gives_the_same_cut_cells_with_the_true_area() {
    let (fixture, mesh) = (Fixture::new(), sphere());
    let (vertices, faces) = &mesh;
    fixture.write("a.obj", obj(&mesh));
    let corner =
        |&n: &usize| format!("v {} {} {}\r\n", vertices[n][0], vertices[n][1], vertices[n][2]);
    let interleaved = faces.iter().map(|own| {
        String::from_iter(own.iter().map(corner))
            + "vn 0 0 1\r\nf -3//1 -2//1 \\\r\n -1//1 # one\r\n"
    });
    fixture
        .write("b.obj", format!("\u{feff}mtllib gone.mtl\r\n{}", String::from_iter(interleaved)));
    let facet = |own: &[usize; 3]| {
        format!(
            "FACET NORMAL 0 0 0\nouter loop\n{}endloop\nendfacet\n",
            String::from_iter(own.iter().map(corner)).replace("v ", "vertex ")
        )
    };
    let solids = faces
        .chunks(1000)
        .map(|own| format!("solid\n{}endsolid\n", String::from_iter(own.iter().map(facet))));
    fixture.write("c.stl", String::from_iter(solids));
    let mut binary = format!("{:80}", "solid, as some programs begin it").into_bytes();
    binary.extend((faces.len() as u32).to_le_bytes());
    for face in faces {
        binary.extend(
            [[0.0; 3]]
                .into_iter()
                .chain(face.map(|n| vertices[n]))
                .flatten()
                .flat_map(f32::to_le_bytes)
                .chain([0, 0]),
        );
    }
    fixture.write("d.stl", binary);
    let header = format!(
        "ply\nformat binary_big_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        vertices.len(),
        faces.len()
    );
    let rows = faces
        .iter()
        .flat_map(|own| [3].into_iter().chain(own.iter().flat_map(|&n| (n as u32).to_be_bytes())));
    fixture.write(
        "e.ply",
        Vec::from_iter(
            header
                .bytes()
                .chain(vertices.as_flattened().iter().flat_map(|own| own.to_be_bytes()))
                .chain(rows),
        ),
    );

    let of = |name: &str| cells(&fixture, &format!("--grid 24x24x24 --obstacle mesh:file={name}"));
    let (expected, radius) = (of("a.obj"), 0.3 * 24.0);
    assert!(
        (blocked(&expected, 24) / (PI * radius * radius) - 1.0).abs() < 0.01,
        "{}",
        blocked(&expected, 24)
    );
    for name in ["b.obj", "c.stl", "d.stl", "e.ply"] {
        let [mask, weights] = of(name);
        assert!(
            mask == expected[0]
                && weights.iter().zip(&expected[1]).all(|(a, b)| (a - b).abs() < 1e-3),
            "{name}"
        );
    }
    let section = cells(&fixture, "--grid 24 --obstacle mesh:file=a.obj,height=0.45");
    assert!((blocked(&section, 24) - 0.45 * 24.0).abs() < 0.01);
}

#[test]
fn holes_and_flipped_faces_change_only_a_few_cells_at_the_surface() {
    let (fixture, (vertices, faces)) = (Fixture::new(), sphere());
    fixture.write("whole.obj", obj(&(vertices.clone(), faces.clone())));
    // One hole of two cells across, many small ones, flipped faces, and repeated ones.
    let is_kept = |&(n, own): &(usize, &[usize; 3])| {
        n % 37 != 5 && !((12..16).contains(&(own[0] / 80)) && (5..9).contains(&(own[0] % 80)))
    };
    let mut scanned = Vec::from_iter(
        faces
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(n, &[a, b, c])| if n % 3 == 0 { [b, a, c] } else { [a, b, c] }),
    );
    scanned.extend_from_within(1000..2000);
    fixture.write("scan.obj", obj(&(vertices, scanned)));
    let warned = fixture.succeed("solve --scene empty --obstacle mesh:file=scan.obj").stderr;
    assert!(warned.contains("are open") && warned.contains("opposite ways"), "{warned}");
    for (grid, side, dimensions) in [("40", 40, 2), ("24x24x24", 24, 3)] {
        let [whole, scan] = ["whole", "scan"]
            .map(|name| cells(&fixture, &format!("--grid {grid} --obstacle mesh:file={name}.obj")));
        let offset = |n: usize, axis: u32| {
            (n / usize::pow(side, axis) % side) as f64 + 0.5 - side as f64 / 2.0
        };
        let depth = |n: usize| {
            0.3 * side as f64
                - (0..dimensions).map(|axis| offset(n, axis).powi(2)).sum::<f64>().sqrt()
        };
        let changed =
            Vec::from_iter((0..whole[0].len()).filter(|&n| whole[0][n] != scan[0][n]).map(depth));
        assert!(
            changed.len() < 5 && changed.iter().all(|own| (0.0..2.0).contains(own)),
            "{changed:?}"
        );
    }
}

#[test]
fn an_open_sheet_seals_at_any_slant_and_a_concave_face_covers_only_itself() {
    let fixture = Fixture::new();
    fixture.write("touch.csv", "frame,x,y,frames,to_x,to_y,stir\n0,0.05,0.5,12,0.2,0.3,yes");
    for (slant, swing) in [(0.0, 0.0), (0.13, 0.0), (0.31, 0.1)] {
        let back = 0.6 * slant;
        fixture.write(
            "sheet.obj",
            format!(
                "v {} -1 -1\nv {} 1 -1\nv {} 1 1\nv {} -1 1\nf 1 2 3 4",
                -slant - back,
                slant - back,
                slant + back,
                back - slant
            ),
        );
        for (grid, count) in [("21x20", 420), ("16x12x11", 2112)] {
            let sheet = format!("mesh:file=sheet.obj,height=2,x=0.62,swing-x={swing}");
            fixture.succeed(&format!("simulate empty --grid {grid} --obstacle {sheet} --touches touch.csv --frames 16 --every 15 --formats vtk --out run --force"));
            let [red, kinds] =
                ["red", "kind"].map(|name| fixture.field("run/fields-0001.vtk", name, count));
            let width = if count == 420 { 21 } else { 16 };
            for (red, kinds) in red.chunks(width).zip(kinds.chunks(width)) {
                let wall =
                    kinds.iter().position(|&own| own == 1.0).expect("each row meets the wall");
                assert!(red[wall..].iter().all(|&own| own == 0.0), "{slant} at {grid}: {red:?}");
            }
            assert!(red.iter().any(|&own| own > 0.1));
        }
    }
    fixture.write("l.obj", "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6");
    let [mask, _] = cells(&fixture, "--grid 20 --obstacle mesh:file=l.obj");
    assert!(mask[7 * 20 + 7] == 1.0 && mask[7 * 20 + 13] == 1.0 && mask[11 * 20 + 11] == 0.0);
}

#[test]
fn arrays_are_obstacles_in_two_and_three_dimensions() {
    let fixture = Fixture::new();
    for (shape, grid) in [(&[12, 16][..], "16x12"), (&[5, 6, 7], "7x6x5")] {
        let mask =
            Vec::from_iter((0..shape.iter().product()).map(|n: usize| f64::from(n * n % 7 < 2)));
        fixture.write_array("mask.npy", shape, &mask);
        assert_eq!(cells(&fixture, &format!("--grid {grid} --mask mask.npy")), [mask, Vec::new()]);
    }
    // A line of one value in sixty still fills a line of cells.
    fixture.write_array(
        "line.npy",
        &[2, 60],
        &Vec::from_iter((0..120).map(|n| f64::from(n % 60 == 19))),
    );
    let [line, _] = cells(&fixture, "--grid 8x4x3 --obstacle mask:file=line.npy");
    assert!(line.chunks(8).all(|row| row == [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]), "{line:?}");

    let distance = |n: usize| {
        [n % 32, n / 32 % 32, n / 1024]
            .map(|i| ((i as f64 + 0.5) / 32.0 - 0.5).powi(2))
            .iter()
            .sum::<f64>()
            .sqrt()
            - 0.3
    };
    fixture.write_array(
        "ball.npy",
        &[32; 3],
        &Vec::from_iter((0..1 << 15).map(|n| 1e-60 * distance(n))),
    );
    let area = blocked(&cells(&fixture, "--grid 24x24x24 --mask ball.npy"), 24);
    assert!((area / (PI * 7.2 * 7.2) - 1.0).abs() < 0.015, "{area}");
    let half = blocked(
        &cells(&fixture, "--grid 24 --obstacle sdf:file=ball.npy,width=0.5,height=0.5"),
        24,
    );
    assert!((half - 7.2).abs() < 0.05, "{half}");
}

#[test]
fn a_mesh_leaves_no_divergence_and_goes_with_its_run_but_its_path_does_not() {
    let fixture = Fixture::new();
    fixture.write("private/ball.obj", obj(&sphere()));
    fixture.write("scene.toml", "version = 1\nbase = 'smoke'\nsides = 'x=periodic'\nobstacles = ['mesh:file=private/ball.obj,x=0.9,swing-x=0.3,period=1']");
    for scene in [
        "scene.toml",
        "tank --obstacle mesh:file=private/ball.obj,y=0.2",
        "bubble --obstacle mesh:file=private/ball.obj,y=0.7",
    ] {
        let ran = fixture
            .succeed(&format!("simulate {scene} --grid 24 --frames 10 --tol 1e-11 --json"))
            .json();
        assert!(ran["divergence"].as_f64().unwrap() < 1e-8, "{scene}: {ran}");
    }
    let flags = "--obstacle mesh:file=private/ball.obj,width=0.2,x=0.3 --grids 16 --methods cg --guesses zero --frames 2 --seeds 1";
    fixture.succeed(&format!("sweep --scene scene.toml {flags} --out run"));
    assert!(
        fixture
            .files("run")
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("private/"))
    );
    std::fs::remove_dir_all(fixture.path("private")).unwrap();
    assert!(fixture.succeed("rerun run").stdout.contains("iterations replicate"));
    let command = fixture.text("run/command.txt").replace("inputs/", "run/inputs/");
    fixture.succeed(&format!("{} --out again", command.trim().strip_prefix("eddylab ").unwrap()));
    assert_eq!(
        fixture.records("again")[0]["run"]["frames"],
        fixture.records("run")[0]["run"]["frames"]
    );
}

#[test]
fn a_bad_shape_is_refused_with_its_place_before_any_work() {
    let fixture = Fixture::new();
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
    let ply = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\n";
    let files: [(String, &[&str]); 9] = [
        (format!("{triangle}f 1 2 4"), &["line 4", "`4`", "3 vertices"]),
        (format!("{triangle}f 1 2"), &["line 4", "2 corners"]),
        (format!("{triangle}v 0 nan 0"), &["line 4", "finite"]),
        (format!("{triangle}v 0,5 1 0"), &["line 4", "`0,5`"]),
        (triangle.to_owned(), &["no faces"]),
        ("solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\n".to_owned(), &["truncated"]),
        (format!("{:80}\u{7f}\u{7f}\u{7f}\u{1}", "solid"), &["truncated", "25132927 triangles"]),
        (format!("{ply}end_header\n0 0 0\n"), &["no `face`"]),
        (
            format!(
                "{ply}element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n3 0 0 1\n"
            ),
            &["face row 1", "corner 1"],
        ),
    ];
    for (text, words) in files {
        fixture.write("bad", text);
        fixture.fail("simulate --obstacle mesh:file=bad", 2, &[&["bad: "], words].concat());
    }
    fixture.write("good.obj", format!("{triangle}f 1 2 3"));
    fixture.write_array("grey.npy", &[1, 2], &[0.0, 0.5]);
    for (flags, word) in [
        ("--obstacle mesh:file=good.obj,x=5", "outside the box"),
        ("--obstacle mesh:width=1", "mesh:file=NAME"),
        ("--obstacle mesh:file=grey.npy", "sdf:file"),
        ("--obstacle sdf:file=grey.npy", "no value is negative"),
        ("--mask grey.npy", "[0, 1] is 0.5"),
    ] {
        fixture.fail(&format!("simulate {flags}"), 2, &[word]);
    }
    assert!(!fixture.path("runs").exists());
}
