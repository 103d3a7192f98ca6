//! An order of the unknowns in which neighbours are near each other in memory.

use sprs::CsMat;

/// Below this many unknowns, the vectors stay in the cache in any order.
const FEWEST: usize = 1 << 14;
/// A row jumps if its first column is further than this from the last row's.
const JUMP: usize = 256;

/// The new place of each unknown, by a breadth-first search (Cuthill and McKee 1969). Empty if most
/// rows already follow on from the row before.
pub(super) fn places(matrix: &CsMat<f64>) -> Vec<u32> {
    let (count, columns) = (matrix.rows(), |i| &matrix.indices()[matrix.indptr().outer_inds_sz(i)]);
    let jumps = |&i: &usize| {
        columns(i).first().zip(columns(i - 1).first()).is_some_and(|(a, b)| a.abs_diff(*b) > JUMP)
    };
    if count < FEWEST || 4 * (1..count).filter(jumps).count() < count {
        return Vec::new();
    }
    let (mut places, mut queue, mut next) = (vec![u32::MAX; count], Vec::with_capacity(count), 0);
    for first in 0..count {
        let mut found = std::slice::from_ref(&first);
        loop {
            for &j in found {
                if places[j] == u32::MAX {
                    places[j] = queue.len() as u32;
                    queue.push(j as u32);
                }
            }
            let Some(&i) = queue.get(next) else { break };
            (found, next) = (columns(i as usize), next + 1);
        }
    }
    places
}
