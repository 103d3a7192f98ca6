//! The convergence curves of a user's experiment, on one machine.

use eddylab_lab::record::{Curve, Measurement, Plot, Record};
use maud::html;
use serde_json::json;

use super::curves::{self, Curves};
use super::group::{Group, group_by_key};
use super::settings::{self, axes, axis};
use super::winner::{self, Contest, Cost};
use super::{Report, Section, caveats};
use crate::figures::Figure;

/// The most figures of one kind, and series in each.
const MOST_FIGURES: usize = 8;
const MOST_SERIES: usize = 16;

struct Measured<'a> {
    curve: &'a Curve,
    settings: Vec<String>,
    is_software: bool,
}

/// Curves that differ only along one axis.
struct Panel<'a> {
    first: &'a Measured<'a>,
    series: Vec<Curves<'a>>,
    /// The axes along which other panels differ from it.
    varying: Vec<usize>,
}

impl Panel<'_> {
    fn described(&self) -> String {
        let (names, values) = (axes(), &self.first.settings);
        let words = self.varying.iter().filter(|&&n| !values[n].is_empty());
        Vec::from_iter(words.map(|&n| format!("{} {}", names[n], values[n]))).join(", ")
    }
}

fn panels<'a>(all: &'a [Measured], series: &str) -> Vec<Panel<'a>> {
    let Some(along) = axis(series) else { return Vec::new() };
    let is_fixed = |&n: &usize| n != along && !["cap", "tolerance"].contains(&axes()[n]);
    let varies = |&n: &usize| all.iter().any(|own| own.settings[n] != all[0].settings[n]);
    let varying = Vec::from_iter((0..axes().len()).filter(is_fixed).filter(varies));
    let panel = |(_, same): (_, Vec<&'a Measured>)| {
        let line = |(value, own): (&String, Vec<&&'a Measured>)| {
            Curves::new(settings::series_name(series, value), own.into_iter().map(|own| own.curve))
        };
        let series =
            group_by_key(&same, |own| &own.settings[along]).into_iter().map(line).collect();
        Panel { first: same[0], series, varying: varying.clone() }
    };
    group_by_key(all, |own| Vec::from_iter(varying.iter().map(|&n| &own.settings[n])))
        .into_iter()
        .map(panel)
        .collect()
}

fn figures(all: &[Measured], plot: &Plot) -> Vec<Figure> {
    let mut panels = panels(all, &plot.series);
    let (count, firsts) =
        (panels.len(), Vec::from_iter(panels.iter().map(|own| &own.first.settings[..])));
    let figure = |panel: &mut Panel| {
        if panel.series.iter().any(|own| plot.look.only.contains(&own.name)) {
            panel.series.retain(|own| plot.look.only.contains(&own.name));
        }
        let (shown, described) =
            (&panel.series[..panel.series.len().min(MOST_SERIES)], panel.described());
        let name =
            plot.name.clone() + &settings::suffix(&panel.first.settings, &firsts, &panel.varying);
        let mut figure = curves::figure(shown, [&plot.x, &plot.y], [&name, &plot.title])?;
        let remarks = [
            (!described.is_empty(), format!(" With {described}.")),
            (plot.series != "backend", format!(" The series differ in their {}.", plot.series)),
            (count > MOST_FIGURES, format!(" Only {MOST_FIGURES} of {count} settings are drawn.")),
            (
                panel.series.len() > MOST_SERIES,
                format!(" Only {MOST_SERIES} of {} series are drawn.", panel.series.len()),
            ),
        ];
        figure.caption.extend(remarks.into_iter().filter(|own| own.0).map(|own| own.1));
        figure.warning = all.iter().any(|own| own.is_software).then_some(caveats::SOFTWARE);
        figure.restyle(&plot.look);
        Some(figure)
    };
    panels.iter_mut().take(MOST_FIGURES).filter_map(figure).collect()
}

