//! The `eddylab` command.

fn main() -> std::process::ExitCode {
    // With no desktop, Mesa's layer for choosing a display's GPU only prints errors.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        #[allow(unsafe_code, reason = "a system call")]
        // SAFETY: no other thread has been started, so none can be reading the environment.
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1")
        };
    }
    eddylab::run(eddylab_solvers::Registry::standard())
}
