//! The eigenvectors of the second difference along one axis, as a fast transform.
//!
//! For every pair of sides, mode k is cos(θₖ (i + offset) + phase), θₖ = 2π (first + step k) / M.
//! So one complex FFT of length M gives all modes, and of two rows at once: the transform is real,
//! and keeps a row in the real part apart from a row in the imaginary part.

use std::f64::consts::PI;
use std::sync::Arc;

use fearless_simd::dispatch;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftPlanner};

use crate::grid::Side;
use crate::{Cpu, Real};

#[derive(Debug, Clone, Copy)]
struct Basis {
    period: usize,
    first: usize,
    step: usize,
    offset: f64,
    phase: f64,
}

impl Basis {
    fn new(n: usize, sides: [Side; 2]) -> Self {
        let (period, first, step, offset, phase) = match sides {
            [Side::Closed, Side::Closed] => (2 * n, 0, 1, 0.5, 0.0),
            [Side::Open, Side::Open] => (2 * n + 2, 1, 1, 1.0, -PI / 2.0),
            [Side::Closed, _] => (4 * n + 2, 1, 2, 0.5, 0.0),
            [Side::Open, _] => (4 * n + 2, 1, 2, 1.0, -PI / 2.0),
            // Hartley's cos + sin.
            [Side::Periodic, _] => (n, 0, 1, 0.0, -PI / 4.0),
        };
        Self { period, first, step, offset, phase }
    }

    fn bin(&self, mode: usize) -> usize {
        self.first + self.step * mode
    }

    fn frequency(&self, mode: usize) -> f64 {
        2.0 * PI * self.bin(mode) as f64 / self.period as f64
    }

    fn angle(&self, mode: usize, cell: usize) -> f64 {
        self.frequency(mode) * (cell as f64 + self.offset) + self.phase
    }

    /// The sum of the mode's squares over the `n` cells.
    fn norm(&self, n: usize, mode: usize) -> f64 {
        match (self.first, self.step) {
            (0, _) if mode == 0 && self.phase == 0.0 => n as f64,
            (0, _) => n as f64 / 2.0,
            (_, step) => self.period as f64 / (4 * step) as f64,
        }
    }
}

pub(super) struct Transform<T> {
    cpu: Cpu,
    n: usize,
    basis: Basis,
    /// Between closed sides, putting the odd cells in reverse after the even ones halves the
    /// length of the FFT (Makhoul 1980).
    folded: bool,
    ffts: [Arc<dyn Fft<T>>; 2],
    /// Mode k is α V[bin] + conj(α) V[−bin]. These are the parts of α, and of α / norm.
    analysis: [Vec<T>; 2],
    synthesis: [Vec<T>; 2],
}

pub(super) struct Workspace<T> {
    signal: Vec<Complex<T>>,
    spectrum: Vec<Complex<T>>,
    scratch: Vec<Complex<T>>,
    /// Scratch, to pair with the last row if the number of rows is odd.
    spare: Vec<T>,
}

impl<T: Real> Workspace<T> {
    pub fn new(transforms: &[Transform<T>]) -> Self {
        let ffts = || transforms.iter().flat_map(|transform| &transform.ffts);
        let zeros = |len: Option<usize>| vec![Complex::new(T::zero(), T::zero()); len.unwrap_or(0)];
        let signal = zeros(ffts().map(|fft| fft.len()).max());
        let scratch = zeros(ffts().map(|fft| fft.get_outofplace_scratch_len()).max());
        Self { spectrum: signal.clone(), spare: vec![T::zero(); signal.len()], signal, scratch }
    }
}

