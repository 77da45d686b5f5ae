//! Job control. On a terminal the app stays in our process group, so the shell sees the two as one job.

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};
use nix::unistd::{Pid, getpgid, getpgrp, getpid, getsid};

use super::signals::{Received, suspend};
use super::tree;

pub(super) struct Terminal {
    app: u32,
    job: JobState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum JobState {
    Running,
    /// The terminal sent Ctrl-Z, and the app has not stopped yet.
    AskedToSuspend,
    /// We were suspended, and have yet to see the SIGCONT that woke us.
    Resumed,
}

impl Terminal {
    pub(super) fn new(app: u32) -> Self {
        Self { app, job: JobState::Running }
    }

    /// Whether the signal went to our whole group, and so has reached the `awaited` processes without us.
    pub(super) fn has_delivered(&mut self, received: Received, mut awaited: impl Iterator<Item = u32>) -> bool {
        let to_whole_group = match (received.number, received.sender) {
            (SIGINT | SIGQUIT | SIGTSTP | SIGTTIN | SIGTTOU | SIGWINCH, None) => true,
            // A hang-up goes to the session's leader alone, and to the group only once that has gone.
            (SIGHUP, None) => getsid(None) != Ok(getpid()),
            // An editor suspends its own group.
            (SIGTSTP, Some(sender)) => sender == self.app,
            // So it is with `fg` and `bg`, but whoever continues us alone leaves the app stopped.
            (SIGCONT, _) => {
                std::mem::replace(&mut self.job, JobState::Running) == JobState::Resumed && self.is_app_awake()
            }
            _ => false,
        };
        let delivered = to_whole_group && awaited.any(is_in_our_group);
        if delivered && received.number == SIGTSTP {
            self.job = JobState::AskedToSuspend;
            // The app may have been quicker than we were.
            if tree::stat(self.app).is_some_and(|app| app.state == 'T') {
                self.suspend();
            }
        }
        delivered
    }

    /// The shell watches us, so when the job is stopped we stop too.
    pub(super) fn follow_stop(&mut self, signal: i32) {
        // Any other SIGSTOP is a debugger's, for the app alone, and nobody would continue us.
        if matches!(signal, SIGTSTP | SIGTTIN | SIGTTOU) || self.job == JobState::AskedToSuspend {
            self.suspend();
        }
    }

    fn suspend(&mut self) {
        suspend();
        self.job = JobState::Resumed;
    }

    fn is_app_awake(&self) -> bool {
        tree::stat(self.app).is_some_and(|app| app.state != 'T')
    }
}

/// Whether the terminal's `signal` has reached our child `pid`: not so for a daemon or a script's background job.
pub(super) fn has_reached(pid: u32, signal: i32) -> bool {
    is_in_our_group(pid) && tree::stat(pid).is_some_and(|stat| !tree::ignores(&stat, signal))
}

pub(super) fn is_in_our_group(pid: u32) -> bool {
    getpgid(Some(Pid::from_raw(pid as i32))) == Ok(getpgrp())
}
