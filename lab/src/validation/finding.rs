//! The results of a validation case.

use eddylab_simulation::scene::Picture;

/// The figures of one case, with what to draw of them.
#[derive(Debug, Clone, Default)]
pub struct Finding {
    /// What was simulated.
    pub title: &'static str,
    /// How, and against what.
    pub method: String,
    /// What was measured.
    pub checks: Vec<Check>,
    /// Each computed curve beside its reference.
    pub charts: Vec<Chart>,
    /// Fields, each with its label.
    pub pictures: Vec<(String, Picture)>,
    /// For the cavity: each Reynolds number, with y and u along the vertical centre line.
    pub profiles: Vec<(f64, [Vec<f64>; 2])>,
}

/// The limit that a measured value must meet.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

/// One measured value, with its bound.
#[derive(Debug, Clone)]
pub struct Check {
    /// What it is.
    pub what: String,
    /// Its value.
    pub measured: f64,
    /// With no bound, the value is only reported.
    pub bound: Option<Bound>,
}

/// Some curves on common axes.
#[derive(Debug, Clone)]
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// The labels of the x and the y axis.
    pub labels: [&'static str; 2],
    /// Whether both axes are logarithmic.
    pub is_logarithmic: bool,
    /// The curves.
    pub curves: Vec<Curve>,
}

/// Points in order.
#[derive(Debug, Clone)]
pub struct Curve {
    /// For the legend.
    pub name: String,
    /// x and y.
    pub points: Vec<[f64; 2]>,
    /// The points are exact or published values, not computed ones.
    pub is_reference: bool,
}

impl Check {
    /// Whether it is within its bound. One that is not a number never is.
    pub fn holds(&self) -> bool {
        match self.bound {
            Some(Bound::AtMost(most)) => self.measured <= most,
            Some(Bound::AtLeast(least)) => self.measured >= least,
            None => self.measured.is_finite(),
        }
    }
}

impl Finding {
    pub(super) fn new(title: &'static str, method: String) -> Self {
        Self { title, method, ..Self::default() }
    }

    pub(super) fn check(&mut self, what: String, measured: f64, bound: impl Into<Option<Bound>>) {
        self.checks.push(Check { what, measured, bound: bound.into() });
    }
}

impl Chart {
    pub(super) fn new(title: impl Into<String>, labels: [&'static str; 2]) -> Self {
        Self { title: title.into(), labels, is_logarithmic: false, curves: Vec::new() }
    }

    pub(super) fn add(&mut self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) {
        self.curves.push(Curve {
            name: name.to_owned(),
            points: points.into_iter().collect(),
            is_reference: false,
        });
    }

    pub(super) fn against(
        mut self,
        name: &str,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) -> Self {
        self.curves.push(Curve {
            name: name.to_owned(),
            points: points.into_iter().collect(),
            is_reference: true,
        });
        self
    }
}

/// The largest absolute error, or NaN if any is NaN.
pub(super) fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(f64::abs).fold(0.0, |a, b| if b > a || b.is_nan() { b } else { a })
}
