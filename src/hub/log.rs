//! The hub's log. `serve` gives each line a time and a level. Under `run` the lines stay plain.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::console::say;
use crate::export::text::Inert;

const QUIET_TIME: Duration = Duration::from_secs(600);

/// Gives the lines from now on a time and a level.
pub fn start() {
    let lines = tracing_subscriber::fmt().with_target(false).log_internal_errors(false).with_writer(|| Stderr);
    let _ = lines.finish().with(Targets::new().with_target(module_path!(), Level::INFO)).try_init();
}

pub fn info(message: impl Display) {
    tracing::info!("{}", Inert(&message.to_string()));
}

pub fn warn(message: impl Display) {
    if tracing::enabled!(Level::WARN) { tracing::warn!("{}", Inert(&message.to_string())) } else { say(message) }
}

/// Drops what stderr cannot take at once, so that a stuck log reader does not stall the hub.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut stderr = io::stderr().lock();
        if poll(&mut [PollFd::new(stderr.as_fd(), PollFlags::POLLOUT)], PollTimeout::ZERO)? == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        // A pipe that polls as writable takes this much without blocking.
        stderr.write(&line[..line.len().min(libc::PIPE_BUF)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One kind of warning, logged at most every ten minutes so that no sender can flood the log.
#[derive(Debug, Default)]
pub(super) struct Notice(Option<Instant>);

impl Notice {
    pub(super) fn warn(&mut self, message: impl Display) {
        if self.0.is_none_or(|said| said.elapsed() >= QUIET_TIME) {
            self.0 = Some(Instant::now());
            warn(message);
        }
    }
}
