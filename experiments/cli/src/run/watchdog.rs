//! Ends a case that is stuck within one call.
//!
//! A thread cannot be stopped from outside, and one that was abandoned would disturb every later
//! timing. So the process replaces itself with the same command, which resumes the run and records
//! that case as timed out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use eddylab_lab::harness::Observer;

use eddylab_formats::console::{self, Progress};
use eddylab_formats::invocation::{Host, Invocation};
use eddylab_formats::output::Folder;

const FOLDER: &str = "EDDYLAB_RESUMED_FOLDER";
const PLACE: &str = "EDDYLAB_HUNG_PLACE";
/// The seconds past its timeout that a slow case gets to stop by itself at the end of a frame.
const GRACE: f64 = 1.0;

/// The folder of the run to resume, if the watchdog restarted this process.
pub fn resumed_folder() -> Option<PathBuf> {
    std::env::var_os(FOLDER).map(PathBuf::from)
}

/// The index in the plan of the case that hung, if the watchdog restarted this process.
pub fn hung_place() -> Option<usize> {
    std::env::var(PLACE).ok()?.parse().ok()
}

/// The deadline of each running case, by its index in the plan.
type Deadlines = Mutex<HashMap<usize, Instant>>;

fn lock(deadlines: &Deadlines) -> MutexGuard<'_, HashMap<usize, Instant>> {
    deadlines.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Watches the deadlines of running cases, and forwards their progress to the progress bar.
pub struct Watchdog<'a> {
    deadlines: Arc<Deadlines>,
    progress: &'a Progress,
    /// With a host, such as Python, the process is never restarted.
    host: Option<Arc<dyn Host>>,
}

impl<'a> Watchdog<'a> {
    pub fn start(folder: &Folder, progress: &'a Progress) -> Self {
        let (deadlines, folder) = (Arc::<Deadlines>::default(), folder.path(""));
        let (watched, invocation, host) =
            (Arc::downgrade(&deadlines), Invocation::current(), Invocation::host());
        std::thread::spawn(move || {
            while let Some(late) = watched
                .upgrade()
                .map(|all| lock(&all).iter().find(|own| *own.1 < Instant::now()).map(|own| *own.0))
            {
                if let (Some(place), None) = (late, &invocation.host) {
                    restart(&invocation, &folder, place);
                }
                std::thread::sleep(Duration::from_millis(500));
            }
        });
        Self { deadlines, progress, host }
    }
}

fn restart(Invocation { program, arguments, .. }: &Invocation, folder: &Path, place: usize) -> ! {
    console::warn(
        "a case is stuck past its timeout: it is recorded, and the run starts again from there",
    );
    let mut again = Command::new(&program[0]);
    again.args(&program[1..]).args(arguments).env(FOLDER, folder).env(PLACE, place.to_string());
    #[cfg(unix)]
    let cause = std::os::unix::process::CommandExt::exec(&mut again).to_string();
    #[cfg(not(unix))]
    let cause = format!("set {PLACE}={place}, and run the same command");
    console::note(format!("error: cannot start again: {cause}"));
    std::process::exit(1)
}

impl Observer for Watchdog<'_> {
    fn entered(&self, place: usize, timeout: Option<f64>) {
        lock(&self.deadlines).extend(
            timeout
                .map(|timeout| (place, Instant::now() + Duration::from_secs_f64(timeout + GRACE))),
        );
    }

    fn left(&self, place: usize) {
        lock(&self.deadlines).remove(&place);
    }

    fn is_interrupted(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.is_interrupted())
    }

    fn advanced(&self, cases: usize) {
        self.progress.advance(cases);
    }

    fn remark(&self, text: &str) {
        self.progress.say(text);
    }
}
