//! CSV and other delimited text with named columns. `docs/formats.md` states the rules.

use std::io::{Cursor, Read, Take};

use csv::{Reader, ReaderBuilder, StringRecord};

use super::Input;
use super::text::{self, END_MARK, excerpt, unreadable};

const DELIMITERS: [u8; 5] = *b",;\t| ";
/// The header and the first row must lie within this many bytes of the start.
const START: u64 = 1 << 20;
/// The most bytes in one row.
const LONGEST_ROW: u64 = 8 << 20;
/// A sentinel line appended to the file. Only an unclosed quote keeps it from being its own record.
const END: &str = "\u{3}";

pub(super) struct Table {
    reader: Reader<Take<Box<dyn Read>>>,
    record: StringRecord,
    pub header: Header,
    /// The lines above the header.
    pub titles: String,
}

#[derive(Clone)]
pub(super) struct Header {
    delimiter: u8,
    record: StringRecord,
    /// The column names as written. A column of row numbers has an empty name.
    pub names: Vec<String>,
    /// The indices of the columns that every row must fill.
    required: Vec<usize>,
}

/// A name in lower case, with underscores for spaces and without its unit in brackets.
pub(super) fn plain_name(name: &str) -> String {
    name.split(['(', '[']).next().unwrap_or("").trim().to_lowercase().replace([' ', '-'], "_")
}

fn reader<R: Read>(delimiter: u8, text: R) -> Reader<R> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text)
}

/// The trimmed cells of a record. If the delimiter is a space, a run of spaces counts as one.
fn cells(record: &StringRecord, delimiter: u8) -> Vec<&str> {
    let is_padding = |c: char| c.is_whitespace() || ['"', '\'', '\u{feff}', END_MARK].contains(&c);
    let cells = record.iter().map(|cell| cell.trim_matches(is_padding));
    cells.filter(|cell| delimiter != b' ' || !cell.is_empty()).collect()
}

fn is_number(cell: &str) -> bool {
    text::number(&cell.replace(',', ".")).is_some()
}

impl Header {
    /// Reads a record as the header, if it names every `required` column. The error holds the
    /// indices in `required` of the columns that it lacks.
    fn new(record: &StringRecord, delimiter: u8, required: &[&[&str]]) -> Result<Self, Vec<usize>> {
        let mut names = cells(record, delimiter);
        // NumPy puts `# ` before the header, and leaves it as it was typed, whatever the delimiter.
        if let Some(first) = names.first().and_then(|first| first.strip_prefix('#')) {
            names[0] = first.trim_start_matches(['#', ' ']);
            if delimiter == b' ' || names.len() == 1 {
                names = names
                    .iter()
                    .flat_map(|name| name.split([',', ' ']))
                    .filter(|name| !name.is_empty())
                    .collect();
            }
        }
        let plain = Vec::from_iter(names.iter().map(|name| plain_name(name)));
        let place =
            |n: usize| required[n].iter().find_map(|name| plain.iter().position(|own| own == name));
        let lacking = || (0..required.len()).filter(|&n| place(n).is_none()).collect::<Vec<_>>();
        let places = (0..required.len()).map(place).collect::<Option<_>>().ok_or_else(lacking)?;
        let names = names.into_iter().map(str::to_owned).collect();
        Ok(Self { delimiter, record: record.clone(), names, required: places })
    }

    /// Whether a record is empty or a comment. A `#ff0000` or `#N/A` with numbers beside it starts
    /// a row, not a comment. A `#` before a required number comments the row out.
    fn is_skipped(&self, cells: &[&str]) -> bool {
        let Some(rest) = cells.first().and_then(|first| first.strip_prefix('#')) else {
            return cells.iter().all(|cell| cell.is_empty());
        };
        let is_row = self.required.iter().all(|&n| n < cells.len())
            && self.required.iter().any(|&n| is_number(cells[n]));
        let is_marked = rest.is_empty() && self.delimiter == b' ';
        !is_row || is_marked || self.required.contains(&0) && is_number(rest.trim())
    }
}

