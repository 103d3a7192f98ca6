//! Whole solves to 1e-6 in f64, on one thread.

use eddylab_simulation::gallery;
use eddylab_solvers::poisson::{Backend, Poisson, StopRule};

use crate::Result;
use crate::peers::{MOST_ITERATIONS, Peer, fastest, fftw, hypre_settings, pyamg_settings, scipy};
use crate::race::{
    self, Contender, Lap, TOLERANCE, from_scratch, heading, ours, problem, race, ratio, row,
    solves_only,
};

pub fn boxes() -> Result {
    heading(
        "Empty boxes, without planning",
        &["Grid", "`auto`", "FFTW", "SciPy", "Over the faster"],
    );
    for (grid, repeats) in [("64x64", 20), ("1024x1024", 2), ("128x128x128", 2)] {
        let problem = problem("box", grid)?;
        let backends = [ours("auto", 1)?, fftw().backend()?, scipy("dct").backend()?];
        let [own, fftw, scipy] =
            race(9, backends.map(|backend| solves_only(backend, &problem, repeats)));
        let speeds = [&fftw, &scipy].into_iter().filter_map(|peer| own.speed(peer, Lap::total));
        let least = speeds.min_by(|a, b| a.value.total_cmp(&b.value));
        row(&[grid, &own.show(), &fftw.show(), &scipy.show(), &ratio(least)]);
    }
    println!("\nThe peers are {}; and {}.", fftw().describe(), scipy("dct").describe());
    Ok(())
}

const COLUMNS: [&str; 6] = ["Problem", "`auto`", "hypre", "Speed-up", "pyamg", "Speed-up"];

/// The settings that won, lettered as they first appear.
#[derive(Default)]
struct Legend(Vec<String>);

impl Legend {
    fn letter(&mut self, peer: &Peer) -> char {
        let description = peer.describe();
        let place = self.0.iter().position(|known| *known == description).unwrap_or(self.0.len());
        self.0.extend((place == self.0.len()).then_some(description));
        char::from(b'a' + place as u8)
    }

    /// Prints one row, against the fastest setting of each peer on `problem`.
    fn compare<'a>(
        &mut self,
        name: &str,
        problem: &Poisson<f64>,
        guess: &str,
        contend: impl Fn(Backend<f64>) -> Contender<'a>,
    ) -> Result {
        let peers = [fastest(hypre_settings(), problem)?, fastest(pyamg_settings(), problem)?];
        let mut backends = [ours("auto", 1)?, peers[0].backend()?, peers[1].backend()?];
        for backend in &mut backends {
            *backend.guess_mut() = ours(&format!("auto+{guess}"), 1)?.guess_mut().fork();
        }
        let rounds = if problem.rhs().len() > 500_000 { 3 } else { 7 };
        let [own, hypre, pyamg] = race(rounds, backends.map(contend));
        let [a, b] = peers.map(|peer| self.letter(&peer));
        let speeds = [&hypre, &pyamg].map(|peer| ratio(own.speed(peer, Lap::total)));
        row(&[
            name,
            &own.show(),
            &format!("{} {a}", hypre.show()),
            &speeds[0],
            &format!("{} {b}", pyamg.show()),
            &speeds[1],
        ]);
        Ok(())
    }

    fn print(self) {
        println!();
        ('a'..).zip(self.0).for_each(|(letter, description)| println!("- {letter}: {description}"));
    }
}

pub fn obstacles() -> Result {
    heading("Obstacles: set-up + solve (iterations)", &COLUMNS);
    let mut legend = Legend::default();
    for grid in ["256x256", "1024x1024", "128x128x128"] {
        for geometry in ["bodies", "porous", "walls"] {
            let problem = problem(geometry, grid)?;
            legend.compare(&format!("{geometry}, {grid}"), &problem, "zero", |backend| {
                from_scratch(backend, &problem, MOST_ITERATIONS)
            })?;
        }
    }
    legend.print();
    Ok(())
}

/// The bodies move by a cell a frame, and each solver starts from its last answer.
pub fn moving() -> Result {
    heading("Moving bodies: set-up + solve (iterations) in each frame", &COLUMNS);
    let mut legend = Legend::default();
    for grid in ["256x256", "1024x1024"] {
        let shape: eddylab_solvers::grid::Shape = grid.parse()?;
        let contend = |mut backend: Backend<f64>| -> Contender {
            let mut shift = 0.0;
            Box::new(move || {
                shift += 1.0 / shape.longest() as f64;
                let mut problem = gallery::problem(gallery::domain("bodies", shape, shift)?)?;
                let lap = race::solve(
                    &mut backend,
                    &mut problem,
                    StopRule::tolerance(TOLERANCE).capped(MOST_ITERATIONS),
                );
                backend.remember(&problem);
                lap
            })
        };
        legend.compare(grid, &problem("bodies", grid)?, "previous", contend)?;
    }
    legend.print();
    Ok(())
}
