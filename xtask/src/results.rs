//! `cargo xtask results`: the reference run and the manual's pictures.

use std::fs;

use crate::shell::{self, Result, cargo, command};

const RUNS: &str = "runs/results";

/// Files of a run, each with its name in `results/`.
type Kept<'a> = &'a [(&'a str, &'a str)];

/// Each run, with its name and its command.
const PARTS: [(&str, &str, Kept); 4] = [
    (
        "reference",
        "reproduce",
        &[
            ("claims.json", "claims.json"),
            ("figures/claims.svg", "claims.svg"),
            ("figures/work-precision-obstacles.svg", "work-precision-obstacles.svg"),
        ],
    ),
    (
        "ranking",
        "sweep ranking",
        &[("figures/advecting-gauss-seidel.svg", "advecting-gauss-seidel.svg")],
    ),
    (
        "smoke",
        "simulate dissolve --grid 128 --scale 2 --every 3",
        &[("animation.gif", "animation.gif")],
    ),
    ("snow", "simulate wall --scale 6 --every 2 --formats none", &[("animation.gif", "snow.gif")]),
];

/// Each flow that the manual shows, with its frame and its pixels a cell.
const STILLS: [(&str, usize, usize); 8] = [
    ("torch", 90, 2),
    ("fireball", 40, 2),
    ("plume", 140, 3),
    ("wake", 280, 3),
    ("dam-break", 70, 3),
    ("drop", 45, 3),
    ("tank", 200, 3),
    ("bubble", 60, 2),
];

fn make(name: &str, arguments: &str, files: Kept) -> Result {
    shell::run(&mut cargo(&format!("run --release -- {arguments} --force --out {RUNS}/{name}")))?;
    files.iter().try_for_each(|(made, kept)| {
        let [from, to] = [format!("{RUNS}/{name}/{made}"), format!("results/{kept}")];
        let copied = fs::copy(shell::root().join(&from), shell::root().join(&to));
        copied.map(drop).map_err(|cause| format!("cannot copy {from} to {to}: {cause}"))
    })
}

fn keep_records() -> Result {
    let path = shell::root().join("results/records.jsonl.gz");
    let file = fs::File::create(&path).map_err(|cause| format!("{}: {cause}", path.display()))?;
    let arguments = format!("-9 --no-name --stdout {RUNS}/reference/records.jsonl");
    shell::run(command("gzip", &arguments).stdout(file))
}

/// Makes the named parts, or all.
pub fn run(names: &[&str]) -> Result {
    let known = Vec::from_iter(PARTS.iter().map(|own| own.0).chain(STILLS.map(|own| own.0)));
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        return Err(format!("unknown part `{name}`; the choices are {}", known.join(", ")));
    }
    let is_wanted = |name: &str| names.is_empty() || names.contains(&name);
    for (name, arguments, files) in PARTS.into_iter().filter(|own| is_wanted(own.0)) {
        make(name, arguments, files)?;
    }
    if is_wanted("reference") {
        keep_records()?;
    }
    for (scene, frame, scale) in STILLS.into_iter().filter(|own| is_wanted(own.0)) {
        let frames = frame + 1;
        let arguments =
            format!("simulate {scene} --frames {frames} --every {frame} --scale {scale}");
        make(scene, &arguments, &[("frame-0001.png", &format!("{scene}.png"))])?;
    }
    Ok(())
}
