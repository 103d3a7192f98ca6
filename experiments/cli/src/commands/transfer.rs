//! `eddylab transfer`.

use std::array::from_fn;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use eddylab_lab::record::{Code, Precision, Provenance};
use eddylab_simulation::executor::{DeviceTransfer, Return, is_cpu};
use eddylab_solvers::mpm::gpu_form::GpuCloud;
use eddylab_solvers::mpm::{self, Grid, Particles, Spline, Stencil};
use eddylab_solvers::{Error, Real};
use serde_json::json;

use super::Context;
use super::flags::{self, choice, count};
use eddylab_formats::Array;
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{Destination, OutputKind};
use eddylab_formats::particles::{self, OutOfBounds};
use eddylab_formats::{console, format, memory};

const OUTPUTS: [&str; 4] = ["mass.npy", "momentum.npy", "density.npy", "volume.npy"];

#[derive(Args)]
pub struct Transfer {
    /// A CSV, PLY or VTK file with x, y, z, mass and optionally vx, vy, vz, or a .npy of those
    #[arg(long, value_name = "FILE")]
    particles: PathBuf,
    /// The grid's lower corner. With two values, everything is 2D
    #[arg(long, value_name = "X,Y,Z", required = true, value_delimiter = ',')]
    #[arg(allow_hyphen_values = true)]
    origin: Vec<f64>,
    /// The grid's extent along each axis, from its lower corner
    #[arg(long, value_name = "X,Y,Z", required = true, value_delimiter = ',')]
    #[arg(allow_hyphen_values = true)]
    size: Vec<f64>,
    /// The node count along each axis: nodes are size / count apart
    #[arg(long, value_name = "I,J,K", required = true, value_delimiter = ',')]
    nodes: Vec<usize>,
    /// The spline that gives the interpolation weights
    #[arg(long, default_value = "cubic", value_parser = choice(&Spline::ALL))]
    spline: Spline,
    /// The implementation: scalar over 5 nodes per axis (window) or over the spline's support, or
    /// vectorised on a sparse grid (tuned)
    #[arg(long, default_value = "tuned", value_parser = choice(&Stencil::ALL))]
    stencil: Stencil,
    /// What to do with particles outside the grid
    #[arg(long, default_value = "refuse", value_parser = flags::strays())]
    strays: OutOfBounds,
    /// The floating-point precision [default: f64, or f32 on a GPU]
    #[arg(long, value_parser = choice(&Precision::ALL[..2]))]
    precision: Option<Precision>,
    /// The most threads to use [default: all]
    #[arg(long, value_name = "N", value_parser = count(1..=1024))]
    threads: Option<usize>,
    #[command(flatten)]
    device: flags::DeviceFlag,
    #[command(flatten)]
    destination: Destination,
}

