//! `eddylab completions`.

use clap::{Arg, Args, Command};
use clap_complete::Shell;
use eddylab_solvers::Registry;
use eddylab_solvers::registry::Entry;

use eddylab_formats::console;

#[derive(Args)]
pub struct Completions {
    /// The shell. For bash, add `source <(eddylab completions bash)` to ~/.bashrc
    shell: Shell,
}

/// Lists the registry's names to complete. The real parser cannot, as it takes options and files.
fn with_names(command: Command, registry: &Registry) -> Command {
    let offer = |flag: Arg| {
        let name = |entry: &Entry| entry.name;
        let names: Vec<&str> = match flag.get_id().as_str() {
            "solver" | "methods" => registry.methods().map(name).collect(),
            "guesses" => registry.guesses().map(name).collect(),
            "transfer" | "transfers" => registry.transfers().map(name).collect(),
            "advection" => registry.advections().map(name).collect(),
            "scene" | "scenes" => super::scenes().map(|scene| scene.0).collect(),
            _ => return flag,
        };
        flag.value_parser(names)
    };
    command.mut_args(offer).mut_subcommands(|own| with_names(own, registry))
}

impl Completions {
    pub(super) fn run(self, parser: Command, registry: &Registry) {
        let (mut parser, mut script) = (with_names(parser, registry), Vec::new());
        clap_complete::generate(self.shell, &mut parser, "eddylab", &mut script);
        console::print(String::from_utf8_lossy(&script).trim_end());
    }
}
