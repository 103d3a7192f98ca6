//! `solve` on grids.

use crate::fixture::{Fixture, assert_close, rough};

#[test]
fn small_systems_match_their_solutions_by_hand() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[1, 3], &[1.0, 0.0, -1.0]);
    fixture.write_array("air.npy", &[1, 3], &[0.0, 0.0, 2.0]);
    fixture.write_array("wx.npy", &[1, 4], &[1.0, 1000.0, 1.0, 1.0]);
    fixture.write_array("wy.npy", &[2, 3], &[1.0; 6]);
    fixture.write_array("cells.npy", &[1, 3], &[1.0, 3.0, 1.0]);
    for (flags, expected) in [
        ("", [1.0, 0.0, -1.0]),
        ("--spacing 2,7", [4.0, 0.0, -4.0]),
        ("--sides x=periodic", [1.0 / 3.0, 0.0, -1.0 / 3.0]),
        ("--sides left=open", [0.0, -1.0, -2.0]),
        ("--mask air.npy", [2.0, 1.0, 0.0]),
        ("--weights wy.npy,wx.npy", [0.334, 0.333, -0.667]),
        ("--weights cells.npy", [2.0 / 3.0, 0.0, -2.0 / 3.0]),
    ] {
        assert_close(&fixture.solve(&format!("--rhs b.npy {flags}")), &expected);
    }
}

#[test]
fn each_sealed_region_loses_its_own_mean_with_a_warning() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[1, 7], &[1.5, -0.5, 1.0, -3.0, 1.0, 0.0, 0.5]);
    fixture.write_raw("mask.npy", "|b1", false, &[1, 7], &[0, 0, 1, 0, 0, 1, 0]);
    let ran = fixture.succeed("solve --rhs b.npy --mask mask.npy --tol 1e-12 --out x.npy --json");
    assert!(ran.stderr.contains("mean"));
    assert_eq!(ran.json()["delegate"], "mgpcg");
    // The means are 0.5, -1 and 0.5, and there is a 1 in a solid.
    assert_close(&[ran.json()["dropped_share"].as_f64().unwrap()], &[(3.75_f64 / 13.75).sqrt()]);
    assert_close(&fixture.read_array("x.npy"), &[0.5, -0.5, 0.0, -1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn another_question_is_answered_only_when_asked() {
    let fixture = Fixture::new();
    fixture.write_array("ones.npy", &[1, 4], &[1.0; 4]);
    fixture.write_array("b.npy", &[1, 4], &[1.0, -1.0, 0.0, 0.0]);
    fixture.write_raw("inverted.npy", "|b1", false, &[1, 4], &[1, 1, 0, 0]);
    fixture.write_raw("solid.npy", "|b1", false, &[1, 4], &[1; 4]);
    for (flags, cause) in [
        ("--rhs ones.npy", "must sum to zero"),
        ("--rhs b.npy --mask inverted.npy", "may be inverted"),
        ("--rhs b.npy --mask solid.npy", "fluid"),
    ] {
        fixture.fail(&format!("solve {flags} --out no.npy"), 2, &[cause, "--least-squares"]);
        assert!(!fixture.path("no.npy").exists());
        let ran =
            fixture.succeed(&format!("solve {flags} --least-squares --out x.npy --force --json"));
        assert_eq!(
            (&ran.json()["dropped_share"], fixture.read_array("x.npy")),
            (&1.0.into(), vec![0.0; 4])
        );
    }
}

#[test]
fn a_zero_right_hand_side_takes_no_iterations() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[3, 5, 7], &[0.0; 105]);
    let ran = fixture.succeed("solve --rhs b.npy --solver cg --json");
    assert_eq!(
        (&ran.json()["iterations"], &ran.json()["relative_residual"]),
        (&0.into(), &0.0.into())
    );
    assert!(!ran.stderr.contains("mean"));
}

/// The bits of a small whole number in IEEE 754 half precision.
fn half(value: f64) -> u16 {
    let size = [0, 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500][value.abs() as usize];
    if value < 0.0 { size | 0x8000 } else { size }
}

