//! A vector of regular cells, as a [`Site`].

use fearless_simd::{Select, Simd, SimdBase, SimdFloat};

use super::buffer::Shared;
use super::site::Site;
use crate::Real;

/// One aligned vector of a line.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd, T: Real, const IS_3D: bool, const WEIGHTED: bool> {
    pub simd: S,
    pub slot: usize,
    pub near: [isize; 4],
    pub plane: isize,
    pub coefficients: isize,
    pub lower_coefficients: [isize; 2],
    pub parent: isize,
    pub couplings: [T::Native<S>; 3],
    pub weights: [*const T; 3],
    /// The rule's operand at −x, here and at +x, if it is loaded already.
    pub loaded: Option<[T::Native<S>; 3]>,
}

impl<S: Simd, T: Real, const IS_3D: bool, const WEIGHTED: bool> Lanes<S, T, IS_3D, WEIGHTED> {
    #[inline(always)]
    unsafe fn gather_axis<const BEFORE: bool, const AFTER: bool>(
        self,
        x: Shared<T>,
        axis: usize,
        [below, above]: [isize; 2],
        mut sum: T::Native<S>,
    ) -> T::Native<S> {
        // SAFETY: x is as `Site` requires, and the line's offsets lead to whole rows of weights.
        unsafe {
            let beside = |offset| self.read(x.0.wrapping_offset(offset).wrapping_add(self.slot));
            let [lower, upper] = match self.loaded {
                Some([lower, _, upper]) if axis == 0 => [lower, upper],
                _ => [beside(below), beside(above)],
            };
            if !WEIGHTED && BEFORE && AFTER {
                return (lower + upper).mul_add(self.couplings[axis], sum);
            }
            let coupling = |offset: isize| match WEIGHTED {
                true => {
                    self.read(self.weights[axis].wrapping_offset(offset).wrapping_add(self.slot))
                }
                false => self.couplings[axis],
            };
            if AFTER {
                sum = upper.mul_add(coupling(self.coefficients), sum);
            }
            if BEFORE {
                let row =
                    if axis == 0 { self.coefficients } else { self.lower_coefficients[axis - 1] };
                sum = lower.mul_add(coupling(below + row), sum);
            }
            sum
        }
    }
}

impl<S: Simd, T: Real, const IS_3D: bool, const WEIGHTED: bool> Site<T>
    for Lanes<S, T, IS_3D, WEIGHTED>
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
    fn less_product(c: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value {
        (-a).mul_add(b, c)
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
        // SAFETY: by the contract of `Site`, a whole vector at `address` is valid to read.
        Self::Value::from_slice(self.simd, unsafe {
            // Without this, the loops test some addresses for null.
            std::hint::assert_unchecked(!address.is_null());
            std::slice::from_raw_parts(address, Self::Value::LEN)
        })
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut T, value: Self::Value) {
        // SAFETY: by the contract of `Site`, this thread alone may write the vector at `address`.
        value.store_slice(unsafe { std::slice::from_raw_parts_mut(address, Self::Value::LEN) });
    }

    #[inline(always)]
    unsafe fn own(self, operand: Shared<T>) -> Self::Value {
        match self.loaded {
            Some([_, own, _]) => own,
            // SAFETY: the caller meets the conditions of `Site` for `operand`.
            None => unsafe { self.load(operand) },
        }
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
        // SAFETY: x is as `Site` requires, and the layout keeps every neighbour in bounds.
        unsafe {
            if IS_3D {
                sum = self.gather_axis::<BEFORE, AFTER>(x, 2, [-self.plane, self.plane], sum);
            }
            sum = self.gather_axis::<BEFORE, AFTER>(x, 0, [self.near[0], self.near[1]], sum);
            self.gather_axis::<BEFORE, AFTER>(x, 1, [self.near[2], self.near[3]], sum)
        }
    }
}
