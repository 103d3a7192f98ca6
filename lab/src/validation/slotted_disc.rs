//! Zalesak's slotted disc.

use std::f64::consts::TAU;

use eddylab_solvers::Error;
use eddylab_solvers::flow::FlowSettings;
use eddylab_solvers::grid::Side;

use super::finding::worst;
use super::test_flow::{TestFlow, mean_error};
use super::{Bound, Chart, Finding, SCHEMES, Study};
use crate::statistics::mean;
use eddylab_simulation::scene::Picture;

/// An overshoot or undershoot up to this size counts as rounding error, in f64 and in f32.
const ROUNDING: [f64; 2] = [1e-12, 1e-6];

fn disc([x, y]: [f64; 2]) -> f64 {
    f64::from((x - 0.5).hypot(y - 0.75) < 0.15 && !((x - 0.5).abs() < 0.025 && y < 0.85))
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let side = study.side(200, 80);
    let steps = 2 * side;
    let method = format!(
        "A disc with a slot (Zalesak 1979) makes one rigid turn in {steps} steps at {side}x{side}, and should \
         come back as it was. The error is the integral of the difference, as a share of the disc's area."
    );
    let mut finding = Finding::new("The slotted disc", method);
    let (mut chart, mut exact) = (Chart::new("Across the slot", ["x", "dye"]), Vec::new());
    let picture = |dye: &[f64]| Picture::paint([side; 2], |[i, j]| [1.0 - dye[j * side + i]; 3]);
    let row = |dye: &[f64]| {
        let points =
            (0..side).map(|i| [(i as f64 + 0.5) / side as f64, dye[3 * side / 4 * side + i]]);
        Vec::from_iter(points.filter(|point| (0.25..0.75).contains(&point[0])))
    };
    for scheme in SCHEMES {
        let mut settings = FlowSettings::default();
        (settings.sides, settings.time_step) = ([[Side::Open; 2]; 3], 1.0 / steps as f64);
        let mut test = TestFlow::gas(study, side, scheme, settings)?;
        exact = test.centres().map(disc).collect();
        let (velocity, mut beyond) =
            (test.sampled(|[x, y]| [TAU * (0.5 - y), TAU * (x - 0.5)]), 0.0);
        let found = test.carry(&exact, &velocity, steps, |dye| {
            beyond = worst(dye.iter().map(|value| value - value.clamp(0.0, 1.0)).chain([beyond]));
        })?;
        let error = 100.0 * mean_error(&found, &exact) / mean(exact.iter().copied());
        finding.check(format!("{scheme}: error, in %"), error, None);
        finding.check(
            format!("{scheme}: largest new extreme"),
            beyond,
            Bound::AtMost(ROUNDING[usize::from(study.is_on_gpu())]),
        );
        chart.add(scheme, row(&found));
        finding.pictures.push((scheme.replace("interpolation=", ""), picture(&found)));
    }
    finding.pictures.push(("exact".to_owned(), picture(&exact)));
    finding.charts.push(chart.against("exact", row(&exact)));
    Ok(finding)
}
