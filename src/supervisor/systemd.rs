//! Passes the app's messages on to systemd, but for the one that would take the stop signal past us.
//!
//! systemd signals a service's main process, and a server such as HAProxy says with `MAINPID=` that it is that.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use nix::sys::socket::{self, ControlMessage, ControlMessageOwned, MsgFlags, UnixAddr, UnixCredentials, sockopt};
use nix::unistd::Uid;

use super::tree;
use crate::journal::random_id;
use crate::runtimes::tooling::Invocation;

const VARIABLE: &str = "NOTIFY_SOCKET";

/// The kernel's limit for one message.
const MAX_DESCRIPTORS: usize = 253;

/// A systemd that reads nothing for this long must not hold up signals any longer.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct NotifyRelay {
    socket: UnixDatagram,
    systemd: UnixAddr,
}

impl NotifyRelay {
    /// Has `invocation` write to us. None if it is not started by systemd, or if that fails and it writes there itself.
    pub(super) fn open(invocation: &mut Invocation) -> Option<Self> {
        let systemd = match invocation.variable(VARIABLE).as_bytes() {
            [b'@', name @ ..] => UnixAddr::new_abstract(name).ok()?,
            path @ [b'/', ..] => UnixAddr::new(path).ok()?,
            _ => return None,
        };
        let name = format!("lastgasp-{}", random_id());
        let socket = UnixDatagram::unbound().ok()?;
        socket::setsockopt(&socket, sockopt::PassCred, &true).ok()?;
        socket.set_write_timeout(Some(PATIENCE)).ok()?;
        socket::bind(socket.as_raw_fd(), &UnixAddr::new_abstract(name.as_bytes()).ok()?).ok()?;
        invocation.set_variable(VARIABLE, format!("@{name}"));
        Some(Self { socket, systemd })
    }

    /// Passes one message on. Gives the process that it named as the main one.
    pub(super) fn relay(&self) -> io::Result<Option<u32>> {
        let mut text = vec![0; 2 * libc::PIPE_BUF];
        let mut space = nix::cmsg_space!(UnixCredentials, [RawFd; MAX_DESCRIPTORS]);
        let mut parts = [IoSliceMut::new(&mut text)];
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_CMSG_CLOEXEC;
        let message = socket::recvmsg::<()>(self.socket.as_raw_fd(), &mut parts, Some(&mut space), flags)?;
        let mut descriptors = Vec::new();
        let mut is_from_app = false;
        for control in message.cmsgs()? {
            match control {
                ControlMessageOwned::ScmRights(new) => {
                    // SAFETY: the kernel has just made each of these for us.
                    descriptors.extend(new.into_iter().map(|raw| unsafe { OwnedFd::from_raw_fd(raw) }))
                }
                ControlMessageOwned::ScmCredentials(sender) => {
                    is_from_app = sender.uid() == Uid::effective().as_raw() || tree::is_descendant(sender.pid());
                }
                _ => {}
            }
        }
        if !is_from_app {
            return Ok(None);
        }

        let length = message.bytes;
        let (claims, others): (Vec<_>, Vec<_>) =
            text[..length].split(|&byte| byte == b'\n').partition(|line| line.starts_with(b"MAINPID"));
        let raw: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
        let rights = [ControlMessage::ScmRights(&raw)];
        let has_rights = !raw.is_empty() && !claims.contains(&&b"MAINPIDFD=1"[..]);
        let rest = others.join(&b'\n');
        if !rest.trim_ascii().is_empty() {
            let controls = if has_rights { &rights[..] } else { &[] };
            let parts = [IoSlice::new(&rest)];
            let _ = socket::sendmsg(self.socket.as_raw_fd(), &parts, controls, MsgFlags::empty(), Some(&self.systemd));
        }
        Ok(claims.iter().find_map(|line| str::from_utf8(line.strip_prefix(b"MAINPID=")?).ok()?.parse().ok()))
    }
}

impl AsFd for NotifyRelay {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
