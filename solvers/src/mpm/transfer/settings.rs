//! The settings of a transfer: its scheme, its spline and its stencil.

use std::fmt;
use std::sync::Arc;

use super::exchange::Basis;
use crate::Error;
use crate::entry::Options;
use crate::mpm::forms::{Forms, forms};
use crate::mpm::gpu_form::GpuScheme;
use crate::mpm::scheme::batched::BatchedScheme;
use crate::mpm::scheme::pic::Pic;
use crate::mpm::{Properties, Scheme, Spline};

/// The implementation: which nodes a particle visits, and how.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stencil {
    /// Plain code over 5 nodes along each axis of a dense grid.
    Window,
    /// Plain code over the nodes that can have weight.
    Support,
    /// Vector code and threads, over the occupied blocks of a sparse grid.
    Tuned,
}

impl Stencil {
    /// Each with its name.
    pub const ALL: [(&str, Self); 3] =
        [("tuned", Self::Tuned), ("support", Self::Support), ("window", Self::Window)];
}

/// A transfer's three independent settings. [`Registry::transfer`](crate::Registry::transfer) makes
/// one from a name such as `apic:spline=quadratic,stencil=support`.
#[derive(Clone)]
#[allow(missing_docs, reason = "each field is described on its type")]
pub struct TransferSettings {
    pub spline: Spline,
    pub stencil: Stencil,
    pub(in crate::mpm) name: &'static str,
    pub(in crate::mpm) scheme: Forms,
    pub(in crate::mpm) on_gpu: Option<GpuScheme>,
    properties: Properties,
}

impl Default for TransferSettings {
    /// `pic`, with no options.
    fn default() -> Self {
        Self::of(Pic::ENTRY.name, Pic)
    }
}

impl PartialEq for TransferSettings {
    /// Only copies of one value have the same scheme.
    fn eq(&self, other: &Self) -> bool {
        (self.spline, self.stencil) == (other.spline, other.stencil)
            && Arc::ptr_eq(&self.scheme.0, &other.scheme.0)
    }
}

impl fmt::Debug for TransferSettings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({:?}, {:?})", self.name, self.spline, self.stencil)
    }
}

impl TransferSettings {
    /// The options that every scheme takes.
    pub(crate) const OPTIONS: &[(&str, &str)] = &[
        ("spline", "`cubic` (default), `quadratic`, `linear` or `gimp`"),
        ("stencil", "`tuned` (default), or plain code over the `support` or a 5-wide `window`"),
    ];

    pub(crate) fn of(name: &'static str, scheme: impl Scheme) -> Self {
        let (properties, on_gpu, shared) = (scheme.properties(), scheme.on_gpu(), Arc::new(scheme));
        let scheme = forms!(shared, BatchedScheme);
        Self { spline: Spline::Cubic, stencil: Stencil::Tuned, name, scheme, on_gpu, properties }
    }

    pub(crate) fn with_options(self, options: &Options) -> Result<Self, Error> {
        let spline = options.choice("spline", &Spline::ALL)?;
        Ok(Self { spline, stencil: options.choice("stencil", &Stencil::ALL)?, ..self })
    }

    /// What the scheme needs and claims, on this spline.
    pub fn properties(&self) -> Properties {
        let is_least_squares =
            self.properties.is_least_squares && self.spline.constant_inertia().is_some();
        Properties { is_least_squares, ..self.properties }
    }

    /// The basis of APIC's C = B D⁻¹, if particles carry it. The linear spline's D is singular on
    /// faces, but its B D⁻¹ is the gradient.
    pub(in crate::mpm) fn affine_basis(&self) -> Option<Basis> {
        let basis = if self.spline == Spline::Linear { Basis::Gradient } else { Basis::Affine };
        self.properties.is_affine.then_some(basis)
    }

    /// The basis of ∇v and of the stress.
    pub(in crate::mpm) fn gradient_basis(&self) -> Basis {
        if self.properties().is_least_squares { Basis::Affine } else { Basis::Gradient }
    }
}
