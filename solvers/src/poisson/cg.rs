//! Conjugate gradients without a preconditioner.

use std::sync::Arc;

use super::gpu_form::{GpuForm, GpuMethod};
use super::pcg::{Iteration, Step};
use super::preconditioner::Identity;
use super::rows::AnyRows;
use super::space::PlainSpace;
use super::tuned::{Order, Stencil, TunedSpace};
use super::{Method, Operator, Solver};
use crate::entry::Entry;
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// Conjugate gradients (Hestenes and Stiefel 1952): the iteration of `pcg` with M = I.
pub(crate) struct Cg;

impl Cg {
    pub const ENTRY: Entry =
        Entry::new("cg", "Conjugate gradients").citing("Hestenes and Stiefel 1952");
}

impl Method for Cg {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        Ok(match operator.domain().filter(|_| cpu.is_tuned()) {
            Some(domain) => {
                let stencil = Stencil::of_domain(domain, Order::RedBlack, cpu);
                Iteration::conjugate(TunedSpace::new(Arc::new(stencil)), Identity)
            }
            None => Iteration::conjugate(PlainSpace::new(AnyRows::new(operator)), Identity),
        })
    }

    fn on_gpu(&self, _: &Operator, _: &Domain, _: &Cpu) -> GpuForm {
        Ok(GpuMethod::Krylov { step: Step::Conjugate, preconditioner: None })
    }
}
