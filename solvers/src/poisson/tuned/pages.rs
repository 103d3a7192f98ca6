//! Zeroed memory on Linux's transparent huge pages. Faulting in small pages takes longer than all
//! the rest of a solver's set-up.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Advice, MmapMut, MmapRaw};

const PAGE: usize = 2 << 20;
/// Below this many bytes, the allocator reuses memory that is mapped already.
const SMALLEST: usize = 64 << 10;
/// An offset between arrays. If all began on a page boundary, they would share the same cache sets.
const STAGGER: usize = 69 * 64;

/// An exclusively owned range of a mapping, starting on a cache line.
#[derive(Debug)]
pub(super) struct Pages {
    map: Arc<MmapRaw>,
    start: usize,
    len: usize,
}

thread_local! {
    /// What is left of the page that arrays of under half a page are cut from.
    static REST: RefCell<Option<Pages>> = const { RefCell::new(None) };
}

impl Pages {
    /// `None` if the heap is better, or the kernel has no huge pages.
    pub fn new(len: usize) -> Option<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let len = Some(len.next_multiple_of(64)).filter(|&len| len >= SMALLEST)?;
        if len >= PAGE / 2 {
            let skipped = COUNT.fetch_add(1, Ordering::Relaxed) % 16 * STAGGER;
            let mut pages = Self::map(skipped + len)?;
            return pages.cut(skipped).and_then(|_| pages.cut(len));
        }
        let cut = |rest: &RefCell<Option<Self>>| {
            let mut rest = rest.borrow_mut();
            rest.as_mut()
                .and_then(|rest| rest.cut(len))
                .or_else(|| rest.insert(Self::map(PAGE)?).cut(len))
        };
        REST.try_with(cut).ok()?
    }

    fn map(len: usize) -> Option<Self> {
        let len = len.next_multiple_of(PAGE);
        let map = MmapMut::map_anon(len + PAGE).ok()?;
        map.advise(Advice::HugePage).ok()?;
        Some(Self { start: map.as_ptr().align_offset(PAGE), len, map: Arc::new(map.into()) })
    }

    /// Splits off the first `len` bytes.
    fn cut(&mut self, len: usize) -> Option<Self> {
        self.len = self.len.checked_sub(len)?;
        self.start += len;
        Some(Self { map: self.map.clone(), start: self.start - len, len })
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the map is alive and holds this range, which `cut` gave to no one else.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(self.start), self.len) }
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the map is alive, `self` alone owns this range, and it is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().add(self.start), self.len) }
    }
}
