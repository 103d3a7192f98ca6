//! What every function does at the boundary: check the caller's buffers, and stop panics.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use std::sync::LazyLock;

use eddylab_solvers::{Error, Registry};

pub static STANDARD: LazyLock<Registry> = LazyLock::new(Registry::standard);

const MAX_PIXELS: u64 = 250_000_000;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub fn last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.as_ptr())
}

/// Turns a panic into an error, and keeps the message of any error.
pub fn guard<R>(work: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
    let panicked =
        |_| Err(Error::Failed { reason: "eddylab panicked: destroy this simulation".to_owned() });
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked);
    result.inspect_err(|cause| LAST_ERROR.set(CString::new(cause.to_string()).unwrap_or_default()))
}

pub fn status(result: Result<(), Error>) -> i32 {
    match result {
        Ok(()) => 0,
        Err(Error::Failed { .. }) => 1,
        Err(_) => 2,
    }
}

/// # Safety
/// `start` is null or a C string.
pub unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

/// Refuses an array that is null, or not of the length that is needed.
pub fn check_floats(start: *const f32, count: usize, needed: usize) -> Result<(), Error> {
    if start.is_null() || !start.is_aligned() {
        return Err(Error::value("the array", "null or unaligned", "floats of the caller's"));
    }
    (count == needed)
        .then_some(())
        .ok_or_else(|| Error::value("the count of floats", count, needed.to_string()))
}

/// The bytes from the start of a picture's first row to the end of its last.
pub fn extent(
    start: *const u8,
    [width, height]: [u32; 2],
    depth: usize,
    stride: usize,
) -> Result<usize, Error> {
    if start.is_null() {
        return Err(Error::value("the buffer", "null", "memory of the caller's"));
    } else if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(Error::value(
            "the size",
            format!("{width} by {height}"),
            format!("1 to {MAX_PIXELS} pixels"),
        ));
    }
    let row = depth * width as usize;
    let extent = stride.checked_mul(height as usize - 1).and_then(|before| before.checked_add(row));
    let extent = extent.filter(|&extent| stride >= row && isize::try_from(extent).is_ok());
    extent.ok_or_else(|| {
        Error::value(
            "the stride",
            stride,
            format!("the bytes from one row to the next, at least {row}"),
        )
    })
}

/// The rows of a picture of `depth` bytes a pixel.
///
/// # Safety
/// `start` is null or holds all the rows, for as long as they are used.
pub unsafe fn rows<'a>(
    start: *const u8,
    size: [u32; 2],
    depth: usize,
    stride: usize,
) -> Result<impl Iterator<Item = &'a [u8]>, Error> {
    extent(start, size, depth, stride)?;
    // SAFETY: the caller's. Padding between the rows, which may be uninitialised, is left out.
    Ok((0..size[1] as usize).map(move |row| unsafe {
        std::slice::from_raw_parts(start.add(row * stride), depth * size[0] as usize)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(status(guard(|| panic!("a bug"))), 1);
        assert!(LAST_ERROR.with_borrow(|message| message.to_string_lossy().contains("panicked")));
    }
}
