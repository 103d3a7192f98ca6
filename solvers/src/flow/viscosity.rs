//! Implicit viscosity.

use fearless_simd::dispatch;

use super::FlowSettings;
use super::cuts::Cuts;
use super::walls::Walls;
use crate::grid::{Domain, Shape, Side, Velocity};
use crate::{Cpu, Real};

/// The relative residual at which the solve stops.
pub const TOLERANCE: f64 = 1e-3;

/// (I − ν Δt ∇²) u = u*, for each component by conjugate gradients: backward Euler, which is stable
/// at any time step (Stam 1999). The fluid sticks to walls, and feels no stress at open sides.
/// A wall that cuts a cell is at its true distance (Gibou et al. 2002).
#[derive(Debug, Clone)]
pub(super) struct Viscosity<T> {
    systems: Vec<System<T>>,
    /// The residual, the direction, and its product with the matrix.
    vectors: [Vec<T>; 3],
}

/// The linear system of one velocity component.
#[derive(Debug, Clone)]
struct System<T> {
    faces: Shape,
    /// ν Δt / h².
    coupling: T,
    /// Zero on a face that is not an unknown.
    diagonal: Vec<T>,
    /// `(face, term)`: what the walls add to the right-hand side.
    wall_terms: Vec<(u32, T)>,
    /// `(face, neighbour)` across periodic sides.
    wraps: Vec<(u32, u32)>,
    /// `(face, the face that it repeats)` at the far end of a periodic axis.
    repeats: Vec<(u32, u32)>,
}

impl<T: Real> Viscosity<T> {
    pub fn new(
        cpu: &Cpu,
        domain: &Domain,
        settings: &FlowSettings,
        (walls, cuts): (&Walls<T>, &Cuts),
    ) -> Self {
        let system = |(axis, walls): (usize, &Vec<_>)| {
            System::new(cpu, domain, settings, axis, (walls, cuts))
        };
        let systems = walls.faces.iter().enumerate().map(system).collect();
        Self { systems, vectors: Default::default() }
    }

    /// Diffuses the velocity for one step. Wall faces are left at zero.
    pub fn diffuse(&mut self, cpu: &Cpu, velocity: &mut Velocity<T>) {
        for (axis, system) in self.systems.iter().enumerate() {
            self.vectors.iter_mut().for_each(|own| own.resize(system.faces.cells(), T::zero()));
            system.solve(cpu, velocity.component_mut(axis), &mut self.vectors);
        }
    }
}

impl<T: Real> System<T> {
    fn new(
        cpu: &Cpu,
        domain: &Domain,
        settings: &FlowSettings,
        axis: usize,
        (walls, cuts): (&[(u32, T)], &Cuts),
    ) -> Self {
        let (shape, scale) = (domain.shape(), domain.shape().longest() as f64);
        let (faces, coupling) =
            (shape.faces(axis), settings.viscosity * settings.time_step * scale * scale);
        let mut given = vec![None; faces.cells()];
        walls.iter().for_each(|&(face, speed)| given[face as usize] = Some(speed.wide()));
        cuts.covered(axis).for_each(|(face, speed)| given[face] = Some(speed));
        let parts = cpu.map_parts([faces.cells(); 2], &|part| {
            let (mut diagonal, mut wall_terms) = (vec![T::zero(); part.len()], Vec::new());
            let (mut wraps, mut repeats) = (Vec::new(), Vec::new());
            for face in part.clone().filter(|&face| given[face].is_none()) {
                let at = faces.position(face);
                let moved = |along: usize, to: usize| {
                    faces.index(std::array::from_fn(|a| if a == along { to } else { at[a] }))
                };
                if domain.is_periodic(axis) && at[axis] == shape.size()[axis] {
                    repeats.push((face as u32, moved(axis, 0) as u32));
                    continue;
                }
                let mut links = 0.0;
                for (along, end) in (0..2 * shape.dimensions()).map(|n| (n / 2, n % 2)) {
                    let side = domain.sides()[along][end];
                    let last = if side == Side::Periodic { shape } else { faces }.size()[along] - 1;
                    let is_outside = at[along] == end * last;
                    let neighbour = match (is_outside, side) {
                        (true, Side::Open) => continue,
                        (true, Side::Closed) => None,
                        (true, Side::Periodic) => Some(moved(along, (1 - end) * last)),
                        (false, _) => Some(moved(along, at[along] + 2 * end - 1)),
                    };
                    wraps.extend(
                        neighbour.filter(|_| is_outside).map(|own| (face as u32, own as u32)),
                    );
                    let wall = neighbour
                        .map_or(Some(settings.side_velocities[along][end][axis] * scale), |own| {
                            given[own]
                        });
                    // A wall that runs along the component is only half a cell away.
                    let whole = if wall.is_some() && along != axis { 0.5 } else { 1.0 };
                    let cut = wall
                        .and(neighbour)
                        .and_then(|own| cuts.distance_to_wall(axis, [face, own], along));
                    let weight = 1.0 / cut.unwrap_or(whole);
                    let drag =
                        wall.filter(|&speed| speed != 0.0).map(|speed| weight * coupling * speed);
                    wall_terms.extend(drag.map(|drag| (face as u32, T::of(drag))));
                    links += weight;
                }
                diagonal[face - part.start] = T::of(1.0 + coupling * links);
            }
            Self { faces, coupling: T::of(coupling), diagonal, wall_terms, wraps, repeats }
        });
        let join = |mut all: Self, part: Self| {
            all.diagonal.extend(part.diagonal);
            all.wall_terms.extend(part.wall_terms);
            all.wraps.extend(part.wraps);
            all.repeats.extend(part.repeats);
            all
        };
        parts.into_iter().reduce(join).expect("there is a face")
    }

