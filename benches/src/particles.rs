//! Particle transfers in f32: tuned against plain, their scaling, and their memory.

use std::array::from_fn;

use eddylab_lab::record::Code;
use eddylab_simulation::solids::{cloud, unit_grid};
use eddylab_solvers::Registry;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Particles, Solid, SolidSettings, Transfer};

use crate::Result;
use crate::memory::{own_peak_bytes, peak_of};
use crate::race::{Contender, Lap, Laps, digits, heading, race, ratio, row};

fn unit<const D: usize>(cells: usize) -> Result<Grid<D>> {
    Ok(unit_grid(Shape::new(&[cells; D])?)?)
}

/// `side`³ particles, eight to a cell. A turn's time is for one of them.
fn transferring<'a>(name: &str, side: usize, and_back: bool) -> Result<Contender<'a>> {
    let (grid, count) = (unit::<3>(side)?, side.pow(3));
    let mut particles = cloud::<f32, 3>(&grid, count, 0)?;
    let mut transfer =
        Transfer::new(grid, my_method::registry().transfer(name)?, &Code::Tuned.cpu(1)?)?;
    let passes = (1_000_000 / count).max(1);
    Ok(Box::new(move || {
        let lap = Lap::of_work(|| {
            (0..passes).for_each(|_| {
                if and_back {
                    transfer.round_trip(&mut particles)
                } else {
                    transfer.to_grid(&mut particles)
                }
            })
        });
        Ok(Lap { solve: lap.solve / (passes * count) as f64, ..lap })
    }))
}

/// A block of snow with `side` particles along each axis, that is about to hit the floor.
pub fn snow<const D: usize>(
    side: usize,
    cells: usize,
    threads: usize,
    time_step: Option<f64>,
) -> Result<Solid<f32, D>> {
    let (grid, step, mut particles) = (unit::<D>(cells)?, 0.5 / cells as f64, Particles::default());
    for number in 0..side.pow(D as u32) {
        // Irrational strides stand in for random offsets.
        let along = |a: usize| {
            (number / side.pow(a as u32) % side) as f64
                + (number as f64 * [2_f64, 3.0, 5.0][a].sqrt()).fract()
        };
        let position: [f64; D] = from_fn(|a| step * (along(a) + if a == 1 { 1.0 } else { 12.0 }));
        let velocity = from_fn(|a| [2.0 * (20.0 * position[1]).sin(), -3.0, 0.5][a]);
        particles.push(&grid, position, velocity, 400.0 * step.powi(D as i32))?;
    }
    particles.volumes_mut().fill(step.powi(D as i32) as f32);
    let mut settings = SolidSettings::default();
    (settings.wall_friction, settings.time_step) = (0.0, time_step);
    Ok(Solid::new(
        grid,
        particles,
        Registry::standard().transfer("mls:spline=quadratic")?,
        settings,
        &Code::Tuned.cpu(threads)?,
    )?)
}

pub fn each(laps: &Laps) -> String {
    laps.0
        .as_ref()
        .map_or_else(Clone::clone, |_| format!("{} ns", digits(1e9 * laps.median(Lap::total))))
}

pub fn transfers() -> Result {
    heading(
        "The cubic transfer of a million particles in 3D, for each",
        &["Pass", "Tuned", "Exact support", "5-wide window", "Speed-up"],
    );
    for (name, and_back) in [("to the grid", false), ("there and back", true)] {
        let [tuned, support, window] = ["tuned", "support", "window"]
            .map(|stencil| transferring(&format!("pic:stencil={stencil}"), 100, and_back));
        let [tuned, support, window] = race(5, [tuned?, support?, window?]);
        row(&[
            name,
            &each(&tuned),
            &each(&support),
            &each(&window),
            &ratio(tuned.speed(&window, Lap::total)),
        ]);
    }
    heading("Time a particle as their number grows", &["Work", "10⁵", "10⁶", "10⁷", "Growth"]);
    let stepping = |side: usize| -> Result<Contender> {
        let (mut solid, steps) =
            (snow::<3>(side, side, 1, None)?, (1_000_000 / side.pow(3)).max(1));
        let time_step = 0.2 * solid.stable_step()?;
        Ok(Box::new(move || {
            let mut done = Ok(());
            let lap = Lap::of_work(|| {
                done = (0..steps).try_for_each(|_| solid.advance(time_step).map(drop))
            });
            Ok(done.map(|()| Lap { solve: lap.solve / (steps * side.pow(3)) as f64, ..lap })?)
        }))
    };
    let passing = |side| transferring("pic", side, true);
    for (name, contend) in [
        (
            "cubic transfer, there and back",
            &passing as &dyn Fn(usize) -> Result<Contender<'static>>,
        ),
        ("MLS snow step", &stepping),
    ] {
        let [few, some, many] = race(5, [contend(46)?, contend(100)?, contend(216)?]);
        let growth = few.speed(&many, Lap::total);
        row(&[name, &each(&few), &each(&some), &each(&many), &ratio(growth)]);
    }
    heading(
        "Peak memory of MLS snow in 3D, with a million particles",
        &["Grid", "Bytes a particle"],
    );
    for cells in ["64", "512"] {
        let bytes = peak_of(&["--memory-of-snow", cells])?;
        row(&[&format!("{cells}³"), &digits(bytes)]);
    }
    Ok(())
}

/// To the grid and back, the example's `nflip` does what `flip` does.
pub fn added_transfer() -> Result {
    heading(
        "A million particles in 3D to the grid and back, for each",
        &["Spline", "`flip`", "`nflip`, from outside", "Its time over that"],
    );
    for spline in ["quadratic", "cubic"] {
        let [own, added] = ["flip", "nflip"]
            .map(|name| transferring(&format!("{name}:spline={spline}"), 100, true));
        let [own, added] = race(9, [own?, added?]);
        row(&[spline, &each(&own), &each(&added), &ratio(own.speed(&added, Lap::total))]);
    }
    Ok(())
}

pub fn print_own_memory(cells: usize) -> Result {
    let mut solid = snow::<3>(100, cells, 1, None)?;
    solid.advance(3.0 * solid.stable_step()?)?;
    println!("{}", own_peak_bytes()? / 1e6);
    Ok(())
}
