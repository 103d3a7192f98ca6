//! Single kernels, on one thread.

use std::hint::black_box;

use bytemuck::{cast_slice, cast_slice_mut};
use eddylab_solvers::Real;
use memmap2::MmapMut;

use crate::Result;
use crate::peers::{pyamg, scipy};
use crate::race::{
    Contender, Lap, digits, heading, ours, problem, race, ratio, row, solves_only, sweeping,
};

pub fn against_peers() -> Result {
    heading("Kernels", &["Kernel", "eddylab", "Peer", "Speed-up"]);
    sweeps::<f64>("")?;
    sweeps::<f32>("-f32")?;
    let problem = problem("box", "256x256")?;
    let [own, peer] = race(
        7,
        [ours("cg", 1)?, scipy("cg").backend()?].map(|backend| solves_only(backend, &problem, 1)),
    );
    row(&[
        "`cg` to 1e-6, 256x256",
        &own.show(),
        &format!("SciPy: {}", peer.show()),
        &ratio(own.speed(&peer, Lap::total)),
    ]);
    Ok(())
}

fn sweeps<T: Real>(suffix: &str) -> Result {
    for (grid, count) in [("64x64", 400), ("512x512", 20)] {
        let problem = problem::<T>("box", grid)?;
        for (method, rival) in
            [("jacobi", "jacobi"), ("red-black", "gauss-seidel"), ("gauss-seidel", "gauss-seidel")]
        {
            let backends = [ours(method, 1)?, pyamg(&format!("{rival}{suffix}")).backend()?];
            let [own, peer] = race(15, backends.map(|backend| sweeping(backend, &problem, count)));
            let (speed, peer) =
                (ratio(own.speed(&peer, Lap::total)), format!("pyamg {rival}: {}", peer.show()));
            row(&[&format!("`{method}` sweep, {grid}, {}", T::NAME), &own.show(), &peer, &speed]);
        }
    }
    Ok(())
}

/// Streams that read two arrays of `len` f64 and write one, on some threads: STREAM's triad, which
/// writes a third array as Jacobi does, or an update in place, as in Gauss-Seidel.
pub fn stream<'a>(len: usize, in_place: bool, threads: usize) -> Result<Contender<'a>> {
    let (mut a, b, c) = (array(len)?, array(len)?, array(len)?);
    let share = len.div_ceil(threads);
    Ok(Box::new(move || {
        let pass = |a: &mut [f64], b: &[f64], c: &[f64]| match in_place {
            true => a.iter_mut().zip(b).for_each(|(a, b)| *a += 0.5 * b),
            false => a.iter_mut().zip(b).zip(c).for_each(|((a, b), c)| *a = b + 0.5 * c),
        };
        let (a, b, c) = (cast_slice_mut(black_box(&mut a)), cast_slice(&b), cast_slice(&c));
        let parts = a.chunks_mut(share).zip(b.chunks(share)).zip(c.chunks(share));
        Ok(Lap::of_work(|| {
            std::thread::scope(|scope| {
                parts.for_each(|((a, b), c)| drop(scope.spawn(move || pass(a, b, c))))
            })
        }))
    }))
}

/// Ones, on huge pages where the solvers' arrays are too.
fn array(len: usize) -> Result<MmapMut> {
    let mut bytes = MmapMut::map_anon(8 * len)?;
    #[cfg(target_os = "linux")]
    let _ = bytes.advise(memmap2::Advice::HugePage);
    cast_slice_mut(&mut bytes).fill(1.0_f64);
    Ok(bytes)
}

/// Counts 24 bytes a cell for both.
pub fn against_bandwidth() -> Result {
    heading(
        "One sweep of 4096x4096",
        &["Sweep", "GB/s", "Stream, GB/s", "Share", "Share with 16 sweeps fused"],
    );
    let problem = problem::<f64>("box", "4096x4096")?;
    let cells = problem.rhs().len();
    for method in ["jacobi", "red-black", "gauss-seidel"] {
        let [single, fused] = [(ours(method, 1)?, 1), (ours(method, 1)?, 16)]
            .map(|(backend, count)| sweeping(backend, &problem, count));
        let [single, stream, fused] =
            race(9, [single, stream(cells, method != "jacobi", 1)?, fused]);
        let [own, best] =
            [&single, &stream].map(|laps| digits(24e-9 * cells as f64 / laps.median(Lap::total)));
        let [single, fused] = [single, fused].map(|laps| ratio(laps.speed(&stream, Lap::total)));
        row(&[&format!("`{method}`"), &own, &best, &single, &fused]);
    }
    Ok(())
}
