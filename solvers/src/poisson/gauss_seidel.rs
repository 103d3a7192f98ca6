//! The Gauss-Seidel method.

use super::gpu_form::GpuForm;
use super::tuned::Order;
use super::{Method, Operator, Solver, relaxation};
use crate::entry::Entry;
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// Solves each row for its own unknown, in C order, using the newest values (Seidel 1874).
///
/// The tuned form takes the cells along wavefronts (Lamport 1974), which vectorises and gives the
/// same iterates. Each wavefront needs the one before, so it runs on one thread.
pub(crate) struct GaussSeidel;

impl GaussSeidel {
    pub const ENTRY: Entry =
        Entry::new("gauss-seidel", "Updates cells one by one, in lexicographic order")
            .citing("Seidel 1874");
}

impl Method for GaussSeidel {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        Ok(relaxation::in_place(operator, cpu, Order::Wavefront, 1.0))
    }

    fn on_gpu(&self, _: &Operator, _: &Domain, _: &Cpu) -> GpuForm {
        Err("red-black")
    }
}
