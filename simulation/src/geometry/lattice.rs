//! Points a cell apart, and where a surface crosses the lines through them.

use std::array::from_fn;

/// A point that is nearer to the surface than this many cells counts as inside.
const TOUCHING: f64 = 1e-3;

pub(super) struct Lattice {
    /// The first point, from the shape's centre, in cells.
    pub origin: [f64; 3],
    pub size: [usize; 3],
    pub dimensions: usize,
    pub inside: Vec<bool>,
    /// For each axis, the index of a line's first point and a distance from it, in ascending order.
    pub crossings: [Vec<(usize, f64)>; 3],
}

impl Lattice {
    pub fn new(origin: [f64; 3], size: [usize; 3], dimensions: usize) -> Self {
        let inside = vec![false; size.iter().product()];
        Self { origin, size, dimensions, inside, crossings: Default::default() }
    }

    pub fn index(&self, [i, j, k]: [usize; 3]) -> usize {
        (k * self.size[1] + j) * self.size[0] + i
    }

    pub fn position(&self, index: usize) -> [usize; 3] {
        from_fn(|axis| index / self.stride(axis) % self.size[axis])
    }

    pub fn stride(&self, axis: usize) -> usize {
        self.size[..axis].iter().product()
    }

    /// The first point of each line along an axis, in ascending order.
    pub fn lines(&self, axis: usize) -> impl Iterator<Item = usize> + use<> {
        let (stride, count) = (self.stride(axis), self.size[axis]);
        (0..self.inside.len() / count)
            .map(move |line| line / stride * stride * count + line % stride)
    }

    /// The crossings on the edge from a point up an axis.
    pub fn on_edge(&self, at: [usize; 3], axis: usize) -> &[(usize, f64)] {
        let (all, line) = (&self.crossings[axis], self.index(at) - at[axis] * self.stride(axis));
        let [from, to] =
            [0.0, 1.0].map(|end| all.partition_point(|&own| own < (line, at[axis] as f64 + end)));
        &all[from..to]
    }

    /// Where the surface passes between two points that are both outside, puts the nearer one
    /// inside. So a wall seals, however thin it is.
    pub fn keep_thin_parts(&mut self, takes_touching: bool) {
        let mut added = Vec::new();
        for axis in 0..self.dimensions {
            let (stride, last) = (self.stride(axis), (self.size[axis] - 1) as f64);
            let is_same_edge =
                |a: &(usize, f64), b: &(usize, f64)| a.0 == b.0 && a.1.floor() == b.1.floor();
            for own in self.crossings[axis].chunk_by(is_same_edge) {
                let point = |along: f64| {
                    (0.0..=last).contains(&along).then(|| own[0].0 + along as usize * stride)
                };
                let middle = own.iter().map(|own| own.1).sum::<f64>() / own.len() as f64;
                let touched = own
                    .iter()
                    .filter(|own| takes_touching && (own.1 - own.1.round()).abs() < TOUCHING);
                added.extend(touched.filter_map(|own| point(own.1.round())));
                let ends = [0.0, 1.0].map(|end| point(middle.floor() + end));
                if ends.iter().all(|end| end.is_some_and(|own| !self.inside[own])) {
                    added.extend(point(middle.round()));
                }
            }
        }
        added.into_iter().for_each(|point| self.inside[point] = true);
    }

    /// Of an edge with one end inside: how far it is from the other end to the surface.
    pub fn open_length(&self, at: [usize; 3], axis: usize) -> f64 {
        let (crossings, lower) = (self.on_edge(at, axis), at[axis] as f64);
        let length = match self.inside[self.index(at)] {
            true => crossings.last().map(|own| lower + 1.0 - own.1),
            false => crossings.first().map(|own| own.1 - lower),
        };
        length.filter(|&own| own < 1.0 - TOUCHING).unwrap_or(1.0)
    }
}
