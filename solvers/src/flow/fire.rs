//! Combustion, and the colour of what is hot.

use std::sync::LazyLock;

use fearless_simd::dispatch;

use super::fields::Fields;
use crate::{Cpu, Real};

/// Fuel that is hot enough turns into heat, soot and volume. The volume enters the pressure system
/// as a divergence (Feldman, O'Brien and Arikan 2003, "Animating suspended particle explosions").
///
/// Temperatures are in thousands of kelvin above the surroundings.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Combustion {
    /// Fuel burns at its full rate from this temperature, and not at all below half of it.
    pub ignition: f64,
    /// The rate at which fuel burns, in 1 / s.
    pub rate: f64,
    /// The rise in temperature from a unit of fuel.
    pub heat: f64,
    /// The soot from a unit of fuel.
    pub soot: f64,
    /// The volume from a unit of fuel, as a share of its cell's.
    pub expansion: f64,
    /// c in dT/dt = −c (T + T⁴ / 2), for mixing and radiation.
    pub cooling: f64,
}

impl Default for Combustion {
    fn default() -> Self {
        Self { ignition: 0.4, rate: 3.0, heat: 3.0, soot: 0.5, expansion: 0.6, cooling: 1.0 }
    }
}

impl Combustion {
    /// For one step: the share of the fuel that burns, 2 / ignition, the heat, the soot, the
    /// expansion, the cooling times Δt, and 1 / Δt.
    #[doc(hidden)]
    pub fn constants(&self, time_step: f64) -> [f64; 7] {
        let (share, steepness) =
            (1.0 - (-self.rate * time_step).exp(), 2.0 / self.ignition.max(1e-6));
        [
            share,
            steepness,
            self.heat,
            self.soot,
            self.expansion,
            self.cooling * time_step,
            1.0 / time_step,
        ]
    }

    /// Burns for a time step, and writes the divergence that the expansion requires.
    pub(super) fn burn<T: Real>(
        &self,
        cpu: &Cpu,
        time_step: f64,
        fields: &mut Fields<T>,
        divergence: &mut [T],
    ) {
        let [.., temperature, fuel, soot] = &mut fields.values;
        let [share, steepness, heat, sootiness, expansion, cooling, frequency] =
            self.constants(time_step).map(T::of);
        let (one, half) = (T::one(), T::of(0.5));
        let count = divergence.len();
        let [temperature, fuel, soot, divergence] =
            [temperature, fuel, soot, divergence].map(|own: &mut [T]| own.chunks_mut(8192));
        let chunks = temperature.zip(fuel).zip(soot).zip(divergence);
        cpu.for_each(count, chunks, |(((temperature, fuel), soot), divergence)| {
            let cells = temperature.iter_mut().zip(fuel).zip(soot).zip(divergence);
            dispatch!(cpu.level, _ => for (((temperature, fuel), soot), divergence) in cells {
                let burnt = share * *fuel * (steepness * *temperature - one).max(T::zero()).min(one);
                // Advection keeps concentrations, so the expanding gas is diluted here.
                let thinning = (one + expansion * burnt).recip();
                (*fuel, *soot) = ((*fuel - burnt) * thinning, (*soot + sootiness * burnt) * thinning);
                let hot = *temperature + heat * burnt;
                *temperature = hot / (one + cooling * (one + half * hot * hot * hot));
                *divergence = frequency * expansion * burnt;
            })
        });
    }
}

const HOTTEST: f32 = 3.0;
const STEPS: usize = 512;

/// Hues by Wien's law at 610, 550 and 465 nm, for an eye that takes 4500 K as white. The brightness
/// grows with the cube of the temperature, and saturates as film does.
static GLOW: LazyLock<Vec<[f32; 3]>> = LazyLock::new(|| {
    let colour = |step: usize| {
        let temperature = step as f32 * HOTTEST / STEPS as f32;
        let coldness = 14_388.0 * (1.0 / (300.0 + 1e3 * temperature) - 1.0 / 4500.0);
        [0.61, 0.55, 0.465].map(|microns: f32| {
            let hue = (coldness * (1.0 / 0.61 - 1.0 / microns)).exp();
            1.0 - (-1.8 * temperature.powi(3) * hue).exp()
        })
    };
    (0..STEPS).map(colour).collect()
});

/// The glow of a cell, over the grey of its soot.
pub(super) fn colour(temperature: f32, soot: f32) -> [f32; 3] {
    let glow = GLOW[((temperature * STEPS as f32 / HOTTEST) as usize).min(STEPS - 1)];
    let grey = 0.45 * soot / (soot + 0.25) * (1.0 - glow[0]);
    glow.map(|channel| channel + grey * (1.0 - channel))
}
