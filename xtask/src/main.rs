//! The project's tasks. Each installs what it needs, under `target/`.

mod cross;
mod estimate;
mod peers;
mod shell;
mod test;
mod toolchain;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "\
cargo xtask test [--full]      Lints and tests. --full adds the peers, Slurm and an outside crate
cargo xtask cross [CRATE]      Builds the probe for phones and boards, or that of your own crate
cargo xtask peers [PART…]      The speed targets, measured beside the peers. --help lists the parts
cargo xtask estimate [KERNEL…] What the kernels would cost on ARM cores, by llvm-mca";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test::run(false),
        ["test", "--full"] => test::run(true),
        ["cross"] => cross::run(None),
        ["cross", folder] if !folder.starts_with('-') => cross::run(Some(Path::new(folder))),
        ["peers", ref rest @ ..] => peers::run(rest),
        ["estimate", ref rest @ ..] => estimate::run(rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    done.map_or_else(
        |cause| {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
