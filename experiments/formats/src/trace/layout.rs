//! Which files hold a system or a trace, and how a frame is read from them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use eddylab_simulation::trace::TraceFrame;
use eddylab_solvers::Error;
use eddylab_solvers::grid::{Domain, Shape, Velocity};
use eddylab_solvers::poisson::Operator;

use super::Pattern;
use crate::failure::{Failure, Result};
use crate::sides::Sides;
use crate::{Array, ArrayFile, system};

/// The files and flags of one system.
#[derive(Debug, Clone, Default)]
pub struct SystemFiles {
    pub rhs: PathBuf,
    pub matrix: Option<PathBuf>,
    pub mask: Option<PathBuf>,
    pub weights: Vec<PathBuf>,
    pub spacing: Vec<f64>,
    pub sides: Option<Sides>,
    pub x0: Option<PathBuf>,
    pub least_squares: bool,
}

#[derive(Debug)]
pub struct Layout {
    /// The shape of b, as it is stored.
    pub shape: Vec<usize>,
    /// The grid, its spacing and its sides, without any frame's mask or weights. `None` for a matrix.
    pub(crate) domain: Option<Domain>,
    /// For each axis of an array, the axis of the grid that it runs along.
    pub(crate) order: Vec<usize>,
    pub(crate) time_step: Option<f64>,
    pub(crate) sign: f64,
    pub(crate) frames: Range<usize>,
    pub(crate) least_squares: bool,
    pub(crate) rhs: Pattern,
    pub(crate) matrix: Option<Pattern>,
    pub(crate) mask: Option<Pattern>,
    pub(crate) weights: Vec<Pattern>,
    pub(crate) velocity: Vec<Pattern>,
    pub(crate) x0: Option<Pattern>,
}

/// The same array with its axes in C order, x last.
fn reordered(array: Array, order: &[usize]) -> Array {
    let mut size = [1; 3];
    order.iter().zip(&array.shape).for_each(|(&axis, &extent)| size[axis] = extent);
    let cells = (0..size[2])
        .flat_map(|k| (0..size[1]).flat_map(move |j| (0..size[0]).map(move |i| [i, j, k])));
    let value = |at: [usize; 3]| {
        array.values[order.iter().fold(0, |place, &axis| place * size[axis] + at[axis])]
    };
    Array {
        shape: size[..order.len()].iter().rev().copied().collect(),
        values: cells.map(value).collect(),
    }
}

impl SystemFiles {
    /// Reads only the header of b.
    pub fn layout(&self) -> Result<Layout> {
        let fixed = |path: &PathBuf| Pattern::fixed(path);
        let mut own = Layout::new(fixed(&self.rhs), self.matrix.as_ref().map(fixed), 0)?;
        own.set_spacing(&self.spacing).map_err(|cause| Failure::flag("--spacing", cause))?;
        self.sides
            .iter()
            .try_for_each(|sides| own.set_sides(sides))
            .map_err(|cause| Failure::flag("--sides", cause))?;
        Ok(Layout {
            mask: self.mask.as_ref().map(fixed),
            weights: self.weights.iter().map(fixed).collect(),
            x0: self.x0.as_ref().map(fixed),
            least_squares: self.least_squares,
            ..own
        })
    }
}

impl Layout {
    /// One frame, in C order, on a closed grid unless there is a matrix.
    pub(super) fn new(rhs: Pattern, matrix: Option<Pattern>, first: usize) -> Result<Self> {
        let path = rhs.path(first);
        let shape = ArrayFile::open(&path)?.shape;
        let grid = matrix.is_none().then(|| system::shape(&path, &shape)).transpose()?;
        Ok(Self {
            domain: grid.map(Domain::closed),
            order: (0..shape.len()).rev().collect(),
            shape,
            time_step: None,
            sign: 1.0,
            frames: first..first + 1,
            least_squares: false,
            rhs,
            matrix,
            mask: None,
            weights: Vec::new(),
            velocity: Vec::new(),
            x0: None,
        })
    }

    fn change_domain(
        &mut self,
        change: impl FnOnce(Domain) -> Result<Domain, Error>,
    ) -> Result<(), String> {
        self.domain
            .take()
            .map(change)
            .transpose()
            .map(|own| self.domain = own)
            .map_err(|cause| cause.to_string())
    }

    /// Before the spacing and the sides are set.
    pub(super) fn set_order(&mut self, order: Vec<usize>) -> Result<(), String> {
        let mut extents = vec![1; order.len()];
        order.iter().zip(&self.shape).for_each(|(&axis, &extent)| extents[axis] = extent);
        self.order = order;
        self.change_domain(|_| Shape::new(&extents).map(Domain::closed))
    }

    /// None, one for all axes, or one for each.
    pub(super) fn set_spacing(&mut self, given: &[f64]) -> Result<(), String> {
        let spacing = given.repeat(if given.len() == 1 { self.shape.len() } else { 1 });
        self.change_domain(
            |own| if given.is_empty() { Ok(own) } else { own.with_spacing(&spacing) },
        )
    }

    pub(super) fn set_sides(&mut self, sides: &Sides) -> Result<(), String> {
        let (dimensions, sides) = (self.shape.len(), sides.resolve(self.shape.len())?);
        self.change_domain(|own| own.with_sides(&sides[..dimensions]))
    }

    pub fn unknowns(&self) -> usize {
        self.shape.iter().product()
    }

    /// The grid's extents from x, or the matrix's rows.
    pub(super) fn grid(&self) -> Vec<usize> {
        self.domain.as_ref().map_or(vec![self.unknowns()], |own| own.shape().extents().to_vec())
    }

