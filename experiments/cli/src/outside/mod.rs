//! A solver in another process, in any language, as a method. `docs/outside-solvers.md` gives the
//! protocol. The harness checks its answers as it checks any other's.

mod process;
mod process_group;
mod program;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use eddylab_solvers::grid::Side;
use eddylab_solvers::poisson::{Method, Operator, Poisson, Solver};
use eddylab_solvers::registry::Entry;
use eddylab_solvers::{Cpu, Error, Halt, Kernel, Pace, Progress, Real, Registry};
use process::{Fault, Process, Reply};
pub use program::Program;

/// The seconds by which a coarse clock, as on Windows, may exceed the wall-clock time.
const COARSEST_TICK: f64 = 0.02;
/// The most seconds that a request should spend in the pipes: a fixed part, and a part per byte.
const TRANSPORT: (f64, f64) = (5e-3, 1e-7);

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// Adds the program that `command` starts as the method `name`. Each backend has a process of its
/// own, from its first set-up until it is dropped. One that takes longer than `timeout` over a
/// request is ended.
pub fn add(
    registry: &mut Registry,
    name: &str,
    command: &[String],
    timeout: Duration,
) -> Result<Arc<Program>, Error> {
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_allowed) {
        return Err(Error::value(
            "the name",
            format!("`{name}`"),
            "a letter, then letters, digits, hyphens and underscores",
        ));
    } else if registry.methods().any(|entry| entry.name.eq_ignore_ascii_case(name)) {
        return Err(Error::value("the name", format!("`{name}`"), "one that no other method has"));
    } else if command.is_empty() {
        return Err(Error::value(
            format!("the command of `{name}`"),
            "empty",
            "a program and its arguments",
        ));
    }
    // Registry entries need a `'static` name, so it is leaked.
    let program = Arc::new(Program::new(name.to_owned().leak(), command, timeout));
    let entry = Entry::new(program.name, "An outside solver")
        .accepting("any system that the program does not refuse")
        .with_any_options();
    let shared = program.clone();
    registry.add_method(entry, move |options| {
        let is_plain = |(key, value): &&(String, String)| {
            !key.is_empty()
                && key.chars().all(|c| is_allowed(c) || c == '.')
                && !value.contains(char::is_control)
        };
        if let Some((key, _)) = options.given().iter().find(|own| !is_plain(own)) {
            return Err(Error::value(
                format!("an option of `{}`", shared.name),
                format!("`{key}`"),
                "a word, with a value on one line",
            ));
        }
        let options = options.given().to_vec();
        Ok(Outside(Arc::new(Link { program: shared.clone(), options, process: Mutex::new(None) })))
    });
    Ok(program)
}

struct Outside(Arc<Link>);

struct Link {
    program: Arc<Program>,
    options: Vec<(String, String)>,
    process: Mutex<Option<Process>>,
}

impl Link {
    fn failure(&self, fault: impl Into<Fault>) -> Error {
        Error::Failed { reason: self.program.explain(fault.into()) }
    }

    /// Starts the program, and gives it its options.
    fn start(&self, threads: usize) -> Result<Process, Fault> {
        let mut process = self.program.start(threads)?;
        for (key, value) in &self.options {
            if !process.takes_options {
                return Err(
                    format!("speaks protocol 1, which cannot pass the option `{key}`").into()
                );
            }
            let line = process.ask(format!("option {key} {value}\n").into_bytes(), 0)?.line;
            match line.split_once(' ').unwrap_or((&line, "")) {
                ("ok", _) => {}
                ("refuse" | "error", reason) => {
                    return Err(format!("refuses the option {key}={value}: {reason}").into());
                }
                _ => return Err(Fault::protocol(&line, "`ok` or `refuse`")),
            }
        }
        Ok(process)
    }

