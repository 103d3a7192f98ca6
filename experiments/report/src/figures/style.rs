//! How each backend looks, in every figure. The method gives the colour, from the colour-blind safe
//! palettes of Okabe and Ito and of Paul Tol, and the marker, which tells it apart in grey too. The
//! guess gives the dashes.

use std::f64::consts::TAU;

use eddylab_solvers::registry::split_backend;
use indexmap::IndexSet;

use super::canvas::{Canvas, Colour, INK, Point, WHITE};

/// Each name's colour, and its index in [`MARKERS`].
const METHODS: [(&str, u32, usize); 28] = [
    ("gauss-seidel", 0x0072b2, 0),
    ("jacobi", 0xe69f00, 1),
    ("pcg", 0x009e73, 2),
    ("mgpcg", 0xd55e00, 3),
    ("red-black", 0x56b4e9, 4),
    ("spectral", 0x332288, 5),
    ("cg", 0xcc79a7, 6),
    ("sor", 0x999933, 7),
    ("multigrid", 0x882255, 8),
    ("cholesky", 0x777777, 9),
    ("chebyshev", 0xaa4499, 10),
    ("auto", 0x44aa99, 11),
    ("amg", 0x222222, 14),
    ("pic", 0x117733, 0),
    ("flip", 0xcc6677, 1),
    ("apic", 0x6699cc, 2),
    ("mls", 0x661100, 3),
    ("aflip", 0xe69f00, 4),
    ("asflip", 0x332288, 5),
    ("slices", 0x0072b2, 0),
    ("ray-march", 0xd55e00, 1),
    ("median", 0x0072b2, 0),
    ("slowest", 0xe69f00, 1),
    ("eddylab", 0x0072b2, 0),
    ("reference", 0x222222, 1),
    ("semi-lagrangian", 0x0072b2, 2),
    ("maccormack", 0xd55e00, 3),
    ("frontier", 0x444444, 15),
];
/// For methods that are not listed. No built-in pressure solver has one of them.
const SPARE_COLOURS: [u32; 4] = [0x117733, 0xcc6677, 0x661100, 0x6699cc];
/// In the order of [`DASHES`], and of [`COLOURS`] and [`MARKERS`] where only guesses vary.
const GUESSES: [&str; 6] =
    ["zero", "previous", "advected", "extrapolated", "projected", "least-squares"];
const COLOURS: [u32; 10] = [
    0x222222, 0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x882255, 0x999933,
    0x332288,
];
const DASHES: [&[f64]; 8] = [
    &[],
    &[5.0, 2.5],
    &[1.5, 1.8],
    &[7.0, 2.0, 1.5, 2.0],
    &[11.0, 3.0],
    &[6.0, 1.8, 1.5, 1.8, 1.5, 1.8],
    &[1.5, 4.5],
    &[3.0, 1.5, 3.0, 5.0],
];

