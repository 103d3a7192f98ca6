//! Successive over-relaxation.

use super::gpu_form::{GpuForm, GpuMethod};
use super::tuned::Order;
use super::{Method, Operator, Solver, relaxation};
use crate::entry::{Entry, Options};
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// Gauss-Seidel with each change multiplied by ω (Young 1950).
pub(crate) struct Sor {
    omega: Option<f64>,
    order: Order,
}

impl Sor {
    pub const ENTRY: Entry =
        Entry::new("sor", "Successive over-relaxation").citing("Young 1950").with_options(&[
            (
                "omega",
                "factor in (0, 2); default: the optimum for the empty box, or 1.5 for a matrix",
            ),
            ("order", "`lexicographic` (default) or `red-black`, which needs a grid"),
        ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        let order = options.choice(
            "order",
            &[("lexicographic", Order::Wavefront), ("red-black", Order::RedBlack)],
        )?;
        Ok(Self { omega: options.between("omega", 0.0, 2.0)?, order })
    }
}

impl Method for Sor {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        if self.order == Order::RedBlack {
            operator.require_grid("sor", "red-black order colours the cells of a grid")?;
        }
        let omega = self.omega.unwrap_or_else(|| operator.domain().map_or(1.5, optimal_omega));
        Ok(relaxation::in_place(operator, cpu, self.order, omega))
    }

    fn on_gpu(&self, _: &Operator, domain: &Domain, _: &Cpu) -> GpuForm {
        let omega = self.omega.unwrap_or_else(|| optimal_omega(domain));
        match self.order {
            Order::RedBlack => Ok(GpuMethod::RedBlack { omega }),
            _ => Err("sor:order=red-black"),
        }
    }
}

/// 2 / (1 + √(1 − ρ²)), for the factor ρ by which Jacobi damps the smoothest mode of the box.
fn optimal_omega(domain: &Domain) -> f64 {
    let rho = relaxation::smoothest_mode_factor(domain);
    (2.0 / (1.0 + (1.0 - rho * rho).sqrt())).min(1.999)
}
