//! How many shutdowns a real Prometheus gets to see: through a hub, and from an endpoint that dies with the app.
//! The endpoint is our own `run --listen`, so this shows what a hub is for, and compares no peer.

use std::time::Duration;

use crate::support::{Hub, Prometheus, Running, free_port, lastgasp};

const SHUTDOWNS: usize = 200;

pub fn share() {
    let (hub, endpoint) = (Hub::start(), format!("127.0.0.1:{}", free_port()));
    let prometheus = Prometheus::scraping(&[&hub.url, &endpoint]);
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..SHUTDOWNS {
        let start = |name: &str, flag: &str, place: &str| {
            let service = format!("{name}-{number}");
            Running::start(&mut lastgasp(&[
                "run",
                "--service",
                &service,
                flag,
                place,
                "--",
                "sh",
                "-c",
                "echo up; exec sleep 600",
            ]))
        };
        let mut apps = [start("pushed", "--push", &hub.url), start("scraped", "--listen", &endpoint)];
        apps.iter().for_each(|app| drop(app.wait_for("up")));
        // A deploy does not wait for a scrape.
        std::thread::sleep(Duration::from_millis(random.u64(..100)));
        apps.iter_mut().for_each(|app| drop(app.terminate()));
    }
    std::thread::sleep(Duration::from_secs(2));
    let percent = |name: &str| {
        let seen =
            prometheus.query(&format!(r#"max_over_time(lastgasp_shutdowns_total{{service_name=~"{name}-.*"}}[1h])"#));
        100.0 * seen.len() as f64 / SHUTDOWNS as f64
    };
    let (ours, theirs) = (percent("pushed"), percent("scraped"));
    let goal = if ours == 100.0 { "met" } else { "**missed**" };
    println!(
        "| Shutdowns that reach Prometheus | {ours:.1}% | `run --listen` with no hub | {theirs:.1}% | | 100%: {goal} |"
    );
}
