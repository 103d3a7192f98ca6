//! Single Poisson systems for benchmarks: one smooth right-hand side, in a closed box with
//! obstacles of several kinds. Each is the same geometry at any resolution, except `gravel`.

use eddylab_solvers::grid::{Cell, Domain, Shape};
use eddylab_solvers::poisson::{Operator, Poisson};
use eddylab_solvers::{Error, Real};
use fastrand::Rng;

/// The name of each geometry, and what it is.
pub const GEOMETRIES: [(&str, &str); 5] = [
    ("box", "no obstacles"),
    ("bodies", "five solid balls"),
    ("porous", "random overlapping balls of radius 1/64 that fill about a third of the box"),
    ("walls", "seven walls, one cell thick, that make a winding corridor; and a sealed room"),
    ("gravel", "each cell solid with probability 0.3"),
];

/// The domain of a geometry, with its obstacles moved along x by `shift` box units.
pub fn domain(geometry: &str, shape: Shape, shift: f64) -> Result<Domain, Error> {
    let (mut cells, mut rng) = (vec![Cell::Fluid; shape.cells()], Rng::with_seed(1));
    let ball = |cells: &mut [Cell], centre: [f64; 3], radius: f64| {
        fill_ball(cells, shape, [centre[0] + shift, centre[1], centre[2]], radius);
    };
    match geometry {
        "box" => {}
        "bodies" => {
            let centres = [
                [0.22, 0.55, 0.4],
                [0.5, 0.2, 0.6],
                [0.55, 0.5, 0.5],
                [0.8, 0.75, 0.3],
                [0.35, 0.82, 0.7],
            ];
            centres
                .into_iter()
                .zip([0.11, 0.08, 0.14, 0.1, 0.07])
                .for_each(|(at, radius)| ball(&mut cells, at, radius));
        }
        "porous" => {
            // Balls whose volumes sum to 0.4 leave exp(−0.4) of the box open.
            let count = if shape.dimensions() == 2 { 521 } else { 25_033 };
            (0..count)
                .for_each(|_| ball(&mut cells, [rng.f64(), rng.f64(), rng.f64()], 1.0 / 64.0));
        }
        "walls" => fill_walls(&mut cells, shape, shift),
        "gravel" => cells.fill_with(|| if rng.f64() < 0.3 { Cell::Solid } else { Cell::Fluid }),
        _ => {
            return Err(Error::unknown(
                "geometry",
                geometry,
                GEOMETRIES.map(|geometry| geometry.0),
            ));
        }
    }
    Domain::closed(shape).with_cells(cells)
}

/// A source and a weaker, wider sink, both Gaussian.
pub fn problem<T: Real>(domain: Domain) -> Result<Poisson<T>, Error> {
    let shape = domain.shape();
    let b = shape.positions().map(|at| {
        let bump =
            |width: f64, centre: [f64; 3]| (-width * squared_distance(shape, at, centre)).exp();
        T::of(bump(60.0, [0.3, 0.25, 0.4]) - 0.5 * bump(30.0, [0.7, 0.6, 0.55]))
    });
    Poisson::new(Operator::grid(domain), b.collect())
}

fn squared_distance(shape: Shape, at: [usize; 3], centre: [f64; 3]) -> f64 {
    shape
        .extents()
        .iter()
        .enumerate()
        .map(|(a, &n)| ((at[a] as f64 + 0.5) / n as f64 - centre[a]).powi(2))
        .sum()
}

fn fill_ball(cells: &mut [Cell], shape: Shape, centre: [f64; 3], radius: f64) {
    let span = |axis: usize| {
        let n = shape.size()[axis];
        ((centre[axis] - radius) * n as f64) as usize
            ..n.min(((centre[axis] + radius) * n as f64) as usize + 1)
    };
    for at in span(2).flat_map(|k| span(1).flat_map(move |j| span(0).map(move |i| [i, j, k]))) {
        if squared_distance(shape, at, centre) <= radius * radius {
            cells[shape.index(at)] = Cell::Solid;
        }
    }
}

fn fill_walls(cells: &mut [Cell], shape: Shape, shift: f64) {
    let [nx, ny, _] = shape.size();
    let (column, row) =
        (|x: f64| ((x + shift) * nx as f64) as usize, |y: f64| (y * ny as f64) as usize);
    // The walls avoid power-of-two positions, where they would line up with coarse-grid cells.
    let walls = [0.11, 0.23, 0.37, 0.47, 0.61, 0.73, 0.89].map(column);
    for (cell, [i, j, _]) in cells.iter_mut().zip(shape.positions()) {
        let in_wall = walls
            .iter()
            .position(|&wall| wall == i)
            .is_some_and(|n| if n % 2 == 0 { j < row(0.9) } else { j >= row(0.1) });
        let (across, up) = (column(0.77)..=column(0.85), row(0.4)..=row(0.65));
        let on_edge =
            [across.start(), across.end()].contains(&&i) || [up.start(), up.end()].contains(&&j);
        if in_wall || across.contains(&i) && up.contains(&j) && on_edge {
            *cell = Cell::Solid;
        }
    }
}
