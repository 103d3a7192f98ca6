//! Makes a child process and all its descendants end with this process.

use std::io;
use std::process::{Child, Command};

/// Kills the child and its descendants when dropped, or when this process ends in any way.
pub(super) struct ProcessGroup {
    #[cfg(unix)]
    _group: crate::cleanup::Cleanup,
    #[cfg(windows)]
    _job: win32job::Job,
}

impl ProcessGroup {
    #[cfg(unix)]
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::unix::process::CommandExt;
        let group = crate::cleanup::Cleanup::new("kill -s KILL 0", &[""; 0])?;
        let child = command.process_group(group.group()).spawn()?;
        Ok((Self { _group: group }, child))
    }

    #[cfg(windows)]
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        use std::os::windows::io::AsRawHandle;
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())?;
        let child = command.spawn()?;
        job.assign_process(child.as_raw_handle() as isize)?;
        Ok((Self { _job: job }, child))
    }
}
