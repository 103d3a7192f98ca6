//! Reads the system of `solve`.

use eddylab_lab::record::Code;
use eddylab_solvers::Real;
use eddylab_solvers::grid::Domain;
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::registry::split_list;

use super::Solve;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::{ArrayFile, memory, system};

impl Solve {
    pub(super) fn in_precision<T: Real>(&self, given: &Poisson<f64>) -> Result<Poisson<T>> {
        let largest = given.rhs().iter().fold(0.0, |largest: f64, b| largest.max(b.abs()));
        if largest > 0.0 && !T::of(largest).is_normal() {
            let cause = format!("b reaches {largest:.1e}, beyond the range of {}", T::NAME);
            return Err(Failure::file(&self.rhs, cause));
        }
        Ok(Poisson::new(given.operator().clone(), given.rhs().iter().map(|&b| T::of(b)).collect())?)
    }

    /// Estimates the memory per unknown, from peaks measured on grids of millions of cells.
    fn bytes_per_unknown<T: Real>(&self, solver: &str, shape: &[usize]) -> u64 {
        let (scalar, is_plain) = (size_of::<T>() as u64, self.implementation == Code::Plain);
        let is_stretched = self.spacing.iter().any(|&own| own != self.spacing[0]);
        let is_box = self.mask.is_none() && self.weights.is_empty() && self.matrix.is_none();
        let vectors = match solver {
            "auto" | "spectral" if is_box => 24 + 3 * scalar,
            _ if is_stretched || is_plain || !self.weights.is_empty() => 160 + 16 * scalar,
            _ => 32 + 12 * scalar,
        };
        // The tuned code pads each row of a grid, to 16 cells and a border.
        let width =
            shape.last().filter(|_| self.matrix.is_none()).map_or(32, |&width| width.min(32));
        let assembled = if self.export.is_some() { 220 } else { 0 };
        vectors * 32 / width as u64 + assembled + memory::solver_bytes(solver, shape)
    }

    /// Builds the operator, after checking that the whole solve fits in memory.
    pub(super) fn operator<T: Real>(&self, rhs: &ArrayFile) -> Result<Operator> {
        let room = || {
            let names = split_list(&self.solver);
            let largest =
                names.iter().map(|name| self.bytes_per_unknown::<T>(name, &rhs.shape)).max();
            // Each further solve needs b and x again.
            let copies =
                u64::from(names.len() > 1) + 2 * u64::from(self.history || self.plot.is_some());
            let bytes = largest.unwrap_or(0) + copies * 2 * size_of::<T>() as u64;
            memory::require(rhs.count() as u64, bytes, "unknowns")
                .map_err(|cause| Failure::file(&self.rhs, cause))
        };
        if let Some(path) = &self.matrix {
            return system::read_operator(path, rhs.count(), room());
        }
        let shape = system::shape(&self.rhs, &rhs.shape)?;
        room()?;
        let (mut domain, dimensions) = (Domain::closed(shape), shape.dimensions());
        if let Some(sides) = &self.sides {
            let sides =
                sides.resolve(dimensions).map_err(|cause| Failure::flag("--sides", cause))?;
            domain = domain.with_sides(&sides[..dimensions])?;
        }
        if !self.spacing.is_empty() {
            let spacing = self.spacing.repeat(if self.spacing.len() == 1 { dimensions } else { 1 });
            domain =
                domain.with_spacing(&spacing).map_err(|cause| Failure::flag("--spacing", cause))?;
        }
        if let Some(path) = &self.mask {
            domain = system::with_mask(domain, path)?;
        }
        if !self.weights.is_empty() {
            domain = system::with_weights(domain, &self.weights)?;
        }
        Ok(Operator::grid(domain))
    }

    pub(super) fn load_x0<T: Real>(&self, problem: &mut Poisson<T>, shape: &[usize]) -> Result<()> {
        let Some(path) = &self.x0 else { return Ok(()) };
        let (file, count) = (ArrayFile::open(path)?, problem.rhs().len());
        let is_column = file.shape == [count, 1] || file.shape == [count];
        let initial = if is_column { file.read() } else { file.read_as(shape) }?;
        let pairs = problem.solution_mut().iter_mut().zip(initial.values);
        pairs.for_each(|(x, value)| *x = T::of(value));
        Ok(())
    }
}
