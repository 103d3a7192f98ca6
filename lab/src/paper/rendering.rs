//! The claim that blended textures are cheaper than ray marching.

use super::verdict::Rule;
use super::{Claim, HEADLINE, Verdict, experiment};
use crate::record::Technique;
use crate::record::{Code, Draw, Records};
use crate::statistics::{Estimate, median};

pub(super) const ID: &str = "slices-cheaper";

/// Judges the claim on the grid and screen size that have the most seeds.
pub(super) fn judge(records: Records) -> Claim {
    let draws = records.draws(experiment::RENDERING);
    let by = |technique: Technique| {
        draws.iter().filter(move |draw| draw.case.backend == technique.name())
    };
    let setting = |draw: &Draw| (draw.case.grid.clone(), draw.case.screen);
    let chosen = by(Technique::Slices).max_by_key(|draw| draw.case.seed).map(|draw| setting(draw));
    let ratio = |slices: &&Draw| {
        let is_rival =
            |draw: &&&Draw| (setting(draw), draw.case.seed) == (setting(slices), slices.case.seed);
        let marched = by(Technique::RayMarch).find(is_rival).ok_or("ray marching was not timed")?;
        let flaw = slices.status.flaw().or(marched.status.flaw());
        flaw.map_or_else(|| Ok(median(marched.seconds()) / median(slices.seconds())), Err)
    };
    let ratios: Result<Vec<f64>, String> =
        by(Technique::Slices).filter(|draw| Some(setting(draw)) == chosen).map(ratio).collect();
    let estimate = ratios.and_then(|ratios| {
        Estimate::geometric(ratios).ok_or_else(|| "the render pass was not timed".to_owned())
    });
    let software = draws.iter().flat_map(|draw| &draw.graphics).any(|graphics| graphics.software);
    let (note, estimate) = (estimate.clone().err(), estimate.ok());
    Claim {
        id: ID.to_owned(),
        measure: "its time to upload and draw over that of slices".to_owned(),
        baseline: Technique::RayMarch.name().to_owned(),
        weak_baseline: false,
        tolerance: HEADLINE,
        implementation: Code::Tuned,
        timed: true,
        software_rendered: software,
        disturbed: false,
        unit: "×".to_owned(),
        paper: 1.0,
        measured: estimate.map(|estimate| estimate.value),
        interval: estimate.and_then(|estimate| estimate.interval),
        verdict: estimate.map_or(Verdict::Inconclusive, |own| Rule::AtLeast(1.0).verdict(own)),
        note,
    }
}
