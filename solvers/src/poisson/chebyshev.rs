//! Jacobi with Chebyshev acceleration.

use std::f64::consts::PI;

use super::gpu_form::{GpuForm, GpuMethod};
use super::relaxation::{Plain, Tuned, smoothest_mode_factor};
use super::rows::{AnyRows, Rows};
use super::tuned::{Order, Stencil};
use super::{Method, Operator, Solver};
use crate::entry::{Entry, Options};
use crate::grid::Domain;
use crate::{Cpu, Error, Pace, Real};

/// xₖ₊₁ = xₖ₋₁ + ωₖ (xₖ + γ D⁻¹ (b − A xₖ) − xₖ₋₁) (Golub and Varga 1961). It needs no dot products.
///
/// The weights are optimal for the eigenvalues of D⁻¹ A from 1 − ρ up to Gershgorin's bound. Smaller
/// ones converge too, more slowly, so any ρ is safe.
pub(crate) struct Chebyshev {
    rho: Option<f64>,
}

impl Chebyshev {
    pub const ENTRY: Entry = Entry::new("chebyshev", "Jacobi with Chebyshev acceleration")
        .citing("Golub and Varga 1961")
        .with_options(&[(
            "rho",
            "Jacobi's convergence factor in (0, 1); default: that of the empty box, or for a \
             matrix that of a square of its size",
        )]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self { rho: options.between("rho", 0.0, 1.0)? })
    }

    fn weights(&self, operator: &Operator) -> Weights {
        let (rho, highest) = match operator.domain() {
            Some(domain) => (smoothest_mode_factor(domain), 2.0),
            None => (
                (1.0 - PI * PI / (4 * operator.unknowns()) as f64).max(0.0),
                highest_eigenvalue(&AnyRows::new(operator)),
            ),
        };
        Weights::new(1.0 - self.rho.unwrap_or(rho), highest)
    }
}

/// The weights for an interval of eigenvalues.
#[derive(Clone, Copy)]
pub struct Weights {
    /// γ, which centres the interval on 1.
    pub damping: f64,
    /// The factor by which the error falls in each sweep, in the long run.
    rate: f64,
}

impl Weights {
    /// For the eigenvalues from `lowest` to `highest`.
    pub fn new(lowest: f64, highest: f64) -> Self {
        let root = (lowest / highest).sqrt();
        Self { damping: 2.0 / (lowest + highest), rate: (1.0 - root) / (1.0 + root) }
    }

    /// The sweeps that are sure to shrink the residual by some factor.
    pub fn sweeps_to(self, reduction: f64) -> f64 {
        ((reduction / 2.0).ln() / self.rate.ln()).ceil().max(1.0)
    }

    /// ωₖ, from the closed form of the Chebyshev polynomials.
    pub fn omega<T: Real>(self, sweep: usize) -> T {
        if sweep == 0 {
            return T::one();
        }
        let square = self.rate * self.rate;
        let power = square.powi(sweep.try_into().unwrap_or(i32::MAX));
        T::of((1.0 + square) * (1.0 + power) / (1.0 + power * square))
    }
}

/// Gershgorin's bound on the eigenvalues of D⁻¹ A.
fn highest_eigenvalue(rows: &AnyRows<f64>) -> f64 {
    let bounds = rows.diagonal().iter().enumerate().filter(|(_, d)| **d > 0.0).map(|(i, d)| {
        let mut sum = *d;
        rows.for_entries(i, |_, entry| sum += entry.abs());
        sum / d
    });
    bounds.fold(1.0, f64::max)
}

impl Method for Chebyshev {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let weights = self.weights(operator);
        let damping = T::of(weights.damping);
        // The residual oscillates as it falls, so no check may be skipped.
        let pace = Pace::Stepwise;
        let Some(domain) = operator.domain().filter(|_| cpu.is_tuned()) else {
            let (rows, mut earlier) =
                (AnyRows::new(operator), vec![T::zero(); operator.unknowns()]);
            return Ok(Plain::solver(pace, move |b: &[T], x, sweep| {
                if sweep == 0 {
                    earlier.copy_from_slice(x);
                }
                let omega: T = weights.omega(sweep);
                for (i, (earlier, &diagonal)) in earlier.iter_mut().zip(rows.diagonal()).enumerate()
                {
                    if diagonal != T::zero() {
                        let relaxed = x[i] + damping / diagonal * rows.residual(i, b[i], x);
                        *earlier += omega * (relaxed - *earlier);
                    }
                }
                x.swap_with_slice(&mut earlier);
            }));
        };
        let stencil = Stencil::of_domain(domain, Order::RedBlack, cpu);
        let (gains, mut earlier) = (stencil.gains(|diagonal| damping / diagonal), stencil.zeros());
        Ok(Tuned::solver(stencil, pace, move |stencil, b, x, sweeps| {
            if sweeps.start == 0 {
                earlier.copy_from_slice(x);
            }
            let omega = |n: usize| weights.omega(sweeps.start + n);
            stencil.accelerated_jacobi([x, &mut earlier], b, &gains, sweeps.len(), &omega)
        }))
    }

    fn on_gpu(&self, operator: &Operator, _: &Domain, _: &Cpu) -> GpuForm {
        Ok(GpuMethod::Chebyshev(self.weights(operator)))
    }
}
