//! The names of a trace's files.

use std::path::{Path, PathBuf};

use eddylab_lab::document::{self, Node};

/// A file name in which `{frame}` or `{frame:04}` stands for the number.
#[derive(Debug)]
pub(super) struct Pattern {
    folder: PathBuf,
    before: String,
    /// The digits of the number and what follows it, unless all frames share the file.
    numbered: Option<(usize, String)>,
}

impl Pattern {
    pub fn new(node: Node, folder: &Path) -> document::Result<Self> {
        let (text, folder) = (node.text()?, folder.to_owned());
        let Some((before, rest)) = text.split_once('{') else {
            return Ok(Self { folder, before: text.to_owned(), numbered: None });
        };
        let numbered = rest.split_once('}').and_then(|(field, after)| {
            let digits =
                field.trim_start_matches("frame").trim_start_matches(':').trim_end_matches('d');
            Some((
                if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()?.into() },
                after.to_owned(),
            ))
        });
        let numbered = numbered
            .ok_or_else(|| node.wrong("a file name with {frame} or {frame:04} for the number"))?;
        Ok(Self { folder, before: before.to_owned(), numbered: Some(numbered) })
    }

    pub fn is_numbered(&self) -> bool {
        self.numbered.is_some()
    }

    pub fn path(&self, frame: usize) -> PathBuf {
        let rest = self.numbered.as_ref().map(|(digits, after)| format!("{frame:0digits$}{after}"));
        self.folder.join(format!("{}{}", self.before, rest.unwrap_or_default()))
    }
}
