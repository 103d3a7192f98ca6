//! What the report opens with: whether the two main claims hold, and what to use instead.

use eddylab_lab::paper::{Claim, HEADLINE, METHOD};
use eddylab_lab::record::{Code, Run};

use super::{
    Evidence, GAUSS_SEIDEL, JACOBI, SAVING, SPEEDUP, TRIAL, alternatives, capped, figures,
};
use crate::Section;
use crate::words::{brief, listed, times};

/// A verdict, as the verb of a sentence.
fn verb(verdict: &str) -> String {
    match verdict.split([' ', ',']).next() {
        Some("only") => format!("holds {verdict}"),
        Some("exceeded" | "inconclusive" | "confirmed") => format!("is {verdict}"),
        _ => verdict.to_owned(),
    }
}

/// The entries at other tolerances than the headline's that reach the paper's figure, if the
/// headline's does not.
pub(super) fn reached_elsewhere<'a>(
    evidence: &'a Evidence,
    id: &str,
    baseline: &str,
) -> Vec<&'a Claim> {
    let reached =
        Vec::from_iter(evidence.entries(id, baseline, Code::Tuned).filter(|own| own.is_reached()));
    if evidence.is_trial || reached.iter().any(|own| own.tolerance == HEADLINE) {
        Vec::new()
    } else {
        reached
    }
}

/// How much of the iterations that the paper's method saves is saved by merely reusing the pressure.
pub(super) fn share_of_reuse(evidence: &Evidence) -> Option<String> {
    let [cold, warm, paper] = [GAUSS_SEIDEL[0], GAUSS_SEIDEL[1], METHOD]
        .map(|name| Some(evidence.group(name)?.estimate(Run::iterations).0));
    match (cold? - warm?) / (cold? - paper?) {
        _ if cold <= paper => None,
        1.0.. => Some("all".to_owned()),
        share => Some(format!("{:.1}%", 100.0 * share)),
    }
}

fn findings(evidence: &Evidence) -> Vec<String> {
    let both = |id, [cold, warm]: [&str; 2]| {
        let measured = |baseline| evidence.headline(id, baseline, Code::Tuned)?.measured;
        measured(cold).zip(measured(warm))
    };
    let verdict = |id| verb(&evidence.verdict(id).unwrap_or_default());
    let speed = both(SPEEDUP, JACOBI).map(|(cold, warm)| {
        let others = listed(
            reached_elsewhere(evidence, SPEEDUP, JACOBI[1])
                .iter()
                .map(|own| own.tolerance.to_string()),
        );
        let others = if others.is_empty() {
            others
        } else {
            format!(" (at a tolerance of {HEADLINE}; at {others} it holds even then)")
        };
        format!(
            ": {} if Jacobi starts from zero, and {} if it reuses that pressure{others}",
            times(cold),
            times(warm)
        )
    });
    let saving = both(SAVING, GAUSS_SEIDEL).map(|(cold, warm)| {
        format!(
            ": {}% if Gauss-Seidel starts from zero, and {}% if it reuses the last pressure",
            brief(cold),
            brief(warm)
        )
    });
    let capped = capped::under_caps(evidence.records);
    let cause = match share_of_reuse(evidence) {
        Some(share) => {
            let capped = capped.map(|own| format!(", and {own}")).unwrap_or_default();
            Some(format!("Merely reusing the pressure gives {share} of the gain{capped}."))
        }
        None => capped.map(|own| format!("Beside merely reusing the pressure, {own}.")),
    };
    let claims = [
        format!(
            "The 4× speed-up from advecting the last pressure {}{}.",
            verdict(SPEEDUP),
            speed.unwrap_or_default()
        ),
        format!("The 20% saving in iterations {}{}.", verdict(SAVING), saving.unwrap_or_default()),
    ];
    claims.into_iter().chain(cause).chain(alternatives::advice(evidence.records)).collect()
}

pub(super) fn section(evidence: &Evidence) -> Section {
    let findings = if evidence.is_trial { vec![TRIAL.to_owned()] } else { findings(evidence) };
    Section::of_findings("The paper's two main claims", findings, vec![figures::claims(evidence)])
}
