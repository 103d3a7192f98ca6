//! Reads an experiment from TOML.

use eddylab_simulation::scene::GridSize;
use eddylab_solvers::grid::Shape;

use super::axes::{AXES, axis};
use super::axis::{Value, Values};
use super::figure::plot;
use super::{Block, Catalogue, Effort, Experiment, check_count};
use crate::document::{Document, Node, Result};
use crate::plan::Kind;
use crate::record::Code;

const VERSION: usize = 1;
const TOP: &[&str] = &["version", "name", "title", "axes", "protocol", "variant", "full", "figure"];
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

/// The keys of `[axes]`.
fn axis_keys() -> Vec<&'static str> {
    AXES.iter()
        .map(|axis| axis.name)
        .filter(|name| !PROTOCOL.contains(name))
        .chain(["seeds"])
        .collect()
}

/// The entries of a table. A key that is not among `keys` is refused, with the table that it
/// belongs in.
fn entries<'a>(table: Node<'a>, keys: &[&str]) -> Result<Vec<(&'a str, Node<'a>)>> {
    let top = ("at the top, before any [table]", &["version", "name", "title"][..]);
    table.known(keys, &[("under [axes]", &axis_keys()), ("under [protocol]", PROTOCOL), top])
}

impl Experiment {
    /// Parses an experiment file. `name` is used unless the file gives its own.
    pub fn parse(
        name: &str,
        text: &str,
        effort: Effort,
        catalogue: &mut dyn Catalogue,
    ) -> Result<Self> {
        let document = Document::parse(text, VERSION)?;
        let (root, mut base, mut experiment) = (document.root(), Block::default(), Self::new(name));
        entries(root, TOP)?;
        experiment.name = root.get("name").map_or(Ok(name), Node::text)?.to_owned();
        experiment.outline.title =
            root.get("title").map_or(Ok(&*experiment.name), Node::text)?.to_owned();
        for (table, keys) in [("axes", &axis_keys()[..]), ("protocol", PROTOCOL)] {
            root.get(table).map_or(Ok(()), |node| read(node, keys, &mut base, catalogue))?;
        }
        let any = [&axis_keys(), PROTOCOL].concat();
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
    for (key, node) in entries(table, keys)? {
        let unless_zero =
            || node.whole(0..=usize::MAX).map(|work| Some(work).filter(|&work| work > 0));
        let timing = &mut block.timing;
        match key {
            "seed" | "seeds" if table.get("seed").and(table.get("seeds")).is_some() => {
                return Err(
                    node.error("give either a list as `seed` or a count as `seeds`, not both")
                );
            }
            "seeds" => block.set("seed", 0..node.whole(1..=1000)?),
            "measure" => block.measure = Some(node.choice(&Kind::ALL)?),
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
            "rate" => timing.rate = Some(node.number(1.0..=1000.0)?),
            _ => {
                let kind = &axis(key).expect("every other key is an axis").values;
                block.set(key, node.each(|node| values(node, kind, catalogue))?.concat());
            }
        }
    }
    block.timing.implementations.sort_by_key(|&code| code as usize);
    block.timing.implementations.dedup();
    Ok(())
}

/// One item of an axis. It is one value, unless it is `"*"` for every method or a folder of systems.
fn values(node: Node, kind: &Values, catalogue: &mut dyn Catalogue) -> Result<Vec<Value>> {
    let backend = |prefix: &str| {
        let name = node.text()?.trim();
        let checked = catalogue.check_backend(&format!("{prefix}{name}"));
        checked.map(|()| name.into()).map_err(|cause| node.error(cause))
    };
    let value = match kind {
        Values::Methods if node.text()? == "*" => {
            // `auto` only picks one of the other methods.
            return Ok(catalogue
                .methods()
                .into_iter()
                .filter(|name| name != "auto")
                .map(Value::Name)
                .collect());
        }
        Values::Methods => backend("")?,
        Values::Guesses => backend("jacobi+")?,
        Values::Transfers => {
            Value::Name(node.checked(|name| catalogue.registry().transfer(name).map(drop))?)
        }
        Values::Advections => {
            Value::Name(node.checked(|name| catalogue.registry().advection(name).map(drop))?)
        }
        Values::Scenes => match node.text()? {
            "cloud" => "cloud".into(),
            name => {
                let names = catalogue.scenes(name).map_err(|cause| node.error(cause))?;
                return Ok(names.into_iter().map(Value::Name).collect());
            }
        },
        // Whether it is there is checked on the machine that runs the experiment.
        Values::Devices => node.text()?.into(),
        Values::Grids => Value::Grid(node.parsed()?),
        Values::Screens => match node.parsed::<Shape>()? {
            own if own.dimensions() == 2 && own.longest() <= 8192 => {
                Value::Grid(GridSize::Exact(own))
            }
            _ => return Err(node.wrong("like \"1080x1920\", with at most 8192 pixels a side")),
        },
        Values::Choice(names) => node.one_of(&names())?.into(),
        Values::Whole(range) => node.whole(range.clone())?.into(),
        Values::Number(range) | Values::Seconds(range) => {
            Value::Number(node.number(range.clone())?)
        }
    };
    Ok(vec![value])
}
