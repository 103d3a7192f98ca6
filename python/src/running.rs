//! A flow or a solid that is running, and its state as arrays.

use eddylab_simulation::CheckedSimulation;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::InterruptCheck;
use eddylab_simulation::executor::{Scalar, Session, StepInputs};
use eddylab_simulation::solids::FRAME_TIME;
use eddylab_solvers::flow::Flow;
use eddylab_solvers::mpm::Particles;
use eddylab_solvers::poisson::Operator;
use eddylab_solvers::{Error, Real};

/// A field's shape, in NumPy's order, and its values.
pub type Field<Values = Vec<f64>> = (Vec<usize>, Values);

pub trait Running: Send {
    /// Runs a frame, and gives its iterations or substeps, and any relative residual.
    fn advance(
        &mut self,
        frame: usize,
        check: InterruptCheck,
    ) -> Result<(usize, Option<f64>), Error>;
    fn names(&mut self) -> Result<Vec<&'static str>, Error>;
    fn field(&mut self, name: &str) -> Result<Option<Field>, Error>;
    /// That of the last pressure system. A solid has none.
    fn operator(&mut self) -> Result<Option<Operator>, Error> {
        Ok(None)
    }
    /// Sets a field. Returns false if no writable field has this name.
    fn set_field(&mut self, _name: &str, _values: &[f64]) -> Result<bool, Error> {
        Ok(false)
    }
}

impl<T: Scalar> Running for CheckedSimulation<T> {
    fn advance(
        &mut self,
        frame: usize,
        check: InterruptCheck,
    ) -> Result<(usize, Option<f64>), Error> {
        let solved = block_on(CheckedSimulation::advance(self, frame, check));
        solved.map(|solved| (solved.iterations, Some(solved.relative_residual)))
    }

    fn names(&mut self) -> Result<Vec<&'static str>, Error> {
        let flow = block_on(self.flow())?;
        let particles =
            if flow.field("fill").is_some() { &["positions", "velocities"][..] } else { &[] };
        let shared = ["velocity", "pressure", "rhs", "divergence", "mask", "colour"];
        Ok(flow.fields().map(|own| own.0).chain(shared).chain(particles.iter().copied()).collect())
    }

    fn field(&mut self, name: &str) -> Result<Option<Field>, Error> {
        Ok(flow_field(block_on(self.flow())?, name))
    }

    fn operator(&mut self) -> Result<Option<Operator>, Error> {
        Ok(Some(block_on(self.flow())?.pressure().operator().clone()))
    }

    fn set_field(&mut self, name: &str, values: &[f64]) -> Result<bool, Error> {
        let mut is_set = false;
        block_on(self.change(|flow| {
            for (_, field) in flow.fields_mut().filter(|own| own.0 == name) {
                field.iter_mut().zip(values).for_each(|(own, &value)| *own = T::of(value));
                is_set = true;
            }
        }))?;
        Ok(is_set)
    }
}

fn flow_field<T: Real>(flow: &mut Flow<T>, name: &str) -> Option<Field> {
    let (shape, h) = (flow.domain().shape(), 1.0 / flow.domain().shape().longest() as f64);
    let (grid, cells, dimensions) = (
        Vec::from_iter(shape.extents().iter().rev().copied()),
        0..shape.cells(),
        shape.dimensions(),
    );
    let scalar = |values: &[T], unit: f64| {
        (grid.clone(), values.iter().map(|value| value.wide() * unit).collect())
    };
    Some(match name {
        "pressure" => scalar(flow.pressure().solution(), h * h),
        "rhs" => scalar(flow.pressure().rhs(), h * h),
        "divergence" => scalar(flow.divergences(), 1.0),
        "mask" => {
            let kinds = flow.pressure().operator().domain()?;
            (grid, cells.map(|cell| f64::from(kinds.cell(cell) as u8)).collect())
        }
        "colour" => (
            [grid, vec![3]].concat(),
            cells
                .flat_map(|cell| flow.colour(cell).map(|own| own.clamp(0.0, 1.0).into()))
                .collect(),
        ),
        "velocity" => {
            let mut speeds = vec![vec![T::zero(); shape.cells()]; dimensions];
            speeds.iter_mut().enumerate().for_each(|(axis, own)| flow.velocity().centre(axis, own));
            (
                [grid, vec![dimensions]].concat(),
                cells.flat_map(|cell| speeds.iter().map(move |own| own[cell].wide() * h)).collect(),
            )
        }
        "positions" | "velocities" if flow.field("fill").is_some() => {
            let droplets = flow.droplets();
            let vectors = droplets
                .iter()
                .map(|own| if name == "positions" { &own.position } else { &own.velocity });
            (
                vec![droplets.len(), dimensions],
                vectors.flat_map(|own| &own[..dimensions]).copied().collect(),
            )
        }
        _ => scalar(flow.field(name)?, 1.0),
    })
}

/// A property of the particles, in the order in which they were added.
pub fn in_order<T: Real, const D: usize>(particles: &Particles<T, D>, values: &[T]) -> Vec<f64> {
    let width = values.len() / particles.len().max(1);
    let own = |p: usize| values[p * width..][..width].iter().map(|value| value.wide());
    particles.places().into_iter().flat_map(own).collect()
}

pub struct SolidSession<T, const D: usize>(pub Box<dyn Session<T>>);

impl<T: Real, const D: usize> Running for SolidSession<T, D> {
    fn advance(&mut self, _: usize, _: InterruptCheck) -> Result<(usize, Option<f64>), Error> {
        block_on(self.0.step(&StepInputs::lasting(FRAME_TIME)))
            .map(|stats| (stats.iterations, None))
    }

    fn names(&mut self) -> Result<Vec<&'static str>, Error> {
        Ok(vec!["positions", "velocities", "masses", "compactions"])
    }

    fn field(&mut self, name: &str) -> Result<Option<Field>, Error> {
        let own = block_on(self.0.solid::<D>())?.particles();
        let (shape, values) = match name {
            "positions" => (vec![own.len(), D], own.positions().as_flattened()),
            "velocities" => (vec![own.len(), D], own.velocities().as_flattened()),
            "masses" => (vec![own.len()], own.masses()),
            "compactions" => (vec![own.len()], own.compactions()),
            _ => return Ok(None),
        };
        Ok(Some((shape, in_order(own, values))))
    }
}
