//! Multigrid-preconditioned conjugate gradients.

use super::gpu_form::GpuForm;
use super::hierarchy::{Cycle, Settings};
use super::pcg::Step;
use super::{Method, Operator, Solver};
use crate::entry::{Entry, Options};
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// Conjugate gradients with one symmetric multigrid cycle as M⁻¹ (McAdams, Sifakis and Teran
/// 2010). The levels differ from theirs, to keep thin walls: see `hierarchy`.
pub(crate) struct Mgpcg(Settings);

impl Mgpcg {
    pub const ENTRY: Entry =
        Entry::new("mgpcg", "Conjugate gradients preconditioned by a multigrid cycle")
            .citing("McAdams, Sifakis and Teran 2010")
            .accepting(Entry::GRIDS)
            .with_options(&[
                ("cycle", "`w` (default) or `v`"),
                Settings::SWEEPS,
                Settings::PRECISION,
            ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Settings::new(options, &[("w", Cycle::W), ("v", Cycle::V)]).map(Self)
    }
}

impl Method for Mgpcg {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let domain =
            operator.require_grid("mgpcg", "it coarsens a grid; use `amg` for a matrix")?;
        Ok(self.0.solver(operator, domain, cpu, Step::Conjugate))
    }

    fn on_gpu(&self, _: &Operator, domain: &Domain, cpu: &Cpu) -> GpuForm {
        self.0.on_gpu(domain, cpu, Step::Conjugate).ok_or("mgpcg")
    }
}
