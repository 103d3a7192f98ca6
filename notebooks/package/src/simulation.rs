//! A scene that steps, and shows its state as arrays.

use std::sync::Mutex;

use eddylab_lab::harness::{self, Limits, wildness};
use eddylab_lab::plan::Setting;
use eddylab_lab::record::{Case, Precision};
use eddylab_lab::scene::{Props, Scene};
use eddylab_lab::solids::{FRAME_TIME, SolidScene, unit_grid};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Particles, Solid};
use eddylab_solvers::{Cpu, Error, Real, Registry};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::fault::{lock, raised};

/// Its shape, as NumPy gives it, and its values.
type Field = (Vec<usize>, Vec<f64>);

trait Running: Send {
    /// Runs a frame, and gives its iterations or substeps, and any relative residual.
    fn advance(&mut self, frame: usize) -> Result<(usize, Option<f64>), Error>;
    fn names(&mut self) -> Vec<&'static str>;
    fn field(&mut self, name: &str) -> Option<Field>;
    /// Whether it has such a field that can be set.
    fn set_field(&mut self, _name: &str, _values: &[f64]) -> bool {
        false
    }
}

impl<T: Real> Running for (harness::Simulation<T>, Limits) {
    fn advance(&mut self, frame: usize) -> Result<(usize, Option<f64>), Error> {
        let solved = self.0.advance(frame, self.1);
        if let Some(wildness) = wildness(self.0.flow()) {
            let reason = format!(
                "the flow is unstable: {wildness}. Try a shorter dt, less vorticity or more iterations"
            );
            return Err(Error::Failed { reason });
        }
        solved.map(|solved| (solved.iterations, Some(solved.relative_residual)))
    }

    fn names(&mut self) -> Vec<&'static str> {
        let flow = self.0.flow();
        let particles =
            if flow.field("fill").is_some() { &["positions", "velocities"][..] } else { &[] };
        let shared = ["velocity", "pressure", "rhs", "divergence", "mask", "colour"];
        flow.fields().map(|own| own.0).chain(shared).chain(particles.iter().copied()).collect()
    }

    fn field(&mut self, name: &str) -> Option<Field> {
        let flow = self.0.flow();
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
                speeds
                    .iter_mut()
                    .enumerate()
                    .for_each(|(axis, own)| flow.velocity().centre(axis, own));
                (
                    [grid, vec![dimensions]].concat(),
                    cells
                        .flat_map(|cell| speeds.iter().map(move |own| own[cell].wide() * h))
                        .collect(),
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

    fn set_field(&mut self, name: &str, values: &[f64]) -> bool {
        let Some((_, field)) = self.0.flow().fields_mut().find(|own| own.0 == name) else {
            return false;
        };
        field.iter_mut().zip(values).for_each(|(own, &value)| *own = T::of(value));
        true
    }
}

/// A property of the particles, in the order in which they were added.
pub fn in_order<T: Real, const D: usize>(particles: &Particles<T, D>, values: &[T]) -> Vec<f64> {
    let (width, mut ordered) = (values.len() / particles.len().max(1), vec![0.0; values.len()]);
    for (&number, values) in particles.numbers().iter().zip(values.chunks(width.max(1))) {
        ordered[number as usize * width..]
            .iter_mut()
            .zip(values)
            .for_each(|(own, value)| *own = value.wide());
    }
    ordered
}

impl<T: Real, const D: usize> Running for Solid<T, D> {
    fn advance(&mut self, _: usize) -> Result<(usize, Option<f64>), Error> {
        Solid::advance(self, FRAME_TIME).map(|substeps| (substeps, None))
    }

    fn names(&mut self) -> Vec<&'static str> {
        vec!["positions", "velocities", "masses", "compactions"]
    }

    fn field(&mut self, name: &str) -> Option<Field> {
        let own = self.particles();
        let (shape, values) = match name {
            "positions" => (vec![own.len(), D], own.positions().as_flattened()),
            "velocities" => (vec![own.len(), D], own.velocities().as_flattened()),
            "masses" => (vec![own.len()], own.masses()),
            "compactions" => (vec![own.len()], own.compactions()),
            _ => return None,
        };
        Some((shape, in_order(own, values)))
    }
}

