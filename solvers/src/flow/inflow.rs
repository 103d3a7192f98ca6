//! The compatibility condition: inflow through the sides must be able to leave.

use super::FlowSettings;
use crate::Error;
use crate::grid::{Cell, Side};
use crate::poisson::Operator;

/// Refuses a sealed region with a net inflow or outflow through its sides: no pressure can make
/// that flow incompressible.
pub(super) fn check(operator: &Operator, settings: &FlowSettings) -> Result<(), Error> {
    let Some(domain) = operator.domain() else { return Ok(()) };
    let shape = domain.shape();
    let inward = |axis: usize, end: usize| match domain.sides()[axis][end] {
        Side::Closed => settings.side_velocities[axis][end][axis] * [1.0, -1.0][end],
        _ => 0.0,
    };
    let sides = || (0..shape.dimensions()).flat_map(|axis| [(axis, 0), (axis, 1)]);
    if sides().all(|(axis, end)| inward(axis, end) == 0.0) {
        return Ok(());
    }
    for region in operator.regions().each() {
        let (mut net, mut gross, mut first) = (0.0, 0.0, None);
        for at in
            region.filter(|&cell| domain.cell(cell) == Cell::Fluid).map(|cell| shape.position(cell))
        {
            for (axis, end) in
                sides().filter(|&(axis, end)| at[axis] == end * (shape.size()[axis] - 1))
            {
                let is_blowing = inward(axis, end) != 0.0;
                let speed = if is_blowing {
                    settings.blowing(domain, [axis, end], at) * [1.0, -1.0][end]
                } else {
                    0.0
                };
                (net, gross) = (net + speed, gross + speed.abs());
                first = first.or((speed != 0.0).then_some(at));
            }
        }
        if let Some(at) = first.filter(|_| net.abs() > 1e-6 * gross) {
            let (flow, opening) =
                if net > 0.0 { ("inflow", "outlet") } else { ("outflow", "inlet") };
            let reason = format!(
                "the moving sides give a net {flow} to the sealed region around cell {:?}, which has \
                 no {opening}. Open one of its sides, or blow as much out as in",
                &at[..shape.dimensions()]
            );
            return Err(Error::NoSolution { reason });
        }
    }
    Ok(())
}
