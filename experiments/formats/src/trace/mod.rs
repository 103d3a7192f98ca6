//! The user's own systems: one, or a recorded sequence. Flags, a `manifest` or the names in a `folder`
//! give their `layout`. See `docs/own-problem.md`.

pub(crate) mod folder;
mod layout;
mod manifest;
mod pattern;
mod writing;

use std::hash::Hasher;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use eddylab_simulation::trace::{Trace, TraceFrame, TraceHeader};
use eddylab_solvers::Error;
use eddylab_solvers::grid::{Cell, Velocity};
use eddylab_solvers::poisson::{Dropped, Operator, Poisson};
pub use layout::{Layout, SystemFiles};
pub(crate) use manifest::is_manifest;
pub(crate) use pattern::Pattern;
pub use writing::{export, export_names, record, recorded_names};

use crate::failure::{Failure, Result};
use crate::{console, memory};

pub const MANIFEST: &str = "trace.toml";
/// The manifest of an exported system. It has its own name, as it may lie beside a trace.
const SYSTEM: &str = "system.toml";
/// The memory needed to read and check a frame.
const BYTES_PER_CELL: u64 = 100;

/// The operator that was read last, with the files and the grid that it is of. Traces share one, so
/// that a folder of large systems is never in memory at once.
pub(crate) type LastOperator = Arc<Mutex<Option<(String, Operator)>>>;

#[derive(Debug)]
pub struct TraceFiles {
    pub(crate) layout: Layout,
    header: TraceHeader,
    initial: Option<Vec<f64>>,
    last: LastOperator,
    /// Its manifest or its folder, and the folder of several systems that it is in.
    pub(crate) origin: Option<PathBuf>,
    pub(crate) collection: Option<PathBuf>,
}

impl TraceFiles {
    /// Reads every frame once, so that a bad one is found before any work. `advice` says how to ask
    /// for least squares.
    pub(crate) fn new(layout: Layout, last: LastOperator, advice: &str) -> Result<Self> {
        let header = TraceHeader {
            grid: layout.grid(),
            frames: layout.frames.len(),
            time_step: layout.time_step,
            ..TraceHeader::default()
        };
        let mut own = Self { layout, header, initial: None, last, origin: None, collection: None };
        let mut hasher = own.check(advice)?;
        own.initial = own.layout.initial()?;
        own.initial.iter().flatten().for_each(|value| hasher.write(&value.to_le_bytes()));
        let (grid, hash) = (crate::format::grid(&own.header.grid), hasher.finish());
        own.header.description = match own.header.is_single() {
            true => format!("{grid} fnv1a:{hash:016x}"),
            false => format!("{} frames of {grid} fnv1a:{hash:016x}", own.header.frames),
        };
        Ok(own)
    }

    fn read(&self, frame: usize) -> Result<TraceFrame> {
        let layout = &self.layout;
        let key = format!(
            "{:?}",
            (layout.operator_files(frame), &layout.domain, &layout.order, layout.unknowns())
        );
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let room = memory::require(layout.unknowns() as u64, BYTES_PER_CELL, "unknowns");
        let operator = match last.take().filter(|own| own.0 == key) {
            Some(own) => own.1,
            None => layout.operator(
                frame,
                room.map_err(|cause| Failure::file(&layout.rhs.path(frame), cause)),
            )?,
        };
        *last = Some((key, operator.clone()));
        drop(last);
        layout.frame(frame, operator)
    }

    /// Reads every frame, and returns a hash of them all.
    fn check(&mut self, advice: &str) -> Result<fnv::FnvHasher> {
        let (layout, mut hasher) = (&self.layout, fnv::FnvHasher::default());
        let domain = layout.domain.as_ref().map(|own| format!("{own:?}")).unwrap_or_default();
        hasher.write(format!("{domain} {}", self.header.time_step()).as_bytes());
        // The largest |b|, and the frame with the largest |b| of those where most of b is dropped.
        let (mut largest, mut worst) = (0.0_f64, (0.0, String::new()));
        let (mut has_fluid, mut most_means, is_single) =
            (false, (Dropped::default(), 0), self.header.is_single());
        for frame in layout.frames.clone() {
            let at_frame = |cause: &dyn std::fmt::Display| {
                if is_single { cause.to_string() } else { format!("frame {frame}: {cause}") }
            };
            let in_rhs = |cause: &dyn std::fmt::Display| {
                at_frame(&Failure::file(&layout.rhs.path(frame), cause))
            };
            let TraceFrame { operator, rhs, velocity } =
                self.read(frame).map_err(|cause| Failure::Input(at_frame(&cause)))?;
            let values = rhs.iter().copied().chain(velocity.iter().flat_map(Velocity::values));
            values.for_each(|value| hasher.write(&value.to_le_bytes()));
            self.header.entries = self.header.entries.max(hash(&operator, &mut hasher));
            has_fluid |= operator
                .domain()
                .and_then(|own| own.cells())
                .is_none_or(|cells| cells.contains(&Cell::Fluid));
            let size = rhs.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
            let dropped = Poisson::new(operator, rhs)
                .map_err(|cause| Failure::Input(in_rhs(&cause)))?
                .dropped();
            largest = largest.max(size);
            if dropped.is_most() && size > worst.0 {
                worst = (size, in_rhs(&dropped));
            } else if dropped.means > most_means.0.means {
                most_means = (dropped, frame);
            }
        }
        // In a frame at rest b is only rounding error, so any share of it may be dropped.
        let refusal = match worst {
            (size, cause) if size > Dropped::NOTABLE * largest => Some(cause),
            _ => (!has_fluid).then(|| "the mask leaves no fluid in any frame".to_owned()),
        };
        if let Some(cause) = refusal.filter(|_| !layout.least_squares) {
            return Err(Failure::Input(format!(
                "{cause}. To drop that part and solve for the rest, {advice}"
            )));
        }
        if let Some(warning) = most_means.0.warning() {
            console::warn(format!("{}: {warning}", layout.rhs.path(most_means.1).display()));
        }
        Ok(hasher)
    }
}

/// Hashes a mask and weights, or a matrix. Returns the number of the matrix's entries.
fn hash(operator: &Operator, hasher: &mut impl Hasher) -> usize {
    let Some(domain) = operator.domain() else {
        let matrix = operator.assemble();
        let words = matrix.iter().flat_map(|(value, (i, j))| [i as u64, j as u64, value.to_bits()]);
        words.for_each(|own| hasher.write(&own.to_le_bytes()));
        return matrix.nnz();
    };
    domain.cells().unwrap_or_default().iter().for_each(|&cell| hasher.write_u8(cell as u8));
    (0..3)
        .filter_map(|axis| domain.weights(axis))
        .flatten()
        .for_each(|own| hasher.write(&own.to_le_bytes()));
    0
}

impl Trace for TraceFiles {
    fn header(&self) -> &TraceHeader {
        &self.header
    }

    fn frame(&self, number: usize) -> Result<TraceFrame, Error> {
        self.read(self.layout.frames.start + number)
            .map_err(|cause| Error::Failed { reason: cause.to_string() })
    }

    fn initial(&self) -> Option<&[f64]> {
        self.initial.as_deref()
    }
}
