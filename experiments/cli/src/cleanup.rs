//! Cleanup that must run however this process ends, `kill -9` included.
//!
//! A signal handler cannot promise that, so a child shell waits on a pipe that only this process
//! writes to. The system closes the pipe when the process ends or calls `exec`.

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

    /// The ID of the shell's process group.
    pub fn group(&self) -> i32 {
        self.0.id() as i32
    }

    /// Kills the shell without running the script.
    pub fn cancel(mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // Closing the pipe is not enough: a fork of the host program may have it open too.
        let _ = self.0.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
        let _ = self.0.wait();
    }
}
