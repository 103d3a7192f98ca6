//! eddylab with methods that misbehave, which the tests sweep: one panics, one never returns, one
//! is slow, and one gives NaN. Its transfers panic, give NaN or lose mass, at once or only once
//! particles move.

use std::time::Duration;

use eddylab_solvers::mpm::{Gathered, Particle, Properties, Scheme, Update};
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

/// PIC whose particles give the grid a share of their mass that depends on their speed along y.
struct Leaky(fn(f64) -> f64);

impl Scheme for Leaky {
    fn properties(&self) -> Properties {
        Properties::PIC
    }

    fn to_grid<T: Real, const D: usize>(&self, own: Particle<T, D>) -> Particle<T, D> {
        Particle { mass: own.mass * T::of(self.0(own.velocity[1].wide())), ..own }
    }

    fn to_particle<T: Real, const D: usize>(
        &self,
        _: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D> {
        grid.update()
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
    let mut add = |name, share| {
        registry.add_transfer(Entry::new(name, "Misbehaves"), move |_| Ok(Leaky(share)))
    };
    add("panics", |speed| if speed == 0.0 { 1.0 } else { panic!("out of luck") });
    add("diverges", |speed| if speed == 0.0 { 1.0 } else { f64::NAN });
    add("leaks", |speed| if speed == 0.0 { 1.0 } else { 0.5 });
    eddylab::run(registry)
}
