//! Text, with any line ends. It is UTF-8, unless a byte order mark says UTF-16.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Input;

/// A line is refused beyond this many bytes, so that no file can fill the memory with one.
const LONGEST_LINE: usize = 64 << 20;

const LARGEST_WHOLE: usize = 4 << 20;

/// The end-of-file mark of DOS.
pub(super) const END_MARK: char = '\u{1a}';

/// The text in UTF-8, with `\n` for every line end. An invalid byte becomes U+FFFD, which is
/// harmless in a comment and makes a number fail to parse.
pub(super) fn decoded(input: Input) -> impl BufRead {
    let mut builder = DecodeReaderBytesBuilder::new();
    let text = builder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(input.bytes);
    BufReader::with_capacity(1 << 16, LineEnds { text, after_return: false, length: 0 })
}

struct LineEnds<R> {
    text: R,
    after_return: bool,
    /// The bytes in the current line so far.
    length: usize,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let (count, mut kept) = (self.text.read(bytes)?, 0);
        for n in 0..count {
            let byte = bytes[n];
            if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
                self.length = if bytes[kept] == b'\n' { 0 } else { self.length + 1 };
                kept += 1;
            }
        }
        match (count, kept) {
            _ if self.length > LONGEST_LINE => {
                Err(io::Error::other(format!("a line is longer than {} MB", LONGEST_LINE >> 20)))
            }
            (1.., 0) => self.read(bytes),
            _ => Ok(kept),
        }
    }
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> String {
    format!("it is truncated or damaged: {cause}")
}

/// The lines that are not blank.
pub(super) struct Lines {
    text: Box<dyn BufRead>,
    line: String,
    /// The number of the line last read, from 1.
    pub number: usize,
    /// The line last read has no line end, so the file may be truncated.
    pub is_unended: bool,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        Self { text: Box::new(decoded(input)), line: String::new(), number: 0, is_unended: false }
    }

    pub fn next(&mut self) -> Result<Option<&str>, String> {
        loop {
            self.line.clear();
            let read = self.text.read_line(&mut self.line);
            if read.map_err(|cause| format!("line {}: {}", self.number + 1, unreadable(cause)))?
                == 0
            {
                return Ok(None);
            }
            (self.number, self.is_unended) = (self.number + 1, !self.line.ends_with('\n'));
            if !self.line.chars().all(|c| c.is_whitespace() || c == END_MARK) {
                return Ok(Some(self.line.trim_end_matches('\n')));
            }
        }
    }
}

/// Reads a whole small text file, such as TOML.
pub fn read_all(path: &Path) -> Result<String, String> {
    read_up_to(path, LARGEST_WHOLE)
}

/// Reads a whole text file of at most some bytes.
pub fn read_up_to(path: &Path, largest: usize) -> Result<String, String> {
    let mut bytes = Vec::new();
    decoded(Input::open(path)?)
        .take(largest as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() > largest {
        return Err(format!("it is too large: the limit is {} MB", largest >> 20));
    }
    let text = String::from_utf8_lossy(&bytes);
    let is_spoilt =
        |line: &str| line.split('#').next().is_some_and(|own| own.contains(['\u{fffd}', '\0']));
    match text.lines().position(is_spoilt) {
        Some(n) => Err(format!("line {}: it is not UTF-8. Save the file as UTF-8", n + 1)),
        // Text pasted from a web page may have Unicode spaces that TOML rejects.
        None => Ok(text.replace('\u{a0}', " ").replace(['\u{feff}', '\u{200b}', END_MARK], "")),
    }
}

/// The next run of bytes between white space, which may be followed by binary data. It is empty at
/// the end.
pub(super) fn next_word(bytes: &mut impl BufRead) -> Result<String, String> {
    let mut word = Vec::new();
    for byte in bytes.bytes() {
        match byte.map_err(unreadable)? {
            byte if !byte.is_ascii_whitespace() && char::from(byte) != END_MARK => word.push(byte),
            _ if word.is_empty() => {}
            _ => break,
        }
        if word.len() > 1000 {
            return Err(unreadable("it has a word of over 1000 letters"));
        }
    }
    Ok(String::from_utf8_lossy(&word).into_owned())
}

/// A number, with `E` or Fortran's `D` before its exponent.
pub(super) fn number(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replace(['D', 'd'], "e").replace('−', "-").parse()).ok()
}

/// The start of some text, fit to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    let shown = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.trim().chars().nth(40).is_some() { "…" } else { "" };
    format!("`{}{more}`", shown.take(40).collect::<String>())
}
