//! The operator one row at a time, as the plain methods see it.

use sprs::CsMat;

use super::Operator;
use super::operator::Form;
use crate::Real;
use crate::grid::{Cell, Domain};

/// A symmetric matrix. A row with a zero diagonal is empty, and its unknown stays zero.
pub(crate) trait Rows<T: Real>: Send + Sync + 'static {
    fn diagonal(&self) -> &[T];

    /// Calls `visit(j, aᵢⱼ)` for each non-zero entry of row `i` off the diagonal.
    fn for_entries(&self, i: usize, visit: impl FnMut(usize, T));

    /// bᵢ − Σ aᵢⱼ xⱼ over j ≠ i.
    #[inline(always)]
    fn remainder(&self, i: usize, b: T, x: &[T]) -> T {
        let mut sum = b;
        self.for_entries(i, |j, a| sum -= a * x[j]);
        sum
    }

    /// bᵢ − (A x)ᵢ.
    #[inline(always)]
    fn residual(&self, i: usize, b: T, x: &[T]) -> T {
        self.remainder(i, b, x) - self.diagonal()[i] * x[i]
    }
}

/// The rows of either form of operator.
pub(crate) enum AnyRows<T> {
    Grid(GridRows<T>),
    Matrix(MatrixRows<T>),
}

impl<T: Real> AnyRows<T> {
    pub fn new(operator: &Operator) -> Self {
        match operator.form() {
            Form::Grid(domain) => Self::Grid(GridRows::new(domain)),
            Form::Matrix(matrix) => Self::Matrix(MatrixRows::new(matrix)),
        }
    }
}

impl<T: Real> Rows<T> for AnyRows<T> {
    #[inline(always)]
    fn diagonal(&self) -> &[T] {
        match self {
            Self::Grid(rows) => &rows.diagonal,
            Self::Matrix(rows) => &rows.diagonal,
        }
    }

    #[inline(always)]
    fn for_entries(&self, i: usize, visit: impl FnMut(usize, T)) {
        match self {
            Self::Grid(rows) => rows.for_entries(i, visit),
            Self::Matrix(rows) => rows.for_entries(i, visit),
        }
    }
}

/// The 5- or 7-point stencil, without a matrix.
pub(crate) struct GridRows<T> {
    diagonal: Vec<T>,
    /// For each cell, bit 2 × axis + upper says that this face leads to a fluid cell, and the
    /// bit 8 places higher that it does so across a periodic side.
    links: Vec<u16>,
    strides: [usize; 3],
    /// From the first cell to the last along each axis.
    spans: [usize; 3],
    couplings: [T; 3],
    /// For each axis, w / h² on the upper face of each cell. Empty without weights.
    weights: Vec<Vec<T>>,
}

impl<T: Real> GridRows<T> {
    fn new(domain: &Domain) -> Self {
        let (shape, width) = (domain.shape(), domain.shape().size()[0]);
        let weighted_axes = if domain.is_weighted() { shape.dimensions() } else { 0 };
        let mut rows = Self {
            diagonal: Vec::with_capacity(shape.cells()),
            links: vec![0; shape.cells()],
            strides: shape.strides(),
            spans: std::array::from_fn(|axis| (shape.size()[axis] - 1) * shape.strides()[axis]),
            couplings: domain.couplings().map(T::of),
            weights: vec![vec![T::zero(); shape.cells()]; weighted_axes],
        };
        let (mut values, mut scratch) = (vec![0.0; width], vec![0.0; width]);
        for row in 0..shape.rows() {
            domain.sum_conductances(row, |beyond| beyond != Cell::Solid, &mut values, &mut scratch);
            rows.diagonal.extend(values.iter().map(|&sum| T::of(sum)));
            domain.for_face_runs(row, |run| {
                domain.conductances(run, |beyond| beyond == Cell::Fluid, &mut values);
                let bit =
                    if run.wraps { 0x100 } else { 1 } << (2 * run.axis + usize::from(run.upper));
                for (cell, &weight) in
                    (run.cell..).zip(&values[..run.len]).filter(|(_, w)| **w > 0.0)
                {
                    rows.links[cell] |= bit;
                    if let Some(weights) = rows.weights.get_mut(run.axis).filter(|_| run.upper) {
                        weights[cell] = T::of(weight);
                    }
                }
            });
        }
        rows
    }
}

impl<T: Real> Rows<T> for GridRows<T> {
    fn diagonal(&self) -> &[T] {
        &self.diagonal
    }

    #[inline(always)]
    fn for_entries(&self, i: usize, mut visit: impl FnMut(usize, T)) {
        let links = self.links[i];
        let entry = |axis: usize, lower: usize| {
            -self.weights.get(axis).map_or(self.couplings[axis], |w| w[lower])
        };
        if links > 0xff {
            for axis in 0..3 {
                if links & (0x100 << (2 * axis)) != 0 {
                    visit(i + self.spans[axis], entry(axis, i + self.spans[axis]));
                }
                if links & (0x200 << (2 * axis)) != 0 {
                    visit(i - self.spans[axis], entry(axis, i));
                }
            }
        }
        // The neighbour at −x comes last, because a sweep has only just computed it.
        for axis in [2, 1, 0] {
            if links & (2 << (2 * axis)) != 0 {
                visit(i + self.strides[axis], entry(axis, i));
            }
            if links & (1 << (2 * axis)) != 0 {
                visit(i - self.strides[axis], entry(axis, i - self.strides[axis]));
            }
        }
    }
}

/// Compressed sparse rows, with the diagonal apart.
pub(crate) struct MatrixRows<T> {
    diagonal: Vec<T>,
    starts: Vec<usize>,
    entries: Vec<(u32, T)>,
}

impl<T: Real> MatrixRows<T> {
    pub fn new(matrix: &CsMat<f64>) -> Self {
        let mut rows =
            Self { diagonal: vec![T::zero(); matrix.rows()], starts: vec![0], entries: Vec::new() };
        for (i, row) in matrix.outer_iterator().enumerate() {
            for (j, &a) in row.iter().filter(|(_, a)| **a != 0.0) {
                if i == j {
                    rows.diagonal[i] = T::of(a)
                } else {
                    rows.entries.push((j as u32, T::of(a)))
                }
            }
            rows.starts.push(rows.entries.len());
        }
        rows
    }
}

impl<T: Real> Rows<T> for MatrixRows<T> {
    fn diagonal(&self) -> &[T] {
        &self.diagonal
    }

    #[inline(always)]
    fn for_entries(&self, i: usize, mut visit: impl FnMut(usize, T)) {
        self.entries[self.starts[i]..self.starts[i + 1]]
            .iter()
            .for_each(|&(j, a)| visit(j as usize, a));
    }
}