    /// Sends a request, and reads an `ok` line of `N` numbers followed by `bytes` bytes. The first
    /// number is the solver's own time.
    fn ask<const N: usize>(
        &self,
        threads: usize,
        request: Vec<u8>,
        bytes: usize,
    ) -> Result<([f64; N], Reply), Error> {
        let mut slot = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let started = slot.take().map_or_else(|| self.start(threads), Ok);
        let mut process = started.map_err(|fault| self.failure(fault))?;
        let reply = process.ask(request, bytes).map_err(|fault| self.failure(fault))?;
        let (word, rest) = reply.line.split_once(' ').unwrap_or((&reply.line, ""));
        let number = |word: &str| word.parse::<f64>().ok().filter(|n| n.is_finite() && *n >= 0.0);
        let numbers = rest.split_whitespace().map(number).collect::<Option<Vec<f64>>>();
        let answer = match (word, numbers.and_then(|numbers| <[f64; N]>::try_from(numbers).ok())) {
            ("ok", Some(numbers)) if numbers[0] > 1.05 * reply.seconds + COARSEST_TICK => {
                let [own, wall] = [numbers[0], reply.seconds].map(eddylab_formats::format::seconds);
                Err(self.failure(format!(
                    "reported a time of {own}, but the request took {wall} by the wall clock"
                )))
            }
            ("ok", Some(numbers)) => Ok(numbers),
            ("refuse", _) => Err(Error::not_applicable(self.program.name, rest)),
            ("error", _) => Err(self.failure(format!("reports an error: {rest}"))),
            _ => {
                return Err(self.failure(Fault::protocol(
                    &reply.line,
                    "`ok` with its numbers, `refuse` or `error`",
                )));
            }
        };
        *slot = Some(process);
        answer.map(|numbers| (numbers, reply))
    }
}

fn set_up_request(operator: &Operator) -> Vec<u8> {
    let matrix = operator.assemble();
    let (mut size, mut spacing, mut sides) = ([0; 3], [1.0; 3], ['c'; 6]);
    let mut is_plain_box = false;
    if let Some(domain) = operator.domain() {
        size = domain.shape().size();
        spacing[..domain.spacing().len()].copy_from_slice(domain.spacing());
        for (letter, side) in sides.iter_mut().zip(domain.sides().as_flattened()) {
            *letter = match side {
                Side::Periodic => 'p',
                Side::Open => 'o',
                _ => 'c',
            };
        }
        is_plain_box = domain.cells().is_none() && domain.weights(0).is_none();
    }
    let ([nx, ny, nz], [hx, hy, hz], sides) = (size, spacing, String::from_iter(sides));
    let (rows, entries, is_plain_box) = (matrix.rows(), matrix.nnz(), u8::from(is_plain_box));
    let line = format!(
        "setup {rows} {entries} {nx} {ny} {nz} {hx:e} {hy:e} {hz:e} {sides} {is_plain_box}\n"
    );
    let (starts, columns, values) = matrix.into_raw_storage();
    let mut request = line.into_bytes();
    request
        .extend(starts.into_iter().chain(columns).flat_map(|index| (index as u64).to_le_bytes()));
    request.extend(values.into_iter().flat_map(f64::to_le_bytes));
    request
}

impl Method for Outside {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let ([seconds], reply) = self.0.ask(cpu.threads(), set_up_request(operator), 0)?;
        let seconds = seconds.min(reply.seconds);
        let (link, threads) = (self.0.clone(), cpu.threads());
        Ok(Box::new(Remote::<T> { link, threads, seconds, scalar: std::marker::PhantomData }))
    }
}

struct Remote<T> {
    link: Arc<Link>,
    threads: usize,
    /// The solver's self-reported time since the last `take_own_seconds`.
    seconds: f64,
    scalar: std::marker::PhantomData<T>,
}

impl<T: Real> Kernel for Remote<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, _: &mut Poisson<T>) -> Result<(), Error> {
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        let count = count.min(i32::MAX as usize);
        let mut request = format!("solve {:e} {count}\n", problem.target()).into_bytes();
        let vectors = problem.rhs().iter().chain(problem.solution());
        request.extend(vectors.flat_map(|value| value.wide().to_le_bytes()));
        let transport = TRANSPORT.0 + TRANSPORT.1 * request.len() as f64;
        match self.link.ask(self.threads, request, 8 * problem.rhs().len()) {
            Err(cause) => Progress::halted(0, Halt::Breakdown(cause)),
            Ok(([_, iterations], _)) if iterations > count as f64 => {
                let cause = format!(
                    "broke the protocol: it took {iterations} iterations, past its cap of {count}"
                );
                Progress::halted(0, Halt::Breakdown(self.link.failure(cause)))
            }
            Ok(([seconds, iterations], reply)) => {
                self.seconds += match iterations {
                    0.0 => seconds.min(reply.seconds),
                    _ => self.link.program.accepted_seconds(seconds, reply.seconds, transport),
                };
                for (x, bytes) in problem.solution_mut().iter_mut().zip(reply.payload.as_chunks().0)
                {
                    *x = T::of(f64::from_le_bytes(*bytes));
                }
                match iterations as usize {
                    steps if steps < count => Progress::halted(steps, Halt::Done),
                    _ => Progress::took(count),
                }
            }
        }
    }

    fn pace(&self) -> Pace {
        Pace::Uninterrupted
    }

    fn take_own_seconds(&mut self) -> Option<f64> {
        Some(std::mem::take(&mut self.seconds))
    }
}
