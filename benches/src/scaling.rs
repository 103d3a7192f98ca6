//! How the solvers scale: with the grid, and with threads.

use eddylab_solvers::poisson::StopRule;

use crate::Result;
use crate::race::{
    self, Lap, TOLERANCE, from_scratch, heading, ours, problem, race, ratio, row, solves_only,
    sweeping,
};
use crate::sweeps::stream;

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
                "mgpcg" => from_scratch(backend, &problem, usize::MAX),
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
