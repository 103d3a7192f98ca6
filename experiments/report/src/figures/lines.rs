//! Plots with one line for each series. The legend goes where there is no data, or else above the
//! plot, which then grows so that the data keeps its share of the figure.

use eddylab_formats::table::Table;
use eddylab_lab::record::PlotStyle;

use super::axis::{FOOT, TICK_ROOM};
use super::canvas::{Align, Canvas, LINE, Point, text_width};
use super::legend::Legend;
use super::plot_area::{CROSS_ROW, PlotArea};
use super::series::{Mark, Series, SeriesKind};
use super::style::{Style, parts};
use super::{Axis, datum};

pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

/// The least share of a figure's area that lies between its axes.
const DATA_SHARE: f64 = 0.7;
/// The margin above and to the right of a plot.
const MARGIN: f64 = 6.0;

impl Lines {
    pub(super) fn restyle(&mut self, look: &PlotStyle) {
        let rank = |series: &Series| look.only.iter().position(|name| *name == series.backend);
        if self.series.iter().any(|series| rank(series).is_some()) {
            self.series.retain(|series| rank(series).is_some());
            self.series.sort_by_key(rank);
        }
        for (name, label) in &look.labels {
            self.series
                .iter_mut()
                .filter(|series| series.backend == *name)
                .for_each(|series| series.label = Some(label.clone()));
        }
        self.x.restyle(look, 0);
        self.y.restyle(look, 1);
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = &Mark> + Clone {
        self.series.iter().flat_map(|series| &series.marks)
    }

    fn heights(&self) -> impl Iterator<Item = f64> {
        self.marks().flat_map(|mark| mark.interval.into_iter().flatten().chain([mark.y]))
    }

    fn styles(&self) -> Vec<Style> {
        let namesakes = |own: &Series| {
            self.series
                .iter()
                .filter(|other| parts(&other.backend).0 == parts(&own.backend).0)
                .count()
        };
        let needs_own = [
            self.series.iter().any(|own| !own.has_line() && namesakes(own) > 1),
            self.series.iter().filter(|own| own.kind == SeriesKind::Unmarked).count() > 1,
        ];
        Style::of_each(&Vec::from_iter(self.series.iter().map(|own| &*own.backend)), needs_own)
    }

    /// The room above the plot, for crosses and the names of rules.
    fn head(&self) -> f64 {
        let rows = self.series.iter().filter(|own| own.marks.iter().any(Mark::is_lost)).count();
        MARGIN + CROSS_ROW * rows as f64 + if self.x.has_rules() { LINE - 4.0 } else { 0.0 }
    }
}

/// One plot of a figure, from the top of its own canvas.
struct Layout<'a> {
    area: PlotArea<'a>,
    size: [f64; 2],
    /// The name of each horizontal rule, and where it starts.
    names: Vec<(String, Point)>,
    /// The legend's upper left corner, and the width of its rows.
    legend: (Point, f64),
    has_x_labels: bool,
}

impl<'a> Layout<'a> {
    fn new(
        lines: &'a Lines,
        [left, top]: Point,
        [width, height]: [f64; 2],
        has_x_labels: bool,
    ) -> Self {
        let (top, right) = (top + lines.head(), width - MARGIN);
        let x = lines.x.fitted(lines.marks().map(|mark| mark.x), [left, right]);
        let y = lines.y.fitted(lines.heights(), [top + height, top]);
        let mut area = PlotArea::new([x, y], [[left, top], [right, top + height]], &lines.series);
        let mut names = Vec::new();
        for (y, name) in area.y.rules() {
            let room = text_width(&name);
            let around = |at: &Point| [[at[0], at[1] - 3.5], [at[0] + room, at[1] + 3.5]];
            let xs =
                (0..=10).map(|n| left + 6.0 + (right - left - 12.0 - room) * f64::from(n) / 10.0);
            let mut places = xs.flat_map(|x| [[x, y - 8.0], [x, y + 8.0]]).filter(|at| at[1] > top);
            let at = places.find(|at| area.is_free(around(at))).unwrap_or([left + 6.0, y - 8.0]);
            area.reserve(around(&at));
            names.push((name, at));
        }
        let size = [width, top + height + if has_x_labels { FOOT } else { MARGIN }];
        Self { area, size, names, legend: ([0.0; 2], 0.0), has_x_labels }
    }

