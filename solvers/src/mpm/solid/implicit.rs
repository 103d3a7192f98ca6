//! The semi-implicit update of the grid.
//!
//! It is Newmark's method, (M + β Δt² H) Δv = Δt f, with a cheap bound on the stiffness in place of
//! the Hessian H: selective mass scaling (Olovsson, Simonsson and Unosson 2005). The forces f are
//! the material's own, so any material works, and what is at rest stays so. The bound is a lattice
//! of springs along the edges and the face diagonals of the cells. No rigid motion stretches them,
//! so momentum and angular momentum are kept. An iteration visits nodes, and no particles.
//!
//! The solve is Chebyshev's iteration, and each iterate is collided, so contact and friction are
//! solved with it. Its polynomial is exact for rigid motion.

use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;
use std::sync::atomic::{AtomicU32, Ordering};

use super::collisions::Contact;
use crate::Real;
use crate::mpm::Transfer;
use crate::mpm::transfer::exchange::{MASS, Node};
use crate::mpm::transfer::{CHUNK, inverse_mass};

/// The iterations over the root of the largest eigenvalue. No mode is then off by more than 16%.
const ITERATIONS: f64 = 1.5;
/// The springs' shear modulus over the P-wave modulus. A half covers any shear modulus, and 0.6
/// any bulk modulus.
const SHEAR: f64 = 0.6;
/// Newmark's β, of which a quarter is the least that is stable, and how much stiffer than its lighter
/// node a spring may be. ∇w pulls harder on a light node than the weights of least squares do. With
/// half of these values, an elastic column gains energy.
const LEAST_SQUARES: [f64; 2] = [0.35, 4.0];
const GRADIENT: [f64; 2] = [0.6, 8.0];
/// A node is as much work as this many cells of a Poisson sweep, for the choice of threads.
const WORK: usize = 16;

/// The first four are those of 2D.
const DIRECTIONS: [[isize; 3]; 9] = [
    [1, 0, 0],
    [0, 1, 0],
    [1, 1, 0],
    [1, -1, 0],
    [0, 0, 1],
    [1, 0, 1],
    [1, 0, -1],
    [0, 1, 1],
    [0, 1, -1],
];

/// A node's springs, forwards and backwards along each direction.
#[derive(Clone, Copy)]
struct Springs<T> {
    ends: [[u32; 2]; 9],
    /// β Δt² k over the node's mass.
    weights: [[T; 2]; 9],
}

/// The system on the nodes that are too stiff for an explicit step, and its scratch space.
pub(super) struct System<T> {
    /// For each node of the field, its row, or `u32::MAX`.
    rows: Vec<u32>,
    /// For each row, its node, and the part of Σ w V (λ + 2μ) Δt² that is not stable.
    nodes: Vec<(usize, T)>,
    springs: Vec<Springs<T>>,
    /// A bound on the eigenvalues of I + β Δt² M⁻¹ H, of which the least is 1.
    largest: f64,
    /// For each row, the velocity before the forces.
    before: Vec<Node<T>>,
    vectors: [Vec<Node<T>>; 3],
}

impl<T: Real> Default for System<T> {
    fn default() -> Self {
        let (rows, nodes, springs, before, vectors) = Default::default();
        Self { rows, nodes, springs, largest: 1.0, before, vectors }
    }
}

