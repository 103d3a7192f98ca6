//! A column of aluminium rods that collapses (Bui, Fukagawa, Sako and Ohno 2008, "Lagrangian
//! meshfree particles method (SPH) for large deformation and failure flows of geomaterial using
//! elastic-plastic soil constitutive model").

use eddylab_solvers::Error;
use eddylab_solvers::mpm::{Collider, Grid, SolidSettings, Surface};

use super::test_solid::TestSolid;
use super::{Bound, Chart, Finding, Study};

/// The height of the final surface along the floor, in metres.
const MEASURED: [[f64; 2]; 4] = [[0.0, 0.099], [0.12, 0.072], [0.241, 0.035], [0.362, 0.011]];
/// A bulk modulus of 0.7 MPa is this Young's modulus.
const RODS: &str = "sand:friction_angle=19.8,youngs=8.4e5,poisson=0.3,density=2650";
const SECONDS: f64 = 1.0;

pub(super) fn run(study: &Study) -> Result<Finding, Error> {
    let rows = study.side(240, 120).div_ceil(6);
    let (cell, counts) = (0.1 / rows as f64, [6 * rows, rows + rows / 4 + 2]);
    let grid = Grid::new([0.0; 2], counts.map(|count| count as f64 * cell), counts)?;
    let mut settings = SolidSettings::default();
    (settings.materials, settings.wall_friction) =
        (vec![study.platform.registry.material(RODS)?], 0.0);
    settings.colliders =
        vec![Collider::new(Surface::Plane { point: [0.0; 2], normal: [0.0, 1.0] }, f64::INFINITY)];
    let method = format!(
        "A column of rods, 0.2 m wide and 0.1 m high, stands against a smooth wall on a rough floor, and is let go. It is \
         `{RODS}` on cells of {:.1} mm. Its surface after {SECONDS} s is compared with the experiment of Bui, Fukagawa, Sako \
         and Ohno 2008.",
        1e3 * cell
    );
    let (mut finding, mut chart) = (
        Finding::new("A granular column collapses", method.replace('`', "")),
        Chart::new("The final surface", ["x (m)", "height (m)"]),
    );
    for transfer in ["mls:spline=quadratic", "asflip:spline=quadratic"]
        .into_iter()
        .take(if study.is_quick { 1 } else { 2 })
    {
        let points =
            TestSolid::new(study, (grid, settings.clone()), transfer, [2 * rows, rows], |at| {
                [at, [0.0; 2]]
            })?
            .run(SECONDS)?;
        // A particle's top is a quarter of a cell above its middle.
        let height = |x: f64| {
            points
                .iter()
                .filter(|own| (own[0][0] - x).abs() <= cell)
                .map(|own| own[0][1] + cell / 4.0)
                .fold(0.0, f64::max)
        };
        for [x, expected] in MEASURED {
            finding.check(
                format!("{transfer}: error in the height at x = {x} m, in mm"),
                1e3 * (height(x) - expected).abs(),
                Bound::AtMost(8.0),
            );
        }
        chart.add(transfer, (0..=100).map(|n| 0.006 * f64::from(n)).map(|x| [x, height(x)]));
    }
    finding.charts.push(chart.against("Bui et al. 2008", MEASURED));
    Ok(finding)
}
