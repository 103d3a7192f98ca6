//! What the report of a user's experiment draws. It travels in the records, so that they are all
//! that a report needs.

use serde::{Deserialize, Serialize};

/// The title and the figures of an experiment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReportSpec {
    /// The title of the report.
    pub title: String,
    /// The figures to draw. With none, the report chooses its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<Plot>,
    /// The time budget for one solve that `tune` was given, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<f64>,
    /// Or the divergence that it was to reach, in 1 / s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<f64>,
}

/// One figure: a line for each value of `series`, and a panel for each setting of the other axes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plot {
    /// The base name of its files.
    pub name: String,
    /// The title above its caption.
    pub title: String,
    /// An axis that has numbers, or one of [`Plot::MEASURES`].
    pub x: String,
    /// One of [`Plot::MEASURES`] or [`Plot::CURVES`].
    pub y: String,
    /// `backend`, or another axis.
    pub series: String,
    /// How it looks.
    pub look: PlotStyle,
}

impl Plot {
    /// What is measured of a case.
    pub const MEASURES: [&str; 6] =
        ["time", "iterations", "divergence", "distance", "memory", "frame"];
    /// What is measured along a solve, against its iterations or its time.
    pub const CURVES: [&str; 2] = ["residual", "error"];

    /// A line for each backend, with the default name and title.
    pub fn of(x: &str, y: &str) -> Self {
        let (name, mut title) = (format!("{y}-by-{x}"), format!("{y} against {x}"));
        title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        Self {
            name,
            title,
            x: x.to_owned(),
            y: y.to_owned(),
            series: "backend".to_owned(),
            ..Self::default()
        }
    }

    /// Whether it is drawn from convergence curves.
    pub fn is_curve(&self) -> bool {
        Self::CURVES.contains(&&*self.y)
    }

    /// What a figure may have as `y`.
    pub fn y_choices() -> Vec<&'static str> {
        Self::MEASURES.into_iter().chain(Self::CURVES).collect()
    }
}

/// What a user may change of any figure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlotStyle {
    /// The width on the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub width_mm: Option<f64>,
    /// In points, at that width.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub font_size: Option<f64>,
    /// The labels of the x and the y axis.
    pub axis_labels: [Option<String>; 2],
    /// The ranges of the x and the y axis.
    pub limits: [Option<[f64; 2]>; 2],
    /// Whether the x and the y axis are logarithmic.
    pub logarithmic: [Option<bool>; 2],
    /// The only series to draw, in this order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// Series, each with what the legend calls it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<(String, String)>,
}

impl PlotStyle {
    /// The widths that a figure may have, in millimetres.
    pub const WIDTHS: std::ops::RangeInclusive<f64> = 40.0..=500.0;
    /// The sizes that its text may have, in points.
    pub const FONT_SIZES: std::ops::RangeInclusive<f64> = 4.0..=24.0;
}
