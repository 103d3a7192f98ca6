//! The report of `reproduce`: its answer, a section for each claim, and what to use instead.

mod alternatives;
mod answer;
mod capped;
mod figures;
mod reasons;
mod rendering;
mod verdicts;

use eddylab_formats::format;
use eddylab_lab::paper::{self, Claim, HEADLINE, METHOD, RULES, experiment};
use eddylab_lab::record::{Code, Records};
use maud::html;
use serde_json::json;

use crate::group::{Group, groups};
use crate::{Report, Section, pictures};

pub(super) const CLAIMS: &str = "claims.json";

/// The baselines of the two main claims, from zero and from the last pressure.
const JACOBI: [&str; 2] = ["jacobi", "jacobi+previous"];
const GAUSS_SEIDEL: [&str; 2] = ["gauss-seidel", "gauss-seidel+previous"];
const SPEEDUP: &str = "speedup-4x";
const SAVING: &str = "saving-20-percent";

/// Only a trial judges the claims on fewer cells than the paper's.
const PAPERS_CELLS: usize = 64 * 64;
const TRIAL: &str =
    "A trial, on grids far below the paper's: it says nothing of the paper's claims.";

/// The claims of one machine, with the runs that decide them.
pub(super) struct Evidence<'a> {
    records: Records<'a>,
    claims: Vec<Claim>,
    groups: Vec<Group<'a>>,
    is_trial: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(records: Records<'a>) -> Option<Self> {
        let groups = groups(records.runs(experiment::CLAIMS));
        let is_trial =
            groups.first()?.case.cells() < PAPERS_CELLS || records.0.iter().any(|own| own.trial);
        Some(Self { records, claims: paper::judge(records), groups, is_trial })
    }

    /// The entries of a claim against one baseline, at each tolerance.
    fn entries(
        &self,
        id: &str,
        baseline: &str,
        code: Code,
    ) -> impl Iterator<Item = &Claim> + Clone {
        let own = self.claims.iter().filter(|own| own.id == id && own.baseline == baseline);
        Vec::from_iter(own.filter(|own| own.implementation == code)).into_iter()
    }

    fn headline(&self, id: &str, baseline: &str, code: Code) -> Option<&Claim> {
        self.entries(id, baseline, code).find(|own| own.tolerance == HEADLINE)
    }

    /// A backend's runs at the headline tolerance, if every one met it.
    fn group(&self, backend: &str) -> Option<&Group<'a>> {
        let is_wanted =
            |own: &&Group| own.case.backend == backend && own.case.tolerance == Some(HEADLINE);
        self.groups.iter().find(is_wanted).filter(|own| own.flaw().is_none())
    }

    /// A claim's verdict, unless it is a trial's or a software renderer's.
    pub fn verdict(&self, id: &str) -> Option<String> {
        let is_software = self.claims.iter().any(|own| own.id == id && own.software_rendered);
        (!self.is_trial && !is_software).then(|| paper::summary(&self.claims, id))
    }

    fn json(&self, caveats: &[String]) -> serde_json::Value {
        let caveats = Vec::from_iter(
            caveats.iter().map(String::as_str).chain(self.is_trial.then_some(TRIAL)),
        );
        let mut json =
            json!({ "schema": 1, "headline_tolerance": HEADLINE, "claims": self.claims });
        json["summary"] = paper::CLAIMS
            .iter()
            .map(|(id, _)| (id.to_owned(), paper::summary(&self.claims, id)))
            .collect();
        json["provenance"] = json!(self.records.0[0].provenance);
        json["caveat"] = json!((!caveats.is_empty()).then(|| caveats.join(" ")));
        json["core"] = json!(self.records.0.iter().find_map(|record| record.core.as_ref()));
        json
    }
}

pub(super) fn add_to(report: &mut Report, records: Records, caveats: &[String]) {
    let Some(evidence) = Evidence::new(records) else { return };
    report.set_title_if_empty("Smoke on a phone: does the paper hold?");
    report.announce(answer::section(&evidence));
    for (id, statement) in paper::CLAIMS {
        let section = Section {
            title: statement.to_owned(),
            verdict: evidence.verdict(id),
            ..reasons::section(&evidence, id)
        };
        report.text.extend(
            section
                .verdict
                .as_ref()
                .map(|verdict| format!("{statement}: {}\n", verdict.to_uppercase())),
        );
        report.sections.push(section.with_details(verdicts::details(&evidence, id)));
    }
    report.text += "\n";
    // A browser runs only the experiments that the verdicts need.
    report.sections.extend(alternatives::section(records));
    report.sections.extend([pictures(records), method(&evidence)]);
    let json = evidence.json(caveats);
    report.files.push((CLAIMS, format!("{json:#}\n").into_bytes()));
    report.json.extend(json.as_object().cloned().unwrap_or_default());
}

/// The counterparts of the paper's three pictures, in its order.
fn pictures(records: Records) -> Section {
    let pictures = [
        (
            "vortices",
            "smoke with vortices",
            "Three steady sources, with the buoyancy reversed so that smoke rises.",
        ),
        (
            "dissolve",
            "the picture dissolves",
            "What is darker than average rises, and what is brighter sinks.",
        ),
        ("touch", "touches add smoke", "Two fingers at once, which move towards each other."),
    ];
    let figure = |((scene, title, caption), number)| {
        let mut stills = records.stills(experiment::PICTURES);
        stills.retain(|still| still.case.scene == scene);
        let (name, title) = (
            format!("paper-figure-{number}-{scene}"),
            format!("After the paper's Figure {number}: {title}"),
        );
        pictures::stills(&stills, [&name, &title, caption])
    };
    Section::new(
        "The paper's pictures",
        html! {},
        pictures.into_iter().zip(1..).filter_map(figure).collect(),
    )
}

fn method(evidence: &Evidence) -> Section {
    let Group { case, runs } = &evidence.groups[0];
    let text = html! {
        p {
            "The paper is Doyub Kim, Oh-young Song and Hyeong-Seok Ko, “Interactive Fluid Simulation Method for Mobile \
             Device”. Its method is " code { (METHOD) } ". It gives no tolerance, norm, boundary condition, buoyancy or staggering. Ours are a closed unit box, \
             a staggered grid, Δt = 1/30 s, a buoyancy of 1 on the mean of red, green and blue, and the relative residual \
             ‖b − A x‖₂ / ‖b‖₂. The harness recomputes every residual in f64."
        }
        p {
            "The verdicts are those at a relative residual of " (HEADLINE) ", over " (case.frames) " frames at " (format::grid(&case.grid))
            " from each of " (runs.len()) " seeds. Brackets hold 95% intervals."
        }
        p {
            "Iterations are counted once, with residual checks. Sampled frames are then run again against the clock, \
             without checks, on one thread: warmed up, repeated, and taking turns with their rivals in a random order. The fastest \
             repetition counts. Rounds that other programs disturb are timed again, and marked if that does not help. A long solve is \
             timed over its first iterations and scaled up. The time of a solve includes its guess. Plain code is the \
             scalar reference, and tuned code is vectorised."
        }
        p { "These rules were fixed before measuring:" }
        ul { @for rule in RULES { li { (rule) } } }
    };
    Section::new("Method and rules", html! {}, Vec::new())
        .with_details(text)
        .exporting("verdicts", verdicts::table(evidence))
}
