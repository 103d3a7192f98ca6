//! The direct solve for an empty box: fast transforms along every axis but the last (`transform`),
//! and tridiagonal solves along the last (`tridiagonal`).

mod transform;
mod tridiagonal;

use std::sync::Mutex;

use fearless_simd::dispatch;
use transform::{Transform, Workspace};
use tridiagonal::Tridiagonal;

use super::direct::Direct;
use super::{Method, Operator, Solver};
use crate::entry::Entry;
use crate::grid::Domain;
use crate::{Cpu, Error, Real};

/// Fourier analysis (Hockney 1965): sine and cosine transforms diagonalise every axis but the
/// last, which leaves one tridiagonal system for each mode. Eliminating those is cheaper than one
/// more transform, and vectorises across the modes.
pub(crate) struct Spectral;

impl Spectral {
    pub const ENTRY: Entry = Entry::new("spectral", "Direct solve by sine and cosine transforms")
        .citing("Hockney 1965")
        .accepting("boxes with no mask or weights");
}

impl Method for Spectral {
    fn set_up<T: Real>(&self, operator: &Operator, cpu: &Cpu) -> Result<Solver<T>, Error> {
        let domain = operator.require_grid("spectral", "it needs a box; use `amg` for a matrix")?;
        if !domain.is_empty_box() {
            let reason = "its transforms need a box with no solid or air cells and no face weights; use `mgpcg`";
            return Err(Error::not_applicable("spectral", reason));
        }
        let plan = Plan::new(domain, cpu);
        Ok(Direct::solver(move |b, x| plan.solve(b, x)))
    }
}

struct Plan<T: Real> {
    cpu: Cpu,
    /// Along x, and in 3D along y.
    transforms: Vec<Transform<T>>,
    last_axis: Tridiagonal<T>,
    /// The cells that are transformed together: a plane, or some rows.
    batch: usize,
    /// One for each thread, with room for a transposed plane.
    workspaces: Vec<Mutex<(Workspace<T>, Vec<T>)>>,
}

/// Rows that a 2D batch holds at least. Transforms take them in pairs.
const BATCH_ROWS: usize = 8;

impl<T: Real> Plan<T> {
    fn new(domain: &Domain, cpu: &Cpu) -> Self {
        let (shape, couplings, last) =
            (domain.shape(), domain.couplings(), domain.shape().dimensions() - 1);
        let transforms: Vec<Transform<T>> = (0..last)
            .map(|axis| Transform::new(shape.size()[axis], domain.sides()[axis], cpu))
            .collect();
        // A plane stays transposed between its transforms, so its modes go by x, then by y.
        let mut modes = vec![0.0];
        for (transform, coupling) in transforms.iter().zip(couplings) {
            modes = modes
                .iter()
                .flat_map(|sum| transform.eigenvalues().map(move |value| sum + coupling * value))
                .collect();
        }
        let batch = modes.len() * if last == 1 { BATCH_ROWS } else { 1 };
        let workspace =
            || Mutex::new((Workspace::new(&transforms), vec![T::zero(); batch * (last - 1)]));
        let threads = if cpu.wakes_for(shape.cells()) { cpu.threads() } else { 1 };
        Self {
            cpu: cpu.clone(),
            last_axis: Tridiagonal::new(
                shape.slabs(),
                domain.sides()[last],
                couplings[last],
                &modes,
            ),
            workspaces: (0..threads).map(|_| workspace()).collect(),
            transforms,
            batch,
        }
    }

    fn solve(&self, b: &[T], x: &mut [T]) {
        let (cpu, batch, tridiagonal) = (&self.cpu, self.batch, &self.last_axis);
        let analyse = |number: usize, cells: &mut [T]| {
            self.analyse(&b[number * batch..][..cells.len()], cells)
        };
        if self.workspaces.len() > 1 || tridiagonal.is_cyclic() {
            return cpu.enter(x.len(), || {
                cpu.for_chunks(x, batch, analyse);
                tridiagonal.solve(cpu, x);
                cpu.for_chunks(x, batch, |_, cells| self.synthesise(cells));
            });
        }
        // On one thread, eliminate each batch while it is in the cache.
        let batches = || (0..b.len()).step_by(batch).map(|first| first..b.len().min(first + batch));
        for (number, cells) in batches().enumerate() {
            analyse(number, &mut x[cells.clone()]);
            tridiagonal.eliminate(cpu, x, cells);
        }
        // Back substitution reads the next batch, so each inverse transform runs one batch late.
        let mut waiting = 0..0;
        for cells in batches().rev() {
            tridiagonal.substitute(cpu, x, cells.clone());
            self.synthesise(&mut x[std::mem::replace(&mut waiting, cells)]);
        }
        self.synthesise(&mut x[waiting]);
    }

    fn with_workspace(&self, work: impl FnOnce(&mut Workspace<T>, &mut [T])) {
        let mut free =
            self.workspaces.iter().cycle().find_map(|workspace| workspace.try_lock().ok());
        if let Some((workspace, plane)) = free.as_deref_mut() {
            work(workspace, plane);
        }
    }

    fn analyse(&self, b: &[T], modes: &mut [T]) {
        self.with_workspace(|workspace, plane| match &self.transforms[..] {
            [along_x, along_y] => {
                along_x.forward(b, modes, workspace);
                transpose(&self.cpu, modes, along_x.len(), plane);
                along_y.forward(plane, modes, workspace);
            }
            transforms => transforms[0].forward(b, modes, workspace),
        });
    }

    fn synthesise(&self, cells: &mut [T]) {
        self.with_workspace(|workspace, plane| match &self.transforms[..] {
            _ if cells.is_empty() => {}
            [along_x, along_y] => {
                along_y.inverse(None, cells, workspace);
                transpose(&self.cpu, cells, along_y.len(), plane);
                along_x.inverse(Some(plane), cells, workspace);
            }
            transforms => transforms[0].inverse(None, cells, workspace),
        });
    }
}

/// Transposes rows of `width` values, eight rows at a time so that writes fill cache lines.
fn transpose<T: Real>(cpu: &Cpu, from: &[T], width: usize, to: &mut [T]) {
    const ROWS: usize = 8;
    let height = from.len() / width;
    dispatch!(cpu.level, _ => for (group, rows) in from.chunks(ROWS * width).enumerate() {
        let columns = to.chunks_exact_mut(height).map(|column| &mut column[group * ROWS..]).enumerate();
        if rows.len() == ROWS * width {
            let rows: [&[T]; ROWS] = std::array::from_fn(|row| &rows[row * width..][..width]);
            columns.take(width).for_each(|(i, column)| column[..ROWS].copy_from_slice(&std::array::from_fn::<T, ROWS, _>(|row| rows[row][i])));
        } else {
            columns.for_each(|(i, column)| column.iter_mut().zip(rows.chunks(width)).for_each(|(to, row)| *to = row[i]));
        }
    });
}