impl<T: Real> System<T> {
    /// `stiffnesses` has Σ w V (λ + 2μ) in place of each mass. A wave may go `stable` metres in an
    /// explicit step.
    pub fn assemble<const D: usize>(
        &mut self,
        transfer: &Transfer<T, D>,
        stiffnesses: &[Node<T>],
        time_step: f64,
        stable: f64,
    ) {
        self.rows.clear();
        self.nodes.clear();
        self.before.clear();
        for (number, (node, stiffness)) in transfer.field.iter().zip(stiffnesses).enumerate() {
            let excess = stiffness[MASS] * T::of(time_step * time_step)
                - node[MASS] * T::of(stable * stable);
            let is_stiff = excess > T::zero() && inverse_mass(node) > T::zero();
            self.rows.push(if is_stiff { self.nodes.len() as u32 } else { u32::MAX });
            self.nodes.extend(is_stiff.then_some((number, excess)));
            self.before.extend(is_stiff.then_some(*node));
        }
        let [beta, surface] =
            if transfer.settings.properties().is_least_squares { LEAST_SQUARES } else { GRADIENT };
        let (spacing, surface) = (transfer.grid.spacing(), T::of(surface));
        let constants = DIRECTIONS.map(|own| {
            let parts = own.iter().filter(|&&step| step != 0).count() as f64;
            let squared = (0..D).map(|a| (own[a] as f64 * spacing[a]).powi(2)).sum::<f64>();
            // An isotropic lattice in 2D has edges twice as stiff as its diagonals.
            let edge = if D == 2 && parts == 1.0 { 2.0 } else { 1.0 };
            T::of(beta * SHEAR * edge * parts / squared)
        });
        let (Self { rows, nodes, springs, before, .. }, units, largest) =
            (&mut *self, units::<T, D>(spacing), AtomicU32::new(0));
        springs.resize(nodes.len(), Springs { ends: [[0; 2]; 9], weights: [[T::zero(); 2]; 9] });
        transfer.cpu.for_each(
            WORK * nodes.len(),
            springs.chunks_mut(CHUNK).enumerate(),
            |(chunk, springs)| {
                let offsets: [[[isize; D]; 2]; 9] =
                    DIRECTIONS.map(|own| [1, -1].map(|sign| from_fn(|a| sign * own[a])));
                let (offsets, mut others) = (offsets[..directions(D)].as_flattened(), [None; 18]);
                let mut most = T::zero();
                for (row, springs) in (chunk * CHUNK..).zip(springs) {
                    let (number, own) = nodes[row];
                    let lightness = before[row][MASS].recip();
                    transfer.exchange.neighbours(number, offsets, &mut others);
                    for (n, other) in others[..offsets.len()].iter().enumerate() {
                        let other = other.map(|own| rows[own]).filter(|&own| own != u32::MAX);
                        // A light node's springs stay in proportion to its mass, which bounds the eigenvalues.
                        let theirs = other.map_or(T::zero(), |own| nodes[own as usize].1);
                        springs.weights[n / 2][n % 2] = constants[n / 2]
                            * lightness
                            * own.max(theirs).min(surface * own.min(theirs));
                        springs.ends[n / 2][n % 2] = other.unwrap_or(row as u32);
                    }
                    // Gershgorin's bound on the node's own block, which is at least half of any eigenvalue.
                    let entry = |a: usize, b: usize| {
                        (0..directions(D)).fold(T::zero(), |sum, n| {
                            sum + (springs.weights[n][0] + springs.weights[n][1])
                                * units[n][a]
                                * units[n][b]
                        })
                    };
                    most = (0..D)
                        .map(|a| (0..D).fold(T::zero(), |sum, b| sum + entry(a, b).abs()))
                        .fold(most, T::max);
                }
                largest.fetch_max((most.wide() as f32).to_bits(), Ordering::Relaxed);
            },
        );
        self.largest = 1.0 + 2.0 * f64::from(f32::from_bits(largest.into_inner())).clamp(1e-3, 1e4);
    }

