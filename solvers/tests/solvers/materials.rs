//! Sand, water and metal against mechanics, and the checks that any transfer or material must pass.

use eddylab_solvers::mpm::{
    Gathered, MaterialModel, Particle, Properties, Scheme, Solid, State, Update,
};
use eddylab_solvers::registry::Entry;
use eddylab_solvers::registry::conformance::{check_material, check_transfer};
use eddylab_solvers::{Real, Registry};

use crate::solids::{block, material, solid};

#[test]
fn every_built_in_transfer_and_material_conforms() {
    let registry = Registry::standard();
    for entry in registry.transfers() {
        assert_eq!(check_transfer(&registry, entry.name), Ok(16), "{}", entry.name);
    }
    let others = ["sand:cohesion=500", "sand:friction_angle=0,cohesion=900", "metal:hardening=1e6"];
    for name in registry.materials().map(|entry| entry.name).chain(others) {
        assert_eq!(check_material(&registry, name), Ok(80), "{name}");
    }
}

/// PIC with its mass and its velocity scaled, and a claim.
struct Scaled([f64; 2], Properties);

impl Scheme for Scaled {
    fn properties(&self) -> Properties {
        self.1
    }

    fn to_grid<T: Real, const D: usize>(&self, own: Particle<T, D>) -> Particle<T, D> {
        Particle {
            mass: own.mass * T::of(self.0[0]),
            velocity: own.velocity.map(|v| v * T::of(self.0[1])),
            ..own
        }
    }

    fn to_particle<T: Real, const D: usize>(
        &self,
        _: &Particle<T, D>,
        grid: &Gathered<T, D>,
    ) -> Update<T, D> {
        grid.update()
    }
}

/// Springs along the principal axes, with its energy and its modulus scaled.
struct Springs([f64; 2]);

impl MaterialModel for Springs {
    fn density(&self) -> f64 {
        1.0
    }

    fn stress<T: Real, const D: usize>(&self, s: [T; D], _: State<T>) -> [T; D] {
        s.map(|s| (s - T::one()) * s)
    }

    fn energy<const D: usize>(&self, s: [f64; D], _: State<f64>) -> f64 {
        self.0[0] * s.iter().map(|s| (s - 1.0).powi(2) / 2.0).sum::<f64>()
    }

    fn modulus<T: Real>(&self, _: State<T>) -> T {
        T::of(self.0[1])
    }
}

#[test]
fn the_checks_name_each_broken_law() {
    let (mut registry, entry, plain) =
        (Registry::standard(), Entry::new("own", ""), Properties::PIC);
    for (scales, properties, cause) in [
        ([0.99, 1.0], plain, "does not conserve mass: the grid got 0.990000"),
        ([1.0, 0.999], plain, "the momentum changed by 2.0e-3"),
        ([1.0, f64::NAN], plain, "NaN"),
        ([1.0, 1.0], plain.keeping_angular_momentum(), "the angular momentum changed"),
    ] {
        registry.add_transfer(entry, move |_| Ok(Scaled(scales, properties)));
        let found = check_transfer(&registry, "own").unwrap_err().to_string();
        assert!(found.contains(cause), "{found}");
    }
    for (scales, cause) in
        [([1.0, 1.0], None), ([2.0, 1.0], Some("derivative")), ([1.0, 0.5], Some("unstable"))]
    {
        registry.add_material(entry, move |_| Ok(Springs(scales)));
        match (check_material(&registry, "own"), cause) {
            (Err(found), Some(cause)) => assert!(found.to_string().contains(cause), "{found}"),
            (found, _) => assert_eq!(found.ok(), cause.is_none().then_some(80)),
        }
    }
}

fn mean_height(solid: &Solid<f64, 2>, is_counted: impl Fn(u8) -> bool) -> f64 {
    let own = solid.particles();
    let heights = Vec::from_iter(
        own.positions()
            .iter()
            .zip(own.materials())
            .filter(|own| is_counted(*own.1))
            .map(|own| own.0[1]),
    );
    heights.iter().sum::<f64>() / heights.len() as f64
}

/// A layer under tilted gravity stands below its friction angle, and flows above it.
#[test]
fn sand_flows_only_when_it_is_steeper_than_its_friction_angle() {
    let speed = |name: &str, degrees: f64| {
        let mut layer = solid(
            block::<f64, 2>(96, [[0, 0], [96, 6]], |_| [0.0; 2]),
            "mls:spline=quadratic",
            |settings| {
                let (sin, cos) = degrees.to_radians().sin_cos();
                (settings.materials, settings.gravity, settings.wall_friction) =
                    (material(name), [10.0 * sin, -10.0 * cos], f64::INFINITY);
            },
        );
        layer.advance(0.2).unwrap();
        let middle = layer
            .particles()
            .positions()
            .iter()
            .zip(layer.particles().velocities())
            .filter(|own| (own.0[0] - 0.45).abs() < 0.05);
        let speeds = Vec::from_iter(middle.map(|own| own.1[0]));
        speeds.iter().sum::<f64>() / speeds.len() as f64
    };
    // Once it slides, it gains g (sin θ − tan φ cos θ), or a little more as it does not dilate.
    let (standing, flowing) = (speed("sand", 22.0), speed("sand", 38.0));
    assert!(standing.abs() < 0.02 && (0.2..0.5).contains(&flowing), "{standing} {flowing}");
    assert!(
        speed("sand:friction_angle=55", 35.0).abs() < 0.02
            && speed("sand:cohesion=300", 38.0).abs() < 0.02
    );
}

