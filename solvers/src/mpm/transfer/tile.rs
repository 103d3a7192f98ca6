//! The vector kernels of the tuned transfer, on the nodes around one block of cells.
//!
//! Four nodes along x are 16 numbers, which one or a few vectors hold. The weights are products
//! over the axes, so a whole row of a particle's nodes takes one or two multiplications.

#![allow(unsafe_code, reason = "a conversion to an integer that vectorises")]

use std::array::from_fn;

use fearless_simd::{Simd, SimdBase, SimdFloat};

use super::exchange::{BATCH, Basis, Node, Sample};
use crate::Real;
use crate::mpm::matrix::Matrix;
use crate::mpm::spline::{gimp_ramp, polynomials};
use crate::mpm::{Grid, Spline};

/// log₂ of the cells along each axis of a block.
pub(super) const fn block_bits(dimensions: usize) -> usize {
    if dimensions == 2 { 4 } else { 3 }
}

/// A tile has the nodes that the particles of a block reach: this many along each axis.
pub(super) const fn tile_side(dimensions: usize) -> usize {
    (1 << block_bits(dimensions)) + 3
}

/// Finds the first node of a particle's stencil, and the spline parameter t.
#[derive(Clone, Copy)]
pub(super) struct CellLocator<T, const D: usize> {
    spacing: [T; D],
    inverse_spacing: [T; D],
    /// Added to a position in cells, it gives the first node, counted from the ghost, and t.
    shift: T,
    last: [T; D],
    /// h / D, where the D of APIC is constant.
    affine: [T; D],
    is_gimp: bool,
}

impl<T: Real, const D: usize> CellLocator<T, D> {
    pub fn new(grid: &Grid<D>, spline: Spline) -> Self {
        let shift = (4 - spline.support()) as f64 / 2.0;
        Self {
            spacing: grid.spacing().map(T::of),
            inverse_spacing: grid.spacing().map(|h| T::of(1.0 / h)),
            shift: T::of(shift),
            affine: grid
                .spacing()
                .map(|h| T::of(1.0 / (h * spline.constant_inertia().unwrap_or(1.0)))),
            is_gimp: spline == Spline::Gimp,
            last: grid.counts().map(|count| T::of(count as f64 - 1.0 + shift.ceil())),
        }
    }

    /// The first node along each axis, and t. It is a node of the grid for any position, even NaN.
    #[inline(always)]
    pub fn locate(&self, position: &[T; D]) -> ([usize; D], [T; D]) {
        let (mut first, mut t) = ([0; D], [T::zero(); D]);
        for a in 0..D {
            let x = position[a] * self.inverse_spacing[a];
            let within = if x + self.shift < self.last[a] { x + self.shift } else { self.last[a] };
            // SAFETY: the value is from 0 to `last`, which is at most 2²⁰.
            let index = unsafe { (if within > T::zero() { within } else { T::zero() }).truncate() };
            (first[a], t[a]) = (index as usize, x - (T::from_index(index) - self.shift));
        }
        (first, t)
    }
}

/// Where a batch of particles lies. It is found apart from the kernels, so that it vectorises.
pub(super) struct Located<T, const D: usize> {
    /// The first node of each, in its tile.
    offsets: [u32; BATCH],
    parameters: [[T; D]; BATCH],
}

impl<T: Real, const D: usize> Located<T, D> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { offsets: [0; BATCH], parameters: [[T::zero(); D]; BATCH] }
    }

    /// Returns the first node of that particle.
    #[inline(always)]
    pub fn set(&mut self, n: usize, locator: &CellLocator<T, D>, position: &[T; D]) -> [usize; D] {
        let (first, t) = locator.locate(position);
        let mut offset = 0;
        for a in (0..D).rev() {
            offset = offset * tile_side(D) as u32 + first[a] as u32 % (1 << block_bits(D));
        }
        (self.offsets[n], self.parameters[n]) = (offset, t);
        first
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[T; D])> {
        self.offsets.iter().map(|&own| own as usize).zip(&self.parameters)
    }
}

/// Four nodes (16 numbers) in the first `PARTS` vectors. The other vectors are never touched.
#[derive(Clone, Copy)]
struct Row<V: Simd, T: Real>([T::Native<V>; 8]);

impl<V: Simd, T: Real> Row<V, T> {
    const LANES: usize = T::Native::<V>::LEN;
    const PARTS: usize = 16 / Self::LANES;

    #[inline(always)]
    fn splat(simd: V, value: T) -> Self {
        Self([T::Native::<V>::splat(simd, value); 8])
    }

