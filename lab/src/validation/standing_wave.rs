//! The slowest sloshing mode of a tank.

use std::f64::consts::{PI, TAU};

use eddylab_solvers::Error;
use eddylab_solvers::flow::FlowSettings;

use super::test_flow::TestFlow;
use super::{Bound, Chart, Finding, Study, TRANSFERS};
use crate::statistics::mean;

/// In metres.
const AMPLITUDE: f64 = 0.01;
const PERIODS: f64 = 3.0;

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let side = study.side(64, 32);
    let depth = TestFlow::depth(side);
    let period = TAU / (FlowSettings::default().gravity * PI * (PI * depth).tanh()).sqrt();
    let method = format!(
        "The surface of a half-full tank, a metre wide at {side}x{side}, starts as half a cosine of {AMPLITUDE} m. \
         Linear theory gives ω² = g k tanh(k H), a period of {period:.4} s. Ours is from the times at which \
         the centre of mass crosses the middle."
    );
    let mut finding = Finding::new("A small standing wave", method);
    let mut chart =
        Chart::new("The centre of mass", ["time (s)", "offset, as a share of the first"]);
    // The displacement of linear theory, which keeps the volume.
    let size = AMPLITUDE / (PI * depth).sinh();
    let place = |[x, y]: [f64; 2]| {
        [x - size * (PI * y).cosh() * (PI * x).sin(), y + size * (PI * y).sinh() * (PI * x).cos()]
    };
    for transfer in TRANSFERS {
        let mut test = TestFlow::tank(study, side, transfer, place)?;
        let offset =
            |test: &TestFlow| mean(test.flow.droplets().iter().map(|own| own.position[0] - 0.5));
        let (first, time_step, mut offsets) =
            (offset(&test), test.flow.settings().time_step, Vec::new());
        for step in 0..(PERIODS * period / time_step) as usize {
            test.run(1)?;
            offsets.push([step as f64 * time_step, offset(&test) / first]);
        }
        let turns = offsets.windows(2).filter(|pair| (pair[0][1] > 0.0) != (pair[1][1] > 0.0));
        let crossings = Vec::from_iter(
            turns.map(|pair| pair[0][0] + time_step * pair[0][1] / (pair[0][1] - pair[1][1])),
        );
        let found = match crossings[..] {
            [first, .., last] => 2.0 * (last - first) / (crossings.len() - 1) as f64,
            _ => f64::NAN,
        };
        let error = 100.0 * (found / period - 1.0).abs();
        finding.check(format!("{transfer}: error in the period, in %"), error, Bound::AtMost(3.0));
        chart.add(transfer, offsets);
    }
    let turns = (0..=36).map(|n| PERIODS * f64::from(n) / 36.0);
    finding.charts.push(
        chart.against("linear theory", turns.map(|turn| [turn * period, (TAU * turn).cos()])),
    );
    Ok(finding)
}
