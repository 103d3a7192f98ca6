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
        &[&["Obstacles"], &sides[..], &["Growth (target 4)"]].concat(),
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
        row(&[
            geometry,
            &counts,
            &format!("{growth}{}", if growth > 4 { " **short**" } else { "" }),
        ]);
    }
    Ok(())
}

pub fn threads() -> Result {
    heading(
        "Two threads against one",
        &["Work", "One", "Two", "Speed-up", "Without set-up", "Target"],
    );
    let [one, two] = race(9, [stream(1 << 24, true, 1)?, stream(1 << 24, true, 2)?]);
    row(&[
        "stream through memory",
        &one.show(),
        &two.show(),
        &ratio(two.speed(&one, Lap::total), 0.0),
        "",
        "",
    ]);
    let large = ["1024x1024", "128x128x128"].map(|grid| (grid, 1.6));
    let small = ["64x64", "256x256", "320x320", "512x512", "32x32x32", "48x48x48", "64x64x64"]
        .map(|grid| (grid, 1.0));
    for (grid, target) in large.into_iter().chain(small) {
        for (method, geometry) in [("mgpcg", "bodies"), ("spectral", "box"), ("red-black", "box")] {
            let problem = problem(geometry, grid)?;
            let contend = |backend| match method {
                "mgpcg" => from_scratch(backend, &problem, usize::MAX),
                "spectral" => solves_only(backend, &problem, 3),
                _ => sweeping(backend, &problem, 32),
            };
            let [one, two] = race(15, [ours(method, 1)?, ours(method, 2)?].map(contend));
            // Where both run the same code, the ratio is 1 up to noise.
            let whole = two.speed(&one, Lap::total);
            let is_slower =
                whole.and_then(|whole| whole.interval).is_some_and(|[_, high]| high < 1.0);
            let whole = ratio(whole, if target > 1.0 || is_slower { target } else { 0.0 });
            let solve = if method == "mgpcg" {
                ratio(two.speed(&one, |lap| lap.solve), 0.0)
            } else {
                String::new()
            };
            row(&[
                &format!("`{method}`, {geometry}, {grid}"),
                &one.show(),
                &two.show(),
                &whole,
                &solve,
                &format!("{target}×"),
            ]);
        }
    }
    Ok(())
}