/// Finds the first line that names the columns and is followed by numbers for them, trying each
/// delimiter in turn. Failing that, it returns the likeliest line, whose rows then give the error.
fn find_header(start: &[u8], required: &[&[&str]]) -> Result<Header, String> {
    let all = Vec::from_iter(required.iter().map(|names| names[0])).join("`, `");
    let advice = if start.contains(&0) { ". If it is UTF-16, save it as UTF-8" } else { "" };
    let (mut nearest, mut likeliest) =
        ((required.len(), format!("no line names the columns `{all}`{advice}")), None);
    let is_quoted = |record: &StringRecord| {
        record
            .position()
            .is_some_and(|at| start[at.byte() as usize..].trim_ascii_start().starts_with(b"\""))
    };
    for delimiter in DELIMITERS {
        let records = Vec::from_iter(reader(delimiter, start).into_records().take(1000).flatten());
        for (n, record) in records.iter().enumerate() {
            let mut header = match Header::new(record, delimiter, required) {
                Ok(header) => header,
                Err(lacking) if lacking.len() < nearest.0 => {
                    let line = record.position().map_or(1, csv::Position::line);
                    nearest = (
                        lacking.len(),
                        format!("line {line}: there is no `{}` column", required[lacking[0]][0]),
                    );
                    continue;
                }
                Err(_) => continue,
            };
            if let Some(next) =
                records[n + 1..].iter().find(|next| !header.is_skipped(&cells(next, delimiter)))
            {
                let row = cells(next, delimiter);
                // R writes the names of the rows in quotes, and gives their column no name.
                if row.len() == header.names.len() + 1
                    && row.last() != Some(&"")
                    && is_quoted(record)
                    && is_quoted(next)
                    && next.get(0).is_some_and(|name| !name.contains(['.', ',']))
                {
                    header.names.insert(0, String::new());
                    header.required.iter_mut().for_each(|place| *place += 1);
                }
                if row.len() == header.names.len()
                    && header.required.iter().all(|&n| is_number(row[n]))
                {
                    return Ok(header);
                }
            }
            let is_comment = |header: &Header| header.record.as_slice().starts_with('#');
            if likeliest.as_ref().is_none_or(|earlier| is_comment(earlier) && !is_comment(&header))
            {
                likeliest = Some(header);
            }
        }
    }
    likeliest.ok_or(nearest.1)
}

impl Table {
    /// Reads up to the header. `required` lists the accepted names of each required column.
    pub fn open(input: Input, required: &[&[&str]]) -> Result<Self, String> {
        let (mut text, mut start) = (text::decoded(input), Vec::new());
        (&mut text).take(START).read_to_end(&mut start).map_err(unreadable)?;
        let header = find_header(&start, required)?;
        let above = header.record.position().map_or(0, |at| at.byte() as usize);
        let titles = String::from_utf8_lossy(&start[..above]).into_owned();
        let whole = Cursor::new(start).chain(text).chain(Cursor::new(format!("\n{END}\n")));
        let reader = reader(header.delimiter, (Box::new(whole) as Box<dyn Read>).take(0));
        let mut table = Self { reader, record: StringRecord::new(), header, titles };
        while table.reader.position().byte() <= above as u64 && table.read()? {}
        Ok(table)
    }

    /// The line on which the last record begins.
    pub fn line(&self) -> u64 {
        let breaks = self.record.as_slice().matches('\n').count() as u64;
        self.reader.position().line().saturating_sub(breaks + 1).max(1)
    }

    fn read(&mut self) -> Result<bool, String> {
        self.reader.get_mut().set_limit(LONGEST_ROW);
        let (line, read) =
            (self.reader.position().line(), self.reader.read_record(&mut self.record));
        if self.reader.get_ref().limit() == 0 {
            return Err(format!(
                "line {line}: the row is too long: the limit is {} MB. Is a quote left open?",
                LONGEST_ROW >> 20
            ));
        }
        read.map_err(|cause| format!("line {line}: {}", unreadable(cause)))?;
        match self.record.as_slice() {
            END => Ok(false),
            text if text.trim_end().ends_with(END) => {
                Err(format!("line {}: a quote opens here, and never closes", self.line() + 1))
            }
            _ => Ok(true),
        }
    }

    /// Visits each row, with a cell for each column. A repeat of the header is skipped.
    pub fn for_rows(
        mut self,
        mut visit: impl FnMut(u64, &[&str]) -> Result<(), String>,
    ) -> Result<(), String> {
        let header = self.header.clone();
        let (columns, names) = (header.names.len(), cells(&header.record, header.delimiter));
        while self.read()? {
            let (mut cells, line) = (cells(&self.record, header.delimiter), self.line());
            let is_skipped = header.is_skipped(&cells) || cells == names;
            if is_skipped && cells != names && self.record.as_slice().trim_end().contains('\n') {
                return Err(format!(
                    "line {line}: this comment has an unclosed quote, so the lines below are read as part of it"
                ));
            } else if is_skipped {
                continue;
            } else if cells[0].starts_with("# ") && !header.required.contains(&0) {
                let first = excerpt(cells[0]);
                return Err(format!(
                    "line {line}: {first} is ambiguous: it could start a comment or a row. Delete the line, or the `# `"
                ));
            }
            let is_short = cells.len() < columns && header.delimiter == b' ';
            if is_short || cells.iter().skip(columns).any(|cell| !cell.is_empty()) {
                return Err(format!(
                    "line {line}: there are {} values, but {columns} columns",
                    cells.len()
                ));
            }
            cells.resize(columns, "");
            visit(line, &cells)?;
        }
        Ok(())
    }
}
