//! How far each cell is from the nearest wall, so that only those near one take the slow path.

use crate::grid::Domain;

/// For each cell, a lower bound on its Chebyshev distance to a solid cell, in cells. It is exact up
/// to 4, and within a factor of 1.5 up to 255. Empty if no cell is solid.
pub(super) fn of(domain: &Domain, mut is_near: Vec<bool>) -> Vec<u8> {
    if !is_near.contains(&true) {
        return Vec::new();
    }
    let shape = domain.shape();
    let (mut clearance, mut before, mut radius) = (vec![0; is_near.len()], is_near.clone(), 0);
    loop {
        let mut is_any_far = false;
        for (own, &is_near) in clearance.iter_mut().zip(&is_near) {
            *own = if is_near { *own } else { radius as u8 + 1 };
            is_any_far |= !is_near;
        }
        let step = (radius / 2).max(1);
        radius += step;
        if !is_any_far || radius >= usize::from(u8::MAX) {
            return clearance;
        }
        for axis in 0..shape.dimensions() {
            let (layer, count) = (shape.strides()[axis], shape.size()[axis]);
            let (block, shift) = (layer * count, layer * step.min(count));
            before.copy_from_slice(&is_near);
            for (own, before) in is_near.chunks_mut(block).zip(before.chunks(block)) {
                include(own, &before[shift..]);
                include(&mut own[shift..], before);
                if domain.is_periodic(axis) {
                    include(&mut own[block - shift..], before);
                    include(own, &before[block - shift..]);
                }
            }
        }
    }
}

fn include(own: &mut [bool], others: &[bool]) {
    own.iter_mut().zip(others).for_each(|(own, other)| *own |= other);
}
