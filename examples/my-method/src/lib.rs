//! Steepest descent (Cauchy 1847), as a method of eddylab's. A transfer and a material each have a
//! file of their own.

mod material;
mod transfer;

use eddylab_solvers::poisson::{Method, Operator, Poisson, Solver};
use eddylab_solvers::{Cpu, Error, Kernel, Progress, Real, Registry, registry::Entry};

/// What eddylab has, and these.
pub fn registry() -> Registry {
    let mut registry = Registry::standard();
    registry.add_method(Entry::new("descent", "Steepest descent"), |_options| Ok(Descent));
    registry.add_transfer(transfer::Nflip::ENTRY, transfer::Nflip::new);
    registry.add_material(material::Rubber::ENTRY, material::Rubber::new);
    registry
}

struct Descent;

impl Method for Descent {
    fn set_up<T: Real>(&self, operator: &Operator, _: &Cpu) -> Result<Solver<T>, Error> {
        let zeros = vec![T::zero(); operator.unknowns()];
        Ok(Box::new(Steps { r: zeros.clone(), product: zeros }))
    }
}

struct Steps<T> {
    r: Vec<T>,
    product: Vec<T>,
}

impl<T: Real> Kernel for Steps<T> {
    type Problem = Poisson<T>;

    fn start(&mut self, _: &mut Poisson<T>) -> Result<(), Error> {
        Ok(())
    }

    fn step(&mut self, problem: &mut Poisson<T>, count: usize) -> Progress {
        let dot = |a: &[T], b: &[T]| a.iter().zip(b).map(|(&a, &b)| a * b).sum::<T>();
        let ((operator, b, x), Self { r, product }) = (problem.parts_mut(), self);
        for _ in 0..count {
            operator.apply(x, r);
            r.iter_mut().zip(b).for_each(|(r, &b)| *r = b - *r);
            operator.apply(r, product);
            let length = dot(r, r) / dot(r, product).max(T::min_positive_value());
            x.iter_mut().zip(&*r).for_each(|(x, &r)| *x += length * r);
        }
        Progress::took(count)
    }
}
