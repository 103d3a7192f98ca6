//! Starts a scene, and hands it to Python.

use std::sync::Mutex;

use eddylab_lab::harness::{CheckedSimulation, Limits};
use eddylab_lab::plan::Setting;
use eddylab_lab::record::{Case, Precision};
use eddylab_lab::scene::{GridSize, Props, Scene};
use eddylab_lab::solids::{FRAME_TIME, SolidScene, unit_grid};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Particles, Solid};
use eddylab_solvers::{Cpu, Error, Real, Registry};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::fault::{Alarm, lock, raised};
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
    if particles.is_empty() {
        return Err(Error::value(
            "the number of particles",
            0,
            "more: the bodies are too small for the grid",
        ));
    }
    Ok(Box::new(Solid::<T, D>::new(
        grid,
        particles,
        Registry::standard().transfer(transfer)?,
        settings,
        cpu,
    )?))
}

/// What runs, and the seconds of its frames. The case's grid may be empty, or one number.
fn start<T: Real>(
    setting: Setting,
    mut case: Case,
    props: Props,
) -> Result<(Box<dyn Running>, f64), Error> {
    let cpu = Cpu::new().with_threads(case.threads)?;
    let given = match case.grid[..] {
        [] => None,
        [side] => Some(GridSize::Side(side)),
        _ => Some(GridSize::Exact(case.shape()?)),
    };
    match setting {
        Setting::Flow(base, own) => {
            let props = props.over(&own);
            let grid = GridSize::or_own(given, Scene::props(&base, &props)?.grid.as_deref())?;
            let framed =
                || props.picture.as_ref().map_or(Shape::new(&[128; 2]), |own| own.grid(128));
            let scene = Scene::new(&base, grid.map_or_else(framed, Ok)?, case.seed, &props)?
                .varied(&case)?;
            let solver = (&*case.backend, Limits::of(&case));
            let simulation =
                CheckedSimulation::<T>::new(&scene, &Registry::standard(), solver, &cpu)?;
            Ok((Box::new(simulation), scene.settings().time_step))
        }
        Setting::Solid(mut scene) => {
            if let Some(grid) = given {
                scene.grid = grid.shape(scene.grid.len())?.extents().to_vec();
            }
            case.transfer = props.transfer;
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
        let alarm = Alarm::new();
        let go_on = || match alarm.has_sounded() {
            true => Err(Error::Failed { reason: "it was interrupted".to_owned() }),
            false => Ok(()),
        };
        let stepped = py.detach(|| {
            let (running, frame) = &mut *lock(&self.running);
            let solved = running.advance(*frame, &go_on);
            *frame += 1;
            // The advice names flags, which are arguments here.
            let advice = |cause: Error| {
                cause.to_string().replace("--max-iters", "max_iters").replace(" --", " ")
            };
            solved.map_err(|cause| Error::Failed {
                reason: format!("frame {}: {}", *frame - 1, advice(cause)),
            })
        });
        alarm.raise().and(stepped.map_err(raised))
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
