//! The render pass: upload and draw, over screen sizes and layer counts.

use eddylab_formats::format;
use eddylab_formats::table::Table;
use eddylab_lab::paper::experiment;
use eddylab_lab::record::{Code, Draw, Technique};
use eddylab_lab::statistics::median;
use maud::html;

use super::Evidence;
use super::reasons::shown;
use crate::Section;
use crate::caveats::SOFTWARE;
use crate::figures::{Mark, Scale, Series};
use crate::group::group_by_key;
use crate::plots::lines;

pub(super) const ID: &str = "slices-cheaper";

fn layers(draw: &Draw) -> usize {
    draw.case.grid.get(2).copied().unwrap_or(1)
}

fn screen(draw: &Draw) -> String {
    format::grid(&draw.case.screen.unwrap_or_default())
}

fn table(draws: &[&Draw]) -> Table {
    let mut table = Table::new(&["screen", "layers", "technique", "upload", "draw", "note"]);
    for draw in draws {
        let times = [&draw.upload, &draw.draw]
            .map(|own| format::seconds(median(own.iter().map(|&time| time as f64 * 1e-9))));
        let is_software = draw.graphics.as_ref().is_some_and(|own| own.software);
        let note = draw
            .status
            .flaw()
            .unwrap_or(if is_software { "software-rendered" } else { "" }.to_owned());
        table.add(
            [screen(draw), layers(draw).to_string(), draw.case.backend.clone()]
                .into_iter()
                .chain(times)
                .chain([note]),
        );
    }
    table.without_empty_columns()
}

pub(super) fn section(evidence: &Evidence) -> Section {
    let mut draws = evidence.records.draws(experiment::RENDERING);
    let drawn = draws.iter().filter(|draw| !draw.draw.is_empty()).max_by_key(|draw| draw.case.seed);
    let Some((judged, graphics)) = drawn.and_then(|&draw| Some((draw, draw.graphics.as_ref()?)))
    else {
        let flaw = draws.iter().find_map(|draw| draw.status.flaw());
        let reason = flaw
            .as_ref()
            .map_or("it was not part of the run", |flaw| flaw.trim_start_matches("failed: "));
        return Section::of_findings(
            "",
            vec![format!("It was not measured: {reason}.")],
            Vec::new(),
        );
    };
    draws.retain(|draw| draw.case.seed == 0);
    draws.sort_by_key(|draw| (draw.case.screen, layers(draw)));
    let alike = draws.iter().filter(|draw| draw.case.screen == judged.case.screen);
    let series = group_by_key(alike, |draw| &draw.case.backend).into_iter().map(|(name, own)| {
        Series::new(
            name,
            own.iter()
                .map(|draw| Mark::at(layers(draw) as f64, 1e3 * median(draw.seconds())))
                .collect(),
        )
    });
    let caption = format!(
        "Medians, for {} texels a layer on {} pixels.",
        format::grid(&judged.case.grid[..2]),
        screen(judged)
    );
    let words = ["render-time-by-layers", "The time to upload and draw", &caption];
    let mut figure =
        lines(words, ("layers", Scale::Doubling), "upload and draw (ms)", series.collect());
    figure.warning = graphics.software.then_some(SOFTWARE);
    let ratio = shown(evidence.headline(ID, Technique::RayMarch.name(), Code::Tuned));
    let findings = vec![
        format!("With {} layers, ray marching takes {ratio} the time of blending.", layers(judged)),
        format!("That is on {graphics}."),
    ];
    let text = html! { p {
        "Slices are a texture each, blended from the back. A ray marches through the same samples from the front, and \
         stops once it is opaque. The two give the same picture."
    } };
    Section::of_findings("", findings, vec![figure])
        .with_details(text)
        .with_table("render-pass", table(&draws))
}
