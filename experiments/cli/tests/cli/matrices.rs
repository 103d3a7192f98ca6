//! `solve --matrix`.

use std::io::Write;

use crate::fixture::{Fixture, assert_close, rough};

const CLEAN: &str = "%%MatrixMarket matrix coordinate real general\n3 3 7\n\
                     1 1 2\n1 2 -1\n2 1 -1\n2 2 2\n2 3 -1\n3 2 -1\n3 3 2\n";
/// For b = (0, 0, 4).
const X: [f64; 3] = [1.0, 2.0, 3.0];

fn fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("b.mtx", "%%MatrixMarket matrix array real general\n3 1\n0\n0\n4\n");
    fixture
}

fn with_banner(kind: &str, rest: &str) -> String {
    format!("%%MatrixMarket matrix {kind}\n{rest}\n")
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\n{}", CLEAN.replace('\n', "\n\n \n")),
        format!("  {}", CLEAN.replace('\n', "\n  \t")),
        format!("\u{feff}{}", CLEAN.trim_end()),
        CLEAN.replace("%%", "%"),
        CLEAN.replace("\n3 3 7", "\n% Größe\n3 3 7"),
        CLEAN.to_uppercase(),
        CLEAN.replace(" -1\n", " -0.1D+01\n"),
        CLEAN.replace("real", "integer"),
        CLEAN.replace("3 3 7\n1 1 2", "3 3 8\n1 1 1.5\n1 1 0.5"),
        with_banner("coordinate real symmetric", "3 3 5\n1 1 2\n2 1 -1\n2 2 2\n2 3 -1\n3 3 2"),
        with_banner("array real symmetric", "3 3\n2\n-1\n0\n2\n-1\n2"),
    ];
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    zipped.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let fixture = fixture();
    for bytes in texts.map(String::into_bytes).into_iter().chain([zipped.finish().unwrap(), utf16])
    {
        fixture.write("a.mtx", bytes);
        assert_close(&fixture.solve("--matrix a.mtx --rhs b.mtx"), &X);
    }
}

#[test]
fn every_method_that_needs_no_grid_solves_a_matrix_and_the_rest_say_why_not() {
    let fixture = fixture();
    fixture.write("a.mtx", CLEAN);
    for method in fixture.succeed("list --json").json()["methods"].as_array().unwrap() {
        let flags = format!("--matrix a.mtx --rhs b.mtx --solver {}", method["name"]);
        if method["accepts"].as_str().unwrap().contains("matrices") {
            assert_close(&fixture.solve(&flags), &X);
        } else {
            fixture.fail(&format!("solve {flags}"), 2, &["does not apply"]);
        }
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let fixture = fixture();
    for (text, cause) in [
        (CLEAN.replace("3 3 2\n", ""), "truncated"),
        (CLEAN[..CLEAN.len() - 10].to_owned(), "truncated"),
        (CLEAN.replace("3 3 7", "3 3 6"), "line 9: there are more entries"),
        (CLEAN.replace("1 1 2", "0 0 2"), "line 3: the row index is 0: the file is zero-based"),
        (CLEAN.replace("2 3 -1", "2 4 -1"), "line 7: the column index is 4"),
        (CLEAN.replace("2 2 2", "2 2 nan"), "line 6"),
        (CLEAN.replace("real", "complex"), "complex"),
        (CLEAN.replace("real", "pattern"), "pattern"),
        (CLEAN.replace("general", "symmetric"), "both (2, 1) and (1, 2)"),
        (CLEAN.replace("3 3 7", "3 3 999999999999"), "more than the file holds"),
        (CLEAN.replace("3 3 7", "200000000 200000000 7"), "the right-hand side has 3"),
        (CLEAN.replace("3 3 7", "3 4 7"), "square"),
        (CLEAN.replace("3 3 7", "3 3 9\n1 3 -0.5\n3 1 -0.25"), "not symmetric"),
        (CLEAN.replace("2 2 2", "2 2 -2"), "indefinite"),
        (
            with_banner("coordinate real general", "3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2"),
            "one triangle",
        ),
        ("A title    KEY\n  5 1 1 3 0\nRSA  3 3 5 0\n(16I5)\n".to_owned(), "Harwell-Boeing"),
    ] {
        fixture.write("a.mtx", text);
        fixture.fail("solve --matrix a.mtx --rhs b.mtx", 2, &["a.mtx", cause]);
    }
}

#[test]
fn the_conventions_of_other_codes_are_solved_and_named() {
    let fixture = Fixture::new();
    for (convention, rows, b, x) in [
        ("penalty-rows", [1e30, -1.0, -1.0, 2.0, -1.0, -1.0, 2.0], [1e30, 0.0, 4.0], X),
        ("identity-rows", [1.0, 0.0, -1.0, 2.0, -1.0, -1.0, 2.0], [1.0, 0.0, 4.0], X),
        ("negative-sign", [-2.0, 1.0, 1.0, -2.0, 1.0, 1.0, -2.0], [0.0, 0.0, -4.0], X),
        ("scaled-rows", [2.0, -1.0, -10.0, 20.0, -10.0, -0.5, 1.0], [0.0, 0.0, 2.0], X),
    ] {
        let places = ["1 1", "1 2", "2 1", "2 2", "2 3", "3 2", "3 3"];
        let entries = places.iter().zip(rows).map(|(place, value)| format!("\n{place} {value:e}"));
        fixture.write(
            "a.mtx",
            with_banner("coordinate real general", &format!("3 3 7{}", String::from_iter(entries))),
        );
        fixture.write_array("b.npy", &[3], &b);
        let found = fixture
            .succeed("solve --matrix a.mtx --rhs b.npy --tol 1e-11 --out x.npy --force --json")
            .json();
        assert_close(&fixture.read_array("x.npy"), &x);
        assert_eq!(found["recognised"], serde_json::json!([convention]));
        assert!(found["scaled_residual"].as_f64().unwrap() <= 1e-11);
    }
}

#[test]
fn a_matrix_that_only_the_solve_shows_to_be_indefinite_is_named_so() {
    let fixture = fixture();
    fixture.write("a.mtx", CLEAN.replace(" -1\n", " -1.9\n"));
    for solver in ["auto", "cg", "gauss-seidel", "cholesky"] {
        let ran = fixture.run(&format!("solve --matrix a.mtx --rhs b.mtx --solver {solver}"));
        assert!(ran.status != 0 && ran.stderr.contains("indefinite"), "{solver}: {}", ran.stderr);
    }
}

#[test]
fn an_exported_grid_solves_to_the_same_answer_as_a_matrix() {
    let (fixture, mask) =
        (Fixture::new(), Vec::from_iter(rough(60).iter().map(|value| f64::from(*value == 5.0))));
    fixture.write_array("b.npy", &[3, 4, 5], &rough(61)[1..]);
    fixture.write_array("mask.npy", &[3, 4, 5], &mask);
    let x = fixture
        .solve("--rhs b.npy --mask mask.npy --sides y=periodic --spacing 1,2,3 --export system");
    assert_eq!(fixture.read_array("system/mask.npy"), mask);
    assert_close(&fixture.solve("--matrix system/matrix.mtx --rhs system/rhs.npy"), &x);
}
