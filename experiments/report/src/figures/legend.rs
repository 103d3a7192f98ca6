//! The key to a plot's lines or a bar's parts, in rows that fill a width.

use indexmap::IndexMap;

use super::canvas::{Align, Canvas, Colour, LINE, Point, WHITE, shortened, text_width};
use super::series::{HOLLOW, Mark, Series, SeriesKind};
use super::style::{Style, parts};

/// The room between two entries of a row.
const GAP: f64 = 9.0;
const FRAME: Colour = Colour(0xaaaaaa);

#[derive(Clone, Copy)]
enum Sample {
    Line { style: Style, is_marked: bool },
    Marker { style: Style, is_hollow: bool },
    Cross,
    Patch(Colour),
}

impl Sample {
    fn width(self) -> f64 {
        if matches!(self, Self::Line { .. }) { 26.0 } else { 10.0 }
    }
}

#[derive(Default)]
pub(super) struct Legend(Vec<(Sample, String)>);

/// The entries that stand for all the series: one for each method, and one for each guess. `None`
/// unless those say what every series looks like.
fn by_method_and_guess(series: &[Series], styles: &[Style]) -> Option<Legend> {
    let (mut methods, mut guesses) = (IndexMap::new(), IndexMap::new());
    for (own, style) in series.iter().zip(styles) {
        let (method, guess) = parts(&own.backend);
        let is_regular = own.label.is_none()
            && (own.has_line() || method == own.backend)
            && *methods.entry(method).or_insert(style.solid()) == style.solid()
            && *guesses.entry(guess).or_insert(style.neutral()) == style.neutral();
        is_regular.then_some(())?;
    }
    let method =
        |(name, style): (&str, _)| (Sample::Marker { style, is_hollow: false }, name.to_owned());
    let guess = |(name, style)| (Sample::Line { style, is_marked: false }, format!("+{name}"));
    (guesses.len() > 1 && series.len() > 3).then(|| {
        Legend(methods.into_iter().map(method).chain(guesses.into_iter().map(guess)).collect())
    })
}

impl Legend {
    pub fn of_parts<'a>(parts: impl Iterator<Item = (&'a str, Colour)>) -> Self {
        Self(parts.map(|(name, colour)| (Sample::Patch(colour), name.to_owned())).collect())
    }

    /// `marks` are all those that it must explain.
    pub fn of_series<'a>(
        series: &[Series],
        styles: &[Style],
        marks: impl Iterator<Item = &'a Mark> + Clone,
    ) -> Self {
        let entry = |(own, &style): (&Series, _)| {
            let sample = match own.has_line() {
                true => Sample::Line { style, is_marked: own.kind != SeriesKind::Unmarked },
                false => Sample::Marker { style, is_hollow: false },
            };
            (sample, own.label().to_owned())
        };
        let mut legend = by_method_and_guess(series, styles)
            .unwrap_or_else(|| Self(series.iter().zip(styles).map(entry).collect()));
        if marks.clone().any(Mark::is_hollow) {
            legend.0.push((
                Sample::Marker { style: Style::NEUTRAL, is_hollow: true },
                HOLLOW.to_owned(),
            ));
        }
        if marks.clone().any(Mark::is_lost) {
            legend.0.push((Sample::Cross, "unstable or failed".to_owned()));
        }
        legend
    }

    /// The left and the right end of each entry, and its row.
    fn places(&self, width: f64) -> impl Iterator<Item = ([f64; 2], usize)> {
        self.0.iter().scan((0.0, 0), move |(left, row), (sample, label)| {
            let own = (sample.width() + 3.0 + text_width(label)).min(width);
            if *left > 0.0 && *left + own > width {
                (*left, *row) = (0.0, *row + 1);
            }
            *left += own + GAP;
            Some(([*left - own - GAP, *left - GAP], *row))
        })
    }

    /// The least width that cuts no label.
    pub fn widest(&self) -> f64 {
        self.places(f64::MAX).map(|([left, right], _)| right - left).fold(0.0, f64::max).ceil()
    }

    /// The room that it takes, in rows of at most `width`.
    pub fn size(&self, width: f64) -> [f64; 2] {
        self.places(width)
            .fold([0.0; 2], |size, (ends, row)| [size[0].max(ends[1]), LINE * (row + 1) as f64])
    }

    /// Sets it apart from the data around it.
    pub fn frame(&self, canvas: &mut Canvas, [left, top]: Point, width: f64) {
        let (size, left) = (self.size(width), left - 1.5);
        let [right, bottom] = [left + size[0] + 3.5, top + size[1]];
        canvas.polygon(
            &[[left, top], [right, top], [right, bottom], [left, bottom]],
            WHITE,
            FRAME,
            0.5,
        );
    }

    pub fn draw(&self, canvas: &mut Canvas, corner: Point, width: f64) {
        for ((sample, label), (ends, row)) in self.0.iter().zip(self.places(width)) {
            let (left, y, room) =
                (corner[0] + ends[0], corner[1] + LINE * (row as f64 + 0.5), sample.width());
            let middle = [left + room / 2.0, y];
            match *sample {
                Sample::Line { style, is_marked } => {
                    style.line(canvas, &[[left, y], [left + room, y]]);
                    if is_marked {
                        style.marker(canvas, [left + room - 4.0, y], false);
                    }
                }
                Sample::Marker { style, is_hollow } => style.marker(canvas, middle, is_hollow),
                Sample::Cross => Style::NEUTRAL.cross(canvas, middle),
                Sample::Patch(colour) => {
                    canvas.rectangle([left, y - 5.0], [left + room, y + 5.0], colour)
                }
            }
            canvas.text(&shortened(label, width - room - 2.9), [left + room + 3.0, y], Align::Left);
        }
    }
}
