//! How far each cell is from the nearest wall, so that only those near one take the slow path.

use crate::Cpu;
use crate::grid::Domain;

/// For each cell, a lower bound on its Chebyshev distance to a solid cell, in cells. It is exact up
/// to 4, and within a factor of 1.5 up to 255. Empty if no cell is solid.
pub(super) fn of(cpu: &Cpu, domain: &Domain, mut is_near: Vec<bool>) -> Vec<u8> {
    if !is_near.contains(&true) {
        return Vec::new();
    }
    let (mut clearance, mut before, mut radius) = (vec![0; is_near.len()], is_near.clone(), 0);
    loop {
        cpu.update_with(
            &mut clearance,
            &is_near,
            |own, is_near| if is_near { own } else { radius as u8 + 1 },
        );
        let step = (radius / 2).max(1);
        radius += step;
        if !is_near.contains(&false) || radius >= usize::from(u8::MAX) {
            return clearance;
        }
        domain.dilate(cpu, step, &mut is_near, &mut before);
    }
}
