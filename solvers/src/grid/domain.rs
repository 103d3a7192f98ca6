//! Where the fluid is, and what bounds it.

use super::Shape;
use crate::Error;

/// What fills a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Cell {
    /// An unknown of the system.
    Fluid = 0,
    /// A wall: nothing flows through its faces (a Neumann boundary).
    Solid = 1,
    /// Pressure zero: a Dirichlet boundary.
    Air = 2,
}

/// What lies beyond one side of the box.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// Solid cells.
    Closed,
    /// Air cells.
    Open,
    /// The opposite side, which must be periodic too.
    Periodic,
}

/// A box of cells with its sides, spacing and face weights. It defines the Poisson operator:
///
/// (A x)_c = Σ w_f (x_c − x_n) / h²
///
/// for a fluid cell c, over its faces f that do not lead to a solid, with x_n = 0 in air.
#[derive(Debug, Clone, PartialEq)]
pub struct Domain {
    shape: Shape,
    sides: [[Side; 2]; 3],
    spacing: [f64; 3],
    /// `None` where every cell is fluid.
    cells: Option<Vec<Cell>>,
    /// Empty where every weight is 1.
    weights: Vec<Vec<f64>>,
    /// The least weight that is not zero, and the greatest.
    weight_range: [f64; 2],
}

pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];

impl Domain {
    /// A closed box full of fluid, with unit spacing.
    pub fn closed(shape: Shape) -> Self {
        Self {
            shape,
            sides: [[Side::Closed; 2]; 3],
            spacing: [1.0; 3],
            cells: None,
            weights: Vec::new(),
            weight_range: [1.0; 2],
        }
    }

    /// Sets what fills each cell.
    pub fn with_cells(self, cells: Vec<Cell>) -> Result<Self, Error> {
        Error::check_length("the mask", self.shape.cells(), cells.len())?;
        let mixed = cells.iter().any(|&cell| cell != Cell::Fluid);
        Ok(Self { cells: mixed.then_some(cells), ..self })
    }

    /// Sets the lower and the upper side of each axis.
    pub fn with_sides(mut self, sides: &[[Side; 2]]) -> Result<Self, Error> {
        Error::check_length("the list of sides", self.shape.dimensions(), sides.len())?;
        for (axis, &pair) in sides.iter().enumerate() {
            if (pair[0] == Side::Periodic) != (pair[1] == Side::Periodic) {
                let what = format!("the {} axis", AXES[axis]);
                return Err(Error::value(
                    what,
                    "periodic on one side",
                    "periodic on both or neither",
                ));
            }
            self.sides[axis] = pair;
        }
        Ok(self)
    }

    /// Sets the cell size along each axis, in any unit, from 1e-50 to 1e50.
    pub fn with_spacing(mut self, spacing: &[f64]) -> Result<Self, Error> {
        Error::check_length("the spacing", self.shape.dimensions(), spacing.len())?;
        for (axis, &h) in spacing.iter().enumerate() {
            if !(1e-50..=1e50).contains(&h) {
                let what = format!("the {} spacing", AXES[axis]);
                return Err(Error::value(what, format!("{h:?}"), "from 1e-50 to 1e50"));
            }
            self.spacing[axis] = h;
        }
        Ok(self)
    }

    /// Sets a weight on every face, one array of [`Shape::faces`] for each axis: the open share of
    /// a cut face, or 1 / density. A weight is 0, which closes the face, or from 1e-100 to 1e100.
    /// Along a periodic axis the first and the last face are one, and must agree.
    pub fn with_weights(self, weights: Vec<Vec<f64>>) -> Result<Self, Error> {
        Error::check_length("the list of weight arrays", self.shape.dimensions(), weights.len())?;
        let (mut least, mut greatest) = (f64::MAX, 0.0);
        for (axis, weights) in weights.iter().enumerate() {
            let faces = self.shape.faces(axis);
            Error::check_length(
                &format!("the {} weight array", AXES[axis]),
                faces.cells(),
                weights.len(),
            )?;
            Self::check_weights(&format!("the {} weight", AXES[axis]), faces, weights)?;
            for &weight in weights {
                least = if weight > 0.0 && weight < least { weight } else { least };
                greatest = if weight > greatest { weight } else { greatest };
            }
        }
        let weight_range = if greatest > 0.0 { [least, greatest] } else { [1.0; 2] };
        let domain = Self { weights, weight_range, ..self };
        domain.check_periodic_weights()?;
        Ok(domain)
    }

    /// Sets a weight in every cell. Each face takes the harmonic mean of its two cells.
    pub fn with_cell_weights(self, weights: &[f64]) -> Result<Self, Error> {
        let shape = self.shape;
        Error::check_length("the weight array", shape.cells(), weights.len())?;
        Self::check_weights("the weight", shape, weights)?;
        let mean = |axis: usize, face: [usize; 3]| {
            let count = shape.size()[axis];
            let sides = match self.is_periodic(axis) {
                true => [(face[axis] + count - 1) % count, face[axis] % count],
                false => [face[axis].saturating_sub(1), face[axis].min(count - 1)],
            };
            let [a, b] = sides.map(|side| {
                weights
                    [shape.index(std::array::from_fn(|a| if a == axis { side } else { face[a] }))]
            });
            if a == b { a } else { 2.0 * a * b / (a + b) }
        };
        let across = |axis| shape.faces(axis).positions().map(|face| mean(axis, face)).collect();
        let faces = (0..shape.dimensions()).map(across).collect();
        self.with_weights(faces)
    }

