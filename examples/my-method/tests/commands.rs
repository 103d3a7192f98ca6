//! The method has the checks, the sweeps and the probe.

use std::process::Command;

fn run(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_my-lab")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_method_conforms_and_is_swept_here_and_on_its_probe() {
    assert!(run(&["check", "descent"]).contains("passes"));
    let out = concat!(env!("CARGO_TARGET_TMPDIR"), "/descent");
    let sweep = ["sweep", "--methods", "jacobi,descent", "--trial", "--force", "--out", out];
    let phone =
        ["phone", "--via", "local", "--cool-down", "0", "--probe", env!("CARGO_BIN_EXE_probe")];
    for printed in [run(&sweep), run(&[&phone[..], &sweep].concat())] {
        assert!(printed.contains("descent+advected") && !printed.contains("failed"), "{printed}");
    }
}

#[test]
fn the_transfer_and_the_material_conform_and_run_in_solids_liquids_and_the_probe() {
    assert_eq!(run(&["check", "nflip", "rubber"]).matches("passes").count(), 2);
    let out = concat!(env!("CARGO_TARGET_TMPDIR"), "/nflip");
    let run = |start: &[&str], line: &str| {
        run(&[start, &Vec::from_iter(line.split(' ')), &["--force", "--out", out]].concat())
    };
    for scene in ["collide --material rubber", "dam-break"] {
        assert!(
            run(
                &[],
                &format!("simulate {scene} --transfer nflip --grid 24x24 --frames 3 --scale 2")
            )
            .contains("3 frames")
        );
    }
    let phone =
        ["phone", "--via", "local", "--cool-down", "0", "--probe", env!("CARGO_BIN_EXE_probe")];
    let printed = run(&phone, "sweep --transfers flip,nflip --scene disc --trial");
    assert!(
        printed.contains("nflip") && printed.contains("stable step") && !printed.contains("failed"),
        "{printed}"
    );
}
