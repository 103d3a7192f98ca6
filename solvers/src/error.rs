//! The crate's error type.

/// Why a grid, a problem or a backend could not be made or run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error("a grid has 2 or 3 axes with at least one cell along each, not {extents:?}")]
    Shape { extents: Vec<usize> },
    #[error("{what} is too large: the limit is {limit}")]
    TooLarge { what: String, limit: String },
    #[error("{what} has {found} values, but {expected} are needed")]
    Length { what: String, expected: usize, found: usize },
    #[error("{what} is {found}, but must be {expected}")]
    Value { what: String, found: String, expected: String },
    #[error("unknown {kind} `{name}`; {}", hint(.nearest, .known))]
    Unknown { kind: String, name: String, nearest: Option<String>, known: Vec<String> },
    #[error("`{method}` does not apply to this problem: {reason}")]
    NotApplicable { method: String, reason: String },
    #[error("the matrix is not symmetric: {evidence}")]
    Unsymmetric { evidence: String },
    #[error("the matrix is indefinite: {evidence}")]
    Indefinite { evidence: String },
    #[error("the system has no solution: {reason}")]
    NoSolution { reason: String },
    #[error("{reason}")]
    Failed { reason: String },
}

impl Error {
    /// A name that is not among the `known` ones, with the nearest of them if any is near.
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<String> = known.into_iter().map(str::to_owned).collect();
        let typed = name.to_lowercase();
        let nearest = known
            .iter()
            .map(|candidate| (strsim::jaro_winkler(&typed, candidate), candidate))
            .filter(|(likeness, _)| *likeness > 0.7)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, candidate)| candidate.clone());
        Self::Unknown { kind: kind.to_owned(), name: name.to_owned(), nearest, known }
    }

    /// A value outside its range.
    pub fn value(what: impl ToString, found: impl ToString, expected: impl ToString) -> Self {
        let mut found = found.to_string();
        // `Display` writes every zero of a very small or very large number.
        if found.len() > 10 && (found.len() > 30 || found.contains(".000000")) {
            found = found.parse::<f64>().map_or(found, |number| format!("{number:e}"));
        }
        Self::Value { what: what.to_string(), found, expected: expected.to_string() }
    }

    /// A method that cannot solve the problem it was given.
    pub fn not_applicable(method: &str, reason: &str) -> Self {
        Self::NotApplicable { method: method.to_owned(), reason: reason.to_owned() }
    }

    pub(crate) fn check_length(what: &str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found {
            Ok(())
        } else {
            Err(Self::Length { what: what.to_owned(), expected, found })
        }
    }
}

fn hint(nearest: &Option<String>, known: &[String]) -> String {
    match nearest {
        _ if known.is_empty() => "there are none".to_owned(),
        Some(name) => format!("did you mean `{name}`? The choices are {}", known.join(", ")),
        None => format!("the choices are {}", known.join(", ")),
    }
}
