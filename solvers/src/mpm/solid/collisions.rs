//! Forces and collisions: on the nodes, and then on the particles.

use std::array::from_fn;
use std::sync::Mutex;

use super::Solid;
use crate::Real;
use crate::mpm::collider::rub;
use crate::mpm::transfer::exchange::MASS;
use crate::mpm::transfer::{CHUNK, WORK, inverse_mass};
use crate::mpm::{Particles, Transfer};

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
                        if rub(&mut velocity, normal, friction) {
                            touched =
                                Some((touched.is_none() && velocity != [0.0; D]).then_some(normal));
                        }
                    };
                    for collider in &settings.colliders {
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

    /// Interpolation can leave a particle inside a collider and heading further in.
    pub(super) fn collide_particles(&mut self) {
        let (colliders, origin, work) =
            (&self.settings.colliders, self.transfer.grid.origin(), WORK * self.particles.len());
        let Particles { positions, velocities, .. } = &mut self.particles;
        for collider in colliders {
            self.transfer.cpu.for_each(
                work,
                positions.chunks(CHUNK).zip(velocities.chunks_mut(CHUNK)),
                |(positions, velocities)| {
                    for (position, velocity) in positions.iter().zip(velocities) {
                        let (distance, normal) =
                            collider.surface.distance(from_fn(|a| origin[a] + position[a].wide()));
                        let mut wide = velocity.map(T::wide);
                        if distance < 0.0 && rub(&mut wide, normal, collider.friction) {
                            *velocity = wide.map(T::of);
                        }
                    }
                },
            );
        }
    }
}
