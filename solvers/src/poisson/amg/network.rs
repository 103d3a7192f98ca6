//! One level: a symmetric matrix as conductances, of which only the lower triangle is stored.

use sprs::CsMat;

use crate::Real;
use crate::poisson::products::leak;
use crate::poisson::regions::Regions;

/// (A x)ᵢ = leakᵢ xᵢ + Σ wᵢⱼ (xᵢ − xⱼ). A weight is negative where the matrix has a positive entry.
pub(super) struct Network<T> {
    /// Where each row's links begin, and where the last row's end.
    starts: Vec<u32>,
    /// Each is below its row.
    columns: Vec<u32>,
    weights: Vec<T>,
    /// The sum of each row: its conductance to the air.
    pub leaks: Vec<T>,
    /// 1 / diagonal, or 0 for an empty row.
    pub gains: Vec<T>,
}

/// The start of each of some rows, and the end of the last, from their lengths at `1..`.
fn accumulate(starts: &mut [u32]) {
    (1..starts.len()).for_each(|n| starts[n] += starts[n - 1]);
}

impl<T: Real> Network<T> {
    fn new(starts: Vec<u32>, columns: Vec<u32>, weights: Vec<T>, leaks: Vec<T>) -> Self {
        let mut own = Self { starts, columns, weights, leaks, gains: Vec::new() };
        let mut diagonal = own.leaks.clone();
        for (i, (columns, weights)) in own.rows().enumerate() {
            for (&j, &weight) in columns.iter().zip(weights) {
                diagonal[i] += weight;
                diagonal[j as usize] += weight;
            }
        }
        diagonal
            .iter_mut()
            .for_each(|own| *own = if *own > T::zero() { own.recip() } else { T::zero() });
        own.gains = diagonal;
        own
    }

    /// Unknown i becomes `places[i]`, unless `places` is empty.
    pub fn of_matrix(matrix: &CsMat<f64>, sealed: &Regions, places: &[u32]) -> Self {
        let (count, place) =
            (matrix.rows(), |i: usize| places.get(i).map_or(i, |&own| own as usize));
        let row = |i: usize| {
            let range = matrix.indptr().outer_inds_sz(i);
            (&matrix.indices()[range.clone()], &matrix.data()[range])
        };
        let links = |i: usize| {
            let (own, (columns, values)) = (place(i), row(i));
            columns
                .iter()
                .zip(values)
                .map(move |(&j, &a)| (place(j), a))
                .filter(move |&(j, a)| j < own && a != 0.0)
        };
        let (mut starts, mut leaks) = (vec![0; count + 1], vec![T::zero(); count]);
        (0..count).for_each(|i| starts[place(i) + 1] = links(i).count() as u32);
        accumulate(&mut starts);
        let (mut columns, mut weights) =
            (vec![0; starts[count] as usize], vec![T::zero(); starts[count] as usize]);
        for i in 0..count {
            leaks[place(i)] = T::of(leak(row(i).1));
            for (slot, (j, a)) in (starts[place(i)] as usize..).zip(links(i)) {
                (columns[slot], weights[slot]) = (j as u32, T::of(-a));
            }
        }
        sealed.each().flatten().for_each(|i| leaks[place(i)] = T::zero());
        Self::new(starts, columns, weights, leaks)
    }

    /// The Galerkin operator, where unknown i becomes `parents[i]`. One whose parent is `count` has
    /// none, and counts as air.
    pub fn merged(&self, parents: &[u32], count: usize) -> Self {
        let (mut ends, mut leaks) = (vec![0_u32; count + 2], vec![T::zero(); count + 1]);
        for ((columns, _), &own) in self.rows().zip(parents) {
            for other in columns.iter().map(|&j| parents[j as usize]) {
                ends[own.max(other) as usize + 1] += u32::from(own != other);
            }
        }
        accumulate(&mut ends);
        let all = ends[count + 1] as usize;
        let (mut columns, mut weights) = (vec![0; all], vec![T::zero(); all]);
        for (((fine_columns, fine_weights), &own), &leak) in
            self.rows().zip(parents).zip(&self.leaks)
        {
            leaks[own as usize] += leak;
            for (other, &weight) in
                fine_columns.iter().map(|&j| parents[j as usize]).zip(fine_weights)
            {
                if own != other {
                    let slot = &mut ends[own.max(other) as usize];
                    (columns[*slot as usize], weights[*slot as usize]) = (own.min(other), weight);
                    *slot += 1;
                }
            }
        }
        let to_air = if count > 0 { ends[count - 1] as usize } else { 0 }..all;
        to_air.for_each(|slot| leaks[columns[slot] as usize] += weights[slot]);
        // Add up the links that join the same two unknowns. `slots` has each column's latest.
        let (mut starts, mut slots, mut kept, mut read) =
            (vec![0; count + 1], vec![u32::MAX; count], 0, 0);
        for i in 0..count {
            for from in std::mem::replace(&mut read, ends[i] as usize)..read {
                let (column, weight) = (columns[from], weights[from]);
                let slot = &mut slots[column as usize];
                if (starts[i]..kept).contains(slot) {
                    weights[*slot as usize] += weight;
                } else {
                    (*slot, columns[kept as usize], weights[kept as usize]) =
                        (kept, column, weight);
                    kept += 1;
                }
            }
            starts[i + 1] = kept;
        }
        columns.truncate(kept as usize);
        weights.truncate(kept as usize);
        leaks.truncate(count);
        columns.shrink_to_fit();
        weights.shrink_to_fit();
        Self::new(starts, columns, weights, leaks)
    }

