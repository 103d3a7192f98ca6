//! The Jacobi method.

use super::gpu_form::{GpuForm, GpuMethod};
use super::relaxation::{Plain, Tuned};
use super::rows::{AnyRows, Rows};
use super::tuned::{Order, Stencil};
use super::{Method, Operator, Solver};
use crate::entry::{Entry, Options};
use crate::grid::Domain;
use crate::{Cpu, Error, Pace, Real};

/// x ← x + ω D⁻¹ (b − A x), for all cells at once (Jacobi 1845).
///
/// On a grid D is by default the diagonal of a cell with no wall, 2d in d dimensions, as on GPUs.
/// The true diagonal never damps the checkerboard mode of a closed box unless ω < 1.
pub(crate) struct Jacobi {
    omega: Option<f64>,
    true_diagonal: bool,
}

impl Jacobi {
    pub const ENTRY: Entry = Entry::new("jacobi", "Updates all cells at once; damped if omega < 1")
        .citing("Jacobi 1845")
        .with_options(&[
            ("omega", "damping in (0, 2); default 1, or 2/3 where 1 would never converge"),
            (
                "diagonal",
                "`uniform` (default; 2d, as on GPUs) or `true`, which a matrix always uses",
            ),
        ]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        let true_diagonal = options.choice("diagonal", &[("uniform", false), ("true", true)])?;
        Ok(Self { omega: options.between("omega", 0.0, 2.0)?, true_diagonal })
    }

    fn omega(&self, operator: &Operator) -> f64 {
        // With no wall at all, the uniform diagonal is the true one.
        let endless =
            |domain: &Domain| (0..domain.shape().dimensions()).all(|axis| domain.is_periodic(axis));
        let oscillates = operator.regions().any()
            && (self.true_diagonal || operator.domain().is_none_or(endless));
        self.omega.unwrap_or(if oscillates { 2.0 / 3.0 } else { 1.0 })
    }

    /// ω / D for each unknown, and 0 where there is none.
    fn gains<T: Real>(&self, operator: &Operator, rows: &AnyRows<T>, omega: T) -> Vec<T> {
        let mut divisors = rows.diagonal().to_vec();
        if let Some(domain) = operator.domain().filter(|_| !self.true_diagonal) {
            // With weights, a wall counts as a face of the cell's mean weight.
            let unweighted = AnyRows::<T>::new(&Operator::grid(domain.without_weights()));
            for (divisor, &open) in
                divisors.iter_mut().zip(unweighted.diagonal()).filter(|(d, _)| !d.is_zero())
            {
                *divisor = *divisor / open * full_diagonal::<T>(domain);
            }
        }
        divisors.into_iter().map(|d| if d.is_zero() { d } else { omega / d }).collect()
    }
}

fn full_diagonal<T: Real>(domain: &Domain) -> T {
    T::of(2.0 * domain.couplings().iter().sum::<f64>())
}

impl Method for Jacobi {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let omega = T::of(self.omega(operator));
        let Some(domain) = operator.domain().filter(|_| cpu.is_tuned()) else {
            let rows = AnyRows::new(operator);
            let (gains, mut old) =
                (self.gains(operator, &rows, omega), vec![T::zero(); operator.unknowns()]);
            return Ok(Plain::solver(Pace::Unchecked, move |b, x, _| {
                old.copy_from_slice(x);
                for (i, x) in x.iter_mut().enumerate() {
                    *x += gains[i] * rows.residual(i, b[i], &old);
                }
            }));
        };
        let stencil = Stencil::of_domain(domain, Order::RedBlack, cpu);
        let uniform = omega / full_diagonal::<T>(domain);
        let gains = match (self.true_diagonal, domain.is_weighted()) {
            (true, _) => stencil.gains(|diagonal| omega / diagonal),
            (false, false) => stencil.even_gains(uniform),
            (false, true) => {
                stencil.gains_by_cell(&self.gains(operator, &AnyRows::new(operator), omega))
            }
        };
        let mut spare = stencil.zeros();
        Ok(Tuned::solver(stencil, Pace::Unchecked, move |stencil, b, x, sweeps| {
            stencil.jacobi(x, &mut spare, b, &gains, sweeps.len())
        }))
    }

    fn on_gpu(&self, operator: &Operator, domain: &Domain, _: &Cpu) -> GpuForm {
        let uniform_diagonal = (!self.true_diagonal).then(|| full_diagonal(domain));
        Ok(GpuMethod::Jacobi { omega: self.omega(operator), uniform_diagonal })
    }
}
