//! An axis: its range, its ticks and their labels.

use eddylab_lab::record::PlotStyle;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::{DrawingBackend, RGBColor};

use super::canvas::{Align, Canvas, INK};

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

const GRID: RGBColor = RGBColor(0xe6, 0xe6, 0xe6);
const RULE: RGBColor = RGBColor(0xcc, 0x33, 0x11);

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
            Scale::Linear => [low.min(0.0), if high > 0.0 { 1.04 * high } else { 1.0 }],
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
            Scale::Linear => RangedCoordf64::from(low..high)
                .key_points(most as usize)
                .into_iter()
                .map(|value| plain(if value.abs() < 1e-9 * (high - low) { 0.0 } else { value }))
                .collect(),
            Scale::Doubling => powers(2.0)
                .filter(|&power| power >= 0)
                .map(|power| plain(2_f64.powi(power)))
                .collect(),
            Scale::Log if high - low < 0.7 => {
                RangedCoordf64::from(10_f64.powf(low)..10_f64.powf(high))
                    .key_points(most as usize / 2 + 1)
                    .into_iter()
                    .map(plain)
                    .collect()
            }
            Scale::Log if high - low < (most / 3.3).clamp(2.0, 2.5) => {
                let decades = low.floor() as i32..=high.floor() as i32;
                let values = decades
                    .flat_map(|power| [1.0, 2.0, 5.0].map(|first| first * 10_f64.powi(power)));
                values.filter(|value| (low..=high).contains(&value.log10())).map(plain).collect()
            }
            Scale::Log if low > -4.0 && high < 5.0 => {
                powers(10.0).map(|power| plain(10_f64.powi(power))).collect()
            }
            Scale::Log => powers(10.0)
                .map(|power| (10_f64.powi(power), format!("10{}", superscript(power))))
                .collect(),
        }
    }

    /// Draws the x axis and its grid lines, for a plot from `bottom` to `top`.
    pub fn draw_below(&self, canvas: &Canvas<impl DrawingBackend>, [bottom, top]: [f64; 2]) {
        for (x, label) in self.placed(self.ticks(48.0)) {
            canvas.line(&[[x, bottom], [x, top]], GRID, 0.75);
            canvas.line(&[[x, bottom], [x, bottom + 4.0]], INK, 0.75);
            canvas.text(&label, [x, bottom + 14.0], Align::Centre);
        }
        for (x, name) in self.placed(self.axis.rules.clone()) {
            canvas.dashes(&[[x, bottom], [x, top]], RULE, 1.0, &[5.0, 3.0]);
            canvas.text(&name, [x, top - 9.0], Align::Centre);
        }
        canvas.line(&self.ends.map(|x| [x, bottom]), INK, 0.75);
        canvas.text(
            &self.axis.label,
            [(self.ends[0] + self.ends[1]) / 2.0, bottom + 35.0],
            Align::Centre,
        );
    }

    /// Draws the y axis and its grid lines, for a plot from `left` to `right`.
    pub fn draw_beside(&self, canvas: &Canvas<impl DrawingBackend>, [left, right]: [f64; 2]) {
        for (y, label) in self.placed(self.ticks(24.0)) {
            canvas.line(&[[left, y], [right, y]], GRID, 0.75);
            canvas.line(&[[left - 4.0, y], [left, y]], INK, 0.75);
            canvas.text(&label, [left - 8.0, y], Align::Right);
        }
        for (y, name) in self.placed(self.axis.rules.clone()) {
            canvas.dashes(&[[left, y], [right, y]], RULE, 1.0, &[5.0, 3.0]);
            canvas.text(&name, [left + 6.0, y - 8.0], Align::Left);
        }
        canvas.line(&self.ends.map(|y| [left, y]), INK, 0.75);
        canvas.text(&self.axis.label, [12.0, (self.ends[0] + self.ends[1]) / 2.0], Align::Upright);
    }
}

/// A tick, with a label rounded to hide floating-point error.
fn plain(value: f64) -> (f64, String) {
    let is_short = value == 0.0 || (1e-4..1e6).contains(&value.abs());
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
