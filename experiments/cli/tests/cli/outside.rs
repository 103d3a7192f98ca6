//! Outside solvers: the documented example, and shell scripts that misbehave.

use std::path::Path;

use crate::desk::{Desk, assert_close, rough};

/// Builds the example as the manual says, and returns the flag that adds it as `mine`.
fn example(desk: &Desk) -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/outside_solver.rs");
    let mut rustc = std::process::Command::new("rustc");
    assert!(
        rustc
            .args(["--edition", "2024", "-o"])
            .arg(desk.path("my solver"))
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    "--outside \"mine='./my solver'\"".to_owned()
}

#[test]
fn an_outside_solver_joins_solve_and_sweep_with_its_guess() {
    let desk = Desk::new();
    let mine = example(&desk);
    desk.write_array("b.npy", &[5, 6], &rough(30));
    assert_close(
        &desk.solve(&format!("--rhs b.npy --solver mine {mine}")),
        &desk.solve("--rhs b.npy"),
    );
    let flags = "--methods gauss-seidel,mine --guesses zero,previous --scene paddle --grid 12 --caps 8 --frames 4 --seeds 1";
    let printed = desk.succeed(&format!("sweep {flags} {mine} --json")).json();
    let divergence: Vec<f64> = printed["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["divergence"].as_f64().unwrap())
        .collect();
    assert!(
        (0..2).all(|n| (divergence[n] / divergence[n + 2] - 1.0).abs() < 1e-5),
        "{divergence:?}"
    );
    assert!(divergence[0] != divergence[1]);
}

#[cfg(unix)]
#[test]
fn one_that_is_missing_crashes_or_hangs_is_recorded_as_such() {
    let desk = Desk::new();
    desk.write("crashes.sh", "echo eddylab-solver 1; read request; echo out of luck >&2; exit 3");
    desk.write("hangs.sh", "echo eddylab-solver 1; exec sleep 60");
    desk.write("chatters.sh", "echo hello");
    let flags = "--outside a=./absent --outside 'b=sh crashes.sh' --outside 'c=sh hangs.sh' --outside 'd=sh chatters.sh'";
    let sweep = "sweep --methods a,b,c,d,cg --guesses zero --grid 8 --frames 2 --seeds 1 --outside-timeout 2 --json";
    let printed = desk.succeed(&format!("{sweep} {flags}")).json();
    for (n, words) in
        ["is missing", "3): out of luck", "hung", "broke the protocol"].into_iter().enumerate()
    {
        assert!(
            printed["results"][n]["flaw"].as_str().unwrap().contains(words),
            "{}",
            printed["results"][n]
        );
    }
    assert!(printed["results"][4]["flaw"].is_null());
}

#[cfg(unix)]
#[test]
fn its_own_times_are_taken_but_not_its_word_for_the_answer() {
    let desk = Desk::new();
    desk.write_array("b.npy", &[1, 2], &[1.0, -1.0]);
    desk.write(
        "lies.sh",
        "printf 'eddylab-solver 1\\nok 7\\nok 9 1\\n'; head -c 16 /dev/zero; cat >/dev/null",
    );
    let printed = desk
        .fail("solve --rhs b.npy --solver liar --outside 'liar=sh lies.sh' --json", 1, &[])
        .json();
    assert_eq!(
        ["setup_seconds", "solve_seconds", "relative_residual"]
            .map(|field| printed[field].as_f64().unwrap()),
        [7.0, 9.0, 1.0]
    );
}
