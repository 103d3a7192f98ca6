//! Tables of named columns, as people and spreadsheets save them.

use std::borrow::Cow;

use super::Input;
use super::text::{Lines, excerpt};

const DELIMITERS: &[u8] = b",;\t| ";

/// The rows after the first line that names the columns. Titles and comments may come before it.
pub(super) struct Columns {
    lines: Lines,
    delimiter: u8,
    /// In lower case, with underscores for spaces and without units in brackets. A column with no
    /// name, such as a row number, has an empty one.
    pub names: Vec<String>,
    /// The decimal mark that numbers have used so far.
    mark: Option<char>,
}

fn split(line: &str, delimiter: u8) -> Vec<String> {
    let clean = |cell: &str| cell.trim().trim_matches(['"', '\'', '\u{1a}']).trim().to_owned();
    let mut cells: Vec<String> = match line.contains('"') {
        false => line.split(char::from(delimiter)).map(clean).collect(),
        true => {
            let mut reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .delimiter(delimiter)
                .from_reader(line.as_bytes());
            reader.records().flatten().next().unwrap_or_default().iter().map(clean).collect()
        }
    };
    cells.retain(|cell| delimiter != b' ' || !cell.is_empty());
    cells
}

fn name(cell: &str) -> String {
    let bare =
        cell.trim_start_matches(['#', ' ', '\u{feff}']).split(['(', '[']).next().unwrap_or("");
    bare.trim().to_lowercase().replace([' ', '-'], "_")
}

impl Columns {
    /// Finds the line that names most of the `required` columns, and refuses it unless it names
    /// all. `title` sees each line before it.
    pub fn open(
        input: Input,
        required: &[&str],
        title: impl Fn(&str) -> Result<(), String>,
    ) -> Result<Self, String> {
        let mut lines = Lines::new(input);
        let mut nearest = (
            required.len(),
            "no line names the columns".to_owned() + &format!(" `{}`", required.join("`, `")),
        );
        while let Some(line) = lines.next()?.map(Cow::into_owned) {
            title(&line)?;
            for &delimiter in DELIMITERS {
                let mut names: Vec<String> =
                    split(&line, delimiter).iter().map(|cell| name(cell)).collect();
                // NumPy starts its header with `# `.
                names.retain(|name| delimiter != b' ' || !name.is_empty());
                let missing: Vec<_> = required
                    .iter()
                    .filter(|wanted| !names.iter().any(|name| name == *wanted))
                    .collect();
                let twice = names
                    .iter()
                    .enumerate()
                    .find(|(n, name)| !name.is_empty() && names[..*n].contains(name));
                match (missing.first(), twice) {
                    (None, Some((_, name))) => {
                        return Err(format!(
                            "line {}: there are two `{name}` columns",
                            lines.number
                        ));
                    }
                    (None, None) => return Ok(Self { lines, delimiter, names, mark: None }),
                    (Some(name), _) if missing.len() < nearest.0 => {
                        nearest = (
                            missing.len(),
                            format!("line {}: there is no `{name}` column", lines.number),
                        )
                    }
                    _ => {}
                }
            }
            if lines.number > 1000 {
                break;
            }
        }
        Err(nearest.1)
    }

    /// The number of the last line read.
    pub fn line(&self) -> usize {
        self.lines.number
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }

    /// A cell for each column. Comments, empty rows and repeats of the header are skipped.
    pub fn next(&mut self) -> Result<Option<Vec<String>>, String> {
        while let Some(line) = self.lines.next()? {
            let mut cells = split(&line, self.delimiter);
            let is_comment = cells.first().is_some_and(|cell| {
                cell.starts_with('#') && !cell.ends_with(['!', '?']) && cell != "#N/A"
            });
            let is_header = cells.len() == self.names.len()
                && cells.iter().zip(&self.names).all(|(cell, own)| name(cell) == *own);
            if is_comment
                || line.starts_with("```")
                || is_header
                || cells.iter().all(String::is_empty)
            {
                continue;
            } else if cells.iter().skip(self.names.len()).any(|cell| !cell.is_empty()) {
                return Err(format!(
                    "line {}: there are {} values, but {} columns",
                    self.line(),
                    cells.len(),
                    self.names.len()
                ));
            }
            cells.resize(self.names.len(), String::new());
            return Ok(Some(cells));
        }
        Ok(None)
    }

    /// A number with a decimal point or comma. A file must keep to one, because the other would be
    /// a thousands separator.
    pub fn number(&mut self, column: &str, cell: &str) -> Result<f64, String> {
        let wrong = |why: &str| {
            format!(
                "`{column}` is {}, {why}",
                if cell.is_empty() { "empty".to_owned() } else { excerpt(cell) }
            )
        };
        let value: f64 = cell
            .parse()
            .or_else(|_| cell.replace(',', ".").replace('−', "-").parse())
            .map_err(|_| wrong("but must be a number"))?;
        let Some(mark) = cell.chars().find(|c| ['.', ','].contains(c)) else { return Ok(value) };
        let could_be_thousands =
            value.abs() >= 1.0 && cell.split(',').nth(1).is_some_and(|digits| digits.len() == 3);
        if *self.mark.get_or_insert(mark) != mark || could_be_thousands && self.delimiter == b',' {
            return Err(wrong(
                "which is ambiguous: use one decimal mark throughout, and no thousands separators",
            ));
        }
        Ok(value)
    }
}
