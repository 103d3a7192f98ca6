//! The colliders of one frame as a triangle mesh, to open beside the particles.

use std::array::from_fn;
use std::io::{self, Write};

use eddylab_solvers::mpm::{Collider, Grid};
use fast_surface_nets::ndshape::{RuntimeShape, Shape};
use fast_surface_nets::{SurfaceNetsBuffer, surface_nets};

use super::frames::write_sections;

/// The most samples along the box's longest side, in 2D and in 3D.
const MOST_SAMPLES: [f64; 2] = [512.0, 128.0];

#[derive(Default)]
pub struct ColliderMesh {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl ColliderMesh {
    /// The parts of the colliders that are within the box at some time, by surface nets (Gibson
    /// 1998). In 2D they are a cell deep. The grid's origin must be zero.
    pub fn new<const D: usize>(grid: &Grid<D>, colliders: &[Collider<D>], time: f64) -> Self {
        let (cell, mut mesh) = (grid.spacing()[0], Self::default());
        let step =
            (cell / 2.0).max(grid.size().into_iter().fold(0.0, f64::max) / MOST_SAMPLES[D - 2]);
        let bounds: [[f64; 2]; 3] =
            from_fn(|a| grid.size().get(a).map_or([-cell / 2.0, cell / 2.0], |&side| [0.0, side]));
        let shape = RuntimeShape::<u32, 3>::new(
            bounds.map(|[low, high]| ((high - low) / step).ceil() as u32 + 4),
        );
        let place = |at: [f32; 3]| -> [f64; 3] {
            from_fn(|a| bounds[a][0] + step * (f64::from(at[a]) - 1.5))
        };
        for collider in colliders.iter().map(|own| own.at(time)) {
            // The surface is found a little way out, where even a thin wall has samples inside.
            let distances = |at: [f64; 3]| {
                let beyond = (0..3)
                    .map(|a| (bounds[a][0] - at[a]).max(at[a] - bounds[a][1]))
                    .fold(f64::MIN, f64::max);
                [collider.distance(from_fn(|a| at[a])).0 - 0.9 * step, beyond]
            };
            let sample = |n: u32| {
                distances(place(shape.delinearize(n).map(|n| n as f32)))
                    .into_iter()
                    .fold(f64::MIN, f64::max) as f32
            };
            let (samples, mut net) =
                (Vec::from_iter((0..shape.size()).map(sample)), SurfaceNetsBuffer::default());
            surface_nets(
                &samples,
                &shape,
                [0; 3],
                shape.as_array().map(|count| count - 1),
                &mut net,
            );
            let first = mesh.vertices.len() as u32;
            mesh.triangles.extend(
                net.indices.as_chunks().0.iter().map(|own: &[u32; 3]| own.map(|n| first + n)),
            );
            mesh.vertices.extend(net.positions.into_iter().map(place).map(|at| {
                let (distance, normal) = collider.distance(from_fn(|a| at[a]));
                from_fn(|a| {
                    (at[a] - distance.max(0.0) * normal.get(a).unwrap_or(&0.0))
                        .clamp(bounds[a][0], bounds[a][1]) as f32
                })
            }));
        }
        mesh
    }

    pub fn write_ply(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "ply\nformat binary_little_endian 1.0\nelement vertex {}",
            self.vertices.len()
        )?;
        writeln!(out, "property float x\nproperty float y\nproperty float z")?;
        writeln!(
            out,
            "element face {}\nproperty list uchar uint vertex_indices\nend_header",
            self.triangles.len()
        )?;
        let faces = self
            .triangles
            .iter()
            .flat_map(|own| [3].into_iter().chain(own.iter().flat_map(|n| n.to_le_bytes())));
        out.write_all(&Vec::from_iter(
            self.vertices.as_flattened().iter().flat_map(|own| own.to_le_bytes()).chain(faces),
        ))
    }

    pub fn write_vtk(&self, out: &mut dyn Write) -> io::Result<()> {
        const TRIANGLE: u32 = 5;
        let (points, count) = (
            self.vertices.as_flattened().iter().flat_map(|own| own.to_be_bytes()),
            self.triangles.len(),
        );
        let cells =
            self.triangles.iter().flat_map(|&[a, b, c]| [3, a, b, c]).flat_map(u32::to_be_bytes);
        let sections = [
            (format!("POINTS {} float", self.vertices.len()), points.collect()),
            (format!("CELLS {count} {}", 4 * count), cells.collect()),
            (format!("CELL_TYPES {count}"), TRIANGLE.to_be_bytes().repeat(count)),
        ];
        write_sections(out, "colliders", sections)
    }
}
