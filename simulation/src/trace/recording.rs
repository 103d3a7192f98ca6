//! A trace that is held whole, so that a plan can take it to another machine.

use eddylab_solvers::Error;
use eddylab_solvers::grid::{Cell, Domain, Shape, Side, Velocity};
use eddylab_solvers::poisson::Operator;
use serde::{Deserialize, Serialize};
use sprs::CsMat;

use super::{Trace, TraceFrame, TraceHeader};

const SIDES: [Side; 3] = [Side::Closed, Side::Open, Side::Periodic];
const CELLS: [Cell; 3] = [Cell::Fluid, Cell::Solid, Cell::Air];

#[derive(Debug, Serialize, Deserialize)]
pub struct Recording {
    header: TraceHeader,
    operators: Vec<StoredOperator>,
    frames: Vec<StoredFrame>,
    initial: Option<Values>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Values(#[serde(with = "crate::packed")] Vec<f64>);

#[derive(Debug, Serialize, Deserialize)]
struct StoredFrame {
    /// An index into the operators, as frames may share one.
    operator: usize,
    rhs: Values,
    velocity: Vec<Values>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredOperator {
    Grid {
        /// Indices into [`SIDES`].
        sides: Vec<[usize; 2]>,
        spacing: Vec<f64>,
        /// Indices into [`CELLS`]. Empty if all are fluid.
        #[serde(with = "crate::packed")]
        cells: Vec<u8>,
        weights: Vec<Values>,
    },
    Matrix {
        #[serde(with = "crate::packed")]
        starts: Vec<u32>,
        #[serde(with = "crate::packed")]
        columns: Vec<u32>,
        values: Values,
    },
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::value("a trace in the plan", cause, "whole")
}

impl StoredOperator {
    /// Also returns its size in bytes.
    fn of(operator: &Operator) -> (Self, usize) {
        let Some(domain) = operator.domain() else {
            let (starts, columns, values) = operator.assemble().into_raw_storage();
            let bytes = 4 * starts.len() + 12 * values.len();
            let [starts, columns] =
                [starts, columns].map(|own| own.into_iter().map(|n| n as u32).collect());
            return (Self::Matrix { starts, columns, values: Values(values) }, bytes);
        };
        let number = |side: Side| SIDES.iter().position(|&own| own == side).unwrap_or(0);
        let cells =
            Vec::from_iter(domain.cells().unwrap_or_default().iter().map(|&cell| cell as u8));
        let weights =
            Vec::from_iter((0..3).filter_map(|axis| Some(Values(domain.weights(axis)?.to_vec()))));
        let bytes = cells.len() + weights.iter().map(|own| 8 * own.0.len()).sum::<usize>();
        let sides = domain.sides().iter().map(|pair| pair.map(number)).collect();
        (Self::Grid { sides, spacing: domain.spacing().to_vec(), cells, weights }, bytes)
    }

    fn build(&self, grid: &[usize]) -> Result<Operator, Error> {
        match self {
            Self::Matrix { starts, columns, values } => {
                let [starts, columns] =
                    [starts, columns].map(|own| Vec::from_iter(own.iter().map(|&n| n as usize)));
                let rows = starts.len().saturating_sub(1);
                Operator::matrix(
                    CsMat::try_new((rows, rows), starts, columns, values.0.clone())
                        .map_err(|own| damaged(own.3))?,
                )
            }
            Self::Grid { sides, spacing, cells, weights } => {
                let sides = Vec::from_iter(sides.iter().map(|pair| pair.map(|n| SIDES[n % 3])));
                let mut domain =
                    Domain::closed(Shape::new(grid)?).with_sides(&sides)?.with_spacing(spacing)?;
                if !cells.is_empty() {
                    domain = domain
                        .with_cells(cells.iter().map(|&n| CELLS[usize::from(n % 3)]).collect())?;
                }
                if !weights.is_empty() {
                    domain =
                        domain.with_weights(weights.iter().map(|own| own.0.clone()).collect())?;
                }
                Ok(Operator::grid(domain))
            }
        }
    }
}

impl Recording {
    /// The first `frames` of a trace, or `None` once they take more than `most` bytes.
    pub fn of(trace: &dyn Trace, frames: usize, most: usize) -> Result<Option<Self>, Error> {
        let (header, initial) =
            (trace.header().clone(), trace.initial().map(|own| Values(own.to_vec())));
        let (frames, unknowns) = (frames.min(header.frames), header.grid.iter().product::<usize>());
        let mut bytes = (8 * unknowns).saturating_mul(frames + usize::from(initial.is_some()));
        let (mut own, mut last) =
            (Self { header, operators: Vec::new(), frames: Vec::new(), initial }, None);
        for number in 0..frames {
            if bytes.saturating_add(12 * own.header.entries * usize::from(number == 0)) > most {
                return Ok(None);
            }
            let frame = trace.frame(number)?;
            if !last.as_ref().is_some_and(|last| frame.has_operator(last)) {
                let (stored, size) = StoredOperator::of(&frame.operator);
                own.operators.push(stored);
                bytes += size;
            }
            let components = frame
                .velocity
                .iter()
                .flat_map(|own| (0..own.shape().dimensions()).map(|axis| own.component(axis)));
            let velocity = Vec::from_iter(components.map(|own| Values(own.to_vec())));
            bytes += velocity.iter().map(|own| 8 * own.0.len()).sum::<usize>();
            own.frames.push(StoredFrame {
                operator: own.operators.len() - 1,
                rhs: Values(frame.rhs),
                velocity,
            });
            last = Some(frame.operator);
        }
        Ok((bytes <= most).then_some(own))
    }
}

impl Trace for Recording {
    fn header(&self) -> &TraceHeader {
        &self.header
    }

    fn frame(&self, number: usize) -> Result<TraceFrame, Error> {
        let missing = || damaged(format!("without frame {number}"));
        let frame = self.frames.get(number).ok_or_else(missing)?;
        let operator =
            self.operators.get(frame.operator).ok_or_else(missing)?.build(&self.header.grid)?;
        let shape = operator
            .domain()
            .map(Domain::shape)
            .filter(|own| own.dimensions() == frame.velocity.len());
        let mut velocity = shape.map(Velocity::zero);
        for (axis, values) in frame.velocity.iter().enumerate() {
            let component = velocity
                .as_mut()
                .map(|own| own.component_mut(axis))
                .filter(|own| own.len() == values.0.len());
            component.ok_or_else(missing)?.copy_from_slice(&values.0);
        }
        Ok(TraceFrame { operator, rhs: frame.rhs.0.clone(), velocity })
    }

    fn initial(&self) -> Option<&[f64]> {
        self.initial.as_ref().map(|own| &own.0[..])
    }
}
