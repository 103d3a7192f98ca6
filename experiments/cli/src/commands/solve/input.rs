//! Reads the system of `solve`.

use std::path::Path;

use eddylab_lab::record::Code;
use eddylab_simulation::trace::{TraceFrame, check_range};
use eddylab_solvers::Real;
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::registry::split_list;

use super::Solve;
use crate::commands::Context;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::scenes::SceneFiles;
use eddylab_formats::trace::SystemFiles;
use eddylab_formats::{console, memory, system};

/// A system in f64, with the shape of its arrays and any x to start from.
pub(super) struct Given {
    pub system: Poisson<f64>,
    pub shape: Vec<usize>,
    pub initial: Option<Vec<f64>>,
}

impl Solve {
    /// An error in b.
    fn in_rhs(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::file(
            self.problem
                .rhs
                .as_deref()
                .unwrap_or(Path::new(self.scene.as_deref().unwrap_or_default())),
            cause,
        )
    }

    pub(super) fn in_precision<T: Real>(&self, given: &Poisson<f64>) -> Result<Poisson<T>> {
        check_range::<T>(given.rhs()).map_err(|cause| self.in_rhs(cause))?;
        Ok(Poisson::new(given.operator().clone(), given.rhs().iter().map(|&b| T::of(b)).collect())?)
    }

    /// Estimates the memory per unknown, from peaks measured on grids of millions of cells.
    fn bytes_per_unknown<T: Real>(
        &self,
        files: &SystemFiles,
        solver: &str,
        shape: &[usize],
    ) -> u64 {
        let (scalar, is_plain) = (size_of::<T>() as u64, self.implementation == Code::Plain);
        let is_stretched = files.spacing.iter().any(|&own| own != files.spacing[0]);
        let is_box = files.mask.is_none() && files.weights.is_empty() && files.matrix.is_none();
        let vectors = match solver {
            "auto" | "spectral" if is_box => 24 + 3 * scalar,
            _ if is_stretched || is_plain || !files.weights.is_empty() => 160 + 16 * scalar,
            _ => 32 + 12 * scalar,
        };
        // The tuned code pads each row of a grid, to 16 cells and a border.
        let width =
            shape.last().filter(|_| files.matrix.is_none()).map_or(32, |&width| width.min(32));
        let assembled = if self.export.is_some() { 220 } else { 0 };
        vectors * 32 / width as u64 + assembled + memory::solver_bytes(solver, shape)
    }

    /// Reads the flags' system, after checking that the whole solve fits in memory.
    fn read_files<T: Real>(&self, files: &SystemFiles) -> Result<Given> {
        let (layout, names) = (files.layout()?, split_list(&self.solver));
        let largest =
            names.iter().map(|name| self.bytes_per_unknown::<T>(files, name, &layout.shape)).max();
        // Each further solve needs b and x again.
        let copies =
            u64::from(names.len() > 1) + 2 * u64::from(self.history || self.plot.is_some());
        let bytes = largest.unwrap_or(0) + copies * 2 * size_of::<T>() as u64;
        let room = memory::require(layout.unknowns() as u64, bytes, "unknowns")
            .map_err(|cause| self.in_rhs(cause));
        let TraceFrame { operator, rhs, .. } = layout.frame(0, layout.operator(0, room)?)?;
        let system = Poisson::new(operator, rhs).map_err(|cause| self.in_rhs(cause))?;
        if let (false, Err(cause)) = (files.least_squares, system.check_solvable()) {
            return Err(self.in_rhs(format!(
                "{cause}. To drop that part and solve for the rest, add --least-squares"
            )));
        }
        system.dropped().warning().into_iter().for_each(console::warn);
        Ok(Given { system, initial: layout.initial()?, shape: layout.shape })
    }

    pub(super) fn read<T: Real>(&self, context: &Context) -> Result<Given> {
        if let Some(files) = self.problem.system(self.scene.is_some())? {
            return self.read_files::<T>(&files);
        }
        let (mut scenes, flags) = (SceneFiles::new(&context.registry), self.problem.scene());
        let name = scenes.add(self.scene.as_deref().unwrap_or_default(), Path::new(""))?;
        if flags.is_given() && scenes.library.trace(&name).is_some() {
            return Err(self.in_rhs("it is recorded, so it takes no flags of a flow"));
        }
        scenes.library.options =
            flags.options(scenes.most_dimensions([&*name].into_iter(), self.grid.into_iter())?)?;
        let TraceFrame { operator, rhs, .. } =
            scenes.system(&name, self.grid, self.seed, self.frame)?;
        let shape =
            operator.domain().map_or(vec![rhs.len()], |own| system::array_shape(own.shape()));
        let initial = scenes
            .library
            .trace(&name)
            .and_then(|own| own.initial())
            .filter(|_| self.frame == 0)
            .map(Vec::from);
        Ok(Given { system: Poisson::new(operator, rhs)?, shape, initial })
    }
}
