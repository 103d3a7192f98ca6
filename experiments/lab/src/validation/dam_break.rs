//! The volume of a violent liquid.

use std::array::from_fn;

use eddylab_solvers::Error;
use eddylab_solvers::flow::{Droplet, Flow};
use eddylab_solvers::grid::Shape;

use super::finding::worst;
use super::rig::CONVERGED;
use super::{Bound, Chart, Finding, Study, TRANSFERS};
use crate::harness::Simulation;
use crate::scene::{Props, Scene};

const SECONDS: f64 = 10.0;

/// In cells: those that the pressure solve takes for liquid, and the spray, which is the particles
/// whose cell neither is nor touches one of them.
fn volumes(flow: &Flow<f64>) -> [f64; 2] {
    let (shape, fill) = (flow.domain().shape(), flow.field("fill").unwrap_or_default());
    let is_spray = |droplet: &&Droplet| {
        let at = droplet.position.map(|x| (x * shape.longest() as f64) as usize);
        let near = |step: [isize; 3]| {
            from_fn(|a| at[a].saturating_add_signed(step[a]).min(shape.size()[a] - 1))
        };
        [[0; 3], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]]
            .into_iter()
            .all(|step| fill[shape.index(near(step))] < 0.5)
    };
    [
        fill.iter().filter(|&&fill| fill >= 0.5).count() as f64,
        flow.droplets().iter().filter(is_spray).count() as f64 / 4.0,
    ]
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let side = study.side(128, 64);
    let shape = Shape::new(&[side, 5 * side / 8])?;
    let method = format!(
        "The scene `dam-break` at {shape}, for {SECONDS} s. The volume is that of the cells inside the surface \
         and of the spray in flight, as a share of the volume that all particles stand for."
    );
    let mut finding = Finding::new("A dam break", method);
    let mut chart = Chart::new("The volume", ["time (s)", "change in volume (%)"]);
    for transfer in TRANSFERS {
        let props = Props { transfer: Some(transfer.to_owned()), ..Props::default() };
        let scene = Scene::new("dam-break", shape, 0, &props)?;
        let mut simulation =
            Simulation::<f64>::new(&scene, study.registry, &study.solver, &study.cpu)?;
        let (exact, time_step) =
            (simulation.flow().droplets().len() as f64 / 4.0, scene.settings().time_step);
        let (mut changes, mut unsprayed) = (Vec::new(), 0.0);
        for frame in 0..=(SECONDS / time_step).round() as usize {
            simulation.advance(frame, CONVERGED)?;
            let [inside, flying] = volumes(simulation.flow()).map(|volume| 100.0 * volume / exact);
            changes.push([frame as f64 * time_step, inside + flying - 100.0]);
            unsprayed = worst([unsprayed, inside - 100.0]);
        }
        let largest = worst(changes.iter().map(|change| change[1]));
        finding.check(
            format!("{transfer}: largest change at any time, in %"),
            largest,
            Bound::AtMost(3.0),
        );
        let last = worst(changes.last().map(|change| change[1]));
        finding.check(format!("{transfer}: change at the end, in %"), last, Bound::AtMost(3.0));
        finding.check(
            format!("{transfer}: largest change without the spray, in %"),
            unsprayed,
            None,
        );
        chart.add(transfer, changes);
    }
    finding.charts.push(chart.against("exact", (0..=10).map(|second| [f64::from(second), 0.0])));
    Ok(finding)
}
