//! Threads that stay awake for the many short passes of one solve.
//!
//! Waking a thread, as a work-stealing pool does for each pass, takes longer than a pass over a
//! coarse grid. So while the calling thread leads, each helper spins at a seat. Part n of every
//! pass goes to seat n, whose cache holds that part of the grid. The leader takes back a part that
//! no one has started, so it never waits for a helper to wake.

#![allow(unsafe_code, reason = "lends a closure to waiting threads")]

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::thread::{self, Thread};

type Work<'a> = &'a (dyn Fn(usize) + Sync);

/// Aligned, so that no two seats share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    is_called: AtomicBool,
    /// Whoever runs the work holds the lock until it is done.
    work: Mutex<Option<Work<'static>>>,
}

struct Room {
    /// From part 1 on.
    seats: Vec<Seat>,
    has_leader: AtomicBool,
    is_closed: AtomicBool,
}

pub(super) struct Team {
    room: Arc<Room>,
    helpers: Vec<Thread>,
}

thread_local! {
    /// The team that this thread leads, unless it is inside a pass.
    static LED: Cell<*const Team> = const { Cell::new(std::ptr::null()) };
}

/// Runs a closure when it is dropped, even by a panic.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Spins for some microseconds, then lets other programs run once.
fn spin<R>(mut ready: impl FnMut() -> Option<R>) -> Option<R> {
    let result = (0..256).inspect(|_| std::hint::spin_loop()).find_map(|_| ready());
    result.or_else(|| {
        thread::yield_now();
        None
    })
}

/// The spins that a helper stays for after a leader leaves, in case it comes straight back.
const LINGER: usize = 16;

impl Seat {
    fn lock(&self) -> MutexGuard<'_, Option<Work<'static>>> {
        let attempt = || match self.work.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poison)) => Some(poison.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        };
        loop {
            if let Some(guard) = attempt().or_else(|| spin(attempt)) {
                return guard;
            }
        }
    }

    fn serve(&self, part: usize) {
        let mut work = self.lock();
        self.is_called.store(false, Ordering::Relaxed);
        work.take().into_iter().for_each(|work| work(part));
    }
}

impl Room {
    fn help(&self, part: usize) {
        let (seat, mut idle) = (&self.seats[part - 1], LINGER);
        while !self.is_closed.load(Ordering::Relaxed) {
            if spin(|| seat.is_called.load(Ordering::Relaxed).then_some(())).is_some() {
                seat.serve(part);
            }
            idle = if self.has_leader.load(Ordering::Relaxed) { 0 } else { idle + 1 };
            if idle > LINGER {
                thread::park();
                idle = 0;
            }
        }
    }
}

impl std::fmt::Debug for Team {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "a team of {}", self.size())
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.room.is_closed.store(true, Ordering::Relaxed);
        self.helpers.iter().for_each(Thread::unpark);
    }
}

impl Team {
    /// `size` counts the leader.
    pub fn new(size: usize) -> std::io::Result<Self> {
        let seats = (1..size).map(|_| Seat::default()).collect();
        let room = Arc::new(Room { seats, has_leader: false.into(), is_closed: false.into() });
        let mut team = Self { room, helpers: Vec::new() };
        for part in 1..size {
            let room = team.room.clone();
            team.helpers
                .push(thread::Builder::new().spawn(move || room.help(part))?.thread().clone());
        }
        Ok(team)
    }

    pub fn size(&self) -> usize {
        1 + self.helpers.len()
    }

    pub fn is_led_here(&self) -> bool {
        std::ptr::eq(LED.get(), self)
    }

    /// Runs `work` as the leader, unless the team has one already.
    pub fn lead<R>(&self, work: impl FnOnce() -> R) -> R {
        if self.room.has_leader.swap(true, Ordering::Acquire) {
            return work();
        }
        let before = LED.replace(self);
        let _leave = Finally(|| {
            LED.set(before);
            self.room.has_leader.store(false, Ordering::Release);
        });
        self.helpers.iter().for_each(Thread::unpark);
        work()
    }

    /// For the leader: calls `work` for each of `0..parts`, which are at most the team's size.
    pub fn fork(&self, parts: usize, work: Work) {
        let (seats, before) = (&self.room.seats[..parts - 1], LED.replace(std::ptr::null()));
        let _recall = Finally(|| {
            seats.iter().for_each(|seat| *seat.lock() = None);
            LED.set(before);
        });
        // SAFETY: `_recall` empties every seat before this function ends, and to do so it waits
        // for whoever is running the work.
        let lent = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
        for seat in seats {
            *seat.lock() = Some(lent);
            seat.is_called.store(true, Ordering::Relaxed);
        }
        work(0);
        for (seat, part) in seats.iter().zip(1..) {
            seat.serve(part);
            assert!(!seat.work.is_poisoned(), "a helper thread panicked");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[test]
    fn every_part_is_done_once_when_a_pass_ends() {
        let (team, counts) = (Team::new(3).unwrap(), [0; 3].map(AtomicUsize::new));
        for pass in 1..2000 {
            team.lead(|| team.fork(3, &|part| _ = counts[part].fetch_add(1, Ordering::Relaxed)));
            assert!(counts.iter().all(|count| count.load(Ordering::Relaxed) == pass));
        }
    }

    #[test]
    #[should_panic = "a helper thread panicked"]
    fn parts_run_side_by_side_and_a_panic_reaches_the_leader() {
        let (team, both) = (Team::new(2).unwrap(), Barrier::new(2));
        team.lead(|| {
            team.fork(2, &|part| {
                both.wait();
                assert_eq!(part, 0);
            })
        });
    }
}
