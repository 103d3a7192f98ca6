//! What to use instead of the paper's method.

use eddylab_formats::format;
use eddylab_formats::table::Table;
use eddylab_lab::paper::{METHOD, experiment};
use eddylab_lab::record::{Code, Records, Run};
use maud::html;

use crate::Section;
use crate::curves::{self, Curves};
use crate::group::{Group, ValueWithInterval, divergence, group_by_key, groups, show, solve_time};
use crate::words::{listed, span, times};

/// The paper's shortcut on one scene, beside converged solves.
struct Choice<'a> {
    place: &'static str,
    groups: Vec<&'a Group<'a>>,
    paper: &'a Group<'a>,
    /// The fastest that converged, its time over the paper's, and the paper's divergence over its own.
    best: Option<(&'a str, [ValueWithInterval; 2])>,
}

fn choices<'a>(all: &'a [Group]) -> Vec<Choice<'a>> {
    let (scenes, time) = (group_by_key(all, |own| &own.case.scene), solve_time(Code::Tuned));
    let choices = scenes.into_iter().filter_map(|(scene, groups)| {
        let paper = *groups.iter().find(|own| own.case.backend == METHOD)?;
        let converged =
            groups.iter().filter(|own| own.case.tolerance.is_some() && own.flaw().is_none());
        let best = converged.min_by(|a, b| a.estimate(time).0.total_cmp(&b.estimate(time).0));
        let best = best.map(|own| {
            (
                &*own.case.backend,
                [paper.paired_ratio(own, time), own.paired_ratio(paper, divergence)],
            )
        });
        Some(Choice {
            place: if scene == "smoke" { "in an empty box" } else { "among obstacles" },
            groups,
            paper,
            best,
        })
    });
    choices.collect()
}

/// One sentence for all the scenes.
pub(super) fn advice(records: Records) -> Option<String> {
    let groups = groups(records.runs(experiment::INSTEAD));
    let choices = choices(&groups);
    let bests = Vec::from_iter(choices.iter().filter_map(|own| Some((own.place, own.best?))));
    bests.first()?;
    Some(format!(
        "Instead, use {}: for {} the time of {} of the paper's sweeps, they leave {} less divergence.",
        listed(bests.iter().map(|own| format!("`{}` {}", own.1.0, own.0))),
        listed(bests.iter().map(|own| times(own.1.1[0].0))),
        choices[0].paper.case.cap?,
        span(bests.iter().map(|own| own.1.1[1].0), times),
    ))
}

impl Choice<'_> {
    fn finding(&self) -> String {
        let sweeps = self.paper.case.cap.unwrap_or(0);
        self.best.map_or(format!("No method converged in every frame {}.", self.place), |(backend, ratios)| {
            let [time, left] = ratios.map(|own| show(own, "×"));
            format!("Use `{backend}` {}. It takes {time} the time of {sweeps} of the paper's sweeps, both tuned, and leaves {left} less divergence.", self.place)
        })
    }

    fn table(&self) -> Table {
        let sweep = self.paper.estimate(|run| 1e3 * run.seconds_per_iteration(Code::Plain)).0;
        let mut table = Table::new(&[
            "Backend",
            "Iterations",
            "Tuned solve",
            "In plain sweeps",
            "Plain solve",
            "Peak memory",
            "Divergence left (1/s)",
            "Note",
        ]);
        for group in &self.groups {
            let [tuned, plain] =
                [Code::Tuned, Code::Plain].map(|code| group.estimate(solve_time(code)).0);
            table.add([
                group.case.backend.clone(),
                format::number(group.estimate(Run::iterations).0),
                format::seconds(1e-3 * tuned),
                format::number(tuned / sweep),
                format::seconds(1e-3 * plain),
                format::bytes(
                    group
                        .estimate(|run| run.peak_bytes.last().map_or(f64::NAN, |own| own.1 as f64))
                        .0,
                ),
                format::number(group.estimate(divergence).0),
                group.flaw().unwrap_or_default(),
            ]);
        }
        table.without_empty_columns()
    }
}

pub(super) fn section(records: Records) -> Option<Section> {
    let groups = groups(records.runs(experiment::INSTEAD));
    let choices = Some(choices(&groups)).filter(|own| !own.is_empty())?;
    let on = |scene| {
        Curves::by_backend(
            records.curves(experiment::CURVES).into_iter().filter(|own| own.case.scene == scene),
        )
    };
    let (empty, obstacles) = (on("smoke"), on("obstacles"));
    let figures = [
        curves::figure(
            &obstacles,
            ["time", "error"],
            ["work-precision-obstacles", "Error against time, among obstacles"],
        ),
        curves::figure(
            &empty,
            ["iterations", "residual"],
            ["residual-by-iterations", "Residual against iterations"],
        )
        .map(|own| own.folded()),
    ];
    let findings = choices.iter().map(Choice::finding).collect();
    let mut section = Section::of_findings(
        "What to use instead",
        findings,
        figures.into_iter().flatten().collect(),
    );
    section = section.with_details(html! { p {
        "The paper stops after a few sweeps because a converged pressure cost too much. Here that shortcut is compared with \
         solves to a relative residual of 10⁻⁴, in f32 and in closed loop. A plain sweep is the time of one scalar \
         Gauss-Seidel sweep on the same grid. The obstacles stand still, so set-up happens once and does not count."
    } });
    for choice in &choices {
        let name = if choice.paper.case.scene == "smoke" { "instead" } else { "instead-obstacles" };
        section = section
            .with_details(html! { p { "Each solve " (choice.place) ":" } })
            .with_table(name, choice.table());
    }
    let factors = curves::table(&[], empty.iter().map(|own| (Vec::new(), own)));
    Some(
        section
            .with_details(html! { p { "On one system in the empty box. " (curves::FACTOR) } })
            .with_table("convergence", factors),
    )
}
