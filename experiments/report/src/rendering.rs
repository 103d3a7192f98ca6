//! The render pass: upload and draw, over screen sizes and layer counts.

use eddylab_lab::paper::experiment;
use eddylab_lab::record::{Draw, Records};
use eddylab_lab::statistics::median;
use maud::html;

use super::Section;
use super::caveats::SOFTWARE;
use super::cost::lines;
use super::group::group_by_key;
use crate::figures::{Mark, Scale, Series};
use eddylab_formats::format;
use eddylab_formats::table::Table;

/// Describes the graphics device and its timer, or gives the reason why nothing was drawn.
pub(super) fn describe(draws: &[&Draw]) -> Result<String, String> {
    let Some(graphics) =
        draws.iter().find(|draw| !draw.draw.is_empty()).and_then(|draw| draw.graphics.as_ref())
    else {
        let flaw = draws.iter().find_map(|draw| draw.status.flaw());
        return Err(flaw.map_or("it was not part of the run".to_owned(), |flaw| {
            flaw.trim_start_matches("failed: ").to_owned()
        }));
    };
    Ok(graphics.to_string())
}

fn seconds(times: &[u64]) -> f64 {
    median(times.iter().map(|&time| time as f64 * 1e-9))
}

pub(super) fn section(records: Records) -> Section {
    let mut draws = records.draws(experiment::RENDERING);
    let how = match describe(&draws) {
        Ok(how) => how,
        Err(reason) => {
            return Section::new(
                "The render pass",
                html! { p { "It was not measured: " (reason) "." } },
                Vec::new(),
            );
        }
    };
    let layers = |draw: &Draw| draw.case.grid.get(2).copied().unwrap_or(1);
    draws.retain(|draw| draw.case.seed == 0);
    draws.sort_by_key(|draw| (draw.case.screen, layers(draw)));
    let screen = |draw: &Draw| format::grid(&draw.case.screen.unwrap_or_default());
    let mut table = Table::new(&["screen", "layers", "technique", "upload", "draw", "note"]);
    for draw in &draws {
        let times = [&draw.upload, &draw.draw].map(|times| format::seconds(seconds(times)));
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
    let is_software = draws.iter().flat_map(|draw| &draw.graphics).any(|own| own.software);
    let figure = |[name, title, y]: [&str; 3],
                  key: &dyn Fn(&Draw) -> String,
                  times: fn(&Draw) -> &Vec<u64>| {
        let series = group_by_key(&draws, |draw| key(draw)).into_iter().map(|(name, own)| {
            let mark = |(count, own): (usize, Vec<&&Draw>)| {
                Mark::at(count as f64, 1e3 * median(own.iter().map(|draw| seconds(times(draw)))))
            };
            Series::sorted(
                name,
                group_by_key(own, |draw| layers(draw)).into_iter().map(mark).collect(),
            )
        });
        let mut figure =
            lines([name, title, "Medians."], ("layers", Scale::Doubling), y, series.collect());
        figure.warning = is_software.then_some(SOFTWARE);
        figure
    };
    let figures = vec![
        figure(
            ["draw-by-layers", "Time to draw", "draw (ms)"],
            &|draw| format!("{}, {}", draw.case.backend, screen(draw)),
            |draw| &draw.draw,
        ),
        figure(
            ["upload-by-layers", "Time to upload", "upload (ms)"],
            &|draw| draw.case.backend.clone(),
            |draw| &draw.upload,
        ),
    ];
    let (table, grid) = (
        table.without_empty_columns(),
        draws.first().map(|draw| format::grid(&draw.case.grid[..2])),
    );
    let text = html! {
        p {
            "Layers of " (grid.unwrap_or_default()) " texels, on " (how) ". Slices are a texture each, blended from the back. A ray marches \
             through the same samples from the front, and stops once it is opaque. The two give the same picture."
        }
        (table)
    };
    Section::new("The render pass", text, figures).exporting("render-pass", table)
}
