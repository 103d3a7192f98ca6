//! The arithmetic of each pass. Couplings are positive, so (A x) = diagonal × x − gather(x).

use super::buffer::Shared;
use super::site::{Rule, Site};
use crate::Real;

/// Declares a rule over some shared arrays and scalars, with its [`Rule::operand`] if it has one.
macro_rules! rule {
    ($(#[$doc:meta])* $name:ident { $($array:ident),* ; $($scalar:ident),* } $(on $operand:ident)? |$at:ident, $sums:tt| $body:block) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(super) struct $name<T> {
            $(pub $array: Shared<T>,)*
            $(pub $scalar: T,)*
        }

        impl<T: Real> Rule<T> for $name<T> {
            #[inline(always)]
            fn operand(self) -> Option<Shared<T>> {
                None $(.or(Some(self.$operand)))?
            }

            #[inline(always)]
            unsafe fn apply<S: Site<T>>(self, $at: S, $sums: &mut [S::Value; 2]) {
                let Self { $($array,)* $($scalar,)* } = self;
                // SAFETY: the body only calls `Site`, whose conditions the caller has met.
                unsafe { $body }
            }
        }
    };
}

rule! {
    /// x ← gain × (b + gather(x)): Gauss-Seidel, with gain = 1 / diagonal.
    GaussSeidelUpdate { x, b, gain; } |at, _| {
        let gain = at.coefficient(gain);
        at.store(x, at.choose(gain, gain * at.gather::<true, true>(x, at.load(b)), at.load(x)));
    }
}

rule! {
    /// [`GaussSeidelUpdate`] for a stencil with no irregular nodes, so the old x is not loaded.
    Overwrite { x, b, gain; } |at, _| {
        let gain = at.coefficient(gain);
        at.store(x, at.choose(gain, gain * at.gather::<true, true>(x, at.load(b)), at.splat(T::zero())));
    }
}

rule! {
    /// [`Relax`] with one gain for all unknowns.
    RelaxUniform { x, to, b, diagonal; gain } on x |at, _| {
        let (old, diagonal) = (at.own(x), at.coefficient(diagonal));
        let residual = at.gather::<true, true>(x, S::less_product(at.load(b), diagonal, old));
        at.store(to, at.choose(diagonal, S::mul_add(at.splat(gain), residual, old), old));
    }
}

rule! {
    /// to ← x + gain × (b − A x): Jacobi, or SOR where `to` is x.
    Relax { x, to, b, gain, diagonal; } on x |at, _| {
        let (old, gain) = (at.own(x), at.coefficient(gain));
        let residual = at.gather::<true, true>(x, S::less_product(at.load(b), at.coefficient(diagonal), old));
        at.store(to, at.choose(gain, S::mul_add(gain, residual, old), old));
    }
}

rule! {
    /// to ← to + ω (x + gain × (b − A x) − to), where `to` holds the iterate before x.
    Accelerate { x, to, b, gain, diagonal; omega } on x |at, _| {
        let (old, earlier, gain) = (at.own(x), at.load(to), at.coefficient(gain));
        let residual = at.gather::<true, true>(x, S::less_product(at.load(b), at.coefficient(diagonal), old));
        let change = S::mul_add(gain, residual, old - earlier);
        at.store(to, at.choose(gain, S::mul_add(at.splat(omega), change, earlier), earlier));
    }
}

rule! {
    /// r ← r − A x. Sums r².
    Subtract { x, r, diagonal; } on x |at, sums| {
        let (old, diagonal, zero) = (at.load(r), at.coefficient(diagonal), at.splat(T::zero()));
        let new = old + at.minus_product(x, diagonal);
        at.store(r, at.choose(diagonal, new, old));
        sums[0] = sums[0] + at.choose(diagonal, new * new, zero);
    }
}

rule! {
    /// Sums p × A p.
    Curvature { p, diagonal; } on p |at, sums| {
        let (own, diagonal, zero) = (at.own(p), at.coefficient(diagonal), at.splat(T::zero()));
        let minus_product = at.minus_product(p, diagonal);
        sums[0] = S::less_product(sums[0], own, at.choose(diagonal, minus_product, zero));
    }
}

rule! {
    /// x ← x + α p and r ← r − α A p. Sums r² and (diagonal × x)². Computing A p a second time
    /// is cheaper than storing it and reading it back.
    Advance { p, x, r, diagonal; alpha } on p |at, sums| {
        let (own, diagonal, alpha, zero) = (at.own(p), at.coefficient(diagonal), at.splat(alpha), at.splat(T::zero()));
        let (step, minus_product) = (at.choose(diagonal, alpha, zero), at.minus_product(p, diagonal));
        let new_x = S::mul_add(step, own, at.load(x));
        let new_r = at.choose(diagonal, S::mul_add(alpha, minus_product, at.load(r)), at.load(r));
        at.store(x, new_x);
        at.store(r, new_r);
        let (counted, scaled) = (at.choose(diagonal, new_r, zero), diagonal * new_x);
        *sums = [S::mul_add(counted, counted, sums[0]), S::mul_add(scaled, scaled, sums[1])];
    }
}

rule! {
    /// z ← gain × r. Sums r × z.
    Scale { r, z, gain; } |at, sums| {
        let (gain, r) = (at.coefficient(gain), at.load(r));
        at.store(z, gain * r);
        sums[0] = S::mul_add(gain * r, r, sums[0]);
    }
}

rule! {
    /// The forward half of an incomplete Cholesky solve, with gain = 1 / pivot.
    Forward { r, z, gain; } |at, _| {
        let gain = at.coefficient(gain);
        at.store(z, at.choose(gain, gain * at.gather::<true, false>(z, at.load(r)), at.splat(T::zero())));
    }
}

rule! {
    /// The backward half of an incomplete Cholesky solve. Sums r × z.
    Backward { r, z, gain; } |at, sums| {
        let (old, gain, zero) = (at.load(z), at.coefficient(gain), at.splat(T::zero()));
        let new = at.choose(gain, S::mul_add(gain, at.gather::<false, true>(z, zero), old), old);
        at.store(z, new);
        sums[0] = S::mul_add(at.load(r), at.choose(gain, new, zero), sums[0]);
    }
}

rule! {
    /// Adds b − A x to the parent.
    Restrict { x, b, diagonal, staging; } |at, _| {
        let (diagonal, parent) = (at.coefficient(diagonal), staging.0.add(at.parent_slot()));
        let residual = at.load(b) + at.minus_product(x, diagonal);
        at.write(parent, at.read(parent) + at.choose(diagonal, residual, at.splat(T::zero())));
    }
}

rule! {
    /// Adds the parent to x.
    Prolong { x, gain, staging; } |at, _| {
        let (old, parent) = (at.load(x), at.read(staging.0.add(at.parent_slot())));
        at.store(x, at.choose(at.coefficient(gain), old + parent, old));
    }
}
