//! The ways to reach a probe. Every word that a remote shell sees is quoted.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use eddylab_lab::record::Provenance;

use super::adb;
use super::machine::Machine;
use super::stream::stream;
#[cfg(unix)]
use crate::cleanup::Cleanup;
use crate::shell::quote;
use eddylab_formats::failure::{Failure, Result};

/// A marker printed after a script's output, followed by its exit status. `adb shell` passes on
/// exit codes only from Android 7, and no exit code tells of a broken connection.
const END: &str = "eddylab-status ";

#[derive(Debug, Clone, PartialEq)]
pub enum Via {
    Adb,
    Ssh(String),
    Qemu,
    Local,
}

impl FromStr for Via {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("ssh:")) {
            ("adb", _) => Ok(Self::Adb),
            ("qemu", _) => Ok(Self::Qemu),
            ("local", _) => Ok(Self::Local),
            (_, Some(host)) if host.starts_with("//") => Ok(Self::Ssh(text.to_owned())),
            (_, Some(host)) if !host.is_empty() && !host.starts_with('-') => {
                Ok(Self::Ssh(host.to_owned()))
            }
            _ => Err("it must be adb, ssh:HOST, qemu or local".to_owned()),
        }
    }
}

pub struct Link {
    via: Via,
    /// The command that reaches the device, or the probe itself, with its first arguments.
    words: Vec<OsString>,
    /// The temporary folder on the device, once it has been made.
    folder: Option<String>,
    /// Removes that folder if this process is killed.
    #[cfg(unix)]
    cleanup: Option<Cleanup>,
}

impl Link {
    pub fn open(via: &Via, serial: Option<&str>) -> Result<(Self, Machine)> {
        let (mut link, mut machine) = (
            Self {
                via: via.clone(),
                words: Vec::new(),
                folder: None,
                #[cfg(unix)]
                cleanup: None,
            },
            Machine::default(),
        );
        match via {
            Via::Adb => {
                let serial = adb::find_device(serial)?;
                link.words = ["adb", "-s", &serial].map(OsString::from).into();
                let property = |name: &str| link.ask(&format!("getprop {name}"));
                machine.architecture = format!(
                    "{} {}",
                    property("ro.product.cpu.abi")?,
                    property("ro.product.cpu.abilist")?
                );
                machine.is_emulated =
                    property("ro.kernel.qemu")? == "1" || property("ro.boot.qemu")? == "1";
                machine.model =
                    Some(property("ro.product.model")?).filter(|model| !model.is_empty());
                machine.serial = Some(serial);
            }
            _ if serial.is_some() => {
                return Err(Failure::flag("--serial", "it chooses among the devices of adb"));
            }
            Via::Ssh(host) => {
                let own = std::env::var("EDDYLAB_SSH").ok().and_then(|text| shlex::split(&text));
                link.words = own
                    .filter(|words| !words.is_empty())
                    .unwrap_or(vec!["ssh".into()])
                    .into_iter()
                    .map(OsString::from)
                    .collect();
                link.words.extend(
                    ["-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=15", "--", host]
                        .map(OsString::from),
                );
                machine.architecture = link.ask("uname -m")?;
            }
            Via::Qemu => {
                (link.words, machine.architecture, machine.is_emulated) =
                    (vec!["qemu-aarch64".into()], "aarch64".into(), true)
            }
            Via::Local => {}
        }
        Ok((link, machine))
    }

    fn is_remote(&self) -> bool {
        matches!(self.via, Via::Adb | Via::Ssh(_))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(Stdio::null());
        command
    }

    /// The command that runs a script on the device.
    fn remote(&self, script: &str) -> Command {
        let mut command = self.command();
        match self.via {
            Via::Adb => command.args(["shell", script]),
            // The login shell need not be a POSIX one.
            _ => command.arg(format!("sh -c {}", quote(script))),
        };
        command
    }

