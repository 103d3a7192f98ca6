//! The vertices and the faces of a PLY file.

use super::{Soup, check_count};
use crate::Input;
use crate::ply::Ply;

pub(super) fn read(input: Input, soup: &mut Soup) -> Result<(), String> {
    let file = Ply::open(input)?;
    let element = |name: &str| {
        file.header.elements.get(name).ok_or(format!("it is no mesh: it has no `{name}` element"))
    };
    let (vertex, faces) = (element("vertex")?, element("face")?.count);
    check_count(faces.max(vertex.count / 3))?;
    let column = |name: &str| {
        vertex
            .properties
            .keys()
            .position(|own| own.eq_ignore_ascii_case(name))
            .ok_or(format!("its vertices have no `{name}`"))
    };
    let columns = [column("x")?, column("y")?, column("z")?];
    file.read(&["vertex", "face"], &mut |kind, row| match (kind, soup.vertices.len()) {
        ("vertex", _) => soup.add_vertex(columns.map(|n| row.values[n])),
        ("face", count) => match row
            .list
            .iter()
            .find(|own| own.fract() != 0.0 || !(0.0..count as f64).contains(*own))
        {
            Some(index) => Err(format!(
                "it has the corner {index}, which is not one of the {count} vertices before it"
            )),
            None => soup.add_face(&Vec::from_iter(row.list.iter().map(|&own| own as u32))),
        },
        _ => Ok(()),
    })
}
