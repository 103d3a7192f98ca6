//! Reads a `[[figure]]` table.

use super::axes::{AXES, columns};
use crate::document::{Node, Result};
use crate::record::{Plot, PlotStyle};

const FIGURE: &[&str] = &[
    "name",
    "title",
    "x",
    "y",
    "series",
    "x_label",
    "y_label",
    "x_limits",
    "y_limits",
    "x_scale",
    "y_scale",
    "only",
    "labels",
    "width_mm",
    "font_size",
];

impl Plot {
    /// What a figure of `y` may have as `x`.
    pub fn x_choices(y: &str) -> Vec<&'static str> {
        let axes = AXES.iter().filter(|axis| axis.plot.is_some()).map(|axis| axis.name);
        if Self::CURVES.contains(&y) {
            vec!["iterations", "time"]
        } else {
            axes.chain(Self::MEASURES).collect()
        }
    }
}

pub(super) fn plot(table: Node) -> Result<Plot> {
    let one_of = |node: Node, names: &[&str]| node.one_of(names).map(str::to_owned);
    let (entries, mut look) = (table.known(FIGURE, &[])?, PlotStyle::default());
    let y = table.require("y")?.one_of(&Plot::y_choices())?;
    let mut plot = Plot::of(table.require("x")?.one_of(&Plot::x_choices(y))?, y);
    for (key, node) in entries {
        let axis = usize::from(key.starts_with('y'));
        match key {
            "name" => {
                let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
                plot.name = node.text()?.to_owned();
                if !(1..=80).contains(&plot.name.len()) || !plot.name.chars().all(is_allowed) {
                    return Err(node.wrong(
                        "letters, digits and hyphens, as it names files; `title` takes any text",
                    ));
                }
            }
            "title" => plot.title = node.text()?.to_owned(),
            "series" => {
                plot.series =
                    one_of(node, &Vec::from_iter(["backend"].into_iter().chain(columns())))?
            }
            "x_label" | "y_label" => look.axis_labels[axis] = Some(node.text()?.to_owned()),
            "x_limits" | "y_limits" => {
                look.limits[axis] = match node.each(|end| end.number(-1e300..=1e300))?[..] {
                    [low, high] if low < high => Some([low, high]),
                    _ => return Err(node.wrong("two rising numbers, as in [0.1, 100]")),
                }
            }
            "x_scale" | "y_scale" => {
                look.logarithmic[axis] = Some(node.choice(&[("linear", false), ("log", true)])?)
            }
            "only" => look.only = node.each(|node| node.text().map(str::to_owned))?,
            "labels" => {
                let label =
                    |(series, node): (&str, Node)| Ok((series.to_owned(), node.text()?.to_owned()));
                look.labels = node.entries()?.into_iter().map(label).collect::<Result<_>>()?;
            }
            "width_mm" => look.width_mm = Some(node.number(PlotStyle::WIDTHS)?),
            "font_size" => look.font_size = Some(node.number(PlotStyle::FONT_SIZES)?),
            _ => {}
        }
    }
    Ok(Plot { look, ..plot })
}
