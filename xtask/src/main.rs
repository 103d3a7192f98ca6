//! The project's tasks. Each installs what it needs, under `target/`.

mod cross;
mod estimate;
mod installs;
mod peers;
mod python;
mod results;
mod serve;
mod shell;
mod test;
mod toolchain;
mod web;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "\
cargo xtask test [--full]         Lints and tests. --full adds Windows, macOS, valgrind, the peers, Slurm, Firefox, an outside crate and the installs
cargo xtask valgrind              Only the tuned kernels under valgrind
cargo xtask installs              Only the installs: by cargo and by pip, from git and from packages
cargo xtask cross [CRATE]         Builds the probe for phones and boards, or that of your own crate
cargo xtask web [--serve [PORT]]  Builds the web page, and previews it. --bench times it instead
    --android                     With --serve: also opens it on a plugged-in phone, through adb
    --lan                         With --serve: also lets other devices on the network reach it
cargo xtask peers [PART…]         The benchmarks, measured beside the peers. --help lists the parts
cargo xtask estimate [KERNEL…]    What the kernels would cost on ARM cores, by llvm-mca
cargo xtask results [PART…]       The reference run and the manual's pictures, in results/";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test::run(false),
        ["test", "--full"] => test::run(true),
        ["installs"] => test::tools().and_then(|python| installs::run(&python)),
        ["valgrind"] => test::memory_safety(),
        ["cross"] => cross::run(None),
        ["cross", folder] if !folder.starts_with('-') => cross::run(Some(Path::new(folder))),
        ["web"] => web::build(),
        ["web", "--serve", ref rest @ ..] => {
            serve::Options::parse(rest).and_then(|own| web::build().and_then(|()| own.run()))
        }
        ["web", "--bench"] => web::bench(),
        // The page's tests serve what has been built.
        ["serve", ref rest @ ..] => serve::Options::parse(rest).and_then(serve::Options::run),
        ["peers", ref rest @ ..] => peers::run(rest),
        ["estimate", ref rest @ ..] => estimate::run(rest),
        ["results", ref rest @ ..] => results::run(rest),
        ["--help" | "-h" | "help"] => {
            println!("{USAGE}");
            Ok(())
        }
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
