//! Successive over-relaxation.

use std::f64::consts::PI;

use super::tuned::Order;
use super::{Method, Operator, Solver, relaxation};
use crate::entry::{Entry, Options};
use crate::grid::{Domain, Side};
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
}

/// 2 / (1 + √(1 − ρ²)), for the factor ρ by which Jacobi damps the smoothest mode of the box.
fn optimal_omega(domain: &Domain) -> f64 {
    let sealed = !domain.sides().as_flattened().contains(&Side::Open);
    let couplings = domain.couplings();
    let eigenvalues =
        domain.sides().iter().zip(domain.shape().size()).zip(couplings).map(|((sides, n), c)| {
            let half_waves = match sides {
                [Side::Open, Side::Open] => 1.0,
                [Side::Open, _] | [_, Side::Open] => 0.5,
                _ if !sealed => 0.0,
                [Side::Periodic, _] => 2.0,
                _ => 1.0,
            };
            c * (2.0 - 2.0 * (PI * half_waves / n.max(2) as f64).cos())
        });
    // A sealed box's smoothest mode varies along one axis; an open box's along every open axis.
    let smallest = if sealed { eigenvalues.fold(f64::MAX, f64::min) } else { eigenvalues.sum() };
    let rho = (1.0 - smallest / (2.0 * couplings.iter().sum::<f64>())).max(0.0);
    (2.0 / (1.0 + (1.0 - rho * rho).sqrt())).min(1.999)
}
