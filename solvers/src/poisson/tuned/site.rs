//! What a pass does at one *site*, which is a SIMD vector of regular cells or one irregular node.

use std::ops::{Add, Mul, Sub};

use super::buffer::Shared;
use super::stencil::Node;
use crate::Real;

/// One site of a pass, as a rule sees it.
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
    /// c − a × b.
    fn less_product(c: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value;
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
        // SAFETY: `vector` has the stencil's layout, so holds this slot, and no thread writes it.
        unsafe { self.read(vector.0.add(self.slot())) }
    }

    /// [`Self::load`] for the rule's [operand](Rule::operand), which may be loaded already.
    #[inline(always)]
    unsafe fn own(self, operand: Shared<T>) -> Self::Value {
        // SAFETY: the caller meets the conditions of `Site` for `operand`.
        unsafe { self.load(operand) }
    }

    /// −A x. The order matters in f32, because a rounding bias lies in the null space, where
    /// multigrid amplifies it. So the neighbours are summed first, and nothing small is added to a
    /// large term. The product diagonal × x is not rounded on its own, because that would undo the
    /// rounding of a smoother's division.
    #[inline(always)]
    unsafe fn minus_product(self, x: Shared<T>, diagonal: Self::Value) -> Self::Value {
        // SAFETY: the caller meets the conditions of `Site` for x.
        unsafe {
            Self::less_product(
                self.gather::<true, true>(x, self.splat(T::zero())),
                diagonal,
                self.own(x),
            )
        }
    }

    #[inline(always)]
    unsafe fn store(self, vector: Shared<T>, value: Self::Value) {
        // SAFETY: `vector` has the stencil's layout, and no other thread touches this slot.
        unsafe { self.write(vector.0.add(self.slot()), value) }
    }

    #[inline(always)]
    unsafe fn coefficient(self, coefficients: Shared<T>) -> Self::Value {
        // SAFETY: the array is one of the stencil's coefficient arrays, so it holds this slot.
        unsafe { self.read(coefficients.0.add(self.coefficient_slot())) }
    }
}

/// What a pass does at each site. It must leave idle lanes, whose coefficients are zero, as they
/// are: they hold the zeros around the fluid, and the irregular nodes.
pub(super) trait Rule<T: Real>: Copy {
    /// The vector whose neighbours the rule reads, if no pass over both colours at once writes it.
    fn operand(self) -> Option<Shared<T>>;

    /// # Safety
    /// As for the methods of [`Site`], for each array in the rule.
    unsafe fn apply<S: Site<T>>(self, at: S, sums: &mut [S::Value; 2]);
}

/// An irregular node.
#[derive(Clone, Copy)]
pub(super) struct IrregularSite<'a, T> {
    pub node: &'a Node,
    pub entries: &'a [(u32, T)],
}

impl<T: Real> Site<T> for IrregularSite<'_, T> {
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
    fn less_product(c: T, a: T, b: T) -> T {
        T::of(c.wide() - a.wide() * b.wide())
    }

    #[inline(always)]
    fn choose(self, coefficient: T, active: T, idle: T) -> T {
        if coefficient.is_zero() { idle } else { active }
    }

    #[inline(always)]
    unsafe fn read(self, address: *const T) -> T {
        // SAFETY: by the contract of `Site`, `address` is valid to read.
        unsafe { *address }
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut T, value: T) {
        // SAFETY: by the contract of `Site`, this thread alone may write `address`.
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
                // SAFETY: x has the stencil's layout, and the entries hold slots of that layout.
                sum += coupling * unsafe { *x.0.add(slot as usize) };
            }
        }
        sum
    }
}
