//! The channel by which another thread steers the init loop.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Begin the shutdown.
    Stop,
    /// Kill the app, with no shutdown.
    Abort,
}

/// The sending end. It must outlive the loop, which takes its closing for [`Order::Abort`].
#[derive(Debug)]
pub struct Remote(PipeWriter);

/// The loop's end. It is a pipe, so that the loop can wait for it beside the signals.
#[derive(Debug)]
pub struct Orders(PipeReader);

pub fn remote_control() -> io::Result<(Remote, Orders)> {
    io::pipe().map(|(reader, writer)| (Remote(writer), Orders(reader)))
}

impl Remote {
    /// An order that comes after the app has ended does nothing.
    pub fn send(&self, order: Order) {
        let _ = (&self.0).write_all(&[order as u8]);
    }
}

impl Orders {
    pub(super) fn receive(&self) -> Order {
        let mut byte = [0];
        let is_stop = (&self.0).read_exact(&mut byte).is_ok() && byte == [Order::Stop as u8];
        if is_stop { Order::Stop } else { Order::Abort }
    }
}

impl AsFd for Orders {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
