//! An axis: its range, its ticks and their labels.

use eddylab_lab::record::PlotStyle;

use super::canvas::{Align, Canvas, Colour, INK, LINE, shortened, text_width};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// From zero.
    Linear,
    Log,
    /// Logarithmic, with ticks at powers of two.
    Doubling,
}

#[derive(Debug, Clone)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Smaller values are drawn at the end of the axis.
    floor: f64,
    /// Its ends, in place of those that fit the data.
    limits: Option<[f64; 2]>,
    /// Values to mark with a line across the plot, each with its name.
    rules: Vec<(f64, String)>,
}

/// An axis that has been fitted to its data and placed on the page.
pub(super) struct FittedAxis<'a> {
    axis: &'a Axis,
    range: [f64; 2],
    /// Where the two ends of the range are drawn.
    ends: [f64; 2],
}

const GRID: Colour = Colour(0xe8e8e8);
const RULE: Colour = Colour(0x777777);
/// The room for the labels of an x axis.
pub(super) const FOOT: f64 = 2.0 * LINE + 3.0;
/// The room on both sides of the labels of a y axis's ticks.
pub(super) const TICK_ROOM: f64 = 6.0;
/// The least distance between ticks along x, and along y.
const SPACING: [f64; 2] = [42.0, 22.0];

impl Axis {
    pub fn new(label: &str, scale: Scale) -> Self {
        Self {
            label: label.to_owned(),
            scale,
            floor: f64::NEG_INFINITY,
            limits: None,
            rules: Vec::new(),
        }
    }

    /// Clamps values to `floor`, so that a few tiny ones do not squeeze the others together.
    pub fn cut_off(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    pub fn with_limits(self, limits: [f64; 2]) -> Self {
        Self { limits: Some(limits), ..self }
    }

    pub fn with_rule(mut self, value: f64, name: &str) -> Self {
        self.rules.push((value, name.to_owned()));
        self
    }

    pub(super) fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    /// Applies the label, limits and scale that `look` sets for the x (0) or the y (1) axis.
    pub(super) fn restyle(&mut self, look: &PlotStyle, axis: usize) {
        self.label = look.axis_labels[axis].clone().unwrap_or(std::mem::take(&mut self.label));
        self.limits = look.limits[axis].or(self.limits);
        // A logarithmic axis cannot start at or below zero, so such limits make it linear.
        match look.logarithmic[axis].or(self.limits.filter(|ends| ends[0] <= 0.0).map(|_| false)) {
            Some(false) => self.scale = Scale::Linear,
            Some(true) if self.scale == Scale::Linear => self.scale = Scale::Log,
            _ => {}
        }
    }

    /// Where a value lies along the axis, if it can be shown.
    fn along(&self, value: f64) -> Option<f64> {
        let value = if value < self.floor { self.floor } else { value };
        Some(if self.scale == Scale::Linear { value } else { value.log10() })
            .filter(|along| along.is_finite())
    }

    pub(super) fn fitted(
        &self,
        values: impl Iterator<Item = f64>,
        ends: [f64; 2],
    ) -> FittedAxis<'_> {
        let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
        let [low, high] = values
            .chain(self.rules.iter().map(|rule| rule.0))
            .filter_map(|value| self.along(value))
            .fold([f64::MAX, f64::MIN], widen);
        let range = match self.scale {
            _ if low > high => [0.0, 1.0],
            Scale::Linear => [
                if low < 0.0 { low - 0.04 * (high - low) } else { 0.0 },
                if high > 0.0 { 1.04 * high } else { 1.0 },
            ],
            _ => {
                // At least three ticks fit in the narrowest range.
                let margin = (0.04 * (high - low)).max(0.5 - (high - low) / 2.0);
                [low - margin, high + margin]
            }
        };
        let limits =
            self.limits.and_then(|[low, high]| Some([self.along(low)?, self.along(high)?]));
        FittedAxis {
            axis: self,
            range: limits.filter(|[low, high]| low < high).unwrap_or(range),
            ends,
        }
    }
}

