//! `eddylab completions`.

use clap::{Args, Command};
use clap_complete::Shell;

use crate::console;

#[derive(Args)]
pub struct Completions {
    /// For bash, add `source <(eddylab completions bash)` to ~/.bashrc
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, mut parser: Command) {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut parser, "eddylab", &mut script);
        console::print(String::from_utf8_lossy(&script).trim_end());
    }
}
