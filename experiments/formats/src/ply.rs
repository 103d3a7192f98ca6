//! PLY files, in ASCII or binary.

use std::io::{BufRead, Read};

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, Property, PropertyType};

use crate::Input;
use crate::text::{self, excerpt, next_word};

/// A header is refused beyond this many bytes.
const LONGEST_HEADER: u64 = 1 << 20;

pub fn is_ply(input: &mut Input) -> bool {
    let start = input.bytes.fill_buf().unwrap_or_default();
    start
        .split(|byte| b"\r\n".contains(byte))
        .next()
        .is_some_and(|line| line.trim_ascii() == b"ply")
}

fn read_header(bytes: &mut impl BufRead) -> Result<Header, String> {
    // The parser takes no spaces around a line, and only UTF-8 in a comment.
    let mut lines = Vec::new();
    for line in bytes.take(LONGEST_HEADER).split(b'\n') {
        lines.push(String::from_utf8_lossy(&line.map_err(text::unreadable)?).trim().to_owned());
        if lines.last().is_some_and(|line| line == "end_header") {
            break;
        }
    }
    let parser = Parser::<DefaultElement>::new();
    if let Some(n) =
        lines.iter().position(|line| !line.is_empty() && parser.read_header_line(line).is_err())
    {
        return Err(format!(
            "line {}: {} does not belong in a PLY header",
            n + 1,
            excerpt(&lines[n])
        ));
    }
    lines.retain(|line| !line.is_empty());
    let header = parser.read_header(&mut Reader::new((lines.join("\n") + "\n").as_bytes()));
    header.map_err(|cause| format!("bad PLY header: {cause}"))
}

/// A file whose header has been read.
pub struct Ply {
    pub header: Header,
    bytes: Box<dyn BufRead>,
}

/// One element.
#[derive(Default)]
pub struct Row {
    /// A value for each property. That of a list is NaN.
    pub values: Vec<f64>,
    /// The items of its first list.
    pub list: Vec<f64>,
}

impl Ply {
    pub fn open(mut input: Input) -> Result<Self, String> {
        // Only an ASCII file ends its lines with a bare carriage return.
        let (is_text, at_most) =
            (input.starts_with(b"ply\r") && !input.starts_with(b"ply\r\n"), input.at_most);
        let mut bytes: Box<dyn BufRead> =
            if is_text { Box::new(text::decoded(input)) } else { input.bytes };
        let header = read_header(&mut bytes)?;
        match header
            .elements
            .values()
            .find(|kind| !kind.properties.is_empty() && kind.count as u64 > at_most)
        {
            Some(kind) => Err(format!(
                "the header promises {} of `{}`, which is more than the file holds",
                kind.count, kind.name
            )),
            None => Ok(Self { header, bytes }),
        }
    }

    /// Visits the elements with their kinds, one at a time, so that the header's counts allocate
    /// nothing. A binary file is read only up to the last of the kinds that are `needed`.
    pub fn read(
        mut self,
        needed: &[&str],
        visit: &mut dyn FnMut(&str, &Row) -> Result<(), String>,
    ) -> Result<(), String> {
        let (parser, encoding, mut left) =
            (Parser::<DefaultElement>::new(), self.header.encoding, needed.len());
        let mut next = |kind: &ElementDef| -> Result<Row, String> {
            let element = match encoding {
                Encoding::BinaryBigEndian => parser.read_big_endian_element(&mut self.bytes, kind),
                Encoding::BinaryLittleEndian => {
                    parser.read_little_endian_element(&mut self.bytes, kind)
                }
                Encoding::Ascii => return read_words(&mut self.bytes, kind),
            };
            let element = element.map_err(text::unreadable)?;
            Ok(Row {
                values: element.values().map(scalar).collect(),
                list: element.values().find_map(list).unwrap_or_default(),
            })
        };
        for kind in self.header.elements.values().filter(|kind| !kind.properties.is_empty()) {
            for row in 1..=kind.count {
                let taken = next(kind).and_then(|own| visit(&kind.name, &own));
                taken.map_err(|cause| format!("{} row {row}: {cause}", kind.name))?;
            }
            left -= usize::from(needed.contains(&&*kind.name));
            if left == 0 && encoding != Encoding::Ascii {
                return Ok(());
            }
        }
        // Line breaks are ignored, so only leftover values show that a row had too many.
        match next_word(&mut self.bytes)?.is_empty() {
            true => Ok(()),
            false => Err("there are more values than its header describes".to_owned()),
        }
    }
}

fn read_words(bytes: &mut impl BufRead, kind: &ElementDef) -> Result<Row, String> {
    let mut number = |name: &str| match next_word(bytes)? {
        word if word.is_empty() => Err("the file is truncated".to_owned()),
        word => text::number(&word)
            .ok_or_else(|| format!("`{name}` is {}, but must be a number", excerpt(&word))),
    };
    let (mut values, mut first) = (Vec::new(), None);
    for property in kind.properties.values() {
        let (value, is_list) =
            (number(&property.name)?, matches!(property.data_type, PropertyType::List(..)));
        if is_list {
            first.get_or_insert(
                (0..value as u64).map(|_| number(&property.name)).collect::<Result<_, _>>()?,
            );
        }
        values.push(if is_list { f64::NAN } else { value });
    }
    Ok(Row { values, list: first.unwrap_or_default() })
}

fn list(property: &Property) -> Option<Vec<f64>> {
    fn wide<V: Copy + Into<f64>>(items: &[V]) -> Option<Vec<f64>> {
        Some(items.iter().map(|&own| own.into()).collect())
    }
    match property {
        Property::ListChar(items) => wide(items),
        Property::ListUChar(items) => wide(items),
        Property::ListShort(items) => wide(items),
        Property::ListUShort(items) => wide(items),
        Property::ListInt(items) => wide(items),
        Property::ListUInt(items) => wide(items),
        _ => None,
    }
}

fn scalar(property: &Property) -> f64 {
    match *property {
        Property::Double(value) => value,
        Property::Int(value) => value.into(),
        Property::UInt(value) => value.into(),
        _ => property.to_f32_lossy().map_or(f64::NAN, f64::from),
    }
}
