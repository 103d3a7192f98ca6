//! The lid-driven cavity.

use eddylab_solvers::Error;
use eddylab_solvers::flow::FlowSettings;

use super::finding::worst;
use super::test_flow::TestFlow;
use super::{Bound, Chart, Finding, Study};

/// Ghia, Ghia and Shin 1982, table I: y, and u / U at Reynolds numbers of 100 and 1000.
const GHIA: [[f64; 3]; 15] = [
    [0.0547, -0.03717, -0.18109],
    [0.0625, -0.04192, -0.20196],
    [0.0703, -0.04775, -0.22220],
    [0.1016, -0.06434, -0.29730],
    [0.1719, -0.10150, -0.38289],
    [0.2813, -0.15662, -0.27805],
    [0.4531, -0.21090, -0.10648],
    [0.5000, -0.20581, -0.06080],
    [0.6172, -0.13641, 0.05702],
    [0.7344, 0.00332, 0.18719],
    [0.8516, 0.23151, 0.33304],
    [0.9531, 0.68717, 0.46604],
    [0.9609, 0.73722, 0.51117],
    [0.9688, 0.78871, 0.57492],
    [0.9766, 0.84123, 0.65928],
];
/// The Reynolds number of each column of [`GHIA`], with the tolerance and the side of a quick run.
const PUBLISHED: [(f64, f64, usize); 2] = [(100.0, 0.01, 48), (1000.0, 0.03, 80)];

const ADVECTION: &str = "maccormack:order=2";
/// The flow is steady once its profile changes by less than this in an interval of `side` steps.
const STEADY: f64 = 1e-4;
const MOST_INTERVALS: usize = 300;

/// u on the vertical centre line, from the floor to the lid.
fn profile(test: &TestFlow, side: usize) -> Vec<f64> {
    let rows = test.flow.velocity().component(0).chunks(side + 1);
    let middles = rows.map(|row| (row[side / 2] + row[side.div_ceil(2)]) / (2 * side) as f64);
    [0.0].into_iter().chain(middles).chain([1.0]).collect()
}

/// The last profile, and how much it changed in the last interval.
fn steady_profile(study: &Study, side: usize, reynolds: f64) -> Result<(Vec<f64>, f64), Error> {
    let mut settings = FlowSettings::default();
    // The lid moves a cell in a step, or less where viscosity acts faster than that.
    settings.time_step = (reynolds / 100.0).min(1.0) / side as f64;
    (settings.viscosity, settings.carry_pressure) = (1.0 / reynolds, true);
    settings.side_velocities[1][1] = [1.0, 0.0, 0.0];
    let mut test = TestFlow::gas(study, side, ADVECTION, settings)?;
    let (mut u, mut change) = (profile(&test, side), f64::INFINITY);
    for _ in 0..MOST_INTERVALS {
        test.run(side)?;
        let before = std::mem::replace(&mut u, profile(&test, side));
        change = worst(u.iter().zip(before).map(|(a, b)| a - b));
        if change < STEADY {
            break;
        }
    }
    Ok((u, change))
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let method = format!(
        "A square with a sliding lid, run until it is steady with {ADVECTION} and a carried pressure. \
         The reference is Ghia, Ghia and Shin 1982, who used 129 by 129 points."
    );
    let mut finding = Finding::new("The lid-driven cavity", method);
    let published = PUBLISHED.map(|own| own.0);
    for &reynolds in if study.reynolds.is_empty() { &published } else { &study.reynolds[..] } {
        let column = published.iter().position(|&own| own == reynolds);
        let side = study.side(128, column.map_or(64, |column| PUBLISHED[column].2));
        let (u, change) = steady_profile(study, side, reynolds)?;
        let y =
            Vec::from_iter((0..side + 2).map(|j| ((j as f64 - 0.5) / side as f64).clamp(0.0, 1.0)));
        let name = format!("Re {reynolds} at {side}x{side}");
        let mut chart = Chart::new(format!("The centre line, {name}"), ["y", "u / U"]);
        chart.add("eddylab", y.iter().zip(&u).map(|(&y, &u)| [y, u]));
        if let Some(column) = column {
            let reference = GHIA.map(|row| [row[0], row[1 + column]]);
            let error = |[at, expected]: [f64; 2]| {
                let j = y.partition_point(|&y| y <= at);
                u[j - 1] + (u[j] - u[j - 1]) * (at - y[j - 1]) / (y[j] - y[j - 1]) - expected
            };
            let bound = Bound::AtMost(PUBLISHED[column].1);
            finding.check(
                format!("{name}: largest error in u / U"),
                worst(reference.map(error)),
                bound,
            );
            chart = chart.against("Ghia et al.", reference);
        } else {
            let state = if change < STEADY { "steady" } else { "still unsteady" };
            finding.check(
                format!("{name}, {state}, with no reference: last change in u / U"),
                change,
                None,
            );
        }
        finding.charts.push(chart);
        finding.profiles.push((reynolds, [y, u]));
    }
    Ok(finding)
}
