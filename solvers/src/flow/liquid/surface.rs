//! Where the liquid is, and where its particles have bunched or thinned.

use super::cells_beside;
use crate::grid::{Cell, Domain, Velocity};
use crate::mpm::Spline;
use crate::{Cpu, Real};

/// The least θ, the liquid fraction of the distance to an air cell. It bounds the weights 1 / θ.
const MIN_THETA: f64 = 0.05;
/// The fraction of a cell's excess fill (above 1) that one projection is asked to expel. It is
/// small, because some excess is only the noise of a few particles.
const VOLUME_GAIN: f64 = 0.1;
/// Excess above this is more than noise, and a further `EXTRA_VOLUME_GAIN` of that part is expelled.
const NOISE: f64 = 0.2;
const EXTRA_VOLUME_GAIN: f64 = 0.6;
/// The excess is clamped to this.
const MOST_EXCESS: f64 = 3.0;

/// The surface is where cells are half full. The pressure is zero there, not in the middle of the
/// air cell beyond: the ghost fluid method (Gibou et al. 2002), as a weight on the face between.
///
/// A divergence-free velocity still lets particles bunch, and so lose volume. So their excess
/// enters the pressure system as a divergence (Losasso et al. 2008). No second solve corrects the
/// volume, so a poor pressure solver shows as lost volume.
#[derive(Debug, Clone)]
pub(crate) struct Surface<T> {
    spline: Spline,
    /// The fill of a cell at even steps from a cell above a level surface to a cell below it.
    profile: [f64; 17],
    /// The mass around each cell, as a share of `full_mass`.
    pub fill: Vec<T>,
    /// The mass around each cell if the box were full. It is less near walls and obstacles.
    full_mass: Vec<T>,
}

impl<T: Real> Surface<T> {
    pub fn new(domain: &Domain, spline: Spline) -> Self {
        let zeros = vec![T::zero(); domain.shape().cells()];
        let dimensions = domain.shape().dimensions() as f64;
        let weight = |x: f64| {
            (spline.value(x - 0.5) + spline.value(x + 0.5)) / 2.0
                + (dimensions - 1.0) * spline.value(x)
        };
        let layers = |depth: f64| (0..8).map(move |layer| depth - 0.25 - 0.5 * f64::from(layer));
        let profile = std::array::from_fn(|n| {
            layers(n as f64 / 8.0 - 1.0).map(weight).sum::<f64>() / (2.0 * dimensions)
        });
        let mut new = Self { spline, profile, fill: zeros.clone(), full_mass: zeros };
        new.set_solids(&Cpu::new(), domain);
        new
    }

    /// How far below the surface a cell is, from −1 to 1 cells, by inverting `profile`. The fill is
    /// not linear between two cells, and treating it as linear would slow small waves.
    fn depth(&self, cell: usize) -> f64 {
        let fill = self.fill[cell].wide();
        let above = self.profile.partition_point(|&own| own <= fill).clamp(1, 16);
        let [low, high] = [self.profile[above - 1], self.profile[above]];
        (above as f64 - (high - fill).clamp(0.0, high - low) / (high - low)) / 8.0 - 1.0
    }

    /// The layers of faces beyond the liquid that its particles reach.
    pub fn radius(&self) -> usize {
        self.spline.support().div_ceil(2)
    }

    /// Computes `full_mass`, by rasterising two particles along each axis of every non-solid cell.
    pub fn set_solids(&mut self, cpu: &Cpu, domain: &Domain) {
        let shape = domain.shape();
        let weight = |x: f64| (self.spline.value(x - 0.25) + self.spline.value(x + 0.25)) / 2.0;
        self.full_mass.fill(T::zero());
        for across in 0..shape.dimensions() {
            let open = |cell| f64::from(domain.cell(cell) != Cell::Solid);
            let mut mass = Vec::from_iter((0..shape.cells()).map(open));
            for axis in 0..shape.dimensions() {
                let (layer, mut spread) = (shape.strides()[axis], vec![0.0; mass.len()]);
                let block = layer * shape.size()[axis];
                cpu.for_layers(
                    &mut spread,
                    [layer, shape.size()[axis]],
                    |number, first, spread| {
                        let mass = &mass[number * block..][..block];
                        for cells in -2_isize..=2 {
                            let (x, skip) = (cells as f64, layer * cells.unsigned_abs());
                            let weight = if axis == across {
                                weight(x - 0.5) + weight(x + 0.5)
                            } else {
                                weight(x)
                            };
                            let [to, from] = if cells < 0 {
                                [skip.saturating_sub(first), first.saturating_sub(skip)]
                            } else {
                                [0, first + skip]
                            };
                            let terms = mass.get(from..).unwrap_or_default();
                            spread
                                .iter_mut()
                                .skip(to)
                                .zip(terms)
                                .for_each(|(sum, m)| *sum += weight * m);
                        }
                    },
                );
                mass = spread;
            }
            cpu.update_with(&mut self.full_mass, &mass, |full_mass, mass| full_mass + T::of(mass));
        }
    }

