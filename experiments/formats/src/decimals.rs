//! The numbers of a table, with a decimal point or a decimal comma.

use super::text::{self, excerpt};

/// A file keeps to one mark. `1,250` could be one and a quarter or over a thousand, so it needs
/// another number, such as `0,5`, to show that the comma is that mark.
#[derive(Default)]
pub(super) struct Decimals {
    mark: Option<char>,
    is_certain: bool,
    /// The refusal of the first number that is waiting for that.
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
    /// A point is trusted, except in a column that `is_count`, where `1.000` is as odd as `1,000`.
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

    /// Call it after the last row.
    pub fn finish(self) -> Result<(), String> {
        self.doubt.filter(|_| !self.is_certain).map_or(Ok(()), Err)
    }
}
