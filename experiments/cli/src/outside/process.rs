//! The pipes to an outside solver. A thread works them, so that one that hangs can be ended.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

const GREETING: &str = "eddylab-solver 1";
const LONGEST_LINE: u64 = 4096;

/// A running solver. Its errors continue a sentence that starts with its name.
pub(super) struct Process {
    pub description: String,
    child: Child,
    timeout: Duration,
    requests: Option<Sender<(Vec<u8>, usize)>>,
    replies: Receiver<io::Result<Reply>>,
    last_words: Receiver<String>,
}

pub(super) struct Reply {
    pub line: String,
    pub payload: Vec<u8>,
}

impl Process {
    /// Starts the program, with no shell, and waits for its greeting.
    pub fn start(command: &[String], threads: usize, timeout: Duration) -> Result<Self, String> {
        let (program, arguments) = command.split_first().ok_or("has no command")?;
        let mut child = Command::new(program)
            .args(arguments)
            .envs(
                ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"].map(|name| (name, threads.to_string())),
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|cause| format!("is missing: cannot start `{program}`: {cause}"))?;
        let (Some(mut input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped")
        };
        let ((requests, asked), (answer, replies), (say, last_words)) =
            (channel(), channel(), channel());
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            asked
                .iter()
                .try_for_each(|request| answer.send(exchange(&mut input, &mut output, request)))
        });
        thread::spawn(move || say.send(last_line(errors)));
        let (description, requests) = (String::new(), Some(requests));
        let mut process = Self { description, child, timeout, requests, replies, last_words };
        let line = process.ask(Vec::new(), 0)?.line;
        let description =
            line.strip_prefix(GREETING).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        let wrong = || format!("broke the protocol: it greeted with `{line}`, not `{GREETING}`");
        process.description = description.ok_or_else(wrong)?.trim().to_owned();
        Ok(process)
    }

    /// Sends a request, and reads a line, with `bytes` more if it starts with `ok`.
    pub fn ask(&mut self, request: Vec<u8>, bytes: usize) -> Result<Reply, String> {
        // If the thread has ended, receiving says so.
        let _ = self.requests.as_ref().map(|requests| requests.send((request, bytes)));
        match self.replies.recv_timeout(self.timeout) {
            Ok(Ok(reply)) => Ok(reply),
            Err(RecvTimeoutError::Timeout) => {
                let _ = self.child.kill();
                Err(format!("hung: it gave no answer in {} s", self.timeout.as_secs_f64()))
            }
            _ => {
                let status = self
                    .end()
                    .map_or("it closed its pipes".to_owned(), |status| status.to_string());
                let words =
                    self.last_words.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
                Err(format!(
                    "crashed ({status}){}{words}",
                    if words.is_empty() { "" } else { ": " }
                ))
            }
        }
    }

    /// Closes its input, and gives it a second to leave by itself.
    fn end(&mut self) -> Option<std::process::ExitStatus> {
        self.requests = None;
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(1) {
            match self.child.try_wait() {
                Ok(None) => thread::sleep(Duration::from_millis(2)),
                ended => return ended.ok().flatten(),
            }
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
        None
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
    input.write_all(&request)?;
    drop(request);
    let line = read_line(output)?.ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut payload = vec![0; if line.starts_with("ok") { bytes } else { 0 }];
    output.read_exact(&mut payload)?;
    Ok(Reply { line, payload })
}

/// One line, safe to print.
fn read_line(from: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    from.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    let text = String::from_utf8_lossy(&line).replace(char::is_control, " ");
    Ok((!line.is_empty()).then(|| text.trim().to_owned()))
}

/// Drains a stream, so that the solver never blocks on it.
fn last_line(errors: ChildStderr) -> String {
    let mut errors = BufReader::new(errors);
    let lines = std::iter::from_fn(|| read_line(&mut errors).ok().flatten());
    lines.filter(|line| !line.is_empty()).last().unwrap_or_default()
}
