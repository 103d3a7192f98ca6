//! Figures of smoke and of pressure fields.

use eddylab_formats::format;
use eddylab_lab::record::{Pressure, Still};

use super::group::group_by_key;
use crate::figures::{Body, Figure, Panel, Panels};

/// The first few stills of one scene, side by side.
pub(super) fn stills(stills: &[&Still], [name, title, caption]: [&str; 3]) -> Option<Figure> {
    let stills = Vec::from_iter(stills.iter().copied().filter(|still| still.picture.is_some()));
    let (first, stills) = (&stills.first()?.case, &stills[..stills.len().min(12)]);
    let has_rivals = stills.iter().any(|still| still.case.backend != first.backend);
    let panel = |still: &&Still| {
        let backend = if has_rivals { format!("{}, ", still.case.backend) } else { String::new() };
        Some(Panel::picture(
            format!("{backend}frame {}", still.case.frames),
            still.picture.clone()?,
        ))
    };
    let columns = if stills.len() > 3 { stills.len().div_ceil(2).min(4) } else { stills.len() };
    let body = Body::Panels(Panels { columns, panels: stills.iter().map(panel).collect() });
    let solver = match (first.tolerance, first.cap) {
        _ if has_rivals => String::new(),
        (Some(tolerance), _) => {
            format!(", solved by {} to a relative residual of {tolerance}", first.backend)
        }
        (_, cap) => format!(", with at most {} iterations of {}", cap.unwrap_or(0), first.backend),
    };
    let caption = format!("{caption} The grid is {}{solver}.", format::grid(&first.grid));
    let seeds = group_by_key(stills, |own| own.case.seed).len();
    Some(
        Figure::new(name, title, caption, body)
            .with_seeds(crate::words::seeds([seeds].into_iter())),
    )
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
    let body = Body::Panels(Panels { columns, panels });
    Some(Figure::new(
        "truncated-pressures",
        "Truncated pressures beside the exact one",
        caption,
        body,
    ))
}
