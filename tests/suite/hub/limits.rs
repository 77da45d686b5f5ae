//! Everything is bounded, and what is over a limit is counted and said.

use std::io::{BufRead, BufReader, Read};

use crate::support::{MAX_JOURNAL_BYTES, MAX_LINE_BYTES};

use super::*;

fn head(id: &str, framing: &str) -> String {
    format!(
        "POST /v1/journals/{id} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/x-ndjson\r\n{framing}\r\n\r\n"
    )
}

fn status_on(stream: &TcpStream) -> String {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).unwrap_or("closed").to_owned()
}

fn sockets_of(hub: &Hub) -> usize {
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", hub.process.pid())).unwrap().flatten();
    let targets = descriptors.flat_map(|descriptor| descriptor.path().read_link());
    targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count()
}

#[test]
fn a_journal_may_hold_8_mib_and_no_byte_more() {
    let hub = Hub::start();
    let full = format!("{}\n{CLEAN}", " ".repeat(MAX_JOURNAL_BYTES - CLEAN.len() - 1));
    hub.store("full", &full);
    let beyond = hub.post(&format!("full?offset={MAX_JOURNAL_BYTES}"), "\n");
    assert!(beyond.status == 413 && beyond.body.contains("8 MiB"), "{beyond:?}");
    assert_eq!(hub.post(&format!("a?offset={}", u64::MAX), "\n").status, 413);
    assert_eq!(status_on(&connect(&hub.url, head("a", "content-length: 999999999999"))), "413");
    let chunked = format!("{}{:x}\r\n{full}\n", head("a", "transfer-encoding: chunked"), full.len() + 1);
    assert_eq!(status_on(&connect(&hub.url, chunked)), "413");
    assert_eq!((hub.shutdowns(), hub.refused("too_large")), (1.0, 4.0));
}

#[test]
fn a_line_of_over_64_kib_is_counted_and_spoils_no_other() {
    let hub = Hub::start();
    let skip = |bytes| json!({"t": 1001, "event": "skip", "component": "a", "padding": "x".repeat(bytes)});
    let longest = MAX_LINE_BYTES - skip(0).to_string().len();
    hub.store("a", &shutdown("api", [skip(longest + 1), skip(longest)]));
    let report = hub.report("a");
    assert_eq!((report["steps"].as_array().unwrap().len(), &report["unreadable_lines"]), (1, &json!(1)));
    assert_eq!(hub.metric("lastgasp_dropped_events_total", &["unreadable"]), 1.0);
}

#[test]
fn components_past_200_become_other() {
    let hub = Hub::start();
    hub.store("a", &shutdown("api", (0..150).flat_map(|number| step(&format!("a{number}")))));
    hub.store("b", &shutdown("api", (0..150).flat_map(|number| step(&format!("b{number}"))).chain(step("a0"))));
    let metrics = hub.get("/metrics");
    assert_eq!(metrics.body.matches("\nlastgasp_disposes_total{").count(), 201);
    assert_eq!(["\"_other\"", "\"a0\""].map(|name| metrics.metric("lastgasp_disposes_total", &[name])), [100.0, 2.0]);
    assert_eq!(metrics.metric("lastgasp_dropped_events_total", &["component_limit"]), 100.0);
}

#[test]
fn services_past_1000_are_refused_and_the_others_go_on() {
    let hub = Hub::start();
    let post = |number: u32| hub.post(&number.to_string(), shutdown(&format!("service {number}"), [])).status;
    let refused: usize = std::thread::scope(|scope| {
        let send = |first| scope.spawn(move || (first..1010).step_by(10).filter(|&number| post(number) == 422).count());
        (0..10).map(send).collect::<Vec<_>>().into_iter().map(|sender| sender.join().unwrap()).sum()
    });
    assert_eq!((refused, hub.refused("service_limit"), hub.shutdowns()), (10, 10.0, 1000.0));
    hub.store("again", &shutdown("service 0", []));
    assert_eq!(hub.process.stderr().matches("1,000 services").count(), 1);
}

#[test]
fn slow_clients_are_timed_out_and_hold_up_nobody() {
    let hub = Hub::start();
    let never_reads = connect(&hub.url, "GET /metrics HTTP/1.1\r\n\r\n".repeat(4000));
    let idle: Vec<_> = ["", "GET /metr"].iter().cycle().take(200).map(|sent| connect(&hub.url, sent)).collect();
    let stalled = connect(&hub.url, head("stalled", "content-length: 1000") + halves().0);
    hub.store("prompt", CLEAN);
    assert_eq!(status_on(&stalled), "408");
    idle.into_iter().for_each(|mut stream| _ = stream.read_to_end(&mut Vec::new()).unwrap());
    eventually("the reader to be cut off", || (&never_reads).write(b"\r\n").err());
    assert_eq!((hub.shutdowns(), hub.get("/v1/shutdowns/stalled").status), (1.0, 404));
    assert_eq!(status_on(&connect(&hub.url, head("a", &format!("x: {}", "x".repeat(100_000))))), "431");
}

#[test]
fn bodies_that_never_end_hold_a_bounded_amount_of_memory() {
    let (hub, almost) = (Hub::start(), vec![b' '; MAX_JOURNAL_BYTES - 1]);
    let stall = |_| {
        let mut stream = connect(&hub.url, head("a", &format!("content-length: {MAX_JOURNAL_BYTES}")));
        // The hub may hang up on one that it has refused.
        let _ = stream.write_all(&almost);
        stream
    };
    let stalled: Vec<_> = (0..40).map(stall).collect();
    assert!(hub.refused("busy") > 0.0);
    let status = std::fs::read_to_string(format!("/proc/{}/status", hub.process.pid())).unwrap();
    let peak_kib: u32 = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
    assert!(peak_kib < 160 << 10, "{peak_kib} KiB for 320 MiB sent");
    drop(stalled);
    eventually("room again", || (hub.post("b", CLEAN).status == 200).then_some(()));
}

#[test]
fn connections_past_4096_wait_their_turn() {
    let hub = Hub::start();
    let (at_rest, port) = (sockets_of(&hub), hub.url.rsplit(':').next().unwrap());
    let connects = "import resource, socket, sys, time
resource.setrlimit(resource.RLIMIT_NOFILE, (5000, 5000))
held = [socket.create_connection(('127.0.0.1', sys.argv[1])) for _ in range(4400)]
print('connected', flush=True); time.sleep(600)";
    let crowd = Running::start(command("python3").args(["-c", connects, port]));
    crowd.wait_for("connected");
    let most = eventually("a full house", || Some(sockets_of(&hub)).filter(|&open| open >= 4096));
    assert!(most.max(sockets_of(&hub)) <= at_rest + 4096);
    drop(crowd);
    hub.store("a", CLEAN);
}

#[test]
fn a_hub_that_runs_out_of_descriptors_serves_again_when_connections_close() {
    let state = tempfile::tempdir().unwrap();
    let hub = Server::start(lastgasp_after(&[], "ulimit -n 64").args(["serve", "--state-dir"]).arg(state.path()));
    let crowd: Vec<_> = (0..100).map(|_| connect(&hub.url, "")).collect();
    let waiting = connect(&hub.url, head("a", &format!("content-length: {}", CLEAN.len())) + CLEAN);
    drop(crowd);
    assert_eq!(status_on(&waiting), "200");
}
