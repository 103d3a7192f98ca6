//! The laws of a transfer.

use std::array::from_fn;

use super::{failure, noise, require};
use crate::mpm::{
    Grid, Particles, Solid, SolidSettings, Spline, Totals, Transfer, TransferSettings,
};
use crate::{Cpu, Error, Real, Registry};

const PARTICLES: usize = 200;

/// Runs the transfer of this name in 2D and 3D, in both precisions, and on every spline unless the
/// name chooses one. Returns the number of those problems. To the grid and back, and over some
/// steps of snow with no outside force, it must:
///
/// - stay finite, and conserve mass and momentum;
/// - conserve angular momentum, if it claims to. Over steps that is asked only of the quadratic and
///   the cubic spline, whose D does not change as a particle moves.
pub fn check_transfer(registry: &Registry, name: &str) -> Result<usize, Error> {
    let (mut settings, mut problems) = (registry.transfer(name)?, 0);
    let own = name.to_lowercase().contains("spline").then_some(settings.spline);
    for (label, spline) in
        Spline::ALL.into_iter().filter(|each| own.is_none_or(|own| own == each.1))
    {
        settings.spline = spline;
        let checks =
            [check_one::<f64, 2>, check_one::<f64, 3>, check_one::<f32, 2>, check_one::<f32, 3>];
        for (check, kind) in checks.into_iter().zip(["2D, f64", "3D, f64", "2D, f32", "3D, f32"]) {
            check(&settings)
                .map_err(|cause| failure(format!("on the {label} spline in {kind}: {cause}")))?;
            problems += 1;
        }
    }
    Ok(problems)
}

fn check_one<T: Real, const D: usize>(settings: &TransferSettings) -> Result<(), Error> {
    let (grid, cpu) = (Grid::new([0.0; D], [1.0; D], from_fn(|a| 12 + a))?, Cpu::new());
    let (mut particles, mut values) =
        (Particles::<T, D>::default(), noise(usize::MAX, 1, -0.5..0.5));
    let mut next = || values.next().unwrap_or_default();
    for _ in 0..PARTICLES {
        let at: [f64; D] = from_fn(|_| 0.3 * next());
        let velocity = from_fn(|a| 0.2 + next() + [-8.0 * at[1], 8.0 * at[0], 0.0][a]);
        particles.push(&grid, at.map(|x| 0.5 + x), velocity, 1.0 + next())?;
    }
    let properties = settings.properties();
    if properties.is_affine {
        particles.affines_mut().as_flattened_mut().as_flattened_mut().fill_with(|| T::of(next()));
    }
    let totals = |own: &Particles<T, D>| Totals::of_motion(&grid, settings.spline, own);
    let first = totals(&particles);
    let compare = |now: Totals, when: &str, is_angular: bool| {
        let laws = [
            ("momentum", now.momentum, first.momentum),
            ("angular momentum", now.angular_momentum, first.angular_momentum),
        ];
        laws[..1 + usize::from(is_angular)].iter().try_for_each(|(what, now, first)| {
            let length = |of: &dyn Fn(usize) -> f64| (0..3).map(of).fold(0.0, f64::hypot);
            let change = length(&|a| now[a] - first[a]) / length(&|a| first[a]);
            require(change < 1e3 * T::epsilon().wide(), || {
                format!("{when}, the {what} changed by {change:.1e} of itself")
            })
        })
    };
    let (mut transfer, mut returned) =
        (Transfer::new(grid, settings.clone(), &cpu)?, particles.clone());
    for _ in 0..2 {
        transfer.round_trip(&mut returned);
        transfer.check(&returned)?;
    }
    compare(totals(&returned), "to the grid and back", properties.keeps_angular_momentum)?;

    let constants = SolidSettings { gravity: [0.0; D], courant: 0.1, ..SolidSettings::default() };
    let mut solid = Solid::new(grid, particles, settings.clone(), constants, &cpu)?;
    solid.advance(5.0 * solid.stable_step()?)?;
    let has_constant_inertia = matches!(settings.spline, Spline::Quadratic | Spline::Cubic);
    compare(
        totals(solid.particles()),
        "over five steps",
        properties.keeps_angular_momentum && has_constant_inertia,
    )
}