/// The corners of a marker, the angle of the first in turns, and the radii that they take in turn.
type Marker = (usize, f64, &'static [f64]);

const MARKERS: [Marker; 16] = [
    (16, 0.0, &[2.9]),
    (4, 0.125, &[3.7]),
    (3, 0.75, &[4.0]),
    (4, 0.0, &[3.8]),
    (3, 0.25, &[4.0]),
    (10, 0.75, &[4.4, 1.9]),
    (3, 0.0, &[4.0]),
    (3, 0.5, &[4.0]),
    (12, -1.0 / 24.0, &[3.9, 3.9, 1.6]),
    (6, 0.0, &[3.3]),
    (6, 0.25, &[0.6, 4.0, 4.0]),
    (8, 0.0, &[4.4, 1.7]),
    (6, 0.0, &[0.6, 4.0, 4.0]),
    (6, 0.25, &[4.4, 1.5]),
    (4, 0.25, &[4.4, 2.2]),
    (4, 0.0, &[4.4, 2.2]),
];
/// Markers whose centres are this far apart do not hide each other.
pub(super) const MARKER_ROOM: f64 = 7.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Style {
    pub colour: Colour,
    dash: usize,
    marker: usize,
}

/// A backend's method and its guess, each with its options.
pub(super) fn parts(backend: &str) -> (&str, &str) {
    let (method, guess) = split_backend(backend);
    (method, guess.unwrap_or(GUESSES[0]))
}

fn without_options(name: &str) -> &str {
    name.split([':', ',']).next().unwrap_or(name)
}

/// A number below `count` for each key, which is its `usual` one if no other key has taken that.
/// Different keys get different numbers, as long as there are enough.
fn distinct(keys: &[&str], count: usize, usual: impl Fn(&str) -> Option<usize>) -> Vec<usize> {
    let (names, mut taken) = (IndexSet::<&str>::from_iter(keys.iter().copied()), IndexSet::new());
    let mut numbers = vec![None; names.len()];
    let mut order = Vec::from_iter(0..names.len());
    order.sort_by_key(|&n| names[n] != without_options(names[n]));
    for n in order {
        numbers[n] = usual(without_options(names[n])).filter(|&own| taken.insert(own));
    }
    let mut free = (0..count).filter(|own| !taken.contains(own)).chain((0..count).cycle());
    let numbers = Vec::from_iter(numbers.into_iter().map(|own| own.or_else(|| free.next())));
    keys.iter().map(|key| names.get_index_of(key).and_then(|n| numbers[n]).unwrap_or(0)).collect()
}

impl Style {
    /// For the entries of a legend that are of no one series.
    pub const NEUTRAL: Self = Self { colour: INK, dash: 0, marker: 0 };

    /// The styles of one plot's backends, no two of which have the same marker and dashes. A series
    /// that has no line or no markers must differ from the rest in what it has, and `needs_own` says
    /// if that is so of markers, and of dashes.
    pub fn of_each(backends: &[&str], needs_own: [bool; 2]) -> Vec<Self> {
        let (methods, guesses): (Vec<_>, Vec<_>) = backends.iter().map(|own| parts(own)).unzip();
        let names = Vec::from_iter(methods.iter().map(|own| without_options(own)));
        let count = |keys: &[&str]| IndexSet::<_>::from_iter(keys).len();
        let listed = |name: &str| METHODS.iter().find(|own| own.0 == name);
        let guess = |name: &str| GUESSES.iter().position(|own| *own == name);
        let mut dashes = distinct(&guesses, DASHES.len(), guess);
        if needs_own[1] {
            dashes = distinct(backends, DASHES.len(), |own| guess(parts(own).1));
        }
        let (colours, markers) = if backends.len() > 1 && count(&names) == 1 {
            let keys = if count(&methods) == 1 { &guesses } else { backends };
            let colours = distinct(keys, COLOURS.len(), guess).into_iter().map(|n| COLOURS[n]);
            (Vec::from_iter(colours), distinct(keys, MARKERS.len(), guess))
        } else {
            let unlisted =
                Vec::from_iter(names.iter().copied().filter(|own| listed(own).is_none()));
            let palette = [&SPARE_COLOURS[..], &COLOURS].concat();
            let hash =
                |name: &str| name.bytes().map(usize::from).sum::<usize>() % SPARE_COLOURS.len();
            let mut spare = distinct(&unlisted, palette.len(), |own| Some(hash(own))).into_iter();
            let mut colour =
                |name| listed(name).map_or_else(|| palette[spare.next().unwrap_or(0)], |own| own.1);
            let keys =
                if needs_own[0] || count(&guesses) > DASHES.len() { backends } else { &methods };
            let usual = |own: &str| listed(parts(own).0).map(|own| own.2);
            (names.iter().map(|own| colour(own)).collect(), distinct(keys, MARKERS.len(), usual))
        };
        let style =
            |n: usize| Self { colour: Colour(colours[n]), dash: dashes[n], marker: markers[n] };
        (0..backends.len()).map(style).collect()
    }

    /// Its colour and its marker, which its method gives.
    pub fn solid(self) -> Self {
        Self { dash: 0, ..self }
    }

    /// Its dashes, which its guess gives.
    pub fn neutral(self) -> Self {
        Self { dash: self.dash, ..Self::NEUTRAL }
    }

    pub fn line(self, canvas: &mut Canvas, points: &[Point]) {
        canvas.dashes(points, self.colour, 1.3, DASHES[self.dash]);
    }

    pub fn marker(self, canvas: &mut Canvas, at: Point, is_hollow: bool) {
        let (corners, turn, radii) = MARKERS[self.marker];
        let corner = |n: usize| {
            let (sin, cos) = (TAU * (turn + n as f64 / corners as f64)).sin_cos();
            [at[0] + radii[n % radii.len()] * cos, at[1] + radii[n % radii.len()] * sin]
        };
        let corners = Vec::from_iter((0..corners).map(corner));
        match is_hollow {
            true => canvas.polygon(&corners, WHITE, self.colour, 1.0),
            false => canvas.polygon(&corners, self.colour, WHITE, 0.3),
        }
    }

    pub fn cross(self, canvas: &mut Canvas, [x, y]: Point) {
        for rise in [-3.0, 3.0] {
            canvas.line(&[[x - 3.0, y - rise], [x + 3.0, y + rise]], self.colour, 1.3);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIXED: [&str; 8] = [
        "jacobi:omega=2/3",
        "jacobi",
        "jacobi+previous:scale=0.8",
        "jacobi+previous",
        "gauss-seidel+advected",
        "gauss-seidel+previous",
        "mine+own",
        "yours",
    ];

    #[test]
    fn a_method_keeps_its_colour_and_a_guess_its_dashes() {
        let all = Style::of_each(&MIXED, [false; 2]);
        for (n, backend) in MIXED.into_iter().enumerate().take(6) {
            let other = Style::of_each(&["cg", backend], [false; 2])[1];
            assert_eq!(other.colour, all[n].colour, "{backend}");
            assert!(other.dash == all[n].dash || backend.contains("scale"), "{backend}");
        }
    }

    #[test]
    fn no_two_series_look_alike_in_grey() {
        let guesses = Vec::from_iter((0..16).map(|n| format!("sor+guess-{n}")));
        let mut guesses = Vec::from_iter(guesses.iter().map(String::as_str));
        let alone = guesses.clone();
        guesses[0] = "cg";
        for backends in [&MIXED[..], &alone, &guesses, &METHODS.map(|own| own.0)[..16]] {
            let count = |needs_own, key: fn(Style) -> [usize; 2]| {
                IndexSet::<_>::from_iter(Style::of_each(backends, needs_own).into_iter().map(key))
                    .len()
            };
            assert_eq!(count([false; 2], |own| [own.marker, own.dash]), backends.len());
            assert_eq!(count([true, false], |own| [own.marker, 0]), backends.len());
            assert_eq!(count([false, true], |own| [0, own.dash]), backends.len().min(DASHES.len()));
        }
    }

    #[test]
    fn guesses_take_the_colours_where_only_they_vary() {
        let [a, b] = [["cg", "cg+advected"], ["sor+previous", "sor+advected"]]
            .map(|own| Style::of_each(&own, [false; 2]));
        assert!(a[0].colour != a[1].colour && a[0].colour != b[0].colour && a[1] == b[1]);
    }
}
