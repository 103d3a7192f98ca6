//! Grows a set of cells.

use super::Domain;
use crate::Cpu;

impl Domain {
    /// Along each axis in turn, also marks the cells that are `step` away from a marked one. `before`
    /// is scratch of the same length.
    pub(crate) fn dilate(
        &self,
        cpu: &Cpu,
        step: usize,
        marks: &mut Vec<bool>,
        before: &mut Vec<bool>,
    ) {
        let shape = self.shape();
        for axis in 0..shape.dimensions() {
            let (layer, count) = (shape.strides()[axis], shape.size()[axis]);
            let (block, shift) = (layer * count, layer * step.min(count));
            std::mem::swap(before, marks);
            cpu.for_layers(
                marks,
                [layer, count],
                #[inline(always)]
                |number, first, own| {
                    let before = &before[number * block..][..block];
                    own.copy_from_slice(&before[first..][..own.len()]);
                    let shifts = [shift, block - shift]
                        .into_iter()
                        .take(1 + usize::from(self.is_periodic(axis)));
                    for shift in shifts {
                        include(own, before.get(first + shift..).unwrap_or_default());
                        let skipped = shift.saturating_sub(first).min(own.len());
                        include(&mut own[skipped..], &before[first.saturating_sub(shift)..]);
                    }
                },
            );
        }
    }
}

#[inline(always)]
fn include(own: &mut [bool], others: &[bool]) {
    own.iter_mut().zip(others).for_each(|(own, other)| *own |= other);
}