impl<T: Real> Transform<T> {
    pub fn new(n: usize, sides: [Side; 2], cpu: &Cpu) -> Self {
        let (basis, folded) = (Basis::new(n, sides), sides == [Side::Closed; 2]);
        let len = if folded { n } else { basis.period };
        let parts = |scale: &dyn Fn(usize) -> f64| {
            [f64::cos, |angle: f64| -angle.sin()].map(|part| {
                (0..n).map(|k| T::of(0.5 * scale(k) * part(basis.angle(k, 0)))).collect()
            })
        };
        let (analysis, synthesis) = (parts(&|_| 1.0), parts(&|k| 1.0 / basis.norm(n, k)));
        let mut planner = FftPlanner::new();
        let ffts = [planner.plan_fft_forward(len), planner.plan_fft_inverse(len)];
        Self { cpu: cpu.clone(), n, basis, folded, ffts, analysis, synthesis }
    }

    pub fn len(&self) -> usize {
        self.n
    }

    /// 2 − 2 cos θ for each mode.
    pub fn eigenvalues(&self) -> impl Iterator<Item = f64> {
        (0..self.n).map(|mode| (2.0 * (self.basis.frequency(mode) / 2.0).sin()).powi(2))
    }

    /// Transforms each row of `cells` to its modes.
    pub fn forward(&self, cells: &[T], modes: &mut [T], workspace: &mut Workspace<T>) {
        let (n, len) = (self.n, self.ffts[0].len());
        if !self.cpu.is_tuned() {
            return self
                .by_definition(cells, modes, |mode, cell| self.basis.angle(mode, cell).cos());
        }
        let (signal, spectrum) = (&mut workspace.signal[..len], &mut workspace.spectrum[..len]);
        dispatch!(self.cpu.level, _ => for (cells, modes) in cells.chunks(2 * n).zip(modes.chunks_mut(2 * n)) {
            self.load(&cells[..n], &cells[cells.len() - n..], signal);
            self.ffts[0].process_outofplace_with_scratch(signal, spectrum, &mut workspace.scratch);
            let (real, imaginary) = modes.split_at_mut(n);
            self.read_modes(spectrum, real, if imaginary.is_empty() { &mut workspace.spare[..n] } else { imaginary });
        });
    }

    /// Transforms `modes` back to rows of `cells`, or `cells` in place if `modes` is `None`.
    pub fn inverse(&self, modes: Option<&[T]>, cells: &mut [T], workspace: &mut Workspace<T>) {
        let (n, len) = (self.n, self.ffts[0].len());
        if !self.cpu.is_tuned() {
            for (row, cells) in cells.chunks_mut(n).enumerate() {
                workspace.spare[..n]
                    .copy_from_slice(modes.map_or(cells, |modes| &modes[row * n..][..n]));
                let entry =
                    |cell, mode| self.basis.angle(mode, cell).cos() / self.basis.norm(n, mode);
                self.by_definition(&workspace.spare[..n], cells, entry);
            }
            return;
        }
        let (signal, spectrum) = (&mut workspace.signal[..len], &mut workspace.spectrum[..len]);
        dispatch!(self.cpu.level, _ => for (pair, cells) in cells.chunks_mut(2 * n).enumerate() {
            let modes = modes.map_or(&*cells, |modes| &modes[2 * n * pair..][..cells.len()]);
            self.write_modes(&modes[..n], &modes[modes.len() - n..], spectrum);
            self.ffts[1].process_outofplace_with_scratch(spectrum, signal, &mut workspace.scratch);
            let (real, imaginary) = cells.split_at_mut(n);
            self.unload(signal, real, if imaginary.is_empty() { &mut workspace.spare[..n] } else { imaginary });
        });
    }

    /// The plain form: each row times the matrix of `entry(output, input)`.
    fn by_definition(&self, from: &[T], to: &mut [T], entry: impl Fn(usize, usize) -> f64) {
        for (from, to) in from.chunks(self.n).zip(to.chunks_mut(self.n)) {
            for (output, to) in to.iter_mut().enumerate() {
                *to = T::of(
                    from.iter()
                        .enumerate()
                        .map(|(input, from)| entry(output, input) * from.wide())
                        .sum(),
                );
            }
        }
    }

