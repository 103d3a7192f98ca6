//! Matrix Market files (Boisvert, Pozo and Remington 1996).
//!
//! sprs holds and writes the matrices. Its reader refuses much that other programs write (blank
//! lines, `D` exponents, arrays) and allocates whatever the header asks, so the text is read here.

use std::io::{self, Write};
use std::path::Path;

use eddylab_solvers::Real;
use eddylab_solvers::grid::Shape;
use sprs::{CsMat, TriMat};

use super::Input;
use super::text::{self, END_MARK, Lines, excerpt};
use crate::failure::{Failure, Result};
use crate::memory;

pub(super) struct Reader {
    lines: Lines,
    is_dense: bool,
    is_symmetric: bool,
    rows: usize,
    columns: usize,
    entries: u64,
}

/// Reads a matrix, if `check` accepts its `[rows, columns]`. Duplicate entries are summed.
pub fn read_matrix(
    path: &Path,
    check: impl FnOnce([usize; 2]) -> Result<(), String>,
) -> Result<CsMat<f64>> {
    let read = || {
        let mut input = Input::open(path)?;
        if input.starts_with(b"\x93NUMPY") || input.starts_with(b"PK\x03\x04") {
            return Err("it is a NumPy file: write the matrix with scipy.io.mmwrite".to_owned());
        }
        let reader = Reader::new(input, "a Matrix Market file")?;
        check([reader.rows, reader.columns])?;
        // Each entry is stored three times: as a triplet, in CSR and in the solver's form.
        let bytes = if reader.is_symmetric { 160 } else { 80 };
        memory::require(reader.entries, bytes, "entries")?;
        let mut entries = TriMat::new((reader.rows, reader.columns));
        reader.for_entries(|i, j, value| entries.add_triplet(i, j, value))?;
        Ok(entries.to_csr())
    };
    read().map_err(|cause: String| Failure::file(path, cause))
}

/// Reads the header, and gives the shape.
pub(super) fn open_array(input: Input) -> Result<(Vec<usize>, Reader), String> {
    let reader = Reader::new(input, "a .npy file or a Matrix Market file")?;
    let (rows, columns) = (reader.rows, reader.columns);
    if rows.saturating_mul(columns) > Shape::MAX_CELLS {
        return Err(format!(
            "{rows} by {columns} is too large: the limit is {} values",
            Shape::MAX_CELLS
        ));
    }
    Ok((vec![rows, columns], reader))
}

pub(super) fn read_array(reader: Reader) -> Result<Vec<f64>, String> {
    let (mut values, columns) = (vec![0.0; reader.rows * reader.columns], reader.columns);
    reader.for_entries(|i, j, value| values[i * columns + j] += value).map(|()| values)
}

pub fn write_matrix(mut out: impl Write, matrix: &CsMat<f64>) -> io::Result<()> {
    sprs::io::write_matrix_market_to_bufwrite(&mut out, matrix)
}

pub(super) fn write_column<T: Real>(mut out: impl Write, values: &[T]) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix array real general\n{} 1", values.len())?;
    values.iter().try_for_each(|value| writeln!(out, "{:e}", value.wide()))
}

/// The words of a line, up to any comment.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(['%', END_MARK]).next().unwrap_or("").split_whitespace()
}

fn first_words(line: &str) -> [Option<&str>; 4] {
    let mut words = words(line);
    [(); 4].map(|()| words.next())
}

fn number(word: &str) -> Result<f64, String> {
    match text::number(word) {
        Some(value) if value.is_finite() => Ok(value),
        Some(_) => Err(format!("the value is {}, but must be finite", excerpt(word))),
        None => Err(format!("{} is not a number", excerpt(word))),
    }
}

