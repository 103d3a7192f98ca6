//! What a solid keeps over time, under each transfer.

use eddylab_formats::format;
use eddylab_lab::record::{Moment, Motion};

use crate::figures::{Axis, Figure, Lines, Mark, Scale, Series};

/// A quantity of a moment, given the first.
pub(super) type Kept = fn(&Moment, &Moment) -> f64;

pub(super) const MOMENTUM: Kept = |now, first| {
    let length = |of: &dyn Fn(usize) -> f64| (0..3).map(of).fold(0.0, f64::hypot);
    length(&|a| now.momentum[a] - first.momentum[a]) / length(&|a| first.momentum[a])
};
pub(super) const ANGULAR_MOMENTUM: Kept =
    |now, first| now.angular_momentum[2] / first.angular_momentum[2];
pub(super) const ENERGY: Kept = |now, first| now.energy() / first.energy();

/// Whether a scene starts with enough angular momentum to measure a share of it.
pub(super) fn starts_turning(motion: &Motion) -> bool {
    let size = |own: &Moment| own.angular_momentum[2].abs();
    let first = motion.moments.first().filter(|own| own.potential_energy == 0.0);
    first.is_some_and(|first| size(first) > 1e-4 * first.kinetic_energy)
}

/// Angular momentum, energy and momentum over time, then any noise, for the first setting and seed.
/// Momentum is left out where gravity changes it.
pub(super) fn over_time(motions: &[&Motion]) -> Vec<Figure> {
    let Some(first) = motions.iter().find(|own| !own.moments.is_empty()) else { return Vec::new() };
    let is_alike = |own: &&&Motion| {
        (own.case.setting(), own.case.seed) == (first.case.setting(), first.case.seed)
    };
    let figure = |name: &str, title: &str, y: Axis, value: Kept| {
        let series = |motion: &&Motion| {
            let mut marks = Vec::from_iter(
                motion
                    .moments
                    .iter()
                    .map(|now| Mark::at(now.seconds, value(now, &motion.moments[0]))),
            );
            let lost = motion.status.flaw().map(|flaw| Mark {
                flaw: Some(flaw),
                ..Mark::at(marks.last().map_or(0.0, |own| own.x), f64::NAN)
            });
            marks.extend(lost);
            Series::curve(&motion.case.backend, marks, false)
        };
        let body = Lines {
            x: Axis::new("time (s)", Scale::Linear),
            y,
            series: motions.iter().filter(is_alike).map(series).collect(),
        };
        Figure::new(
            name,
            title,
            format!("The scene {} at {}.", first.case.scene, format::grid(&first.case.grid)),
            body,
        )
    };
    let (start, linear) = (&first.moments[0], |label| Axis::new(label, Scale::Linear));
    let (label, turning): (_, Kept) = match starts_turning(first) {
        true => ("angular momentum kept", ANGULAR_MOMENTUM),
        false => ("angular momentum about z (kg m²/s)", |now, _| now.angular_momentum[2]),
    };
    let (unit, energy): (_, Kept) = match start.energy() > 0.0 {
        true => ("energy kept", ENERGY),
        false => ("energy (J)", |now, _| now.energy()),
    };
    let keeps_momentum = start.potential_energy == 0.0
        && start.momentum.iter().any(|own| own.abs() > 1e-4 * start.kinetic_energy);
    let figures = [
        Some(figure(
            "conservation-angular-momentum",
            "Angular momentum about the middle of the box",
            linear(label),
            turning,
        )),
        Some(figure(
            "conservation-energy",
            "Kinetic, elastic and potential energy",
            linear(unit),
            energy,
        )),
        keeps_momentum.then(|| {
            figure(
                "conservation-momentum",
                "Momentum",
                Axis::new("relative change in momentum", Scale::Log).cut_off(1e-16),
                MOMENTUM,
            )
        }),
        start.noise.map(|_| {
            figure(
                "noise",
                "Noise in the particles' velocities",
                linear("noise (m/s)"),
                |now, _| now.noise.unwrap_or(f64::NAN),
            )
        }),
    ];
    figures.into_iter().flatten().collect()
}
