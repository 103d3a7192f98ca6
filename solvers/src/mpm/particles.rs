//! The particles.

use super::Grid;
use super::matrix::{Matrix, identity};
use crate::{Error, Real};

/// Particles, as one array for each property. A tuned transfer reorders them, and
/// [`numbers`](Self::numbers) and [`places`](Self::places) say which is which.
///
/// Positions are measured from the grid's origin, so that f32 keeps its digits far from zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Particles<T, const D: usize> {
    pub(super) positions: Vec<[T; D]>,
    pub(super) velocities: Vec<[T; D]>,
    pub(super) masses: Vec<T>,
    pub(super) volumes: Vec<T>,
    /// APIC's C.
    pub(super) affines: Vec<Matrix<T, D>>,
    /// F_E.
    pub(super) deformations: Vec<Matrix<T, D>>,
    /// J_P.
    pub(super) compactions: Vec<T>,
    /// One number for the material.
    pub(super) histories: Vec<T>,
    pub(super) materials: Vec<u8>,
    numbers: Vec<u32>,
}

impl<T, const D: usize> Default for Particles<T, D> {
    fn default() -> Self {
        Self {
            positions: Vec::new(),
            velocities: Vec::new(),
            masses: Vec::new(),
            volumes: Vec::new(),
            affines: Vec::new(),
            deformations: Vec::new(),
            compactions: Vec::new(),
            histories: Vec::new(),
            materials: Vec::new(),
            numbers: Vec::new(),
        }
    }
}

impl<T: Real, const D: usize> Particles<T, D> {
    /// The most particles.
    pub const MAX: usize = 1 << 28;

    /// Adds an undeformed particle, whose volume is not yet known. It must lie within the bounds.
    pub fn push(
        &mut self,
        grid: &Grid<D>,
        position: [f64; D],
        velocity: [f64; D],
        mass: f64,
    ) -> Result<(), Error> {
        // These keep every product of a transfer within the range of f32.
        if !(1e-24..=1e18).contains(&mass) {
            return Err(Error::value("the mass", mass, "positive, from 1e-24 to 1e18"));
        } else if !velocity.iter().all(|v| v.abs() <= 1e9) {
            return Err(Error::value(
                "the velocity",
                format!("{velocity:?}"),
                "finite, and within 1e9 of zero",
            ));
        } else if !grid.contains(position) {
            let expected = format!(
                "within the bounds, from {:?} to {:?}",
                grid.origin(),
                grid.clamp([f64::MAX; D])
            );
            return Err(Error::value("the position", format!("{position:?}"), expected));
        } else if self.len() == Self::MAX {
            return Err(Error::TooLarge {
                what: "the set of particles".to_owned(),
                limit: Self::MAX.to_string(),
            });
        }
        self.numbers.push(self.len() as u32);
        self.positions.push(std::array::from_fn(|a| {
            T::of((position[a] - grid.origin()[a]).clamp(0.0, grid.size()[a]))
        }));
        self.velocities.push(velocity.map(T::of));
        self.masses.push(T::of(mass));
        self.volumes.push(T::zero());
        self.affines.push([[T::zero(); D]; D]);
        self.deformations.push(identity());
        self.compactions.push(T::one());
        self.histories.push(T::zero());
        self.materials.push(0);
        Ok(())
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each particle's identifier: how many were pushed before it.
    pub fn numbers(&self) -> &[u32] {
        &self.numbers
    }

    /// Each particle's current index, in the order in which they were pushed.
    pub fn places(&self) -> Vec<usize> {
        places(&self.numbers)
    }

    /// The positions, from the grid's origin.
    pub fn positions(&self) -> &[[T; D]] {
        &self.positions
    }

    /// The velocities v.
    pub fn velocities(&self) -> &[[T; D]] {
        &self.velocities
    }

    /// The masses m.
    pub fn masses(&self) -> &[T] {
        &self.masses
    }

    /// The undeformed volumes, which are zero where not yet known.
    pub fn volumes(&self) -> &[T] {
        &self.volumes
    }

    /// The volumes, to set where they are known.
    pub fn volumes_mut(&mut self) -> &mut [T] {
        &mut self.volumes
    }

    /// The gradient of the velocity that APIC and MLS carry, by rows.
    pub fn affines(&self) -> &[[[T; D]; D]] {
        &self.affines
    }

    /// The [`affines`](Self::affines), to set.
    pub fn affines_mut(&mut self) -> &mut [[[T; D]; D]] {
        &mut self.affines
    }

    /// The elastic part of the deformation gradient, by rows.
    pub fn deformations(&self) -> &[[[T; D]; D]] {
        &self.deformations
    }

    /// J_P, the determinant of the plastic part: below 1 where packed, and above 1 where torn.
    pub fn compactions(&self) -> &[T] {
        &self.compactions
    }

    /// The index of each particle's material in [`SolidSettings`](super::SolidSettings), at first 0.
    pub fn materials(&self) -> &[u8] {
        &self.materials
    }

    /// The [`materials`](Self::materials), to set.
    pub fn materials_mut(&mut self) -> &mut [u8] {
        &mut self.materials
    }

    /// Moves particle `order[n]` to place n, in place, and leaves `order` as 0, 1, 2, ….
    pub(super) fn permute(&mut self, order: &mut [u32]) {
        for first in 0..order.len() {
            // Each cycle is followed once.
            let (mut a, mut b) =
                (first, std::mem::replace(&mut order[first], first as u32) as usize);
            while b != first {
                self.positions.swap(a, b);
                self.velocities.swap(a, b);
                self.masses.swap(a, b);
                self.volumes.swap(a, b);
                self.affines.swap(a, b);
                self.deformations.swap(a, b);
                self.compactions.swap(a, b);
                self.histories.swap(a, b);
                self.materials.swap(a, b);
                self.numbers.swap(a, b);
                (a, b) = (b, std::mem::replace(&mut order[b], b as u32) as usize);
            }
        }
    }
}

/// Inverts a permutation: entry n of the result is the index of n in `numbers`.
pub(crate) fn places(numbers: &[u32]) -> Vec<usize> {
    let mut places = vec![0; numbers.len()];
    numbers.iter().enumerate().for_each(|(place, &number)| places[number as usize] = place);
    places
}