/// A count or an index, which `numpy.savetxt` writes as `1.0e+00`.
fn whole(word: &str) -> Result<u64, String> {
    let written_as_real = || number(word).ok().filter(|n| *n >= 0.0 && n.fract() == 0.0);
    let whole = word.parse().ok().or_else(|| written_as_real().map(|n| n as u64));
    whole.ok_or_else(|| format!("{} is not a whole number from 0 up", excerpt(word)))
}

impl Reader {
    fn new(input: Input, expected: &str) -> Result<Self, String> {
        let at_most = input.at_most;
        let mut lines = Lines::new(input);
        let [is_dense, is_symmetric] = read_banner(&mut lines, expected)?;
        let sizes: Result<Vec<u64>, String> = loop {
            let line = lines.next()?.ok_or("it is truncated: there is no line of sizes")?;
            if words(line).next().is_some() {
                break words(line).take(4).map(whole).collect();
            }
        };
        let here = |cause: String| format!("line {}: {cause}", lines.number);
        let (rows, columns, entries) = match (is_dense, &sizes.map_err(here)?[..]) {
            (false, &[rows, columns, entries]) => (rows, columns, entries),
            (true, &[rows, columns]) if is_symmetric => {
                (rows, columns, rows.saturating_mul(rows.saturating_add(1)) / 2)
            }
            (true, &[rows, columns]) => (rows, columns, rows.saturating_mul(columns)),
            (false, _) => {
                return Err(here("expected the numbers of rows, columns and entries".into()));
            }
            (true, _) => return Err(here("expected the numbers of rows and columns".into())),
        };
        if rows.min(columns) == 0 || rows.max(columns) > Shape::MAX_CELLS as u64 {
            let limit = Shape::MAX_CELLS;
            return Err(here(format!(
                "it is {rows} by {columns}, but each must be from 1 to {limit}"
            )));
        } else if is_symmetric && rows != columns {
            return Err(here(format!("it is {rows} by {columns}, but `symmetric` needs a square")));
        } else if entries.saturating_mul(if is_dense { 2 } else { 6 }) > at_most {
            return Err(here(format!(
                "the header promises {entries} entries, which is more than the file holds: \
                 it is truncated or damaged"
            )));
        }
        let (rows, columns) = (rows as usize, columns as usize);
        Ok(Self { lines, is_dense, is_symmetric, rows, columns, entries })
    }

    /// Visits each `(row, column, value)`, counted from 0, in both triangles.
    fn for_entries(mut self, mut visit: impl FnMut(usize, usize, f64)) -> Result<(), String> {
        let (mut read, mut next_dense) = (0, [0, 0]);
        let mut stored = Vec::new();
        while let Some(line) = self.lines.next()? {
            let entry = match (self.is_dense, first_words(line)) {
                (_, [None, ..]) => continue,
                _ if read == self.entries => {
                    Err(format!("there are more entries than the {read} in the header"))
                }
                (true, [Some(value), None, ..]) => number(value).map(|value| (next_dense, value)),
                (false, [Some(i), Some(j), Some(value), None]) => {
                    let (i, j) = (index(i, self.rows, "row"), index(j, self.columns, "column"));
                    i.and_then(|i| Ok(([i, j?], number(value)?)))
                }
                (true, _) => Err(format!("expected one value, but found {}", excerpt(line))),
                (false, _) => Err(format!(
                    "expected a row, a column and a value, but found {}",
                    excerpt(line)
                )),
            };
            let ([i, j], value) = entry.map_err(|cause| {
                let is_cut = self.lines.is_unended && read + 1 < self.entries;
                let cut = if is_cut { "; the file ends here, so it is truncated" } else { "" };
                format!("line {}: {cause}{cut}", self.lines.number)
            })?;
            read += 1;
            next_dense = if i + 1 < self.rows {
                [i + 1, j]
            } else {
                [if self.is_symmetric { j + 1 } else { 0 }, j + 1]
            };
            if value != 0.0 {
                visit(i, j, value);
                if self.is_symmetric && i != j {
                    visit(j, i, value);
                    stored.push((i.max(j) as u32, i.min(j) as u32, i < j));
                }
            }
        }
        if read < self.entries {
            return Err(format!(
                "it is truncated: it ends after {read} of the {} entries in the header",
                self.entries
            ));
        }
        check_one_triangle(stored)
    }
}