    /// A place for the legend that covers no data, as near to a corner as it can be.
    fn room_for(&self, legend: &Legend) -> Option<(Point, f64)> {
        let [low, high] = self.area.frame;
        let room = [0, 1].map(|axis| high[axis] - low[axis] - 8.0);
        let widths = [legend.widest(), 0.6 * room[0], 0.8 * room[0], room[0]];
        let widths = widths.into_iter().filter(|own| (legend.widest()..=room[0]).contains(own));
        let mut shares = Vec::from_iter((0..81).map(|n| [n % 9, n / 9]));
        shares.sort_by_key(|own| own.map(|n: i32| n.min(8 - n)).iter().sum::<i32>());
        let sizes = Vec::from_iter(
            widths.map(|own| (own, legend.size(own))).filter(|own| own.1[1] <= room[1]),
        );
        shares.into_iter().find_map(|share| {
            sizes.iter().find_map(|&(width, size)| {
                let corner =
                    [0, 1].map(|a| low[a] + 4.0 + (room[a] - size[a]) * f64::from(share[a]) / 8.0);
                self.area
                    .is_free([corner, [0, 1].map(|a| corner[a] + size[a])])
                    .then_some((corner, width))
            })
        })
    }

    fn data_area(&self) -> f64 {
        let [low, high] = self.area.frame;
        (high[0] - low[0]) * (high[1] - low[1])
    }
}

/// Plots of a height between their axes. The first has the legend.
fn layouts_at<'a>(plots: &'a [Lines], legend: &Legend, size: [f64; 2]) -> Vec<Layout<'a>> {
    let ticks = |own: &Lines| own.y.fitted(own.heights(), [size[1], 0.0]).widest_tick();
    let left = LINE + TICK_ROOM + plots.iter().map(ticks).fold(0.0, f64::max);
    let layout = |n: usize, top| {
        let has_x_labels = plots.get(n + 1).is_none_or(|below| below.x.label != plots[n].x.label);
        Layout::new(&plots[n], [left, top], size, has_x_labels)
    };
    let mut all = Vec::from_iter((0..plots.len()).map(|n| layout(n, 0.0)));
    let width = size[0] - 2.0 * MARGIN;
    all[0].legend = all[0].room_for(legend).unwrap_or_else(|| {
        let [wide, high] = legend.size(width);
        all[0] = layout(0, high - 2.0);
        ([left.min(size[0] - MARGIN - wide), 0.0], width)
    });
    all
}

fn data_share(layouts: &[Layout]) -> f64 {
    layouts.iter().map(Layout::data_area).sum::<f64>()
        / layouts.iter().map(|own| own.size[0] * own.size[1]).sum::<f64>()
}

/// The lowest plots that give the data its share, or else the highest that a page can take.
fn layouts<'a>(plots: &'a [Lines], legend: &Legend, width: f64) -> Vec<Layout<'a>> {
    let least = if plots.len() > 1 { 0.42 } else { 0.58 };
    let mut each = (0..).map(|step| (width * (least + 0.04 * f64::from(step))).round());
    let found = each.find_map(|height| {
        let all = layouts_at(plots, legend, [width, height]);
        (data_share(&all) >= DATA_SHARE || height * plots.len() as f64 > 1.6 * width).then_some(all)
    });
    found.unwrap_or_default()
}

fn legend(plots: &[Lines]) -> Legend {
    Legend::of_series(&plots[0].series, &plots[0].styles(), plots.iter().flat_map(Lines::marks))
}

