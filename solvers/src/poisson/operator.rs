//! The matrix A, as a grid or as a user's own sparse matrix.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use sprs::CsMat;

use super::matrix::{self, Analysis};
use super::regions::Regions;
use super::row_scaling::RowScaling;
use super::standard::{Standard, unit_for};
use super::{Convention, assembly, products};
use crate::grid::{Cell, Domain};
use crate::real::{norm_of, power_of_two};
use crate::{Cpu, Error, Real};

/// The A of a system. Clones are cheap and count as the same operator, so a backend keeps its
/// set-up for them.
///
/// A [`Method`](super::Method) is only ever given one that is symmetric and positive semi-definite.
#[derive(Debug, Clone)]
pub struct Operator(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    form: Form,
    regions: Regions,
    /// `None` if the operator is already in standard form.
    standard: Option<Standard>,
    conventions: Vec<Convention>,
    row_scaling: OnceLock<Option<RowScaling>>,
}

#[derive(Debug)]
pub(crate) enum Form {
    Grid(Domain),
    Matrix(CsMat<f64>),
}

impl Operator {
    fn new(
        form: Form,
        regions: Regions,
        standard: Option<Standard>,
        conventions: Vec<Convention>,
    ) -> Self {
        Self(Arc::new(Shared {
            form,
            regions,
            standard,
            conventions,
            row_scaling: OnceLock::new(),
        }))
    }

    /// The Poisson operator of a domain, with one unknown for every cell. Cells that are not
    /// fluid have empty rows.
    pub fn grid(domain: Domain) -> Self {
        Self::grid_on(&Cpu::new(), domain)
    }

    pub(crate) fn grid_on(cpu: &Cpu, domain: Domain) -> Self {
        let [weight, length] = domain.units();
        let is_in_range = [weight, weight / (length * length)].map(unit_for) == [1.0; 2];
        let standard = (!is_in_range).then(|| {
            let [weight, length] = [weight, length].map(power_of_two);
            let operator = Self::grid_on(cpu, domain.in_units([weight, length]));
            Standard {
                operator,
                gain: length * length / weight,
                factors: Vec::new(),
                fixed: Vec::new(),
            }
        });
        let regions = Regions::of_grid(cpu, &domain);
        Self::new(Form::Grid(domain), regions, standard, Vec::new())
    }

    /// A user's own matrix, which may follow any of the [`Convention`]s. It is refused if it is not
    /// square and finite, if it is not symmetric apart from those, or if its entries show it to be
    /// indefinite.
    pub fn matrix(matrix: CsMat<f64>) -> Result<Self, Error> {
        let Analysis { matrix, regions, symmetric, fixed, conventions } = matrix::analyse(matrix)?;
        let entries = symmetric.as_ref().map_or(&matrix, |own| &own.0).data();
        let gain = unit_for(entries.iter().fold(0.0, |most, a| a.abs().max(most))).recip();
        let symmetric = symmetric.or_else(|| (gain != 1.0).then(|| (matrix.clone(), Vec::new())));
        let standard = symmetric.map(|(mut symmetric, factors)| {
            symmetric.scale(gain);
            // The rows of the fixed unknowns are empty in the standard form, and so sealed.
            let mut leaks =
                Vec::from_iter((0..matrix.rows()).map(|i| factors.get(i) != Some(&0.0)));
            regions.each().flatten().for_each(|i| leaks[i] = false);
            let regions = Regions::of_matrix(&symmetric, |i| leaks[i]);
            let operator = Self::new(Form::Matrix(symmetric), regions, None, Vec::new());
            Standard { operator, gain, factors, fixed }
        });
        Ok(Self::new(Form::Matrix(matrix), regions, standard, conventions))
    }

    /// What was recognised in a user's matrix.
    pub fn conventions(&self) -> &[Convention] {
        &self.0.conventions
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

    /// The operator as a sparse matrix, by rows. The assembly shares no code with the solvers.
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
        self.project_on(&Cpu::new(), values)
    }

    pub(crate) fn project_on<T: Real>(&self, cpu: &Cpu, values: &mut [T]) -> f64 {
        self.clear_outside(cpu, values);
        self.regions().remove_means(cpu, values)
    }

    /// [`project`](Self::project) for a right-hand side, with means weighted by the row factors.
    pub(super) fn project_rhs<T: Real>(&self, cpu: &Cpu, b: &mut [T]) -> f64 {
        match self.row_factors() {
            [] => self.project_on(cpu, b),
            factors => self.regions().remove_weighted_means(factors, b),
        }
    }

    /// The norm of the values outside the fluid.
    pub(super) fn norm_outside<T: Real>(&self, values: &[T]) -> f64 {
        let outside = |value: T, cell| if cell == Cell::Fluid { 0.0 } else { value.wide() };
        self.domain().and_then(Domain::cells).map_or(0.0, |cells| norm_of(values, cells, outside))
    }

    /// The operator that methods are given instead of this one: see [`Standard`].
    pub(super) fn standard_form(&self) -> &Self {
        self.0.standard.as_ref().map_or(self, |standard| &standard.operator)
    }

    /// Whether methods are given this very operator.
    #[doc(hidden)]
    pub fn is_standard(&self) -> bool {
        self.0.standard.is_none()
    }

