//! The counterparts of the paper's three pictures.

use eddylab_lab::paper::experiment;
use eddylab_lab::record::{Records, Still};
use maud::html;

use super::Section;
use crate::figures::{Body, Figure, Panel, Panels};
use eddylab_formats::format;

pub(super) fn section(records: Records) -> Section {
    let pictures = [
        (
            "dissolve",
            "The picture dissolves",
            "What is darker than average rises, and what is brighter sinks.",
        ),
        (
            "vortices",
            "Smoke with vortices",
            "Three steady sources, with the buoyancy reversed so that smoke rises.",
        ),
        ("touch", "Touches add smoke", "Two fingers at once, which move towards each other."),
    ];
    let figure = |(scene, title, caption): (&str, &str, &str)| {
        let mut stills = records.stills(experiment::PICTURES);
        stills.retain(|still| still.case.scene == scene);
        figure(&stills, [scene, title, &format!("{caption} The pressure is converged.")])
    };
    Section::new(
        "The paper's pictures",
        html! {},
        pictures.into_iter().filter_map(figure).collect(),
    )
}

/// The first few stills, side by side.
pub(super) fn figure(stills: &[&Still], [name, title, caption]: [&str; 3]) -> Option<Figure> {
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
    let columns = if stills.len() > 4 { stills.len().div_ceil(2).min(4) } else { stills.len() };
    let body = Body::Panels(Panels { columns, panels: stills.iter().map(panel).collect() });
    Some(Figure::new(
        format!("picture-{name}"),
        title,
        format!("{caption} The grid is {}.", format::grid(&first.grid)),
        body,
    ))
}
