//! The vertices of a PLY file, as particles.

use super::columns::Columns;
use super::{BYTES_EACH, Sink};
use crate::ply::Ply;
use crate::{Input, memory};

pub(super) fn read(input: Input, dimensions: usize, take: &mut Sink) -> Result<Columns, String> {
    let file = Ply::open(input)?;
    let vertex = file
        .header
        .elements
        .get("vertex")
        .ok_or("there are no particles: it has no `vertex` element")?;
    let columns = Columns::new(vertex.properties.keys().cloned().collect(), dimensions, true)?;
    memory::require(vertex.count as u64, BYTES_EACH, "particles")?;
    file.read(&["vertex"], &mut |kind, row| {
        if kind == "vertex" { take(&columns, &row.values) } else { Ok(()) }
    })?;
    Ok(columns)
}
