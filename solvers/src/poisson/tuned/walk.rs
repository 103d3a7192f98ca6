//! Visits the unknowns of some lines: regular cells a vector at a time, irregular nodes singly.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, dispatch};

use super::buffer::Shared;
use super::lanes::Lanes;
use super::layout::{Line, Order};
use super::site::{IrregularSite, Rule, Site};
use super::stencil::Stencil;
use crate::Real;

/// Which lines of some slabs a pass takes, and in which direction.
#[derive(Debug, Clone, Copy)]
pub(super) struct Walk {
    /// In red-black order, only the red (0) or the black (1) lines.
    pub colour: Option<usize>,
    pub backward: bool,
    /// Takes the irregular nodes of the other colour too.
    pub all_irregular: bool,
}

impl Walk {
    pub const FORWARD: Self = Self { colour: None, backward: false, all_irregular: false };
    pub const BACKWARD: Self = Self { backward: true, ..Self::FORWARD };

    pub fn only(self, colour: usize) -> Self {
        Self { colour: Some(colour), ..self }
    }
}

impl<T: Real> Stencil<T> {
    /// Applies `rule` to the slabs of a band, and returns its sums.
    ///
    /// # Safety
    /// As for [`Rule::apply`].
    pub(super) unsafe fn visit<R: Rule<T>>(
        &self,
        rule: R,
        slabs: Range<usize>,
        walk: Walk,
    ) -> [f64; 2] {
        // SAFETY: the caller meets the conditions of `Rule::apply`.
        unsafe { self.visit_all(std::iter::once((rule, slabs, walk))) }
    }

    /// Like [`Self::visit`], for many passes in turn. Each may be as short as a row.
    ///
    /// # Safety
    /// As for [`Rule::apply`].
    pub(super) unsafe fn visit_all<R: Rule<T>>(
        &self,
        passes: impl Iterator<Item = (R, Range<usize>, Walk)>,
    ) -> [f64; 2] {
        // SAFETY: the caller meets the conditions of `Rule::apply`, and the const parameters match
        // this stencil's dimension and weights.
        dispatch!(self.pipeline.cpu.level, simd => unsafe {
            match (self.layout.shape.dimensions() == 3, !self.weights.is_empty()) {
                (false, false) => self.visit_lines::<_, R, false, false>(simd, passes),
                (false, true) => self.visit_lines::<_, R, false, true>(simd, passes),
                (true, false) => self.visit_lines::<_, R, true, false>(simd, passes),
                (true, true) => self.visit_lines::<_, R, true, true>(simd, passes),
            }
        })
    }

    #[inline(always)]
    unsafe fn visit_lines<S: Simd, R: Rule<T>, const IS_3D: bool, const WEIGHTED: bool>(
        &self,
        simd: S,
        passes: impl Iterator<Item = (R, Range<usize>, Walk)>,
    ) -> [f64; 2] {
        let splat = |value: T| T::Native::<S>::splat(simd, value);
        let weights = |axis: usize| {
            if WEIGHTED && (IS_3D || axis < 2) {
                self.weights[axis].as_ptr()
            } else {
                std::ptr::null()
            }
        };
        let blank = Lanes::<S, T, IS_3D, WEIGHTED> {
            simd,
            slot: 0,
            near: [0; 4],
            plane: self.layout.plane as isize,
            coefficients: 0,
            lower_coefficients: [0; 2],
            parent: 0,
            couplings: [
                splat(self.couplings[0]),
                splat(self.couplings[1]),
                splat(self.couplings[2]),
            ],
            weights: [weights(0), weights(1), weights(2)],
            loaded: None,
        };
        let (mut sums, mut node_sums) = ([splat(T::zero()); 2], [T::zero(); 2]);
        let has_nodes = !self.nodes.is_empty();
        for (rule, slabs, walk) in passes {
            let lower = match WEIGHTED {
                true => &self.lower_coefficients[slabs.start * self.layout.lines_per_slab..],
                false => &[],
            };
            let lines = self.layout.lines_of(slabs);
            // SAFETY: the caller meets the conditions of `Rule::apply`, and the layout keeps all
            // lanes and their neighbours in bounds.
            unsafe {
                if let (Some(operand), None, Order::RedBlack) =
                    (rule.operand(), walk.colour, self.layout.order)
                {
                    visit_rows(blank, rule, operand, (lines, lower), &mut sums);
                    for line in if has_nodes { lines } else { &[] } {
                        self.visit_nodes(rule, line, false, &mut node_sums);
                    }
                } else {
                    let (first, step) = walk.colour.map_or((0, 1), |colour| (colour, 2));
                    let count = lines.len() / step;
                    // Independent lines are taken forward, which suits the prefetcher.
                    let reversed = walk.backward && (step == 1 || self.links_one_colour);
                    for n in 0..count {
                        let number = first + step * if reversed { count - 1 - n } else { n };
                        let line = &lines[number];
                        let mut at = Lanes {
                            near: line.near,
                            coefficients: line.coefficients,
                            lower_coefficients: if WEIGHTED { lower[number] } else { [0; 2] },
                            parent: line.parent,
                            ..blank
                        };
                        let (lanes, end) = (T::Native::<S>::LEN, line.slots.end);
                        at.slot = line.slots.start / lanes * lanes;
                        while at.slot < end {
                            rule.apply(at, &mut sums);
                            at.slot = opaque::<WEIGHTED>(at.slot + lanes);
                        }
                        if has_nodes {
                            self.visit_nodes(rule, line, walk.backward, &mut node_sums);
                            if walk.all_irregular && step == 2 {
                                self.visit_nodes(
                                    rule,
                                    &lines[number ^ 1],
                                    walk.backward,
                                    &mut node_sums,
                                );
                            }
                        }
                    }
                }
            }
        }
        [(sums[0].reduce_sum() + node_sums[0]).wide(), (sums[1].reduce_sum() + node_sums[1]).wide()]
    }

