//! The names of a trace's files.

use std::path::{Path, PathBuf};

use eddylab_lab::document::{self, Node};

/// A file name in which `{frame}` or `{frame:04}` stands for the number.
#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    /// The file itself, if frames share it.
    folder: PathBuf,
    before: String,
    /// The zero-padded width of the number, and the text after it. `None` if frames share a file.
    numbered: Option<(usize, String)>,
}

impl Pattern {
    /// One file, whatever its name holds.
    pub fn fixed(path: &Path) -> Self {
        Self { folder: path.to_owned(), before: String::new(), numbered: None }
    }

    pub fn is_numbered(&self) -> bool {
        self.numbered.is_some()
    }

    pub fn new(node: Node, folder: &Path) -> document::Result<Self> {
        let (text, folder) = (node.text()?, folder.to_owned());
        let Some((before, rest)) = text.split_once('{') else {
            return Ok(Self::fixed(&folder.join(text)));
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

    /// The highest number that has a file. The number may be in the name of a folder.
    pub fn last_frame(&self) -> Option<usize> {
        self.numbered.as_ref()?;
        let sample = Path::new(".").join(&self.folder).join(format!("{}0", self.before));
        let start = sample.file_name()?.to_str()?.strip_suffix('0')?;
        let number = |entry: std::fs::DirEntry| {
            let name = entry.file_name();
            let rest = name.to_str()?.strip_prefix(start)?;
            rest.split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<u32>()
                .ok()
                .map(|own| own as usize)
        };
        let numbers = std::fs::read_dir(sample.parent()?).ok()?.flatten().filter_map(number);
        numbers.filter(|&frame| self.path(frame).exists()).max()
    }

    pub fn path(&self, frame: usize) -> PathBuf {
        match &self.numbered {
            Some((digits, after)) => {
                self.folder.join(format!("{}{frame:0digits$}{after}", self.before))
            }
            None => self.folder.clone(),
        }
    }
}