    /// Runs a script on the device. There is no status if the connection broke.
    fn shell(
        &self,
        script: &str,
        input: Option<File>,
        take: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Option<i32>> {
        let mut command =
            self.remote(&format!("{script} 2>&1; status=$?; echo; echo {END}$status"));
        command.stdin(input.map_or(Stdio::null(), Stdio::from));
        let mut status = None;
        stream(command, &mut |line| match line.strip_prefix(END) {
            Some(code) => {
                status = code.parse().ok();
                Ok(())
            }
            None => take(line),
        })?;
        Ok(status)
    }

    /// The last line that a script prints. It must succeed.
    fn ask_with(&self, script: &str, input: Option<File>) -> Result<String> {
        let mut last = String::new();
        let status = self.shell(script, input, &mut |line| {
            line.clone_into(&mut last);
            Ok(())
        })?;
        match status {
            Some(0) => Ok(last),
            Some(_) => Err(Failure::Work(format!("`{script}` failed on the device: {last}"))),
            None => Err(self.lost(&last)),
        }
    }

    fn ask(&self, script: &str) -> Result<String> {
        self.ask_with(script, None)
    }

    pub fn lost(&self, last_error_line: &str) -> Failure {
        let said = if last_error_line.is_empty() {
            String::new()
        } else {
            format!(" ({last_error_line})")
        };
        Failure::Work(match &self.via {
            Via::Adb => format!(
                "the connection to the phone was lost{said}: check the cable, and plug it in again"
            ),
            Via::Ssh(host) => format!(
                "there is no connection to {host}{said}: check that `ssh {}` works",
                quote(host)
            ),
            _ => format!("the probe was killed{said}: it may have run out of memory"),
        })
    }

    /// Copies a file into `folder` on the device, and returns its path there.
    fn send(&self, local: &Path, folder: &str, name: &str) -> Result<String> {
        let local = std::path::absolute(local).map_err(|cause| Failure::file(local, cause))?;
        let remote = format!("{folder}/{name}");
        match self.via {
            Via::Adb => adb::push(self.command(), &local, &remote)?,
            _ => {
                let file = File::open(&local).map_err(|cause| Failure::file(&local, cause))?;
                self.ask_with(&format!("cat > {}", quote(&remote)), Some(file))?;
            }
        }
        Ok(remote)
    }

    /// Installs the probe. If it `is_own` and local, this program's hidden `probe` command is used.
    pub fn install(&mut self, probe: &Path, is_own: bool) -> Result<()> {
        if is_own && self.via == Via::Local {
            self.words.extend(
                eddylab_formats::invocation::Invocation::current()
                    .program
                    .into_iter()
                    .chain(["probe".into()]),
            );
            return Ok(());
        } else if !self.is_remote() {
            self.words.push(
                std::path::absolute(probe).map_err(|cause| Failure::file(probe, cause))?.into(),
            );
            return Ok(());
        }
        // The name is the same each time, so that this run clears up after one that was cut off.
        let parent = if self.via == Via::Adb { "/data/local/tmp" } else { "/tmp" };
        let folder = format!("{parent}/eddylab-{}", Provenance::here().machine);
        self.ask(&format!("rm -rf {0} && mkdir -m 700 {0}", quote(&folder)))?;
        #[cfg(unix)]
        {
            let remove = self.remote(&format!("rm -rf {}", quote(&folder)));
            let words = Vec::from_iter([remove.get_program()].into_iter().chain(remove.get_args()));
            self.cleanup = Cleanup::new("\"$@\"", &words).ok();
        }
        self.folder = Some(folder.clone());
        self.ask(&format!("chmod 700 {}", quote(&self.send(probe, &folder, "probe")?))).map(drop)
    }

    /// Copies a plan to a phone, whose shell may not pass on standard input.
    fn push_plan(&self, plan: &str, folder: &str) -> Result<String> {
        let mut file = tempfile::NamedTempFile::new().map_err(unstaged)?;
        #[cfg(unix)]
        let _removal = Cleanup::new("rm -f -- \"$1\"", &[file.path()]);
        file.write_all(plan.as_bytes()).map_err(unstaged)?;
        self.send(&file.into_temp_path(), folder, "plan.json")
    }

    /// Runs the probe, with a plan as its input. A plan may hold the user's photo, so its file is
    /// unlinked before the probe runs, both here and on the device.
    pub fn probe(
        &self,
        arguments: &[String],
        plan: Option<&str>,
        take: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Option<i32>> {
        let unnamed = |plan: &str| {
            let mut file = tempfile::tempfile()?;
            file.write_all(plan.as_bytes()).and_then(|()| file.rewind()).map(|()| file)
        };
        let input = || plan.map(unnamed).transpose().map_err(unstaged);
        let Some(folder) = &self.folder else {
            let mut command = self.command();
            command.args(arguments).stdin(input()?.map_or(Stdio::null(), Stdio::from));
            return stream(command, take);
        };
        let words = [&format!("{folder}/probe")]
            .into_iter()
            .chain(arguments)
            .map(|word| quote(word))
            .collect::<Vec<_>>()
            .join(" ");
        match plan.filter(|_| self.via == Via::Adb) {
            Some(plan) => {
                let path = quote(&self.push_plan(plan, folder)?);
                self.shell(&format!("{{ rm {path}; {words}; }} < {path}"), None, take)
            }
            None => self.shell(&words, input()?, take),
        }
    }
}

fn unstaged(cause: std::io::Error) -> Failure {
    Failure::writing(&std::env::temp_dir(), cause)
}

impl Drop for Link {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.cleanup.take().into_iter().for_each(Cleanup::cancel);
        if let Some(Err(_)) =
            self.folder.as_ref().map(|folder| self.ask(&format!("rm -rf {}", quote(folder))))
        {
            eddylab_formats::console::warn(format!(
                "{} is left on the device, until the next run",
                self.folder.take().unwrap_or_default()
            ));
        }
    }
}
