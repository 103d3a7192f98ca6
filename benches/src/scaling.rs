//! How the solvers scale: with the grid, and with threads.

use eddylab_solvers::poisson::StopRule;

use crate::race::{
    self, Contender, Lap, TOLERANCE, from_scratch, heading, ours, problem, race, ratio, row,
    solves_only, sweeping,
};
use crate::sweeps::stream;
use crate::{Result, flows};

pub fn growth() -> Result {
    let sides = ["64", "128", "256", "512", "1024", "2048"];
    heading(
        "Iterations of `mgpcg` against the side of a square",
        &[&["Obstacles"], &sides[..], &["Growth"]].concat(),
    );
    for geometry in ["bodies", "porous", "walls", "gravel"] {
        let count = |side| {
            race::solve::<f64>(
                &mut ours("mgpcg", 1)?,
                &mut problem(geometry, side)?,
                StopRule::tolerance(TOLERANCE),
            )
        };
        let counts = sides
            .into_iter()
            .map(|side| Ok(count(side)?.iterations))
            .collect::<Result<Vec<usize>>>()?;
        let growth = counts.iter().fold(0, |most, &count| count.max(most)) - counts[0];
        let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" | ");
        row(&[geometry, &counts, &growth.to_string()]);
    }
    Ok(())
}

pub fn threads() -> Result {
    heading("Two threads against one", &["Work", "One", "Two", "Speed-up", "Without set-up"]);
    let [one, two] = race(9, [stream(1 << 24, true, 1)?, stream(1 << 24, true, 2)?]);
    row(&[
        "stream through memory",
        &one.show(),
        &two.show(),
        &ratio(two.speed(&one, Lap::total)),
        "",
    ]);
    for grid in ["512x512", "1024x1024", "64x64x64", "128x128x128"] {
        for (method, geometry) in [("mgpcg", "bodies"), ("spectral", "box"), ("red-black", "box")] {
            let problem = problem(geometry, grid)?;
            let contend = |backend| match method {
                "mgpcg" => from_scratch(backend, &problem, StopRule::tolerance(TOLERANCE)),
                "spectral" => solves_only(backend, &problem, 3),
                _ => sweeping(backend, &problem, 32),
            };
            let [one, two] = race(15, [ours(method, 1)?, ours(method, 2)?].map(contend));
            let whole = ratio(two.speed(&one, Lap::total));
            let solve = if method == "mgpcg" {
                ratio(two.speed(&one, |lap| lap.solve))
            } else {
                String::new()
            };
            row(&[
                &format!("`{method}`, {geometry}, {grid}"),
                &one.show(),
                &two.show(),
                &whole,
                &solve,
            ]);
        }
    }
    Ok(())
}

/// The threads that the machine offers.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn all_cores() -> Result {
    const GRID: &str = "256x256x256";
    let threads = [1, cores()];
    heading(
        &format!("{} threads against one, at 256³ in f32", cores()),
        &["Work", "One", "All", "Speed-up", "STREAM's in the same rounds"],
    );
    let compare = |work: &str, [one, all]: [Result<Contender>; 2]| -> Result {
        let [slow, fast] = threads.map(|count| stream(1 << 25, false, count));
        let [one, all, slow, fast] = race(5, [one?, all?, slow?, fast?]);
        let [gain, best] =
            [(&all, &one), (&fast, &slow)].map(|(own, other)| ratio(own.speed(other, Lap::total)));
        row(&[work, &one.show(), &all.show(), &gain, &best]);
        Ok(())
    };
    let solving = |count| -> Result<Contender> {
        let (mut backend, mut system) = (ours::<f32>("mgpcg", count)?, problem("bodies", GRID)?);
        Ok(Box::new(move || {
            backend.forget_set_up();
            race::solve(&mut backend, &mut system, StopRule::tolerance(1e-3))
        }))
    };
    compare("`mgpcg` among bodies to 1e-3", threads.map(solving))?;
    for scene in ["obstacles", "paddle", "plume"] {
        compare(
            &format!("A frame of `{scene}` to 1e-3"),
            threads.map(|count| flows::stepping(scene, GRID, count, 1e-3)),
        )?;
    }
    Ok(())
}
