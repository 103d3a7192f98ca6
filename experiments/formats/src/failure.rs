//! Why a command ends early.

use std::fmt::Display;
use std::path::Path;

use eddylab_solvers::Error;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why a command ends early.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Wrong usage or input.
    #[error("{0}")]
    Input(String),
    /// The work itself failed.
    #[error("{0}")]
    Work(String),
}

impl Failure {
    /// Something wrong with a user's file.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// Something wrong with the value of a flag.
    pub fn flag(flag: &str, cause: impl Display) -> Self {
        Self::Input(format!("{flag}: {cause}"))
    }

    /// A file that cannot be written.
    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::Work(format!("cannot write {}: {cause}", path.display()))
    }

    /// The exit status.
    pub fn status(&self) -> u8 {
        match self {
            Self::Work(_) => 1,
            Self::Input(_) => 2,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Failed { reason } => Self::Work(reason),
            _ => Self::Input(error.to_string()),
        }
    }
}
