//! The usual warm start.

use super::history::FromHistory;
use super::{Guess, GuessMethod};
use crate::entry::{Entry, Options};
use crate::poisson::gpu_form::{GpuGuess, combination};
use crate::{Error, Real};

/// x = s pₙ. A scale s below 1 damps the oscillation that capped solves feed back into the flow.
pub(crate) struct Previous {
    scale: f64,
}

impl Previous {
    pub const ENTRY: Entry = Entry::new("previous", "Starts from the last frame's pressure")
        .with_options(&[("scale", "a factor in (0, 2) on that pressure; default 1")]);
    pub const UNSCALED: Self = Self { scale: 1.0 };

    pub fn new(options: &Options) -> Result<Self, Error> {
        Ok(options.between("scale", 0.0, 2.0)?.map_or(Self::UNSCALED, |scale| Self { scale }))
    }
}

impl GuessMethod for Previous {
    fn begin<T: Real>(&self) -> Box<dyn Guess<T>> {
        let scale = T::of(self.scale);
        FromHistory::boxed(1, move |pressures: &[Vec<T>], problem, cpu| {
            cpu.update_with(problem.solution_mut(), &pressures[0], |_, last| scale * last);
        })
    }

    fn on_gpu(&self) -> Option<GpuGuess> {
        Some(GpuGuess::Fixed(vec![combination(&[self.scale])]))
    }
}
