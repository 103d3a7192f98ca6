//! Visits the unknowns of some lines: regular cells a vector at a time, irregular nodes singly.

use std::ops::{Add, Mul, Range, Sub};

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, dispatch};

use super::buffer::Shared;
use super::layout::Line;
use super::stencil::{Node, Stencil};
use crate::Real;

/// One place in a pass, as a rule sees it.
///
/// # Safety
/// For every unsafe method: the array belongs to the stencil that is being visited (a vector, an
/// array of coefficients or a staging array, as the method's name says), and no other thread
/// writes what is read or touches what is written.
pub(super) trait Site<T: Real>: Copy {
    type Value: Copy
        + Add<Output = Self::Value>
        + Sub<Output = Self::Value>
        + Mul<Output = Self::Value>;

    fn splat(self, value: T) -> Self::Value;
    /// a × b + c.
    fn mul_add(a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value;
    /// `active` where `coefficient` is not zero, and `idle` elsewhere.
    fn choose(
        self,
        coefficient: Self::Value,
        active: Self::Value,
        idle: Self::Value,
    ) -> Self::Value;
    unsafe fn read(self, address: *const T) -> Self::Value;
    unsafe fn write(self, address: *mut T, value: Self::Value);
    fn slot(self) -> usize;
    fn coefficient_slot(self) -> usize;
    fn parent_slot(self) -> usize;
    /// `sum` plus the coupling times x of each neighbour before this site, if `BEFORE`, and of
    /// each after it, if `AFTER`.
    unsafe fn gather<const BEFORE: bool, const AFTER: bool>(
        self,
        x: Shared<T>,
        sum: Self::Value,
    ) -> Self::Value;

    #[inline(always)]
    unsafe fn load(self, vector: Shared<T>) -> Self::Value {
        // SAFETY: see the trait.
        unsafe { self.read(vector.0.add(self.slot())) }
    }

    #[inline(always)]
    unsafe fn store(self, vector: Shared<T>, value: Self::Value) {
        // SAFETY: see the trait.
        unsafe { self.write(vector.0.add(self.slot()), value) }
    }

    #[inline(always)]
    unsafe fn coefficient(self, coefficients: Shared<T>) -> Self::Value {
        // SAFETY: see the trait.
        unsafe { self.read(coefficients.0.add(self.coefficient_slot())) }
    }
}

/// What a pass does at each site. It must leave idle lanes, whose coefficients are zero, as they
/// are: they hold the zeros around the fluid, and the irregular nodes.
pub(super) trait Rule<T: Real>: Copy {
    /// # Safety
    /// As for the methods of [`Site`], for each array in the rule.
    unsafe fn apply<S: Site<T>>(self, at: S, sums: &mut [S::Value; 2]);
}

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
        let lines = self.layout.lines_of(slabs);
        // SAFETY: the caller's; and the constants describe this stencil.
        dispatch!(self.pipeline.cpu.level, simd => unsafe {
            match (self.layout.shape.dimensions() == 3, !self.weights.is_empty()) {
                (false, false) => self.visit_lines::<_, R, false, false>(simd, rule, lines, walk),
                (false, true) => self.visit_lines::<_, R, false, true>(simd, rule, lines, walk),
                (true, false) => self.visit_lines::<_, R, true, false>(simd, rule, lines, walk),
                (true, true) => self.visit_lines::<_, R, true, true>(simd, rule, lines, walk),
            }
        })
    }

    #[inline(always)]
    unsafe fn visit_lines<S: Simd, R: Rule<T>, const DEEP: bool, const WEIGHTED: bool>(
        &self,
        simd: S,
        rule: R,
        lines: &[Line],
        walk: Walk,
    ) -> [f64; 2] {
        let lanes = T::Native::<S>::LEN;
        let splat = |value: T| T::Native::<S>::splat(simd, value);
        let couplings =
            [splat(self.couplings[0]), splat(self.couplings[1]), splat(self.couplings[2])];
        let weights =
            [0, 1, 2].map(|axis| self.weights.get(axis).map_or(std::ptr::null(), |w| w.as_ptr()));
        let (mut sums, mut node_sums) = ([splat(T::zero()); 2], [T::zero(); 2]);
        let (first, step) = walk.colour.map_or((0, 1), |colour| (colour, 2));
        let (count, plane) = (lines.len() / step, self.layout.plane as isize);
        for n in 0..count {
            let number = first + step * if walk.backward { count - 1 - n } else { n };
            let line = &lines[number];
            let (near, coefficients, parent, end) =
                (line.near, line.coefficients, line.parent, line.slots.end);
            let mut slot = line.slots.start / lanes * lanes;
            while slot < end {
                let at = Lanes::<S, T, DEEP, WEIGHTED> {
                    simd,
                    slot,
                    near,
                    plane,
                    coefficients,
                    parent,
                    couplings,
                    weights,
                };
                // SAFETY: the caller's; the layout keeps all lanes and their neighbours in bounds.
                unsafe { rule.apply(at, &mut sums) };
                slot += lanes;
            }
            if !self.nodes.is_empty() {
                // SAFETY: the caller's.
                unsafe { self.visit_nodes(rule, line, walk.backward, &mut node_sums) };
                if walk.all_irregular && step == 2 {
                    // SAFETY: the caller's.
                    unsafe {
                        self.visit_nodes(rule, &lines[number ^ 1], walk.backward, &mut node_sums)
                    };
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
            // SAFETY: the caller's; the stencil made these slots.
            unsafe { rule.apply(Single { node, entries }, sums) };
        }
    }
}

/// One aligned vector of a line.
#[derive(Clone, Copy)]
struct Lanes<S: Simd, T: Real, const DEEP: bool, const WEIGHTED: bool> {
    simd: S,
    slot: usize,
    near: [isize; 4],
    plane: isize,
    coefficients: isize,
    parent: isize,
    couplings: [T::Native<S>; 3],
    weights: [*const T; 3],
}

impl<S: Simd, T: Real, const DEEP: bool, const WEIGHTED: bool> Lanes<S, T, DEEP, WEIGHTED> {
    #[inline(always)]
    unsafe fn gather_axis<const BEFORE: bool, const AFTER: bool>(
        self,
        x: Shared<T>,
        axis: usize,
        [below, above]: [isize; 2],
        mut sum: T::Native<S>,
    ) -> T::Native<S> {
        // SAFETY: see `Site`; the weights have the layout of a vector.
        unsafe {
            let here = x.0.add(self.slot);
            if !WEIGHTED && BEFORE && AFTER {
                return (self.read(here.offset(below)) + self.read(here.offset(above)))
                    .mul_add(self.couplings[axis], sum);
            }
            let weights = self.weights[axis].wrapping_add(self.slot);
            if AFTER {
                let coupling = if WEIGHTED { self.read(weights) } else { self.couplings[axis] };
                sum = self.read(here.offset(above)).mul_add(coupling, sum);
            }
            if BEFORE {
                let coupling =
                    if WEIGHTED { self.read(weights.offset(below)) } else { self.couplings[axis] };
                sum = self.read(here.offset(below)).mul_add(coupling, sum);
            }
            sum
        }
    }
}

impl<S: Simd, T: Real, const DEEP: bool, const WEIGHTED: bool> Site<T>
    for Lanes<S, T, DEEP, WEIGHTED>
{
    type Value = T::Native<S>;

    #[inline(always)]
    fn splat(self, value: T) -> Self::Value {
        Self::Value::splat(self.simd, value)
    }

    #[inline(always)]
    fn mul_add(a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn choose(
        self,
        coefficient: Self::Value,
        active: Self::Value,
        idle: Self::Value,
    ) -> Self::Value {
        coefficient.simd_eq(self.splat(T::zero())).select(idle, active)
    }

    #[inline(always)]
    unsafe fn read(self, address: *const T) -> Self::Value {
        // SAFETY: see the trait.
        Self::Value::from_slice(self.simd, unsafe {
            std::slice::from_raw_parts(address, Self::Value::LEN)
        })
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut T, value: Self::Value) {
        // SAFETY: see the trait.
        value.store_slice(unsafe { std::slice::from_raw_parts_mut(address, Self::Value::LEN) });
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.slot
    }

    #[inline(always)]
    fn coefficient_slot(self) -> usize {
        self.slot.wrapping_add_signed(self.coefficients)
    }

    #[inline(always)]
    fn parent_slot(self) -> usize {
        self.slot.wrapping_add_signed(self.parent)
    }

    #[inline(always)]
    unsafe fn gather<const BEFORE: bool, const AFTER: bool>(
        self,
        x: Shared<T>,
        mut sum: Self::Value,
    ) -> Self::Value {
        // SAFETY: see the trait.
        unsafe {
            if DEEP {
                sum = self.gather_axis::<BEFORE, AFTER>(x, 2, [-self.plane, self.plane], sum);
            }
            sum = self.gather_axis::<BEFORE, AFTER>(x, 0, [self.near[0], self.near[1]], sum);
            self.gather_axis::<BEFORE, AFTER>(x, 1, [self.near[2], self.near[3]], sum)
        }
    }
}

/// An irregular node.
#[derive(Clone, Copy)]
struct Single<'a, T> {
    node: &'a Node,
    entries: &'a [(u32, T)],
}

impl<T: Real> Site<T> for Single<'_, T> {
    type Value = T;

    #[inline(always)]
    fn splat(self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn mul_add(a: T, b: T, c: T) -> T {
        a * b + c
    }

    #[inline(always)]
    fn choose(self, coefficient: T, active: T, idle: T) -> T {
        if coefficient.is_zero() { idle } else { active }
    }

    #[inline(always)]
    unsafe fn read(self, address: *const T) -> T {
        // SAFETY: see the trait.
        unsafe { *address }
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut T, value: T) {
        // SAFETY: see the trait.
        unsafe { *address = value }
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.node.slot as usize
    }

    #[inline(always)]
    fn coefficient_slot(self) -> usize {
        self.node.coefficient as usize
    }

    #[inline(always)]
    fn parent_slot(self) -> usize {
        self.node.parent as usize
    }

    #[inline(always)]
    unsafe fn gather<const BEFORE: bool, const AFTER: bool>(self, x: Shared<T>, mut sum: T) -> T {
        for &(slot, coupling) in self.entries {
            if if slot < self.node.slot { BEFORE } else { AFTER } {
                // SAFETY: see the trait.
                sum += coupling * unsafe { *x.0.add(slot as usize) };
            }
        }
        sum
    }
}
