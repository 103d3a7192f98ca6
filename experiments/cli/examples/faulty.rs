//! eddylab with methods that misbehave, which the tests sweep: one panics, one never returns, one
//! is slow, and one gives NaN.

use std::time::Duration;

use eddylab_solvers::poisson::{Method, Operator, Poisson, Solver};
use eddylab_solvers::registry::Entry;
use eddylab_solvers::{Cpu, Error, Kernel, Progress, Real, Registry};

struct Faulty(fn() -> f64);

impl Method for Faulty {
    fn set_up<T: Real>(&self, _: &Operator, _: &Cpu) -> Result<Solver<T>, Error> {
        Ok(Box::new(Steps(self.0, std::marker::PhantomData)))
    }
}

struct Steps<T>(fn() -> f64, std::marker::PhantomData<T>);

impl<T: Real> Kernel for Steps<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, _: &mut Poisson<T>) -> Result<(), Error> {
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        problem.solution_mut().fill(T::of(self.0()));
        Progress::took(count)
    }
}

fn after(milliseconds: u64) -> f64 {
    std::thread::sleep(Duration::from_millis(milliseconds));
    0.0
}

fn main() -> std::process::ExitCode {
    let mut registry = Registry::standard();
    let mut add = |name, value| {
        registry.add_method(Entry::new(name, "Misbehaves"), move |_| Ok(Faulty(value)))
    };
    add("panics", || panic!("out of luck"));
    add("hangs", || after(u64::MAX));
    add("crawls", || after(100));
    add("diverges", || f64::NAN);
    eddylab::run(registry)
}
