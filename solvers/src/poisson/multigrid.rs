//! Multigrid as a solver.

use super::gpu_form::GpuForm;
use super::hierarchy::{Cycle, Settings};
use super::pcg::Step;
use super::{Method, Operator, Solver};
use crate::entry::{Entry, Options};
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// One multigrid cycle an iteration (Brandt 1977); `hierarchy` describes the levels.
///
/// Each cycle's correction is scaled to minimise the error in the energy norm, so the iteration
/// converges on any domain, even where a V cycle overcorrects.
pub(crate) struct Multigrid(Settings, Step);

impl Multigrid {
    pub const ENTRY: Entry = Entry::new("multigrid", "Multigrid cycles with red-black smoothing")
        .citing("Brandt 1977")
        .accepting(Entry::GRIDS)
        .with_options(&[
            ("cycle", "`v` (default), `w` or `full`"),
            ("search", "`on` (default), or `off` for a cycle that is linear in b, but may diverge"),
            Settings::SWEEPS,
            Settings::PRECISION,
        ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        let step = options.choice("search", &[("on", Step::Search), ("off", Step::Whole)])?;
        Settings::new(options, &[("v", Cycle::V), ("w", Cycle::W), ("full", Cycle::Full)])
            .map(|settings| Self(settings, step))
    }
}

impl Method for Multigrid {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let domain =
            operator.require_grid("multigrid", "it coarsens a grid; use `amg` for a matrix")?;
        Ok(self.0.solver(operator, domain, cpu, self.1))
    }

    fn on_gpu(&self, _: &Operator, domain: &Domain, cpu: &Cpu) -> GpuForm {
        self.0.on_gpu(domain, cpu, self.1).ok_or("multigrid")
    }
}
