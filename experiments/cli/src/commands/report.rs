//! `eddylab report`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use eddylab_lab::experiment::Effort;
use eddylab_lab::record::PlotStyle;
use eddylab_solvers::registry::split_list;

use super::{Context, flags};
use crate::experiment_reader::{ExperimentReader, Methods};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::output::{Destination, OutputKind};
use eddylab_report::{RecordSet, Restyle};

#[derive(Args)]
pub struct Report {
    /// The folders of runs or of their shards, or files of records
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    /// What to call the machine of each DIR, in their order
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    names: Vec<String>,
    /// Draw the figures of this experiment file, in place of those that the records name
    #[arg(long, value_name = "FILE", help_heading = "Figures")]
    figures: Option<PathBuf>,
    /// Apply the flags below only to the figure of this name
    #[arg(long, value_name = "NAME", help_heading = "Figures")]
    figure: Option<String>,
    /// The width on the page, in millimetres
    #[arg(long, value_name = "MM", value_parser = flags::within(PlotStyle::WIDTHS), help_heading = "Figures")]
    width_mm: Option<f64>,
    /// The font size, in points
    #[arg(long, value_name = "PT", value_parser = flags::within(PlotStyle::FONT_SIZES), help_heading = "Figures")]
    font_size: Option<f64>,
    /// The only series to draw, in this order
    #[arg(long, value_name = "LIST", help_heading = "Figures")]
    only: Vec<String>,
    /// Rename a series in legends and tables. May be repeated
    #[arg(long, num_args = 2, value_names = ["SERIES", "TEXT"], allow_hyphen_values = true, help_heading = "Figures")]
    label: Vec<String>,
    /// The label of the x axis
    #[arg(long, value_name = "TEXT", help_heading = "Figures")]
    x_label: Option<String>,
    /// The label of the y axis
    #[arg(long, value_name = "TEXT", help_heading = "Figures")]
    y_label: Option<String>,
    /// The range of the x axis
    #[arg(long, value_name = "LOW,HIGH", value_parser = limits, allow_hyphen_values = true, help_heading = "Figures")]
    x_limits: Option<[f64; 2]>,
    /// The range of the y axis
    #[arg(long, value_name = "LOW,HIGH", value_parser = limits, allow_hyphen_values = true, help_heading = "Figures")]
    y_limits: Option<[f64; 2]>,
}

fn limits(text: &str) -> Result<[f64; 2], String> {
    let ends: Result<Vec<f64>, String> =
        text.split(',').map(flags::within(-1e300..=1e300)).collect();
    match ends.as_deref() {
        Ok(&[low, high]) if low < high => Ok([low, high]),
        _ => Err("it must be two rising numbers, as in 0.1,100".to_owned()),
    }
}

impl Report {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        if ![0, self.runs.len()].contains(&self.names.len()) {
            let cause = format!(
                "it has {} names, but needs one for each of the {} runs",
                self.names.len(),
                self.runs.len()
            );
            return Err(Failure::flag("--names", cause));
        }
        let plots = self
            .figures
            .map(|path| {
                ExperimentReader::new(&context.registry, Methods::Unchecked)
                    .read(&path, Effort::Standard)
            })
            .transpose()?;
        let (record_set, mut look) =
            (RecordSet::read(&self.runs, &self.names)?, PlotStyle::default());
        (look.width_mm, look.font_size, look.only) =
            (self.width_mm, self.font_size, split_list(&self.only.join(",")));
        (look.axis_labels, look.limits) =
            ([self.x_label, self.y_label], [self.x_limits, self.y_limits]);
        look.labels = self.label.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
        let restyle =
            Restyle { plots: plots.map(|own| own.outline.figures), figure: self.figure, look };
        let publication = eddylab_report::compose(&record_set, &restyle, context.json)?;
        let folder = self.destination.open("report", OutputKind::Report)?;
        eddylab_report::check(&folder)?;
        publication.write(&folder)
    }
}
