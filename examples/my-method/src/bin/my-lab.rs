//! Every command of eddylab.

fn main() -> std::process::ExitCode {
    eddylab::run(my_method::registry())
}