/// The series of later plots must look like those of the first, which has the only legend.
pub(super) fn draw(plots: &[Lines], width: f64) -> Canvas {
    let (legend, mut whole) = (legend(plots), Canvas::new([width, 0.0]));
    for (number, layout) in layouts(plots, &legend, width).into_iter().enumerate() {
        let (mut canvas, PlotArea { x, y, frame: [low, high], .. }) =
            (Canvas::new(layout.size), &layout.area);
        x.draw_below(&mut canvas, [high[1], low[1]], layout.has_x_labels);
        y.draw_beside(&mut canvas, [low[0], high[0]]);
        x.name_rules_above(&mut canvas, low[1] - plots[number].head() + LINE / 2.0 + 1.0);
        layout.area.draw(&mut canvas, &plots[number].styles());
        layout.names.iter().for_each(|(name, at)| canvas.text(name, *at, Align::Left));
        if number == 0 {
            let (corner, width) = layout.legend;
            if corner[1] > low[1] {
                legend.frame(&mut canvas, corner, width);
            }
            legend.draw(&mut canvas, corner, width);
        }
        whole.append(canvas);
    }
    whole
}

/// Plots that differ only in x get a column for each x. Those that differ in y get rows of their own.
pub(super) fn data(plots: &[Lines]) -> Table {
    let first = &plots[0];
    let shares_y = plots.iter().all(|own| own.y.label == first.y.label);
    let (columns, rows) = if shares_y { (plots, &plots[..1]) } else { (&plots[..1], plots) };
    let ys = if shares_y { vec![&*first.y.label] } else { vec!["quantity", "value"] };
    let head = ["backend"].into_iter().chain(columns.iter().map(|own| &*own.x.label)).chain(ys);
    let mut table = Table::new(&Vec::from_iter(head.chain(["low", "high", "note"])));
    for plot in rows {
        for (number, series) in plot.series.iter().enumerate() {
            for (n, mark) in series.marks.iter().enumerate() {
                let [low, high] = mark.interval.unwrap_or([f64::NAN; 2]);
                let xs = [mark.x]
                    .into_iter()
                    .chain(columns[1..].iter().map(|own| own.series[number].marks[n].x));
                let cells = [series.label().to_owned()].into_iter().chain(xs.map(datum));
                let cells = cells.chain((!shares_y).then(|| plot.y.label.clone()));
                table.add(
                    cells
                        .chain([mark.y, low, high].map(datum))
                        .chain([mark.flaw.clone().unwrap_or_default()]),
                );
            }
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::super::Scale;
    use super::*;

    /// 85 mm at 8 pt.
    const COLUMN: f64 = 338.8;

    #[test]
    fn the_data_keeps_its_share_of_a_column_and_no_legend_covers_it() {
        let methods = ["gauss-seidel", "jacobi", "red-black", "mgpcg"];
        let guesses = ["previous", "advected", "extrapolated", "least-squares"];
        for (count, slope) in (1..=16).flat_map(|count| [(count, 0.1), (count, -3.0)]) {
            let series = |n: usize| {
                let mark = |x: f64| Mark::at(x, x.powf(slope * n as f64 / 8.0) * (1 + n) as f64);
                Series::new(
                    format!("{}+{}", methods[n % 4], guesses[n / 4]),
                    [1.0, 4.0, 64.0].map(mark).into(),
                )
            };
            let [x, y] = [Scale::Doubling, Scale::Log].map(|scale| Axis::new("label", scale));
            let plots = [Lines { x, y, series: (0..count).map(series).collect() }];
            let legend = legend(&plots);
            let all = layouts(&plots, &legend, COLUMN);
            assert!(
                data_share(&all) >= 0.7 && all[0].size[1] < 1.4 * COLUMN,
                "{count} {slope}: {:?}",
                all[0].size
            );
            let ((corner, width), top) = (all[0].legend, all[0].area.frame[0][1]);
            let end = [0, 1].map(|axis| corner[axis] + legend.size(width)[axis]);
            assert!(end[1] < top || all[0].area.is_free([corner, end]));
        }
    }
}
