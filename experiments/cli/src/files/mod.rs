//! Users' files, one format a file. Every error names the file, the place and the cause.

pub mod animation;
mod array;
pub mod attachments;
mod decimals;
pub mod experiment;
pub mod fields;
pub mod matrix_market;
pub mod merging;
mod npy;
pub mod output;
pub mod particles;
pub mod picture;
pub mod records;
pub mod scenes;
pub mod system;
mod table;
mod text;
pub mod touches;
pub mod trace;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path};

pub use array::{Array, ArrayFile};
use flate2::bufread::MultiGzDecoder;

use crate::invocation::HISTORY;

/// Whether a name that was read from a file stays within the folder that it is joined to.
fn stays_within(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_)))
}

/// An open file, unzipped if it was gzip.
struct Input {
    bytes: Box<dyn BufRead>,
    /// It holds no more bytes than this.
    at_most: u64,
}

/// Deflate cannot shrink anything by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

impl Input {
    fn open(path: &Path) -> Result<Self, String> {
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

    fn starts_with(&mut self, magic: &[u8]) -> bool {
        self.bytes.fill_buf().is_ok_and(|start| start.starts_with(magic))
    }
}