    /// Replaces the velocities of an explicit step with no collisions, which are in the field.
    pub fn solve<const D: usize>(
        &mut self,
        transfer: &mut Transfer<T, D>,
        contacts: &[Contact<D>],
    ) {
        let Self { rows, nodes, springs, largest, before, vectors: [explicit, change, other] } =
            self;
        let (cpu, field, units) =
            (&transfer.cpu, &mut transfer.field, units::<T, D>(transfer.grid.spacing()));
        explicit.clear();
        explicit.extend(
            nodes.iter().zip(&*before).map(|(&(n, _), own)| from_fn(|a| field[n][a] - own[a])),
        );
        for vector in [&mut *change, other] {
            vector.clear();
            vector.resize(nodes.len(), [T::zero(); 4]);
        }
        // The interval starts just below 1, so that the polynomial's first root is there.
        let iterations = (ITERATIONS * largest.sqrt()).ceil();
        let radius = (*largest - 1.0) / (1.0 + (FRAC_PI_2 / iterations).cos());
        let (middle, mut rho) = (*largest - radius, 0.0);
        for iteration in 0..iterations as usize {
            let last = rho;
            rho =
                if iteration == 0 { radius / middle } else { 1.0 / (2.0 * middle / radius - last) };
            let [inertia, gain] =
                [rho * last, if iteration == 0 { 1.0 / middle } else { 2.0 * rho / radius }]
                    .map(T::of);
            let x = &*change;
            cpu.for_each(WORK * x.len(), other.chunks_mut(CHUNK).enumerate(), |(chunk, olders)| {
                for (row, older) in (chunk * CHUNK..).zip(olders) {
                    let product = multiply::<T, D>(&springs[row], &units, x, &x[row]);
                    *older = from_fn(|a| {
                        x[row][a]
                            + inertia * (x[row][a] - older[a])
                            + gain * (explicit[row][a] - product[a])
                    });
                }
            });
            std::mem::swap(change, other);
            for (contact, row) in contacts.iter().map(|own| (own, rows[own.node] as usize)) {
                let Some(own) = change.get_mut(row) else { continue };
                let mut velocity = from_fn(|a| (before[row][a] + own[a]).wide());
                contact.apply(&mut velocity);
                (0..D).for_each(|a| own[a] = T::of(velocity[a] - before[row][a].wide()));
            }
        }
        for ((&(n, _), before), change) in nodes.iter().zip(&*before).zip(&*change) {
            (0..D).for_each(|a| field[n][a] = before[a] + change[a]);
        }
        for contact in contacts.iter().filter(|own| rows[own.node] == u32::MAX) {
            let mut velocity = from_fn(|a| field[contact.node][a].wide());
            contact.apply(&mut velocity);
            (0..D).for_each(|a| field[contact.node][a] = T::of(velocity[a]));
        }
    }
}

const fn directions(dimensions: usize) -> usize {
    dimensions * dimensions
}

/// The directions as unit vectors, on cells of some size.
fn units<T: Real, const D: usize>(spacing: [f64; D]) -> [Node<T>; 9] {
    DIRECTIONS.map(|own| {
        let length = (0..D).map(|a| own[a] as f64 * spacing[a]).fold(f64::MIN_POSITIVE, f64::hypot);
        from_fn(|a| if a < D { T::of(own[a] as f64 * spacing[a] / length) } else { T::zero() })
    })
}

/// One row of (I + β Δt² M⁻¹ H) x.
#[inline(always)]
fn multiply<T: Real, const D: usize>(
    springs: &Springs<T>,
    units: &[Node<T>; 9],
    x: &[Node<T>],
    own: &Node<T>,
) -> Node<T> {
    let mut sum = *own;
    for n in 0..directions(D) {
        let ([ahead, behind], [front, back]) = (
            [&x[springs.ends[n][0] as usize], &x[springs.ends[n][1] as usize]],
            springs.weights[n],
        );
        let axes = || (0..D).filter(|&a| DIRECTIONS[n][a] != 0);
        let part =
            |a: usize| units[n][a] * (front * (own[a] - ahead[a]) + back * (own[a] - behind[a]));
        let tension = axes().map(part).fold(-T::zero(), |sum, own| sum + own);
        axes().for_each(|a| sum[a] += tension * units[n][a]);
    }
    sum
}
