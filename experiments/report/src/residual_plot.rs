//! The residual of some methods on one system, against iterations and against time, in one file.

use std::path::Path;

use crate::figures::{Axis, Body, Figure, Lines, Mark, Scale, Series};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output;

pub struct ResidualPoint {
    pub iterations: usize,
    /// With the set-up.
    pub seconds: f64,
    pub residual: f64,
}

pub struct ResidualCurve {
    pub backend: String,
    pub points: Vec<ResidualPoint>,
    /// It ends above the tolerance.
    pub is_short: bool,
}

/// A file to write, in the format that its name gives.
pub struct ResidualPlot<'a> {
    path: &'a Path,
    encode: fn(&Figure) -> std::result::Result<Vec<u8>, String>,
}

impl<'a> ResidualPlot<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let encode: fn(&Figure) -> _ = match &*ending {
            "pdf" => |figure| figure.draw().pdf(),
            "svg" => |figure| Ok(figure.draw().svg.into_bytes()),
            "png" => |figure| figure.draw().png(),
            "csv" => |figure| Ok(figure.data().csv()),
            _ => {
                return Err(Failure::file(
                    path,
                    "a plot's name must end in .pdf, .svg, .png or .csv",
                ));
            }
        };
        Ok(Self { path, encode })
    }

    /// Returns the figure's caption. `system` says what was solved.
    pub fn write(
        &self,
        curves: &[&ResidualCurve],
        [system, machine]: [String; 2],
        warning: Option<&'static str>,
    ) -> Result<String> {
        let against = |label: &str, x: fn(&ResidualPoint) -> f64| {
            let series = |curve: &&ResidualCurve| {
                let marks = curve.points.iter().map(|own| Mark::at(x(own), own.residual));
                Series::curve(&curve.backend, marks.collect(), curve.is_short)
            };
            let y = Axis::new("relative residual", Scale::Log).cut_off(1e-16);
            Lines {
                x: Axis::new(label, Scale::Log),
                y,
                series: curves.iter().map(series).collect(),
            }
        };
        let plots = vec![
            against("iterations", |own| own.iterations as f64),
            against("time with set-up (ms)", |own| 1e3 * own.seconds),
        ];
        let title = "Residual against iterations and time";
        let figure = Figure {
            warning,
            machine,
            seeds: String::new(),
            ..Figure::new("", title, system, Body::Lines(plots))
        };
        let bytes = (self.encode)(&figure).map_err(|cause| Failure::writing(self.path, cause))?;
        output::write(self.path, &mut |file| file.write_all(&bytes))?;
        Ok(format!("{title}. {}", figure.full_caption()))
    }
}
