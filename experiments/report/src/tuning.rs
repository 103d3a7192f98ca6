//! What `tune` found: the winner, two baselines, and the frontier.

use eddylab_lab::record::{Case, Live, Records, Stage, Status};
use eddylab_lab::statistics::{mean, median};
use eddylab_lab::tune::{CONFIRMATION, Goal, RECIPE, SEARCH, Score};
use eddylab_solvers::registry::method_of;
use maud::html;
use serde_json::{Value, json};

use super::group::{Group, Seeded, group_by_key, groups, show};
use super::plots::DIVERGENCE;
use super::{Report, Section};
use crate::figures::{Axis, Figure, Lines, Mark, Scale, Series};
use eddylab_formats::format;
use eddylab_formats::table::Table;

fn json(score: &Score) -> Value {
    json!({
        "backend": score.backend, "cap": score.cap, "median_seconds": score.median, "p99_seconds": score.p99,
        "divergence": score.divergence, "frames": score.frames, "device": score.device, "precision": score.precision,
    })
}

/// Its device and its precision.
fn setting(score: &Score) -> String {
    format!("{} {}", score.device, score.precision.name())
}

/// `place` says where a row was measured, if that needs saying.
fn table<'a>(
    place: impl Fn(&Score) -> String,
    scores: impl IntoIterator<Item = (&'a str, &'a Score)>,
) -> Table {
    let mut table = Table::new(&[
        "",
        "on",
        "backend",
        "cap",
        "median",
        "99th percentile",
        "divergence left (1/s)",
    ]);
    for (role, own) in scores {
        let figures = [
            own.cap.to_string(),
            format::seconds(own.median),
            format::seconds(own.p99),
            format::number(own.divergence),
        ];
        table.add([role.to_owned(), place(own), own.backend.clone()].into_iter().chain(figures));
    }
    table.without_empty_columns()
}

/// The Pareto frontier: the trials that are more accurate than every faster one, fastest first.
fn frontier(trials: &[Score]) -> Vec<&Score> {
    let (mut sorted, mut least) = (Vec::from_iter(trials), f64::INFINITY);
    sorted.sort_by(|a, b| a.p99.total_cmp(&b.p99));
    sorted.retain(|own| {
        let is_better = own.divergence < least;
        least = least.min(own.divergence);
        is_better
    });
    sorted
}

fn figure(trials: &[Score], frontier: &[&Score], goal: Goal) -> Figure {
    let mark = |own: &&Score| Mark::at(1e3 * own.p99, own.divergence);
    let is_mixed = trials.iter().any(|own| setting(own) != setting(&trials[0]));
    // A replayed solve can blow up and stay finite, but not within the fewest iterations.
    let fewest = trials.iter().map(|own| own.cap).min();
    let briefest =
        trials.iter().filter(|own| Some(own.cap) == fewest && own.divergence.is_finite());
    let most = briefest.map(|own| 1e3 * own.divergence).reduce(f64::max).unwrap_or(f64::MAX);
    let shown = trials.iter().filter(|own| own.divergence <= most);
    let methods = group_by_key(shown, |own| match own {
        _ if is_mixed => setting(own),
        Score { is_papers: true, backend, .. } => backend.clone(),
        _ => method_of(&own.backend).to_owned(),
    });
    let points = methods
        .into_iter()
        .map(|(name, own)| Series::sorted(&name, own.iter().map(mark).collect()).scattered());
    let series = points
        .chain([Series::new("frontier", frontier.iter().map(mark).collect()).unmarked()])
        .collect();
    let (x, y) =
        (Axis::new("99th-percentile solve (ms)", Scale::Log), Axis::new(DIVERGENCE, Scale::Log));
    let (x, y) = match goal {
        Goal::Budget(budget) => (x.with_rule(1e3 * budget, "budget"), y),
        Goal::Divergence(most) => (x, y.with_rule(most, "allowed")),
    };
    let caption = "Each point is one guess, cap and relaxation factor. Those that blew up, or that another would hide, are left out.";
    Figure::new("frontier", "Accuracy against time", caption, Lines { x, y, series })
}