    /// The files that a frame's operator is made of.
    pub(super) fn operator_files(&self, frame: usize) -> Vec<PathBuf> {
        self.matrix
            .iter()
            .chain(&self.mask)
            .chain(&self.weights)
            .map(|own| own.path(frame))
            .collect()
    }

    /// Reads an array that has one of the shapes in `lattices`, in C order, with that one's index.
    fn array(&self, path: &Path, lattices: &[Shape]) -> Result<(usize, Array)> {
        let file = ArrayFile::open(path)?;
        let stored = Vec::from_iter(
            lattices
                .iter()
                .map(|own| Vec::from_iter(self.order.iter().map(|&axis| own.size()[axis]))),
        );
        let Some(number) = stored.iter().position(|own| *own == file.shape) else {
            let expected = Vec::from_iter(stored.iter().map(|own| format!("{own:?}"))).join(" or ");
            let cause = format!(
                "its shape is {:?}, but must be {expected}, as the first right-hand side is {:?}",
                file.shape, self.shape
            );
            return Err(Failure::file(path, cause));
        };
        let is_in_c_order = self.order.is_sorted_by(|a, b| a > b);
        file.read().map(|array| {
            (number, if is_in_c_order { array } else { reordered(array, &self.order) })
        })
    }

    /// A value for each unknown. A column will do for a matrix, or if it is `any_column`.
    fn vector(&self, path: &Path, any_column: bool) -> Result<Vec<f64>> {
        let (file, count) = (ArrayFile::open(path)?, self.unknowns());
        let is_column = file.shape == [count, 1] || file.shape == [count];
        Ok(match &self.domain {
            _ if is_column && (any_column || self.domain.is_none()) => file.read()?.values,
            None => file.read_as(&self.shape)?.values,
            Some(domain) => self.array(path, &[domain.shape()])?.1.values,
        })
    }

    /// Takes one array for the faces across each axis, told apart by their shapes, or one array of
    /// weights at the cell centres.
    fn with_weights(&self, domain: Domain, frame: usize) -> Result<Domain> {
        let (shape, paths) =
            (domain.shape(), Vec::from_iter(self.weights.iter().map(|own| own.path(frame))));
        let names = Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ");
        let mut lattices = Vec::from_iter((0..shape.dimensions()).map(|axis| shape.faces(axis)));
        let mut weights = vec![Vec::new(); lattices.len()];
        lattices.extend((paths.len() == 1).then_some(shape));
        for path in &paths {
            let (axis, Array { values, .. }) = self.array(path, &lattices)?;
            match weights.get_mut(axis) {
                Some(own) if own.is_empty() => *own = values,
                Some(_) => {
                    return Err(Failure::file(
                        path,
                        "another array of weights has its shape, and so is for the same axis",
                    ));
                }
                None => {
                    return domain
                        .with_cell_weights(&values)
                        .map_err(|cause| Failure::file(path, cause));
                }
            }
        }
        if weights.iter().any(Vec::is_empty) {
            return Err(Failure::flag(
                &names,
                "an axis is missing: weights are one array for each axis, or one with the shape of b",
            ));
        }
        domain.with_weights(weights).map_err(|cause| Failure::flag(&names, cause))
    }

    /// `room` is the result of a check of the memory. For a matrix, a wrong size is reported first.
    pub fn operator(&self, frame: usize, room: Result<()>) -> Result<Operator> {
        let Some(mut domain) = self.domain.clone() else {
            return system::read_operator(&self.operator_files(frame)[0], self.unknowns(), room);
        };
        room?;
        if let Some(path) = self.mask.as_ref().map(|mask| mask.path(frame)) {
            let mask = self.array(&path, &[domain.shape()])?.1;
            domain = system::with_mask(domain, &path, &mask)?;
        }
        Ok(Operator::grid(if self.weights.is_empty() {
            domain
        } else {
            self.with_weights(domain, frame)?
        }))
    }

    /// The x to start from, if there is one.
    pub fn initial(&self) -> Result<Option<Vec<f64>>> {
        self.x0.as_ref().map(|own| self.vector(&own.path(0), true)).transpose()
    }

    /// Reads the rest of a frame.
    pub fn frame(&self, frame: usize, operator: Operator) -> Result<TraceFrame> {
        let mut rhs = self.vector(&self.rhs.path(frame), false)?;
        rhs.iter_mut().for_each(|value| *value *= self.sign);
        let mut read = TraceFrame { operator, rhs, velocity: None };
        let Some(domain) = &self.domain else { return Ok(read) };
        let shape = domain.shape();
        for (axis, pattern) in self.velocity.iter().enumerate() {
            let (faces, last) = (shape.faces(axis), shape.size()[axis] - 1);
            let (lattice, Array { values, .. }) =
                self.array(&pattern.path(frame), &[faces, shape])?;
            let beside = |mut at: [usize; 3], cell: usize| {
                at[axis] = cell.min(last);
                values[shape.index(at)]
            };
            let component =
                read.velocity.get_or_insert_with(|| Velocity::zero(shape)).component_mut(axis);
            for ((face, own), at) in component.iter_mut().enumerate().zip(faces.positions()) {
                let speed = if lattice == 0 {
                    values[face]
                } else {
                    (beside(at, at[axis].saturating_sub(1)) + beside(at, at[axis])) / 2.0
                };
                *own = speed / domain.spacing()[axis];
            }
        }
        Ok(read)
    }
}
