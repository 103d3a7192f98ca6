//! One frame of particles, for ParaView (legacy VTK) or Blender (PLY). Both are binary, in f32.

use std::io::{self, Write};

use eddylab_solvers::Real;
use eddylab_solvers::mpm::Particles;

/// x, y, z, vx, vy, vz, mass, compaction, and the index of the material.
pub type Row = [f32; 9];

/// The particles in their original order, so that each keeps its row from frame to frame. The
/// grid's origin must be zero.
pub fn rows<T: Real, const D: usize>(particles: &Particles<T, D>) -> Vec<Row> {
    let row = |p: usize| {
        let (mut row, narrow) = ([0.0; 9], |value: T| value.wide() as f32);
        row[..D].copy_from_slice(&particles.positions()[p].map(narrow));
        row[3..3 + D].copy_from_slice(&particles.velocities()[p].map(narrow));
        row[8] = particles.materials()[p].into();
        row[6..8].copy_from_slice(&[particles.masses()[p], particles.compactions()[p]].map(narrow));
        row
    };
    particles.places().into_iter().map(row).collect()
}

pub fn write_ply(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", rows.len())?;
    for name in ["x", "y", "z", "vx", "vy", "vz", "mass", "compaction", "material"] {
        writeln!(out, "property float {name}")?;
    }
    writeln!(out, "end_header")?;
    out.write_all(&Vec::from_iter(rows.as_flattened().iter().flat_map(|value| value.to_le_bytes())))
}

pub fn write_vtk(out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    let count = rows.len();
    let columns = |columns: std::ops::Range<usize>| {
        rows.iter()
            .flat_map(|row| &row[columns.clone()])
            .flat_map(|value| value.to_be_bytes())
            .collect()
    };
    let sections: [(String, Vec<u8>); 7] = [
        (format!("POINTS {count} float"), columns(0..3)),
        (
            format!("CELLS {count} {}", 2 * count),
            (0..count as u32).flat_map(|n| [1, n]).flat_map(u32::to_be_bytes).collect(),
        ),
        (format!("CELL_TYPES {count}"), 1_u32.to_be_bytes().repeat(count)),
        (format!("POINT_DATA {count}\nVECTORS velocity float"), columns(3..6)),
        ("SCALARS compaction float 1\nLOOKUP_TABLE default".to_owned(), columns(7..8)),
        (format!("FIELD attributes 2\nmass 1 {count} float"), columns(6..7)),
        (format!("material 1 {count} float"), columns(8..9)),
    ];
    write_sections(out, "particles", sections)
}

/// A legacy VTK file of an unstructured grid, from each section's heading and bytes.
pub(super) fn write_sections(
    out: &mut dyn Write,
    title: &str,
    sections: impl IntoIterator<Item = (String, Vec<u8>)>,
) -> io::Result<()> {
    write!(out, "# vtk DataFile Version 3.0\neddylab {title}\nBINARY\nDATASET UNSTRUCTURED_GRID")?;
    for (heading, bytes) in sections {
        writeln!(out, "\n{heading}")?;
        out.write_all(&bytes)?;
    }
    writeln!(out)
}
