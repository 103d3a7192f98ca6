//! Set-up and solve to 1e-8 in f64, on one thread, against the best of the multigrid libraries.

use eddylab_simulation::gallery;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::poisson::{Backend, Poisson};

use crate::peers::{self, Peer, tight};
use crate::race::{
    self, Contender, Lap, digits, from_scratch, heading, ours, problem, race, ratio, row,
};
use crate::{Result, memory, systems};

const COLUMNS: [&str; 4] = ["Problem", "`auto`", "The best peer", "Speed-up"];
/// Each grid, and the smaller one on which the peers' settings are chosen.
const GRIDS: [(&str, &str); 2] = [("1024x1024", "256x256"), ("128x128x128", "48x48x48")];

/// Prints one row.
fn compare<'a>(
    name: &str,
    peer: &Peer,
    guess: &str,
    contend: impl Fn(Backend<f64>) -> Contender<'a>,
) -> Result {
    let mut backends = [ours("auto", 1)?, peer.backend()?];
    for backend in &mut backends {
        *backend.guess_mut() = ours(&format!("auto+{guess}"), 1)?.guess_mut().fork();
    }
    let [own, other] = race(3, backends.map(contend));
    let best = format!("{}: {}", peer.describe(), other.show());
    row(&[name, &own.show(), &best, &ratio(own.speed(&other, Lap::total))]);
    Ok(())
}

/// Prints the row of a problem, and returns the best peer.
fn compare_once(name: &str, smaller: &Poisson<f64>, problem: &Poisson<f64>) -> Result<Peer> {
    let peer = peers::best(smaller, problem)?;
    compare(name, &peer, "zero", |backend| from_scratch(backend, problem, tight()))?;
    Ok(peer)
}

fn on_grids(name: &str, make: impl Fn(&str) -> Result<Poisson<f64>>) -> Result {
    GRIDS.iter().try_for_each(|(grid, smaller)| {
        compare_once(&format!("{name}, {grid}"), &make(smaller)?, &make(grid)?).map(drop)
    })
}

pub fn obstacles() -> Result {
    heading("Obstacles: set-up + solve (iterations)", &COLUMNS);
    ["bodies", "porous", "walls"]
        .iter()
        .try_for_each(|geometry| on_grids(geometry, |grid| problem(geometry, grid)))
}

pub fn bubble() -> Result {
    heading("A bubble at 1000:1: set-up + solve (iterations)", &COLUMNS);
    on_grids("bubble", systems::bubble)
}

pub fn stretched() -> Result {
    heading("Cells stretched 100:1: set-up + solve (iterations)", &COLUMNS);
    on_grids("stretched", systems::stretched)
}

/// The bodies move by a cell a frame, and each solver starts from its last answer.
pub fn moving() -> Result {
    heading("Moving bodies: set-up + solve (iterations) in each frame", &COLUMNS);
    let (grid, smaller) = GRIDS[0];
    let shape: Shape = grid.parse()?;
    let contend = |mut backend: Backend<f64>| -> Contender {
        let mut shift = 0.0;
        Box::new(move || {
            shift += 1.0 / shape.longest() as f64;
            let mut problem = gallery::problem(gallery::domain("bodies", shape, shift)?)?;
            let lap = race::solve(&mut backend, &mut problem, tight());
            backend.remember(&problem);
            lap
        })
    };
    compare(
        grid,
        &peers::best(&problem("bodies", smaller)?, &problem("bodies", grid)?)?,
        "previous",
        contend,
    )
}

pub fn matrices() -> Result {
    heading("Matrices of 10⁶ unknowns: set-up + solve (iterations)", &COLUMNS);
    let mut memories = Vec::new();
    for name in systems::MATRICES {
        let problem = systems::matrix(name, 1_000_000)?;
        let peer = compare_once(name, &systems::matrix(name, 64_000)?, &problem)?;
        memories.push((name, memory::of_matrix(name, &peer, &problem)?));
    }
    heading("Their memory beyond the system, in MB", &COLUMNS[..3]);
    for (name, [own, other]) in memories {
        row(&[name, &digits(own / 1e6), &digits(other / 1e6)]);
    }
    Ok(())
}

pub fn growth() -> Result {
    heading(
        "`amg`: nanoseconds for each unknown (iterations)",
        &["Matrix", "10⁴", "10⁵", "10⁶", "Growth"],
    );
    for name in systems::MATRICES {
        let problems = [10_000, 100_000, 1_000_000].map(|count| systems::matrix(name, count));
        let problems = problems.into_iter().collect::<Result<Vec<_>>>()?;
        let contend = |n: usize| -> Result<Contender> {
            let (mut turn, count) =
                (from_scratch(ours("amg", 1)?, &problems[n], tight()), problems[n].rhs().len());
            Ok(Box::new(move || {
                turn().map(|lap| Lap {
                    solve: 1e9 * lap.total() / count as f64,
                    set_up: 0.0,
                    ..lap
                })
            }))
        };
        let all = race(3, [contend(0)?, contend(1)?, contend(2)?]);
        let [a, b, c] = all.each_ref().map(|own| {
            format!(
                "{} ({})",
                digits(own.median(Lap::total)),
                own.median(|lap| lap.iterations as f64)
            )
        });
        row(&[name, &a, &b, &c, &ratio(all[0].speed(&all[2], Lap::total))]);
    }
    Ok(())
}