    #[inline(always)]
    unsafe fn visit_nodes<R: Rule<T>>(
        &self,
        rule: R,
        line: &Line,
        backward: bool,
        sums: &mut [T; 2],
    ) {
        let (first, count) = (line.irregular.start as usize, line.irregular.len());
        for n in 0..count {
            let node = &self.nodes[first + if backward { count - 1 - n } else { n }];
            let entries = &self.entries[node.entries.start as usize..node.entries.end as usize];
            // SAFETY: the caller meets the conditions of `Rule::apply`, and the node's slots come
            // from this stencil, so they are in bounds.
            unsafe { rule.apply(IrregularSite { node, entries }, sums) };
        }
    }
}

/// The same slot, but the compiler cannot see that it grows evenly. It would otherwise step a pointer
/// into each array, and x86 has too few registers for those of a weighted stencil.
#[inline(always)]
fn opaque<const WEIGHTED: bool>(slot: usize) -> usize {
    #[cfg(target_arch = "x86_64")]
    if WEIGHTED {
        let mut slot = slot;
        // SAFETY: there is no instruction.
        unsafe {
            std::arch::asm!("/* {0} */", inout(reg) slot, options(pure, nomem, nostack, preserves_flags))
        };
        return slot;
    }
    slot
}

/// Takes the even and the odd cells of red-black rows side by side. Each is the other's neighbour
/// along x, so shifts in registers replace half of the loads.
#[inline(always)]
unsafe fn visit_rows<S: Simd, T: Real, const IS_3D: bool, const WEIGHTED: bool>(
    blank: Lanes<S, T, IS_3D, WEIGHTED>,
    rule: impl Rule<T>,
    operand: Shared<T>,
    (lines, lower): (&[Line], &[[isize; 2]]),
    sums: &mut [T::Native<S>; 2],
) {
    // Every row has the same offsets.
    let Some([a, b]) = lines.first_chunk() else { return };
    let (even, odd) = if a.slots.start < b.slots.start { (a, b) } else { (b, a) };
    let (across, len, [evens, odds]) =
        (odd.slots.start - even.slots.start, even.slots.len(), [even.near, odd.near]);
    let lanes = T::Native::<S>::LEN;
    for (row, [a, b]) in lines.as_chunks().0.iter().enumerate() {
        let start = a.slots.start.min(b.slots.start);
        let blank = Lanes {
            coefficients: a.coefficients,
            lower_coefficients: if WEIGHTED { lower[2 * row] } else { [0; 2] },
            ..blank
        };
        // SAFETY: the caller meets the conditions of `Rule::apply`. Both halves have room for `len`
        // rounded up, and a vector of zeros follows the even one.
        unsafe {
            let (mut slot, mut last_odd, mut even) =
                (start, blank.splat(T::zero()), blank.read(operand.0.add(start)));
            while slot < start + len {
                let (odd, next_even) = (
                    blank.read(operand.0.add(slot + across)),
                    blank.read(operand.0.add(slot + lanes)),
                );
                let before = match lanes {
                    2 => last_odd.slide::<1>(odd),
                    4 => last_odd.slide::<3>(odd),
                    8 => last_odd.slide::<7>(odd),
                    _ => last_odd.slide::<15>(odd),
                };
                let after = even.slide::<1>(next_even);
                rule.apply(
                    Lanes { slot, near: evens, loaded: Some([before, even, odd]), ..blank },
                    sums,
                );
                rule.apply(
                    Lanes {
                        slot: slot + across,
                        near: [odds[0], odds[1], evens[2], evens[3]],
                        loaded: Some([even, odd, after]),
                        ..blank
                    },
                    sums,
                );
                (slot, last_odd, even) = (opaque::<WEIGHTED>(slot + lanes), odd, next_even);
            }
        }
    }
}
