//! A step of snow against Taichi's, in f32.

use std::process::Child;

use eddylab_solvers::mpm::Particles;

use crate::Result;
use crate::particles::{each, snow};
use crate::race::{Contender, Lap, heading, race, ratio, row};

const FILE: &str = "target/peers/snow.bin";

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
    let time_step = 0.006 / cells as f64;
    let mut solid = snow::<D>(side, cells, threads, Some(time_step))?;
    let start = solid.particles().clone();
    let share = 1.0 / (steps * start.len()) as f64;
    let (peer, taichi) = Peer::start(
        "taichi_snow.py",
        &start,
        &format!("{cells} {time_step} {steps} {threads}"),
        steps,
    )?;
    let ours: Contender = Box::new(|| {
        let mut done = Ok(0);
        let lap = Lap::of_work(|| done = solid.advance(steps as f64 * time_step));
        Ok(done.map(|_| Lap { solve: lap.solve * share, ..lap })?)
    });
    let [ours, taichi] = race(7, [ours, taichi]);
    let difference = peer.difference(&start, solid.particles())?;
    row(&[
        &format!("{} in {D}D", start.len()),
        &threads.to_string(),
        &each(&ours),
        &each(&taichi),
        &ratio(ours.speed(&taichi, Lap::total)),
        difference.as_deref().unwrap_or("none"),
    ]);
    difference.map(drop).ok_or("Taichi failed".into())
}

/// A program that takes the same steps of snow.
pub struct Peer(Child);

impl Peer {
    /// Its laps are for one of the `steps` of a turn, and one particle.
    pub fn start<const D: usize>(
        script: &str,
        start: &Particles<f32, D>,
        arguments: &str,
        steps: usize,
    ) -> Result<(Self, Contender<'static>)> {
        let numbers = (0..start.len()).flat_map(|p| {
            [
                &start.positions()[p][..],
                &start.velocities()[p],
                &[start.masses()[p], start.volumes()[p]],
            ]
            .concat()
        });
        std::fs::write(FILE, Vec::from_iter(numbers.flat_map(f32::to_ne_bytes)))?;
        let (child, turns) = crate::program::start(
            &format!("{script} {FILE} {D} {arguments}"),
            1.0 / (steps * start.len()) as f64,
        )?;
        Ok((Self(child), turns))
    }

    /// The root mean square distance between the two programs' particles, as a share of how far they
    /// moved, or `None` if the peer failed. It is an error if they disagree.
    pub fn difference<const D: usize>(
        mut self,
        start: &Particles<f32, D>,
        ours: &Particles<f32, D>,
    ) -> Result<Option<String>> {
        if !self.0.wait()?.success() {
            return Ok(None);
        }
        let theirs = std::fs::read(FILE)?;
        let places = ours.places();
        let ends =
            start.numbers().iter().flat_map(|&number| ours.positions()[places[number as usize]]);
        let (mut apart, mut moved) = (0.0, 0.0);
        for ((end, theirs), first) in
            ends.zip(theirs.as_chunks().0).zip(start.positions().as_flattened())
        {
            apart += f64::from(end - f32::from_ne_bytes(*theirs)).powi(2);
            moved += f64::from(end - first).powi(2);
        }
        match (apart / moved).sqrt() {
            share if share < 1e-2 => Ok(Some(format!("{share:.0e}"))),
            share => {
                Err(format!("the peer's particles end {share:.1e} of their path away from ours")
                    .into())
            }
        }
    }
}
