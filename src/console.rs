//! Our own output, which shares its streams with the app and must never wait long for them.

use std::fmt::Display;
use std::io::{self, Write};
use std::os::fd::AsFd;

use anyhow::Context;
use nix::poll::{PollFd, PollFlags, poll};

use crate::export::text::Inert;

/// A log reader that takes longer than this is stuck, and the line is dropped.
const PATIENCE_MILLIS: u8 = 100;

/// Writes `lastgasp: <message>` as one line on stderr.
pub fn say(message: impl Display) {
    tell(format_args!("lastgasp: {}\n", Inert(&message.to_string())));
}

/// Writes `text` on stderr, in colour only on a terminal.
pub fn tell(text: impl Display) {
    let mut styled = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    let _ = write!(styled, "{text}");
    let bytes = styled.into_inner();
    let stderr = io::stderr();
    // A pipe that polls as writable takes this much without blocking.
    for piece in bytes.chunks(libc::PIPE_BUF) {
        let writable = poll(&mut [PollFd::new(stderr.as_fd(), PollFlags::POLLOUT)], PATIENCE_MILLIS) == Ok(1);
        // This takes no lock, which a thread that is stuck might hold.
        if !writable || nix::unistd::write(&stderr, piece).is_err() {
            return;
        }
    }
}

/// Writes `text` on stdout, in colour only on a terminal. A reader that stops early, such as `head`, is no error.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    let mut styled = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    let _ = styled.write_all(text.to_string().as_bytes());
    print_plain(&styled.into_inner())
}

/// Writes `bytes` on stdout as they are.
pub fn print_plain(bytes: &[u8]) -> anyhow::Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write to stdout"),
        _ => Ok(()),
    }
}
