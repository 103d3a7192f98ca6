//! A whole step of the material point method.

use std::array::from_fn;
use std::sync::Mutex;

use fearless_simd::dispatch;

use super::collider::rub;
use super::material::plain::{Strain, narrow};
use super::material::tuned;
use super::matrix::{Matrix, dot};
use super::transfer::exchange::{Load, MASS, Node};
use super::transfer::{CHUNK, WORK, inverse_mass};
use super::{Collider, Grid, Material, Particles, Stencil, Transfer, TransferSettings, implicit};
use crate::{Cpu, Error, Real};

/// The constants of a simulation, in SI units.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SolidSettings<const D: usize> {
    /// The default is snow.
    pub material: Material,
    /// The default is 9.81 down the y axis.
    pub gravity: [f64; D],
    /// The friction of the walls, which stand exactly on the grid's bounds. The default is 0.4.
    pub wall_friction: f64,
    /// Other bodies.
    pub colliders: Vec<Collider<D>>,
    /// Solve for the elastic forces at the end of each step, which allows longer ones.
    pub semi_implicit: bool,
    /// The longest substep, in place of the automatic choice. If it is not stable, that is an error.
    pub time_step: Option<f64>,
}

impl<const D: usize> Default for SolidSettings<D> {
    fn default() -> Self {
        let gravity = from_fn(|axis| if axis == 1 { -9.81 } else { 0.0 });
        Self {
            material: Material::SNOW,
            gravity,
            wall_friction: 0.4,
            colliders: Vec::new(),
            semi_implicit: false,
            time_step: None,
        }
    }
}

/// Sums over the particles. Vectors are 3D, so in 2D the angular momentum lies along z.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// Σ m v.
    pub momentum: [f64; 3],
    /// About the middle of the grid, with the affine part.
    pub angular_momentum: [f64; 3],
    /// With the affine part.
    pub kinetic_energy: f64,
    /// Σ V Ψ.
    pub elastic_energy: f64,
}

/// The share of a cell that a wave or a particle may cross in one explicit step.
const COURANT: f64 = 0.5;
/// A semi-implicit step lets waves go this many times as far. Longer steps lose accuracy.
const IMPLICIT_REACH: f64 = 8.0;
const MOST_SUBSTEPS: f64 = 1e6;

/// Snow or an elastic solid (Stomakhin et al. 2013), on any transfer.
pub struct Solid<T: Real, const D: usize> {
    transfer: Transfer<T, D>,
    settings: SolidSettings<D>,
    particles: Particles<T, D>,
    /// The largest volume of a unit of mass.
    lightest: f64,
    /// What each particle scatters for its stress, for each unit of its mass.
    loads: Vec<Matrix<T, D>>,
    impulses: Vec<Node<T>>,
}

impl<T: Real, const D: usize> Solid<T, D> {
    /// Particles that have no volume get one from the density on the grid.
    #[inline(never)]
    pub fn new(
        grid: Grid<D>,
        mut particles: Particles<T, D>,
        transfer: TransferSettings,
        settings: SolidSettings<D>,
        cpu: &Cpu,
    ) -> Result<Self, Error> {
        settings.material.check()?;
        let mut frictions = settings
            .colliders
            .iter()
            .map(|collider| collider.friction)
            .chain([settings.wall_friction]);
        if let Some(friction) = frictions.find(|friction| friction.is_nan() || *friction < 0.0) {
            return Err(Error::value("a friction", friction, "zero or more"));
        } else if let Some(step) =
            settings.time_step.filter(|step| !(step.is_finite() && *step > 0.0))
        {
            return Err(Error::value("the time step", step, "positive"));
        } else if !settings.gravity.iter().all(|g| g.is_finite()) {
            return Err(Error::value("gravity", format!("{:?}", settings.gravity), "finite"));
        }
        let mut transfer = Transfer::new(grid, transfer, cpu)?;
        transfer.estimate_volumes(&mut particles);
        let lightest = particles
            .volumes
            .iter()
            .zip(&particles.masses)
            .map(|(volume, mass)| volume.wide() / mass.wide())
            .fold(0.0, f64::max);
        let loads = vec![[[T::zero(); D]; D]; particles.len()];
        Ok(Self { transfer, settings, particles, lightest, loads, impulses: Vec::new() })
    }

    /// The particles as they are now.
    pub fn particles(&self) -> &Particles<T, D> {
        &self.particles
    }