impl Transfer {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let is_gpu = !is_cpu(&self.device.device);
        if is_gpu && self.precision == Some(Precision::F64) {
            return Err(Failure::flag("--precision", "a GPU transfers particles in f32"));
        }
        match (
            self.precision.unwrap_or(Precision::usual(is_gpu)),
            [self.origin.len(), self.size.len(), self.nodes.len()],
        ) {
            (Precision::F32, [2, 2, 2]) => self.run_in::<f32, 2>(context),
            (Precision::F64, [2, 2, 2]) => self.run_in::<f64, 2>(context),
            (Precision::F32, [3, 3, 3]) => self.run_in::<f32, 3>(context),
            (Precision::F64, [3, 3, 3]) => self.run_in::<f64, 3>(context),
            (_, found) => Err(Failure::Input(format!(
                "--origin, --size and --nodes need 3 values each, or 2 each, but have {found:?}"
            ))),
        }
    }

    fn run_in<T: Real, const D: usize>(&self, context: &Context) -> Result<()> {
        let grid = Grid::<D>::new(
            from_fn(|a| self.origin[a]),
            from_fn(|a| self.size[a]),
            from_fn(|a| self.nodes[a]),
        )?;
        let nodes = grid.nodes().iter().map(|&n| n as u64).product::<u64>();
        let copies = if self.stencil == Stencil::Tuned { 1 } else { 3 };
        let bytes_per_node = copies * 4 * size_of::<T>() as u64;
        memory::require(nodes, bytes_per_node, "nodes")
            .map_err(|cause| Failure::flag("--nodes", cause))?;
        let (mut particles, kept) =
            particles::read::<T, D>(&self.particles, &grid, self.strays, None)?;
        let blocks = || {
            let block =
                |at: &[T; D]| from_fn::<_, D, _>(|a| (at[a].wide() / grid.spacing()[a]) as u32 / 8);
            HashSet::<_>::from_iter(particles.positions().iter().map(block)).len() as u64
        };
        // Clustered particles need few tiles, but counting is slow, so try the worst case first.
        let room = |reached: u64| {
            let tiles = memory::tile_bytes(reached, nodes) * size_of::<T>() as u64 / 8;
            let each =
                particles::BYTES_EACH + (tiles + nodes * bytes_per_node) / particles.len() as u64;
            memory::require(particles.len() as u64, each, "particles on this grid")
        };
        room(nodes).or_else(|_| room(blocks())).map_err(Failure::Input)?;
        let mut settings = context.registry.transfer("pic")?;
        (settings.spline, settings.stencil) = (self.spline, self.stencil);
        let executor = self.device.untimed(context.platform())?.executor;
        let adapter = executor.adapter();
        let device = adapter
            .as_ref()
            .map(|_| executor.transfer(GpuCloud::new(&grid, &settings, &particles)?))
            .transpose()?;
        let mut transfer = mpm::Transfer::new(
            grid,
            settings,
            &Code::Tuned.cpu(flags::threads_or_all(self.threads))?,
        )?;
        let folder = self.destination.open("transfer", OutputKind::Transfer)?;
        folder.check(OUTPUTS)?;
        let (seconds, (masses, momenta)) = match device {
            Some(mut device) => on_gpu(&mut *device, &grid, &mut particles)?,
            None => {
                let start = Instant::now();
                transfer.estimate_volumes(&mut particles);
                (start.elapsed().as_secs_f64(), transfer.dense_nodes())
            }
        };
        // A row that was dropped keeps its place, as NaN.
        let [mut densities, mut volumes] = [(); 2].map(|()| vec![T::nan(); kept.len()]);
        for (row, p) in (0..kept.len()).filter(|&row| kept[row]).zip(particles.places()) {
            volumes[row] = particles.volumes()[p];
            densities[row] = particles.masses()[p] / volumes[row];
        }
        let shapes = [
            grid.nodes().to_vec(),
            [&grid.nodes()[..], &[D]].concat(),
            vec![kept.len()],
            vec![kept.len()],
        ];
        folder.begin()?;
        for ((name, shape), values) in OUTPUTS.iter().zip(shapes).zip([
            &masses[..],
            momenta.as_flattened(),
            &densities,
            &volumes,
        ]) {
            Array::write_in(&folder, name, &shape, values)?;
        }
        folder.finish()?;

        let [given, rasterised] = [particles.masses(), &masses]
            .map(|masses| masses.iter().map(|mass| mass.wide()).sum::<f64>());
        let (count, caveat) = (
            particles.len(),
            adapter.as_ref().map_or_else(
                || Provenance::unnamed().caveat().map(str::to_owned),
                |own| own.caveat(),
            ),
        );
        if context.json {
            let (dropped, nodes) = (kept.len() - count, grid.nodes().to_vec());
            console::print_json(&json!({
                "particles": count, "dropped": dropped, "nodes": nodes, "particle_mass": given, "grid_mass": rasterised,
                "seconds": seconds, "caveat": caveat, "adapter": adapter, "out": folder.path("").display().to_string(),
            }));
        } else {
            caveat.into_iter().for_each(console::warn);
            console::print(format!(
                "{count} particles to {} nodes, ghosts included, in {}\nMass: {given:?} on the particles, {rasterised:?} on the grid\nWrote {} in {}",
                format::grid(&grid.nodes()),
                format::seconds(seconds),
                OUTPUTS.join(", "),
                folder.path("").display()
            ));
        }
        Ok(())
    }
}

type Nodes<T, const D: usize> = (Vec<T>, Vec<[T; D]>);

/// Finds the volumes, and returns the seconds that took with the mass and the momentum of every node.
fn on_gpu<T: Real, const D: usize>(
    device: &mut dyn DeviceTransfer,
    grid: &Grid<D>,
    particles: &mut Particles<T, D>,
) -> std::result::Result<(f64, Nodes<T, D>), Error> {
    let (seconds, count) = (device.pass(Return::Volumes, 1)?, grid.nodes().iter().product());
    device.particles().map(|own| particles.read_gpu_form(&own.0, &own.1))?;
    let (mut masses, mut momenta) = (vec![T::zero(); count], vec![[T::zero(); D]; count]);
    // Rounding may leave a trace of mass just beyond the last ghost.
    for (index, node) in
        device.nodes()?.into_iter().filter(|own| (0..D).all(|a| own.0[a] < grid.nodes()[a]))
    {
        let place = index.iter().zip(grid.nodes()).fold(0, |place, (index, n)| place * n + index);
        (masses[place], momenta[place]) =
            (T::of(node[3].into()), from_fn(|a| T::of(node[a].into())));
    }
    Ok((seconds, (masses, momenta)))
}
