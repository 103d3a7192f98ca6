//! The vertices of a PLY file, in ASCII or binary.

use std::io::BufRead;

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Property};

use super::{BYTES_EACH, Sink, places};
use crate::files::Input;
use crate::memory;

pub(super) fn read(input: Input, names: &[&str], take: &mut Sink) -> Result<(), String> {
    let (parser, mut reader) = (Parser::<DefaultElement>::new(), Reader::new(input.bytes));
    let header =
        parser.read_header(&mut reader).map_err(|cause| format!("bad PLY header: {cause}"))?;
    let mut bytes = reader.into_inner();
    // One at a time, so that nothing is allocated on the word of the header.
    let mut next = |kind: &ElementDef| {
        let element = match header.encoding {
            Encoding::BinaryBigEndian => parser.read_big_endian_element(&mut bytes, kind),
            Encoding::BinaryLittleEndian => parser.read_little_endian_element(&mut bytes, kind),
            Encoding::Ascii => {
                let line =
                    (&mut bytes).lines().map_while(Result::ok).find(|line| !line.trim().is_empty());
                parser.read_ascii_element(line.ok_or("the file is truncated")?.trim(), kind)
            }
        };
        element.map_err(|cause| format!("it is damaged or truncated: {cause}"))
    };
    for kind in header.elements.values().filter(|kind| !kind.properties.is_empty()) {
        if kind.count as u64 > input.at_most {
            return Err(format!(
                "the header promises {} of `{}`, which is more than the file holds",
                kind.count, kind.name
            ));
        } else if kind.name != "vertex" {
            (0..kind.count).try_for_each(|_| next(kind).map(drop))?;
            continue;
        }
        memory::require(kind.count as u64, BYTES_EACH, "particles")?;
        let places = places(names, |name| {
            kind.properties.keys().position(|own| own.eq_ignore_ascii_case(name))
        })?;
        return (1..=kind.count).try_for_each(|row| {
            let values = next(kind).and_then(|vertex| {
                let value = |(name, &place): (&&str, &usize)| {
                    vertex
                        .values()
                        .nth(place)
                        .and_then(scalar)
                        .ok_or(format!("`{name}` is not one number"))
                };
                names.iter().zip(&places).map(value).collect::<Result<Vec<f64>, String>>()
            });
            values
                .and_then(|values| take(&values))
                .map_err(|cause| format!("vertex row {row}: {cause}"))
        });
    }
    Err("there are no particles: it has no `vertex` element".to_owned())
}

fn scalar(property: &Property) -> Option<f64> {
    match *property {
        Property::Double(value) => Some(value),
        Property::Int(value) => Some(value.into()),
        Property::UInt(value) => Some(value.into()),
        _ => property.to_f32_lossy().map(f64::from),
    }
}
