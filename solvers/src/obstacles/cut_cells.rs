//! A body whose surface cuts through the cells of a grid.

use std::array::from_fn;
use std::collections::BTreeMap;

use crate::grid::{Domain, Shape};

/// The least open share of a face that is not closed. It bounds the contrast of the weights.
const LEAST_OPEN: f64 = 0.05;

/// The solid cells of a body, and the open share of each face that it cuts (Batty, Bertails and
/// Bridson 2007). It is made for one grid, on which it moves by whole cells.
///
/// Two cells that are not solid always share an open face, and the fluid in a cell is in one piece.
/// So smoke and particles can go just where the pressure does.
#[derive(Debug)]
pub struct CutCells {
    /// The body's centre where it was made, in box units.
    centre: [f64; 3],
    /// The grid's indices of its own first cell.
    first: [i64; 3],
    shape: Shape,
    solid: Vec<bool>,
    /// Every face of a cut cell that is not solid.
    faces: Vec<([usize; 3], CutFace)>,
}

/// A face near the surface.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CutFace {
    pub axis: usize,
    /// The share of its area that lies outside the body.
    pub open: f64,
    /// From its middle to the surface, in cells. It is negative inside the body.
    pub distance: f64,
    /// Of the surface, out of the body.
    pub normal: [f64; 3],
}

/// A body, as seen from the corners of some cells.
pub struct Corners<'a> {
    /// Whether the corner at `[x, y, z]` is in the body. No edge between two others may touch it.
    pub is_inside: &'a dyn Fn([usize; 3]) -> bool,
    /// For an edge from a corner up an axis, of which one end is inside: the share that is outside.
    pub open_length: &'a dyn Fn([usize; 3], usize) -> f64,
}

/// Corner `n` of a cell. Each bit of `n` is a step along an axis.
fn corner(cell: [usize; 3], n: usize) -> [usize; 3] {
    from_fn(|axis| cell[axis] + (n >> axis & 1))
}

/// One cell, with a bit for each corner that is outside the body.
struct CutCell<'a> {
    at: [usize; 3],
    dimensions: usize,
    outside: u8,
    corners: &'a Corners<'a>,
}

impl CutCell<'_> {
    fn is_outside(&self, n: usize) -> bool {
        self.outside >> n & 1 == 1
    }

    /// Where the surface crosses the edge between two corners, within the cell.
    fn crossing(&self, a: usize, b: usize) -> Option<[f64; 3]> {
        let (lower, axis) = (a & b, (a ^ b).ilog2() as usize);
        (self.is_outside(a) != self.is_outside(b)).then(|| {
            let open = (self.corners.open_length)(corner(self.at, lower), axis);
            let mut point = corner([0; 3], lower).map(|n| n as f64);
            point[axis] = if self.is_outside(lower) { open } else { 1.0 - open };
            point
        })
    }

    /// The open share of the lower (0) or the upper (1) face across an axis.
    fn open(&self, axis: usize, end: usize) -> f64 {
        let [u, v] = [1, 2].map(|n| (axis + n) % self.dimensions);
        // In 2D a face is an edge, and stands for a square on it.
        let ring = [0, 1 << u, 1 << u | 1 << v, 1 << v].map(|n| n & !(1 << axis) | end << axis);
        if ring.iter().all(|&n| !self.is_outside(n)) {
            return 0.0;
        }
        let mut polygon = Vec::new();
        for (k, square) in [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].into_iter().enumerate()
        {
            let (from, to) = (ring[k], ring[(k + 1) % 4]);
            polygon.extend(self.is_outside(from).then_some(square));
            let point = (from != to).then(|| self.crossing(from, to)).flatten();
            polygon.extend(point.map(|own| match k % 2 {
                0 => [own[u], square[1]],
                _ => [square[0], own[v]],
            }));
        }
        let next = polygon.iter().cycle().skip(1);
        let area: f64 = polygon.iter().zip(next).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum();
        (area / 2.0).max(LEAST_OPEN)
    }

    /// Whether its edges join all the corners that are outside.
    fn is_in_one_piece(&self) -> bool {
        let mut reached = self.outside & self.outside.wrapping_neg();
        for _ in 0..4 {
            for (n, axis) in (0..8).flat_map(|n| (0..self.dimensions).map(move |axis| (n, axis))) {
                reached |= ((reached >> n & 1) << (n ^ 1 << axis)) & self.outside;
            }
        }
        reached == self.outside
    }

    /// The mean of the points where the surface crosses its edges.
    fn surface_point(&self) -> [f64; 3] {
        let edges = (0..1 << self.dimensions)
            .flat_map(|n| (0..self.dimensions).map(move |axis| (n, n | 1 << axis)))
            .filter(|(a, b)| a != b);
        let points = Vec::from_iter(edges.filter_map(|(a, b)| self.crossing(a, b)));
        from_fn(|axis| points.iter().map(|own| own[axis]).sum::<f64>() / points.len() as f64)
    }
}

impl CutCells {
    /// Whole cells, with no face cut. `solid` covers `shape`, which starts at the grid's cell `first`.
    pub fn whole(centre: [f64; 3], first: [i64; 3], shape: Shape, solid: Vec<bool>) -> Self {
        assert_eq!(solid.len(), shape.cells(), "one flag for each cell");
        Self { centre, first, shape, solid, faces: Vec::new() }
    }

