//! The page's frames, natively on 128-bit vectors, for `cargo xtask web --bench` to set beside the
//! browser's. It takes a grid, a backend, a cap, a count of frames, and `walls` or `open`, and
//! prints the instruction set and the milliseconds a frame.

use std::time::Instant;

use eddylab_simulation::Engine;
use eddylab_simulation::executor::{Limits, Platform};
use eddylab_simulation::scene::Picture;
use eddylab_solvers::{Cpu, Registry};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [grid, backend, cap, frames, walls] = &arguments[..] else {
        return Err("it takes five arguments".into());
    };
    let cpu = Cpu::new()
        .each_simd()
        .into_iter()
        .find(|cpu| !cpu.simd().starts_with("avx"))
        .ok_or("there are no 128-bit vectors")?;
    let (limits, frames): (_, u32) = (Limits::new(None, Some(cap.parse()?)), frames.parse()?);
    let registry = Registry::standard();
    let mut engine = Engine::new(Platform::cpu(&registry), grid.parse()?, (backend, limits), &cpu)?;
    if walls == "walls" {
        engine.draw_wall([[0.3, 0.5], [0.7, 0.6]], true)?;
    }
    engine.set_picture(Some(Picture::sunset()))?;
    let start = Instant::now();
    (0..frames).try_for_each(|_| engine.step().map(drop))?;
    println!("{} {}", cpu.simd(), 1e3 * start.elapsed().as_secs_f64() / f64::from(frames));
    Ok(())
}