    pub fn len(&self) -> usize {
        self.leaks.len()
    }

    /// What a pass over it costs.
    pub fn work(&self) -> usize {
        self.len() + self.columns.len()
    }

    /// The columns and the weights of each row's links to earlier rows.
    #[inline(always)]
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = (&[u32], &[T])> + ExactSizeIterator {
        let (columns, weights) = (&self.columns[..], &self.weights[..self.columns.len()]);
        self.starts.windows(2).map(move |ends| {
            let range = ends[0] as usize..ends[1] as usize;
            (&columns[range.clone()], &weights[range])
        })
    }

    /// Writes A x, and returns x · A x.
    #[inline(never)]
    pub fn apply(&self, x: &[T], product: &mut [T]) -> f64 {
        let (x, product, mut energy) = (&x[..self.len()], &mut product[..self.len()], 0.0);
        for (i, ((columns, weights), &leak)) in self.rows().zip(&self.leaks).enumerate() {
            let own = x[i];
            let (mut outflow, mut loss) = (leak * own, leak * own * own);
            for (&j, &weight) in columns.iter().zip(weights) {
                let drop = own - x[j as usize];
                outflow += weight * drop;
                loss += weight * drop * drop;
                product[j as usize] -= weight * drop;
            }
            product[i] = outflow;
            energy += loss.wide();
        }
        energy
    }

    /// A forward Gauss-Seidel sweep from zero, which also writes the residual that it leaves.
    #[inline(never)]
    pub fn sweep_forward(&self, b: &[T], x: &mut [T], residual: &mut [T]) {
        let (x, residual) = (&mut x[..self.len()], &mut residual[..self.len()]);
        for (i, (((columns, weights), &gain), &b)) in
            self.rows().zip(&self.gains).zip(b).enumerate()
        {
            let links = || columns.iter().zip(weights);
            let own = gain * links().fold(b, |sum, (&j, &weight)| sum + weight * x[j as usize]);
            links().for_each(|(&j, &weight)| residual[j as usize] += weight * own);
            (x[i], residual[i]) = (own, T::zero());
        }
    }

    /// A backward sweep. `sums` starts as b, and gathers the terms of the later rows.
    #[inline(never)]
    pub fn sweep_backward(&self, x: &mut [T], sums: &mut [T]) {
        let (x, sums) = (&mut x[..self.len()], &mut sums[..self.len()]);
        for (i, ((columns, weights), &gain)) in self.rows().zip(&self.gains).enumerate().rev() {
            let links = || columns.iter().zip(weights);
            let earlier =
                links().fold(T::zero(), |sum, (&j, &weight)| sum + weight * x[j as usize]);
            let own = gain * (sums[i] + earlier);
            links().for_each(|(&j, &weight)| sums[j as usize] += weight * own);
            x[i] = own;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::poisson::Operator;

    #[test]
    fn products_sweeps_and_merges_are_those_of_the_dense_matrix() {
        const N: usize = 9;
        let (mut rng, mut a) = (fastrand::Rng::with_seed(1), [[0.0; N]; N]);
        for (i, j) in (0..N).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            a[i][j] =
                if i == j { 9.0 + rng.f64() } else { (rng.f64() - 0.7) * f64::from(rng.u8(0..2)) };
            a[j][i] = a[i][j];
        }
        let mut entries = sprs::TriMat::new((N, N));
        (0..N * N).for_each(|n| entries.add_triplet(n / N, n % N, a[n / N][n % N]));
        let matrix = entries.to_csr();
        let network = Network::<f64>::of_matrix(
            &matrix,
            Operator::matrix(matrix.clone()).unwrap().regions(),
            &[],
        );
        let times = |x: &[f64; N]| a.map(|row| row.iter().zip(x).map(|(a, x)| a * x).sum::<f64>());
        let agree = |found: &[f64], expected: &[f64]| {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-13), "{found:?}");
        };
        let (b, mut expected) = ([(); N].map(|()| rng.f64()), [0.0; N]);
        let relax = |x: &mut [f64; N], i: usize| x[i] += (b[i] - times(x)[i]) / a[i][i];
        let (mut x, mut other) = ([0.0; N], [0.0; N]);

        network.sweep_forward(&b, &mut x, &mut other);
        (0..N).for_each(|i| relax(&mut expected, i));
        agree(&x, &expected);
        agree(&other, &std::array::from_fn::<_, N, _>(|i| b[i] - times(&x)[i]));
        network.sweep_backward(&mut x, &mut b.clone());
        (0..N).rev().for_each(|i| relax(&mut expected, i));
        agree(&x, &expected);
        network.apply(&x, &mut other);
        agree(&other, &times(&x));

        let (parents, coarse_x, mut summed) =
            ([0, 1, 0, 3, 2, 1, 2, 3, 0], [0.3, -1.0, 2.0, 0.0], [0.0; 4]);
        let product = times(&parents.map(|own| coarse_x[own as usize]));
        parents.iter().zip(product).for_each(|(&parent, own)| summed[parent as usize] += own);
        network.merged(&parents, 3).apply(&coarse_x, &mut other);
        agree(&other[..3], &summed);
    }
}
