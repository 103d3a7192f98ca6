//! Times transfers alone, on particles that stay where they are.

use eddylab_simulation::cpu::mean_seconds;
use eddylab_simulation::executor::{DeviceTransfer, Platform, Return};
use eddylab_solvers::mpm::gpu_form::GpuCloud;
use eddylab_solvers::mpm::{Cloud, Grid, Particles, Transfer};
use eddylab_solvers::{Error, Kernel, Problem, Real};

use super::guard::Guard;
use super::rounds::interleave_rounds;
use super::{Placed, failed, nanoseconds};
use crate::plan::{Batch, Kind};
use crate::record::{Case, Code, Measurement, Pass};
use crate::statistics::noise;

/// A GPU takes this many passes in each submission.
const GPU_PASSES: usize = 4;

enum Runner<T: Real, const D: usize> {
    Cpu(Box<Transfer<T, D>>),
    Gpu(Box<dyn DeviceTransfer>),
}

struct Timed<T: Real, const D: usize> {
    runner: Runner<T, D>,
    cloud: Cloud<T, D>,
    pass: Pass,
}

/// A case, or why it has dropped out.
type Rival<T, const D: usize> = Result<Timed<T, D>, String>;

impl<T: Real, const D: usize> Timed<T, D> {
    /// With one pass to warm up.
    async fn new(
        platform: Platform<'_>,
        case: &Case,
        grid: Grid<D>,
        particles: &Particles<T, D>,
    ) -> Result<Self, Error> {
        let (settings, mut cloud) =
            (platform.registry.transfer(&case.backend)?, Cloud::new(particles.clone()));
        let (runner, peak_bytes) = if platform.executor.adapter().is_some() {
            let mut device =
                platform.executor.transfer(GpuCloud::new(&grid, &settings, particles)?)?;
            device.pass(Return::Velocities, 1)?;
            let bytes = device.bytes();
            (Runner::Gpu(device), Some(bytes))
        } else {
            let cpu = Code::Tuned.cpu(case.threads)?;
            let (transfer, bytes) = super::memory::peak_of(async {
                let mut transfer = Transfer::new(grid, settings, &cpu)?;
                transfer.start(&mut cloud)?;
                transfer.step(&mut cloud, 1);
                transfer.check(cloud.particles_mut()).map(|()| transfer)
            })
            .await;
            (Runner::Cpu(Box::new(transfer?)), bytes)
        };
        let case = Case { particles: Some(particles.len()), ..case.clone() };
        Ok(Self {
            runner,
            cloud,
            pass: Pass {
                case,
                to_grid: Vec::new(),
                round_trip: Vec::new(),
                error: 0.0,
                peak_bytes,
            },
        })
    }

    fn turn(&mut self, shortest: f64) -> Result<(), Error> {
        let Self { runner, cloud, pass } = self;
        let [round_trip, to_grid] = match runner {
            Runner::Cpu(transfer) => [
                mean_seconds(shortest, || _ = transfer.step(cloud, 1)),
                mean_seconds(shortest, || transfer.to_grid(cloud.particles_mut())),
            ],
            Runner::Gpu(device) => [
                device.pass(Return::Velocities, GPU_PASSES)?,
                device.pass(Return::Nothing, GPU_PASSES)?,
            ]
            .map(|all| all / GPU_PASSES as f64),
        };
        pass.round_trip.push(nanoseconds(round_trip));
        pass.to_grid.push(nanoseconds(to_grid));
        Ok(())
    }

    fn finish(mut self) -> Result<Measurement, Error> {
        let particles = self.cloud.particles_mut();
        match &mut self.runner {
            Runner::Cpu(transfer) => transfer.check(particles)?,
            Runner::Gpu(device) => {
                device.particles().map(|own| particles.read_gpu_form(&own.0, &own.1))?
            }
        }
        match self.cloud.error() as f32 {
            error if error.is_finite() => Ok(Measurement::Pass(Pass { error, ..self.pass })),
            _ => Err(Error::Failed { reason: "a velocity is NaN or infinite".to_owned() }),
        }
    }
}

/// Times each case's transfer on the same particles, in interleaved rounds. One that fails drops out.
pub(super) async fn measure<T: Real, const D: usize>(
    platform: Platform<'_>,
    Batch { cases, timing, .. }: &Batch,
    guard: Guard<'_>,
    grid: Grid<D>,
    particles: &Particles<T, D>,
) -> Placed {
    let mut rivals = Vec::new();
    for (place, case) in cases {
        rivals.push((
            *place,
            guard.run(*place, async |_| Timed::new(platform, case, grid, particles).await).await,
        ));
    }
    let turn = async |(place, rival): &mut (usize, Rival<T, D>)| {
        if let Ok(own) = rival
            && let Err(reason) = guard.run(*place, async |_| own.turn(timing.shortest)).await
        {
            *rival = Err(reason);
        }
    };
    let spread =
        |own: &Timed<T, D>| noise(own.pass.to_grid.iter().map(|&time| time as f64).collect());
    interleave_rounds(&mut rivals, timing, turn, |own| own.1.as_ref().map_or(0.0, spread)).await;
    let end = |((place, rival), (_, case)): ((usize, Rival<T, D>), &(usize, Case))| {
        let made = rival.and_then(|own| own.finish().map_err(|cause| cause.to_string()));
        (place, made.unwrap_or_else(|reason| failed(Kind::Pass, case, reason)))
    };
    rivals.into_iter().zip(cases).map(end).collect()
}