impl Seeded for Live {
    fn case(&self) -> &Case {
        &self.case
    }

    fn is_complete(&self) -> bool {
        self.status == Status::Completed
    }
}

/// How a rival did beside the winner, on the seeds that confirmed both.
fn beside(confirmed: &[Group<Live>], winner: &Score, rival: &Score) -> Option<String> {
    let group = |score: &Score| confirmed.iter().find(|own| Score::of(&own.runs) == *score);
    let (winner, rival) = group(winner).zip(group(rival))?;
    let left =
        winner.paired_ratio(rival, |own| mean(own.divergence.iter().map(|&own| f64::from(own))));
    let time =
        winner.paired_ratio(rival, |own| median(own.seconds(|stage| Stage::SOLVE.contains(stage))));
    Some(format!("leaves {} the divergence, in {} the time", show(left, "×"), show(time, "×")))
}

/// How the recipe that games usually ship did, whether or not it fits the budget.
fn about_recipe(recipe: &Score, winner: Option<&Score>) -> String {
    let time = format::seconds(recipe.p99) + " at the 99th percentile";
    let result = match winner {
        _ if !recipe.divergence.is_finite() => "did not run to the end".to_owned(),
        Some(own) => format!(
            "takes {time} and leaves {}× the divergence",
            format::number(recipe.divergence / own.divergence)
        ),
        None => format!("takes {time}"),
    };
    format!("The usual recipe of games, {} sweeps of `{}`, {result}.", recipe.cap, recipe.backend)
}

