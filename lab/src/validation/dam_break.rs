//! Conservation of volume in a dam break.

use eddylab_solvers::Error;
use eddylab_solvers::flow::Flow;
use eddylab_solvers::grid::Shape;

use super::finding::worst;
use super::test_flow::CONVERGED;
use super::{Bound, Chart, Finding, Study, TRANSFERS};
use eddylab_simulation::scene::{Scene, SceneOptions};
use eddylab_simulation::{Simulation, block_on};

/// The area inside the surface, in cells, from 4 by 4 samples of each.
fn volume(flow: &Flow<f64>) -> f64 {
    let (shape, fill) = (flow.domain().shape(), flow.field("fill").unwrap_or_default());
    let share = |at: [usize; 3]| {
        let near = |steps: [isize; 2]| {
            let [i, j] =
                [0, 1].map(|a| at[a].saturating_add_signed(steps[a]).min(shape.size()[a] - 1));
            fill[shape.index([i, j, 0])]
        };
        let quarter = |[x, y]: [isize; 2]| {
            let [own, beside, above, across] = [[0, 0], [x, 0], [0, y], [x, y]].map(near);
            let is_wet = |[s, t]: &[f64; 2]| {
                (1.0 - t) * (own + s * (beside - own)) + t * (above + s * (across - above)) >= 0.5
            };
            [[0.125, 0.125], [0.125, 0.375], [0.375, 0.125], [0.375, 0.375]]
                .into_iter()
                .filter(is_wet)
                .count()
        };
        [[-1, -1], [-1, 1], [1, -1], [1, 1]].into_iter().map(quarter).sum::<usize>()
    };
    shape.positions().map(share).sum::<usize>() as f64 / 16.0
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    // A coarser grid cannot resolve the splash, so a quick run is shorter instead of coarser.
    let (side, seconds) = (study.side(128, 128), if study.is_quick { 1.5 } else { 10.0 });
    let shape = Shape::new(&[side, 5 * side / 8])?;
    let method = format!(
        "The scene `dam-break` at {shape}, for {seconds} s. The volume is what lies inside the surface, \
         without any spray, as a share of the volume that all particles stand for."
    );
    let mut finding = Finding::new("A dam break", method);
    let mut chart = Chart::new("The volume", ["time (s)", "change in volume (%)"]);
    for transfer in TRANSFERS {
        let options =
            SceneOptions { transfer: Some(transfer.to_owned()), ..SceneOptions::default() };
        let scene = Scene::new(study.platform.registry, "dam-break", shape, 0, &options)?;
        let (exact, time_step) =
            (scene.start::<f64>()?.droplets().len() as f64 / 4.0, scene.settings().time_step);
        let mut simulation =
            Simulation::<f64>::new(study.platform, scene, &study.solver, &study.cpu)?;
        let mut changes = Vec::new();
        for frame in 0..=(seconds / time_step).round() as usize {
            block_on(simulation.advance(frame, CONVERGED))?;
            let flow = block_on(simulation.session.flow())?;
            changes.push([frame as f64 * time_step, 100.0 * (volume(flow) / exact - 1.0)]);
        }
        let largest = worst(changes.iter().map(|change| change[1]));
        finding.check(
            format!("{transfer}: largest change at any time, in %"),
            largest,
            Bound::AtMost(3.0),
        );
        let last = worst(changes.last().map(|change| change[1]));
        finding.check(format!("{transfer}: change at the end, in %"), last, Bound::AtMost(3.0));
        chart.add(transfer, changes);
    }
    finding
        .charts
        .push(chart.against("exact", (0..=10).map(|n| [seconds * f64::from(n) / 10.0, 0.0])));
    Ok(finding)
}
