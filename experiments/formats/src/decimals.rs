//! The numbers of a table, with a decimal point or a decimal comma.

use super::text::{self, excerpt};

/// Parses the numbers of one file, which must keep to one decimal mark. `1,250` could be 1.25 or
/// 1250, so it is accepted only if another number, such as `0,5`, shows the comma to be that mark.
#[derive(Default)]
pub(super) struct Decimals {
    mark: Option<char>,
    is_certain: bool,
    /// The error for the first ambiguous number, returned unless another number settles the mark.
    doubt: Option<String>,
}

fn refusal(column: &str, cell: &str, why: &str) -> String {
    format!(
        "`{column}` is {}, {why}",
        if cell.is_empty() { "empty".to_owned() } else { excerpt(cell) }
    )
}

const AMBIGUOUS: &str =
    "which is ambiguous: use one decimal mark throughout, and no thousands separators";

impl Decimals {
    /// Parses a cell. A point is a decimal mark, but where `is_count`, `1.000` is ambiguous too.
    pub fn read(
        &mut self,
        line: u64,
        (column, is_count): (&str, bool),
        cell: &str,
    ) -> Result<f64, String> {
        let value = cell.parse().ok().or_else(|| text::number(&cell.replace(',', ".")));
        let value = value.ok_or_else(|| refusal(column, cell, "but must be a number"))?;
        let Some(place) = cell.find(['.', ',']) else { return Ok(value) };
        let mark = char::from(cell.as_bytes()[place]);
        if *self.mark.get_or_insert(mark) != mark {
            return Err(refusal(column, cell, AMBIGUOUS));
        }
        let decimals = &cell.as_bytes()[place + 1..];
        if !((1.0..1000.0).contains(&value.abs())
            && decimals.len() == 3
            && decimals.iter().all(u8::is_ascii_digit))
        {
            self.is_certain = true;
        } else if self.doubt.is_none() && (mark == ',' || is_count) {
            self.doubt = Some(format!("line {line}: {}", refusal(column, cell, AMBIGUOUS)));
        }
        Ok(value)
    }

    /// Fails if a number is still ambiguous. Call it after the last row.
    pub fn finish(self) -> Result<(), String> {
        self.doubt.filter(|_| !self.is_certain).map_or(Ok(()), Err)
    }
}
