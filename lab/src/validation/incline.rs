//! A block on a slope, against Coulomb's law.

use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Collider, Grid, SolidSettings, Surface};

use super::test_solid::TestSolid;
use super::{Bound, Chart, Finding, Study};
use crate::statistics::mean;

const DEGREES: f64 = 30.0;
const FRICTIONS: [f64; 4] = [0.0, 0.2, 0.4, 0.7];
const SECONDS: f64 = 0.4;
const SAMPLES: usize = 8;

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let side = study.side(128, 64).max(16);
    let (grid, (sin, cos)) =
        (Grid::new([0.0; 2], [1.0; 2], [side; 2])?, DEGREES.to_radians().sin_cos());
    let method = format!(
        "An elastic block, 0.25 m by 0.0625 m, is let go on a slope of {DEGREES}° that cuts across a grid of {side}x{side}. \
         It should slide g (sin θ − μ cos θ) t² / 2, or stick if μ is above tan θ = {:.3}. The error is that of its distance \
         after {SECONDS} s, as a share of the exact one. Where it should stick, it is a share of the distance with no friction.",
        sin / cos
    );
    let (mut finding, mut chart) = (
        Finding::new("A block on a slope", method),
        Chart::new("The distance slid", ["time (s)", "distance (m)"]),
    );
    let (top, mut expected) = ([0.08, 0.6], Vec::new());
    for friction in FRICTIONS {
        let mut settings = SolidSettings::default();
        settings.materials =
            vec![study.platform.registry.material("elastic:youngs=1e6,density=1000")?];
        settings.colliders =
            vec![Collider::new(Surface::Plane { point: top, normal: [sin, cos] }, friction)];
        let g = -settings.gravity[1];
        let place = |[down, up]: [f64; 2]| {
            [[top[0] + down * cos + up * sin, top[1] - down * sin + up * cos], [0.0; 2]]
        };
        let mut block = TestSolid::new(
            study,
            (grid, settings),
            "mls:spline=quadratic",
            [side / 4, side / 16],
            place,
        )?;
        let mut along = |seconds| {
            block
                .run(seconds)
                .map(|points| mean(points.iter().map(|own| own[0][0] * cos - own[0][1] * sin)))
        };
        let (first, mut distances) = (along(0.0)?, vec![[0.0; 2]]);
        for sample in 1..=SAMPLES {
            distances.push([
                SECONDS * sample as f64 / SAMPLES as f64,
                along(SECONDS / SAMPLES as f64)? - first,
            ]);
        }
        let exact =
            |friction: f64, time: f64| g * (sin - friction * cos).max(0.0) * time * time / 2.0;
        let (verb, scale) =
            if friction * cos < sin { ("slides", friction) } else { ("sticks", 0.0) };
        let error = 100.0 * (distances[SAMPLES][1] - exact(friction, SECONDS)).abs()
            / exact(scale, SECONDS);
        finding.check(
            format!("μ = {friction}, {verb}: error in the distance, in %"),
            error,
            Bound::AtMost(3.0),
        );
        expected.extend(distances.iter().map(|&[time, _]| [time, exact(friction, time)]));
        chart.add(&format!("μ = {friction}"), distances);
    }
    finding.charts.push(chart.against("Coulomb's law", expected));
    Ok(finding)
}