    /// Writes A x, for an x that is zero wherever there is no unknown.
    #[inline(never)]
    fn apply(&self, cpu: &Cpu, x: &[T], out: &mut [T]) {
        cpu.clear(out);
        self.wraps.iter().for_each(|&(face, other)| out[face as usize] += x[other as usize]);
        for axis in 0..self.faces.dimensions() {
            let (layer, count) = (self.faces.strides()[axis], self.faces.size()[axis]);
            cpu.for_layers(
                out,
                [layer, count],
                #[inline(always)]
                |block, first, out| {
                    let x = &x[block * layer * count..][..layer * count];
                    let add = |out: &mut [T], terms: &[T]| {
                        out.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term)
                    };
                    add(out, x.get(first + layer..).unwrap_or_default());
                    let skipped = layer.saturating_sub(first).min(out.len());
                    add(&mut out[skipped..], &x[first.saturating_sub(layer)..]);
                },
            );
        }
        cpu.for_runs(out, |first, out| {
            dispatch!(cpu.level, _ => for ((out, &diagonal), &x) in out.iter_mut().zip(&self.diagonal[first..]).zip(&x[first..]) {
                *out = if diagonal.is_zero() { diagonal } else { diagonal * x - self.coupling * *out };
            })
        });
    }

    fn solve(&self, cpu: &Cpu, x: &mut [T], [residual, direction, product]: &mut [Vec<T>; 3]) {
        cpu.update_with(
            x,
            &self.diagonal,
            |x, diagonal| if diagonal.is_zero() { diagonal } else { x },
        );
        self.apply(cpu, x, residual);
        cpu.update_with(residual, x, |ax, b| b - ax);
        self.wall_terms.iter().for_each(|&(face, drag)| residual[face as usize] += drag);
        cpu.copy(residual, direction);
        let first = cpu.dot(residual, residual);
        let mut squares = first;
        for _ in 0..20 * self.faces.longest() {
            if squares <= TOLERANCE * TOLERANCE * first || !squares.is_finite() {
                break;
            }
            self.apply(cpu, direction, product);
            let step = T::of(squares / cpu.dot(direction, product));
            cpu.update_with(x, direction, |x, p| x + step * p);
            cpu.update_with(residual, product, |r, ap| r - step * ap);
            let before = std::mem::replace(&mut squares, cpu.dot(residual, residual));
            let beta = T::of(squares / before);
            cpu.update_with(direction, residual, |p, r| r + beta * p);
        }
        self.repeats.iter().for_each(|&(face, other)| x[face as usize] = x[other as usize]);
    }
}
