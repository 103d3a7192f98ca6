//! STL files, in ASCII or binary. Their normals are not used.

use std::array::from_fn;
use std::io::Read;

use super::{Soup, check_count};
use crate::Input;
use crate::text::{END_MARK, excerpt};

/// Reads what follows the header.
pub(super) fn read_binary(mut input: Input, count: usize, soup: &mut Soup) -> Result<(), String> {
    let promise = format!("its header promises {count} triangles of a binary STL");
    if 84 + 50 * count as u64 > input.at_most {
        return Err(format!("it is truncated, or not a mesh: {promise}"));
    }
    check_count(count)?;
    let mut bytes = [0; 50];
    for number in 1..=count as u32 {
        input
            .bytes
            .read_exact(&mut bytes)
            .map_err(|_| format!("it is truncated at triangle {number}: {promise}"))?;
        let (values, first) = (bytes.as_chunks().0, soup.vertices.len() as u32);
        (1..=3)
            .try_for_each(|corner| {
                soup.add_vertex(from_fn(|axis| {
                    f32::from_le_bytes(values[3 * corner + axis]).into()
                }))
            })
            .and_then(|()| soup.add_face(&[first, first + 1, first + 2]))
            .map_err(|cause| format!("triangle {number}: {cause}"))?;
    }
    match input.bytes.read_exact(&mut bytes) {
        Ok(()) => Err(format!("{promise}, but it holds more")),
        Err(_) => Ok(()),
    }
}

/// An ASCII file, which may hold several solids.
#[derive(Default)]
pub(super) struct Text {
    corners: Vec<u32>,
    is_ended: bool,
}

impl Text {
    pub fn read_line(&mut self, line: &str, soup: &mut Soup) -> Result<(), String> {
        let mut words = line.trim_end_matches(END_MARK).split_whitespace();
        let keyword = words.next().unwrap_or_default().to_ascii_lowercase();
        self.is_ended = keyword == "endsolid"
            || keyword == "end" && line.to_ascii_lowercase().contains("solid");
        match &*keyword {
            "vertex" => {
                self.corners.push(soup.vertices.len() as u32);
                soup.parse_vertex(words)
            }
            "endfacet" => soup.add_face(&std::mem::take(&mut self.corners)),
            "solid" | "facet" | "outer" | "endloop" | "endsolid" | "end" | "color" => Ok(()),
            _ => Err(format!("{} does not belong in an STL file", excerpt(line))),
        }
    }

    pub fn finish(self) -> Result<(), String> {
        self.is_ended
            .then_some(())
            .ok_or_else(|| "it is truncated: there is no `endsolid`".to_owned())
    }
}
