//! The page's frames, natively on 128-bit vectors, for `cargo xtask web --bench` to set beside the
//! browser's. It takes a grid, a backend, a cap, a count of frames, and `walls` or `open`, and
//! prints the instruction set and the milliseconds a frame.

use std::time::Instant;

use eddylab_simulation::executor::{Clock, Limits, Platform};
use eddylab_simulation::{Engine, WallStroke, block_on};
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
    let scene = ("dissolve", grid.parse()?, &Default::default());
    let mut engine = Engine::new(Platform::cpu(&registry), scene, (backend, limits), &cpu)?;
    if walls == "walls" {
        block_on(engine.draw_walls(&[WallStroke {
            from: [0.3, 0.5],
            to: [0.7, 0.6],
            erases: false,
        }]))?;
    }
    let start = Instant::now();
    (0..frames).try_for_each(|_| block_on(engine.step(Clock::Wall)).map(drop))?;
    println!("{} {}", cpu.simd(), 1e3 * start.elapsed().as_secs_f64() / f64::from(frames));
    Ok(())
}
