//! Empty boxes, solved to 1e-6 in f64, on one thread.

use crate::Result;
use crate::peers::{fftw, scipy};
use crate::race::{Lap, heading, ours, problem, race, ratio, row, solves_only};

pub fn run() -> Result {
    heading(
        "Empty boxes, without planning",
        &["Grid", "`auto`", "FFTW", "SciPy", "Over the faster"],
    );
    for (grid, repeats) in [("64x64", 20), ("1024x1024", 2), ("128x128x128", 2)] {
        let problem = problem("box", grid)?;
        let backends = [ours("auto", 1)?, fftw().backend()?, scipy("dct").backend()?];
        let [own, fftw, scipy] =
            race(9, backends.map(|backend| solves_only(backend, &problem, repeats)));
        let speeds = [&fftw, &scipy].into_iter().filter_map(|peer| own.speed(peer, Lap::total));
        let least = speeds.min_by(|a, b| a.value.total_cmp(&b.value));
        row(&[grid, &own.show(), &fftw.show(), &scipy.show(), &ratio(least)]);
    }
    println!("\nThe peers are {}; and {}.", fftw().describe(), scipy("dct").describe());
    Ok(())
}