impl FittedAxis<'_> {
    /// Where a value is drawn, if it can be. That may be beyond the ends.
    pub fn place(&self, value: f64) -> Option<f64> {
        let share = (self.axis.along(value)? - self.range[0]) / (self.range[1] - self.range[0]);
        Some(self.ends[0] + share.clamp(-1e3, 1e3) * (self.ends[1] - self.ends[0]))
    }

    /// Where each value that is within the range is drawn, with its label.
    fn placed(&self, values: Vec<(f64, String)>) -> impl Iterator<Item = (f64, String)> {
        let [low, high] =
            [self.ends[0].min(self.ends[1]) - 0.01, self.ends[0].max(self.ends[1]) + 0.01];
        values.into_iter().filter_map(move |(value, label)| {
            Some((self.place(value).filter(|at| (low..=high).contains(at))?, label))
        })
    }

    /// Ticks that are at least `room` apart.
    fn ticks(&self, room: f64) -> Vec<(f64, String)> {
        let ([low, high], most) =
            (self.range, ((self.ends[1] - self.ends[0]).abs() / room).clamp(3.0, 10.0));
        let powers = |base: f64| {
            let [first, last] =
                [(low / base.log10()).ceil(), (high / base.log10()).floor()].map(|n| n as i32);
            let step = (last - first) / most as i32 + 1;
            (first..=last).filter(move |power| power % step == 0)
        };
        match self.axis.scale {
            Scale::Linear => evenly([low, high], most),
            Scale::Doubling => powers(2.0)
                .filter(|&power| power >= 0)
                .map(|power| plain(2_f64.powi(power)))
                .collect(),
            Scale::Log if high - low < 0.7 => {
                evenly([low, high].map(|own| 10_f64.powf(own)), most / 2.0 + 1.0)
            }
            Scale::Log if high - low < 2.0 => {
                let decades = low.floor() as i32..=high.floor() as i32;
                let values = decades
                    .flat_map(|power| [1.0, 2.0, 5.0].map(|first| first * 10_f64.powi(power)));
                values.filter(|value| (low..=high).contains(&value.log10())).map(plain).collect()
            }
            Scale::Log if low > -3.0 && high < 4.0 => {
                powers(10.0).map(|power| plain(10_f64.powi(power))).collect()
            }
            Scale::Log => powers(10.0)
                .map(|power| (10_f64.powi(power), format!("10{}", superscript(power))))
                .collect(),
        }
    }

    /// Where each rule is drawn, with its name.
    pub fn rules(&self) -> Vec<(f64, String)> {
        self.placed(self.axis.rules.clone()).collect()
    }

    /// The width of the longest label, as a y axis.
    pub fn widest_tick(&self) -> f64 {
        self.placed(self.ticks(SPACING[1])).map(|own| text_width(&own.1)).fold(0.0, f64::max)
    }

    /// Draws the x axis and its grid lines, for a plot from `bottom` to `top`.
    pub fn draw_below(&self, canvas: &mut Canvas, [bottom, top]: [f64; 2], has_labels: bool) {
        let centred = |canvas: &mut Canvas, text: &str, x: f64, y: f64| {
            let text = shortened(text, canvas.size[0] - 2.0);
            let half = text_width(&text) / 2.0;
            canvas.text(&text, [x.min(canvas.size[0] - half).max(half), y], Align::Centre);
        };
        for (x, label) in self.placed(self.ticks(SPACING[0])) {
            canvas.line(&[[x, bottom], [x, top]], GRID, 0.6);
            canvas.line(&[[x, bottom], [x, bottom + 2.5]], INK, 0.7);
            if has_labels {
                centred(canvas, &label, x, bottom + 9.5);
            }
        }
        self.rules()
            .into_iter()
            .for_each(|(x, _)| canvas.line(&[[x, bottom], [x, top]], RULE, 0.9));
        canvas.line(&self.ends.map(|x| [x, bottom]), INK, 0.7);
        if has_labels {
            centred(
                canvas,
                &self.axis.label,
                (self.ends[0] + self.ends[1]) / 2.0,
                bottom + 9.0 + LINE,
            );
        }
    }

    /// Writes the names of an x axis's rules. Of two, each is on its side away from the other.
    pub fn name_rules_above(&self, canvas: &mut Canvas, y: f64) {
        let rules = self.rules();
        for (x, name) in &rules {
            match rules
                .iter()
                .find(|other| other.0 != *x && (other.0 - x).abs() < text_width(name) + 4.0)
            {
                Some(other) if other.0 > *x => canvas.text(name, [*x, y], Align::Right),
                Some(_) => canvas.text(name, [*x, y], Align::Left),
                None => canvas.text(
                    name,
                    [x.min(canvas.size[0] - text_width(name) / 2.0), y],
                    Align::Centre,
                ),
            }
        }
    }

    /// Draws the y axis and its grid lines, for a plot from `left` to `right`.
    pub fn draw_beside(&self, canvas: &mut Canvas, [left, right]: [f64; 2]) {
        for (y, label) in self.placed(self.ticks(SPACING[1])) {
            canvas.line(&[[left, y], [right, y]], GRID, 0.6);
            canvas.line(&[[left - 2.5, y], [left, y]], INK, 0.7);
            canvas.text(&label, [left - 4.0, y], Align::Right);
        }
        self.rules()
            .into_iter()
            .for_each(|(y, _)| canvas.line(&[[left, y], [right, y]], RULE, 0.9));
        canvas.line(&self.ends.map(|y| [left, y]), INK, 0.7);
        let label = shortened(&self.axis.label, canvas.size[1] - 2.0);
        let middle = ((self.ends[0] + self.ends[1]) / 2.0).max(text_width(&label) / 2.0);
        canvas.text(&label, [LINE / 2.0, middle], Align::Upright);
    }
}

/// At most `most` ticks, at the multiples of 1, 2 or 5 times a power of ten.
fn evenly([low, high]: [f64; 2], most: f64) -> Vec<(f64, String)> {
    let least = (high - low) / most;
    let steps = [1.0, 2.0, 5.0, 10.0].map(|first| first * 10_f64.powf(least.log10().floor()));
    let step = steps.into_iter().find(|&step| step >= least).unwrap_or(least);
    let values = (0..=most as usize).map(|n| ((low / step).ceil() + n as f64) * step + 0.0);
    values.filter(|&value| value <= high + 1e-9 * step).map(plain).collect()
}

/// A tick, with a label rounded to hide floating-point error.
fn plain(value: f64) -> (f64, String) {
    let is_short = value == 0.0 || (1e-4..1e5).contains(&value.abs());
    (value, if is_short { (value as f32).to_string() } else { format!("{:e}", value as f32) })
}

fn superscript(power: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    power
        .to_string()
        .chars()
        .map(|c| c.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]))
        .collect()
}
