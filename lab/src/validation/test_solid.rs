//! A solid for a validation case: in f64, or in f32 on a GPU.

use eddylab_simulation::block_on;
use eddylab_simulation::executor::{Scalar, Session, StepInputs};
use eddylab_simulation::solids::lattice;
use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Grid, Particles, SolidSettings};

use super::Study;

/// A particle's position and velocity.
pub(super) type Point = [[f64; 2]; 2];

pub(super) struct TestSolid(Box<dyn FnMut(f64) -> Result<Vec<Point>, Error>>);

impl TestSolid {
    /// A rectangle of some cells of the first material, with two particles to a cell each way.
    /// `place` takes each from its offset in the rectangle, in metres.
    pub fn new(
        study: &Study,
        (grid, settings): (Grid<2>, SolidSettings<2>),
        transfer: &str,
        cells: [usize; 2],
        place: impl Fn([f64; 2]) -> Point,
    ) -> Result<Self, Error> {
        let step = grid.spacing()[0] / 2.0;
        let points = Vec::from_iter(
            lattice(cells.map(|count| 2 * count)).map(|at| place(at.map(|n| (n + 0.5) * step))),
        );
        let open = if study.is_on_gpu() { Self::open::<f32> } else { Self::open::<f64> };
        open(study, (grid, settings), transfer, &points)
    }

    fn open<T: Scalar>(
        study: &Study,
        (grid, settings): (Grid<2>, SolidSettings<2>),
        transfer: &str,
        points: &[Point],
    ) -> Result<Self, Error> {
        let (volume, mut particles) =
            ((grid.spacing()[0] / 2.0).powi(2), Particles::<T, 2>::default());
        for &[position, velocity] in points {
            particles.push(&grid, position, velocity, settings.materials[0].density() * volume)?;
        }
        particles.volumes_mut().fill(T::of(volume));
        let mut session: Box<dyn Session<T>> =
            study.platform.open_solid((grid, particles, settings), transfer, &study.cpu)?;
        Ok(Self(Box::new(move |seconds| {
            block_on(session.step(&StepInputs::lasting(seconds)))?;
            let own = block_on(session.solid::<2>())?.particles();
            let point = |p: usize| {
                [own.positions()[p], own.velocities()[p]].map(|vector| vector.map(T::wide))
            };
            Ok(own.places().into_iter().map(point).collect())
        })))
    }

    /// The particles after some more seconds, in their first order.
    pub fn run(&mut self, seconds: f64) -> Result<Vec<Point>, Error> {
        self.0(seconds)
    }
}
