//! The counterparts of the paper's three pictures.

use eddylab_lab::paper::experiment;
use eddylab_lab::record::{Records, Still};
use maud::html;

use super::Section;
use crate::figures::{Body, Figure, Panel, Panels};
use crate::format;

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
        let caption = format!(
            "{caption} The grid is {}, with a converged pressure.",
            format::grid(&stills.first()?.case.grid)
        );
        let panel = |still: &&Still| {
            Some(Panel::picture(format!("frame {}", still.case.frames), still.picture.clone()))
        };
        let columns = if stills.len() > 4 { stills.len().div_ceil(2) } else { stills.len() };
        let body = Body::Panels(Panels { columns, panels: stills.iter().map(panel).collect() });
        Some(Figure { name: format!("picture-{scene}"), title: title.to_owned(), caption, body })
    };
    Section {
        title: "The paper's pictures",
        text: html! {},
        figures: pictures.into_iter().filter_map(figure).collect(),
    }
}
