//! The picture that scenes start from when the user gives none.

use std::sync::LazyLock;

use super::Picture;

type Colour = [f64; 3];

const PIXELS: usize = 512;
const HORIZON: f64 = 0.3;

/// Two balloons over a lake at sunset.
pub(super) static SUNSET: LazyLock<Picture> = LazyLock::new(|| {
    Picture::paint([PIXELS; 2], |at| {
        let [x, y] = at.map(|n| (n as f64 + 0.5) / PIXELS as f64);
        if y >= HORIZON {
            return above_water(x, y);
        }
        let depth = HORIZON - y;
        let ripple = 0.04 * depth * (230.0 * depth.sqrt()).sin();
        mix(above_water(x + ripple, HORIZON + 1.3 * depth), [0.02, 0.1, 0.25], 0.35 + depth)
    })
});

fn mix(a: Colour, b: Colour, share: f64) -> Colour {
    [0, 1, 2].map(|channel| a[channel] + share.clamp(0.0, 1.0) * (b[channel] - a[channel]))
}

fn above_water(x: f64, y: f64) -> Colour {
    let height = (y - HORIZON) / (1.0 - HORIZON);
    let low_sky = mix([1.0, 0.72, 0.3], [0.9, 0.36, 0.42], 2.2 * height);
    let sky = mix(low_sky, [0.13, 0.2, 0.55], 1.6 * height - 0.55);
    let from_sun = (x - 0.66).hypot(y - 0.52);
    let glow = if from_sun < 0.1 { 1.0 } else { 0.5 * (-14.0 * (from_sun - 0.1)).exp() };
    let ridge = |base: f64, phase: f64| {
        let peak = |n: f64| f64::asin((n * (5.0 * x + phase)).sin()) / n;
        HORIZON + base + 0.05 * (peak(1.0) + 0.7 * peak(2.7) + 0.5 * peak(6.1))
    };
    if y < ridge(0.04, 2.2) {
        [0.07, 0.08, 0.2]
    } else if y < ridge(0.13, 0.6) {
        [0.3, 0.16, 0.38]
    } else {
        balloon(x - 0.27, y - 0.77, 0.13, [[0.95, 0.15, 0.15], [1.0, 0.96, 0.85]])
            .or_else(|| balloon(x - 0.8, y - 0.85, 0.07, [[0.1, 0.8, 0.7], [1.0, 0.85, 0.2]]))
            .unwrap_or_else(|| mix(sky, [1.0, 0.97, 0.78], glow))
    }
}

/// The colour at an offset from the centre of a balloon, if that is on it.
fn balloon(x: f64, y: f64, radius: f64, stripes: [Colour; 2]) -> Option<Colour> {
    let (x, y) = (x / radius, y / radius);
    let half_width = if y > -0.5 { (1.0 - y * y).sqrt() } else { 0.866 + 0.85 * (y + 0.5) };
    if y > -1.3 && x.abs() < half_width {
        Some(stripes[((f64::asin(x / half_width) + 1.6) * 2.2) as usize % 2])
    } else {
        ((-1.65..-1.42).contains(&y) && x.abs() < 0.14).then_some([0.2, 0.1, 0.05])
    }
}
