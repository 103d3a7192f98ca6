//! What a sweep's report opens with.

use eddylab_formats::format;
use eddylab_lab::plan::Kind;

use super::{Row, Rows};
use crate::digest::{Digest, Measure};
use crate::group::group_by_key;
use crate::settings::axis;
use crate::winner::{self, Contest, Cost};
use crate::words::span;

/// A software renderer's times decide nothing.
fn time(digest: &Digest) -> f64 {
    if digest.is_software { f64::NAN } else { digest.get(Measure::Time) }
}

/// To a tolerance the errors are equal, and time decides. Under a cap, the error does.
fn contest<'a>(rows: &Rows, rivals: &'a [Row<'a>]) -> Option<Contest<'a>> {
    let (first, groups) = (&rivals[0], Vec::from_iter(rivals.iter().map(|row| &row.group)));
    let varying = rows.varying.iter().filter(|&&n| Some(n) != axis("machine"));
    let fixed = (0..first.settings.len()).filter(|n| !varying.clone().any(|own| own == n));
    let (setting, case) = (rows.describe(first, &Vec::from_iter(fixed)), first.group.case);
    let is_timed = rivals.iter().any(|row| row.has(|own| time(own).is_finite()));
    let count = |own: &Digest| own.get(Measure::Iterations);
    Some(match (case.tolerance, case.cap) {
        (None, Some(_)) => Contest::new(Cost::Divergence, setting, &groups, |own| {
            [own.get(Measure::Divergence), time(own)]
        }),
        _ if is_timed => Contest::new(Cost::Time, setting, &groups, |own| [time(own), count(own)]),
        _ if matches!(first.first().kind, Kind::Draw | Kind::Pass) => return None,
        _ => Contest::new(Cost::Iterations, setting, &groups, |own| [count(own), f64::NAN]),
    })
}

/// For rows among which nothing can win.
fn without_contest(rows: &[&Row]) -> String {
    if rows
        .iter()
        .all(|row| matches!(row.first().kind, Kind::Draw | Kind::Pass) && row.first().is_software)
    {
        return "No winner is named, as the times are a software renderer's.".to_owned();
    }
    let times = || rows.iter().map(|row| row.group.estimate(time).0).filter(|own| own.is_finite());
    let taken = times().next().map(|_| format!(" It takes {}.", span(times(), format::seconds)));
    format!(
        "No setting has a second backend to compare with `{}`.{}",
        rows[0].group.case.backend,
        taken.unwrap_or_default()
    )
}

/// The winners on each machine.
pub(super) fn findings(rows: &Rows) -> Vec<String> {
    let machines = group_by_key(rows.rows.chunk_by(|a, b| a.baseline == b.baseline), |own| {
        &own[0].settings[0]
    });
    let mut findings = Vec::new();
    for (label, settings) in &machines {
        let contests = Vec::from_iter(
            settings.iter().filter(|own| own.len() > 1).filter_map(|own| contest(rows, own)),
        );
        let mut own = winner::findings(&contests);
        if own.is_empty() {
            own.push(without_contest(&Vec::from_iter(settings.iter().copied().flatten())));
        }
        findings.extend(if machines.len() > 1 {
            vec![format!("{label}: {}", own.join(" "))]
        } else {
            own
        });
    }
    findings
}
