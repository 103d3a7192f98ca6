//! Algebraic multigrid, for any symmetric matrix.
//!
//! As in the multigrid of grids (`hierarchy`), each level is a `network` of conductances, unknowns
//! are merged only along strong links (`pairing`), and the last level is solved by elimination. So
//! sealed regions need no pinned unknown.

mod cycle;
mod network;
mod ordering;
mod pairing;
mod space;

use std::sync::Arc;

use cycle::KCycle;
use network::Network;
use space::NetworkSpace;

use super::operator::Form;
use super::pcg::{Iteration, Step};
use super::{Method, Operator, Solver};
use crate::entry::{Entry, Options};
use crate::{Cpu, Error, Real};

/// Multigrid by pairwise aggregation, with a K-cycle, as the preconditioner of flexible conjugate
/// gradients (Notay 2010; Napov and Notay 2012).
pub(crate) struct Amg(pub(super) Step);

impl Amg {
    pub const ENTRY: Entry = Entry::new("amg", "Algebraic multigrid by aggregation")
        .citing("Notay 2010; Napov and Notay 2012")
        .with_options(&[(
            "conjugate",
            "`on` (default), or `off` for a line search along each cycle's correction",
        )]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        options.choice("conjugate", &[("on", Step::Conjugate), ("off", Step::Search)]).map(Self)
    }
}

impl Method for Amg {
    fn set_up<T: Real>(&self, operator: &Operator, _: &Cpu) -> Result<Solver<T>, Error> {
        let assembled;
        let matrix = match operator.form() {
            Form::Matrix(matrix) => matrix,
            Form::Grid(_) => {
                assembled = operator.assemble();
                &assembled
            }
        };
        if matrix.nnz().max(matrix.rows()) >= u32::MAX as usize {
            return Err(Error::not_applicable("amg", "it takes fewer than 2³² entries"));
        }
        let places = ordering::places(matrix);
        let finest = Arc::new(Network::<T>::of_matrix(matrix, operator.regions(), &places));
        Ok(Iteration::solver(
            NetworkSpace::new(finest.clone(), places),
            KCycle::new(finest),
            self.0,
        ))
    }
}
