//! The kernel's socket diagnostics (sock_diag(7)), which need no privileges.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use nix::sys::socket::{self, AddressFamily, MsgFlags, NetlinkAddr, SockFlag, SockProtocol, SockType, sockopt};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const HEADER_BYTES: usize = size_of::<libc::nlmsghdr>();
/// The size of `inet_diag_msg`. Attributes follow it.
const MESSAGE_BYTES: usize = 72;
const INET_DIAG_INFO: u16 = 2;
/// `SKNLGRP_INET_TCP_DESTROY` and `SKNLGRP_INET6_TCP_DESTROY`.
const DESTROY_GROUPS: u32 = 0b101;
/// Room for some thousands of notices, where the system allows that much. Only what is queued takes memory.
const QUEUE_BYTES: usize = 8 << 20;
/// The kernel sends no larger datagram.
const DATAGRAM_BYTES: usize = 32 << 10;

/// TCP states, as bits of a set.
pub(super) mod state {
    pub const ESTABLISHED: u32 = 1 << 1;
    pub const CLOSE_WAIT: u32 = 1 << 8;
    pub const LISTEN: u32 = 1 << 10;
    /// FIN_WAIT1, FIN_WAIT2 and CLOSING: this end closed first, and the other has not finished.
    pub const CLOSING_FIRST: u32 = 1 << 4 | 1 << 5 | 1 << 11;
    pub const TIME_WAIT: u32 = 1 << 6;
}

/// One TCP socket.
#[derive(Clone, Debug)]
pub(super) struct TcpSocket {
    pub(super) family: u8,
    /// One of the bits in [`state`].
    pub(super) state: u32,
    /// Its ports, addresses and interface, as in `inet_diag_sockid`.
    id: [u8; 40],
    /// No other socket has this, before or after.
    pub(super) cookie: u64,
    /// Bytes that were not read, or for a listener the connections that were not accepted.
    pub(super) unread: u32,
    /// 0 while no process has it.
    pub(super) inode: u64,
    pub(super) traffic: Option<Traffic>,
}

/// What `tcp_info` says of a connection's data.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Traffic {
    pub(super) millis_since_sent: u32,
    pub(super) millis_since_received: u32,
    pub(super) round_trip_micros: u32,
    pub(super) bytes_in: u64,
    pub(super) data_segments_in: u32,
    pub(super) data_segments_out: u32,
    pub(super) segments_out: u32,
}

impl TcpSocket {
    pub(super) fn port(&self) -> u16 {
        u16::from_be_bytes([self.id[0], self.id[1]])
    }

    pub(super) fn has_peer(&self) -> bool {
        self.id[2..4] != [0, 0]
    }

    pub(super) fn address(&self) -> &[u8] {
        &self.id[4..if i32::from(self.family) == libc::AF_INET { 8 } else { 20 }]
    }

    fn parse(message: &[u8]) -> Option<Self> {
        let mut attributes = message.get(MESSAGE_BYTES..)?;
        let mut traffic = None;
        while let [a, b, c, d, ..] = *attributes {
            let length = usize::from(u16::from_ne_bytes([a, b])).max(4);
            if u16::from_ne_bytes([c, d]) == INET_DIAG_INFO {
                traffic = Traffic::parse(attributes.get(4..length)?);
            }
            attributes = attributes.get(length.next_multiple_of(4)..).unwrap_or_default();
        }
        Some(Self {
            family: message[0],
            state: 1_u32.checked_shl(message[1].into())?,
            id: message[4..44].try_into().ok()?,
            cookie: u64::from(number(message, 44)?) | u64::from(number(message, 48)?) << 32,
            unread: number(message, 56)?,
            inode: number(message, 68)?.into(),
            traffic,
        })
    }
}

impl Traffic {
    fn parse(info: &[u8]) -> Option<Self> {
        Some(Self {
            millis_since_sent: number(info, 44)?,
            millis_since_received: number(info, 52)?,
            round_trip_micros: number(info, 68)?,
            bytes_in: u64::from_ne_bytes(info.get(128..136)?.try_into().ok()?),
            segments_out: number(info, 136)?,
            data_segments_in: number(info, 152)?,
            data_segments_out: number(info, 156)?,
        })
    }
}

fn number(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(bytes.get(offset..offset + 4)?.try_into().ok()?))
}

/// A netlink socket for this network namespace.
pub(super) struct Diagnostics {
    socket: OwnedFd,
    buffer: Vec<u8>,
}

impl Diagnostics {
    pub(super) fn open() -> nix::Result<Self> {
        let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
        let socket = socket::socket(AddressFamily::Netlink, SockType::Datagram, flags, SockProtocol::NetlinkSockDiag)?;
        Ok(Self { socket, buffer: vec![0; DATAGRAM_BYTES] })
    }

    /// One on which the kernel sends a notice of each TCP socket that it frees.
    pub(super) fn of_freed_sockets() -> nix::Result<Self> {
        let notices = Self::open()?;
        socket::setsockopt(&notices.socket, sockopt::RcvBuf, &QUEUE_BYTES)?;
        socket::bind(notices.socket.as_raw_fd(), &NetlinkAddr::new(0, DESTROY_GROUPS))?;
        Ok(notices)
    }

    /// Every socket in one of `states`.
    pub(super) fn list(&mut self, states: u32) -> nix::Result<Vec<TcpSocket>> {
        let mut sockets = Vec::new();
        for family in [libc::AF_INET, libc::AF_INET6] {
            self.ask(libc::NLM_F_DUMP, family as u8, states, &[0; 40])?;
            while self.receive(&mut sockets)? {}
        }
        Ok(sockets)
    }

    /// What stands in the place of a freed socket now.
    pub(super) fn successor_of(&mut self, freed: &TcpSocket) -> Option<TcpSocket> {
        let mut sockets = Vec::new();
        self.ask(0, freed.family, u32::MAX, &freed.id).and_then(|()| self.receive(&mut sockets)).ok()?;
        sockets.pop()
    }

    fn ask(&self, flags: i32, family: u8, states: u32, id: &[u8; 40]) -> nix::Result<()> {
        let with_info = 1 << (INET_DIAG_INFO - 1);
        let any_cookie = [0xff; 8];
        let body =
            [&[family, libc::IPPROTO_TCP as u8, with_info, 0][..], &states.to_ne_bytes(), id, &any_cookie].concat();
        let length = (HEADER_BYTES + body.len()) as u32;
        let flags = (libc::NLM_F_REQUEST | flags) as u16;
        let request =
            [&length.to_ne_bytes()[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], &body];
        socket::send(self.socket.as_raw_fd(), &request.concat(), MsgFlags::empty()).map(drop)
    }

    /// Adds the sockets in the next datagram. Returns false at the end of an answer.
    ///
    /// The error is `EAGAIN` when nothing waits, and `ENOBUFS` when notices were lost.
    pub(super) fn receive(&mut self, sockets: &mut Vec<TcpSocket>) -> nix::Result<bool> {
        let length = socket::recv(self.socket.as_raw_fd(), &mut self.buffer, MsgFlags::empty())?;
        let mut rest = &self.buffer[..length];
        while let Some(length) = number(rest, 0) {
            let Some(message) = rest.get(HEADER_BYTES..length as usize) else { break };
            if rest[4..6] != SOCK_DIAG_BY_FAMILY.to_ne_bytes() {
                return Ok(false);
            }
            sockets.extend(TcpSocket::parse(message));
            rest = rest.get((length as usize).next_multiple_of(4)..).unwrap_or_default();
        }
        Ok(true)
    }
}

impl AsFd for Diagnostics {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
