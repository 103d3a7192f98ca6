//! Meshes, as OBJ, STL or PLY. The usual crates for the first two give no line with an error, and one
//! drops all but the first solid of a file.

mod obj;
mod ply;
mod stl;

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use eddylab_simulation::geometry::Mesh;

use crate::failure::{Failure, Result};
use crate::text::{self, Lines, excerpt};
use crate::{Input, console, memory};

const MOST_TRIANGLES: usize = 50_000_000;
const MOST_CORNERS: usize = 100_000;
/// While it is read and its edges are counted.
const BYTES_PER_TRIANGLE: u64 = 250;

/// The vertices and the triangles so far.
#[derive(Default)]
struct Soup {
    vertices: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
}

/// Refuses a number of triangles, or of vertices in threes, that is too large.
fn check_count(triangles: usize) -> Result<(), String> {
    if triangles > MOST_TRIANGLES {
        return Err(format!("it is too large: the limit is {MOST_TRIANGLES} triangles"));
    }
    memory::require(triangles as u64, BYTES_PER_TRIANGLE, "triangles")
}

impl Soup {
    fn add_vertex(&mut self, vertex: [f64; 3]) -> Result<(), String> {
        if !vertex.iter().all(|own| own.is_finite()) {
            return Err(format!("a vertex is {vertex:?}, but must be finite"));
        }
        self.vertices.push(vertex);
        check_count(self.vertices.len() / 3)
    }

    /// Takes the first three of some words.
    fn parse_vertex<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) -> Result<(), String> {
        let mut number = || {
            let word = words.next().ok_or("a vertex needs three numbers")?;
            text::number(word)
                .ok_or_else(|| format!("a vertex has {}, which is not a number", excerpt(word)))
        };
        self.add_vertex([number()?, number()?, number()?])
    }

    /// Adds a polygon, which may be concave. Its vertices must be there.
    fn add_face(&mut self, corners: &[u32]) -> Result<(), String> {
        if let &[a, b, c] = corners {
            self.triangles.push([a, b, c]);
        } else if (4..=MOST_CORNERS).contains(&corners.len()) {
            let points = Vec::from_iter(corners.iter().map(|&n| self.vertices[n as usize]));
            let (mut flat, mut cut) = (Vec::new(), Vec::<u32>::new());
            if earcut::utils3d::project3d_to_2d(&points, points.len(), &mut flat) {
                earcut::Earcut::new().earcut(flat, &[], &mut cut);
            }
            if cut.is_empty() {
                cut = (2..corners.len() as u32).flat_map(|n| [0, n - 1, n]).collect();
            }
            self.triangles
                .extend(cut.as_chunks().0.iter().map(|own| own.map(|n| corners[n as usize])));
        } else {
            return Err(format!(
                "a face has {} corners, but needs from 3 to {MOST_CORNERS}",
                corners.len()
            ));
        }
        check_count(self.triangles.len())
    }
}

/// Tells the format by the file's contents.
fn read_soup(path: &Path) -> Result<Soup, String> {
    let (mut input, mut soup, mut start) = (Input::open(path)?, Soup::default(), Vec::new());
    if crate::ply::is_ply(&mut input) {
        return ply::read(input, &mut soup).map(|()| soup);
    } else if input.starts_with(b"\x93NUMPY") {
        return Err("it is an array: give it as mask:file=… or sdf:file=…".to_owned());
    }
    input.bytes.by_ref().take(84).read_to_end(&mut start).map_err(text::unreadable)?;
    // A binary STL may begin with `solid` too, but its count is below 2²⁷, and so ends in no letter.
    let is_utf_16 = start.starts_with(&[0xff, 0xfe]) || start.starts_with(&[0xfe, 0xff]);
    if let Some(&[a, b, c, d @ 0..8]) = start.get(80..).filter(|_| !is_utf_16) {
        return stl::read_binary(input, u32::from_le_bytes([a, b, c, d]) as usize, &mut soup)
            .map(|()| soup);
    }
    let bytes: Box<dyn BufRead> = Box::new(Cursor::new(start).chain(input.bytes));
    let (mut lines, mut stl) = (Lines::new(Input { bytes, ..input }), None);
    let mut joined = String::new();
    while let Some(line) = lines.next()? {
        let is_stl =
            || line.trim_start().get(..5).is_some_and(|own| own.eq_ignore_ascii_case("solid"));
        let read = match stl.get_or_insert_with(|| is_stl().then(stl::Text::default)) {
            Some(text) => text.read_line(line, &mut soup),
            None => obj::read_line(line, &mut joined, &mut soup),
        };
        read.map_err(|cause| format!("line {}: {cause}", lines.number))?;
    }
    stl.flatten().map_or(Ok(()), stl::Text::finish).map(|()| soup)
}

/// A warning says if it has holes or flipped faces.
pub fn read(path: &Path) -> Result<Mesh> {
    let Soup { vertices, triangles } =
        read_soup(path).map_err(|cause| Failure::file(path, cause))?;
    if triangles.is_empty() {
        return Err(Failure::file(path, "it has no faces, or is not an OBJ, STL or PLY file"));
    }
    let (mesh, [open, flipped]) =
        Mesh::new(&vertices, triangles).map_err(|cause| Failure::file(path, cause))?;
    let findings = [
        (
            open,
            "are open. Holes are closed, and a sheet is a wall. To keep a cup or a pipe hollow, add fill=0",
        ),
        (flipped, "lie between faces that point opposite ways, which changes nothing"),
    ];
    for (count, finding) in findings.into_iter().filter(|own| own.0 > 0) {
        console::warn(format!("{}: {count} of its edges {finding}", path.display()));
    }
    Ok(mesh)
}
