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
use crate::mpm::{Collider, Grid, Particles, Transfer};

/// How far a particle stays from a collider, in cells. It is well above the rounding of f32.
const SKIN: f64 = 2e-3;

impl<T: Real, const D: usize> Solid<T, D> {
    /// Adds the stress and gravity to the grid's velocity, and collides it. For a semi-implicit
    /// step, returns the nodes in contact.
    pub(super) fn update_nodes(&mut self, time_step: f64) -> Vec<(usize, Option<[f64; D]>)> {
        let Self {
            transfer: Transfer { grid, cpu, exchange, field, .. },
            settings,
            impulses,
            particles,
            ..
        } = self;
        let (spacing, contacts) = (grid.spacing(), Mutex::new(Vec::new()));
        let thin =
            |collider: &Collider<D>| ThinWall::new(&collider.surface, grid, particles.positions());
        let thin_walls = Vec::from_iter(settings.colliders.iter().map(thin));
        cpu.for_each(
            WORK * particles.len(),
            field.chunks_mut(CHUNK).enumerate(),
            |(chunk, nodes)| {
                for (number, node) in
                    (chunk * CHUNK..).zip(nodes).filter(|(_, node)| node[MASS] > T::zero())
                {
                    let impulse = impulses.get(number).map_or([T::zero(); 4], |impulse| {
                        impulse.map(|part| part * inverse_mass(node))
                    });
                    let mut velocity = from_fn(|a| {
                        (node[a] + impulse[a]).wide() + time_step * settings.gravity[a]
                    });
                    let (index, mut touched) = (exchange.node(number), None);
                    let mut collide = |normal: [f64; D], friction: f64| {
                        if apply_friction(&mut velocity, normal, friction) {
                            touched =
                                Some((touched.is_none() && velocity != [0.0; D]).then_some(normal));
                        }
                    };
                    for (collider, thin) in settings.colliders.iter().zip(&thin_walls) {
                        if let Some(normals) = thin.as_ref().and_then(|wall| wall.normals(index)) {
                            normals.for_each(|normal| collide(normal, collider.friction));
                            continue;
                        }
                        let (distance, normal) = collider
                            .surface
                            .distance(from_fn(|a| grid.origin()[a] + index[a] as f64 * spacing[a]));
                        // A node on the surface is inside, however its position rounds.
                        if distance <= 1e-6 * spacing[0] {
                            collide(normal, collider.friction);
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
                            from_fn(|a| if a == axis { inward } else { 0.0 }),
                            settings.wall_friction,
                        );
                    }
                    (0..D).for_each(|a| node[a] = T::of(velocity[a]));
                    if let Some((normal, Ok(mut contacts))) = touched
                        .filter(|_| settings.semi_implicit)
                        .map(|normal| (normal, contacts.lock()))
                    {
                        contacts.push((number, normal));
                    }
                }
            },
        );
        contacts.into_inner().unwrap_or_default()
    }

    /// The grid's velocity is too smooth to stop a particle at a surface, so each particle's path
    /// from its position in `starts` is checked.
    pub(super) fn collide_particles(&mut self) {
        let (colliders, grid) = (&self.settings.colliders, &self.transfer.grid);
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
                collide_particle(colliders, grid, (start, end), velocity, &mut limits);
            }
        });
    }
}

/// Every collider is convex, so it lies behind its tangent plane nearest to the start. A step that
/// stays in front of each such plane crosses no collider, however thin. `limits` is scratch.
#[inline]
fn collide_particle<T: Real, const D: usize>(
    colliders: &[Collider<D>],
    grid: &Grid<D>,
    (start, end): (&[T; D], &mut [T; D]),
    velocity: &mut [T; D],
    limits: &mut Vec<([f64; D], f64)>,
) {
    let (from, skin) = (start.map(T::wide), SKIN * grid.spacing()[0]);
    let mut step: [f64; D] = from_fn(|a| end[a].wide() - from[a]);
    let (reach, mut is_stopped) = (step.iter().map(|length| length.abs()).sum::<f64>(), false);
    limits.clear();
    for collider in colliders {
        let (distance, normal) = collider.surface.distance(from_fn(|a| grid.origin()[a] + from[a]));
        if distance > reach + 2.0 * skin {
            continue;
        }
        // A particle that starts inside a collider is only kept from going deeper.
        let room = if distance > 0.0 { distance - skin } else { 0.0 };
        limits.push((normal, room.max(0.0)));
        let excess = -dot(&step, &normal) - room;
        if excess > 0.0 {
            step = from_fn(|a| step[a] + excess * normal[a]);
        }
        let mut wide = velocity.map(T::wide);
        if (excess > 0.0 || distance < 0.0) && apply_friction(&mut wide, normal, collider.friction)
        {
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