    /// The longest substep that is stable now, from the speeds of the fastest particle and of
    /// waves in the hardest. It is an error if the simulation has blown up.
    pub fn stable_step(&self) -> Result<f64, Error> {
        let (Particles { velocities, compactions, .. }, cpu) =
            (&self.particles, &self.transfer.cpu);
        // The bits of numbers that are not negative sort as they do, with NaN last.
        let extremes = Mutex::new((0, T::one()));
        cpu.for_each(WORK * velocities.len(), velocities.chunks(8 * CHUNK).zip(compactions.chunks(8 * CHUNK)), |(velocities, compactions)| {
            let (fastest, hardest) = dispatch!(cpu.level, _ => (
                velocities.iter().map(|v| (dot(v, v).wide() as f32).abs().to_bits()).fold(0, u32::max),
                compactions.iter().map(|j| ((1.0 - j.wide() as f32).max(0.0)).to_bits()).fold(0, u32::max),
            ));
            if let Ok(mut all) = extremes.lock() {
                *all = (all.0.max(fastest), all.1.min(T::of(1.0 - f64::from(f32::from_bits(hardest)))));
            }
        });
        let (fastest, compaction) = extremes.into_inner().unwrap_or((u32::MAX, T::one()));
        let [mu, lambda] = self.settings.material.moduli(compaction.wide());
        let wave = ((lambda + 2.0 * mu) * self.lightest).sqrt()
            / if self.settings.semi_implicit { IMPLICIT_REACH } else { 1.0 };
        let cell = self.transfer.grid.spacing().into_iter().fold(f64::MAX, f64::min);
        let falling = (dot(&self.settings.gravity, &self.settings.gravity).sqrt() * cell).sqrt();
        match wave.max(falling) + f64::from(f32::from_bits(fastest)).sqrt() {
            speed if speed.is_finite() => Ok(COURANT * cell / speed),
            _ => Err(Error::Failed {
                reason: "the simulation blew up: try a shorter time step or a smoother spline"
                    .to_owned(),
            }),
        }
    }

    /// Runs for some seconds, and returns the substeps that it took.
    #[inline(never)]
    pub fn advance(&mut self, seconds: f64) -> Result<usize, Error> {
        self.transfer.cpu.clone().enter(WORK * self.particles.len(), || {
            let (mut left, mut substeps) = (seconds, 0);
            while left > 0.0 {
                let longest = self.longest_step(seconds)?;
                // Equal steps, so that the last is not a sliver.
                let step = left / (left / longest * (1.0 - 1e-9)).ceil().max(1.0);
                self.step(step);
                (left, substeps) = (left - step, substeps + 1);
            }
            Ok(substeps)
        })
    }

    /// The longest substep for a run of `seconds`, or why there is none.
    pub fn longest_step(&self, seconds: f64) -> Result<f64, Error> {
        let stable = self.stable_step()?;
        match self.settings.time_step.unwrap_or(stable) {
            step if step > stable => Err(Error::value(
                "the time step",
                step,
                format!("at most {:.2e} s to be stable now", stable * 0.995),
            )),
            step if seconds > step * MOST_SUBSTEPS => Err(Error::Failed {
                reason: format!(
                    "{seconds:.3} s would take more than {MOST_SUBSTEPS} substeps of {step:.2e} s: \
                     the material is too stiff for this grid, or the simulation has blown up"
                ),
            }),
            step => Ok(step),
        }
    }

    fn step(&mut self, time_step: f64) {
        self.transfer.locate(&mut self.particles);
        let is_fused = self.transfer.settings.is_least_squares();
        self.load_stresses(time_step, is_fused);
        let Self { transfer, particles, loads, impulses, .. } = self;
        let stress =
            Load { momentum: is_fused, matrices: Some((&loads[..], transfer.gradient().0)) };
        impulses.clear();
        if is_fused {
            transfer.exchange.scatter(particles, stress, &mut transfer.field);
        } else {
            transfer.scatter_momentum(particles);
            impulses.resize(transfer.field.len(), [T::zero(); 4]);
            transfer.exchange.scatter(particles, stress, impulses);
        }
        transfer.normalise(particles);
        let contacts = self.update_nodes(time_step);
        if self.settings.semi_implicit {
            let strains: Vec<Strain> = self.strains().collect();
            let Self { transfer, particles, loads, .. } = self;
            implicit::System {
                transfer,
                particles,
                strains: &strains,
                matrices: loads,
                contacts: &contacts,
                time_step,
            }
            .solve();
        }
        self.transfer.update_particles(&mut self.particles, Some(T::of(time_step)));
        self.collide_particles();
    }

