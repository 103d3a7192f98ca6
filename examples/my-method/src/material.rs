//! A compressible neo-Hookean solid (Bonet and Wood 1997), as a material of eddylab's.

use eddylab_solvers::mpm::{Lame, MaterialModel, State, ln, product};
use eddylab_solvers::registry::{Entry, Options};
use eddylab_solvers::{Error, Real};

pub struct Rubber(Lame);

impl Rubber {
    pub const ENTRY: Entry = Entry::new("rubber", "Neo-Hookean elasticity")
        .with_options(&[("youngs", "in Pa; default 2e5"), ("poisson", "default 0.4")]);

    pub fn new(options: &Options) -> Result<Self, Error> {
        Lame::from_options(options, 2e5, 0.4).map(Self)
    }
}

impl MaterialModel for Rubber {
    fn density(&self) -> f64 {
        1100.0
    }

    #[inline]
    fn stress<T: Real, const D: usize>(&self, s: [T; D], _: State<T>) -> [T; D] {
        let mean = T::of(self.0.lambda) * ln(product(s));
        std::array::from_fn(|a| T::of(self.0.mu) * (s[a] * s[a] - T::one()) + mean)
    }

    fn energy<const D: usize>(&self, s: [f64; D], _: State<f64>) -> f64 {
        let (Lame { mu, lambda }, log) = (self.0, ln(product(s)));
        mu / 2.0 * s.iter().map(|s| s * s - 1.0).sum::<f64>() - mu * log + lambda / 2.0 * log * log
    }

    fn modulus<T: Real>(&self, _: State<T>) -> T {
        T::of(self.0.p_wave_modulus())
    }
}
