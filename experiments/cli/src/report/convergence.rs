//! How the methods converge on one system.

use eddylab_lab::paper::experiment;
use eddylab_lab::record::{Curve, Point, Pressure, Records, Status};
use maud::html;

use super::Section;
use super::group::gather;
use crate::figures::{Axis, Body, Figure, Lines, Mark, Panel, Panels, Scale, Series};
use crate::format;

/// Something to plot of each point of a curve.
pub(super) type Quantity = (&'static str, fn(&Point) -> f64);
pub(super) const TIME: Quantity = ("time (ms)", |point| 1e3 * point.seconds());
pub(super) const ERROR: Quantity = ("relative error of the pressure", |point| point.error.into());
const ITERATIONS: Quantity = ("iterations", |point| point.iterations as f64);
const RESIDUAL: Quantity = ("relative residual", |point| point.relative_residual.into());

/// Every method on the system of one scene. Those that do not apply are named in the caption.
pub(super) fn curves(
    records: Records,
    scene: &str,
    [x, y]: [Quantity; 2],
    [name, title]: [&str; 2],
) -> Option<Figure> {
    let mut curves = records.curves(experiment::CURVES);
    curves.retain(|curve| curve.case.scene == scene);
    let case = &curves.first()?.case;
    let mut caption = format!(
        "Frame {} of “{scene}” at {}, in f64 on the tuned code, without the set-up. Anything below 10⁻¹² is drawn there. ",
        case.lead_in,
        format::grid(&case.grid)
    );
    let series = |curve: &&Curve| {
        if let Status::Failed(reason) = &curve.status {
            caption += &format!("Not shown: {}. ", reason.replace('`', ""));
        }
        let mut marks: Vec<Mark> =
            curve.points.iter().map(|point| Mark::at(x.1(point), y.1(point))).collect();
        let is_short = curve.case.tolerance.is_some_and(|tolerance| {
            curve.points.iter().all(|point| f64::from(point.relative_residual) > tolerance)
        });
        marks.last_mut()?.flaw = is_short.then(|| "stopped short of the tolerance".to_owned());
        Some(Series { backend: curve.case.backend.clone(), marks })
    };
    let series = curves.iter().filter_map(series).collect();
    let body = Body::Lines(Lines {
        x: Axis::new(x.0, Scale::Log),
        y: Axis::new(y.0, Scale::Log).cut_off(1e-12),
        series,
    });
    Some(Figure { name: name.to_owned(), title: title.to_owned(), caption, body })
}

pub(super) fn section(records: Records) -> Section {
    let figures = [
        curves(
            records,
            "smoke",
            [ITERATIONS, RESIDUAL],
            ["residual-by-iteration", "Residual against iteration"],
        ),
        curves(records, "smoke", [TIME, RESIDUAL], ["residual-by-time", "Residual against time"]),
        pressures(records),
    ];
    let text = html! { p { "Each method starts from zero on the same system, except the paper's, which starts from the advected pressure." } };
    Section { title: "Convergence", text, figures: figures.into_iter().flatten().collect() }
}

/// A row for each cap, which ends with the exact pressure.
fn pressures(records: Records) -> Option<Figure> {
    let (truncated, exact): (Vec<_>, Vec<_>) = records
        .pressures(experiment::EARLY)
        .into_iter()
        .partition(|pressure| pressure.case.cap.is_some());
    let panel = |Pressure { case, values, .. }: &Pressure| {
        let label = case
            .cap
            .map_or("exact".to_owned(), |cap| format!("{}, {cap} iterations", case.backend));
        Some(Panel::field(label, [case.grid[0], case.grid[1]], values.clone()))
    };
    let rows = gather(truncated, |pressure| pressure.case.cap);
    let columns = rows.first()?.1.len() + exact.len();
    let panels =
        rows.iter().flat_map(|row| row.1.iter().chain(&exact).copied().map(panel)).collect();
    Some(Figure {
        name: "truncated-pressures".to_owned(),
        title: "Truncated pressures beside the exact one".to_owned(),
        caption: "All start from zero. Each panel has its own scale, so compare the peaks as well as the shapes.".to_owned(),
        body: Body::Panels(Panels { columns, panels }),
    })
}
