//! A liquid at rest.

use eddylab_solvers::Error;
use eddylab_solvers::flow::FlowSettings;

use super::finding::worst;
use super::test_flow::TestFlow;
use super::{Bound, Chart, Finding, Study, TRANSFERS};

const STEPS: usize = 240;

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let side = study.side(64, 24);
    let (depth, gravity) = (TestFlow::depth(side), FlowSettings::default().gravity);
    let method = format!(
        "A tank a metre wide is half full, at {side}x{side}, for two seconds. Its pressure should be ρ g times \
         the depth, and nothing should move."
    );
    let mut finding = Finding::new("A still tank", method);
    let mut chart = Chart::new("The pressure", ["height (m)", "p / ρ (m²/s²)"]);
    let exact = |y: f64| gravity * (depth - y).max(0.0);
    for transfer in TRANSFERS {
        let (mut test, mut fastest) = (TestFlow::tank(study, side, transfer, |at| at)?, 0.0);
        for _ in 0..STEPS {
            test.run(1)?;
            fastest = worst([fastest, test.flow.velocity().fastest() / side as f64]);
        }
        let pressures = test.flow.pressure().solution().iter().map(|p| p / (side * side) as f64);
        let points = Vec::from_iter(test.centres().zip(pressures).map(|([_, y], p)| [y, p]));
        let error = 100.0 * worst(points.iter().map(|&[y, p]| p - exact(y))) / exact(0.0);
        finding.check(
            format!("{transfer}: largest error, in % of the floor's pressure"),
            error,
            Bound::AtMost(0.1),
        );
        finding.check(format!("{transfer}: highest speed, in m/s"), fastest, Bound::AtMost(1e-5));
        chart.add(transfer, points.into_iter().step_by(side));
    }
    let heights = (0..=10).map(|n| f64::from(n) / 10.0);
    finding.charts.push(chart.against("hydrostatic", heights.map(|y| [y, exact(y)])));
    Ok(finding)
}
