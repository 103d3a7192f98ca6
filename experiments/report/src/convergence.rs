//! How the methods converge on one system.

use eddylab_lab::paper::experiment;
use eddylab_lab::record::{Curve, Point, Pressure, Records, Status};
use maud::html;

use super::Section;
use super::group::group_by_key;
use crate::figures::{Axis, Body, Figure, HOLLOW, Lines, Mark, Panel, Panels, Scale, Series};
use eddylab_formats::format;

/// An axis label, and the value to plot for each point of a curve.
pub(super) type Quantity = (&'static str, fn(&Point) -> f64);
pub(super) const TIME: Quantity = ("time (ms)", |point| 1e3 * point.seconds());
pub(super) const ERROR: Quantity = ("relative error of the pressure", |point| point.error.into());
pub(super) const ITERATIONS: Quantity = ("iterations", |point| point.iterations as f64);
pub(super) const RESIDUAL: Quantity = ("relative residual", |point| point.relative_residual.into());

/// The curves of the reproduction on one scene.
pub(super) fn on<'a>(records: Records<'a>, scene: &str) -> Vec<&'a Curve> {
    records
        .curves(experiment::CURVES)
        .into_iter()
        .filter(|curve| curve.case.scene == scene)
        .collect()
}

/// Plots several methods on one system. Methods that do not apply are named in the caption.
pub(super) fn curves(
    curves: &[&Curve],
    [x, y]: [Quantity; 2],
    [name, title]: [&str; 2],
) -> Option<Figure> {
    let Curve { case, implementation, .. } = curves.first()?;
    let mut caption = format!(
        "Frame {} of “{}” at {}, in {} on the {} code, without the set-up. Anything below 10⁻¹² is drawn there. ",
        case.lead_in,
        case.scene,
        format::grid(&case.grid),
        case.precision.name(),
        implementation.name()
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
        marks.last_mut()?.flaw = is_short.then(|| HOLLOW.to_owned());
        Some(Series::new(curve.case.backend.clone(), marks))
    };
    let series = curves.iter().filter_map(series).collect();
    let body = Body::Lines(Lines {
        x: Axis::new(x.0, Scale::Log),
        y: Axis::new(y.0, Scale::Log).cut_off(1e-12),
        series,
    });
    Some(Figure::new(name, title, caption, body))
}

pub(super) fn section(records: Records) -> Section {
    let figures = [
        curves(
            &on(records, "smoke"),
            [ITERATIONS, RESIDUAL],
            ["residual-by-iteration", "Residual against iteration"],
        ),
        curves(
            &on(records, "smoke"),
            [TIME, RESIDUAL],
            ["residual-by-time", "Residual against time"],
        ),
        pressures(records.pressures(experiment::EARLY)),
    ];
    let text = html! { p { "Each method starts from zero on the same system, except the paper's, which starts from the advected pressure." } };
    Section::new("Convergence", text, figures.into_iter().flatten().collect())
}

/// A figure of pressure fields: a row for each iteration cap, ending with the exact pressure.
pub(super) fn pressures(mut pressures: Vec<&Pressure>) -> Option<Figure> {
    pressures.retain(|own| !own.values.is_empty());
    let first = &pressures.first()?.case;
    pressures.retain(|own| {
        (&own.case.scene, &own.case.grid, own.case.seed) == (&first.scene, &first.grid, first.seed)
    });
    let (truncated, exact): (Vec<_>, Vec<_>) =
        pressures.into_iter().take(48).partition(|pressure| pressure.case.cap.is_some());
    let panel = |Pressure { case, values, .. }: &Pressure| {
        let label = case
            .cap
            .map_or("exact".to_owned(), |cap| format!("{}, {cap} iterations", case.backend));
        Some(Panel::field(label, [case.grid[0], case.grid[1]], values.clone()))
    };
    let rows = group_by_key(truncated, |pressure| pressure.case.cap);
    let columns = rows.first()?.1.len() + exact.len();
    let panels =
        rows.iter().flat_map(|row| row.1.iter().chain(&exact).copied().map(panel)).collect();
    let caption = "Each panel has its own scale, so compare the peaks as well as the shapes.";
    Some(Figure::new(
        "truncated-pressures",
        "Truncated pressures beside the exact one",
        caption,
        Body::Panels(Panels { columns, panels }),
    ))
}
