//! The scaled residual, for operators whose rows differ greatly in size.
//!
//! For those, ‖r‖ is dominated by the largest rows. Dividing each row by its diagonal cures that,
//! with one exception: x in a good conductor inside a poor one can be off by a constant, and hardly
//! change any row (Vuik, Segal and Meijerink 1999). So the rows of each such *island* are also
//! added up, and divided by the conductance out of it.

use super::Operator;
use super::sets::Sets;
use crate::Real;
use crate::real::{norm_of, sum_pairs};

/// Up to this ratio between the largest and the smallest coefficient, rows count as one size.
const EVEN: f64 = 32.0;

/// A link below this share of the larger of its two diagonals is weak.
const WEAK: f64 = 1e-3;

/// S, which takes a residual to the units of x. Multiplying rows of the system by anything leaves
/// S r as it is.
#[derive(Debug)]
pub(super) struct RowScaling {
    /// 1 / diagonal, and 0 for an empty row.
    gains: Vec<f64>,
    islands: Vec<Island>,
}

#[derive(Debug, Default)]
struct Island {
    unknowns: Vec<u32>,
    /// The conductance out of the island: the sum of its block of the standard form.
    outflow: f64,
}

impl RowScaling {
    /// `None` if the relative residual serves as well.
    pub fn of(operator: &Operator) -> Option<Self> {
        if operator
            .domain()
            .is_some_and(|domain| domain.is_empty_box() || domain.contrast() <= EVEN)
        {
            return None;
        }
        let (diagonal, islands) = (operator.diagonal(), islands(operator.standard_form()));
        let sizes = || diagonal.iter().map(|d| d.abs()).filter(|&d| d > 0.0);
        let is_even = sizes().fold(0.0, f64::max) <= EVEN * sizes().fold(f64::INFINITY, f64::min);
        if is_even
            && islands.is_empty()
            && operator.row_factors().iter().all(|factor| factor.abs() == 1.0)
        {
            return None;
        }
        let gains = diagonal.iter().map(|&d| if d == 0.0 { d } else { d.recip() }).collect();
        Some(Self { gains, islands })
    }

    #[cfg(feature = "cholesky")]
    pub fn has_islands(&self) -> bool {
        !self.islands.is_empty()
    }

    /// ‖S v‖₂.
    pub fn norm<T: Real>(&self, operator: &Operator, values: &[T]) -> f64 {
        let (gain, factors) = (operator.gain(), operator.row_factors());
        let term = |i: usize| gain * factors.get(i).unwrap_or(&1.0) * values[i].wide();
        let levels = Vec::from_iter(self.islands.iter().map(|Island { unknowns, outflow }| {
            let sum = sum_pairs(unknowns, unknowns, |i, _| term(i as usize));
            sum / outflow * (unknowns.len() as f64).sqrt()
        }));
        norm_of(values, &self.gains, |value, gain| value.wide() * gain).hypot(norm_of(
            &levels,
            &levels,
            |level, _| level,
        ))
    }
}

/// The parts that strong links hold together, and that only weak ones join to the air or the rest.
fn islands(operator: &Operator) -> Vec<Island> {
    let (diagonal, count) = (operator.diagonal(), operator.unknowns());
    // Set 0 stands for the air, and set i + 1 for unknown i.
    let mut sets = Sets::new(count + 1);
    operator.for_conductances(&mut |i, beyond, conductance| {
        if conductance.abs() >= WEAK * beyond.map_or(diagonal[i], |j| diagonal[i].max(diagonal[j]))
        {
            sets.join(i + 1, beyond.map_or(0, |j| j + 1));
        }
    });
    // A single unknown is no island: its own scaled row already covers it.
    let (mut islands, mut numbers) = (Vec::<Island>::new(), vec![u32::MAX; count + 1]);
    for i in 0..count {
        let root = sets.root(i + 1);
        if root != 0 && root != i + 1 {
            if numbers[root] == u32::MAX {
                numbers[root] = islands.len() as u32;
                islands.push(Island { unknowns: vec![root as u32 - 1], outflow: 0.0 });
            }
            numbers[i + 1] = numbers[root];
            islands[numbers[root] as usize].unknowns.push(i as u32);
        }
    }
    operator.for_conductances(&mut |i, beyond, conductance| {
        let leaves = beyond.is_none_or(|j| numbers[j + 1] != numbers[i + 1]);
        if let Some(island) = islands.get_mut(numbers[i + 1] as usize).filter(|_| leaves) {
            island.outflow += conductance;
        }
    });
    // An island with no conductance out of it is sealed, so its constant is arbitrary.
    islands.retain(|island| island.outflow > 1e-14 * diagonal[island.unknowns[0] as usize]);
    islands
}
