//! The scalar fields that are advected with a gas.

use super::{FlowSettings, Matter};
use crate::advection::{Advector, MOST_FIELDS};
use crate::grid::Motion;
use crate::obstacles::barriers::WalledDomain;
use crate::{Cpu, Real};

pub(super) const NAMES: [&str; MOST_FIELDS] =
    ["red", "green", "blue", "temperature", "fuel", "soot"];
pub(super) const TEMPERATURE: usize = 3;
pub(super) const SOOT: usize = 5;

/// Smaller values are flushed to zero. They would decay to denormal numbers, on which some cores
/// are a hundred times slower.
const FLUSH_TO_ZERO: f64 = 1e-12;

/// A value in each cell for each of the [`NAMES`] that the matter has. The others are empty.
#[derive(Debug, Clone)]
pub(super) struct Fields<T> {
    pub values: [Vec<T>; MOST_FIELDS],
    spare: [Vec<T>; MOST_FIELDS],
}

impl<T: Real> Fields<T> {
    pub fn new(cells: usize, settings: &FlowSettings) -> Self {
        let used = match settings.matter {
            Matter::Smoke => 0..TEMPERATURE + usize::from(settings.lift != 0.0),
            Matter::Fire(_) => TEMPERATURE..MOST_FIELDS,
            Matter::Liquid(_) | Matter::TwoFluids { .. } => 0..0,
        };
        let zeros = |n| vec![T::zero(); if used.contains(&n) { cells } else { 0 }];
        Self { values: std::array::from_fn(zeros), spare: std::array::from_fn(zeros) }
    }

    pub fn advect(
        &mut self,
        cpu: &Cpu,
        advector: &mut Advector<T>,
        space: WalledDomain,
        motion: &Motion<T>,
    ) {
        for field in &mut self.values {
            cpu.update(
                field,
                |value| if value.abs() < T::of(FLUSH_TO_ZERO) { T::zero() } else { value },
            );
        }
        std::mem::swap(&mut self.values, &mut self.spare);
        let (from, to) = (self.spare.each_ref(), self.values.each_mut());
        advector.advect_cells(
            cpu,
            space,
            motion,
            from.map(Vec::as_slice),
            to.map(Vec::as_mut_slice),
        );
    }
}
