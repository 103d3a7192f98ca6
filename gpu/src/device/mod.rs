//! An open device (`context`), its compiled kernels (`shader`), and a stream of dispatches (`stream`)
//! on named `buffers`, with their times (`clock`). Nothing here knows of fluids.

mod buffers;
mod calibration;
mod clock;
mod context;
mod recording;
mod shader;
mod stream;

pub use buffers::PARAM_BYTES;
pub use context::{Capabilities, Context, Counts};
pub use recording::{Contents, Kernel, Recorded};
pub use shader::{PARAMS, Shader, Storage, parse};
pub use stream::{LANES, Launch, Stream};

use eddylab_solvers::Error;

pub fn failure(reason: impl ToString) -> Error {
    Error::Failed { reason: reason.to_string() }
}

/// No call may then wait for the device.
pub const IS_BROWSER: bool = cfg!(target_family = "wasm");
