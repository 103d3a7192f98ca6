//! The points of a legacy VTK file, with the kinds of section that `simulate` writes.

use std::io::{BufRead, Read};

use super::columns::Columns;
use super::{BYTES_EACH, Sink};
use crate::Input;
use crate::memory;
use crate::text::{self, excerpt, next_word, unreadable};

struct Reader {
    bytes: Box<dyn BufRead>,
    at_most: u64,
    is_binary: bool,
}

/// A name, the number of components, and the values point by point.
type Attribute = (String, usize, Vec<f64>);

pub(super) fn read(input: Input, dimensions: usize, take: &mut Sink) -> Result<Columns, String> {
    let mut reader = Reader { bytes: input.bytes, at_most: input.at_most, is_binary: false };
    // The version and the title.
    (0..2).try_for_each(|_| reader.line().map(drop))?;
    reader.is_binary =
        reader.heading()?.first().is_some_and(|word| word.eq_ignore_ascii_case("binary"));
    let (count, attributes) = reader.attributes()?;
    let names = attributes.iter().flat_map(|(name, width, _)| {
        (0..*width).map(move |n| if *width == 1 { name.clone() } else { format!("{name}:{n}") })
    });
    let columns = Columns::new(names.collect(), dimensions, false)?;
    for point in 0..count {
        let values =
            attributes.iter().flat_map(|(_, width, values)| &values[point * width..][..*width]);
        take(&columns, &Vec::from_iter(values.copied()))
            .map_err(|cause| format!("point {point}: {cause}"))?;
    }
    Ok(columns)
}

fn whole(word: &str) -> Result<usize, String> {
    word.parse().map_err(|_| unreadable(format!("{} is no count", excerpt(word))))
}

impl Reader {
    /// The next line, or `None` at the end of the file.
    fn line(&mut self) -> Result<Option<String>, String> {
        let mut line = Vec::new();
        (&mut self.bytes).take(1000).read_until(b'\n', &mut line).map_err(unreadable)?;
        Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
    }

    /// The words of the next line that has any.
    fn heading(&mut self) -> Result<Vec<String>, String> {
        while let Some(line) = self.line()? {
            if !line.trim().is_empty() {
                return Ok(line.split_whitespace().map(str::to_owned).collect());
            }
        }
        Ok(Vec::new())
    }

    fn values(&mut self, count: usize, kind: &str) -> Result<Vec<f64>, String> {
        if count as u64 > self.at_most {
            return Err(format!("it promises {count} values, which is more than the file holds"));
        }
        memory::require(count as u64, 8, "values")?;
        let mut value = || -> Result<f64, String> {
            if !self.is_binary {
                let word = next_word(&mut self.bytes)?;
                return text::number(&word)
                    .ok_or_else(|| unreadable(format!("{} is no number", excerpt(&word))));
            }
            let mut word = [0; 8];
            self.bytes
                .read_exact(&mut word[..if kind == "double" { 8 } else { 4 }])
                .map_err(unreadable)?;
            let half = [word[0], word[1], word[2], word[3]];
            match kind {
                "double" => Ok(f64::from_be_bytes(word)),
                "float" => Ok(f32::from_be_bytes(half).into()),
                "int" => Ok(i32::from_be_bytes(half).into()),
                _ => Err(format!(
                    "its values are {}, but must be float, double or int",
                    excerpt(kind)
                )),
            }
        };
        (0..count).map(|_| value()).collect()
    }

    /// The number of points, and their positions and attributes.
    fn attributes(&mut self) -> Result<(usize, Vec<Attribute>), String> {
        let (mut count, mut attributes, mut in_field) = (0, Vec::new(), 0);
        loop {
            let heading = self.heading()?;
            let (name, width, kind) = match Vec::from_iter(heading.iter().map(String::as_str))[..] {
                [] if in_field == 0 => return Ok((count, attributes)),
                [name, width, points, kind] if in_field > 0 && whole(points)? == count => {
                    in_field -= 1;
                    (name, whole(width)?, kind)
                }
                ["DATASET", "UNSTRUCTURED_GRID" | "POLYDATA"] | ["POINT_DATA", _] => continue,
                ["DATASET", ..] => {
                    return Err("it holds a grid of fields, not particles".to_owned());
                }
                ["POINTS", points, kind] if attributes.is_empty() => {
                    count = whole(points)?;
                    memory::require(count as u64, BYTES_EACH, "particles")?;
                    ("points", 3, kind)
                }
                ["CELLS" | "VERTICES", _, size] | ["CELL_TYPES", size] => {
                    self.values(whole(size)?, "int")?;
                    continue;
                }
                ["FIELD", _, arrays] => {
                    in_field = whole(arrays)?;
                    continue;
                }
                ["VECTORS", name, kind] if count > 0 => (name, 3, kind),
                ["SCALARS", name, kind] | ["SCALARS", name, kind, "1"] if count > 0 => {
                    // The name of a lookup table follows.
                    self.heading()?;
                    (name, 1, kind)
                }
                [] => return Err("it is truncated".to_owned()),
                _ => {
                    let heading = excerpt(&heading.join(" "));
                    return Err(format!(
                        "its section {heading} is not one that eddylab writes: save the points as CSV or PLY"
                    ));
                }
            };
            let values = self.values(count.max(1).saturating_mul(width), kind)?;
            attributes.push((name.to_owned(), width, values));
        }
    }
}
