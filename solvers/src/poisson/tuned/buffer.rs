//! Aligned storage, and the pointers through which kernels share it.

use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Real;

/// The lanes of the widest vector. Layouts align to this for both precisions, so that an f32
/// and an f64 array of one grid have the same indices.
pub(super) const LANES: usize = 16;

static MAPPED: AtomicUsize = AtomicUsize::new(0);

/// The bytes that this process's solvers hold outside the heap, where an allocator cannot count
/// them. On Linux, large arrays are mapped on huge pages.
pub fn mapped_bytes() -> usize {
    MAPPED.load(Ordering::Relaxed)
}

/// Zero-initialised values that start on a cache line.
#[derive(Debug)]
pub(crate) struct Buffer<T> {
    storage: Storage<T>,
    used: Range<usize>,
}

#[derive(Debug)]
enum Storage<T> {
    Heap(Vec<T>),
    #[cfg(target_os = "linux")]
    HugePages(super::pages::Pages),
}

impl<T: Real> Buffer<T> {
    pub fn zeros(len: usize) -> Self {
        #[cfg(target_os = "linux")]
        if let Some(pages) = super::pages::Pages::new(len * size_of::<T>()) {
            MAPPED.fetch_add(len * size_of::<T>(), Ordering::Relaxed);
            return Self { storage: Storage::HugePages(pages), used: 0..len };
        }
        let values: Vec<T> = bytemuck::zeroed_vec(len + LANES);
        let first = values.as_ptr().align_offset(64).min(LANES);
        Self { storage: Storage::Heap(values), used: first..first + len }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let bytes = match self.storage {
            Storage::Heap(_) => 0,
            #[cfg(target_os = "linux")]
            Storage::HugePages(_) => self.used.len() * size_of::<T>(),
        };
        MAPPED.fetch_sub(bytes, Ordering::Relaxed);
    }
}

impl<T: Real> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match &self.storage {
            Storage::Heap(values) => &values[self.used.clone()],
            #[cfg(target_os = "linux")]
            Storage::HugePages(pages) => &bytemuck::cast_slice(pages.bytes())[self.used.clone()],
        }
    }
}

impl<T: Real> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Heap(values) => &mut values[self.used.clone()],
            #[cfg(target_os = "linux")]
            Storage::HugePages(pages) => {
                &mut bytemuck::cast_slice_mut(pages.bytes_mut())[self.used.clone()]
            }
        }
    }
}

/// An array that the stages and threads of one pipeline share. It does not borrow: whoever makes
/// one keeps the array alive and otherwise untouched until the pipeline has run.
#[derive(Debug)]
pub(super) struct Shared<T>(pub *mut T);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<T> {}

// SAFETY: a `Shared` is only an address; each access through it is justified where it is made.
unsafe impl<T: Send> Send for Shared<T> {}
// SAFETY: sharing it only shares the address; each access is justified where it is made.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// An array of exactly `len` values that kernels may write.
    pub fn write(values: &mut [T], len: usize) -> Self {
        assert_eq!(values.len(), len, "an array of another layout");
        Self(values.as_mut_ptr())
    }

    /// An array of exactly `len` values that kernels only read.
    pub fn read(values: &[T], len: usize) -> Self {
        assert_eq!(values.len(), len, "an array of another layout");
        Self(values.as_ptr().cast_mut())
    }

    /// # Safety
    /// `range` is within the array, and nothing writes it while the slice lives.
    #[inline(always)]
    pub unsafe fn slice<'a>(self, range: Range<usize>) -> &'a [T] {
        // SAFETY: the caller guarantees that `range` is in bounds, and that nothing writes it.
        unsafe { std::slice::from_raw_parts(self.0.add(range.start), range.len()) }
    }

    /// # Safety
    /// The array came from [`Self::write`], `range` is within it, and nothing else touches
    /// `range` while the slice lives.
    #[inline(always)]
    pub unsafe fn slice_mut<'a>(self, range: Range<usize>) -> &'a mut [T] {
        // SAFETY: the caller guarantees a writable array, and sole access to `range` within it.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(range.start), range.len()) }
    }
}
