//! Finds the probe (the measuring program), copies it to a device, runs it and removes it.

mod adb;
mod binary;
mod link;
mod machine;
mod stream;

use std::path::PathBuf;

use eddylab_lab::plan::Plan;
use eddylab_lab::record::{Provenance, Record};
use eddylab_probe::{ADVANCED, Description, MEASURING};
use link::Link;
pub use link::Via;
use machine::Machine;

use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};

/// How to reach a probe, and its settings for core choice, pinning and cool-down.
pub struct Connection {
    pub via: Via,
    pub serial: Option<String>,
    pub probe: Option<PathBuf>,
    pub cores: Vec<String>,
    pub is_pinned: bool,
    pub cool_down: f64,
}

pub struct Probe {
    link: Link,
    machine: Machine,
    connection: Connection,
    /// Warnings that have been shown.
    said: std::cell::RefCell<Vec<String>>,
    pub description: Description,
    /// Identifies the probe's binary, the chosen cores and whether they are pinned.
    pub fingerprint: String,
}

impl Probe {
    pub fn connect(connection: Connection) -> Result<Self> {
        let (mut link, machine) = Link::open(&connection.via, connection.serial.as_deref())?;
        let path = binary::choose(connection.probe.as_deref(), &connection.via)?;
        let bytes = binary::read(&path, &machine)?;
        link.install(&path, connection.probe.is_none())?;
        let fingerprint = format!(
            "{} {:?} {}",
            eddylab_simulation::fingerprint(&bytes),
            connection.cores,
            connection.is_pinned
        );
        let description = Description::default();
        let mut probe =
            Self { link, machine, connection, said: Default::default(), description, fingerprint };
        let mut answer = None;
        probe.run((vec!["--describe".to_owned()], None), None, None, &mut |line| {
            answer = serde_json::from_str::<Description>(line).ok();
            Ok(())
        })?;
        probe.description = answer.ok_or_else(|| {
            Failure::file(&path, "it does not answer as a probe of this version: build it again")
        })?;
        probe.machine.fill_provenance(&mut probe.description.provenance);
        let Description { provenance: Provenance { device, cpu, .. }, cores, .. } =
            &probe.description;
        let cores: Vec<String> = cores.iter().map(eddylab_formats::format::core).collect();
        console::note(format!(
            "Measuring {}: {}.",
            device.as_ref().unwrap_or(cpu),
            cores.join("; ")
        ));
        Ok(probe)
    }

    /// Measures a plan on one kind of `core` or on all, and passes each record to `keep`.
    pub fn measure(
        &self,
        plan: &Plan,
        core: Option<&str>,
        progress: &Progress,
        keep: &mut dyn FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let mut take = |line: &str| {
            // If the cable is pulled, the last line is incomplete. The exit status reports that.
            let Ok(mut record) = Record::parse(line) else { return Ok(()) };
            self.machine.fill_provenance(&mut record.provenance);
            // A board with no home folder gets a new machine ID in each process: keep the first.
            record.provenance.machine.clone_from(&self.description.provenance.machine);
            keep(record)
        };
        let arguments = ["-", "--pictures"].map(str::to_owned).into();
        self.run((arguments, Some(&plan.portable()?)), core, Some(progress), &mut take)
    }

    /// Runs the probe, and hands each line of JSON to `take`.
    fn run(
        &self,
        (mut arguments, input): (Vec<String>, Option<&str>),
        core: Option<&str>,
        progress: Option<&Progress>,
        take: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let Connection { cores, is_pinned, cool_down, .. } = &self.connection;
        match core {
            Some("unpinned") => arguments.push("--unpinned".to_owned()),
            Some(core) => arguments.push(format!("--core={core}")),
            None => arguments.extend(cores.iter().map(|core| format!("--core={core}"))),
        }
        arguments.extend((!is_pinned).then(|| "--unpinned".to_owned()));
        arguments.push(format!("--cool-down={cool_down}"));
        let mut last_error_line = String::new();
        let status = self.link.probe(&arguments, input, &mut |line| {
            match (line.strip_prefix(ADVANCED), line.strip_prefix(MEASURING), progress) {
                _ if line.starts_with('{') => return take(line),
                (Some(cases), _, Some(progress)) => progress.advance(cases.parse().unwrap_or(0)),
                (_, Some(text), Some(progress)) => progress.say(text),
                _ if !line.starts_with("warning: ") => {
                    line.trim_start_matches("error: ").clone_into(&mut last_error_line)
                }
                _ if self.said.borrow().iter().any(|said| said == line) => {}
                _ => {
                    console::note(line);
                    self.said.borrow_mut().push(line.to_owned());
                }
            }
            Ok(())
        })?;
        match status {
            Some(0) => Ok(()),
            Some(2) => Err(Failure::Input(format!("the probe says: {last_error_line}"))),
            Some(126 | 127) => Err(Failure::Work(format!(
                "the probe cannot start there: {last_error_line}; build it again with `cargo xtask cross`"
            ))),
            Some(status) => Err(Failure::Work(format!(
                "the probe ended with status {status}: {last_error_line}"
            ))),
            None => Err(self.link.lost(&last_error_line)),
        }
    }
}
