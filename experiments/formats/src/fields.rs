//! One frame of a flow, for ParaView: binary legacy VTK, in f32 and box units.

use std::io::{self, Write};

use eddylab_solvers::Real;
use eddylab_solvers::flow::Flow;

pub fn write_vtk<T: Real>(out: &mut dyn Write, flow: &Flow<T>) -> io::Result<()> {
    let (system, shape) = (flow.pressure(), flow.domain().shape());
    let (h, cells, [nx, ny, nz]) = (1.0 / shape.longest() as f64, shape.cells(), shape.size());
    let depth = if shape.dimensions() == 3 { nz + 1 } else { 1 };
    writeln!(out, "# vtk DataFile Version 3.0\neddylab fields\nBINARY\nDATASET STRUCTURED_POINTS")?;
    writeln!(
        out,
        "DIMENSIONS {} {} {depth}\nORIGIN 0 0 0\nSPACING {h} {h} {h}\nCELL_DATA {cells}",
        nx + 1,
        ny + 1
    )?;
    let mut speeds = [(); 3].map(|()| vec![T::zero(); cells]);
    (0..shape.dimensions()).for_each(|axis| flow.velocity().centre(axis, &mut speeds[axis]));
    let mut array = |heading: String, values: &mut dyn Iterator<Item = f64>| {
        writeln!(out, "{heading}")?;
        out.write_all(&Vec::from_iter(values.flat_map(|value| (value as f32).to_be_bytes())))?;
        writeln!(out)
    };
    let mut vectors = (0..cells).flat_map(|cell| speeds.each_ref().map(|own| own[cell].wide() * h));
    array("VECTORS velocity float".to_owned(), &mut vectors)?;
    let heading = |name: &str| format!("{name} 1 {cells} float");
    let first = format!("FIELD attributes {}\n{}", 2 + flow.fields().count(), heading("pressure"));
    array(first, &mut system.solution().iter().map(|pressure| pressure.wide() * h * h))?;
    let kinds = system.operator().domain().unwrap_or(flow.domain());
    array(heading("kind"), &mut (0..cells).map(|cell| f64::from(kinds.cell(cell) as u8)))?;
    flow.fields().try_for_each(|(name, values)| {
        array(heading(name), &mut values.iter().map(|value| value.wide()))
    })
}
