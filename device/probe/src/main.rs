//! The `eddylab-probe` command.

fn main() -> std::process::ExitCode {
    eddylab_probe::run(eddylab_solvers::Registry::standard())
}
