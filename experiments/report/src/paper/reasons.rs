//! For each claim: what was measured, why it came out so, and the figure that shows it.

use eddylab_formats::format;
use eddylab_lab::paper::{Claim, DAMPED_JACOBI, EARLY_SWEEPS, HEADLINE, METHOD, experiment};
use eddylab_lab::record::{Code, Run};

use super::answer::{reached_elsewhere, share_of_reuse};
use super::{Evidence, GAUSS_SEIDEL, JACOBI, SAVING, SPEEDUP, capped, figures, rendering};
use crate::words::{listed, times};
use crate::{Section, pictures};

pub(super) fn shown(claim: Option<&Claim>) -> String {
    claim.map_or(format::NONE.to_owned(), |own| {
        format::estimate(own.measured, own.interval, &own.unit)
    })
}

/// Where a claim that is not reached at the headline tolerance is, against a warm baseline.
fn elsewhere(evidence: &Evidence, id: &str, baseline: &str) -> Option<String> {
    let reached = reached_elsewhere(evidence, id, baseline);
    let each = reached.iter().map(|own| format!("{} at {}", shown(Some(own)), own.tolerance));
    (!reached.is_empty()).then(|| {
        format!(
            "From the last pressure, the paper's figure is reached at another tolerance: {}.",
            listed(each)
        )
    })
}

/// Why the speed-up over a warm Jacobi is what it is.
fn sweeps_and_their_cost(evidence: &Evidence) -> Option<String> {
    let (jacobi, paper) = evidence.group(JACOBI[1]).zip(evidence.group(METHOD))?;
    let cost = paper.paired_ratio(jacobi, |run| run.seconds_per_iteration(Code::Tuned)).0;
    let count = paper.paired_ratio(jacobi, Run::iterations).0;
    Some(format!(
        "That Jacobi needs {} the sweeps, and each takes {} the time.",
        times(count),
        times(cost)
    ))
}

/// The section of a claim, without its title.
pub(super) fn section(evidence: &Evidence, id: &str) -> Section {
    let (records, on) =
        (evidence.records, |baseline, code| shown(evidence.headline(id, baseline, code)));
    let [plain, tuned] = [Code::Plain, Code::Tuned].map(|code| move |baseline| on(baseline, code));
    let of = |findings: Vec<Option<String>>, figures: Vec<Option<_>>| {
        Section::of_findings(
            "",
            findings.into_iter().flatten().collect(),
            figures.into_iter().flatten().collect(),
        )
    };
    let on_both = |baseline| {
        format!("{} on tuned code, and {} on plain code", tuned(baseline), plain(baseline))
    };
    let mut section = match id {
        SPEEDUP => of(
            vec![
                Some(format!(
                    "To a relative residual of {HEADLINE}, its speed-up over Jacobi from zero is {}. That baseline is weak, as reusing the last pressure costs nothing.",
                    on_both(JACOBI[0])
                )),
                Some(format!(
                    "Over Jacobi from the last pressure, it is {}. {}",
                    on_both(JACOBI[1]),
                    sweeps_and_their_cost(evidence).unwrap_or_default()
                )),
                elsewhere(evidence, id, JACOBI[1]),
            ],
            vec![Some(figures::time_by_tolerance(evidence))],
        ),
        SAVING => {
            let findings = vec![
                Some(format!("It saves {} of the iterations of Gauss-Seidel from zero, and {} of those from the last pressure.", tuned(GAUSS_SEIDEL[0]), tuned(GAUSS_SEIDEL[1]))),
                share_of_reuse(evidence).map(|share| format!("So {share} of the gain comes from reusing the pressure, and not from advecting it.")),
                elsewhere(evidence, id, GAUSS_SEIDEL[1]),
                capped::under_caps(records).map(|own| format!("Beside merely reusing the pressure, {own}.")),
            ];
            let section = of(findings, vec![Some(figures::iterations_by_tolerance(evidence))]);
            capped::with_protocols(capped::with_caps(section, records), records)
        }
        "jacobi-3x" => of(
            vec![
                Some(format!(
                    "From zero, Jacobi needs {} the iterations of Gauss-Seidel. Damped by 2/3, as it often is, it needs {}.",
                    tuned(JACOBI[0]),
                    tuned(DAMPED_JACOBI)
                )),
                Some(format!(
                    "If both start from the last pressure, it needs {}.",
                    tuned(JACOBI[1])
                )),
                elsewhere(evidence, id, JACOBI[1]),
            ],
            vec![Some(figures::jacobi_ratio(evidence))],
        ),
        "equal-sweep-cost" => of(
            vec![Some(format!(
                "The time of a Gauss-Seidel sweep over that of a Jacobi sweep is {}.",
                on_both("jacobi")
            ))],
            vec![Some(figures::sweep_times(evidence))],
        ),
        "pcg-rougher" => {
            // Two of its measures have the baseline `pcg`.
            let with = |baseline, is_timed| {
                shown(
                    evidence
                        .entries(id, baseline, Code::Tuned)
                        .find(|own| own.tolerance == HEADLINE && own.timed == is_timed),
                )
            };
            let findings = vec![
                format!(
                    "Rough: after the time of {EARLY_SWEEPS} Gauss-Seidel sweeps, high frequencies have {} the share of PCG's error that they have of Gauss-Seidel's.",
                    tuned("gauss-seidel")
                ),
                format!(
                    "Uneven: its 99th-percentile frame takes {} the median from zero, and {} from the advected pressure. The rule asks for 1.25×.",
                    with("pcg", true),
                    with("pcg+advected", true)
                ),
                format!(
                    "Gains little: from the advected pressure it needs {} its iterations from zero. The rule asks for at least 0.75×.",
                    with("pcg", false)
                ),
            ];
            let drawn = vec![
                pictures::pressures(records.pressures(experiment::EARLY)),
                figures::time_by_frame(records),
            ];
            of(findings.into_iter().map(Some).collect(), drawn)
        }
        "pressure-bottleneck" => of(
            vec![Some(format!(
                "With the paper's method, the solve's time over that of the next largest stage is {}.",
                on_both("the next largest stage")
            ))],
            vec![Some(figures::time_by_stage(evidence))],
        ),
        "real-time" => of(
            vec![Some(format!(
                "Without drawing, the paper's method runs here at {}.",
                on_both("the clock")
            ))],
            figures::by_grid(records).into_iter().map(Some).collect(),
        ),
        _ => rendering::section(evidence),
    };
    let notes = evidence
        .claims
        .iter()
        .filter(|own| own.id == id && own.tolerance == HEADLINE && id != rendering::ID);
    let notes = listed(notes.filter_map(|own| own.note.clone()));
    section.findings.extend(
        (!notes.is_empty()).then(|| format!("Some figures are missing, because of {notes}.")),
    );
    section
}