    #[inline(always)]
    fn load(&self, real: &[T], imaginary: &[T], signal: &mut [Complex<T>]) {
        if !self.folded {
            signal.fill(Complex::new(T::zero(), T::zero()));
            return signal
                .iter_mut()
                .zip(real)
                .zip(imaginary)
                .for_each(|((z, &re), &im)| *z = Complex { re, im });
        }
        let (even, odd) = signal.split_at_mut(self.n.div_ceil(2));
        // The last cell of an odd row has no partner.
        even[even.len() - 1] = Complex::new(real[self.n - 1], imaginary[self.n - 1]);
        let pairs = real.as_chunks::<2>().0.iter().zip(imaginary.as_chunks::<2>().0);
        for ((re, im), (even, odd)) in pairs.zip(even.iter_mut().zip(odd.iter_mut().rev())) {
            (*even, *odd) = (Complex::new(re[0], im[0]), Complex::new(re[1], im[1]));
        }
    }

    #[inline(always)]
    fn unload(&self, signal: &[Complex<T>], real: &mut [T], imaginary: &mut [T]) {
        if !self.folded {
            return signal
                .iter()
                .zip(real)
                .zip(imaginary)
                .for_each(|((z, re), im)| (*re, *im) = (z.re, z.im));
        }
        let (even, odd) = signal.split_at(self.n.div_ceil(2));
        (real[self.n - 1], imaginary[self.n - 1]) =
            (even[even.len() - 1].re, even[even.len() - 1].im);
        let pairs = real.as_chunks_mut::<2>().0.iter_mut().zip(imaginary.as_chunks_mut::<2>().0);
        for ((re, im), (even, odd)) in pairs.zip(even.iter().zip(odd.iter().rev())) {
            (*re, *im) = ([even.re, odd.re], [even.im, odd.im]);
        }
    }

    #[inline(always)]
    fn read_modes(&self, spectrum: &[Complex<T>], real: &mut [T], imaginary: &mut [T]) {
        let (n, len) = (self.n, spectrum.len());
        let (cos, sin, real, imaginary) =
            (&self.analysis[0][..n], &self.analysis[1][..n], &mut real[..n], &mut imaginary[..n]);
        let mut read = |k: usize, v: Complex<T>, w: Complex<T>| {
            real[k] = cos[k] * (v.re + w.re) - sin[k] * (v.im - w.im);
            imaginary[k] = cos[k] * (v.im + w.im) + sin[k] * (v.re - w.re);
        };
        if len == n {
            let spectrum = &spectrum[..n];
            read(0, spectrum[0], spectrum[0]);
            (1..n).for_each(|k| read(k, spectrum[k], spectrum[n - k]));
        } else {
            (0..n).for_each(|k| {
                read(k, spectrum[self.basis.bin(k)], spectrum[len - self.basis.bin(k)])
            });
        }
    }

    /// The transpose of [`Self::read_modes`], with each mode divided by its norm.
    #[inline(always)]
    fn write_modes(&self, real: &[T], imaginary: &[T], spectrum: &mut [Complex<T>]) {
        let (n, len) = (self.n, spectrum.len());
        let (cos, sin, real, imaginary) =
            (&self.synthesis[0][..n], &self.synthesis[1][..n], &real[..n], &imaginary[..n]);
        let own = |k: usize| Complex::new(cos[k], -sin[k]) * Complex::new(real[k], imaginary[k]);
        let mirrored =
            |k: usize| Complex::new(cos[k], sin[k]) * Complex::new(real[k], imaginary[k]);
        if len == n {
            let spectrum = &mut spectrum[..n];
            spectrum[0] = own(0) + mirrored(0);
            (1..n).for_each(|k| spectrum[k] = own(k) + mirrored(n - k));
        } else {
            spectrum.fill(Complex::new(T::zero(), T::zero()));
            for (k, bin) in (0..n).map(|k| (k, self.basis.bin(k))) {
                (spectrum[bin], spectrum[len - bin]) = (own(k), mirrored(k));
            }
        }
    }
}