fn solid<T: Real, const D: usize>(
    scene: &SolidScene,
    case: &Case,
    cpu: &Cpu,
) -> Result<Box<dyn Running>, Error> {
    let (grid, mut particles) = (unit_grid::<D>(Shape::new(&scene.grid)?)?, Particles::default());
    if scene.most_particles(&grid) > Particles::<T, D>::MAX / 8 {
        return Err(Error::TooLarge {
            what: "the scene".to_owned(),
            limit: format!("{} particles", Particles::<T, D>::MAX / 8),
        });
    }
    let (transfer, mut settings) =
        (case.transfer.as_deref().unwrap_or("mls:spline=quadratic"), scene.settings(&grid)?);
    settings.time_step = case.time_step;
    scene.fill(&grid, case.seed, &mut particles)?;
    Ok(Box::new(Solid::<T, D>::new(
        grid,
        particles,
        Registry::standard().transfer(transfer)?,
        settings,
        cpu,
    )?))
}

/// What runs, and the seconds of its frames. The case's grid may be empty.
fn start<T: Real>(
    setting: Setting,
    mut case: Case,
    props: Props,
) -> Result<(Box<dyn Running>, f64), Error> {
    let cpu = Cpu::new().with_threads(case.threads)?;
    let given = Some(std::mem::take(&mut case.grid)).filter(|grid| !grid.is_empty());
    match setting {
        Setting::Flow(base, own) => {
            let props = props.over(&own);
            let grid = given.or(Scene::props(&base, &props)?.grid).unwrap_or(vec![128; 2]);
            let scene = Scene::new(&base, Shape::new(&grid)?, case.seed, &props)?.varied(&case)?;
            let mut simulation =
                harness::Simulation::<T>::new(&scene, &Registry::standard(), &case.backend, &cpu)?;
            simulation.prepare().map(|()| {
                (Box::new((simulation, Limits::of(&case))) as _, scene.settings().time_step)
            })
        }
        Setting::Solid(mut scene) => {
            (scene.grid, case.transfer) = (given.unwrap_or(scene.grid), props.transfer);
            let running = if scene.grid.len() == 2 { solid::<T, 2> } else { solid::<T, 3> };
            Ok((running(&scene, &case, &cpu)?, FRAME_TIME))
        }
        _ => Err(Error::value("the scene", "a trace", "one that can be simulated")),
    }
}

#[pyclass(frozen, module = "eddylab._native")]
pub struct Simulation {
    /// With the frames that have run.
    running: Mutex<(Box<dyn Running>, usize)>,
    #[pyo3(get)]
    time_step: f64,
}

#[pymethods]
impl Simulation {
    /// The case and the props are JSON, as in a plan.
    #[new]
    fn new(py: Python<'_>, case: &str, props: &str) -> PyResult<Self> {
        let wrong = |cause: serde_json::Error| PyValueError::new_err(cause.to_string());
        let (case, props): (Case, Props) = (
            serde_json::from_str(case).map_err(wrong)?,
            serde_json::from_str(props).map_err(wrong)?,
        );
        let setting = eddylab::embedding::scene(&case.scene).map_err(raised)?;
        let start = if case.precision == Precision::F32 { start::<f32> } else { start::<f64> };
        let (running, time_step) = py.detach(|| start(setting, case, props)).map_err(raised)?;
        Ok(Self { running: Mutex::new((running, 0)), time_step })
    }

    fn frame(&self, py: Python<'_>) -> usize {
        py.detach(|| lock(&self.running).1)
    }

    fn step(&self, py: Python<'_>) -> PyResult<(usize, Option<f64>)> {
        py.detach(|| {
            let (running, frame) = &mut *lock(&self.running);
            let solved = running.advance(*frame);
            *frame += 1;
            solved.map_err(|cause| {
                raised(Error::Failed { reason: format!("frame {}: {cause}", *frame - 1) })
            })
        })
    }

    fn names(&self, py: Python<'_>) -> Vec<&'static str> {
        py.detach(|| lock(&self.running).0.names())
    }

    fn field<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> Option<(Vec<usize>, Bound<'py, PyArray1<f64>>)> {
        py.detach(|| lock(&self.running).0.field(name))
            .map(|(shape, values)| (shape, values.into_pyarray(py)))
    }

    fn set_field(&self, name: &str, values: PyReadonlyArray1<'_, f64>) -> PyResult<bool> {
        let (py, values) = (values.py(), values.as_slice()?.to_vec());
        Ok(py.detach(|| lock(&self.running).0.set_field(name, &values)))
    }
}
