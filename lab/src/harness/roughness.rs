//! How much of a field is fine detail.

use std::f64::consts::PI;

use eddylab_solvers::grid::Shape;

/// The transforms below take n³ operations.
const LONGEST: usize = 128;

/// The share of a 2D field's energy in the cosine modes that lie in the upper half along either
/// axis: those that a grid twice as coarse cannot hold.
pub(super) fn high_frequency_share(shape: Shape, field: &[f64]) -> Option<f64> {
    let energy = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
    let ([nx, ny, _], total) = (shape.size(), energy(field));
    if shape.dimensions() != 2 || shape.longest() > LONGEST || total == 0.0 {
        return None;
    }
    let modes = transform_rows(&transform_rows(field, nx), ny);
    let high =
        |(j, row): (usize, &[f64])| energy(&row[if 2 * j < ny { nx.div_ceil(2) } else { 0 }..]);
    Some(modes.chunks(nx).enumerate().map(high).sum::<f64>() / total)
}

/// The orthonormal cosine transform of each row, transposed.
fn transform_rows(values: &[f64], width: usize) -> Vec<f64> {
    let mut modes = Vec::with_capacity(values.len());
    for k in 0..width {
        let scale = (if k == 0 { 1.0 } else { 2.0 } / width as f64).sqrt();
        let angle = |i: usize| PI * k as f64 * (i as f64 + 0.5) / width as f64;
        let basis: Vec<f64> = (0..width).map(|i| scale * angle(i).cos()).collect();
        let project = |row: &[f64]| row.iter().zip(&basis).map(|(a, b)| a * b).sum::<f64>();
        modes.extend(values.chunks(width).map(project));
    }
    modes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_modes_share_the_energy_by_their_squared_amplitudes() {
        let shape = Shape::new(&[12, 10]).unwrap();
        let mode = |[i, j, _]: [usize; 3], [p, q]: [f64; 2]| {
            (PI * p * (i as f64 + 0.5) / 12.0).cos() * (PI * q * (j as f64 + 0.5) / 10.0).cos()
        };
        for high in [[6.0, 1.0], [1.0, 5.0]] {
            let field: Vec<f64> =
                shape.positions().map(|at| 3.0 * mode(at, [5.0, 4.0]) + mode(at, high)).collect();
            assert!((high_frequency_share(shape, &field).unwrap() - 0.1).abs() < 1e-12);
        }
    }
}
