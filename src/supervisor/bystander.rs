//! A shell command that runs beside the app, and is not taken for one of its processes.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::{Signals, activity, tree};

/// The init loop reaps every child, so the status comes on stdout. The group kills itself when stdin closes, which
/// happens even if we are killed.
const SCRIPT: &str = r#"exec 3<&0; { trap '' TERM HUP TTIN TTOU; read -r _ <&3; kill -s KILL 0; } & /bin/sh -c "$1" </dev/null >&2 3<&-; echo $?"#;

/// Dropping it kills the command's process group. What it writes goes to our stderr.
#[derive(Debug)]
pub struct Bystander {
    group: i32,
    lifeline: Option<PipeWriter>,
    status: PipeReader,
}

impl Bystander {
    pub fn start(line: &str, signals: Signals) -> io::Result<Self> {
        let (stdin, lifeline) = io::pipe()?;
        let (status, stdout) = io::pipe()?;
        fcntl(&status, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "lastgasp", line]).process_group(0).stdin(stdin).stdout(stdout);
        // SAFETY: `restore` makes only async-signal-safe calls and does not allocate.
        unsafe { command.pre_exec(move || Ok(signals.restore()?)) };
        let group = tree::start_bystander(&mut command)?;
        Ok(Self { group, lifeline: Some(lifeline), status })
    }

    /// The status as a shell gives it, once, when the command has ended.
    pub fn take_status(&mut self) -> Option<i32> {
        let mut line = [0; 8];
        match self.status.read(&mut line).ok()? {
            // Its whole group was killed.
            0 => Some(128 + libc::SIGKILL),
            length => str::from_utf8(&line[..length]).ok()?.trim().parse().ok(),
        }
    }

    /// Whether any of its threads is computing or waiting for the disk.
    pub fn is_busy(&self) -> bool {
        let processes = procfs::process::all_processes().into_iter().flatten().flatten();
        processes.flat_map(|process| process.stat()).any(|stat| stat.pgrp == self.group && activity::is_busy(stat.pid))
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        self.lifeline.take();
        // The pipe closes when the group has been killed.
        if fcntl(&self.status, FcntlArg::F_SETFL(OFlag::empty())).is_ok() {
            let _ = io::copy(&mut self.status, &mut io::sink());
        }
        tree::forget_bystander(self.group);
    }
}