#[test]
fn every_dtype_order_and_magnitude_gives_the_same_answer() {
    let (fixture, b, shape) = (Fixture::new(), rough(24), [2, 3, 4]);
    fixture.write_array("b.npy", &shape, &b);
    let expected = fixture.solve("--rhs b.npy");
    let transposed: Vec<f64> = (0..24).map(|n| b[n % 2 * 12 + n / 2 % 3 * 4 + n / 6]).collect();
    type Encode = fn(f64) -> Vec<u8>;
    let dtypes: [(&str, Encode); 6] = [
        (">f8", |value| value.to_be_bytes().into()),
        ("<f4", |value| (value as f32).to_le_bytes().into()),
        (">i4", |value| (value as i32).to_be_bytes().into()),
        ("<i8", |value| (value as i64).to_le_bytes().into()),
        ("|i1", |value| vec![value as i8 as u8]),
        ("<f2", |value| half(value).to_le_bytes().into()),
    ];
    for (dtype, encode) in dtypes {
        for (fortran, values) in [(false, &b), (true, &transposed)] {
            fixture.write_raw(
                "b.npy",
                dtype,
                fortran,
                &shape,
                &values.iter().flat_map(|&value| encode(value)).collect::<Vec<_>>(),
            );
            assert_close(&fixture.solve("--rhs b.npy"), &expected);
        }
    }
    for scale in [1e-250, 1e250] {
        let scaled = |values: &[f64]| values.iter().map(|value| value * scale).collect::<Vec<_>>();
        fixture.write_array("b.npy", &shape, &scaled(&b));
        assert_close(&fixture.solve("--rhs b.npy --solver cg"), &scaled(&expected));
    }
}

#[test]
fn a_missed_tolerance_fails_but_still_writes_its_answer() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[40, 40], &rough(1600));
    for (flags, stop, words) in [
        ("--solver jacobi --max-iters 3", "iteration-cap", "iterations"),
        ("--solver jacobi --time-budget 1us", "time-budget", "time budget"),
        ("--solver mgpcg --precision f32 --tol 1e-12", "stagnated", "f64"),
    ] {
        let ran = fixture.fail(
            &format!("solve --rhs b.npy {flags} --out {stop}.npy --json"),
            1,
            &[words],
        );
        assert_eq!(ran.json()["stop"], stop);
        assert!(fixture.read_array(&format!("{stop}.npy")).iter().any(|&x| x != 0.0));
    }
    let resumed =
        fixture.succeed("solve --rhs b.npy --solver cg --x0 stagnated.npy --tol 1e-4 --json");
    assert_eq!(resumed.json()["iterations"], 0);
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[2, 3], &rough(6));
    fixture.write_array("nan.npy", &[2, 3], &[0.0, 0.0, 0.0, 0.0, f64::NAN, 0.0]);
    fixture.write_array("turned.npy", &[3, 2], &[0.0; 6]);
    fixture.write_array("hole.npy", &[2, 3], &[0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    fixture.write_array("line.npy", &[6], &rough(6));
    fixture.write_array("huge.npy", &[1 << 20, 1 << 20], &[0.0]);
    fixture.write_array("wraps.npy", &[1 << 32, 1 << 32], &[0.0]);
    fixture.write_array("cut.npy", &[2, 3], &[0.0; 5]);
    fixture.write_raw("complex.npy", "<c16", false, &[1, 1], &[0; 16]);
    fixture.write("text.npy", "1 2 3\n");
    for (flags, words) in [
        ("--rhs nan.npy", &["nan.npy", "[1, 1]", "NaN"][..]),
        ("--rhs line.npy", &["line.npy", "2D or 3D"]),
        ("--rhs huge.npy", &["huge.npy", "more than the file holds"]),
        ("--rhs wraps.npy", &["wraps.npy", "more than the file holds"]),
        ("--rhs cut.npy", &["cut.npy", "truncated"]),
        ("--rhs complex.npy", &["complex.npy", "complex numbers"]),
        ("--rhs text.npy", &["text.npy", "not a .npy"]),
        ("--rhs absent.npy", &["absent.npy", "cannot read"]),
        ("--rhs b.npy --mask turned.npy", &["turned.npy", "[3, 2]", "[2, 3]"]),
        ("--rhs b.npy --mask b.npy", &["[0, 0]", "0 (fluid)"]),
        ("--rhs b.npy --weights turned.npy", &["turned.npy", "[2, 4]"]),
        ("--rhs b.npy --spacing 0", &["--spacing"]),
        ("--rhs b.npy --solver gaus-seidl", &["did you mean `gauss-seidel`"]),
        ("--rhs b.npy --solver sor:omega=2", &["omega"]),
        (
            "--rhs b.npy --mask hole.npy --solver spectral --least-squares",
            &["does not apply", "solid"],
        ),
    ] {
        fixture.fail(&format!("solve {flags} --out x.npy"), 2, words);
        assert!(!fixture.path("x.npy").exists());
    }
}

#[test]
fn an_earlier_answer_is_replaced_only_when_asked() {
    let fixture = Fixture::new();
    fixture.write_array("b.npy", &[2, 3], &rough(6));
    fixture.write("x.npy", "precious");
    fixture.fail("solve --rhs b.npy --out x.npy", 2, &["x.npy", "--force"]);
    assert_eq!(fixture.text("x.npy"), "precious");
    assert_eq!(fixture.solve("--rhs b.npy").len(), 6);
}