/// Which backend reaches the tolerance first. A software adapter's times do not count.
fn findings(panels: &[Panel]) -> Vec<String> {
    let reached = Vec::from_iter(
        panels.iter().map(|own| Vec::from_iter(own.series.iter().map(Curves::reached))),
    );
    let contests = panels.iter().zip(&reached).filter_map(|(panel, reached)| {
        let groups = Vec::from_iter(
            reached.iter().map(|own| Group { case: &own[0].case, runs: own.iter().collect() }),
        );
        let tolerance = groups[0].case.tolerance?;
        (groups.len() > 1 && groups.iter().all(|own| own.case.tolerance == Some(tolerance)))
            .then_some(())?;
        let (rivals, setting) = (Vec::from_iter(&groups), panel.described());
        Some(
            match !panel.first.is_software && reached.iter().flatten().any(|own| own.seconds > 0.0)
            {
                true => {
                    Contest::new(Cost::Time, setting, &rivals, |own| [own.seconds, own.iterations])
                }
                false => Contest::new(Cost::Iterations, setting, &rivals, |own| {
                    [own.iterations, f64::NAN]
                }),
            },
        )
    });
    let extremes = panels.first().and_then(|first| {
        let place = if panels.len() > 1 {
            format!(" That is with {}.", first.described())
        } else {
            String::new()
        };
        Some(curves::extremes(&first.series)? + &place)
    });
    winner::findings(&Vec::from_iter(contests)).into_iter().chain(extremes).collect()
}

/// Adds the curves among the `records` of one experiment. Any of the `plots` that cannot be drawn
/// goes in `missing`.
pub(super) fn add_to(
    report: &mut Report,
    records: &[&Record],
    plots: &[Plot],
    suffix: &str,
    missing: &mut Vec<String>,
) {
    let all = Vec::from_iter(records.iter().filter_map(|record| {
        let Measurement::Curve(curve) = &record.measurement else { return None };
        let settings = settings::of("", &curve.case, record.adapter.as_ref(), curve.implementation);
        Some(Measured { curve, settings, is_software: record.is_software() })
    }));
    if all.is_empty() {
        return;
    }
    let mut drawn = Vec::new();
    for plot in plots.iter().filter(|plot| plot.is_curve()) {
        let own = figures(&all, plot);
        let series = Vec::from_iter(
            panels(&all, &plot.series).into_iter().flat_map(|own| own.series).map(|own| own.name),
        );
        missing.extend(caveats::of_plot(plot, !own.is_empty(), |name| {
            series.iter().any(|own| own == name)
        }));
        drawn.extend(own);
    }
    if !plots.iter().any(Plot::is_curve) {
        let usual = [Plot::of("iterations", "residual"), Plot::of("time", "error")];
        drawn.extend(usual.iter().flat_map(|plot| figures(&all, plot)));
    }
    drawn.iter_mut().for_each(|figure| figure.name += suffix);
    let panels = panels(&all, "backend");
    let (varying, names) = (&panels[0].varying, axes());
    let rows = || panels.iter().flat_map(|panel| panel.series.iter().map(move |own| (panel, own)));
    let cells =
        |panel: &Panel| Vec::from_iter(varying.iter().map(|&n| panel.first.settings[n].clone()));
    let table = curves::table(
        &Vec::from_iter(varying.iter().map(|&n| names[n])),
        rows().map(|own| (cells(own.0), own.1)),
    );
    let is_software = all.iter().any(|own| own.is_software);
    let legend = format!(
        "{}{}",
        curves::FACTOR,
        if is_software { " The times of a software adapter say nothing of a GPU." } else { "" }
    );
    report.list("curves", rows().map(|(_, own)| {
        let (Curve { case, implementation, .. }, [usual, least, greatest]) = (own.curves[0], own.factors());
        json!({
            "experiment": records[0].experiment, "backend": case.backend, "scene": case.scene, "grid": case.grid,
            "precision": case.precision, "device": case.device(), "implementation": implementation, "curves": own.curves.len(),
            "convergence_factor": usual, "convergence_factor_range": [least, greatest], "failure": own.failure(),
        })
    }));
    let section = Section {
        text: html! { (table.first(200)) p { (legend) } },
        ..Section::of_findings("Convergence", findings(&panels), drawn)
    };
    report.announce(section.exporting(format!("convergence{suffix}"), table.clone()));
    report.text += &format!("{}{legend}\n\n", table.first(60));
}
