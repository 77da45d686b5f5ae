//! Connections that closed while their client waited, as `run` counts them from outside.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use nix::sys::signal::Signal;
use procfs::process::{FDTarget, Process};
use socket2::SockRef;

use super::scene::*;
use crate::support::{Running, codes, eventually};

const FLAGS: &str = "--no-probe --report report.json";

/// More than the longest tick of the kernel's clock, by which it tells who spoke last.
const TICK: Duration = Duration::from_millis(15);

struct Server {
    running: Running,
    port: u16,
}

impl Server {
    fn start(scene: &Scene, flags: &str, app: &[&str]) -> Self {
        scene.write("server.py", include_str!("server.py"));
        let running = ready(&mut scene.run(flags, app));
        Self { port: running.wait_for("port ").parse().unwrap(), running }
    }

    fn of_style(scene: &Scene, style: &str) -> Self {
        Self::start(scene, FLAGS, &["python3", "server.py", style])
    }

    fn connect(&self, count: usize) -> Vec<TcpStream> {
        (0..count).map(|_| TcpStream::connect(("127.0.0.1", self.port)).unwrap()).collect()
    }

    /// Connections that have had an answer, and are kept alive.
    fn used(&self, count: usize) -> Vec<TcpStream> {
        let clients = ask("/fast", self.connect(count));
        clients.iter().for_each(|mut client| assert!(client.read(&mut [0; 999]).unwrap() > 0));
        clients
    }

    fn wait_until_said(&self, text: &str, count: usize) {
        eventually(text, || (self.running.stdout().matches(text).count() == count).then_some(()));
    }
}

fn ask(path: &str, clients: Vec<TcpStream>) -> Vec<TcpStream> {
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\n\r\n");
    clients.iter().for_each(|mut client| client.write_all(request.as_bytes()).unwrap());
    clients
}

fn unanswered(scene: &Scene) -> u64 {
    scene.report()["requests"]["unanswered"].as_u64().unwrap_or_default()
}

#[test]
fn waiting_clients_count_and_idle_ones_and_those_that_left_do_not() {
    let scene = Scene::new();
    let mut server = Server::of_style(&scene, "exits-when-told");
    let _idle = [server.connect(3), server.used(4)];
    let kept_alive = server.used(5);
    std::thread::sleep(TICK * 2);
    let _waiting = [ask("/slow", server.connect(15)), ask("/slow", kept_alive)];
    let mut leaving = ask("/slow", server.connect(8));
    server.wait_until_said("got a slow one", 28);
    leaving.iter().step_by(2).for_each(|client| SockRef::from(client).set_linger(Some(Duration::ZERO)).unwrap());
    leaving.truncate(4);
    std::thread::sleep(TICK * 2);
    server.running.signal(Signal::SIGTERM);
    server.running.wait_for("stopping");
    drop(leaving);
    scene.write("exit", "");
    server.running.wait();
    let report = scene.report();
    assert_eq!((unanswered(&scene), codes(&report)), (20, vec!["connections-dropped"]), "{report}");
    assert_eq!(report["outcome"], "unverified");
    assert_ne!(report["requests"]["at_least"], true);
}

#[test]
fn a_server_that_drains_is_clean_whatever_its_neighbour_drops() {
    let scenes = [Scene::new(), Scene::new()];
    let mut server = Server::of_style(&scenes[0], "drains");
    let mut neighbour = Server::of_style(&scenes[1], "exits");
    let _clients = [server.used(3), ask("/slow", server.connect(5)), ask("/slow", neighbour.connect(7))];
    server.wait_until_said("got a slow one", 5);
    neighbour.wait_until_said("got a slow one", 7);
    server.running.signal(Signal::SIGTERM);
    server.running.wait_for("stopping");
    neighbour.running.terminate();
    scenes[0].write("go", "");
    server.running.wait();
    assert_eq!((unanswered(&scenes[0]), unanswered(&scenes[1])), (0, 7));
    assert_eq!(scenes[0].report()["outcome"], "clean");
}

#[test]
fn a_one_way_stream_waits_for_no_answer_with_or_without_a_greeting() {
    for waiting in [0, 2] {
        let scene = Scene::new();
        let mut server = Server::of_style(&scene, "exits");
        let mut streams = [server.connect(1).remove(0), server.used(1).remove(0)];
        std::thread::sleep(TICK * 2);
        for line in 0..20 {
            streams[line % 2].write_all(b"<log> an order was placed, and nobody waits\n").unwrap();
            server.wait_until_said("got a line", line + 1);
        }
        let _clients = ask("/slow", server.connect(waiting));
        server.wait_until_said("got a slow one", waiting);
        server.running.terminate();
        assert_eq!(unanswered(&scene), waiting as u64);
        assert_eq!(scene.report()["outcome"], if waiting == 0 { "clean" } else { "unverified" });
    }
}

