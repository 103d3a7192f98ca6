//! The command of an outside solver, and what is known of the program behind it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use eddylab_lab::record::{Origin, OriginKind};
use eddylab_simulation::fingerprint;

use super::process::{Fault, Process};

/// Extensions that mark an argument as a script to fingerprint. Any other file may be a log.
const SCRIPTS: [&str; 11] = ["py", "sh", "jl", "m", "r", "js", "mjs", "pl", "rb", "lua", "jar"];

pub struct Program {
    pub name: &'static str,
    command: Vec<String>,
    timeout: Duration,
    /// The files of its code, with the time of each one's last change.
    files: Vec<(PathBuf, Option<SystemTime>)>,
    fingerprint: String,
    seen: Mutex<Seen>,
}

/// What has been observed of the program's processes so far.
#[derive(Default)]
struct Seen {
    greeting: Option<String>,
    has_reported_zero: bool,
    has_passed_the_clock: bool,
    /// Whether every solve has taken far longer than it reported. `None` before the first solve.
    is_always_under: Option<bool>,
    private: Vec<String>,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|about| about.modified()).ok()
}

/// The program, as the system would find it, and any scripts among its arguments.
fn code_files(command: &[String]) -> Vec<PathBuf> {
    let (program, search) = (Path::new(&command[0]), std::env::var_os("PATH").unwrap_or_default());
    let folders = match program.components().count() {
        1 => Vec::from_iter(std::env::split_paths(&search)),
        _ => vec![PathBuf::new()],
    };
    let places = folders.into_iter().map(|folder| folder.join(program));
    let mut places =
        places.flat_map(|own| [own.clone(), own.with_extension(std::env::consts::EXE_EXTENSION)]);
    let is_script = |path: &PathBuf| {
        let end = path.extension().unwrap_or_default();
        SCRIPTS.iter().any(|script| end.eq_ignore_ascii_case(script)) && path.is_file()
    };
    let scripts = command[1..].iter().map(PathBuf::from).filter(is_script);
    places.find(|path| path.is_file()).into_iter().chain(scripts).collect()
}

impl Program {
    /// `command` must not be empty.
    pub(super) fn new(name: &'static str, command: &[String], timeout: Duration) -> Self {
        let files = code_files(command);
        let contents =
            files.iter().map(|path| fingerprint(&std::fs::read(path).unwrap_or_default()));
        let fingerprint =
            fingerprint(format!("{command:?}{}", String::from_iter(contents)).as_bytes());
        let files = files.into_iter().map(|path| (path.clone(), modified(&path))).collect();
        Self {
            name,
            command: command.to_vec(),
            timeout,
            files,
            fingerprint,
            seen: Mutex::default(),
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn start(&self, threads: usize) -> Result<Process, Fault> {
        if self.files.iter().any(|(path, time)| modified(path) != *time) {
            return Err("was changed during the run".to_owned().into());
        }
        let process = Process::start(&self.command, threads, self.timeout)?;
        self.seen().greeting.get_or_insert_with(|| process.description.clone());
        Ok(process)
    }

    /// Starts the program once, and returns its description of itself and its settings.
    pub fn greeting(&self) -> Result<String, String> {
        self.start(1)
            .map(|process| process.description.clone())
            .map_err(|fault| self.explain(fault))
    }

    /// The message for a fault. The solver's output and path are only printed as a warning, because
    /// the message may end up in records that are shared.
    pub(super) fn explain(&self, Fault { cause, private }: Fault) -> String {
        let message = format!("`{}` {cause}", self.name);
        if !private.is_empty() && !self.seen().private.contains(&private) {
            eddylab_formats::console::warn(format!("{message}: {private}"));
            self.seen().private.push(private);
        }
        message
    }

    /// The seconds to count for a solve: the `reported` time, or `wall` if that is zero or exceeds
    /// `wall`. Up to `transport` of the wall-clock time may have been spent in the pipes.
    pub(super) fn accepted_seconds(&self, reported: f64, wall: f64, transport: f64) -> f64 {
        let mut seen = self.seen();
        seen.has_reported_zero |= reported == 0.0;
        seen.has_passed_the_clock |= reported > wall;
        *seen.is_always_under.get_or_insert(true) &= wall - transport > 10.0 * reported;
        if reported == 0.0 { wall } else { reported.min(wall) }
    }

    /// The description of this solver that goes into records.
    pub fn origin(&self) -> Origin {
        let seen = self.seen();
        let doubt = match *seen {
            Seen { has_reported_zero: true, .. } => {
                Some("it reported a time of 0, so the wall-clock time is used")
            }
            Seen { has_passed_the_clock: true, .. } => {
                Some("it reported more time than had passed, so the wall-clock time is used")
            }
            Seen { is_always_under: Some(true), .. } => {
                Some("it reports under a tenth of the wall clock's time")
            }
            _ => None,
        };
        Origin {
            name: self.name.to_owned(),
            kind: OriginKind::Outside,
            fingerprint: self.fingerprint.clone(),
            greeting: seen.greeting.clone(),
            doubt: doubt.map(str::to_owned),
        }
    }
}
