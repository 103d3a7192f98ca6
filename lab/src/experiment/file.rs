//! Reads an experiment from TOML.

use eddylab_solvers::grid::Shape;

use super::figure::plot;
use super::{Block, Catalogue, Effort, Experiment, check_count};
use crate::document::{Document, Node, Result};
use crate::plan::Kind;
use crate::record::Technique;
use crate::record::{Code, Precision, Protocol};

const VERSION: usize = 1;
const TOP: &[&str] = &["version", "name", "title", "axes", "protocol", "variant", "full", "figure"];
const AXES: &[&str] = &[
    "method",
    "guess",
    "transfer",
    "advection",
    "time_step",
    "technique",
    "scene",
    "grid",
    "cap",
    "tolerance",
    "protocol",
    "precision",
    "threads",
    "seed",
    "seeds",
    "particles",
    "screen",
];
const PROTOCOL: &[&str] = &[
    "measure",
    "frames",
    "lead_in",
    "work",
    "implementation",
    "timed_frames",
    "timed_work",
    "rounds",
    "tightness",
    "seconds",
    "checkpoint",
    "timeout",
    "rate",
];
const ELSEWHERE: &[(&str, &[&str])] = &[
    ("under [axes]", AXES),
    ("under [protocol]", PROTOCOL),
    ("at the top, before any [table]", &["version", "name", "title"]),
];

impl Experiment {
    /// Reads the text of a file. It is called `name` unless it says otherwise.
    pub fn parse(
        name: &str,
        text: &str,
        effort: Effort,
        catalogue: &mut dyn Catalogue,
    ) -> Result<Self> {
        let document = Document::parse(text, VERSION)?;
        let (root, mut base, mut experiment) = (document.root(), Block::default(), Self::new(name));
        root.known(TOP, ELSEWHERE)?;
        experiment.name = root.get("name").map_or(Ok(name), Node::text)?.to_owned();
        experiment.outline.title =
            root.get("title").map_or(Ok(&*experiment.name), Node::text)?.to_owned();
        for (table, keys) in [("axes", AXES), ("protocol", PROTOCOL)] {
            root.get(table).map_or(Ok(()), |node| read(node, keys, &mut base, catalogue))?;
        }
        let any = [AXES, PROTOCOL].concat();
        let in_full = |mut block: Block, catalogue: &mut dyn Catalogue| {
            block.lift_caps();
            let table = root.get("full");
            table.map_or(Ok(()), |node| read(node, &any, &mut block, catalogue)).map(|()| block)
        };
        // A mistake in `[full]` is refused at any effort.
        in_full(base.clone(), catalogue)?;
        let variants = root.get("variant").map(|node| node.each(|own| Ok(Some(own))));
        let mut cases = 0.0;
        experiment.blocks.clear();
        for variant in variants.unwrap_or(Ok(vec![None]))? {
            let mut block = base.clone();
            if let Some(node) = variant {
                // Each variant is a copy of the axes, so the limit is checked as they are made.
                check_count(cases).map_err(|cause| node.error(cause))?;
                read(node, &any, &mut block, catalogue)?;
            }
            match effort {
                Effort::Trial => block.shrink(),
                Effort::Standard => {}
                Effort::Full => block = in_full(block, catalogue)?,
            }
            cases += block.most_cases();
            experiment.blocks.push(block);
        }
        let mut names = std::collections::HashSet::new();
        let figure = |node: Node| {
            let plot = plot(node)?;
            names.insert(plot.name.to_lowercase()).then_some(plot).ok_or_else(|| {
                node.error("an earlier figure has this name: give it its own `name`")
            })
        };
        experiment.outline.figures =
            root.get("figure").map_or(Ok(Vec::new()), |node| node.each(figure))?;
        Ok(experiment)
    }
}

