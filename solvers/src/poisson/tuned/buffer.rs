//! Aligned storage, and the pointers through which kernels share it.

use std::ops::{Deref, DerefMut, Range};

use crate::Real;

/// The lanes of the widest vector. Layouts align to this for both precisions, so that an f32
/// and an f64 array of one grid have the same indices.
pub(super) const LANES: usize = 16;

/// Zero-initialised values that start on a cache line. Pages that are never touched take no
/// memory.
#[derive(Debug)]
pub(crate) struct Buffer<T> {
    storage: Storage<T>,
    used: Range<usize>,
}

#[derive(Debug)]
enum Storage<T> {
    Heap(Vec<T>),
    #[cfg(any(target_os = "linux", target_os = "android"))]
    HugePages(memmap2::MmapMut),
}

impl<T: Real> Buffer<T> {
    pub fn zeros(len: usize) -> Self {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        if let Some(buffer) = Self::on_huge_pages(len) {
            return buffer;
        }
        let values: Vec<T> = bytemuck::zeroed_vec(len + LANES);
        let first = values.as_ptr().align_offset(64).min(LANES);
        Self { storage: Storage::Heap(values), used: first..first + len }
    }

    /// Faulting in small pages takes longer than the rest of a large solver's set-up.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn on_huge_pages(len: usize) -> Option<Self> {
        use std::sync::atomic::{AtomicUsize, Ordering};
        const PAGE: usize = 2 << 20;
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let bytes = Some(len * size_of::<T>()).filter(|&bytes| bytes >= PAGE / 2)?;
        // Arrays that all began on a page would compete for the same sets of every cache.
        let stagger = COUNT.fetch_add(1, Ordering::Relaxed) % 16 * 4416;
        let map =
            memmap2::MmapMut::map_anon((stagger + bytes).next_multiple_of(PAGE) + PAGE).ok()?;
        map.advise(memmap2::Advice::HugePage).ok()?;
        let first = (map.as_ptr().align_offset(PAGE) + stagger) / size_of::<T>();
        Some(Self { storage: Storage::HugePages(map), used: first..first + len })
    }
}

impl<T: Real> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match &self.storage {
            Storage::Heap(values) => &values[self.used.clone()],
            #[cfg(any(target_os = "linux", target_os = "android"))]
            Storage::HugePages(map) => &bytemuck::cast_slice(map)[self.used.clone()],
        }
    }
}

impl<T: Real> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Heap(values) => &mut values[self.used.clone()],
            #[cfg(any(target_os = "linux", target_os = "android"))]
            Storage::HugePages(map) => &mut bytemuck::cast_slice_mut(map)[self.used.clone()],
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
// SAFETY: as for `Send`.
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
        // SAFETY: the caller's.
        unsafe { std::slice::from_raw_parts(self.0.add(range.start), range.len()) }
    }

    /// # Safety
    /// The array came from [`Self::write`], `range` is within it, and nothing else touches
    /// `range` while the slice lives.
    #[inline(always)]
    pub unsafe fn slice_mut<'a>(self, range: Range<usize>) -> &'a mut [T] {
        // SAFETY: the caller's.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(range.start), range.len()) }
    }
}
