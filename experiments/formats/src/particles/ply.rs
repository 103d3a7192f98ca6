//! The vertices of a PLY file, in ASCII or binary.

use std::io::{BufRead, Read};

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, Property, PropertyType};

use super::columns::Columns;
use super::{BYTES_EACH, Sink};
use crate::Input;
use crate::memory;
use crate::text::{self, excerpt, next_word};

/// A header is refused beyond this many bytes.
const LONGEST_HEADER: u64 = 1 << 20;

pub(super) fn is_ply(input: &mut Input) -> bool {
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

pub(super) fn read(
    mut input: Input,
    dimensions: usize,
    take: &mut Sink,
) -> Result<Columns, String> {
    // Only an ASCII file ends its lines with a bare carriage return.
    let (is_text, at_most) =
        (input.starts_with(b"ply\r") && !input.starts_with(b"ply\r\n"), input.at_most);
    let mut bytes: Box<dyn BufRead> =
        if is_text { Box::new(text::decoded(input)) } else { input.bytes };
    let (parser, header) = (Parser::<DefaultElement>::new(), read_header(&mut bytes)?);
    let vertex = header
        .elements
        .get("vertex")
        .ok_or("there are no particles: it has no `vertex` element")?;
    let columns = Columns::new(vertex.properties.keys().cloned().collect(), dimensions, true)?;
    let is_ascii = header.encoding == Encoding::Ascii;
    // Read one element at a time, so that the header's counts allocate nothing. A list is NaN.
    let mut next = |kind: &ElementDef| -> Result<Vec<f64>, String> {
        let element = match header.encoding {
            Encoding::BinaryBigEndian => parser.read_big_endian_element(&mut bytes, kind),
            Encoding::BinaryLittleEndian => parser.read_little_endian_element(&mut bytes, kind),
            Encoding::Ascii => return read_words(&mut bytes, kind),
        };
        Ok(element.map_err(text::unreadable)?.values().map(scalar).collect())
    };
    for kind in header.elements.values().filter(|kind| !kind.properties.is_empty()) {
        if kind.count as u64 > at_most {
            return Err(format!(
                "the header promises {} of `{}`, which is more than the file holds",
                kind.count, kind.name
            ));
        }
        let is_vertex = kind.name == "vertex";
        memory::require(if is_vertex { kind.count as u64 } else { 0 }, BYTES_EACH, "particles")?;
        for row in 1..=kind.count {
            let taken = next(kind)
                .and_then(|values| if is_vertex { take(&columns, &values) } else { Ok(()) });
            taken.map_err(|cause| format!("{} row {row}: {cause}", kind.name))?;
        }
        if is_vertex && !is_ascii {
            return Ok(columns);
        }
    }
    // Line breaks are ignored, so only leftover values show that a row had too many.
    match next_word(&mut bytes)?.is_empty() {
        true => Ok(columns),
        false => Err("there are more values than its header describes".to_owned()),
    }
}

fn read_words(bytes: &mut impl BufRead, kind: &ElementDef) -> Result<Vec<f64>, String> {
    let mut number = |name: &str| match next_word(bytes)? {
        word if word.is_empty() => Err("the file is truncated".to_owned()),
        word => text::number(&word)
            .ok_or_else(|| format!("`{name}` is {}, but must be a number", excerpt(&word))),
    };
    let values = kind.properties.values().map(|property| match property.data_type {
        PropertyType::List(..) => {
            (0..number(&property.name)? as u64)
                .try_for_each(|_| number(&property.name).map(drop))?;
            Ok(f64::NAN)
        }
        _ => number(&property.name),
    });
    values.collect()
}

fn scalar(property: &Property) -> f64 {
    match *property {
        Property::Double(value) => value,
        Property::Int(value) => value.into(),
        Property::UInt(value) => value.into(),
        _ => property.to_f32_lossy().map_or(f64::NAN, f64::from),
    }
}
