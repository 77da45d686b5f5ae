//! Picks the goroutines of a dump that tell where a shutdown is stuck, and says what part each plays.

use super::traceback::{Goroutine, goroutines};
use crate::journal::{Thread, ThreadRole, ThreadState};
use crate::runtimes::dumps;

/// Frames under which a goroutine serves a request.
const SERVERS: [&str; 3] =
    ["http.serverHandler.ServeHTTP", "http.http2serverConn.runHandler", "grpc.Server.handleStream"];

/// The main goroutine, and those in the app's code, the likeliest to hold it up first.
pub fn telling_goroutines(dump: &str) -> Vec<Thread> {
    // The app may have logged a traceback of its own before.
    let dump = dump.rsplit_once("SIGQUIT: quit\n").map_or(dump, |(_, printed)| printed);
    let mut goroutines = goroutines(dump);
    goroutines.retain(|goroutine| goroutine.id == "1" || goroutine.frames.iter().any(|frame| !frame.library));
    // The runtime lists them in no order, and a finding names the first of those that rank the same.
    goroutines.sort_by_key(|goroutine| (rank(goroutine), std::cmp::Reverse(goroutine.id.parse::<u64>().ok())));
    let has_suspect = goroutines.iter().any(|goroutine| matches!(rank(goroutine), Rank::Request | Rank::Blocked));
    dumps::counted(goroutines.into_iter().map(|goroutine| {
        let role = match rank(&goroutine) {
            Rank::Main if has_suspect => ThreadRole::Main,
            Rank::Main | Rank::Blocked => ThreadRole::Foreground,
            Rank::Request => ThreadRole::Work,
            Rank::Busy | Rank::Idle => ThreadRole::Background,
        };
        describe(goroutine, role)
    }))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Main,
    Request,
    /// In a wait that a healthy goroutine leaves soon.
    Blocked,
    Busy,
    /// In a wait for work, as every background loop is.
    Idle,
}

fn rank(goroutine: &Goroutine) -> Rank {
    let status = goroutine.status;
    if goroutine.id == "1" {
        Rank::Main
    } else if goroutine.frames.iter().any(|frame| SERVERS.contains(&frame.function.as_str())) {
        Rank::Request
    } else if ["chan send", "sync.Mutex", "sync.RWMutex", "sync.WaitGroup", "semacquire"]
        .iter()
        .any(|it| status.starts_with(it))
        || status.contains("(nil chan)")
    {
        Rank::Blocked
    } else if ["chan receive", "select", "sync.Cond"].iter().any(|idle| status.starts_with(idle))
        || goroutine.frames.iter().any(|frame| frame.library && frame.function.ends_with(".Accept"))
    {
        Rank::Idle
    } else {
        Rank::Busy
    }
}

fn describe(goroutine: Goroutine, role: ThreadRole) -> Thread {
    let is_running = matches!(goroutine.status, "running" | "runnable");
    let frames = dumps::shortened(goroutine.frames.into_iter());
    let mut call = dumps::callee_of_app(&frames);
    if call.is_none() && !is_running {
        call = Some(goroutine.status.to_owned());
    }
    Thread {
        name: Some(format!("goroutine {}", goroutine.id)),
        role,
        state: if is_running { ThreadState::Running } else { ThreadState::Waiting },
        call,
        frames,
        ..Thread::default()
    }
}
