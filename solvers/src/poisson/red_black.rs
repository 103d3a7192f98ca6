//! Red-black Gauss-Seidel.

use super::gpu_form::{GpuForm, GpuMethod};
use super::tuned::Order;
use super::{Method, Operator, Solver, relaxation};
use crate::entry::Entry;
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// Gauss-Seidel over the cells whose indices sum to an even number, then over the rest (Young
/// 1950). Across an odd periodic side, neighbours share a colour and are taken in C order.
pub(crate) struct RedBlack;

impl RedBlack {
    pub const ENTRY: Entry = Entry::new("red-black", "Gauss-Seidel in checkerboard order")
        .citing("Young 1950")
        .accepting(Entry::GRIDS);
}

impl Method for RedBlack {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        operator.require_grid(
            "red-black",
            "it colours the cells of a grid; use `gauss-seidel` for a matrix",
        )?;
        Ok(relaxation::in_place(operator, cpu, Order::RedBlack, 1.0))
    }

    fn on_gpu(&self, _: &Operator, _: &Domain, _: &Cpu) -> GpuForm {
        Ok(GpuMethod::RedBlack { omega: 1.0 })
    }
}
