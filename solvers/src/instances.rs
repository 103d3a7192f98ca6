//! Compiles the hot entry points here, once for each precision and dimension.
//!
//! A generic function is otherwise compiled in each crate that calls it, at that crate's level of
//! optimisation. One that is `#[inline(never)]` is taken from upstream if it exists there. So the
//! crates above build faster, and can be optimised less without slowing a kernel.

use crate::Real;
use crate::flow::{Flow, Layers};
use crate::mpm::{Solid, Transfer};
use crate::poisson::{Backend, Poisson, converge_watched};

fn of_grids<T: Real>() -> [*const (); 13] {
    [
        Flow::<T>::new as _,
        Flow::<T>::pour as _,
        Flow::<T>::divergences as _,
        Flow::<T>::set_obstacles as _,
        Flow::<T>::advect as _,
        Flow::<T>::add_forces as _,
        Flow::<T>::pose as _,
        Flow::<T>::project as _,
        Flow::<T>::divergence as _,
        Layers::show::<T> as _,
        Backend::<T>::predict as _,
        Poisson::<T>::relative_residual as _,
        converge_watched::<T> as _,
    ]
}

fn of_particles<T: Real, const D: usize>() -> [*const (); 5] {
    [
        Transfer::<T, D>::new as _,
        Transfer::<T, D>::to_grid as _,
        Transfer::<T, D>::round_trip as _,
        Solid::<T, D>::new as _,
        Solid::<T, D>::advance as _,
    ]
}

/// Forces the instantiations. Nothing calls it, so a linker keeps only those that a program uses.
#[doc(hidden)]
#[inline(never)]
pub fn instances() -> impl Sized {
    let particles = [
        of_particles::<f32, 2>(),
        of_particles::<f32, 3>(),
        of_particles::<f64, 2>(),
        of_particles::<f64, 3>(),
    ];
    (of_grids::<f32>(), of_grids::<f64>(), particles)
}
