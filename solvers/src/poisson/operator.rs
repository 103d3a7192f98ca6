//! The matrix A, as a grid or as a user's own sparse matrix.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use sprs::CsMat;

use super::regions::Regions;
use super::{assembly, matrix};
use crate::grid::{Cell, Domain, FaceRun};
use crate::{Error, Real};

/// A symmetric, positive semi-definite operator. Clones are cheap and count as the same operator,
/// so a backend keeps its set-up for them.
#[derive(Debug, Clone)]
pub struct Operator(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    form: Form,
    regions: Regions,
}

#[derive(Debug)]
pub(crate) enum Form {
    Grid(Domain),
    Matrix(CsMat<f64>),
}

/// Unknowns in one piece of [`Operator::for_products`].
const PIECE: usize = 256;

impl Operator {
    /// The Poisson operator of a domain, with one unknown for every cell. Cells that are not
    /// fluid have empty rows.
    pub fn grid(domain: Domain) -> Self {
        Self(Arc::new(Shared { regions: Regions::of_grid(&domain), form: Form::Grid(domain) }))
    }

    /// A user's own matrix. It is refused if it is not square, finite and symmetric, or if its
    /// entries show it to be indefinite.
    pub fn matrix(matrix: CsMat<f64>) -> Result<Self, Error> {
        let matrix = matrix::checked(matrix)?;
        Ok(Self(Arc::new(Shared {
            regions: Regions::of_matrix(&matrix),
            form: Form::Matrix(matrix),
        })))
    }

    /// The number of rows.
    pub fn unknowns(&self) -> usize {
        match self.form() {
            Form::Grid(domain) => domain.shape().cells(),
            Form::Matrix(matrix) => matrix.rows(),
        }
    }

    /// The grid, unless this is a general matrix.
    pub fn domain(&self) -> Option<&Domain> {
        match self.form() {
            Form::Grid(domain) => Some(domain),
            Form::Matrix(_) => None,
        }
    }

    /// The grid, or the error of a `method` that needs one for this `reason`.
    pub fn require_grid(&self, method: &str, reason: &str) -> Result<&Domain, Error> {
        self.domain().ok_or_else(|| Error::not_applicable(method, reason))
    }

    /// The operator as a sparse matrix, by rows. It shares no code with the solvers.
    pub fn assemble(&self) -> CsMat<f64> {
        match self.form() {
            Form::Grid(domain) => assembly::assemble(domain),
            Form::Matrix(matrix) => matrix.clone(),
        }
    }

    /// Writes A x, computed in f64. Rows outside the fluid are zero.
    ///
    /// # Panics
    /// If either does not have one value for each unknown.
    pub fn apply<T: Real>(&self, x: &[T], product: &mut [T]) {
        assert_eq!([x.len(), product.len()], [self.unknowns(); 2], "one value for each unknown");
        self.for_products(x, &mut |first, values| {
            product[first..].iter_mut().zip(values).for_each(|(own, &value)| *own = T::of(value));
        });
    }

    /// Whether `other` is a clone of this operator.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Makes `values` a right-hand side that has a solution, or a solution the unique one: zero
    /// outside the fluid, and of mean zero in each connected region that touches no air. Returns
    /// the norm of the means that it removed.
    ///
    /// # Panics
    /// If there is not one value for each unknown.
    pub fn project<T: Real>(&self, values: &mut [T]) -> f64 {
        assert_eq!(values.len(), self.unknowns(), "one value for each unknown");
        self.clear_outside(values);
        self.regions().remove_means(values)
    }

    /// Sets the values outside the fluid to zero.
    pub(crate) fn clear_outside<T: Real>(&self, values: &mut [T]) {
        if let Some(cells) = self.domain().and_then(Domain::cells) {
            for (value, &cell) in values.iter_mut().zip(cells) {
                *value = if cell == Cell::Fluid { *value } else { T::zero() };
            }
        }
    }

    pub(crate) fn form(&self) -> &Form {
        &self.0.form
    }

    pub(crate) fn regions(&self) -> &Regions {
        &self.0.regions
    }

    /// Computes A x in f64, without allocating, and hands it to `visit(first unknown, values)`
    /// piece by piece. No built-in iteration uses this: it is how their answers are checked.
    pub(crate) fn for_products<T: Real>(&self, x: &[T], visit: &mut dyn FnMut(usize, &[f64])) {
        match self.form() {
            Form::Grid(domain) => dispatch!(Level::new(), _ => grid_products(domain, x, visit)),
            Form::Matrix(matrix) => {
                for (unknown, row) in matrix.outer_iterator().enumerate() {
                    visit(unknown, &[row.iter().map(|(column, a)| a * x[column].wide()).sum()]);
                }
            }
        }
    }
}

#[inline(always)]
fn grid_products<T: Real>(domain: &Domain, x: &[T], visit: &mut dyn FnMut(usize, &[f64])) {
    let (shape, mut products, mut weights) = (domain.shape(), [0.0; PIECE], [0.0; PIECE]);
    let width = shape.size()[0];
    for row in 0..shape.rows() {
        for first in (row * width..(row + 1) * width).step_by(PIECE) {
            let products = &mut products[..PIECE.min((row + 1) * width - first)];
            products.fill(0.0);
            domain.for_face_runs(
                row,
                #[inline(always)]
                |run| {
                    if let Some(run) = run.clip(first..first + products.len()) {
                        domain.conductances(run, |beyond| beyond != Cell::Solid, &mut weights);
                        add_fluxes(
                            domain,
                            run,
                            x,
                            &weights[..run.len],
                            &mut products[run.cell - first..],
                        );
                    }
                },
            );
            visit(first, products);
        }
    }
}

#[inline(always)]
fn add_fluxes<T: Real>(domain: &Domain, run: FaceRun, x: &[T], weights: &[f64], out: &mut [f64]) {
    let own = out.iter_mut().zip(weights).zip(&x[run.cell..]);
    match (run.neighbour, domain.cells()) {
        (None, _) => own.for_each(|((out, w), x)| *out += w * x.wide()),
        (Some(neighbour), None) => {
            for (((out, w), x), beyond) in own.zip(&x[neighbour..]) {
                *out += w * (x.wide() - beyond.wide());
            }
        }
        (Some(neighbour), Some(cells)) => {
            for ((((out, w), x), beyond), &kind) in
                own.zip(&x[neighbour..]).zip(&cells[neighbour..])
            {
                *out += w * (x.wide() - if kind == Cell::Fluid { beyond.wide() } else { 0.0 });
            }
        }
    }
}
