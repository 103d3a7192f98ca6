//! Which backend won, by how much, and how surely.

use super::group::{Group, Seeded, ValueWithInterval, group_by_key, show};
use super::words::{listed, seeds, span, times};

/// The most winners that get a sentence.
const MOST_NAMED: usize = 3;

/// What the winner has least of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cost {
    Time,
    Iterations,
    Divergence,
}

impl Cost {
    /// What the winner does, what its margin says of the next, and the other cost that is given.
    fn words(self) -> [&'static str; 4] {
        match self {
            Self::Time => ["is the fastest", "takes", "the time", "iterations"],
            Self::Iterations => ["needs the fewest iterations", "needs", "as many", "time"],
            Self::Divergence => {
                ["leaves the least divergence for its iterations", "leaves", "as much", "time"]
            }
        }
    }
}

/// Backends in one setting.
pub(super) struct Contest<'a> {
    cost: Cost,
    /// In words. Empty if there is only one.
    setting: String,
    /// `None` if every backend failed or stopped short.
    winner: Option<&'a str>,
    next: Option<Next<'a>>,
}

struct Next<'a> {
    backend: &'a str,
    /// Its cost and its other cost over the winner's, paired by seed.
    ratios: [ValueWithInterval; 2],
    seeds: usize,
}

impl Next<'_> {
    fn is_beaten(&self) -> bool {
        self.ratios[0].1.is_some_and(|[low, _]| low > 1.0)
    }
}

impl<'a> Contest<'a> {
    /// `costs` gives a measurement's `cost`, and the other one of [`Cost::words`] or NaN.
    pub fn new<R: Seeded>(
        cost: Cost,
        setting: String,
        rivals: &[&Group<'a, R>],
        costs: impl Fn(&R) -> [f64; 2],
    ) -> Self {
        let scored = rivals.iter().map(|&own| (own.estimate(|run| costs(run)[0]).0, own));
        let mut ranked =
            Vec::from_iter(scored.filter(|own| own.0.is_finite() && own.1.flaw().is_none()));
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let next = ranked.get(1).map(|&(_, next)| Next {
            backend: &next.case.backend,
            ratios: [0, 1].map(|n| ranked[0].1.paired_ratio(next, |run| costs(run)[n])),
            seeds: next.runs.len().min(ranked[0].1.runs.len()),
        });
        Self { cost, setting, winner: ranked.first().map(|own| &*own.1.case.backend), next }
    }

    fn sentence(&self) -> String {
        let [wins, verb, of, other] = self.cost.words();
        let place =
            if self.setting.is_empty() { String::new() } else { format!(" with {}", self.setting) };
        let (Some(winner), Some(next)) = (self.winner, &self.next) else {
            return match self.winner {
                Some(only) => format!("Only `{only}` ran to its end{place} and met any tolerance."),
                None => format!("No backend wins{place}: each failed, blew up or stopped short."),
            };
        };
        let [margin, beside] = next.ratios;
        let beside =
            beside.0.is_finite().then(|| format!(", with {} the {other}", show(beside, "×")));
        let over = seeds([next.seeds].into_iter());
        let (wins, sureness) = match margin.1 {
            _ if next.is_beaten() => {
                (wins.to_owned(), format!("The 95% interval over {over} rules out a tie"))
            }
            Some(_) => (
                format!("{wins}, but not surely"),
                format!("The 95% interval over {over} allows a tie"),
            ),
            None => (wins.to_owned(), "There is no interval to say how sure that is".to_owned()),
        };
        format!(
            "`{winner}` {wins}{place}: the next, `{}`, {verb} {} {of}{}. {sureness}.",
            next.backend,
            show(margin, "×"),
            beside.unwrap_or_default()
        )
    }
}

/// One backend's wins, out of `all` settings.
fn summary(winner: &str, won: &[&Contest], all: usize) -> String {
    let [wins, verb, of, other] = won[0].cost.words();
    let nexts = Vec::from_iter(won.iter().filter_map(|own| own.next.as_ref()));
    let ratios =
        |n: usize| nexts.iter().map(move |own| own.ratios[n].0).filter(|own| own.is_finite());
    let count =
        if won.len() == all { format!("all {all}") } else { format!("{} of the {all}", won.len()) };
    let mut text = format!("`{winner}` {wins} in {count} settings");
    if ratios(0).next().is_none() {
        return text + ", where no other backend ran to its end and met any tolerance.";
    }
    text += &format!(": the next {verb} {} {of}", span(ratios(0), times));
    text.extend(ratios(1).next().map(|_| format!(", with {} the {other}", span(ratios(1), times))));
    match nexts.iter().filter(|own| own.is_beaten()).count() {
        _ if nexts.iter().all(|own| own.ratios[0].1.is_none()) => {
            text + ". There is no interval to say how sure that is."
        }
        sure => {
            let (over, sure) = (
                seeds(nexts.iter().map(|own| own.seeds)),
                if sure == 0 { "none".to_owned() } else { sure.to_string() },
            );
            format!("{text}. The 95% interval over {over} rules out a tie in {sure} of them.")
        }
    }
}

/// A sentence or two on each backend that wins most often.
pub(super) fn findings(contests: &[Contest]) -> Vec<String> {
    let mut findings = Vec::new();
    for (_, alike) in group_by_key(contests, |own| own.cost) {
        let mut winners = group_by_key(alike.iter().copied(), |own| own.winner);
        winners.sort_by_key(|own| (own.0.is_none(), std::cmp::Reverse(own.1.len())));
        let rest = winners.split_off(winners.len().min(MOST_NAMED));
        findings.extend(winners.into_iter().map(|(winner, won)| match (winner, &won[..]) {
            (_, [one]) => one.sentence(),
            (Some(winner), _) => summary(winner, &won, alike.len()),
            (None, _) => format!(
                "In {} of the {} settings, every backend failed, blew up or stopped short.",
                won.len(),
                alike.len()
            ),
        }));
        let others =
            listed(rest.iter().filter_map(|own| Some(format!("`{}` in {}", own.0?, own.1.len()))));
        findings.extend((!others.is_empty()).then(|| format!("Other winners: {others}.")));
    }
    findings
}
