//! Fills bodies with liquid, or with the lighter of two fluids.

use std::array::from_fn;

use eddylab_solvers::Error;
use eddylab_solvers::flow::Droplet;
use eddylab_solvers::grid::Shape;
use eddylab_solvers::mpm::{Grid, Surface};
use fastrand::Rng;

use crate::geometry::Shapes;
use crate::solids::{Body, lattice, unit_grid};
use crate::syntax::Parsed;

/// The largest jitter of a particle, as a fraction of the particle spacing.
const JITTER: f64 = 0.1;

/// Seeds particles, two along each axis of a cell, inside both the box and any body.
pub(super) fn droplets(
    bodies: &[Parsed<Body>],
    shape: Shape,
    jitter_rng: Option<Rng>,
) -> Result<Vec<Droplet>, Error> {
    let droplets = match shape.dimensions() {
        _ if bodies.is_empty() => return Ok(Vec::new()),
        2 => fill::<2>(bodies, shape, jitter_rng)?,
        _ => fill::<3>(bodies, shape, jitter_rng)?,
    };
    match droplets.is_empty() {
        true => Err(Error::value(
            "the liquid",
            "outside the box, or too small for the grid",
            "in some cell",
        )),
        false => Ok(droplets),
    }
}

fn surfaces<const D: usize>(
    bodies: &[Parsed<Body>],
    grid: &Grid<D>,
) -> Result<Vec<Surface<D>>, Error> {
    let surface = |body: &Parsed<Body>| match body.material.is_some() || body.form.file().is_some()
    {
        true => Err(Error::value(
            "a body in a flow",
            body.text(),
            "a ball or a block, with no material",
        )),
        false => body.form.surface(grid, &Shapes::new()),
    };
    bodies.iter().map(surface).collect()
}

fn fill<const D: usize>(
    bodies: &[Parsed<Body>],
    shape: Shape,
    mut jitter_rng: Option<Rng>,
) -> Result<Vec<Droplet>, Error> {
    let (grid, spacing) = (unit_grid::<D>(shape)?, 0.5 / shape.longest() as f64);
    let surfaces = surfaces(bodies, &grid)?;
    let bounds = bodies
        .iter()
        .map(|own| own.bounds(&grid, &Shapes::new()))
        .collect::<Result<Vec<_>, _>>()?;
    let padded = |vector: [f64; D]| from_fn(|a| vector.get(a).copied().unwrap_or(0.0));
    let droplet = |point: [f64; D]| {
        let at = point.map(|n| (n + 0.5) * spacing);
        let n = surfaces.iter().position(|surface| surface.distance(at).0 <= 0.0)?;
        let mut jitter =
            || jitter_rng.as_mut().map_or(0.0, |rng| JITTER * spacing * (2.0 * rng.f64() - 1.0));
        Some(Droplet::new(
            padded(at.map(|x| x + jitter())),
            padded(bodies[n].motion(bounds[n], at).0),
        ))
    };
    Ok(lattice(grid.counts().map(|count| 2 * count)).filter_map(droplet).collect())
}

/// How far each cell lies within any body, in box units. Empty if there are no bodies.
pub(super) fn depths<const D: usize>(
    bodies: &[Parsed<Body>],
    shape: Shape,
) -> Result<Vec<f64>, Error> {
    let grid = unit_grid::<D>(shape)?;
    let surfaces = surfaces(bodies, &grid)?;
    let depth = |cell: [usize; 3]| {
        let at = from_fn(|a| (cell[a] as f64 + 0.5) / shape.longest() as f64);
        surfaces.iter().map(|own| -own.distance(at).0).reduce(f64::max)
    };
    Ok(shape.positions().map_while(depth).collect())
}
