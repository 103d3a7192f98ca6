//! The paper's question on a GPU: does its warm start help there?

use eddylab_lab::paper::{GPU_METHOD, experiment};
use eddylab_lab::record::{Code, Records, Run};

use serde_json::{Value, json};

use super::caveats::SOFTWARE;
use super::group::{Group, ValueWithInterval, divergence, group_by_key, groups, show, solve_time};
use super::plots::{self, DIVERGENCE};
use super::{Report, Section};
use crate::figures::{Axis, Scale};
use eddylab_formats::format;
use eddylab_formats::table::Table;

/// The same sweeps from the last pressure, which decides what advecting that pressure gains.
const REUSED: &str = "red-black+previous";

/// What the ratio of a baseline's cost to that of the paper's method says.
fn verdict((ratio, interval): ValueWithInterval) -> &'static str {
    match interval {
        _ if ratio.is_nan() => "cannot be judged",
        Some([low, _]) if low > 1.0 => "helps",
        Some([_, high]) if high < 1.0 => "does harm",
        _ => "makes no measurable difference",
    }
}

/// A baseline's cost over that of the paper's method. NaN if either stopped short.
fn gain(baseline: &Group, paper: &Group, cost: impl Fn(&Run) -> f64) -> ValueWithInterval {
    match baseline.flaw().or(paper.flaw()) {
        None => paper.paired_ratio(baseline, cost),
        Some(_) => (f64::NAN, None),
    }
}

fn find<'a>(groups: &[&'a Group<'a>], backend: &str) -> Option<&'a Group<'a>> {
    groups.iter().copied().find(|own| own.case.backend == backend)
}

pub(super) fn add_to(report: &mut Report, records: Records) {
    let of_section = records.0.iter().find(|own| own.experiment == experiment::GPU);
    let Some(adapter) = of_section.and_then(|own| own.adapter.as_ref()) else { return };
    let (solved, capped): (Vec<_>, Vec<_>) = groups(records.runs(experiment::GPU))
        .into_iter()
        .partition(|own| own.case.tolerance.is_some());
    let (time, mut sentences, mut findings) = (solve_time(Code::Tuned), Vec::new(), Vec::new());
    let mut table = Table::new(&[
        "Grid",
        "Backend",
        "Iterations",
        "Solve",
        "Iterations over the paper's",
        "Time over the paper's",
        "Note",
    ]);
    for (grid, rivals) in group_by_key(&solved, |own| format::grid(&own.case.grid)) {
        let Some((paper, reused)) = find(&rivals, GPU_METHOD).zip(find(&rivals, REUSED)) else {
            continue;
        };
        for own in &rivals {
            let is_paper = own.case.backend == GPU_METHOD;
            let ratio = |own| if is_paper { String::new() } else { show(own, "×") };
            table.add([
                grid.clone(),
                own.case.backend.clone(),
                format::number(own.estimate(Run::iterations).0),
                format::seconds(1e-3 * own.estimate(time).0),
                ratio(gain(own, paper, Run::iterations)),
                ratio(gain(own, paper, time)),
                own.flaw()
                    .unwrap_or(if adapter.software { "software adapter" } else { "" }.to_owned()),
            ]);
        }
        let (iterations, times) = (gain(reused, paper, Run::iterations), gain(reused, paper, time));
        sentences.push(format!(
            "Solving to {:e} at {grid}, and judged by time, advecting the last pressure {}: merely reusing it takes {} the iterations and {} the time.",
            paper.case.tolerance.unwrap_or_default(), verdict(times), show(iterations, "×"), show(times, "×")
        ));
        findings.push(json!({
            "grid": paper.case.grid, "tolerance": paper.case.tolerance, "verdict": verdict(times),
            "iterations_ratio": iterations.0, "iterations_ratio_interval": iterations.1,
            "time_ratio": times.0, "time_ratio_interval": times.1,
        }));
    }
    for (cap, rivals) in group_by_key(&capped, |own| own.case.cap) {
        let Some((paper, reused)) = find(&rivals, GPU_METHOD).zip(find(&rivals, REUSED)) else {
            continue;
        };
        let left = gain(reused, paper, divergence);
        sentences.push(format!(
            "With {} sweeps a frame at {}, it {}: reusing leaves {} the divergence.",
            cap.unwrap_or_default(),
            format::grid(&paper.case.grid),
            verdict(left),
            show(left, "×")
        ));
        findings.push(json!({
            "grid": paper.case.grid, "cap": cap, "verdict": verdict(left),
            "divergence_ratio": left.0, "divergence_ratio_interval": left.1,
        }));
    }
    let setting = format!(
        "On {}, in f32, the paper's method is {GPU_METHOD}: Gauss-Seidel in its own order does not run in parallel.",
        adapter.label()
    );
    if adapter.software {
        sentences = vec![
            "The adapter is a software one, so it says nothing of what helps on a GPU.".to_owned(),
        ];
    }
    sentences.insert(0, setting);
    let caption = "The root mean square over the box, averaged over the frames in closed loop.";
    let mut figure = plots::along(
        ["divergence-by-cap-on-gpu", "Error against the iteration cap, on the GPU", caption],
        &capped,
        "cap",
        Axis::new(DIVERGENCE, Scale::Log),
        divergence,
    );
    figure.warning = adapter.software.then_some(SOFTWARE);
    report.set_title_if_empty("The paper's warm start on a GPU");
    report
        .json
        .insert("gpu".to_owned(), json!({ "adapter": adapter, "findings": Value::from(findings) }));
    let section =
        Section::of_findings("Does the warm start help on a GPU?", sentences, vec![figure]);
    report.announce(section.with_table("gpu", table.clone()));
    report.text += &format!("{table}\n");
}
