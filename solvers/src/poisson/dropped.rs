//! The part of b that no x can match.

use std::fmt;

/// What was removed from b to make the system solvable, as fractions of the original ‖b‖.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Dropped {
    /// Its values in solid and air cells.
    pub outside: f64,
    /// Its mean in each sealed region.
    pub means: f64,
}

impl Dropped {
    /// Less than this may be the rounding of f32 data.
    pub const NOTABLE: f64 = 1e-6;

    /// From the norms of the two parts, and of what was kept.
    pub(super) fn new(outside: f64, means: f64, kept: f64) -> Self {
        match outside.hypot(means).hypot(kept) {
            0.0 => Self::default(),
            all => Self { outside: outside / all, means: means / all },
        }
    }

    /// Both parts together.
    pub fn share(self) -> f64 {
        self.outside.hypot(self.means)
    }

    /// Whether more of b was dropped than kept.
    pub fn is_most(self) -> bool {
        self.share() > std::f64::consts::FRAC_1_SQRT_2
    }

    /// What to tell a user whose b has no solution as it is.
    pub fn warning(self) -> Option<String> {
        (self.means > Self::NOTABLE).then(|| {
            format!(
                "the right-hand side has no solution as it is: its mean was removed in each sealed \
                 region, which was {:.2e} of its norm",
                self.means
            )
        })
    }
}

/// The larger part, with its likely cause.
impl fmt::Display for Dropped {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.outside > self.means {
            write!(
                out,
                "{:.0}% of the norm of b lies in solid or air cells, which have no equation. The \
                 mask may be inverted: 0 is fluid, 1 solid and 2 air",
                100.0 * self.outside
            )
        } else {
            write!(
                out,
                "{:.0}% of the norm of b is its mean in sealed regions, where b must sum to zero \
                 because nothing can leave them",
                100.0 * self.means
            )
        }
    }
}