    /// Cuts the cells of `shape`, which starts at the grid's cell `first`.
    pub fn new(centre: [f64; 3], first: [i64; 3], shape: Shape, corners: &Corners) -> Self {
        let (dimensions, mut solid, mut cut) =
            (shape.dimensions(), vec![false; shape.cells()], BTreeMap::new());
        for (index, at) in shape.positions().enumerate() {
            let bit = |n: usize| u8::from(!(corners.is_inside)(corner(at, n))) << n;
            let outside: u8 = (0..1 << dimensions).map(bit).sum();
            let cell = CutCell { at, dimensions, outside, corners };
            if outside.count_ones() == 1 << dimensions {
                continue;
            }
            solid[index] = outside == 0 || !cell.is_in_one_piece();
            if !solid[index] {
                let open: [[f64; 2]; 3] = from_fn(|axis| {
                    from_fn(|end| if axis < dimensions { cell.open(axis, end) } else { 0.0 })
                });
                cut.insert(index, (open, cell.surface_point()));
            }
        }
        // Where the body is thinner than a cell, the fuller cell beside a closed face turns solid.
        let room = |open: &[[f64; 2]; 3]| open.as_flattened().iter().sum::<f64>();
        for (&index, (open, _)) in &cut {
            for axis in (0..dimensions).filter(|&axis| open[axis][1] == 0.0) {
                let next = index + shape.strides()[axis];
                let is_within = shape.position(index)[axis] + 1 < shape.size()[axis];
                if let Some((other, _)) = cut.get(&next).filter(|_| is_within) {
                    solid[if room(other) < room(open) - 1e-9 { next } else { index }] = true;
                }
            }
        }
        let mut faces = BTreeMap::new();
        for (&index, (open, point)) in cut.iter().filter(|own| !solid[*own.0]) {
            // The areas of a closed surface sum to zero as vectors, which gives the normal.
            let normal = open.map(|[lower, upper]| upper - lower);
            let length = normal.iter().map(|own| own * own).sum::<f64>().sqrt().max(1e-9);
            let normal = normal.map(|own| own / length);
            for (axis, end) in (0..2 * dimensions).map(|n| (n / 2, n % 2)) {
                let middle = |a: usize| if a == axis { end as f64 } else { 0.5 };
                let distance = (0..dimensions).map(|a| normal[a] * (middle(a) - point[a])).sum();
                faces
                    .entry((axis, corner(shape.position(index), end << axis)))
                    .and_modify(|own: &mut CutFace| own.distance = (own.distance + distance) / 2.0)
                    .or_insert(CutFace { axis, open: open[axis][end], distance, normal });
            }
        }
        let faces = faces.into_iter().map(|((_, at), face)| (at, face)).collect();
        Self { centre, first, shape, solid, faces }
    }

    /// Whether it has neither a solid cell nor a cut face.
    pub fn is_empty(&self) -> bool {
        self.faces.is_empty() && !self.solid.contains(&true)
    }

    pub(super) fn cuts_faces(&self) -> bool {
        !self.faces.is_empty()
    }

    /// The grid's index of its first cell along an axis, with the body at `centre`.
    fn start(&self, domain: &Domain, centre: [f64; 3], axis: usize) -> i64 {
        let moved = (centre[axis] - self.centre[axis]) * domain.shape().longest() as f64;
        let is_used = axis < domain.shape().dimensions();
        self.first[axis] + if is_used { (moved + 0.5).floor() as i64 } else { 0 }
    }

    /// Its own indices of the grid's cell `n` along an axis. A periodic axis may give several.
    pub(super) fn own_indices(
        &self,
        domain: &Domain,
        centre: [f64; 3],
        [axis, n]: [usize; 2],
    ) -> impl Iterator<Item = usize> + use<> {
        let (own, count) = (n as i64 - self.start(domain, centre, axis), self.shape.size()[axis]);
        let (first, period) = match (domain.is_periodic(axis), domain.shape().size()[axis]) {
            (true, period) => (own.rem_euclid(period as i64) as usize, period),
            (false, _) => (usize::try_from(own).unwrap_or(count), count),
        };
        (first..count).step_by(period)
    }

    pub(super) fn fills(&self, domain: &Domain, centre: [f64; 3], at: [usize; 3]) -> bool {
        let along = |axis: usize| self.own_indices(domain, centre, [axis, at[axis]]);
        along(2)
            .any(|k| along(1).any(|j| along(0).any(|i| self.solid[self.shape.index([i, j, k])])))
    }

    /// Each of its faces that lies on the grid, with its position there. Along a periodic axis,
    /// that is the first face and never the last.
    pub(crate) fn faces<'a>(
        &'a self,
        domain: &'a Domain,
        centre: [f64; 3],
    ) -> impl Iterator<Item = ([usize; 3], CutFace)> + 'a {
        let start: [i64; 3] = from_fn(|axis| self.start(domain, centre, axis));
        self.faces.iter().filter_map(move |&(own, face)| {
            let along = |axis: usize| {
                let (n, count) = (start[axis] + own[axis] as i64, domain.shape().size()[axis]);
                let n = if domain.is_periodic(axis) { n.rem_euclid(count as i64) } else { n };
                usize::try_from(n).ok().filter(|&n| n < count + usize::from(axis == face.axis))
            };
            Some(([along(0)?, along(1)?, along(2)?], face))
        })
    }
}

/// Comparing the cells in every frame would be slow, so only a body and its clones are equal.
impl PartialEq for CutCells {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
