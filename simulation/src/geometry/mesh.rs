//! Triangle meshes, which may have holes and flipped faces.

use std::array::from_fn;
use std::collections::VecDeque;

use eddylab_solvers::Error;
use serde::{Deserialize, Serialize};

use super::lattice::Lattice;

/// Lines are moved by this many cells, so that none runs through an edge of an aligned mesh.
const NUDGE: [f64; 3] = [1.414e-6, 1.732e-6, 2.236e-6];

/// A point is inside by the parity of the crossings before it, along each of the three axes. A line
/// with an odd number in all has passed through a hole, and has no vote (Nooruddin and Turk 2003).
/// So the orientation of the faces does not matter.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mesh {
    /// From the middle of the bounding box, whose longest side is 1.
    #[serde(with = "crate::packed")]
    vertices: Vec<[f32; 3]>,
    #[serde(with = "crate::packed")]
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Joins equal vertices, and drops repeated triangles and those with two equal corners. Also
    /// returns the number of edges with one face only, and of those whose two faces point opposite ways.
    pub fn new(
        corners: &[[f64; 3]],
        mut triangles: Vec<[u32; 3]>,
    ) -> Result<(Self, [usize; 2]), Error> {
        let mut used = Vec::from(triangles.as_flattened());
        used.sort_unstable();
        used.dedup();
        let along = |a: usize| used.iter().map(move |&n| corners[n as usize][a]);
        let ends: [[f64; 2]; 3] =
            from_fn(|a| [along(a).fold(f64::MAX, f64::min), along(a).fold(f64::MIN, f64::max)]);
        let longest = ends.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        let scaled = |n: u32| -> [f32; 3] {
            from_fn(|a| {
                ((corners[n as usize][a] - ends[a][0] / 2.0 - ends[a][1] / 2.0) / longest) as f32
                    + 0.0
            })
        };
        let mut sorted = Vec::from_iter(used.iter().map(|&n| (scaled(n).map(f32::to_bits), n)));
        sorted.sort_unstable();
        let (mut vertices, mut joined) = (Vec::new(), vec![0; corners.len()]);
        for same in sorted.chunk_by(|a, b| a.0 == b.0) {
            same.iter().for_each(|own| joined[own.1 as usize] = vertices.len() as u32);
            vertices.push(same[0].0.map(f32::from_bits));
        }
        triangles.iter_mut().for_each(|own| *own = own.map(|n| joined[n as usize]));
        triangles.retain(|[a, b, c]| a != b && b != c && c != a);
        let unordered = |own: &[u32; 3]| {
            let mut own = *own;
            own.sort_unstable();
            own
        };
        triangles.sort_by_cached_key(unordered);
        triangles.dedup_by_key(|own| unordered(own));
        if triangles.is_empty() || !longest.is_finite() {
            return Err(Error::value(
                "the mesh",
                "without a face of finite size",
                "made of triangles or polygons",
            ));
        }
        let edge = |a: u32, b: u32| (a.min(b), a.max(b), a < b);
        let mut edges = Vec::from_iter(
            triangles.iter().flat_map(|&[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)]),
        );
        edges.sort_unstable();
        let shared = || edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        let flaws = [
            shared().filter(|own| own.len() == 1).count(),
            shared().filter(|own| matches!(own, [a, b] if a == b)).count(),
        ];
        // With the flaws counted, one order of the corners makes equal shapes equal meshes.
        triangles.iter_mut().for_each(|own| own.sort_unstable());
        Ok((Self { vertices, triangles }, flaws))
    }

    pub(super) fn fingerprint(&self) -> String {
        crate::fingerprint(
            &[bytemuck::cast_slice::<_, u8>(&self.vertices), bytemuck::cast_slice(&self.triangles)]
                .concat(),
        )
    }

    fn extents(&self) -> [f64; 3] {
        from_fn(|a| {
            2.0 * f64::from(self.vertices.iter().fold(0.0_f32, |most, own| most.max(own[a].abs())))
        })
    }

    /// Its largest size within a block, along the axes that the grid has.
    pub(super) fn fitted(&self, block: [f64; 3], dimensions: usize) -> [f64; 3] {
        let extents = self.extents();
        let scales = (0..dimensions).filter(|&a| extents[a] > 0.0).map(|a| block[a] / extents[a]);
        let scale = scales.reduce(f64::min).unwrap_or(0.0);
        extents.map(|own| own * scale)
    }

    /// Finds its crossings and the points inside it, at its [`fitted`](Self::fitted) size.
    pub(super) fn sample(&self, size: [f64; 3], is_filled: bool, lattice: &mut Lattice) {
        let scale = size.into_iter().fold(0.0, f64::max);
        let place =
            |own: &[f32; 3]| from_fn(|a| f64::from(own[a]) * scale - lattice.origin[a] + NUDGE[a]);
        let points: Vec<[f64; 3]> = self.vertices.iter().map(place).collect();
        lattice.crossings = from_fn(|axis| self.crossings(&points, axis, lattice));
        if lattice.dimensions == 2 && size[2] < 1e-3 {
            // A flat mesh in the plane of a 2D grid is the shape itself.
            lattice.crossings[2].iter().for_each(|own| lattice.inside[own.0] = true);
        } else if is_filled {
            fill(lattice);
        }
    }

    fn crossings(&self, points: &[[f64; 3]], axis: usize, lattice: &Lattice) -> Vec<(usize, f64)> {
        let ([u, v], mut crossings) = ([1, 2].map(|n| (axis + n) % 3), Vec::new());
        for triangle in &self.triangles {
            let Some(own @ [a, b, c]) = triangle
                .iter()
                .all(|&n| (n as usize) < points.len())
                .then(|| triangle.map(|n| points[n as usize]))
            else {
                continue;
            };
            let span = |along: usize| {
                let [low, high] = [f64::min, f64::max]
                    .map(|pick| own.iter().fold(a[along], |end, own| pick(end, own[along])));
                low.ceil() as usize..((high + 1.0).floor() as usize).min(lattice.size[along])
            };
            for (i, j) in span(u).flat_map(|i| span(v).map(move |j| (i, j))) {
                // Each edge runs from its lower vertex, so both of its triangles get the same value.
                let side = |p: [f64; 3], q: [f64; 3]| {
                    (p[u] - i as f64) * (q[v] - j as f64) - (p[v] - j as f64) * (q[u] - i as f64)
                };
                let [ab, bc, ac] = [side(a, b), side(b, c), side(a, c)];
                if (ab > 0.0) == (bc > 0.0) && (ab > 0.0) != (ac > 0.0) {
                    let along = (bc * a[axis] - ac * b[axis] + ab * c[axis]) / (ab + bc - ac);
                    crossings.push((i * lattice.stride(u) + j * lattice.stride(v), along));
                }
            }
        }
        crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        crossings
    }
}