pub(super) fn add_to(report: &mut Report, records: Records) {
    let Some(goal) = Goal::of_run(records) else { return };
    let replay = crate::caveats::of_replay(records.0[0]);
    let (mut trials, confirmed) = (Score::all(records, SEARCH), Score::all(records, CONFIRMATION));
    let (tried, case) = (trials.len(), records.0[0].measurement.case());
    // Leave out the first trials, which run a few frames only to time an iteration, and those with
    // a divergence of 10/s or more, which in a flow is worse than never projecting.
    let frames = records.lives(SEARCH).iter().map(|live| live.case.frames).max();
    let worst = if replay.is_some() { f64::INFINITY } else { 10.0 };
    trials.retain(|own| Some(own.frames) >= frames && own.divergence < worst);
    let fitting = || confirmed.iter().filter(|own| goal.is_met_by(own));
    let winner = goal.winner(confirmed.iter());
    // The baselines are those of the winner's device and precision.
    let is_beside = |own: &&Score| winner.is_none_or(|winner| setting(own) == setting(winner));
    let (paper, recipes) =
        (fitting().filter(is_beside).rfind(|own| own.is_papers), Score::all(records, RECIPE));
    let is_mixed = records
        .0
        .iter()
        .map(|own| own.measurement.case())
        .any(|own| (&own.device, own.precision) != (&case.device, case.precision));
    let (within, advice, short) = match goal {
        Goal::Budget(budget) => (
            format!("within {}", format::seconds(budget)),
            "raise the budget, choose a coarser grid, or use a quieter machine",
            "over budget",
        ),
        Goal::Divergence(most) => (
            format!("for a divergence of at most {}", format::number(most)),
            "allow more divergence, or search more methods or a higher precision",
            "leaves too much",
        ),
    };
    let gain = winner.zip(paper).map(|(own, paper)| match goal {
        Goal::Budget(_) => paper.divergence / own.divergence,
        Goal::Divergence(_) => paper.median / own.median,
    });
    let (scene, grid) = (&case.scene, format::grid(&case.grid));
    let described = format!(
        "“{scene}” at {grid} in {}",
        winner.map_or(case.precision, |own| own.precision).name()
    );
    let choice = |own: &Score| match is_mixed || case.device.is_some() {
        true => format!(
            " --device {} --precision {}",
            shlex::try_quote(&own.device).unwrap_or_default(),
            own.precision.name()
        ),
        false => String::new(),
    };
    let verdict = match winner {
        Some(own) => format!(
            "{}{}, on {described}, use `--solver {} --max-iters {}{}`. It is the best of {tried} trials, confirmed on {} {}.",
            within[..1].to_uppercase(),
            &within[1..],
            own.backend,
            own.cap,
            choice(own),
            own.frames,
            if replay.is_some() { "more solves" } else { "frames that the search did not see" }
        ),
        None => format!("No configuration was confirmed {within} on {described}: {advice}."),
    };
    let (mut findings, groups) = (vec![verdict], groups(records.lives(CONFIRMATION)));
    let against =
        |rival: Option<&Score>| beside(&groups, winner?, rival.filter(|&own| Some(own) != winner)?);
    let next = goal.winner(fitting().filter(|&own| Some(own) != winner && Some(own) != paper));
    findings.extend(next.zip(against(next)).map(|(own, text)| {
        format!("The next that was confirmed, `{}` with a cap of {}, {text}.", own.backend, own.cap)
    }));
    findings.extend(
        against(paper).map(|text| format!("The paper's method, with the same goal, {text}.")),
    );
    if findings.len() > 1 {
        findings.push(format!(
            "Brackets hold 95% intervals over {}.",
            crate::words::seeds(groups.iter().map(|own| own.runs.len()))
        ));
    }
    let recipe = recipes.iter().rfind(is_beside);
    findings.extend(recipe.map(|recipe| about_recipe(recipe, winner)));
    findings.extend(replay.map(str::to_owned));
    let is_disturbed = records.0.iter().any(|record| record.is_disturbed());
    findings.extend(is_disturbed.then(|| {
        "Other programs disturbed some of its timings, so a quiet machine may do better.".to_owned()
    }));
    let role = |own: &Score| match () {
        () if Some(own) == winner => "winner",
        () if Some(own) == paper => "the paper's",
        () if goal.is_met_by(own) => "fits",
        () if own.divergence.is_finite() => short,
        () => "unstable",
    };
    let is_software = |own: &Score| {
        records
            .0
            .iter()
            .any(|record| record.measurement.case().device() == own.device && record.is_software())
    };
    let place = |own: &Score| match () {
        () if is_software(own) => setting(own) + " (software)",
        () if is_mixed => setting(own),
        () => String::new(),
    };
    let rows = confirmed.iter().map(|own| (role(own), own));
    let confirmations = table(place, rows.chain(recipes.iter().map(|own| ("games' recipe", own))));
    let frontier = frontier(&trials);
    let best = table(place, frontier.iter().map(|&own| ("", own)));
    report.set_title_if_empty(&format!("The best solver {within}"));

    let outline = records.0.iter().find_map(|own| own.outline.clone()).unwrap_or_default();
    let found = json!({
        "budget_seconds": outline.budget, "max_divergence": outline.divergence, "replay_only": records.0[0].is_of_trace(),
        "winner": winner.map(json), "paper": paper.map(json), "gain_over_paper": gain,
        "recipe": recipe.map(json), "disturbed": is_disturbed, "trials": tried, "frontier": frontier.iter().map(|own| json(own)).collect::<Value>(),
    });
    report.json.insert("tuning".to_owned(), found);
    let figure = Figure {
        warning: records.0[0].is_of_trace().then_some("Replay only"),
        ..figure(&trials, &frontier, goal)
    };
    let mut section = Section::of_findings("Tuning", findings, vec![figure]);
    section.text = html! { (confirmations) };
    let section = section
        .exporting("confirmation", confirmations.clone())
        .with_details(html! { p { "The frontier of the search:" } });
    report.announce(section.with_table("frontier", best));
    report.text += &format!("{confirmations}\n");
}
