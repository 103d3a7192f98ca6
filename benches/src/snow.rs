//! A step of snow against Taichi's, in f32.

use eddylab_solvers::mpm::Particles;

use crate::Result;
use crate::particles::{each, snow};
use crate::race::{Contender, Lap, heading, race, ratio, row};

pub fn against_taichi() -> Result {
    heading(
        "An MLS snow step, for each particle",
        &["Particles", "Threads", "eddylab", "Taichi", "Speed-up", "Difference in motion"],
    );
    for threads in [1, 2] {
        compare::<2>(317, 192, 40, threads)?;
        compare::<3>(100, 64, 4, threads)?;
    }
    Ok(())
}

/// Both take the same steps from the same sorted particles. The warm-up covers the compilation.
fn compare<const D: usize>(side: usize, cells: usize, steps: usize, threads: usize) -> Result {
    const FILE: &str = "target/peers/snow.bin";
    let time_step = 0.006 / cells as f64;
    let mut solid = snow::<D>(side, cells, threads, Some(time_step))?;
    let start = solid.particles().clone();
    let numbers = (0..start.len()).flat_map(|p| {
        [
            &start.positions()[p][..],
            &start.velocities()[p],
            &[start.masses()[p], start.volumes()[p]],
        ]
        .concat()
    });
    std::fs::write(FILE, Vec::from_iter(numbers.flat_map(f32::to_ne_bytes)))?;
    let share = 1.0 / (steps * start.len()) as f64;
    let arguments = format!("taichi_snow.py {FILE} {D} {cells} {time_step} {steps} {threads}");
    let (mut child, taichi) = crate::program::start(&arguments, share)?;
    let ours: Contender = Box::new(|| {
        let mut done = Ok(0);
        let lap = Lap::of_work(|| done = solid.advance(steps as f64 * time_step));
        Ok(done.map(|_| Lap { solve: lap.solve * share, ..lap })?)
    });
    let [ours, taichi] = race(7, [ours, taichi]);
    let status = child.wait()?;
    let difference = match status.success() {
        true => difference(&start, solid.particles(), &std::fs::read(FILE)?)?,
        false => "none".to_owned(),
    };
    row(&[
        &format!("{} in {D}D", start.len()),
        &threads.to_string(),
        &each(&ours),
        &each(&taichi),
        &ratio(ours.speed(&taichi, Lap::total)),
        &difference,
    ]);
    if status.success() { Ok(()) } else { Err(format!("Taichi failed ({status})").into()) }
}

/// The root mean square distance between the two programs' particles, as a share of how far they
/// moved. It is an error if they disagree.
fn difference<const D: usize>(
    start: &Particles<f32, D>,
    ours: &Particles<f32, D>,
    theirs: &[u8],
) -> Result<String> {
    let places = ours.places();
    let ends = start.numbers().iter().flat_map(|&number| ours.positions()[places[number as usize]]);
    let (mut apart, mut moved) = (0.0, 0.0);
    for ((end, theirs), first) in
        ends.zip(theirs.as_chunks().0).zip(start.positions().as_flattened())
    {
        apart += f64::from(end - f32::from_ne_bytes(*theirs)).powi(2);
        moved += f64::from(end - first).powi(2);
    }
    match (apart / moved).sqrt() {
        share if share < 1e-2 => Ok(format!("{share:.0e}")),
        share => {
            Err(format!("Taichi's particles end {share:.1e} of their path away from ours").into())
        }
    }
}
