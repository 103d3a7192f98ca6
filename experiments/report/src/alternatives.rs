//! What to use instead of the paper's method.

use eddylab_lab::paper::{METHOD, experiment};
use eddylab_lab::record::{Code, Records, Run};
use maud::{Markup, html};

use super::Section;
use super::convergence::{ERROR, TIME, curves, on};
use super::group::{Group, divergence, group_by_key, groups, show, solve_time};
use eddylab_formats::format;
use eddylab_formats::table::Table;

pub(super) fn section(records: Records) -> Section {
    let groups = groups(records.runs(experiment::INSTEAD));
    let advice: Vec<_> = group_by_key(&groups, |group| &group.case.scene)
        .into_iter()
        .filter_map(|(scene, own)| Some((scene, advice(scene, &own)?)))
        .collect();
    let text = html! {
        p {
            "The paper stops after a few sweeps because a converged pressure cost too much. Here that shortcut is compared with solves to a relative residual of 10⁻⁴, in f32 and in closed loop. A plain sweep is the time of one \
             scalar Gauss-Seidel sweep on the same grid. The obstacles stand still, so set-up happens once and \
             does not count."
        }
        @for (_, (words, table)) in &advice { (words) (table) }
    };
    let figures = [
        curves(
            &on(records, "smoke"),
            [TIME, ERROR],
            ["work-precision", "Work and precision in an empty box"],
        ),
        curves(
            &on(records, "obstacles"),
            [TIME, ERROR],
            ["work-precision-obstacles", "Work and precision among obstacles"],
        ),
    ];
    let section =
        Section::new("What to use instead", text, figures.into_iter().flatten().collect());
    let name = |scene: &str| if scene == "smoke" { "instead" } else { "instead-obstacles" };
    advice
        .into_iter()
        .fold(section, |section, (scene, (_, table))| section.exporting(name(scene), table))
}

fn advice(scene: &str, groups: &[&Group]) -> Option<(Markup, Table)> {
    let paper = *groups.iter().find(|group| group.case.backend == METHOD)?;
    let (time, sweep) = (
        solve_time(Code::Tuned),
        paper.estimate(|run| 1e3 * run.seconds_per_iteration(Code::Plain)).0,
    );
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
    for group in groups {
        let [tuned, plain] =
            [Code::Tuned, Code::Plain].map(|code| group.estimate(solve_time(code)).0);
        table.add([
            group.case.backend.clone(),
            format::number(group.estimate(Run::iterations).0),
            format::seconds(1e-3 * tuned),
            format::number(tuned / sweep),
            format::seconds(1e-3 * plain),
            format::bytes(
                group.estimate(|run| run.peak_bytes.last().map_or(f64::NAN, |own| own.1 as f64)).0,
            ),
            format::number(group.estimate(divergence).0),
            group.flaw().unwrap_or_default(),
        ]);
    }
    let converged =
        groups.iter().filter(|group| group.case.tolerance.is_some() && group.flaw().is_none());
    let best = converged.min_by(|a, b| a.estimate(time).0.total_cmp(&b.estimate(time).0));
    let words = html! {
        p {
            b { @if scene == "smoke" { "In an empty box" } @else { "Among obstacles" } }
            @match best {
                Some(best) => {
                    b { ", use " code { (best.case.backend) } "." }
                    " It takes " (show(paper.paired_ratio(best, time), "×")) " the time of the paper's method, both tuned, and leaves "
                    (show(best.paired_ratio(paper, divergence), "×")) " less divergence."
                }
                None => ", no method converged in every frame.",
            }
        }
    };
    Some((words, table.without_empty_columns()))
}