/// Sets what a table gives, and leaves the rest.
fn read(
    table: Node,
    keys: &[&str],
    block: &mut Block,
    catalogue: &mut dyn Catalogue,
) -> Result<()> {
    const MANY: usize = 1_000_000_000;
    let timing = &mut block.timing;
    for (key, node) in table.known(keys, ELSEWHERE)? {
        let checked = |node: Node, backend: &dyn Fn(&str) -> String| {
            let name = node.text()?.trim();
            catalogue
                .check_backend(&backend(name))
                .map(|()| name.to_owned())
                .map_err(|cause| node.error(cause))
        };
        let unless_zero =
            || node.whole(0..=usize::MAX).map(|work| Some(work).filter(|&work| work > 0));
        match key {
            "method" => {
                let names = |node: Node| match node.text()? {
                    // `auto` is one of the others.
                    "*" => {
                        Ok(catalogue.methods().into_iter().filter(|name| name != "auto").collect())
                    }
                    _ => checked(node, &str::to_owned).map(|name| vec![name]),
                };
                block.methods = node.each(names)?.concat();
            }
            "guess" => {
                block.guesses =
                    node.each(|node| checked(node, &|guess| format!("jacobi+{guess}")))?
            }
            "transfer" => {
                block.transfers = node.each(|node| {
                    node.checked(|name| catalogue.registry().transfer(name).map(drop))
                })?
            }
            "advection" => {
                block.advections = node.each(|node| {
                    node.checked(|name| catalogue.registry().advection(name).map(drop))
                })?
            }
            "time_step" => block.time_steps = node.each(|node| node.number(1e-6..=10.0))?,
            "technique" => block.techniques = node.each(|node| node.choice(&Technique::ALL))?,
            "scene" => {
                block.scenes = node.each(|node| match node.text()? {
                    "cloud" => Ok("cloud".to_owned()),
                    name => catalogue.scene(name).map_err(|cause| node.error(cause)),
                })?
            }
            "grid" => block.grids = node.each(Node::parsed)?,
            "cap" => block.caps = node.each(|node| node.whole(1..=MANY))?,
            "tolerance" => block.tolerances = node.each(|node| node.number(0.0..=1.0))?,
            "precision" => block.precisions = node.each(|node| node.choice(&Precision::ALL))?,
            "threads" => block.threads = node.each(|node| node.whole(1..=1024))?,
            "seed" | "seeds" if table.get("seed").and(table.get("seeds")).is_some() => {
                return Err(
                    node.error("give either a list as `seed` or a count as `seeds`, not both")
                );
            }
            "seed" => {
                block.seeds = node.each(|node| node.whole(0..=MANY).map(|seed| seed as u64))?
            }
            "seeds" => block.seeds = (0..node.whole(1..=1000)? as u64).collect(),
            "particles" => block.particles = node.each(|node| node.whole(1..=250_000_000))?,
            "screen" => {
                block.screens = node.each(|node| match *node.parsed::<Shape>()?.extents() {
                    [width, height] if width.max(height) <= 8192 => Ok([width, height]),
                    _ => Err(node.wrong("like \"1080x1920\", with at most 8192 pixels a side")),
                })?
            }
            "measure" => block.measure = Some(node.choice(&Kind::ALL)?),
            "protocol" => block.protocols = node.each(|node| node.choice(&Protocol::ALL))?,
            "frames" => block.frames = node.each(|node| node.whole(0..=1_000_000))?,
            "lead_in" => block.lead_in = node.whole(0..=1_000_000)?,
            "work" => block.work = unless_zero()?,
            "implementation" => {
                timing.implementations = node.each(|node| node.choice(&Code::ALL))?
            }
            "timed_frames" => timing.frames = node.whole(1..=1_000_000)?,
            "timed_work" => timing.work = unless_zero()?,
            "rounds" => timing.rounds = node.whole(1..=1000)?,
            "tightness" => timing.tightness = node.number(0.0..=1.0)?,
            "seconds" => timing.seconds = node.number(0.0..=1e6)?,
            "checkpoint" => timing.checkpoint = node.number(0.0..=1e6)?,
            "timeout" => timing.timeout = Some(node.number(1e-3..=1e7)?),
            _ => timing.rate = Some(node.number(1.0..=1000.0)?),
        }
    }
    timing.implementations.sort_by_key(|&code| code as usize);
    timing.implementations.dedup();
    Ok(())
}
