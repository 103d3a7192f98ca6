//! The flags that commands share, completions, and the version.

use crate::fixture::Fixture;

#[test]
fn shells_get_completions_and_the_version() {
    let fixture = Fixture::new();
    assert!(fixture.succeed("completions bash").stdout.contains("--reynolds"));
    assert!(fixture.succeed("completions zsh").stdout.starts_with("#compdef eddylab"));
    assert_eq!(
        fixture.succeed("--version").stdout.trim(),
        concat!("eddylab ", env!("CARGO_PKG_VERSION"))
    );
}

#[cfg(unix)]
#[test]
fn bash_completes_the_names_of_methods_and_scenes() {
    let fixture = Fixture::new();
    fixture.write("completions.sh", fixture.succeed("completions bash").stdout);
    let complete = |words: &[&str]| {
        let (last, line) = (words.len() - 1, words.join(" "));
        let script = format!(
            "source completions.sh; COMP_WORDS=({line}); COMP_CWORD={last}; _eddylab eddylab {} {}; echo ${{COMPREPLY[*]}}",
            words[last],
            words[last - 1]
        );
        let mut bash = std::process::Command::new("bash");
        let output = bash.args(["-c", &script]).current_dir(fixture.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete(&["eddylab", "solve", "--solver", "m"]), "multigrid mgpcg\n");
    assert_eq!(complete(&["eddylab", "simulate", "dam"]), "dam-break\n");
}

#[test]
fn a_command_refuses_the_flags_that_it_would_ignore() {
    let fixture = Fixture::new();
    fixture.fail("report run --jobs 2", 2, &["--jobs"]);
    fixture.fail("phone sweep --outside mine=./mine", 2, &["--outside"]);
    assert!(fixture.succeed("sweep --help").stdout.starts_with("Run an experiment"));
}

#[test]
fn a_sweep_takes_the_flags_of_a_simulation() {
    let fixture = Fixture::new();
    let cases = |flags: &str| fixture.succeed(&format!("sweep {flags} --dry-run --json")).json();
    assert_eq!(
        cases("--scene paddle --grids 24 --solver cg+previous --max-iters 3"),
        cases("--scenes paddle --grids 24 --methods cg --guesses previous --caps 3")
    );
}

#[test]
fn a_cool_down_of_zero_takes_only_units_of_time() {
    let fixture = Fixture::new();
    ["0", "0s", "0.0ms", "0.5s", "05"]
        .iter()
        .for_each(|time| drop(fixture.succeed(&format!("phone --cool-down {time} --help"))));
    fixture.fail("phone --cool-down 0banana --help", 2, &["--cool-down"]);
}