/// `symmetric` storage may hold each entry on either side of the diagonal, but not on both: that
/// could mean the sum or the same value twice.
fn check_one_triangle(mut stored: Vec<(u32, u32, bool)>) -> Result<(), String> {
    if stored.iter().all(|entry| entry.2 == stored[0].2) {
        return Ok(());
    }
    stored.sort_unstable();
    let mut pairs = stored.iter().zip(&stored[1..]);
    match pairs.find(|(a, b)| (a.0, a.1) == (b.0, b.1) && a.2 != b.2) {
        None => Ok(()),
        Some((&(i, j, _), _)) => Err(format!(
            "the header says `symmetric`, but both ({0}, {1}) and ({1}, {0}) are stored: \
             say `general`, or store one triangle",
            i + 1,
            j + 1
        )),
    }
}

fn index(word: &str, count: usize, axis: &str) -> Result<usize, String> {
    match whole(word)? {
        0 => Err(format!(
            "the {axis} index is 0: the file is zero-based, but Matrix Market counts from 1"
        )),
        index if index > count as u64 => {
            Err(format!("the {axis} index is {index}, but there are {count} {axis}s"))
        }
        index => Ok(index as usize - 1),
    }
}

/// Whether the storage is dense, and whether it is symmetric.
fn read_banner(lines: &mut Lines, expected: &str) -> Result<[bool; 2], String> {
    let first = lines.next()?.ok_or("the file is blank")?.to_owned();
    let banner = first.trim().trim_start_matches('%').to_lowercase();
    let number = lines.number;
    let here = |cause: String| Err(format!("line {number}: {cause}"));
    match banner.split_whitespace().collect::<Vec<_>>()[..] {
        ["matrixmarket", _, _, "complex", ..] => {
            here("the values are `complex`, but only real systems are solved".into())
        }
        ["matrixmarket", _, _, "pattern", ..] => {
            here("a `pattern` file has no values, only their places".into())
        }
        ["matrixmarket", .., "skew-symmetric"] => {
            here("a `skew-symmetric` matrix is not symmetric".into())
        }
        [
            "matrixmarket",
            "matrix",
            storage @ ("coordinate" | "array"),
            "real" | "double" | "integer" | "unsigned-integer",
            symmetry @ ("general" | "symmetric" | "hermitian"),
            ..,
        ] => Ok([storage == "array", symmetry != "general"]),
        ["matrixmarket", ..] => here(format!(
            "the banner must be `%%MatrixMarket matrix`, then `coordinate` or `array`, `real` or \
             `integer`, and `general` or `symmetric`, but it ends {}",
            excerpt(&banner.trim_start()["matrixmarket".len()..])
        )),
        _ if is_harwell_boeing(lines) => {
            Err("it is a Harwell-Boeing file: convert it to Matrix Market \
            with scipy.io.hb_read and scipy.io.mmwrite"
                .to_owned())
        }
        _ => Err(format!(
            "it is not {expected}: it starts with {}, not a `%%MatrixMarket` banner",
            excerpt(&first)
        )),
    }
}

/// Detects Harwell-Boeing: after the title, a line of counts, then one with a type such as `RSA`.
fn is_harwell_boeing(lines: &mut Lines) -> bool {
    let has_counts =
        matches!(lines.next(), Ok(Some(line)) if words(line).all(|word| whole(word).is_ok()));
    let is_type = |word: &str| {
        matches!(word.to_uppercase().as_bytes(), [b'R' | b'C' | b'P' | b'I', _, b'A' | b'E'])
    };
    has_counts && matches!(lines.next(), Ok(Some(line)) if words(line).next().is_some_and(is_type))
}