    /// Interpolation can leave a particle inside a collider and heading further in.
    fn collide_particles(&mut self) {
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

    /// Applies plastic flow, and sets each load to −Δt (V / m) τ, with C added if `is_fused`.
    fn load_stresses(&mut self, time_step: f64, is_fused: bool) {
        let (material, transfer, work) =
            (&self.settings.material, &self.transfer, WORK * self.particles.len());
        let Particles { deformations, compactions, masses, volumes, affines, .. } =
            &mut self.particles;
        let scale = transfer.gradient().1.map(|scale| scale * T::of(-time_step));
        // Small chunks stay in the first cache between the two loops.
        let size = CHUNK / 8;
        let chunks = deformations
            .chunks_mut(CHUNK)
            .zip(compactions.chunks_mut(CHUNK))
            .zip(self.loads.chunks_mut(CHUNK));
        transfer.cpu.for_each(work, chunks.enumerate(), |(chunk, ((deformations, compactions), loads))| {
            let parts = deformations.chunks_mut(size).zip(compactions.chunks_mut(size)).zip(loads.chunks_mut(size));
            dispatch!(transfer.cpu.level, simd => for (first, ((deformations, compactions), loads)) in (chunk * CHUNK..).step_by(size).zip(parts) {
                if transfer.settings.stencil == Stencil::Tuned {
                    tuned::respond(simd, material, deformations, compactions, loads);
                } else {
                    for ((deformation, compaction), load) in deformations.iter_mut().zip(compactions).zip(&mut *loads) {
                        *load = narrow(&Strain::after_flow(material, deformation, compaction).stress());
                    }
                }
                for (((load, affine), &volume), &mass) in loads.iter_mut().zip(&affines[first..]).zip(&volumes[first..]).zip(&masses[first..]) {
                    let (lightness, share) = (volume / mass, if is_fused { T::one() } else { T::zero() });
                    *load = from_fn(|a| from_fn(|b| load[a][b] * (lightness * scale[b]) + share * affine[a][b]));
                }
            });
        });
    }

    /// Adds the stress and gravity to the grid's velocity, and collides it. For a semi-implicit
    /// step, returns the nodes in contact.
    fn update_nodes(&mut self, time_step: f64) -> Vec<(usize, Option<[f64; D]>)> {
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

    fn strains(&self) -> impl Iterator<Item = Strain> {
        let own = self
            .particles
            .deformations
            .iter()
            .copied()
            .zip(self.particles.compactions.iter().copied());
        own.map(|(mut deformation, mut compaction)| {
            Strain::after_flow(&self.settings.material, &mut deformation, &mut compaction)
        })
    }

    /// Momentum, angular momentum and energy.
    pub fn totals(&self) -> Totals {
        let (particles, grid, mut totals) =
            (&self.particles, &self.transfer.grid, Totals::default());
        let pad =
            |value: &dyn Fn(usize) -> f64| [0, 1, 2].map(|a| if a < D { value(a) } else { 0.0 });
        for (p, strain) in self.strains().enumerate() {
            let (mass, position) =
                (particles.masses[p].wide(), particles.positions[p].map(T::wide));
            let [x, v] = [
                pad(&|a| position[a] - grid.size()[a] / 2.0),
                pad(&|a| particles.velocities[p][a].wide()),
            ];
            // APIC's D, and B = C D.
            let inertia = pad(&|a| {
                let (h, spline) = (grid.spacing()[a], self.transfer.settings.spline);
                h * h
                    * spline
                        .inertia()
                        .unwrap_or((position[a] / h).fract() * (1.0 - (position[a] / h).fract()))
            });
            let c = [0, 1, 2]
                .map(|a| pad(&|b| particles.affines[p].get(a).map_or(0.0, |row| row[b].wide())));
            for a in 0..3 {
                let (i, j) = ((a + 1) % 3, (a + 2) % 3);
                totals.momentum[a] += mass * v[a];
                totals.angular_momentum[a] += mass
                    * (x[i] * v[j] - x[j] * v[i] + c[j][i] * inertia[i] - c[i][j] * inertia[j]);
                totals.kinetic_energy +=
                    mass / 2.0 * (v[a] * v[a] + dot(&c[a].map(|c| c * c), &inertia));
            }
            totals.elastic_energy += particles.volumes[p].wide() * strain.energy();
        }
        totals
    }
}
