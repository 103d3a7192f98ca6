//! What `phone --probe` runs.

fn main() -> std::process::ExitCode {
    eddylab_probe::run(my_method::registry())
}
