//! The laws of a material.

use std::array::from_fn;

use super::{failure, noise, require};
use crate::mpm::material::Response;
use crate::mpm::{Material, State};
use crate::{Error, Registry};

const FRESH: State<f64> = State { compaction: 1.0, history: 0.0 };
const STRAINS: usize = 40;

/// Strains the material of this name in 2D and 3D, by up to 20%, and returns how many strains it
/// tried. It must:
///
/// - have no stress at rest, and a modulus that bounds its stiffness there;
/// - stay finite, and treat the three axes alike;
/// - have a stress that is the derivative of its energy;
/// - not flow a second time under the same strain;
/// - give the same in f32 as in f64.
pub fn check_material(registry: &Registry, name: &str) -> Result<usize, Error> {
    let material = registry.material(name)?;
    check_in::<2>(&material).and_then(|()| check_in::<3>(&material)).map(|()| 2 * STRAINS)
}

fn check_in<const D: usize>(material: &Material) -> Result<(), Error> {
    let model = material.model::<f64, D>();
    let rest = model.respond([1.0; D], FRESH);
    let modulus = rest.modulus;
    require(modulus >= 0.0 && modulus.is_finite(), || format!("its modulus is {modulus}"))?;
    require(is_near(rest.stresses, [0.0; D], 1e-9 * modulus), || {
        format!("at rest, its stress is {:?}", rest.stresses)
    })?;
    let stiffness =
        -1e6 * model.respond(from_fn(|a| if a == 0 { 1.0 - 1e-6 } else { 1.0 }), FRESH).stresses[0];
    require(stiffness <= 1.01 * modulus, || {
        format!(
            "its stiffness is {stiffness:.3e} Pa, but its modulus only {modulus:.3e}, so its steps would be unstable"
        )
    })?;
    for seed in 0..STRAINS {
        let (size, mut values) = (0.2 * 0.3_f64.powi(seed as i32 % 5), noise(D, seed, -1.0..0.6));
        let trial: [f64; D] = from_fn(|_| 1.0 + size * values.next().unwrap_or_default());
        check_strain(material, trial)
            .map_err(|cause| failure(format!("at the stretches {trial:.4?}: {cause}")))?;
    }
    Ok(())
}

fn is_near<const D: usize>(a: [f64; D], b: [f64; D], tolerance: f64) -> bool {
    (0..D).all(|n| (a[n] - b[n]).abs() <= tolerance)
}

fn check_strain<const D: usize>(material: &Material, trial: [f64; D]) -> Result<(), Error> {
    let model = material.model::<f64, D>();
    let Response { stretches, state, stresses, modulus } = model.respond(trial, FRESH);
    let all = [&stretches[..], &stresses, &[state.compaction, state.history, modulus]].concat();
    require(all.iter().all(|own| own.is_finite()), || "a value is NaN or infinite".to_owned())?;
    let shifted = |values: [f64; D]| -> [f64; D] { from_fn(|a| values[(a + 1) % D]) };
    let other = model.respond(shifted(trial), FRESH).stresses;
    require(is_near(other, shifted(stresses), 1e-9 * modulus), || {
        "its stress depends on the order of the axes".to_owned()
    })?;
    let energy = |axis: usize, step: f64| {
        model.energy(from_fn(|a| stretches[a] * if a == axis { 1.0 + step } else { 1.0 }), state)
    };
    let slopes = from_fn(|a| (energy(a, 1e-6) - energy(a, -1e-6)) / 2e-6);
    require(is_near(slopes, stresses, 1e-6 * modulus), || {
        format!("its stress is {stresses:.4?}, but the derivative of its energy is {slopes:.4?}")
    })?;
    require(is_near(model.respond(stretches, state).stresses, stresses, 1e-6 * modulus), || {
        "it flows again with no new strain".to_owned()
    })?;
    let single = material
        .model::<f32, D>()
        .respond(trial.map(|own| own as f32), State { compaction: 1.0, history: 0.0 });
    require(is_near(single.stresses.map(f64::from), stresses, 1e-4 * modulus), || {
        "its stress in f32 differs from that in f64".to_owned()
    })
}
