//! The data of one line in a plot.

pub(super) const HOLLOW: &str = "stopped short";

pub struct Series {
    /// Its name, which also chooses its style.
    pub backend: String,
    /// The legend's label, if it differs from the name.
    pub(super) label: Option<String>,
    pub marks: Vec<Mark>,
    pub(super) kind: SeriesKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SeriesKind {
    /// Separate measurements, with whiskers. A line joins those that have no flaw.
    Points,
    /// Samples of one curve, with a band and a few markers.
    Curve,
    Scattered,
    Unmarked,
}

#[derive(Debug, Clone)]
pub struct Mark {
    pub x: f64,
    /// NaN where the run was unstable or failed, which shows as a cross above the plot.
    pub y: f64,
    /// The interval of y.
    pub interval: Option<[f64; 2]>,
    /// A caveat on y, such as a missed tolerance. It makes the marker hollow.
    pub flaw: Option<String>,
}

impl Series {
    pub fn new(backend: impl Into<String>, marks: Vec<Mark>) -> Self {
        Self { backend: backend.into(), label: None, marks, kind: SeriesKind::Points }
    }

    /// A series with its points sorted by x.
    pub fn sorted(backend: impl Into<String>, mut marks: Vec<Mark>) -> Self {
        marks.sort_by(|a, b| a.x.total_cmp(&b.x));
        Self::new(backend, marks)
    }

    /// A curve. If it `is_short` of its tolerance, it ends in a hollow marker.
    pub fn curve(backend: impl Into<String>, mut marks: Vec<Mark>, is_short: bool) -> Self {
        if let Some(last) = marks.last_mut().filter(|_| is_short) {
            last.flaw = Some(HOLLOW.to_owned());
        }
        Self { kind: SeriesKind::Curve, ..Self::new(backend, marks) }
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// With no line between its marks.
    pub fn scattered(self) -> Self {
        Self { kind: SeriesKind::Scattered, ..self }
    }

    /// Only a line.
    pub fn unmarked(self) -> Self {
        Self { kind: SeriesKind::Unmarked, ..self }
    }

    pub(super) fn label(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.backend)
    }

    /// Whether its line may pass through a mark.
    pub(super) fn joins(&self, mark: &Mark) -> bool {
        match self.kind {
            SeriesKind::Points => mark.flaw.is_none() && !mark.y.is_nan(),
            kind => kind != SeriesKind::Scattered && !mark.y.is_nan(),
        }
    }

    /// Whether its dashes can be seen, between its marks or along its crosses.
    pub(super) fn has_line(&self) -> bool {
        self.marks.iter().any(Mark::is_lost)
            || self.marks.windows(2).any(|pair| pair.iter().all(|mark| self.joins(mark)))
    }
}

impl Mark {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, interval: None, flaw: None }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.y.is_nan() && self.flaw.is_some()
    }

    pub(super) fn is_hollow(&self) -> bool {
        !self.y.is_nan() && self.flaw.is_some()
    }
}
