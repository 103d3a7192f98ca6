//! The ways in which other codes write a Poisson system.

use std::fmt;

/// Something that was recognised in a user's matrix, and allowed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields count what they name")]
pub enum Convention {
    /// Rows that hold only their diagonal give boundary values.
    IdentityRows { rows: usize },
    /// Rows with a huge diagonal give boundary values.
    PenaltyRows { rows: usize },
    /// The diagonal is negative, as that of ∇² is.
    NegativeSign,
    /// It is symmetric but for a factor on each row, such as the volume of a cell.
    ScaledRows,
    /// Rows sum to zero only to the significant digits that were written.
    RoundedClosed { digits: usize },
}

impl Convention {
    /// The name in JSON output and in Python.
    pub fn name(&self) -> &'static str {
        match self {
            Self::IdentityRows { .. } => "identity-rows",
            Self::PenaltyRows { .. } => "penalty-rows",
            Self::NegativeSign => "negative-sign",
            Self::ScaledRows => "scaled-rows",
            Self::RoundedClosed { .. } => "rounded-closed",
        }
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IdentityRows { rows } => {
                write!(out, "boundary values by identity rows ({rows}), which were eliminated")
            }
            Self::PenaltyRows { rows } => write!(
                out,
                "boundary values by a huge diagonal (penalty rows: {rows}), which were eliminated"
            ),
            Self::NegativeSign => out.write_str("a negative diagonal, so the sign was reversed"),
            Self::ScaledRows => {
                out.write_str("scaled rows, so each was given the factor that makes it symmetric")
            }
            Self::RoundedClosed { digits } => write!(
                out,
                "a closed system rounded to {digits} digits, so its rows were made to sum to zero"
            ),
        }
    }
}
