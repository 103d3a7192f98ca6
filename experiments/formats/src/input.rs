//! Opens a user's file, and notes it as an input of the command.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path};

use flate2::bufread::MultiGzDecoder;

use crate::invocation::HISTORY;

/// Whether a name that was read from a file stays within the folder that it is joined to.
pub fn stays_within(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_)))
}

/// An open file, unzipped if it was gzip.
pub(crate) struct Input {
    pub(crate) bytes: Box<dyn BufRead>,
    /// An upper bound on the bytes that can be read, to check a header's counts against.
    pub(crate) at_most: u64,
}

/// Deflate cannot shrink anything by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

impl Input {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        let unreadable = |cause| format!("cannot read it: {cause}");
        let file = File::open(path).map_err(unreadable)?;
        let about = file.metadata().map_err(unreadable)?;
        if about.is_dir() {
            return Err("it is a folder, not a file".to_owned());
        }
        HISTORY.with_borrow_mut(|history| history.inputs.extend(path.canonicalize()));
        let at_most = if about.is_file() { about.len() } else { u64::MAX };
        let mut bytes = BufReader::with_capacity(1 << 16, file);
        match bytes.fill_buf().map_err(unreadable)? {
            [] => Err("the file is empty".to_owned()),
            [0x1f, 0x8b, ..] => Ok(Self {
                bytes: Box::new(BufReader::new(MultiGzDecoder::new(bytes))),
                at_most: at_most.saturating_mul(BEST_COMPRESSION),
            }),
            _ => Ok(Self { bytes: Box::new(bytes), at_most }),
        }
    }

    pub(crate) fn starts_with(&mut self, magic: &[u8]) -> bool {
        self.bytes.fill_buf().is_ok_and(|start| start.starts_with(magic))
    }
}
