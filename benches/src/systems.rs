//! The matrices and the hard grids on which peers are compared.

use eddylab_simulation::gallery;
use eddylab_solvers::grid::{Domain, Shape, Side};
use eddylab_solvers::poisson::{Operator, Poisson};
use fastrand::Rng;
use sprs::TriMat;

use crate::Result;

pub const MATRICES: [&str; 3] = ["jumps", "mesh", "walls"];

/// One of [`MATRICES`], with about `count` unknowns.
pub fn matrix(name: &str, count: usize) -> Result<Poisson<f64>> {
    match name {
        "jumps" => jumps((count as f64).cbrt().round() as usize),
        "mesh" => mesh(count),
        geometry => as_matrix(&crate::race::problem(geometry, &format!("{0}x{0}", count.isqrt()))?),
    }
}

/// The same system with no grid, as `--matrix` gives it.
fn as_matrix(problem: &Poisson<f64>) -> Result<Poisson<f64>> {
    Ok(Poisson::new(Operator::matrix(problem.operator().assemble())?, problem.rhs().to_vec())?)
}

/// An open cube of 10³ blocks, whose conductances are 1, 10, 100, 1000 or 10,000 at random.
fn jumps(side: usize) -> Result<Poisson<f64>> {
    let (shape, mut rng) = (Shape::new(&[side; 3])?, Rng::with_seed(1));
    let blocks = Vec::from_iter((0..1000).map(|_| 10_f64.powi(rng.i32(0..5))));
    let weights = shape
        .positions()
        .map(|at| blocks[at.iter().fold(0, |block, n| 10 * block + 10 * n / side)]);
    let domain = Domain::closed(shape).with_sides(&[[Side::Open; 2]; 3])?;
    as_matrix(&gallery::problem(domain.with_cell_weights(&Vec::from_iter(weights))?)?)
}

/// Linear elements on the Delaunay triangulation of random points in a square, in the order in which
/// they were drawn. The load is uniform, and the square's edge is held at zero.
fn mesh(count: usize) -> Result<Poisson<f64>> {
    let (mut rng, side) = (Rng::with_seed(1), count.isqrt());
    let inner = (0..count).map(|_| [rng.f64(), rng.f64()]);
    let edge = (0..side)
        .map(|n| n as f64 / side as f64)
        .flat_map(|t| [[t, 0.0], [1.0, t], [1.0 - t, 1.0], [0.0, 1.0 - t]]);
    let points = Vec::from_iter(inner.chain(edge).map(|[x, y]| delaunator::Point { x, y }));
    let (mut entries, mut load) = (TriMat::new((count, count)), vec![0.0; count]);
    for corners in delaunator::triangulate(&points).triangles.chunks(3) {
        let opposite = [0, 1, 2].map(|n| {
            let [from, to] = [1, 2].map(|step| &points[corners[(n + step) % 3]]);
            [to.x - from.x, to.y - from.y]
        });
        let area = (opposite[0][0] * opposite[1][1] - opposite[0][1] * opposite[1][0]).abs() / 2.0;
        let free = || corners.iter().zip(opposite).filter(|own| *own.0 < count);
        for (&i, a) in free() {
            load[i] += area / 3.0;
            free().for_each(|(&j, b)| {
                entries.add_triplet(i, j, (a[0] * b[0] + a[1] * b[1]) / (4.0 * area))
            });
        }
    }
    Ok(Poisson::new(Operator::matrix(entries.to_csr())?, load)?)
}

/// A bubble a thousand times lighter than its surroundings, half as wide as the closed box.
pub fn bubble(grid: &str) -> Result<Poisson<f64>> {
    let shape: Shape = grid.parse()?;
    let weight = |at: [usize; 3]| {
        let offsets =
            shape.extents().iter().zip(at).map(|(&count, n)| (n as f64 + 0.5) / count as f64 - 0.5);
        if offsets.map(|own| own * own).sum::<f64>() < 0.0625 { 1000.0 } else { 1.0 }
    };
    Ok(gallery::problem(
        Domain::closed(shape).with_cell_weights(&Vec::from_iter(shape.positions().map(weight)))?,
    )?)
}

/// The geometry `bodies`, in cells that are a hundred times as wide as they are high. b is random:
/// with a smooth one, rounding x to f64 leaves more than 10⁻⁸ at 1024².
pub fn stretched(grid: &str) -> Result<Poisson<f64>> {
    let shape: Shape = grid.parse()?;
    let spacing = &[1.0, 0.01, 1.0][..shape.dimensions()];
    let (domain, mut rng) =
        (gallery::domain("bodies", shape, 0.0)?.with_spacing(spacing)?, Rng::with_seed(1));
    Ok(Poisson::new(Operator::grid(domain), (0..shape.cells()).map(|_| rng.f64() - 0.5).collect())?)
}
