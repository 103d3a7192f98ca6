//! Where timed work runs.

use futures_lite::future::FutureExt;

use crate::record::{Conditions, Core, Load, Reading};

/// Work that may have to wait for an executor.
pub type Work<'a, R = ()> = std::pin::Pin<Box<dyn Future<Output = R> + 'a>>;

/// The kinds of core that timed work is done on, each in turn.
pub trait CorePlacement {
    /// How many kinds there are.
    fn cores(&self) -> usize;

    /// Runs `work` on up to `threads` cores of one kind. It may run it again if the core throttled,
    /// unless `is_sustained`: a sustained run measures the throttling itself.
    fn visit<'a>(
        &'a self,
        core: usize,
        threads: usize,
        is_sustained: bool,
        work: &'a dyn Fn() -> Work<'a>,
    ) -> Work<'a, Visit>;

    /// Reads the sensors of the core that the current [`visit`](Self::visit) runs on.
    fn read_sensors(&self) -> Reading;
}

/// Where some work ran, and in what state.
#[derive(Debug, Clone, Default)]
pub struct Visit {
    pub core: Option<Core>,
    pub conditions: Option<Conditions>,
    pub load: Option<Load>,
}

/// Leaves the choice of core to the system.
pub(super) struct Unpinned;

impl CorePlacement for Unpinned {
    fn cores(&self) -> usize {
        1
    }

    fn visit<'a>(
        &'a self,
        _: usize,
        _: usize,
        _: bool,
        work: &'a dyn Fn() -> Work<'a>,
    ) -> Work<'a, Visit> {
        async {
            work().await;
            Visit::default()
        }
        .boxed_local()
    }

    fn read_sensors(&self) -> Reading {
        Reading::default()
    }
}
