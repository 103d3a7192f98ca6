//! What to use instead of the paper's method.

use eddylab_lab::paper::{METHOD, experiment};
use eddylab_lab::record::{Code, Records, Run};
use maud::{Markup, html};

use super::Section;
use super::convergence::{ERROR, TIME, curves};
use super::group::{Group, divergence, gather, groups, show, solve_time};
use crate::format;
use crate::table::Table;

pub(super) fn section(records: Records) -> Section {
    let groups = groups(records.runs(experiment::INSTEAD));
    let text = html! {
        p {
            "The paper stops after a few sweeps because a converged pressure cost too much. Here that shortcut runs \
             beside solves to a relative residual of 10⁻⁴, in f32 and in closed loop. A plain sweep is the time of one \
             scalar Gauss-Seidel sweep on the same grid. The obstacles stand still, so set-up happens once and \
             does not count."
        }
        @for (scene, groups) in gather(&groups, |group| group.case.scene.clone()) { (advice(&scene, &groups).unwrap_or_default()) }
    };
    let figures = [
        curves(
            records,
            "smoke",
            [TIME, ERROR],
            ["work-precision", "Work and precision in an empty box"],
        ),
        curves(
            records,
            "obstacles",
            [TIME, ERROR],
            ["work-precision-obstacles", "Work and precision among obstacles"],
        ),
    ];
    Section { title: "What to use instead", text, figures: figures.into_iter().flatten().collect() }
}

fn advice(scene: &str, groups: &[&Group]) -> Option<Markup> {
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
            format::number(group.estimate(divergence).0),
            group.flaw().unwrap_or_default(),
        ]);
    }
    let converged =
        groups.iter().filter(|group| group.case.tolerance.is_some() && group.flaw().is_none());
    let best = converged.min_by(|a, b| a.estimate(time).0.total_cmp(&b.estimate(time).0));
    Some(html! {
        p {
            b { @if scene == "smoke" { "In an empty box" } @else { "Among obstacles" } }
            @match best {
                Some(best) => {
                    b { ", use " code { (best.case.backend) } "." }
                    " It takes " (show(paper.advantage(best, time), "×")) " the time of the paper's method, both tuned, and leaves "
                    (show(best.advantage(paper, divergence), "×")) " less divergence."
                }
                None => ", no method converged in every frame.",
            }
        }
        (table.without_empty_columns())
    })
}