    fn check_weights(what: &str, shape: Shape, weights: &[f64]) -> Result<(), Error> {
        match weights.iter().position(|&w| w != 0.0 && !(1e-100..=1e100).contains(&w)) {
            Some(n) => Err(bad_weight(what, shape, n, weights[n], "0, or from 1e-100 to 1e100")),
            None => Ok(()),
        }
    }

    fn check_periodic_weights(&self) -> Result<(), Error> {
        for (axis, weights) in
            self.weights.iter().enumerate().filter(|(axis, _)| self.is_periodic(*axis))
        {
            let faces = self.shape.faces(axis);
            let across = self.shape.size()[axis] * faces.strides()[axis];
            for first in faces.positions().filter(|at| at[axis] == 0).map(|at| faces.index(at)) {
                let (a, b) = (weights[first], weights[first + across]);
                if (a - b).abs() > 1e-6 * a.max(b) {
                    let expected = format!("{a}, as on the opposite side of this periodic axis");
                    let what = format!("the {} weight", AXES[axis]);
                    return Err(bad_weight(&what, faces, first + across, b, &expected));
                }
            }
        }
        Ok(())
    }

    /// The extents.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The lower and the upper side of each axis.
    pub fn sides(&self) -> &[[Side; 2]] {
        &self.sides[..self.shape.dimensions()]
    }

    /// The cell size along each axis.
    pub fn spacing(&self) -> &[f64] {
        &self.spacing[..self.shape.dimensions()]
    }

    /// What fills each cell, or `None` if all are fluid.
    pub fn cells(&self) -> Option<&[Cell]> {
        self.cells.as_deref()
    }

    /// What fills the cell at a position in an array.
    #[inline]
    pub fn cell(&self, index: usize) -> Cell {
        self.cells.as_ref().map_or(Cell::Fluid, |cells| cells[index])
    }

    /// The weights of the faces across `axis`, or `None` if all are 1.
    pub fn weights(&self, axis: usize) -> Option<&[f64]> {
        self.weights.get(axis).map(Vec::as_slice)
    }

    /// Whether the two sides of `axis` meet.
    pub fn is_periodic(&self, axis: usize) -> bool {
        self.sides[axis][0] == Side::Periodic
    }

    pub(crate) fn without_weights(&self) -> Self {
        Self { cells: self.cells.clone(), weights: Vec::new(), weight_range: [1.0; 2], ..*self }
    }

    /// Whether there is any air cell or open side.
    pub(crate) fn has_air(&self) -> bool {
        let is_air = |any, &cell| any | (cell == Cell::Air);
        self.sides().as_flattened().contains(&Side::Open)
            || self.cells().is_some_and(|c| c.iter().fold(false, is_air))
    }

    /// Whether it has neither a mask nor weights.
    pub(crate) fn is_empty_box(&self) -> bool {
        self.cells.is_none() && !self.is_weighted()
    }

    /// The largest weight, and the smallest spacing.
    pub(crate) fn units(&self) -> [f64; 2] {
        [self.weight_range[1], self.spacing().iter().copied().fold(f64::MAX, f64::min)]
    }

    /// The same domain with its weights and its spacing in other units.
    pub(crate) fn in_units(&self, [weight, length]: [f64; 2]) -> Self {
        let mut own = self.clone();
        own.weights.iter_mut().flatten().chain(&mut own.weight_range).for_each(|w| *w /= weight);
        Self { spacing: own.spacing.map(|h| h / length), ..own }
    }

    /// A bound on the ratio of the largest w / h² to the smallest that is not zero.
    pub(crate) fn contrast(&self) -> f64 {
        let ([weight, finest], widest) =
            (self.units(), self.spacing().iter().copied().fold(0.0, f64::max));
        weight / self.weight_range[0] * (widest / finest).powi(2)
    }

    pub(crate) fn is_weighted(&self) -> bool {
        !self.weights.is_empty()
    }

    /// 1 / h² along each axis, and 0 along the z axis of a 2D grid.
    pub(crate) fn couplings(&self) -> [f64; 3] {
        std::array::from_fn(|axis| self.spacing().get(axis).map_or(0.0, |h| 1.0 / (h * h)))
    }
}

/// Names weight `n` of an array by its index in NumPy.
fn bad_weight(what: &str, shape: Shape, n: usize, weight: f64, expected: &str) -> Error {
    let mut index = shape.position(n)[..shape.dimensions()].to_vec();
    index.reverse();
    Error::value(format!("{what} at index {index:?}"), format!("{weight:?}"), expected)
}