#[test]
fn requests_that_were_never_read_or_never_accepted_count_too() {
    for (style, accepted) in [("never-reads", 12), ("never-accepts", 0)] {
        let scene = Scene::new();
        let mut server = Server::of_style(&scene, style);
        let _clients = [server.connect(3), ask("/slow", server.connect(7))];
        drop(server.connect(2));
        server.wait_until_said("accepted", accepted);
        server.running.terminate();
        assert_eq!(unanswered(&scene), 7, "{style}");
    }
}

#[test]
fn node_with_no_handler_loses_20_of_20_also_behind_a_launcher_or_another_run() {
    let scene = Scene::new();
    scene.write(
        "app.js",
        "const server = require('http').createServer(() => console.log('got a slow one'));
        server.listen(0, () => console.log(`port ${server.address().port}\\nready as ${process.pid}`));",
    );
    let inner = [crate::support::LASTGASP, "run", "--", "node", "app.js"];
    for app in [&["node", "app.js"][..], &["sh", "-c", "node app.js; exit"], &["tini", "-s", "node", "app.js"], &inner]
    {
        let mut server = Server::start(&scene, "--report report.json", app);
        let _clients = ask("/slow", server.connect(20));
        server.wait_until_said("got a slow one", 20);
        server.running.terminate();
        assert_eq!((unanswered(&scene), &scene.report()["outcome"]), (20, &"faulty".into()), "{app:?}");
    }
}

#[test]
fn a_worker_that_alone_listens_is_watched_although_its_master_kills_it_at_once() {
    let scene = Scene::new();
    let master = r#"$worker = fork or exec qw(python3 server.py exits); $SIG{TERM} = sub { kill KILL, $worker }; wait"#;
    let mut server = Server::start(&scene, FLAGS, &["perl", "-e", master]);
    let _clients = ask("/slow", server.connect(4));
    server.wait_until_said("got a slow one", 4);
    server.running.terminate();
    assert_eq!(unanswered(&scene), 4);
}

#[test]
fn a_go_service_that_does_not_wait_for_its_shutdown_loses_20_of_20() {
    let scene = Scene::new();
    scene.build_go("service", include_str!("service.go"));
    let mut server = Server::start(&scene, "--report report.json", &["./service"]);
    let _clients = [server.connect(5), ask("/slow", server.connect(20))];
    server.wait_until_said("got a slow one", 20);
    assert_eq!(server.running.terminate().status, 0);
    assert_eq!((unanswered(&scene), codes(&scene.report())), (20, vec!["connections-dropped"]));
}

#[test]
fn they_are_counted_after_a_stop_signal_that_was_not_declared() {
    let scene = Scene::new();
    let mut server = Server::of_style(&scene, "exits");
    let _clients = ask("/slow", server.connect(6));
    server.wait_until_said("got a slow one", 6);
    server.running.signal(Signal::SIGQUIT);
    server.running.wait();
    assert_eq!(unanswered(&scene), 6);
}

#[test]
fn when_the_kernel_s_notices_overflow_the_count_is_a_lower_bound_and_the_shutdown_is_not_clean() {
    [3, 0].into_iter().for_each(overflow_with);
}

fn has_dropped_notices(wrapper: &Running) -> bool {
    let descriptors = Process::new(wrapper.pid().as_raw()).unwrap().fd().unwrap();
    let targets: Vec<_> = descriptors.flatten().map(|descriptor| descriptor.target).collect();
    // The last two columns are a socket's drops and its inode.
    std::fs::read_to_string("/proc/net/netlink").unwrap().lines().skip(1).any(|line| {
        let [.., drops, inode] = line.split_whitespace().collect::<Vec<_>>()[..] else { return false };
        drops != "0" && targets.contains(&FDTarget::Socket(inode.parse().unwrap()))
    })
}

fn overflow_with(waiting: usize) {
    let scene = Scene::new();
    let mut server = Server::of_style(&scene, "exits-when-told");
    let _clients = ask("/slow", server.connect(waiting));
    server.wait_until_said("got a slow one", waiting);
    server.running.signal(Signal::SIGTERM);
    server.running.wait_for("stopping");
    server.running.signal(Signal::SIGSTOP);
    // The kernel sends its notices later, so only its own count shows that the queue is full.
    eventually("notices to be dropped", || {
        (0..5000).for_each(|_| drop(socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None)));
        has_dropped_notices(&server.running).then_some(())
    });
    server.running.signal(Signal::SIGCONT);
    scene.write("exit", "");
    server.running.wait();
    let report = scene.report();
    let is_owned_up =
        report["requests"]["at_least"] == true || report["not_observed"].to_string().contains("unanswered");
    assert!(is_owned_up && unanswered(&scene) <= waiting as u64, "{report}");
    assert_eq!(report["outcome"], "unverified");
}
