//! Forces and collisions: on the nodes, and then on the particles.

use std::array::from_fn;
use std::sync::Mutex;

use super::Solid;
use super::thin_walls::ThinWall;
use crate::Real;
use crate::mpm::collider::apply_friction;
use crate::mpm::matrix::dot;
use crate::mpm::transfer::exchange::MASS;
use crate::mpm::transfer::{CHUNK, WORK, inverse_mass};
use crate::mpm::{Collider, Grid, Particles, PlacedCollider, Transfer};

/// How far a particle stays from a collider, in cells. It is well above the rounding of f32.
const SKIN: f64 = 2e-3;

/// A node within a collider or a wall.
pub(super) struct Contact<const D: usize> {
    pub node: usize,
    /// The normal, and the surface's own velocity.
    surface: ([f64; D], [f64; D]),
    friction: f64,
}

impl<const D: usize> Contact<D> {
    #[inline]
    pub fn apply(&self, velocity: &mut [f64; D]) {
        apply_friction(velocity, self.surface, self.friction);
    }
}

impl<T: Real, const D: usize> Solid<T, D> {
    /// Adds the stress and gravity to the grid's velocity, and collides it. For a semi-implicit
    /// step, it returns the contacts instead.
    pub(super) fn update_nodes(&mut self, time_step: f64) -> Vec<Contact<D>> {
        let Self {
            transfer: Transfer { grid, cpu, exchange, field, .. },
            settings,
            impulses,
            particles,
            time,
            ..
        } = self;
        let (spacing, contacts) = (grid.spacing(), Mutex::new(Vec::new()));
        let place =
            |own| (Collider::at(own, *time), ThinWall::new(own, grid, particles.positions()));
        let colliders = Vec::from_iter(settings.colliders.iter().map(place));
        cpu.for_each(
            WORK * particles.len(),
            field.chunks_mut(CHUNK).enumerate(),
            |(chunk, nodes)| {
                let mut found = Vec::new();
                for (number, node) in
                    (chunk * CHUNK..).zip(nodes).filter(|(_, node)| node[MASS] > T::zero())
                {
                    let impulse = impulses.get(number).map_or([T::zero(); 4], |impulse| {
                        impulse.map(|part| part * inverse_mass(node))
                    });
                    let mut velocity = from_fn(|a| {
                        (node[a] + impulse[a]).wide() + time_step * settings.gravity[a]
                    });
                    let index = exchange.node(number);
                    let mut collide = |surface: ([f64; D], [f64; D]), friction: f64| match settings
                        .semi_implicit
                    {
                        true => found.push(Contact { node: number, surface, friction }),
                        false => apply_friction(&mut velocity, surface, friction),
                    };
                    for (placed, thin) in &colliders {
                        let friction = placed.collider.friction;
                        let at = from_fn(|a| grid.origin()[a] + index[a] as f64 * spacing[a]);
                        if let Some(normals) = thin.as_ref().and_then(|wall| wall.normals(index)) {
                            normals.for_each(|normal| collide((normal, [0.0; D]), friction));
                        } else if let Some(normal) = placed.contact(at, spacing[0], thin.is_none())
                        {
                            collide((normal, placed.velocity(at)), friction);
                        }
                    }
                    for (axis, count) in grid
                        .counts()
                        .into_iter()
                        .enumerate()
                        .filter(|&(a, count)| index[a] <= 0 || index[a] >= count as isize)
                    {
                        let inward = if 2 * index[axis] < count as isize { 1.0 } else { -1.0 };
                        collide(
                            (from_fn(|a| if a == axis { inward } else { 0.0 }), [0.0; D]),
                            settings.wall_friction,
                        );
                    }
                    (0..D).for_each(|a| node[a] = T::of(velocity[a]));
                }
                if let Ok(mut all) = contacts.lock() {
                    all.append(&mut found);
                }
            },
        );
        contacts.into_inner().unwrap_or_default()
    }

    /// The grid's velocity is too smooth to stop a particle at a surface, so each particle's path
    /// from its position in `starts` is checked.
    pub(super) fn collide_particles(&mut self, time_step: f64) {
        let colliders = Vec::from_iter(self.settings.colliders.iter().map(|own| own.at(self.time)));
        let (grid, fastest) = (&self.transfer.grid, self.step_rule().colliders);
        let work = WORK * self.starts.len();
        let Particles { positions, velocities, .. } = &mut self.particles;
        let chunks = self
            .starts
            .chunks(CHUNK)
            .zip(positions.chunks_mut(CHUNK))
            .zip(velocities.chunks_mut(CHUNK));
        self.transfer.cpu.for_each(work, chunks, |((starts, ends), velocities)| {
            let mut limits = Vec::new();
            for ((start, end), velocity) in starts.iter().zip(ends).zip(velocities) {
                collide_particle(
                    &colliders,
                    grid,
                    [time_step, fastest],
                    (start, end),
                    velocity,
                    &mut limits,
                );
            }
        });
    }
}

/// A convex collider lies behind its tangent plane nearest to the start. A step that stays in front
/// of each such plane, as that moves, crosses none of them, however thin. For a sampled shape this
/// holds up to its curvature within a step. `fastest` bounds their speeds, and `limits` is scratch.
#[inline]
fn collide_particle<T: Real, const D: usize>(
    colliders: &[PlacedCollider<D>],
    grid: &Grid<D>,
    [time_step, fastest]: [f64; 2],
    (start, end): (&[T; D], &mut [T; D]),
    velocity: &mut [T; D],
    limits: &mut Vec<([f64; D], f64)>,
) {
    let (from, skin) = (start.map(T::wide), SKIN * grid.spacing()[0]);
    let mut step: [f64; D] = from_fn(|a| end[a].wide() - from[a]);
    let (reach, mut is_stopped) = (step.iter().map(|length| length.abs()).sum::<f64>(), false);
    limits.clear();
    let at = from_fn(|a| grid.origin()[a] + from[a]);
    for placed in colliders {
        let (distance, normal) = placed.distance(at);
        if distance > reach + time_step * fastest + 2.0 * skin {
            continue;
        }
        // A particle that starts inside a collider is only kept from going deeper.
        let own = placed.velocity(at);
        let room =
            if distance > 0.0 { distance - skin } else { 0.0 } - time_step * dot(&own, &normal);
        limits.push((normal, room.max(0.0)));
        let excess = -dot(&step, &normal) - room;
        if excess > 0.0 {
            step = from_fn(|a| step[a] + excess * normal[a]);
        }
        if excess > 0.0 || distance < 0.0 {
            let mut wide = velocity.map(T::wide);
            apply_friction(&mut wide, (normal, own), placed.collider.friction);
            *velocity = wide.map(T::of);
        }
        is_stopped |= excess > 0.0;
    }
    if is_stopped {
        // Sliding along one collider may have led into another, or out of the box.
        step = from_fn(|a| (from[a] + step[a]).clamp(0.0, grid.size()[a]) - from[a]);
        let allowed = |&(normal, room): &([f64; D], f64)| match -dot(&step, &normal) {
            inward if inward > room + 1e-6 * skin => room / inward,
            _ => 1.0,
        };
        let share = limits.iter().map(allowed).fold(1.0, f64::min);
        *end = from_fn(|a| T::of(from[a] + share * step[a]));
    }
}
