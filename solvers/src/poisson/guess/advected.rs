//! The warm start of Kim, Song and Ko: the last pressure, advected.

use super::history::FromHistory;
use super::{Guess, GuessMethod};
use crate::Real;
use crate::advection::{Advection, Advector};
use crate::entry::Entry;
use crate::poisson::gpu_form::GpuGuess;

/// x = pₙ advected by the flow (Kim, Song and Ko, "Interactive Fluid Simulation Method for Mobile
/// Device"). It always uses that paper's semi-Lagrangian scheme, whichever the flow uses. Where the
/// problem has no motion, this is `previous`.
pub(crate) struct Advected;

impl Advected {
    pub const ENTRY: Entry =
        Entry::new("advected", "Starts from the last pressure, carried by the flow")
            .citing("Kim, Song and Ko");
}

impl GuessMethod for Advected {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        FromHistory::boxed(1, |pressures, problem, cpu| {
            let (operator, motion, x) = problem.motion_and_solution();
            match operator.domain().zip(motion) {
                Some((domain, motion)) if domain.shape() == motion.velocity.shape() => {
                    let mut advector = Advector::new(Advection::default());
                    advector.advect_field(cpu, ((domain, None), None), motion, &pressures[0], x);
                }
                _ => x.copy_from_slice(&pressures[0]),
            }
        })
    }

    fn on_gpu(&self) -> Option<GpuGuess> {
        Some(GpuGuess::Advected)
    }
}