/// Lets the lines vote. A point with a tie is like a neighbour that no surface parts it from.
fn fill(lattice: &mut Lattice) {
    let mut votes = vec![-3_i8; lattice.inside.len()];
    for axis in 0..3 {
        let stride = lattice.stride(axis);
        for line in lattice.crossings[axis].chunk_by(|a, b| a.0 == b.0) {
            for n in 0..lattice.size[axis] {
                let before = line.partition_point(|own| own.1 < n as f64);
                votes[line[0].0 + n * stride] +=
                    if line.len() % 2 == 1 { 1 } else { 2 * (before % 2) as i8 };
            }
        }
    }
    let own = &*lattice;
    let reached = |point: usize| {
        let step = move |n: usize| {
            let (axis, mut at) = (n / 2, own.position(point));
            let other = if n % 2 == 1 { Some(at[axis] + 1) } else { at[axis].checked_sub(1) }
                .filter(|&n| n < own.size[axis])?;
            let next = own.index(from_fn(|a| if a == axis { other } else { at[a] }));
            at[axis] = at[axis].min(other);
            own.on_edge(at, axis).is_empty().then_some(next)
        };
        (0..6).filter_map(step)
    };
    let ties = (0..votes.len()).filter(|&point| votes[point] == 0);
    let mut queue = VecDeque::from_iter(ties.flat_map(reached).filter(|&point| votes[point] != 0));
    while let Some(point) = queue.pop_front() {
        for next in reached(point) {
            if votes[next] == 0 {
                votes[next] = votes[point];
                queue.push_back(next);
            }
        }
    }
    lattice.inside = votes.into_iter().map(|own| own > 0).collect();
}