/// With its volume kept, a column a quarter of the box wide and half as high as it ends an eighth deep.
#[test]
fn water_levels_out_and_keeps_its_volume() {
    let mut tank = solid(
        block::<f64, 2>(32, [[0, 0], [8, 16]], |_| [0.0; 2]),
        "pic:spline=quadratic",
        |settings| (settings.materials, settings.wall_friction) = (material("water:bulk=1e5"), 0.0),
    );
    tank.advance(4.0).unwrap();
    let depth = 2.0 * mean_height(&tank, |_| true);
    // Particles may sink about half a cell into a wall.
    assert!((0.0..0.75).contains(&(32.0 * (0.125 - depth))), "{depth}");
}

/// In an even shear of size γ, the energy that stays elastic is k² / 2μ, for k = σ_y / √3.
#[test]
fn metal_yields_at_its_yield_stress_and_keeps_its_volume() {
    let sheared = |name: &str| {
        let (grid, mut particles) =
            block::<f64, 3>(8, [[3; 3], [5; 3]], |[x, y, _]| [y - 0.5, x - 0.5, 0.0]);
        particles.affines_mut().fill([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0; 3]]);
        // It is so soft that its inertia keeps the shear even.
        let mut cube = solid((grid, particles), "mls", |settings| {
            (settings.materials, settings.gravity, settings.time_step) =
                (material(name), [0.0; 3], Some(1e-4))
        });
        cube.advance(0.02).unwrap();
        assert!(cube.particles().compactions().iter().all(|own| (own - 1.0).abs() < 1e-12));
        let energy = cube.totals().elastic_energy / cube.particles().volumes().iter().sum::<f64>();
        (3.0 * 2.0 * energy).sqrt()
    };
    let (perfect, hardened) = (
        sheared("metal:youngs=2.6,yield_stress=0.01"),
        sheared("metal:youngs=2.6,yield_stress=0.01,hardening=1"),
    );
    // The equivalent strain is γ / √3 with γ = 0.04, of which σ / 3μ is elastic.
    let expected = (0.01 + 0.04 / 3_f64.sqrt()) / (1.0 + 1.0 / 3.0);
    assert!(
        (perfect / 0.01 - 1.0).abs() < 1e-2 && (hardened / expected - 1.0).abs() < 1e-2,
        "{perfect} {hardened}"
    );
}

#[test]
fn each_particle_has_its_own_material_through_the_sorting() {
    let (grid, mut particles) = block::<f64, 2>(48, [[20, 0], [28, 24]], |_| [0.0; 2]);
    let is_upper = Vec::from_iter(particles.positions().iter().map(|at| u8::from(at[1] > 0.25)));
    particles.materials_mut().copy_from_slice(&is_upper);
    let mut tower = solid((grid, particles), "mls:spline=quadratic", |settings| {
        settings.materials = [material("elastic"), material("water")].concat()
    });
    tower.advance(0.6).unwrap();
    let [post, water] = [0, 1].map(|own| mean_height(&tower, |material| material == own));
    assert!((post - 0.125).abs() < 0.005 && water < 0.2, "{post} {water}");
    assert!(
        tower
            .particles()
            .places()
            .into_iter()
            .map(|p| tower.particles().materials()[p])
            .eq(is_upper)
    );
}

/// Two particles in one cell fly apart. The grid drags both to rest, unless they move on their own.
#[test]
fn only_asflip_lets_particles_part_within_a_cell() {
    let gap = |name: &str| {
        let (grid, mut particles) = block::<f64, 2>(8, [[0; 2]; 2], |_| [0.0; 2]);
        [-1.0, 1.0].into_iter().for_each(|side| {
            particles.push(&grid, [0.5 + 1e-3 * side, 0.5], [side, 0.0], 1.0).unwrap()
        });
        let mut pair = solid((grid, particles), name, |settings| {
            (settings.materials, settings.gravity, settings.time_step) =
                (material("sand:youngs=1"), [0.0; 2], Some(1e-3))
        });
        pair.advance(0.01).unwrap();
        (pair.particles().positions()[1][0] - pair.particles().positions()[0][0]).abs() - 2e-3
    };
    let free = 2e-3 * (1..=10).map(|step| 0.99_f64.powi(step)).sum::<f64>();
    assert!(
        (gap("asflip") / free - 1.0).abs() < 0.01 && gap("aflip") < 0.01 * free,
        "{} {}",
        gap("asflip"),
        gap("aflip")
    );
    assert!(gap("asflip:beta_max=0") == gap("aflip") && gap("aflip:blend=0") == gap("apic"));
}
