//! How the running command was started: from this process's arguments, or by a host program that
//! embeds the commands, such as Python.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use eddylab_lab::record::Origin;

/// One run of a command.
#[derive(Clone)]
pub struct Invocation {
    /// The program and any leading arguments that start eddylab again. Never empty.
    pub program: Vec<OsString>,
    /// The binary that holds eddylab's code.
    pub binary: PathBuf,
    /// The arguments after `program`.
    pub arguments: Vec<OsString>,
    /// With a host, the command prints nothing, and never ends or replaces the process.
    pub host: Option<Arc<dyn Host>>,
}

/// A program that embeds the commands and keeps running after them, such as Python.
pub trait Host: Send + Sync {
    /// The methods and guesses that the host has added.
    fn origins(&self) -> Vec<Origin>;
    /// Receives a warning that would otherwise be printed.
    fn warn(&self, text: String);
    /// Whether a sweep should end now. What it has finished stays recorded.
    fn is_interrupted(&self) -> bool;
}

thread_local!(static CURRENT: RefCell<Option<Invocation>> = const { RefCell::new(None) });

/// What the running command has done so far, on its own thread.
#[derive(Default)]
pub(crate) struct History {
    /// The files that it has read, by their canonical paths.
    pub inputs: HashSet<PathBuf>,
    pub warnings: HashSet<String>,
    /// Why standard output could not be written.
    pub unprinted: Option<String>,
}

thread_local!(pub(crate) static HISTORY: RefCell<History> = RefCell::default());

impl Invocation {
    pub fn current() -> Self {
        CURRENT.with_borrow(Clone::clone).unwrap_or_else(|| {
            let (binary, arguments) = (
                std::env::current_exe().unwrap_or_default(),
                std::env::args_os().skip(1).collect(),
            );
            Self { program: vec![binary.clone().into()], binary, arguments, host: None }
        })
    }

    pub fn host() -> Option<Arc<dyn Host>> {
        CURRENT.with_borrow(|current| current.as_ref()?.host.clone())
    }

    /// Runs `work` with this as the thread's current invocation, and with an empty history.
    pub fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        let before = (CURRENT.replace(Some(self)), HISTORY.take());
        let result = work();
        CURRENT.set(before.0);
        HISTORY.set(before.1);
        result
    }
}
