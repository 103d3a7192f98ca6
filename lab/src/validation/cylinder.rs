//! Steady flow around a cylinder in a channel.

use std::sync::Arc;

use eddylab_simulation::geometry::{Geometry, Samples};
use eddylab_simulation::scene::{Scene, SceneOptions};
use eddylab_solvers::Error;
use eddylab_solvers::flow::Flow;
use eddylab_solvers::grid::{Shape, Side};

use super::test_flow::TestFlow;
use super::{Bound, Chart, Finding, Study};

/// Schäfer and Turek 1996, case 2D-1, in metres and seconds.
const CHANNEL: [f64; 2] = [2.2, 0.41];
const CENTRE: f64 = 0.2;
const RADIUS: f64 = 0.05;
const PEAK_SPEED: f64 = 0.3;
const VISCOSITY: f64 = 1e-3;
/// The drag coefficient, and the pressure before the cylinder less that behind it.
const PUBLISHED: [f64; 2] = [5.5795, 0.11752];

const ADVECTION: &str = "maccormack:order=2";
/// The cells that the fastest inflow crosses in a step.
const COURANT: f64 = 0.4;
/// The flow is steady once the drag changes by less than this share in an interval.
const STEADY: f64 = 1e-4;
const INTERVAL: f64 = 0.25;
const MOST_INTERVALS: usize = 80;

/// The channel on a grid of cells that are `h` metres wide. The cylinder is a signed distance.
fn scene(study: &Study, shape: Shape, h: f64) -> Result<Scene, Error> {
    let distance = |[i, j, _]: [usize; 3]| {
        let [x, y] = [i, j].map(|n| (n as f64 + 0.5) * h / 2.0 - CENTRE);
        (x.hypot(y) - RADIUS) as f32
    };
    let fine = Shape::new(&shape.size().map(|n| 2 * n)[..2])?;
    let distances = Samples::new(fine.extents(), fine.positions().map(distance).collect())?;
    let length = h * shape.longest() as f64;
    let options = SceneOptions {
        obstacles: vec!["sdf:file=cylinder".parse()?],
        shapes: [("cylinder".to_owned(), Arc::new(Geometry::Distances(distances)))].into(),
        sides: Some([[Side::Closed, Side::Open], [Side::Closed; 2], [Side::Closed; 2]]),
        moving_sides: vec![format!("left:vx={},parabolic=1", PEAK_SPEED / length).parse()?],
        advection: Some(ADVECTION.to_owned()),
        carry_pressure: Some(true),
        viscosity: Some(VISCOSITY / length.powi(2)),
        buoyancy: Some(0.0),
        time_step: Some(COURANT * h / PEAK_SPEED),
        ..SceneOptions::default()
    };
    Scene::new(study.platform.registry, "empty", shape, 0, &options)
}

/// A flow in metres and seconds, at the middles of its cells.
struct Fields<'a> {
    flow: &'a Flow<f64>,
    h: f64,
}

