//! Runs one kernel between two marks, for `cargo xtask estimate` to trace under an emulator. It
//! prints the units of work between them.

use std::hint::black_box;

use eddylab_simulation::gallery;
use eddylab_simulation::scene::{Scene, SceneOptions};
use eddylab_simulation::solids::{SolidScene, cloud, unit_grid};
use eddylab_solvers::flow::Layers;
use eddylab_solvers::mpm::{Particles, Solid, Transfer};
use eddylab_solvers::{Cpu, Error, Implementation, Kernel, Registry};

#[inline(never)]
fn traced_mark() {
    black_box(());
}

/// Runs `work` twice and traces the second run, so that allocations are left out.
fn traced(units: usize, mut work: impl FnMut()) {
    work();
    traced_mark();
    work();
    traced_mark();
    println!("{units}");
}

fn main() -> Result<(), Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (kernel, is_plain) = (&*arguments[0], arguments[1] == "plain");
    let implementation = if is_plain { Implementation::Plain } else { Implementation::Tuned };
    let (registry, cpu) = (Registry::standard(), Cpu::new().with_implementation(implementation));
    let (flat, stencil) = ("128x32".parse()?, if is_plain { "support" } else { "tuned" });
    match kernel {
        "advection" | "pixels" => {
            let mut smoke = Scene::new(&registry, "touch", flat, 0, &SceneOptions::default())?
                .start::<f32>()?;
            let mut layers = Layers::new(flat);
            traced(flat.cells(), || {
                if kernel == "pixels" { layers.show(&smoke) } else { smoke.advect(&cpu) }
            });
        }
        "cubic-transfer" => {
            let grid = unit_grid::<3>("14x14x14".parse()?)?;
            let mut particles = cloud::<f32, 3>(&grid, 1728, 0)?;
            let mut transfer =
                Transfer::new(grid, registry.transfer(&format!("pic:stencil={stencil}"))?, &cpu)?;
            traced(particles.len(), || transfer.to_grid(&mut particles));
        }
        "snow" => {
            let (grid, scene) = (unit_grid::<2>("48x48".parse()?)?, SolidScene::new("snowball")?);
            let mut particles = Particles::<f32, 2>::default();
            scene.fill(&registry, &grid, 0, &mut particles)?;
            let (count, transfer) = (
                particles.len(),
                registry.transfer(&format!("mls:spline=quadratic,stencil={stencil}"))?,
            );
            let mut solid =
                Solid::new(grid, particles, transfer, scene.settings(&registry, &grid)?, &cpu)?;
            traced(count, || _ = solid.advance(1e-5));
        }
        method => {
            let mut problem = gallery::problem::<f32>(gallery::domain("box", flat, 0.0)?)?;
            let (mut backend, steps) = (
                registry.backend(method, &cpu)?,
                if ["jacobi", "gauss-seidel", "red-black"].contains(&method) { 4 } else { 1 },
            );
            backend.start(&mut problem)?;
            traced(steps * flat.cells(), || {
                // A direct method has only one step after each start.
                if method == "spectral" {
                    _ = backend.start(&mut problem);
                }
                backend.step(&mut problem, steps);
            });
        }
    }
    Ok(())
}
