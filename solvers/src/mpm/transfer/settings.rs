//! The settings of a transfer (scheme, spline and stencil), and their names in the registry.

use crate::Error;
use crate::entry::{Entry, Options};
use crate::mpm::Spline;

/// What particles carry to the grid and take back.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Scheme {
    /// Particle in cell (Harlow 1964): a particle takes the grid's new velocity.
    Pic,
    /// FLIP (Brackbill and Ruppel 1986) with this share, and PIC with the rest: a particle adds
    /// the change in the grid's velocity.
    Flip(f64),
    /// Affine particle in cell (Jiang et al. 2015): a particle carries a velocity gradient too.
    Apic,
    /// Moving least squares (Hu et al. 2018): APIC, whose gradient also serves for the stress.
    /// With the linear spline it is APIC.
    Mls,
}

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
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is described on its type")]
pub struct TransferSettings {
    pub scheme: Scheme,
    pub spline: Spline,
    pub stencil: Stencil,
}

const SPLINE: (&str, &str) = ("spline", "`cubic` (default), `quadratic` or `linear`");
const STENCIL: (&str, &str) =
    ("stencil", "`tuned` (default), or plain code over the `support` or a 5-wide `window`");
const BLEND: (&str, &str) = ("blend", "the share of FLIP, from 0 to 1; default 0.95");

const fn entry(name: &'static str, summary: &'static str, citation: &'static str) -> Entry {
    Entry::new(name, summary)
        .citing(citation)
        .accepting("particles")
        .with_options(&[SPLINE, STENCIL])
}

pub(crate) const SCHEMES: [(Entry, Scheme); 4] = [
    (entry("pic", "Particles take the grid's velocity", "Harlow 1964"), Scheme::Pic),
    (
        entry("flip", "Particles add the grid's change in velocity", "Brackbill and Ruppel 1986")
            .with_options(&[SPLINE, STENCIL, BLEND]),
        Scheme::Flip(0.95),
    ),
    (entry("apic", "Particles carry a velocity gradient too", "Jiang et al. 2015"), Scheme::Apic),
    (entry("mls", "APIC whose gradient also serves for the stress", "Hu et al. 2018"), Scheme::Mls),
];

impl Default for TransferSettings {
    /// `pic`, with no options.
    fn default() -> Self {
        Self { scheme: Scheme::Pic, spline: Spline::Cubic, stencil: Stencil::Tuned }
    }
}

impl TransferSettings {
    pub(crate) fn new(scheme: Scheme, options: &Options) -> Result<Self, Error> {
        let blend = |text: &str| {
            let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
            share.map(Scheme::Flip).ok_or_else(|| {
                Error::value("option `blend` of `flip`", text, "a number from 0 to 1")
            })
        };
        Ok(Self {
            scheme: options.text("blend").map_or(Ok(scheme), blend)?,
            spline: options.choice("spline", &Spline::ALL)?,
            stencil: options.choice("stencil", &Stencil::ALL)?,
        })
    }

    pub(in crate::mpm) fn is_affine(&self) -> bool {
        matches!(self.scheme, Scheme::Apic | Scheme::Mls)
    }

    /// Whether the affine matrix stands in for the gradient of the velocity.
    pub(in crate::mpm) fn is_least_squares(&self) -> bool {
        self.scheme == Scheme::Mls && self.spline.inertia().is_some()
    }
}