impl Fields<'_> {
    /// A projection after implicit viscosity gives φ, and the pressure is φ − ν Δt ∇²φ (Kim and Moin
    /// 1985). They differ near a wall.
    fn pressure(&self, [i, j]: [usize; 2]) -> f64 {
        let (system, cell) = (self.flow.pressure(), self.flow.domain().shape().index([i, j, 0]));
        system.solution()[cell] * self.h * self.h
            + VISCOSITY * self.flow.settings().time_step * system.rhs()[cell]
    }

    /// On the lower face of a cell.
    fn speed(&self, axis: usize, [i, j]: [usize; 2]) -> f64 {
        self.flow.velocity().component(axis)
            [self.flow.domain().shape().faces(axis).index([i, j, 0])]
            * self.h
    }

    /// From the momentum that a square around the cylinder loses, which needs no value at the wall.
    fn drag(&self) -> f64 {
        let [low, high] =
            [-2.0, 2.0].map(|radii| ((CENTRE + radii * RADIUS) / self.h).round() as usize);
        let (u, v) = (|i, j| self.speed(0, [i, j]), |i, j| self.speed(1, [i, j]));
        let along = |i: usize, j: usize| {
            let (left, right) = (u(i, j), u(i + 1, j));
            self.pressure([i, j]) + (left + right).powi(2) / 4.0
                - VISCOSITY * (right - left) / self.h
        };
        let across = |i: usize, j: usize| {
            let (below, above) = (u(i, j - 1), u(i, j));
            (below + above) * (v(i - 1, j) + v(i, j)) / 4.0 - VISCOSITY * (above - below) / self.h
        };
        let force: f64 = (low..high)
            .map(|n| along(low - 1, n) - along(high - 1, n) + across(n, low) - across(n, high))
            .sum();
        force * self.h / (RADIUS * (2.0 / 3.0 * PEAK_SPEED).powi(2))
    }

    /// In a column of cells, on the line through the cylinder's centre.
    fn centre_line(&self, i: usize) -> f64 {
        let row = CENTRE / self.h - 0.5;
        (1.0 - row.fract()) * self.pressure([i, row as usize])
            + row.fract() * self.pressure([i, row as usize + 1])
    }

    /// Before (−1) or behind (1) the cylinder, from a parabola through the nearest three whole cells.
    fn at_wall(&self, side: f64) -> f64 {
        let wall = (CENTRE + side * RADIUS) / self.h - 0.5;
        let columns = [0.0, 1.0, 2.0].map(|n| (wall + side * 0.99).round() + side * n);
        let weight = |own: f64| {
            columns
                .iter()
                .filter(|&&other| other != own)
                .map(|other| (wall - other) / (own - other))
                .product::<f64>()
        };
        columns.iter().map(|&own| weight(own) * self.centre_line(own as usize)).sum()
    }
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let rows = study.side(123, 82);
    if rows < 21 {
        return Err(Error::value("the cells across the channel", rows, "at least 21"));
    }
    let h = CHANNEL[1] / rows as f64;
    let shape = Shape::new(&[(CHANNEL[0] / h).round() as usize, rows])?;
    let scene = scene(study, shape, h)?;
    let (mut test, steps) =
        (TestFlow::of_scene(study, &scene)?, (INTERVAL / scene.settings().time_step).ceil());
    let mut drags: Vec<[f64; 2]> = Vec::new();
    let is_steady = |drags: &[[f64; 2]]| matches!(drags, [.., a, b, c] if [a, b].iter().all(|own| (own[1] / c[1] - 1.0).abs() < STEADY));
    while drags.len() < MOST_INTERVALS && !is_steady(&drags) {
        test.run(steps as usize)?;
        let time = (drags.len() + 1) as f64 * steps * scene.settings().time_step;
        drags.push([time, Fields { flow: &test.flow, h }.drag()]);
    }
    let method = format!(
        "A parabolic inflow at a Reynolds number of 20, on {shape} with cut cells, run until it is steady with \
         {ADVECTION} and a carried pressure. The reference is case 2D-1 of Schäfer and Turek 1996."
    );
    let (mut finding, fields) =
        (Finding::new("Flow around a cylinder", method), Fields { flow: &test.flow, h });
    let ([end, drag], walls) =
        (drags[drags.len() - 1], [-1.0, 1.0].map(|side| fields.at_wall(side)));
    let measured = [("Drag coefficient", drag), ("Pressure difference", walls[0] - walls[1])];
    for ((name, value), published) in measured.into_iter().zip(PUBLISHED) {
        finding.check(name.to_owned(), value, None);
        finding.check(
            format!("{name}: relative error against {published}"),
            (value / published - 1.0).abs(),
            Bound::AtMost(0.03),
        );
    }
    let mut history = Chart::new("The drag as the flow settles", ["time (s)", "drag coefficient"]);
    history.add("eddylab", drags);
    finding.charts.push(history.against("Schäfer and Turek", [[end, PUBLISHED[0]]]));
    let mut line = Chart::new(
        "The pressure on the line through the cylinder",
        ["x (m)", "over that at its back (Pa)"],
    );
    let point = |i: usize| [(i as f64 + 0.5) * h, fields.centre_line(i) - walls[1]];
    let points = || (0..(0.5 / h) as usize).map(point);
    line.add("before", points().filter(|own| own[0] < CENTRE - RADIUS));
    line.add("behind", points().filter(|own| own[0] > CENTRE + RADIUS));
    finding.charts.push(line.against("Schäfer and Turek", [[CENTRE - RADIUS, PUBLISHED[1]]]));
    Ok(finding)
}
