//! Starts a scene, and hands it to Python.

use std::sync::Mutex;

use eddylab_lab::harness::{self, Limits};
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
use crate::running::Running;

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
