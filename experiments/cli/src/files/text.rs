//! Text as people save it: with any line ends, in UTF-8, UTF-16 or a Windows code page.

use std::io::{BufRead, BufReader};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Input;

/// A line is refused beyond this many bytes, so that no file can fill the memory with one.
const LONGEST_LINE: usize = 64 << 20;

const LARGEST_WHOLE: usize = 4 << 20;

/// The lines that are not blank.
pub(super) struct Lines {
    bytes: Box<dyn BufRead>,
    line: Vec<u8>,
    after_return: bool,
    /// Of the last line, from 1.
    pub number: usize,
    /// The last line ran into the end of the file.
    pub is_unended: bool,
}

impl Lines {
    pub fn new(mut input: Input) -> Self {
        // UTF-16 with no byte order mark shows in the zero beside its first ASCII character.
        let encoding = match input.bytes.fill_buf() {
            Ok([1..=127, 0, 1..=127, 0, ..]) => Some(encoding_rs::UTF_16LE),
            Ok([0, 1..=127, 0, 1..=127, ..]) => Some(encoding_rs::UTF_16BE),
            _ => None,
        };
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(encoding).strip_bom(true).build(input.bytes);
        let bytes = Box::new(BufReader::with_capacity(1 << 16, decoded));
        Self { bytes, line: Vec::new(), after_return: false, number: 0, is_unended: false }
    }

    /// The next line. Only the names in these formats are ASCII, so bytes that are not UTF-8 are
    /// taken as Windows-1252.
    pub fn next(&mut self) -> Result<Option<std::borrow::Cow<'_, str>>, String> {
        // 0x1a is the end-of-file mark of DOS.
        let is_blank =
            |line: &[u8]| line.iter().all(|&byte| byte.is_ascii_whitespace() || byte == 0x1a);
        while self.read_line()? {
            if !is_blank(&self.line) {
                let windows =
                    || encoding_rs::WINDOWS_1252.decode_without_bom_handling(&self.line).0;
                return Ok(Some(str::from_utf8(&self.line).map_or_else(|_| windows(), Into::into)));
            }
        }
        Ok(None)
    }

    fn read_line(&mut self) -> Result<bool, String> {
        self.line.clear();
        loop {
            let number = self.number + 1;
            let unreadable = |cause| format!("line {number}: it is truncated or damaged: {cause}");
            let bytes = self.bytes.fill_buf().map_err(unreadable)?;
            if std::mem::take(&mut self.after_return) && bytes.first() == Some(&b'\n') {
                self.bytes.consume(1);
                continue;
            } else if bytes.is_empty() && self.line.is_empty() {
                return Ok(false);
            }
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            let length = end.unwrap_or(bytes.len());
            self.line.extend_from_slice(&bytes[..length]);
            self.after_return = bytes.get(length) == Some(&b'\r');
            self.is_unended = bytes.is_empty();
            self.bytes.consume(length + usize::from(end.is_some()));
            if self.line.len() > LONGEST_LINE {
                return Err(format!("line {number} is longer than {} MB", LONGEST_LINE >> 20));
            } else if end.is_some() || self.is_unended {
                self.number = number;
                return Ok(true);
            }
        }
    }
}

/// A small file, with each line in its place.
pub(super) fn whole(path: &std::path::Path) -> Result<String, String> {
    let (mut lines, mut text, mut number) = (Lines::new(Input::open(path)?), String::new(), 1);
    while let Some(line) = lines.next()?.map(std::borrow::Cow::into_owned) {
        text.extend((number..lines.number).take(LARGEST_WHOLE).map(|_| '\n'));
        number = lines.number;
        // Text that is pasted from a page brings fences, and spaces that TOML does not know.
        text += &if line.starts_with("```") { "" } else { &line }
            .replace('\u{a0}', " ")
            .replace(['\u{feff}', '\u{200b}', '\u{1a}'], "");
        if text.len() > LARGEST_WHOLE {
            return Err(format!("it is too large: the limit is {} MB", LARGEST_WHOLE >> 20));
        }
    }
    Ok(text)
}

/// The start of some text, fit to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    let shown = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let more = if text.trim().chars().count() > 40 { "…" } else { "" };
    format!("`{}{more}`", shown.take(40).collect::<String>())
}
