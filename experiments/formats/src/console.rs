//! Results go to standard output, and notes and progress to standard error. A closed pipe is no
//! error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::{Failure, Result};
use crate::invocation::{HISTORY, Invocation};

/// Escapes terminal control characters. The escapes are JSON's, so JSON keeps its meaning.
fn escape_controls(text: impl Display) -> String {
    let mut shown = String::new();
    for c in text.to_string().chars() {
        match c.is_control() && !matches!(c, '\n' | '\t') {
            true => shown += &format!("\\u{:04x}", c as u32),
            false => shown.push(c),
        }
    }
    shown
}

pub fn print(text: impl Display) {
    if Invocation::host().is_none() {
        printed(writeln!(stdout(), "{}", escape_controls(text)));
    }
}

/// Flushes standard output after a write, and keeps any error for [`check_printed`].
pub fn printed(written: io::Result<()>) {
    let written = written.and_then(|()| stdout().flush());
    if let Some(cause) = written.err().filter(|cause| cause.kind() != ErrorKind::BrokenPipe) {
        HISTORY.with_borrow_mut(|history| history.unprinted = Some(cause.to_string()));
    }
}

/// Fails if anything could not be printed.
pub fn check_printed() -> Result<()> {
    let cause = HISTORY.with_borrow_mut(|history| history.unprinted.take());
    cause.map_or(Ok(()), |cause| {
        Err(Failure::Work(format!("cannot write to standard output: {cause}")))
    })
}

pub fn print_json(document: &serde_json::Value) {
    print(format_args!("{document:#}"));
}

pub fn note(text: impl Display) {
    if Invocation::host().is_none() {
        let _ = writeln!(stderr(), "{}", escape_controls(text));
    }
}

/// Each warning is given once.
pub fn warn(text: impl Display) {
    if !HISTORY.with_borrow_mut(|history| history.warnings.insert(text.to_string())) {
        return;
    }
    match Invocation::host() {
        Some(host) => host.warn(text.to_string()),
        None => note(format_args!("warning: {text}")),
    }
}

/// A progress bar on a terminal. Elsewhere, such as in a log, it prints a line every few seconds.
pub struct Progress {
    bar: ProgressBar,
    last_line: Option<Mutex<Instant>>,
}

const LINE_EVERY: Duration = Duration::from_secs(3);

impl Progress {
    /// For work of `length` steps, if that is known.
    pub fn new(length: Option<usize>) -> Self {
        let (bar, template) = match length {
            Some(length) => {
                (ProgressBar::new(length as u64), "{elapsed:>4} {bar:30} {pos}/{len} {msg}")
            }
            None => (ProgressBar::no_length(), "{elapsed:>4} {msg}"),
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        let is_logged = !stderr().is_terminal() && Invocation::host().is_none();
        Self { bar, last_line: is_logged.then(|| Mutex::new(Instant::now())) }
    }

    pub fn say(&self, message: impl Into<String>) {
        self.bar.set_message(escape_controls(message.into()));
        self.log();
    }

    pub fn tick(&self) {
        self.advance(1);
    }

    pub fn advance(&self, steps: usize) {
        self.bar.inc(steps as u64);
        self.log();
    }

    fn log(&self) {
        let Some(Ok(mut last)) = self.last_line.as_ref().map(Mutex::lock) else { return };
        if last.elapsed() >= LINE_EVERY {
            *last = Instant::now();
            let so_far = match self.bar.length() {
                Some(all) => format!("{}/{all}", self.bar.position()),
                None => format!("{}s", self.bar.elapsed().as_secs()),
            };
            note(format_args!("{so_far} {}", self.bar.message()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
