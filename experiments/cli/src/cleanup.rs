//! Work that must be done however this process ends, `kill -9` included.
//!
//! No signal handler can promise that. A shell can, which waits on a pipe that only this process
//! writes to: the system closes the pipe when the process ends or replaces itself.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Runs a script when it is dropped, or when the process ends first.
pub struct Cleanup(Child);

impl Cleanup {
    /// The script gets the `arguments` as `"$@"`. It leads a new process group, which Ctrl-C does
    /// not reach.
    pub fn new(script: &str, arguments: &[impl AsRef<OsStr>]) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("read _; {script}"), "eddylab"]).args(arguments);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.process_group(0).spawn().map(Self)
    }

    /// The number of its process group.
    pub fn group(&self) -> i32 {
        self.0.id() as i32
    }

    /// Ends it without running the script.
    pub fn cancel(mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // A fork of a program that holds the commands may have the pipe open too.
        let _ = self.0.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
        let _ = self.0.wait();
    }
}
