//! The pipes to an outside solver. A thread does the I/O, so that a hung solver can be killed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::process_group::ProcessGroup;

/// The greeting of each version of the protocol.
const GREETINGS: [&str; 2] = ["eddylab-solver 1", "eddylab-solver 2"];
const LONGEST_LINE: u64 = 4096;

/// What went wrong, as the rest of a sentence that starts with the solver's name.
pub(super) struct Fault {
    pub cause: String,
    /// Detail to keep out of records: the solver's path, or its output outside the protocol.
    pub private: String,
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { cause, private: String::new() }
    }
}

impl Fault {
    pub fn protocol(line: &str, expected: &str) -> Self {
        Self {
            cause: format!("broke the protocol, which needs {expected}"),
            private: format!("it wrote `{line}`"),
        }
    }
}

/// A running solver.
pub(super) struct Process {
    pub description: String,
    pub takes_options: bool,
    child: Child,
    process_group: Option<ProcessGroup>,
    timeout: Duration,
    requests: Option<Sender<(Vec<u8>, usize)>>,
    replies: Receiver<io::Result<Reply>>,
    last_error_line: Receiver<String>,
}

pub(super) struct Reply {
    pub line: String,
    pub payload: Vec<u8>,
    /// The wall-clock time from sending the request to reading the reply line.
    pub seconds: f64,
}

impl Process {
    /// Starts the program, with no shell, and waits for its greeting.
    pub fn start(command: &[String], threads: usize, timeout: Duration) -> Result<Self, Fault> {
        let mut process = Command::new(&command[0]);
        process
            .args(&command[1..])
            .envs(
                ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, threads.to_string())),
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let (process_group, mut child) =
            ProcessGroup::spawn(&mut process).map_err(|cause| Fault {
                cause: format!("is missing, or cannot start ({cause})"),
                private: format!("its program is `{}`", command[0]),
            })?;
        let (Some(mut input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped")
        };
        let ((requests, asked), (answer, replies), (say, last_error_line)) =
            (channel(), channel(), channel());
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            asked
                .iter()
                .try_for_each(|request| answer.send(exchange(&mut input, &mut output, request)))
        });
        thread::spawn(move || say.send(last_line(errors)));
        let (description, process_group, requests) =
            (String::new(), Some(process_group), Some(requests));
        let mut process = Self {
            description,
            takes_options: false,
            child,
            process_group,
            timeout,
            requests,
            replies,
            last_error_line,
        };
        let line = process.ask(Vec::new(), 0)?.line;
        let description = GREETINGS
            .iter()
            .find_map(|own| line.strip_prefix(own))
            .filter(|rest| rest.is_empty() || rest.starts_with(' '));
        let wrong =
            || Fault::protocol(&line, &format!("the greeting `{}`", GREETINGS.join("` or `")));
        process.takes_options = !line.starts_with(GREETINGS[0]);
        process.description = description.ok_or_else(wrong)?.trim().to_owned();
        Ok(process)
    }

    /// Sends a request, and reads a line, with `bytes` more if it starts with `ok`.
    pub fn ask(&mut self, request: Vec<u8>, bytes: usize) -> Result<Reply, Fault> {
        // If the thread has ended, receiving says so.
        let _ = self.requests.as_ref().map(|requests| requests.send((request, bytes)));
        match self.replies.recv_timeout(self.timeout) {
            Ok(Ok(reply)) => Ok(reply),
            Err(RecvTimeoutError::Timeout) => {
                self.process_group = None;
                Err(format!("hung: it gave no answer in {} s", self.timeout.as_secs_f64()).into())
            }
            _ => {
                let status = self
                    .end()
                    .map_or("it closed its pipes".to_owned(), |status| status.to_string());
                let private =
                    self.last_error_line.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
                Err(Fault { cause: format!("crashed ({status})"), private })
            }
        }
    }

    /// Closes the solver's input, gives it a second to exit, and kills any processes that remain.
    fn end(&mut self) -> Option<std::process::ExitStatus> {
        self.requests = None;
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(1) && matches!(self.child.try_wait(), Ok(None))
        {
            thread::sleep(Duration::from_millis(2));
        }
        let status = self.child.try_wait().ok().flatten();
        self.process_group = None;
        // Kill the child directly too, as it may have left its process group.
        let _ = self.child.kill().and_then(|()| self.child.wait());
        status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

fn exchange(
    input: &mut ChildStdin,
    output: &mut BufReader<ChildStdout>,
    (request, bytes): (Vec<u8>, usize),
) -> io::Result<Reply> {
    let start = Instant::now();
    input.write_all(&request)?;
    drop(request);
    let line = read_line(output)?.ok_or(io::ErrorKind::UnexpectedEof)?;
    let seconds = start.elapsed().as_secs_f64();
    let mut payload = vec![0; if line.starts_with("ok") { bytes } else { 0 }];
    output.read_exact(&mut payload)?;
    Ok(Reply { line, payload, seconds })
}

/// One line, safe to print.
fn read_line(from: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    from.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    let text = String::from_utf8_lossy(&line).replace(char::is_control, " ");
    Ok((!line.is_empty()).then(|| text.trim().to_owned()))
}

/// Drains standard error, so that the solver never blocks on it, and returns the last line.
fn last_line(errors: ChildStderr) -> String {
    let mut errors = BufReader::new(errors);
    let lines = std::iter::from_fn(|| read_line(&mut errors).ok().flatten());
    lines.filter(|line| !line.is_empty()).last().unwrap_or_default()
}
