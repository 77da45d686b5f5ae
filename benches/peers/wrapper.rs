//! `lastgasp run` with its defaults beside tini, on a crowded host and around a server with many connections.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use procfs::process::Process;
use socket2::SockRef;

use crate::support::{Running, command, lastgasp};
use crate::table::{bounded_row, millis, row, side_by_side};

const STOP_ROUNDS: usize = 15;
const START_ROUNDS: usize = 101;
const PROCESSES: usize = 3000;
const CONNECTIONS: usize = 5000;

/// Answers once on each connection and keeps it open. Its shutdown takes 200 ms.
const SERVER: &str = r#"
    use IO::Socket; use POSIX; $| = 1;
    $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 128);
    $SIG{TERM} = sub { select undef, undef, undef, 0.2; POSIX::_exit 0 };
    print $listener->sockport, "\n";
    while (accept my $client, $listener) { sysread $client, $_, 1; syswrite $client, $_; push @clients, $client }"#;

/// Lets the wrapper and the app both fall asleep, as they have when a real SIGTERM comes.
const SETTLE: Duration = Duration::from_millis(100);
const IDLE: Duration = Duration::from_secs(5);

fn ours() -> Command {
    lastgasp(&["run"])
}

fn tini() -> Command {
    command("tini")
}

pub fn costs() {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most, most).unwrap();

    let starts = side_by_side(START_ROUNDS, || start_millis(ours()), || start_millis(tini()));
    row("`run`: its start to the app's first output", starts, "ms", "tini", None);

    let crowd = format!("for _ in $(seq {PROCESSES}); do sleep 3600 & done; echo crowded; wait");
    let crowd = Running::start(command("sh").args(["-c", &crowd]));
    crowd.wait_for("crowded");
    let stops = side_by_side(STOP_ROUNDS, || stop_millis(ours()), || stop_millis(tini()));
    row("`run`: a 200 ms shutdown, among 3,000 processes and with 5,000 connections", stops, "ms", "tini", Some(1.05));

    let (mut wrapper, _clients) = serving(ours());
    let process = Process::new(wrapper.id() as i32).unwrap();
    let switches = || {
        let threads = process.tasks().unwrap();
        threads.map(|thread| thread.unwrap().status().unwrap().voluntary_ctxt_switches.unwrap()).sum::<u64>()
    };
    let before = switches();
    sleep(IDLE);
    let wake_ups = switches() - before;
    // The rest is the program's own file, which all its processes share and the kernel can drop.
    let private = process.status().unwrap().rssanon.unwrap() as f64 / 1024.0;
    stop(&mut wrapper);
    bounded_row("`run`: private memory", format!("{private:.2} MiB"), "1.5 MiB", private <= 1.5);
    bounded_row("`run`: wake-ups in 5 idle seconds", wake_ups.to_string(), "0", wake_ups == 0);
}

/// Starts `app`, and waits for its first line.
fn start(mut wrapper: Command, app: &[&str]) -> (Child, String) {
    wrapper.arg("--").args(app).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = wrapper.spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (child, line)
}

fn stop(wrapper: &mut Child) {
    kill(Pid::from_raw(wrapper.id() as i32), Signal::SIGTERM).unwrap();
    assert!(matches!(wrapper.wait().unwrap().code(), Some(0 | 143)));
}

fn serving(wrapper: Command) -> (Child, Vec<TcpStream>) {
    let (child, port) = start(wrapper, &["perl", "-e", SERVER]);
    let connect = |_| {
        let mut client = TcpStream::connect(("127.0.0.1", port.trim().parse().unwrap())).unwrap();
        // A reset leaves no socket behind to slow the next round.
        SockRef::from(&client).set_linger(Some(Duration::ZERO)).unwrap();
        client.write_all(b"?").and_then(|()| client.read_exact(&mut [0])).unwrap();
        client
    };
    let clients = (0..CONNECTIONS).map(connect).collect();
    sleep(SETTLE);
    (child, clients)
}

fn start_millis(wrapper: Command) -> f64 {
    let mut child = None;
    let took = millis(|| child = Some(start(wrapper, &["sh", "-c", "echo; exec sleep 600"]).0));
    child.iter_mut().for_each(stop);
    took
}

fn stop_millis(wrapper: Command) -> f64 {
    let (mut child, _clients) = serving(wrapper);
    millis(|| stop(&mut child))
}