    /// The unknowns of each sealed region, as runs.
    #[doc(hidden)]
    pub fn sealed_regions(&self) -> impl Iterator<Item = Vec<Range<usize>>> {
        self.regions().runs()
    }

    /// See [`Standard::gain`].
    pub(super) fn gain(&self) -> f64 {
        self.0.standard.as_ref().map_or(1.0, |standard| standard.gain)
    }

    /// See [`Standard::factors`].
    pub(super) fn row_factors(&self) -> &[f64] {
        self.0.standard.as_ref().map_or(&[], |standard| &standard.factors)
    }

    /// See [`Standard::satisfy_fixed`].
    pub(super) fn satisfy_fixed<T: Real>(&self, b: &[T], x: &mut [T]) {
        if let (Some(standard), Form::Matrix(matrix)) = (&self.0.standard, self.form()) {
            standard.satisfy_fixed(matrix, b, x);
        }
    }

    /// The scaling for the scaled residual, or `None` if all rows are of similar size.
    pub(super) fn row_scaling(&self) -> Option<&RowScaling> {
        self.0.row_scaling.get_or_init(|| RowScaling::of(self)).as_ref()
    }

    pub(super) fn diagonal(&self) -> Vec<f64> {
        match self.form() {
            Form::Matrix(matrix) => matrix::diagonal(matrix),
            Form::Grid(domain) => {
                let (mut diagonal, mut scratch) =
                    (vec![0.0; self.unknowns()], vec![0.0; self.line()]);
                for (row, out) in diagonal.chunks_mut(self.line()).enumerate() {
                    domain.sum_conductances(row, |beyond| beyond != Cell::Solid, out, &mut scratch);
                }
                diagonal
            }
        }
    }

    /// Calls `visit(i, Some(j), −aᵢⱼ)` for each entry off the diagonal, and `visit(i, None, sum)`
    /// for a row's sum, which is its conductance to the air.
    pub(super) fn for_conductances(&self, visit: &mut dyn FnMut(usize, Option<usize>, f64)) {
        match self.form() {
            Form::Grid(domain) => domain.for_conductances(visit),
            Form::Matrix(matrix) => {
                for (i, row) in matrix.outer_iterator().enumerate() {
                    let links = row.iter().filter(|&(j, &a)| j != i && a != 0.0);
                    links.for_each(|(j, a)| visit(i, Some(j), -a));
                    if let Some(leak) = Some(products::leak(row.data())).filter(|&leak| leak != 0.0)
                    {
                        visit(i, None, leak);
                    }
                }
            }
        }
    }

    /// Sets the values outside the fluid to zero.
    pub(crate) fn clear_outside<T: Real>(&self, cpu: &Cpu, values: &mut [T]) {
        if let Some(cells) = self.domain().and_then(Domain::cells) {
            cpu.update_with(
                values,
                cells,
                |value, cell| if cell == Cell::Fluid { value } else { T::zero() },
            );
        }
    }

    pub(crate) fn form(&self) -> &Form {
        &self.0.form
    }

    pub(crate) fn regions(&self) -> &Regions {
        &self.0.regions
    }

    /// Computes A x in f64, without allocating, and hands it to `visit(first unknown, values)`
    /// piece by piece. No built-in method uses this: it is how their answers are checked.
    pub(crate) fn for_products<T: Real>(&self, x: &[T], visit: &mut dyn FnMut(usize, &[f64])) {
        self.for_products_of(0..self.unknowns() / self.line(), x, visit);
    }

    /// Adds up `terms(first unknown, values)` over the pieces of A x.
    pub(crate) fn sum_products<T: Real, const N: usize>(
        &self,
        cpu: &Cpu,
        x: &[T],
        terms: &(dyn Fn(usize, &[f64]) -> [f64; N] + Sync),
    ) -> [f64; N] {
        cpu.sums([self.unknowns() / self.line(), self.unknowns()], &|lines| {
            let mut sums = [0.0; N];
            self.for_products_of(lines, x, &mut |first, products| {
                sums.iter_mut().zip(terms(first, products)).for_each(|(sum, term)| *sum += term);
            });
            sums
        })
    }

    /// r ← b − A x.
    pub(super) fn write_residual<T: Real>(&self, cpu: &Cpu, [b, x]: [&[T]; 2], r: &mut [f64]) {
        let lines = 4096_usize.div_ceil(self.line());
        cpu.for_chunks(r, lines * self.line(), |chunk, r| {
            let (own, start) =
                (chunk * lines..chunk * lines + r.len() / self.line(), chunk * lines * self.line());
            self.for_products_of(own, x, &mut |first, products| {
                for ((r, b), product) in
                    r[first - start..].iter_mut().zip(&b[first..]).zip(products)
                {
                    *r = b.wide() - product;
                }
            });
        });
    }

    /// The unknowns whose products are computed together: a row of a grid's cells, or just one.
    fn line(&self) -> usize {
        self.domain().map_or(1, |domain| domain.shape().size()[0])
    }

    fn for_products_of<T: Real>(
        &self,
        lines: Range<usize>,
        x: &[T],
        visit: &mut dyn FnMut(usize, &[f64]),
    ) {
        match self.form() {
            Form::Grid(domain) => products::of_grid(domain, lines, x, visit),
            Form::Matrix(matrix) => products::of_matrix(matrix, lines, x, visit),
        }
    }
}
