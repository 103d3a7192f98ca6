//! The user's changes to a report's figures.

use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::table;
use eddylab_lab::record::{Plot, PlotStyle};
use eddylab_solvers::Error;
use indexmap::IndexSet;

use super::Report;
use crate::figures::{Body, Figure};

#[derive(Default)]
pub struct Restyle {
    /// Figures to draw in place of those that the records name.
    pub plots: Option<Vec<Plot>>,
    /// If set, `look` applies only to the figure of this name.
    pub figure: Option<String>,
    pub look: PlotStyle,
}

impl Restyle {
    pub(super) fn apply(&self, reports: &mut [(String, Vec<usize>, Report)]) -> Result<()> {
        let mut figures: Vec<&mut Figure> = reports
            .iter_mut()
            .flat_map(|own| &mut own.2.sections)
            .flat_map(|own| &mut own.figures)
            .collect();
        if let Some(name) = &self.figure {
            let unknown =
                Error::unknown("figure", name, figures.iter().map(|figure| &*figure.name));
            figures.retain(|figure| figure.name == *name);
            figures.first().ok_or_else(|| Failure::flag("--figure", unknown))?;
        }
        let series: IndexSet<&str> = figures.iter().flat_map(|figure| figure.series()).collect();
        let mut named = self.look.only.iter().chain(self.look.labels.iter().map(|own| &own.0));
        if let Some(name) = named.find(|name| !series.contains(name.as_str())) {
            return Err(Error::unknown("series", name, series).into());
        }
        let PlotStyle { axis_labels, limits, labels, .. } = &self.look;
        let is_for_axes =
            axis_labels.iter().any(Option::is_some) || limits.iter().any(Option::is_some);
        if is_for_axes && !figures.iter().any(|figure| matches!(figure.body, Body::Lines(_))) {
            return Err(Failure::Input(
            "the labels and limits of axes apply only to plots of lines, and there is none here"
                .to_owned(),
        ));
        }
        figures.into_iter().for_each(|figure| figure.restyle(&self.look));
        for section in
            reports.iter_mut().flat_map(|own| &mut own.2.sections).filter(|_| self.figure.is_none())
        {
            for markup in [&mut section.text, &mut section.details] {
                *markup = table::relabel_markup(markup, labels);
            }
            for (name, label) in labels {
                section
                    .findings
                    .iter_mut()
                    .for_each(|own| *own = own.replace(&format!("`{name}`"), label));
            }
            section.tables.iter_mut().for_each(|(_, table)| table.relabel(labels));
        }
        Ok(())
    }
}
