//! A free elastic bar in its slowest mode of vibration.

use std::f64::consts::{PI, TAU};

use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Grid, SolidSettings, Spline};

use super::test_solid::{Point, TestSolid};
use super::{Bound, Chart, Finding, Study};
use crate::statistics::mean;

/// Waves cross it at 10 m/s.
const MATERIAL: &str = "elastic:youngs=1e5,poisson=0,density=1000";
const PERIOD: f64 = 0.2;
/// At its ends, in metres a second. The strain is a ten-thousandth, so the bar is linear.
const SPEED: f64 = 1e-3;
const SAMPLES: usize = 32;

/// The mode's share of the first velocity after each sample, and the error after one and a quarter periods.
fn vibrate(study: &Study, spline: &str, cells: usize) -> Result<(Vec<[f64; 2]>, f64), Error> {
    let (cell, counts) = (1.0 / cells as f64, [cells + 8, 10]);
    let grid = Grid::new([0.0; 2], counts.map(|count| count as f64 * cell), counts)?;
    let mut settings = SolidSettings::default();
    (settings.materials, settings.gravity) =
        (vec![study.platform.registry.material(MATERIAL)?], [0.0; 2]);
    let steps = (5 * cells).div_ceil(SAMPLES);
    settings.time_step = Some(PERIOD / (SAMPLES * steps) as f64);
    // The integrator's velocities are half a step behind its positions.
    let lag = PERIOD / (2 * SAMPLES * steps) as f64;
    let exact = |x: f64, time: f64| SPEED * (PI * x).cos() * (TAU * (time - lag) / PERIOD).cos();
    let place = |[x, y]: [f64; 2]| [[x + 4.0 * cell, y + 4.0 * cell], [exact(x, 0.0), 0.0]];
    let mut bar = TestSolid::new(
        study,
        (grid, settings),
        &format!("flip:blend=1,spline={spline}"),
        [cells, 2],
        place,
    )?;
    let (mut shares, mut error) = (Vec::new(), f64::NAN);
    for sample in 1..=2 * SAMPLES {
        let (points, time) =
            (bar.run(PERIOD / SAMPLES as f64)?, PERIOD * sample as f64 / SAMPLES as f64);
        let average = |value: &dyn Fn(f64, f64) -> f64| {
            mean(points.iter().map(|&[[x, _], [v, _]]: &Point| value(x - 4.0 * cell, v)))
        };
        shares.push([time - lag, 2.0 * average(&|x, v| v * (PI * x).cos()) / SPEED]);
        if 4 * sample == 5 * SAMPLES {
            error = average(&|x, v| (v - exact(x, time)).powi(2)).sqrt() / SPEED;
        }
    }
    Ok((shares, error))
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let finest = study.side(64, 32).max(16);
    let sides = [finest / 4, finest / 2, finest];
    let method = format!(
        "A free bar, a metre long, has waves at 10 m/s and so a period of {PERIOD} s. It runs on pure FLIP, which adds no \
         damping, with {sides:?} cells along it and steps in proportion. The period is from the times at which the mode \
         changes sign on the finest grid. The error is the root mean square over the particles' velocities after 1¼ periods."
    );
    let mut finding = Finding::new("An elastic bar vibrates", method);
    let mut motion = Chart::new("The velocity", ["time (s)", "share of the first velocity"]);
    let mut errors = Chart {
        is_logarithmic: true,
        ..Chart::new("Convergence", ["cells along the bar", "relative error"])
    };
    for (spline, _) in Spline::ALL {
        let runs = sides
            .iter()
            .map(|&cells| vibrate(study, spline, cells))
            .collect::<Result<Vec<_>, _>>()?;
        let turns = runs[2].0.windows(2).filter(|pair| (pair[0][1] > 0.0) != (pair[1][1] > 0.0));
        let crossings = Vec::from_iter(turns.map(|pair| {
            pair[0][0] + (pair[1][0] - pair[0][0]) * pair[0][1] / (pair[0][1] - pair[1][1])
        }));
        let period =
            if let [first, _, third, ..] = crossings[..] { third - first } else { f64::NAN };
        finding.check(
            format!("{spline}: error in the period, in %"),
            100.0 * (period / PERIOD - 1.0).abs(),
            Bound::AtMost(1.0),
        );
        let order = (runs[0].1 / runs[2].1).ln() / (sides[2] as f64 / sides[0] as f64).ln();
        finding.check(format!("{spline}: order of convergence"), order, None);
        errors.add(spline, sides.iter().zip(&runs).map(|(&cells, own)| [cells as f64, own.1]));
        motion.add(spline, runs[2].0.iter().copied());
    }
    let turns = (0..=24).map(|n| f64::from(n) / 12.0);
    finding.charts = vec![
        motion.against("exact", turns.map(|turn| [turn * PERIOD, (TAU * turn).cos()])),
        errors,
    ];
    Ok(finding)
}
