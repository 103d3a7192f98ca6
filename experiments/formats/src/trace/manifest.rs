//! The TOML file that describes a trace or a system.

use std::path::Path;

use eddylab_lab::document::{self, Node};
use serde_json::json;

use super::{Layout, Pattern};
use crate::sides;

const KEYS: &[&str] = &[
    "version",
    "name",
    "time_step",
    "spacing",
    "axis_order",
    "sign",
    "first_frame",
    "frames",
    "sides",
    "rhs",
    "matrix",
    "mask",
    "weights",
    "velocity",
    "x0",
    "least_squares",
];
const OF_GRIDS: [&str; 6] = ["spacing", "axis_order", "sides", "mask", "weights", "velocity"];
const MAX_FRAMES: usize = 1_000_000;

/// Whether a TOML file is a manifest, and not a scene.
pub fn is_manifest(root: Node) -> bool {
    ["rhs", "matrix", "axis_order", "sign", "spacing"].iter().any(|key| root.get(key).is_some())
}

fn order(node: Node, dimensions: usize) -> document::Result<Vec<usize>> {
    let order = Vec::from_iter(
        node.text()?.to_lowercase().chars().map(|axis| "xyz".find(axis).unwrap_or(3)),
    );
    let is_whole = order.len() == dimensions && (0..dimensions).all(|axis| order.contains(&axis));
    let expected = match dimensions {
        2 => "\"yx\" or \"xy\", as the arrays are 2D",
        _ => "x, y and z in some order, such as \"zyx\"",
    };
    is_whole.then_some(order).ok_or_else(|| node.wrong(expected))
}

impl Layout {
    /// File names are relative to `folder`.
    pub fn parse(root: Node, folder: &Path) -> document::Result<Self> {
        let (entries, pattern) = (root.known(KEYS, &[])?, |node| Pattern::new(node, folder));
        let first = root.get("first_frame").map_or(Ok(0), |node| node.whole(0..=1_000_000_000))?;
        let (rhs, matrix) = (root.require("rhs")?, root.get("matrix").map(pattern).transpose()?);
        if let Some((key, node)) =
            entries.iter().find(|own| matrix.is_some() && OF_GRIDS.contains(&own.0))
        {
            return Err(node.error(format!("`{key}` is for a grid, and this is a matrix")));
        }
        let mut own = Self::new(pattern(rhs)?, matrix, first).map_err(|cause| rhs.error(cause))?;
        let dimensions = own.shape.len();
        if let Some(node) = root.get("axis_order") {
            own.set_order(order(node, dimensions)?).map_err(|cause| node.error(cause))?;
        }
        for (key, node) in entries {
            match key {
                "time_step" => own.time_step = Some(node.number(1e-12..=1e12)?),
                "spacing" => own
                    .set_spacing(&node.each(|node| node.number(0.0..=f64::MAX))?)
                    .map_err(|cause| node.error(cause))?,
                "sides" => own.set_sides(&node.parsed()?).map_err(|cause| node.error(cause))?,
                "sign" => {
                    own.sign = node
                        .number(-1.0..=1.0)
                        .ok()
                        .filter(|sign| sign.abs() == 1.0)
                        .ok_or_else(|| node.wrong("1 or -1"))?
                }
                "mask" => own.mask = Some(pattern(node)?),
                "weights" => own.weights = node.each(pattern)?,
                "x0" => own.x0 = Some(Pattern::fixed(&folder.join(node.text()?))),
                "least_squares" => own.least_squares = node.flag()?,
                "velocity" => {
                    own.velocity = node.each(pattern)?;
                    if own.velocity.len() != dimensions {
                        return Err(node
                            .wrong(format!("{dimensions} file names, for the components from x")));
                    }
                    root.require("time_step")?;
                }
                _ => {}
            }
        }
        let count = root.get("frames").map(|node| node.whole(1..=MAX_FRAMES)).transpose()?;
        own.frames.end = count.map_or_else(|| own.end_of_files(), |count| Ok(first + count))?;
        Ok(own)
    }

    /// One past the last frame that has a right-hand side, or else a matrix. Fails if an earlier one
    /// is missing.
    fn end_of_files(&self) -> document::Result<usize> {
        let counted = self.matrix.as_ref().filter(|_| !self.rhs.is_numbered()).unwrap_or(&self.rhs);
        let (start, end) =
            (self.frames.start, counted.last_frame().unwrap_or(0).max(self.frames.start) + 1);
        match (start..end).take(MAX_FRAMES + 1).find(|&frame| !counted.path(frame).exists()) {
            Some(frame) => Err(format!(
                "frame {frame}: {} is missing, but there are files up to frame {}. To end before the gap, set `frames = {}`",
                counted.path(frame).display(),
                end - 1,
                frame - start
            )),
            None if end - start > MAX_FRAMES => {
                Err(format!("it is too long: the limit is {MAX_FRAMES} frames"))
            }
            None => Ok(end),
        }
    }

    /// Its manifest. `rename` takes a stem for each of its patterns, and gives the name to write.
    pub(crate) fn manifest(
        &self,
        name: &str,
        rename: &mut dyn FnMut(String, &Pattern) -> String,
    ) -> String {
        let mut keys = vec![
            ("name", json!(name)),
            ("first_frame", json!(self.frames.start)),
            ("frames", json!(self.frames.len())),
            ("time_step", json!(self.time_step)),
            ("sign", json!(self.sign)),
            ("least_squares", json!(self.least_squares)),
        ];
        if let Some(domain) = &self.domain {
            let order = String::from_iter(self.order.iter().map(|&axis| &"xyz"[axis..=axis]));
            keys.extend([
                ("axis_order", json!(order)),
                ("spacing", json!(domain.spacing())),
                ("sides", json!(sides::text(domain))),
            ]);
        }
        for (key, own) in [
            ("rhs", Some(&self.rhs)),
            ("matrix", self.matrix.as_ref()),
            ("mask", self.mask.as_ref()),
            ("x0", self.x0.as_ref()),
        ] {
            keys.push((key, json!(own.map(|own| rename(key.to_owned(), own)))));
        }
        for (key, own) in [("weights", &self.weights), ("velocity", &self.velocity)] {
            let names = Vec::from_iter(
                own.iter().zip(1..).map(|(own, n)| rename(format!("{key}{n}"), own)),
            );
            keys.extend((!names.is_empty()).then(|| (key, json!(names))));
        }
        let lines = keys
            .into_iter()
            .filter(|own| !own.1.is_null())
            .map(|(key, value)| format!("{key} = {value}\n"));
        "version = 1\n".to_owned() + &String::from_iter(lines)
    }
}
