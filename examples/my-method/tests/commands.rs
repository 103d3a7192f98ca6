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
