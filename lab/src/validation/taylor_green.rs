//! The Taylor-Green vortex: how fast viscosity stops it, and how well each scheme follows it.

use std::f64::consts::TAU;

use eddylab_solvers::Error;
use eddylab_solvers::flow::FlowSettings;
use eddylab_solvers::grid::Side;

use super::test_flow::{TestFlow, mean_error};
use super::{Bound, Chart, Finding, SCHEMES, Study};

const ADVECTION: &str = "maccormack:order=2";
/// The Reynolds number, defined on the usual box of side 2π.
const REYNOLDS: f64 = 100.0;
/// How long a dye is carried.
const DURATION: f64 = 0.25;
/// By how much a measured order may fall short.
const SLACK: f64 = 0.2;

fn velocity([x, y]: [f64; 2]) -> [f64; 2] {
    let [(sin_x, cos_x), (sin_y, cos_y)] = [x, y].map(|along| (TAU * along).sin_cos());
    [sin_x * cos_y, -cos_x * sin_y]
}

/// At its fastest, the flow crosses `courant` cells in a step.
fn settings(side: usize, courant: f64) -> FlowSettings {
    let mut settings = FlowSettings::default();
    (settings.sides, settings.time_step) = ([[Side::Periodic; 2]; 3], courant / side as f64);
    settings
}

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let method = format!(
        "A periodic array of vortices keeps its shape and decays as exp(−2 ν k² t). It runs at a Reynolds \
         number of {REYNOLDS} with {ADVECTION} and a carried pressure. Then each scheme carries a smooth \
         dye in the steady vortices, with h and Δt halved together, against paths from Runge-Kutta steps."
    );
    let mut finding = Finding::new("The Taylor-Green vortex", method);
    decay(study, &mut finding).and_then(|()| orders(study, &mut finding)).map(|()| finding)
}

fn decay(study: &Study, finding: &mut Finding) -> Result<(), Error> {
    let side = study.side(128, 96);
    let mut settings = settings(side, 0.5);
    (settings.viscosity, settings.carry_pressure) = (1.0 / (TAU * REYNOLDS), true);
    let (exact, time_step) = (2.0 * settings.viscosity * TAU * TAU, settings.time_step);
    let mut test = TestFlow::gas(study, side, ADVECTION, settings)?;
    *test.flow.velocity_mut() = test.sampled(velocity);
    let (first, mut speeds) = (test.flow.speed(), vec![[0.0, 1.0]]);
    for step in 1..=4 * side {
        test.run(1)?;
        speeds.push([step as f64 * time_step, test.flow.speed() / first]);
    }
    let [time, last] = speeds[4 * side];
    let what = format!("{side}x{side}: error in the decay rate, in %");
    finding.check(what, 100.0 * (-last.ln() / time / exact - 1.0).abs(), Bound::AtMost(2.0));
    let mut chart = Chart::new("Viscous decay", ["time", "speed, as a share of the first"]);
    chart.add("eddylab", speeds);
    let times = (0..=10).map(|n| time * f64::from(n) / 10.0);
    finding.charts.push(chart.against("exact", times.map(|t| [t, (-exact * t).exp()])));
    Ok(())
}

fn dye([x, y]: [f64; 2]) -> f64 {
    (TAU * x + 0.3).sin() * (TAU * y + 1.0).cos()
}

/// Where the fluid at a place was, a [`DURATION`] earlier.
fn origin(mut at: [f64; 2]) -> [f64; 2] {
    const STEPS: usize = 32;
    let back = |at: [f64; 2], share: f64, speed: [f64; 2]| {
        [0, 1].map(|a| at[a] - share * DURATION / STEPS as f64 * speed[a])
    };
    for _ in 0..STEPS {
        let a = velocity(at);
        let b = velocity(back(at, 0.5, a));
        let c = velocity(back(at, 0.5, b));
        let d = velocity(back(at, 1.0, c));
        at = back(at, 1.0 / 6.0, [0, 1].map(|n| a[n] + 2.0 * (b[n] + c[n]) + d[n]));
    }
    at
}

fn orders(study: &Study, finding: &mut Finding) -> Result<(), Error> {
    let finest = study.side(256, 128).next_multiple_of(32);
    let mut errors = SCHEMES.map(|_| Vec::new());
    for side in [8, 4, 2, 1].map(|halvings| finest / halvings) {
        let mut exact = Vec::new();
        for (scheme, errors) in SCHEMES.into_iter().zip(&mut errors) {
            let mut test = TestFlow::gas(study, side, scheme, settings(side, 1.0))?;
            if exact.is_empty() {
                exact.extend(test.centres().map(origin).map(dye));
            }
            let (first, velocity) =
                (Vec::from_iter(test.centres().map(dye)), test.sampled(velocity));
            let found = test.carry(&first, &velocity, (DURATION * side as f64) as usize, |_| ())?;
            errors.push([side as f64, mean_error(&found, &exact)]);
        }
    }
    let mut chart =
        Chart::new("The error of each advection scheme", ["cells along a side", "mean error"]);
    chart.is_logarithmic = true;
    for (scheme, errors) in SCHEMES.into_iter().zip(errors) {
        let least =
            Bound::AtLeast(study.platform.registry.advection(scheme)?.order() as f64 - SLACK);
        finding.check(format!("{scheme}: order"), (errors[2][1] / errors[3][1]).log2(), least);
        chart.add(scheme, errors);
    }
    finding.charts.push(chart);
    Ok(())
}
