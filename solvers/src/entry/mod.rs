//! How a method, a guess or a scheme describes itself to the registry ([`Entry`]), and reads the
//! options that follow its name ([`Options`]).

mod options;

pub use options::Options;

/// What the registry says about a method, a guess or a scheme.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name that chooses it.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// The literature that it comes from. May be empty.
    pub citation: &'static str,
    /// The problems that it applies to.
    pub accepts: &'static str,
    /// The name and the meaning of each option.
    pub options: &'static [(&'static str, &'static str)],
    /// The options that the registry reads for every entry of its kind.
    pub(crate) shared: &'static [(&'static str, &'static str)],
    pub(crate) takes_any_option: bool,
}

impl Entry {
    pub(crate) const GRIDS: &str = "grids";

    /// An entry with no options, for all problems.
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            citation: "",
            accepts: "grids and matrices",
            options: &[],
            shared: &[],
            takes_any_option: false,
        }
    }

    /// Its own options, after those that every entry of its kind takes.
    pub fn all_options(
        &self,
    ) -> impl Iterator<Item = &'static (&'static str, &'static str)> + use<> {
        self.shared.iter().chain(self.options)
    }

    /// Sets the citation.
    pub const fn citing(self, citation: &'static str) -> Self {
        Self { citation, ..self }
    }

    /// Says which problems it applies to.
    pub const fn accepting(self, accepts: &'static str) -> Self {
        Self { accepts, ..self }
    }

    /// Declares the options. Any other is refused.
    pub const fn with_options(self, options: &'static [(&'static str, &'static str)]) -> Self {
        Self { options, ..self }
    }

    /// Takes options of any name, for a method that checks [them](Options::given) itself.
    pub const fn with_any_options(self) -> Self {
        Self { takes_any_option: true, ..self }
    }
}