    #[inline(always)]
    fn load(simd: V, values: &[T; 16]) -> Self {
        let mut row = Self::splat(simd, T::zero());
        for part in 0..Self::PARTS {
            row.0[part] =
                T::Native::<V>::from_slice(simd, &values[part * Self::LANES..][..Self::LANES]);
        }
        row
    }

    #[inline(always)]
    fn store(self, values: &mut [T; 16]) {
        for part in 0..Self::PARTS {
            self.0[part].store_slice(&mut values[part * Self::LANES..][..Self::LANES]);
        }
    }

    /// The same node four times.
    #[inline(always)]
    fn repeat(simd: V, node: Node<T>) -> Self {
        Self::load(simd, bytemuck::cast_ref(&[node; 4]))
    }

    /// One value for each of the four nodes.
    #[inline(always)]
    fn spread(simd: V, [a, b, c, d]: [T; 4]) -> Self {
        Self::load(simd, bytemuck::cast_ref(&[[a; 4], [b; 4], [c; 4], [d; 4]]))
    }

    /// A constant for each node, to compute weights with. Where a vector holds no more than one
    /// node, they lie side by side instead, so that one operation serves all four.
    #[inline(always)]
    fn constants(simd: V, [a, b, c, d]: [f64; 4]) -> Self {
        Self::of_nodes(simd, [T::of(a), T::of(b), T::of(c), T::of(d)])
    }

    /// Laid out as [`constants`](Self::constants) are.
    #[inline(always)]
    fn of_nodes(simd: V, values: [T; 4]) -> Self {
        if Self::LANES <= 4 { Self::repeat(simd, values) } else { Self::spread(simd, values) }
    }

    /// What was computed from [`constants`](Self::constants), as one value for each node.
    #[inline(always)]
    fn by_node(self, simd: V) -> Self {
        let [a, b, c, d, ..] = self.numbers();
        if Self::LANES <= 4 { Self::spread(simd, [a, b, c, d]) } else { self }
    }

    #[inline(always)]
    fn times(mut self, other: Self) -> Self {
        for part in 0..Self::PARTS {
            self.0[part] *= other.0[part];
        }
        self
    }

    /// self × other + sum.
    #[inline(always)]
    fn times_plus(mut self, other: Self, sum: Self) -> Self {
        for part in 0..Self::PARTS {
            self.0[part] = self.0[part].mul_add(other.0[part], sum.0[part]);
        }
        self
    }

    #[inline(always)]
    fn numbers(self) -> [T; 16] {
        let mut values = [T::zero(); 16];
        self.store(&mut values);
        values
    }

    /// The sum of the four nodes.
    #[inline(always)]
    fn total(self) -> Node<T> {
        let (values, mut sum) = (self.numbers(), [T::zero(); 4]);
        for lane in 0..4 {
            sum[lane] = (values[lane] + values[lane + 8]) + (values[lane + 4] + values[lane + 12]);
        }
        sum
    }
}

/// The kernels for the spline with a support of `S`.
#[derive(Clone, Copy)]
pub(super) struct Kernels<'a, V: Simd, T: Real, const D: usize, const S: usize> {
    pub simd: V,
    pub locator: &'a CellLocator<T, D>,
}

/// A particle's weights w and basis factors u along each axis. Those along x are spread over a row.
struct Factors<V: Simd, T: Real> {
    w: [Row<V, T>; 3],
    u: [Row<V, T>; 3],
}

