//! Starts a scene, and hands it to Python.

use std::sync::Mutex;

use eddylab_lab::record::{Case, Precision};
use eddylab_simulation::CheckedSimulation;
use eddylab_simulation::executor::{Platform, Scalar};
use eddylab_simulation::library::SceneSource;
use eddylab_simulation::scene::{GridSize, Scene, SceneOptions};
use eddylab_simulation::solids::{FRAME_TIME, SolidScene, USUAL_TRANSFER, unit_grid};
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::Particles;
use eddylab_solvers::{Cpu, Error};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::REGISTRY;
use crate::fault::{PendingError, lock, raised};
use crate::running::{Field, Running, SolidSession};
use crate::system::System;

fn platform(case: &Case) -> Result<Platform<'static>, Error> {
    Ok(eddylab::embedding::platform(&REGISTRY)
        .on(case.device())?
        .in_half(case.precision == Precision::F16))
}

fn solid<T: Scalar, const D: usize>(
    scene: &SolidScene,
    case: &Case,
    cpu: &Cpu,
) -> Result<Box<dyn Running>, Error> {
    let (grid, mut particles) =
        (unit_grid::<D>(Shape::new(&scene.grid)?)?, Particles::<T, D>::default());
    if scene.most_particles(&grid) > Particles::<T, D>::MAX / 8 {
        return Err(Error::TooLarge {
            what: "the scene".to_owned(),
            limit: format!("{} particles", Particles::<T, D>::MAX / 8),
        });
    }
    let (transfer, mut settings) =
        (case.transfer.as_deref().unwrap_or(USUAL_TRANSFER), scene.settings(&REGISTRY, &grid)?);
    settings.time_step = case.time_step;
    scene.fill(&REGISTRY, &grid, case.seed, &mut particles)?;
    let session = platform(case)?.open_solid((grid, particles, settings), transfer, cpu)?;
    Ok(Box::new(SolidSession::<T, D>(session)))
}

/// Starts a scene, and returns it with its time step. The case's grid may be empty, or one number.
fn start<T: Scalar>(
    source: SceneSource,
    mut case: Case,
    options: SceneOptions,
) -> Result<(Box<dyn Running>, f64), Error> {
    let cpu = Cpu::new().with_threads(case.threads)?;
    let given = match case.grid[..] {
        [] => None,
        [side] => Some(GridSize::Side(side)),
        _ => Some(GridSize::Exact(case.shape()?)),
    };
    match source {
        SceneSource::Flow(base, own) => {
            let options = options.over(&own);
            let grid = GridSize::or_own(given, Scene::options(&base, &options)?.grid.as_deref())?;
            let framed =
                || options.picture.as_ref().map_or(Shape::new(&[128; 2]), |own| own.grid(128));
            let scene =
                Scene::new(&REGISTRY, &base, grid.map_or_else(framed, Ok)?, case.seed, &options)?
                    .varied(&REGISTRY, case.variation())?;
            let solver = (&*case.backend, case.limits(scene.settings().time_step));
            let simulation = CheckedSimulation::<T>::new(platform(&case)?, &scene, solver, &cpu)?;
            Ok((Box::new(simulation), scene.settings().time_step))
        }
        SceneSource::Solid(mut scene) => {
            if let Some(grid) = given {
                scene.grid = grid.shape(scene.grid.len())?.extents().to_vec();
            }
            case.transfer = options.transfer;
            let running = if scene.grid.len() == 2 { solid::<T, 2> } else { solid::<T, 3> };
            Ok((running(&scene, &case, &cpu)?, FRAME_TIME))
        }
        _ => Err(Error::value("the scene", "a trace", "one that can be simulated")),
    }
}

#[pyclass(frozen, module = "eddylab._native")]
pub struct Simulation {
    /// The simulation, and the number of frames that have run.
    running: Mutex<(Box<dyn Running>, usize)>,
    #[pyo3(get)]
    time_step: f64,
    #[pyo3(get)]
    adapter: Option<String>,
    /// About the files that were read.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Simulation {
    /// The case and the options are JSON, as in a plan.
    #[new]
    fn new(py: Python<'_>, case: &str, options: &str) -> PyResult<Self> {
        let wrong = |cause: serde_json::Error| PyValueError::new_err(cause.to_string());
        let (case, mut options): (Case, SceneOptions) = (
            serde_json::from_str(case).map_err(wrong)?,
            serde_json::from_str(options).map_err(wrong)?,
        );
        let (source, warnings) = crate::commands::reading(py, || {
            eddylab::embedding::load_shapes(&mut options)?;
            eddylab::embedding::scene(&REGISTRY, &case.scene)
        })?;
        let start = if case.precision == Precision::F64 { start::<f64> } else { start::<f32> };
        let adapter =
            py.detach(|| platform(&case).map(|own| own.executor.adapter())).map_err(raised)?;
        let (running, time_step) = py.detach(|| start(source, case, options)).map_err(raised)?;
        Ok(Self {
            running: Mutex::new((running, 0)),
            time_step,
            warnings,
            adapter: adapter.map(|own| own.label()),
        })
    }

    fn frame(&self, py: Python<'_>) -> usize {
        py.detach(|| lock(&self.running).1)
    }

    fn step(&self, py: Python<'_>) -> PyResult<(usize, Option<f64>)> {
        let pending = PendingError::new();
        let check = || match pending.is_set() {
            true => Err(Error::Failed { reason: "it was interrupted".to_owned() }),
            false => Ok(()),
        };
        let stepped = py.detach(|| {
            let (running, frame) = &mut *lock(&self.running);
            let solved = running.advance(*frame, &check);
            *frame += 1;
            // The message names command-line flags, which are keyword arguments in Python.
            let advice = |cause: Error| {
                cause.to_string().replace("--max-iters", "max_iters").replace(" --", " ")
            };
            solved.map_err(|cause| Error::Failed {
                reason: format!("frame {}: {}", *frame - 1, advice(cause)),
            })
        });
        pending.raise().and(stepped.map_err(raised))
    }

    fn system(&self, py: Python<'_>) -> PyResult<Option<System>> {
        Ok(py.detach(|| lock(&self.running).0.operator()).map_err(raised)?.map(System))
    }

    fn names(&self, py: Python<'_>) -> PyResult<Vec<&'static str>> {
        py.detach(|| lock(&self.running).0.names()).map_err(raised)
    }

    fn field<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<Option<Field<Bound<'py, PyArray1<f64>>>>> {
        let field = py.detach(|| lock(&self.running).0.field(name)).map_err(raised)?;
        Ok(field.map(|(shape, values)| (shape, values.into_pyarray(py))))
    }

    fn set_field(&self, name: &str, values: PyReadonlyArray1<'_, f64>) -> PyResult<bool> {
        let (py, values) = (values.py(), values.as_slice()?.to_vec());
        py.detach(|| lock(&self.running).0.set_field(name, &values)).map_err(raised)
    }
}
