//! The check of a device's timestamps.

use std::sync::Arc;

use eddylab_simulation::executor::Stage;
use eddylab_solvers::Error;

use super::{Context, Shader, Storage, Stream, clock};

/// Whether timestamps give about the wall time, for work that is long enough to tell. Some drivers
/// offer them, and then return zeros or ticks of another length.
pub(super) async fn timestamps_agree(context: &Arc<Context>) -> Result<bool, Error> {
    static SPIN: Shader = Shader(&[include_str!("spin.wgsl")]);
    const THREADS: usize = 1 << 16;
    const LONG_ENOUGH: f64 = 5e-3;
    let (mut stream, mut rounds, mut misses) = (Stream::new(context, Storage::Single)?, 16_u32, 0);
    stream.reserve("spun", 4 * THREADS)?;
    // The first run includes the driver's own start, and another program may disturb any.
    while misses < 5 && rounds < 1 << 26 {
        stream.time_as(Some(Stage::Iterations));
        stream.launch(&SPIN, "spin").with(&rounds).run(THREADS);
        stream.read::<u32>("spun", 1).await?;
        match stream.clock.take() {
            (_, wall) if wall < LONG_ENOUGH => rounds *= 2,
            (times, wall) if clock::is_possible(times[0].1, wall) && times[0].1 > 0.6 * wall => {
                return Ok(true);
            }
            // The wait for a readback may be long too, so the next try has more work.
            (_, wall) => {
                (misses, rounds) = (misses + 1, if wall < 0.1 { 2 * rounds } else { rounds })
            }
        }
    }
    Ok(false)
}
