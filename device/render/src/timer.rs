//! Two ways to time a render pass: GPU timer queries, or the wall clock with a readback.
#![allow(unsafe_code, reason = "every call into the graphics driver is unsafe")]

use eddylab_lab::record::Graphics;
use glow::{Context, HasContext, PixelPackData};
use web_time::Instant;

/// From `GL_EXT_disjoint_timer_query`.
const GPU_DISJOINT: u32 = 0x8fbb;
/// The narrowest counter that the extension allows, of 30 bits, wraps after about this long.
const LONGEST_QUERY: f64 = 1.0;
/// Without timer queries, frames are repeated for this long, so that the readback hardly counts.
const SHORTEST_BATCH: f64 = 0.02;

/// Whether a driver's timer queries have no known fault. Those of llvmpipe count a fraction of the
/// work. Filament turns them off on Adreno, and on Mali before r46, whose `version` is like
/// `OpenGL ES 3.2 v1.r32p1`. On PowerVR, any flush within one spoils it.
pub fn is_trusted(graphics: &Graphics, version: &str) -> bool {
    let is_among = |names: [&str; 2]| names.iter().any(|name| graphics.renderer.contains(name));
    let release = || version.split_once(".r")?.1.split('p').next()?.parse::<u32>().ok();
    !graphics.software
        && !is_among(["Adreno", "PowerVR"])
        && (!is_among(["Mali", "Immortalis"]) || release().is_some_and(|release| release >= 46))
}

/// Waits until everything is drawn. Some drivers return early from `glFinish`, but none can from a
/// readback.
pub fn wait(gl: &Context) {
    // SAFETY: the context is current, and the slice holds the one pixel.
    unsafe {
        gl.finish();
        gl.read_pixels(
            0,
            0,
            1,
            1,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
            PixelPackData::Slice(Some(&mut [0; 4])),
        );
    }
}

/// The seconds of one pass by a timer query, and the seconds that its calls took on the CPU.
/// `None` if the GPU's clock was disturbed, or counted more than the wall clock did.
pub fn by_query(gl: &Context, pass: impl FnOnce()) -> Option<[f64; 2]> {
    // SAFETY: the context is current and has the extension. The query is its own, and is not
    // nested.
    unsafe {
        let query = gl.create_query().ok()?;
        // Reading the flag clears it.
        gl.get_parameter_i32(GPU_DISJOINT);
        let start = Instant::now();
        gl.begin_query(glow::TIME_ELAPSED, query);
        pass();
        let calls = start.elapsed().as_secs_f64();
        gl.end_query(glow::TIME_ELAPSED);
        wait(gl);
        let (whole, counted) =
            (start.elapsed().as_secs_f64(), gl.get_query_parameter_u64(query, glow::QUERY_RESULT));
        gl.delete_query(query);
        let seconds = if whole > LONGEST_QUERY { whole } else { counted as f64 * 1e-9 };
        (gl.get_parameter_i32(GPU_DISJOINT) == 0 && seconds <= whole).then_some([seconds, calls])
    }
}

/// The mean seconds of many passes that end with a readback.
pub fn by_readback(gl: &Context, pass: impl Fn()) -> f64 {
    let mut count = 1;
    loop {
        wait(gl);
        let start = Instant::now();
        for _ in 0..count {
            pass();
            // SAFETY: the context is current. Without this, a tiled GPU drops what the next pass
            // clears.
            unsafe { gl.flush() };
        }
        wait(gl);
        let seconds = start.elapsed().as_secs_f64();
        if seconds >= SHORTEST_BATCH || count >= 4096 {
            return seconds / f64::from(count);
        }
        count *= 4;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drivers_with_faulty_queries_are_not_trusted() {
        for (renderer, version, expected) in [
            ("Adreno (TM) 740", "OpenGL ES 3.2 V@0676.42", false),
            ("PowerVR Rogue GE8320", "OpenGL ES 3.2 build 1.13", false),
            ("Mali-G78", "OpenGL ES 3.2 v1.r32p1-01eac0", false),
            ("Mali-G715", "OpenGL ES 3.2 v1.r46p0-01eac0", true),
            ("Mesa Intel(R) Graphics", "OpenGL ES 3.2 Mesa 24.0", true),
        ] {
            let mut graphics = Graphics::default();
            renderer.clone_into(&mut graphics.renderer);
            assert_eq!(is_trusted(&graphics, version), expected, "{renderer}");
        }
    }
}
