//! The `eddylab` command.

fn main() -> std::process::ExitCode {
    eddylab::run(eddylab_solvers::Registry::standard())
}
