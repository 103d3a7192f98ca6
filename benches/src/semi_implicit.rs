//! The semi-implicit step against the explicit one, on snow of rising stiffness.

use eddylab_simulation::solids::{FRAME_TIME, SolidScene, USUAL_TRANSFER, unit_grid};
use eddylab_solvers::mpm::{Particles, Solid};
use eddylab_solvers::{Cpu, Registry};

use crate::Result;
use crate::race::{Contender, Lap, digits, heading, race, ratio, row, time};

const FRAMES: usize = 24;

pub fn against_explicit() -> Result {
    let columns = [
        "Grid",
        "Young's modulus (Pa)",
        "Explicit",
        "Semi-implicit",
        "Speed-up",
        "Difference (cells)",
        "That of half the step",
    ];
    heading(&format!("{FRAMES} frames of `snowball`"), &columns);
    for youngs in ["1.4", "14", "140", "1.4e3", "1.4e5", "1.4e6"] {
        compare::<2>("160x120", youngs)?;
    }
    ["1.4e5", "1.4e6"].into_iter().try_for_each(|youngs| compare::<3>("40x30x40", youngs))
}

fn compare<const D: usize>(size: &str, youngs: &str) -> Result {
    let (registry, grid, mut scene) =
        (Registry::standard(), unit_grid::<D>(size.parse()?)?, SolidScene::new("snowball")?);
    let mut particles = Particles::<f32, D>::default();
    scene.substance = format!("snow:youngs={youngs}");
    scene.fill(&registry, &grid, 0, &mut particles)?;
    let run = |semi_implicit: bool, share: f64| -> Result<(Lap, Vec<[f32; D]>)> {
        let mut settings = scene.settings(&registry, &grid)?;
        (settings.semi_implicit, settings.courant) = (semi_implicit, share * settings.courant);
        let mut solid = Solid::new(
            grid,
            particles.clone(),
            registry.transfer(USUAL_TRANSFER)?,
            settings,
            &Cpu::new(),
        )?;
        let mut done = Ok(());
        let lap = Lap::of_work(|| {
            done = (0..FRAMES).try_for_each(|_| solid.advance(FRAME_TIME).map(drop))
        });
        Ok(done.map(|()| {
            (
                lap,
                solid
                    .particles()
                    .places()
                    .into_iter()
                    .map(|p| solid.particles().positions()[p])
                    .collect(),
            )
        })?)
    };
    let mut ends = [Vec::new(), Vec::new()];
    let mut kinds = [false, true].into_iter();
    let contenders = ends.each_mut().map(|end| -> Contender {
        let (semi_implicit, run) = (kinds.next().unwrap_or_default(), &run);
        Box::new(move || {
            run(semi_implicit, 1.0).map(|own| {
                *end = own.1;
                own.0
            })
        })
    });
    let [explicit, implicit] = race(3, contenders);
    // The root mean square distance from where the explicit step leaves the particles.
    let apart = |other: &[[f32; D]]| {
        let squares = other
            .as_flattened()
            .iter()
            .zip(ends[0].as_flattened())
            .map(|(a, b)| f64::from(a - b).powi(2));
        digits((squares.sum::<f64>() / other.len() as f64).sqrt() / grid.spacing()[0])
    };
    let [slow, fast] = [&explicit, &implicit].map(|own| time(own.median(Lap::total)));
    row(&[
        size,
        youngs,
        &slow,
        &fast,
        &ratio(implicit.speed(&explicit, Lap::total)),
        &apart(&ends[1]),
        &apart(&run(false, 0.5)?.1),
    ]);
    Ok(())
}
