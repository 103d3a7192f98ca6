//! A 2D liquid as a picture that is finer than its grid.

use eddylab_solvers::Real;
use eddylab_solvers::flow::{Flow, Layers};
use eddylab_solvers::grid::Cell;

const AIR: [f32; 3] = [0.05, 0.07, 0.1];
const CALM: [f32; 3] = [0.05, 0.3, 0.62];
const QUICK: [f32; 3] = [0.3, 0.75, 0.95];
const FOAM: [f32; 3] = [0.85, 0.95, 1.0];
/// The speed that shows as [`QUICK`], in box units a second.
const FAST: f32 = 2.0;

fn mix(a: [f32; 3], b: [f32; 3], share: f32) -> [f32; 3] {
    [0, 1, 2].map(|n| a[n] + share.clamp(0.0, 1.0) * (b[n] - a[n]))
}

/// Paints `scale` pixels a cell along each axis, in rows from the bottom. `None` unless the flow is
/// a 2D liquid. Fast liquid is lighter, and spray shows as its particles.
pub fn paint_liquid<T: Real>(flow: &Flow<T>, scale: usize) -> Option<Vec<[f32; 3]>> {
    let (domain, shape) = (flow.domain(), flow.domain().shape());
    let (fill, [nx, ny, _]) =
        (flow.field("fill").filter(|_| shape.dimensions() == 2)?, shape.size());
    let [across, up] = [0, 1].map(|axis| {
        let mut speeds = vec![T::zero(); shape.cells()];
        flow.velocity().centre(axis, &mut speeds);
        speeds
    });
    let state =
        |cell: usize| [fill[cell], across[cell].hypot(up[cell])].map(|value| value.wide() as f32);
    let (cells, fast) =
        (Vec::from_iter((0..shape.cells()).map(state)), FAST * shape.longest() as f32);
    // The cells on either side of each pixel's middle, and the share of the second.
    let [columns, rows] = [nx, ny].map(|count| {
        let around = |pixel: usize| {
            let place = ((pixel as f32 + 0.5) / scale as f32 - 0.5).max(0.0);
            (place as usize, (place as usize + 1).min(count - 1), place.fract(), pixel / scale)
        };
        Vec::from_iter((0..count * scale).map(around))
    });
    let mut pixels = Vec::with_capacity(columns.len() * rows.len());
    for &(below, above, high, j) in &rows {
        pixels.extend(columns.iter().map(|&(left, right, far, i)| {
            let [fill, speed] = [0, 1].map(|n| {
                let row = |j: usize| {
                    cells[j * nx + left][n] * (1.0 - far) + cells[j * nx + right][n] * far
                };
                row(below) * (1.0 - high) + row(above) * high
            });
            let liquid = mix(mix(CALM, QUICK, speed / fast), FOAM, 2.4 * (0.75 - fill));
            match domain.cell(j * nx + i) {
                Cell::Solid => Layers::OBSTACLE.map(|channel| channel as f32),
                _ => mix(AIR, liquid, 0.5 + (fill - 0.45) * 1.5 * scale as f32),
            }
        }));
    }
    let (radius, size) = (0.2 * scale as f32 + 0.5, [columns.len(), rows.len()]);
    for droplet in flow.droplets() {
        let at = [0, 1].map(|a| (droplet.position[a] * (shape.longest() * scale) as f64) as f32);
        let [i, j] = [0, 1].map(|a| (at[a] as usize).min(size[a] - 1) / scale);
        let span = |a: usize| (at[a] - radius) as usize..size[a].min((at[a] + radius) as usize + 1);
        if cells[j * nx + i][0] < 0.2 {
            for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
                let cover = radius - (x as f32 + 0.5 - at[0]).hypot(y as f32 + 0.5 - at[1]);
                pixels[y * size[0] + x] = mix(pixels[y * size[0] + x], FOAM, cover.min(0.8));
            }
        }
    }
    Some(pixels)
}
