//! The hub beside Pushgateway, under a burst or a full journal, and beside its younger self.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::load::{drive, full_journal, journal, latencies, post, post_journal};
use crate::support::{Hub, Running, command, eventually, free_port, get, lastgasp};
use crate::table::{bounded_row, median, millis, peak_mebibytes, row, side_by_side};

const CONNECTIONS: usize = 64;
const SERVICES: usize = 100;
const PODS: usize = 2000;
const SHUTDOWNS: usize = 30_000;

/// Sends `total` shutdowns, checks that each was counted once, and gives the microseconds that one took.
fn fill(hub: &Hub, total: usize, steps: usize) -> f64 {
    let journals: Vec<_> = (0..SERVICES).map(|service| journal(&format!("service-{service}"), steps)).collect();
    let took = millis(|| {
        drive(&hub.url, CONNECTIONS, total, move |number| vec![post_journal(number, 0, &journals[number % SERVICES])])
    });
    assert_eq!(hub.metric("lastgasp_shutdowns_total", &[]), total as f64);
    1e3 * took / total as f64
}

pub fn rate() {
    let payload = pushgateway_payload();
    let (mut our_memory, mut their_memory) = (Vec::new(), Vec::new());
    let ours = || {
        let hub = Hub::start();
        let micros = fill(&hub, SHUTDOWNS, 10);
        our_memory.push(peak_mebibytes(hub.process.pid()));
        micros
    };
    let mut theirs = || {
        let address = format!("127.0.0.1:{}", free_port());
        let flags = ["--push.disable-consistency-check", "--persistence.file=", "--web.listen-address", &address];
        let (gateway, url) =
            (Running::start(command("prometheus-pushgateway").args(flags)), format!("http://{address}"));
        eventually("Pushgateway", || get(&format!("{url}/-/ready")).filter(|reply| reply.status == 200));
        let payload = payload.clone();
        // A group for each shutdown, which is what losing none would take, would need gigabytes.
        let push = move |number| {
            vec![post(
                &format!("/metrics/job/service-{}/pod/{}", number % SERVICES, number % PODS),
                "text/plain",
                &payload,
            )]
        };
        let took = millis(|| drive(&url, CONNECTIONS, SHUTDOWNS, push));
        their_memory.push(peak_mebibytes(gateway.pid()));
        1e3 * took / SHUTDOWNS as f64
    };
    let times = side_by_side(3, ours, &mut theirs);
    row("Hub: time a ten-component shutdown, 64 connections", times, "µs", "Pushgateway", Some(0.25));
    // Pushgateway writes nothing, so this shows how much of our time is the disk's.
    let in_memory = || fill(&Hub::start_in(tempfile::tempdir_in("/dev/shm").unwrap(), |hub| hub), SHUTDOWNS, 10);
    row("Hub: the same with its store on tmpfs", side_by_side(3, in_memory, theirs), "µs", "Pushgateway", None);
    row("Hub: peak memory in that run", (median(our_memory), median(their_memory)), "MiB", "Pushgateway", Some(0.1));
}

/// What a service would push instead of its journal: the histogram of its ten disposes, and nothing else.
fn pushgateway_payload() -> String {
    let hub = Hub::start();
    hub.post("one", journal("api", 10));
    let metrics = hub.get("/metrics").body;
    let histogram = metrics
        .lines()
        .filter(|line| line.trim_start_matches("# TYPE ").starts_with("lastgasp_dispose_duration_seconds"));
    let ours = regex_lite::Regex::new(r#",(service_name|store)="\w+""#).unwrap();
    histogram.map(|line| format!("{}\n", ours.replace_all(line, ""))).collect()
}

pub fn burst() {
    getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard)).unwrap();
    let once = |_| {
        let hub = Hub::start();
        let pod = |number| {
            let journal = journal(&format!("service-{}", number % SERVICES), 10);
            let (first, rest) = journal.split_at(journal.find(r#""event":"start""#).unwrap());
            vec![post_journal(number, 0, first), post_journal(number, first.len(), rest)]
        };
        let took = millis(|| drive(&hub.url, PODS, PODS, pod));
        assert_eq!(hub.metric("lastgasp_shutdowns_total", &[]), PODS as f64);
        took
    };
    let took = median((0..5).map(once).collect());
    bounded_row("Hub: 2,000 pods connect and stop at once", format!("{took:.0} ms"), "1.5 s", took <= 1500.0);
}

/// A neighbour pushes one shutdown after another, first while the hub takes a full journal, and then as many to a hub
/// that has nothing else to do.
pub fn neighbour() {
    let storm = full_journal(true);
    let small = journal("api", 10);
    let mut numbers = 0..;
    let mut push = || numbers.next().map(|number| post_journal(number, 0, &small));
    let busy_hub = Hub::start();
    let quiet_hub = Hub::start();
    let mut busy = Vec::new();
    let mut quiet = Vec::new();
    for round in 0..10 {
        std::thread::scope(|scope| {
            let sending = scope.spawn(|| assert_eq!(busy_hub.post(&format!("storm-{round}"), &storm).status, 200));
            busy.extend(latencies(&busy_hub.url, || if sending.is_finished() { None } else { push() }));
        });
        let mut remaining = quiet.len()..busy.len();
        quiet.extend(latencies(&quiet_hub.url, || remaining.next().and_then(|_| push())));
    }
    assert_eq!(busy_hub.metric("lastgasp_shutdowns_total", &["noisy", "faulty"]), 10.0);
    let times = [busy, quiet].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() * 99 / 100]
    });
    let what = "Hub: a neighbour's push beside an 8 MiB journal of errors, 99th percentile";
    row(what, times.into(), "ms", "a quiet hub", Some(3.0));
}

pub fn age() {
    let [mut old, mut young] = [100_000, 1000].map(|shutdowns| {
        let hub = Hub::start();
        fill(&hub, shutdowns, 50);
        hub
    });
    let show =
        |what: &str, times| row(&format!("Hub after 100,000 shutdowns: {what}"), times, "ms", "after 1,000", Some(1.2));
    show("scrape", side_by_side(21, || millis(|| old.get("/metrics")), || millis(|| young.get("/metrics"))));
    show("page", side_by_side(201, || millis(|| old.get("/")), || millis(|| young.get("/"))));
    old.process.terminate();
    young.process.terminate();
    show("restart", side_by_side(21, || start_millis(&old), || start_millis(&young)));
}

fn start_millis(stopped: &Hub) -> f64 {
    let mut serve = lastgasp(&["serve", "--listen", "127.0.0.1:0", "--state-dir"]);
    let mut hub = serve.arg(stopped.state.path()).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    let took = millis(|| BufReader::new(hub.stderr.as_mut().unwrap()).read_line(&mut line));
    assert!(line.contains("listening"), "{line}");
    kill(Pid::from_raw(hub.id() as i32), Signal::SIGTERM).unwrap();
    hub.wait().unwrap();
    took
}
