//! How each backend looks, in every figure. The method gives the colour, from the colour-blind
//! safe palettes of Okabe and Ito and of Paul Tol. The guess gives the marker, and both the dash.

use std::f64::consts::TAU;

use eddylab_lab::paper;
use eddylab_solvers::registry::split_backend;
use plotters::prelude::{BLACK, DrawingBackend, RGBColor, WHITE};

use super::canvas::{Canvas, Point};

const METHODS: [(&str, u32); 25] = [
    ("gauss-seidel", 0x0072b2),
    ("jacobi", 0xe69f00),
    ("pcg", 0x009e73),
    ("red-black", 0x56b4e9),
    ("sor", 0x999933),
    ("cg", 0xcc79a7),
    ("multigrid", 0x882255),
    ("mgpcg", 0xd55e00),
    ("spectral", 0x332288),
    ("cholesky", 0x777777),
    ("auto", 0x44aa99),
    ("pic", 0x117733),
    ("flip", 0xcc6677),
    ("apic", 0x6699cc),
    ("mls", 0x661100),
    ("slices", 0x0072b2),
    ("ray-march", 0xd55e00),
    ("median", 0x0072b2),
    ("slowest", 0xe69f00),
    ("eddylab", 0x0072b2),
    ("reference", 0x222222),
    ("semi-lagrangian", 0x0072b2),
    ("maccormack", 0xd55e00),
    ("frontier", 0x444444),
    ("chebyshev", 0xaa4499),
];
const SPARE_COLOURS: [u32; 5] = [0xaa4499, 0x117733, 0xcc6677, 0x661100, 0x6699cc];
/// Each guess's marker: the number of corners, and the angle of the first, in turns.
const GUESSES: [(&str, (usize, f64)); 6] = [
    ("zero", (16, 0.0)),
    ("previous", (4, 0.125)),
    ("advected", (4, 0.0)),
    ("extrapolated", (3, 0.75)),
    ("projected", (3, 0.25)),
    ("least-squares", (3, 0.0)),
];
const DASHES: [&[f64]; 7] = [
    &[],
    &[7.0, 3.0],
    &[2.0, 2.0],
    &[9.0, 2.5, 2.0, 2.5],
    &[4.0, 2.0],
    &[13.0, 3.0],
    &[7.0, 2.0, 2.0, 2.0, 2.0, 2.0],
];

pub(super) fn colour(hex: u32) -> RGBColor {
    let [_, red, green, blue] = hex.to_be_bytes();
    RGBColor(red, green, blue)
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Style {
    pub colour: RGBColor,
    dash: usize,
    marker: (usize, f64),
}

impl Style {
    pub fn of(backend: &str) -> Self {
        let hash = |text: &str| {
            text.bytes().fold(0, |hash, byte| (31 * hash + usize::from(byte)) % 10_007)
        };
        let (whole, guess) = split_backend(backend);
        let (method, options) = whole.split_once([':', ',']).unwrap_or((whole, ""));
        let guess = guess.and_then(|guess| guess.split(':').next()).unwrap_or("zero");
        let guess = GUESSES.iter().position(|known| known.0 == guess);
        let number = METHODS.iter().position(|known| known.0 == method);
        let hex =
            number.map_or(SPARE_COLOURS[hash(method) % SPARE_COLOURS.len()], |n| METHODS[n].1);
        let dash =
            number.unwrap_or(hash(method)) + 2 * guess.unwrap_or(GUESSES.len()) + hash(options);
        let marker = guess.map_or((5, 0.75), |n| GUESSES[n].1);
        match backend {
            paper::METHOD => Self { colour: BLACK, dash: 0, marker },
            _ => Self { colour: colour(hex), dash: dash % DASHES.len(), marker },
        }
    }

    /// The styles of one figure's backends. Any that would look like an earlier one gets another
    /// dash, or failing that another colour.
    pub fn of_each<'a>(backends: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let mut styles: Vec<Self> = Vec::new();
        for own in backends.map(Self::of) {
            let colours = [own.colour].into_iter().chain(SPARE_COLOURS.map(colour));
            let dashes = |colour| {
                (0..DASHES.len()).map(move |n| Self {
                    colour,
                    dash: (own.dash + n) % DASHES.len(),
                    ..own
                })
            };
            let is_free = |new: &Self| {
                styles.iter().all(|old| (old.colour, old.dash) != (new.colour, new.dash))
            };
            styles.push(colours.flat_map(dashes).find(is_free).unwrap_or(own));
        }
        styles
    }

    pub fn line(&self, canvas: &Canvas<impl DrawingBackend>, points: &[Point]) {
        canvas.dashes(points, self.colour, 1.5, DASHES[self.dash]);
    }

    pub fn marker(&self, canvas: &Canvas<impl DrawingBackend>, at: Point, is_hollow: bool) {
        let (corners, turn) = self.marker;
        let outline = |radius: f64| {
            let radius = radius * (1.0 + 4.0 / (corners * corners) as f64);
            (0..corners)
                .map(move |n| (TAU * (turn + n as f64 / corners as f64)).sin_cos())
                .map(move |(sin, cos)| [at[0] + radius * cos, at[1] + radius * sin])
        };
        canvas.polygon(outline(if is_hollow { 4.2 } else { 2.9 }), self.colour);
        if is_hollow {
            canvas.polygon(outline(2.8), WHITE);
        }
    }

    pub fn cross(&self, canvas: &Canvas<impl DrawingBackend>, [x, y]: Point) {
        for rise in [-3.5, 3.5] {
            canvas.line(&[[x - 3.5, y - rise], [x + 3.5, y + rise]], self.colour, 1.5);
        }
    }
}
