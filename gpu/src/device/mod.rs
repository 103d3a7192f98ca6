//! An open device (`context`), its compiled kernels (`shader`), and a stream of dispatches (`stream`)
//! on named `buffers`, with their times (`clock`). Nothing here knows of fluids.

mod buffers;
mod clock;
mod context;
mod shader;
mod stream;

pub use context::{Capabilities, Context, Counts};
pub use shader::{Shader, Storage};
pub use stream::{LANES, Launch, Stream};

use eddylab_solvers::Error;

pub fn failure(reason: impl ToString) -> Error {
    Error::Failed { reason: reason.to_string() }
}