impl<V: Simd, T: Real, const D: usize, const S: usize> Kernels<'_, V, T, D, S> {
    const PLANES: usize = if D == 3 { S } else { 1 };

    #[inline(always)]
    fn factors(self, t: &[T; D], basis: Option<Basis>) -> Factors<V, T> {
        let (simd, c, one) = (self.simd, polynomials::<S>(), Row::splat(self.simd, T::one()));
        let mut factors = Factors { w: [one; 3], u: [one; 3] };
        for a in 0..D {
            let (mut length, x) = (
                if basis == Some(Basis::Affine) {
                    self.locator.affine[a]
                } else {
                    self.locator.spacing[a]
                },
                t[a] - T::of(0.5),
            );
            let (t, mut w, mut slope) = (
                Row::splat(simd, t[a]),
                Row::constants(simd, c[S - 1]),
                Row::constants(simd, c[S - 1]),
            );
            for power in (0..S - 1).rev() {
                slope = if power < S - 2 { slope.times_plus(t, w) } else { slope };
                w = w.times_plus(t, Row::constants(simd, c[power]));
            }
            if S == 3 && self.locator.is_gimp {
                let ([below, falling], [above, rising]) = (gimp_ramp(-x), gimp_ramp(x));
                w = Row::of_nodes(simd, [below, T::one() - below - above, above, T::zero()]);
                slope = Row::of_nodes(simd, [-falling, falling - rising, rising, T::zero()]);
                if basis == Some(Basis::Affine) {
                    length /= below + above - x * x;
                }
            }
            factors.w[a] = w.by_node(simd);
            factors.u[a] = match basis {
                Some(Basis::Gradient) => {
                    slope.times(Row::splat(simd, self.locator.inverse_spacing[a]))
                }
                _ => {
                    let first = 1.0 - S as f64 / 2.0;
                    let away = t.times_plus(
                        Row::splat(simd, -T::one()),
                        Row::constants(simd, [first, first + 1.0, first + 2.0, first + 3.0]),
                    );
                    w.times(away.times(Row::splat(simd, length)))
                }
            }
            .by_node(simd);
        }
        factors
    }

    /// The part of a tile that holds a particle's nodes. Within it, no index needs a check.
    #[inline(always)]
    fn reach(offset: usize) -> std::ops::Range<usize> {
        4 * offset..4 * (offset + ((Self::PLANES - 1) * tile_side(D) + S - 1) * tile_side(D) + 4)
    }

    /// Adds w × `own` + `matrix` × u to the nodes around a position.
    #[inline(always)]
    pub fn scatter(
        self,
        tile: &mut [T],
        (offset, t): (usize, &[T; D]),
        own: Node<T>,
        matrix: Option<(Matrix<T, D>, Basis)>,
    ) {
        let simd = self.simd;
        let Factors { w, u } = self.factors(t, matrix.map(|matrix| matrix.1));
        let (tile, [wy, wz, uy, uz]) = (
            &mut tile[Self::reach(offset)],
            [w[1].numbers(), w[2].numbers(), u[1].numbers(), u[2].numbers()],
        );
        let (mut even, mut columns) = (w[0].times(Row::repeat(simd, own)), [w[0]; 3]);
        if let Some((matrix, _)) = matrix {
            for b in 0..D {
                columns[b] =
                    Row::repeat(simd, from_fn(|a| if a < D { matrix[a][b] } else { T::zero() }));
            }
            even = u[0].times_plus(columns[0], even);
        }
        let [along_y, along_z] = [w[0].times(columns[1]), w[0].times(columns[2])];
        for k in 0..Self::PLANES {
            let (mut plane, along_y) = (
                even.times(Row::splat(simd, wz[4 * k])),
                along_y.times(Row::splat(simd, wz[4 * k])),
            );
            if D == 3 && matrix.is_some() {
                plane = along_z.times_plus(Row::splat(simd, uz[4 * k]), plane);
            }
            for j in 0..S {
                let Some(nodes) =
                    tile[4 * (k * tile_side(D) + j) * tile_side(D)..].first_chunk_mut()
                else {
                    return;
                };
                let mut sum = plane.times_plus(Row::splat(simd, wy[4 * j]), Row::load(simd, nodes));
                if matrix.is_some() {
                    sum = along_y.times_plus(Row::splat(simd, uy[4 * j]), sum);
                }
                sum.store(nodes);
            }
        }
    }

    /// Samples the nodes around a position.
    #[inline(always)]
    pub fn gather(
        self,
        tile: &[T],
        (offset, t): (usize, &[T; D]),
        basis: Option<Basis>,
        out: &mut Sample<T, D>,
    ) {
        let (simd, zero) = (self.simd, Row::splat(self.simd, T::zero()));
        let Factors { w, u } = self.factors(t, basis);
        let (tile, [wy, wz, uy, uz]) = (
            &tile[Self::reach(offset)],
            [w[1].numbers(), w[2].numbers(), u[1].numbers(), u[2].numbers()],
        );
        let [mut even, mut along_y, mut along_z] = [zero; 3];
        for k in 0..Self::PLANES {
            let [mut plane, mut plane_along_y] = [zero; 2];
            for j in 0..S {
                let Some(nodes) = tile[4 * (k * tile_side(D) + j) * tile_side(D)..].first_chunk()
                else {
                    return;
                };
                plane = Row::load(simd, nodes).times_plus(Row::splat(simd, wy[4 * j]), plane);
                plane_along_y =
                    Row::load(simd, nodes).times_plus(Row::splat(simd, uy[4 * j]), plane_along_y);
            }
            even = plane.times_plus(Row::splat(simd, wz[4 * k]), even);
            along_y = plane_along_y.times_plus(Row::splat(simd, wz[4 * k]), along_y);
            along_z = plane.times_plus(Row::splat(simd, uz[4 * k]), along_z);
        }
        out.value = even.times(w[0]).total();
        if basis.is_some() {
            let columns = [
                even.times(u[0]).total(),
                along_y.times(w[0]).total(),
                along_z.times(w[0]).total(),
            ];
            out.matrix = from_fn(|a| from_fn(|b| columns[b][a]));
        }
    }
}
