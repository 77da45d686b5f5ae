//! Many services stop at random moments, and Prometheus counts each once.

use std::collections::BTreeMap;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};

use super::scene::*;
use super::shipping::kill_app_and_wrapper;
use crate::support::{Hub, Prometheus, eventually};

const SERVICES: u64 = 200;
const AT_ONCE: u64 = 8;

/// Starts and stops one service as `seed` decides, and gives the outcomes that this can have.
fn live_and_stop(scene: &Scene, hub: &Hub, seed: u64) -> &'static [&'static str] {
    let mut random = fastrand::Rng::with_seed(seed);
    let flags = format!("--push {} --service s{seed} --state-dir state/{seed}", hub.url);
    let (fate, step) = (random.u8(..10), format!("sleep 0.0{}", random.u8(..10)));
    let mut pause = || std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
    let mut run = ready(scene.run(&flags, SERVICE).env("STEP", if fate < 2 { "sleep 120" } else { &step }));
    pause();
    run.signal(Signal::SIGTERM);
    run.wait_for("stopping");
    pause();
    let outcomes: &[&str] = match fate {
        0 => {
            killpg(pid_after(&run, "ready as "), Signal::SIGKILL).unwrap();
            &["killed"]
        }
        1 => {
            kill_app_and_wrapper(&mut run);
            &["lost"]
        }
        // The app soon ends by itself, so this may catch `run` at any point up to its last delivery.
        2 | 3 => {
            run.signal(Signal::SIGKILL);
            &["lost", "clean"]
        }
        _ => &["clean"],
    };
    run.wait();
    // The platform starts it again, and that sends whatever is left.
    let journals = scene.path(&format!("state/{seed}/journals"));
    eventually("an empty backlog", || {
        (journals_in(&journals) == 0).then_some(()).or_else(|| {
            finished(&mut scene.run(&flags, &["true"]));
            None
        })
    });
    outcomes
}

#[test]
fn two_hundred_services_stopped_or_killed_at_random_reach_prometheus_once_each() {
    let (scene, hub) = (&Scene::new(), &Hub::start());
    let expected: BTreeMap<_, _> = std::thread::scope(|scope| {
        let lane = |first| {
            let seeds = (first..SERVICES).step_by(AT_ONCE as usize);
            scope.spawn(move || {
                seeds.map(|seed| (format!("s{seed}"), live_and_stop(scene, hub, seed))).collect::<Vec<_>>()
            })
        };
        (0..AT_ONCE).map(lane).collect::<Vec<_>>().into_iter().flat_map(|lane| lane.join().unwrap()).collect()
    });
    let prometheus = Prometheus::scraping(&[&hub.url]);
    prometheus.scrape();
    let mut counted = BTreeMap::new();
    for (labels, count) in prometheus.query("lastgasp_shutdowns_total > 0") {
        let [service, outcome] = ["service_name", "outcome"].map(|label| labels[label].as_str().unwrap().to_owned());
        assert!(count == 1.0 && expected[&service].contains(&outcome.as_str()), "{labels}: {count}");
        assert_eq!(counted.insert(service, outcome), None, "{labels} has two outcomes");
    }
    assert_eq!(counted.len() as u64, SERVICES);
    for outcome in ["clean", "killed", "lost"] {
        assert!(counted.values().any(|counted| counted == outcome), "none was {outcome}");
    }
}
