//! The project's tasks. Each installs what it needs, under `target/`.

mod peers;
mod shell;
mod test;

use std::process::ExitCode;

const USAGE: &str = "\
cargo xtask test [--full]   Lints and tests. --full also installs and checks the peers
cargo xtask peers [PART…]   The speed targets, measured beside the peers. --help lists the parts";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test::run(false),
        ["test", "--full"] => test::run(true),
        ["peers", ref rest @ ..] => peers::run(rest),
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