    /// Finds the fill from the mass on the faces.
    pub fn measure(&mut self, cpu: &Cpu, masses: &Velocity<T>) {
        let mut means = vec![T::zero(); self.fill.len()];
        cpu.clear(&mut self.fill);
        for axis in 0..masses.shape().dimensions() {
            masses.centre_on(cpu, axis, &mut means);
            cpu.update_with(&mut self.fill, &means, |sum, mean| sum + (mean + mean));
        }
        cpu.update_with(&mut self.fill, &self.full_mass, |fill, full_mass| {
            fill / full_mass.max(T::of(0.05))
        });
    }

    /// The domain of the pressure system. Also writes the divergence that corrects the volume.
    pub fn domain(
        &self,
        cpu: &Cpu,
        solids: &Domain,
        time_step: f64,
        divergence: &mut [T],
    ) -> Domain {
        let (shape, half) = (solids.shape(), T::of(0.5));
        let mut cells =
            solids.cells().map_or_else(|| vec![Cell::Fluid; shape.cells()], <[Cell]>::to_vec);
        cpu.update_with(&mut cells, &self.fill, |cell, fill| match cell {
            Cell::Fluid if fill >= half => Cell::Fluid,
            Cell::Solid => Cell::Solid,
            _ => Cell::Air,
        });
        let weights = |axis: usize| {
            let (layer, count) = (shape.strides()[axis], shape.size()[axis]);
            let weight = |beside: [Option<usize>; 2]| {
                let [Some(below), Some(above)] = beside else { return 1.0 };
                let [wet, dry] = match [cells[below], cells[above]] {
                    [Cell::Fluid, Cell::Air] => [below, above],
                    [Cell::Air, Cell::Fluid] => [above, below],
                    _ => return 1.0,
                };
                let share = self.depth(wet) / (self.depth(wet) - self.depth(dry)).max(1e-9);
                1.0 / share.clamp(MIN_THETA, 1.0)
            };
            let mut weights = vec![0.0; shape.faces(axis).cells()];
            cpu.for_layers(&mut weights, [layer, count + 1], |block, first, weights| {
                (first..)
                    .zip(weights)
                    .for_each(|(n, own)| *own = weight(cells_beside([layer, count], block, n)));
            });
            cpu.update_with(&mut weights, solids.weights(axis).unwrap_or_default(), |own, open| {
                own * open
            });
            weights
        };
        let weights = (0..shape.dimensions()).map(weights).collect();
        self.add_volume_correction(cpu, solids, &cells, time_step, divergence);
        let domain =
            Domain::closed(shape).with_cells(cells).and_then(|own| own.with_weights(weights));
        domain.expect("the arrays are the grid's, and the weights are bounded")
    }

    /// Cells near the air are rightly less than full, so there only a fill above 1 is corrected.
    fn add_volume_correction(
        &self,
        cpu: &Cpu,
        domain: &Domain,
        cells: &[Cell],
        time_step: f64,
        divergence: &mut [T],
    ) {
        let mut is_shallow = Vec::from_iter(cells.iter().map(|&cell| cell == Cell::Air));
        let mut spare = is_shallow.clone();
        (0..=self.radius()).for_each(|_| domain.dilate(cpu, 1, &mut is_shallow, &mut spare));
        cpu.for_runs(divergence, |first, divergence| {
            for ((divergence, fill), &is_shallow) in
                divergence.iter_mut().zip(&self.fill[first..]).zip(&is_shallow[first..])
            {
                let excess =
                    (fill.wide() - 1.0).clamp(if is_shallow { 0.0 } else { -1.0 }, MOST_EXCESS);
                *divergence = T::of(
                    (VOLUME_GAIN * excess + EXTRA_VOLUME_GAIN * (excess - NOISE).max(0.0))
                        / time_step,
                );
            }
        });
    }
}
