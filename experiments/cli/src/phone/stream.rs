//! The output of a program, line by line as it comes.

use std::io::{BufRead, BufReader};
use std::process::Command;

use eddylab_formats::failure::{Failure, Result};

/// Runs a command, and hands over each line that it writes to either stream.
pub(super) fn stream(
    mut command: Command,
    take: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<Option<i32>> {
    let name = command.get_program().display().to_string();
    let cannot = |cause: std::io::Error| {
        let advice = match (&*name, std::env::consts::OS) {
            ("adb", "linux") => ": install Android's platform tools (on Debian, `apt install adb`)",
            ("adb", "macos") => {
                ": install Android's platform tools (`brew install android-platform-tools`)"
            }
            ("adb", "windows") => {
                ": install Android's platform tools (`winget install Google.PlatformTools`)"
            }
            ("adb", _) => ": install Android's platform tools",
            ("qemu-aarch64", "linux") => {
                ": install QEMU's user mode (on Debian, `apt install qemu-user`)"
            }
            ("qemu-aarch64", _) => ": QEMU's user mode needs Linux, so try `--via local`",
            ("ssh", _) => ": install OpenSSH's client",
            _ => "",
        };
        Failure::Work(format!("cannot run `{name}` ({cause}){advice}"))
    };
    let (reader, writer) = std::io::pipe().map_err(cannot)?;
    let mut child = command
        .stdout(writer.try_clone().map_err(cannot)?)
        .stderr(writer)
        .spawn()
        .map_err(cannot)?;
    // The command holds the pipe's write end, which must close for the reader to see EOF.
    drop(command);
    let lines = BufReader::new(reader).split(b'\n').map_while(std::io::Result::ok);
    let taken = lines
        .map(|line| String::from_utf8_lossy(&line).trim().to_owned())
        .filter(|line| !line.is_empty())
        .try_for_each(|line| take(&line));
    if taken.is_err() {
        let _ = child.kill();
    }
    let status = child.wait().map_err(cannot)?;
    taken.map(|()| status.code())
}
